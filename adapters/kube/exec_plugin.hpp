#pragma once

#include <atomic>

#include "adapters/kube/connection.hpp"
#include "core/model/time.hpp"

namespace troupe {

/// Client credentials.
struct Identity {
  std::string token;
  std::string certificate;
  std::string key;

  bool operator==(const Identity&) const = default;
};

struct ExecCredential {
  Identity identity;
  std::optional<WallTime> expires;
};

/// Runs the plugin, without a shell, and waits for it. Throws std::runtime_error, which never quotes its output.
/// The plugin is killed after two minutes, or once `cancelled` is set.
ExecCredential run_exec_plugin(const ExecPlugin& plugin, const std::atomic<bool>& cancelled);

}  // namespace troupe
