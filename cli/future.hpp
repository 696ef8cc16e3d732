#pragma once

#include "adapters/manifests/scenario.hpp"
#include "adapters/memory/embedded_cluster.hpp"
#include "cli/commands.hpp"

namespace troupe {

// What the forms of `simulate` share. All throw InputError.

void read_input(Inventory& inventory, const std::vector<std::string>& paths, std::ostream& notes);

/// From the file if one is named, else from a snapshot among the input, else the defaults.
Shared<SchedulerConfig> offline_config(const std::string& path, const std::optional<std::string>& evict,
                                       const Inventory& inventory);

/// One simulation of the input, run until nothing more can happen.
struct Future {
  /// `edit` may change the cluster before the run. The inventory must not change while this lasts.
  Future(const Inventory& inventory, Shared<SchedulerConfig> given, bool explain, std::ostream& notes,
         const std::function<void(Future&)>& edit = {});

  Shared<SchedulerConfig> config;
  Scenario scenario;
  EmbeddedCluster cluster;
  /// The pods that had no node at the start.
  std::vector<Shared<Pod>> unbound;
  WallTime end;
};

/// A List of all objects in their final state.
void print_final_state(Future& future, std::ostream& out);

}  // namespace troupe
