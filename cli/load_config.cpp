#include "adapters/codec/limits.hpp"
#include "adapters/codec/source_file.hpp"
#include "cli/commands.hpp"

namespace troupe {

SchedulerConfig load_config(const std::string& path) {
  SchedulerConfig config;
  SourceFile{std::filesystem::path{path}, limits::config_bytes}.read_single(
      [&](std::string_view json) { config = parse_config(json); });
  return config;
}

}  // namespace troupe
