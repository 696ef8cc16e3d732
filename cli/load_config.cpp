#include "adapters/codec/limits.hpp"
#include "adapters/codec/source_file.hpp"
#include "adapters/codec/volcano_config.hpp"
#include "adapters/extender/extender_client.hpp"
#include "cli/commands.hpp"

namespace troupe {

SchedulerConfig load_config(const std::string& path) {
  SchedulerConfig config;
  SourceFile{std::filesystem::path{path}, limits::config_bytes}.read_single(
      [&](std::string_view json) { config = parse_any_config(json); });
  read_extender_files(config);
  for (const auto& warning : config.warnings) log::warn(warning);
  return config;
}

}  // namespace troupe
