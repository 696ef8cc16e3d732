#include <cstdlib>

#include "cli/commands.hpp"

namespace troupe {

Connection connect(const ClusterOptions& options) {
  ConnectionSource source{options.kubeconfig, options.context, options.master};
  for (const auto* name : {"KUBECONFIG", "HOME", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started yet
    if (const auto* value = std::getenv(name)) source.environment[name] = value;
  }
  return load_connection(source);
}

}  // namespace troupe
