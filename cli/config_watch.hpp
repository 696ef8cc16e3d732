#pragma once

#include <functional>
#include <optional>

#include "core/config/config.hpp"
#include "core/config_file/live_config.hpp"
#include "core/model/shared.hpp"
#include "runtime/metrics.hpp"

namespace troupe {

/// Follows the config file by its content, which also sees a ConfigMap's swap of symbolic links.
class ConfigWatch {
 public:
  using Reconfigure = std::function<void(ConfigChange)>;

  /// If `path` is empty or not a regular file, it is never read.
  ConfigWatch(const std::string& path, Shared<SchedulerConfig> initial, Reconfigure reconfigure, Metrics& metrics);

  /// Reloads once a change has been the same for two polls, so that no half-written file is taken.
  void poll();

  /// A file that is refused is logged, and changes nothing.
  void reload();

 private:
  std::optional<std::string> content() const;

  std::string path_;
  Shared<SchedulerConfig> initial_;
  Reconfigure reconfigure_;
  Metrics& metrics_;
  std::optional<std::string> loaded_;
  std::optional<std::string> seen_;
};

}  // namespace troupe
