#include "cli/config_watch.hpp"

#include <nlohmann/json.hpp>

#include "adapters/codec/files.hpp"
#include "adapters/codec/limits.hpp"
#include "adapters/codec/source_file.hpp"
#include "adapters/codec/volcano_config.hpp"
#include "runtime/config_metrics.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

nlohmann::json fixed_part_of(const SchedulerConfig& config) {
  auto document = nlohmann::json::parse(config.document);
  for (const auto* key : {"profiles", "extenders"}) document.erase(key);
  return document;
}

}  // namespace

ConfigWatch::ConfigWatch(const std::string& path, Shared<SchedulerConfig> initial, Reconfigure reconfigure,
                         Metrics& metrics)
    : path_{std::filesystem::is_regular_file(path) ? path : ""},
      initial_{std::move(initial)},
      reconfigure_{std::move(reconfigure)},
      metrics_{metrics},
      loaded_{content()} {}

void ConfigWatch::poll() {
  const auto current = content();
  if (std::exchange(seen_, current) == current && current && current != loaded_) reload();
}

void ConfigWatch::reload() {
  if (path_.empty()) {
    log::warn("there is no config file to read again");
    return;
  }
  try {
    loaded_ = read_file(path_, limits::config_bytes);
    SourceFile{path_, *loaded_}.read_single([&](std::string_view json) {
      const auto config = parse_any_config(json);
      for (const auto& warning : config.warnings) log::warn(warning);
      if (fixed_part_of(config) != fixed_part_of(*initial_))
        log::warn(path_, ": changes to other fields than profiles and extenders wait for the next start");
      reconfigure_({ConfigChange::Source::file, config.document});
    });
  } catch (const std::runtime_error& error) {
    log::warn("the config in force stays: ", error.what());
    refused_reloads(metrics_, "file").Increment();
  }
}

std::optional<std::string> ConfigWatch::content() const {
  try {
    return path_.empty() ? std::nullopt : std::optional{read_file(path_, limits::config_bytes)};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace troupe
