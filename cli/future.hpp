#pragma once

#include "adapters/job_logs/job_manifests.hpp"
#include "adapters/manifests/scenario.hpp"
#include "adapters/memory/embedded_cluster.hpp"
#include "cli/commands.hpp"
#include "core/explain/forecast.hpp"
#include "core/replay/replay_figures.hpp"

namespace troupe {

// What `simulate`, `replay` and `size` share. All throw InputError.

void read_input(Inventory& inventory, const std::vector<std::string>& paths, std::ostream& notes);

/// The same, with the jobs of the logs among the paths.
void read_input(Inventory& inventory, const std::vector<std::string>& paths, const JobLogOptions& options,
                std::ostream& notes);

/// Adds `--with`, and removes the workloads that `--without` names. Returns the other objects that it names.
std::vector<std::string> read_changes(Inventory& inventory, const SimulateOptions& options, std::ostream& notes);

/// The kind and key of the object that a `--without` names. `exists` says whether there is one of such a kind and key.
std::pair<Kind, std::string> find_named(const std::string& reference,
                                        const std::function<bool(Kind, const std::string&)>& exists);

/// From the file if one is named, else from a snapshot among the input, else the defaults.
Shared<SchedulerConfig> offline_config(const std::string& path, const std::optional<std::string>& evict,
                                       const Inventory& inventory);

/// One simulation of the input, run until nothing more can happen.
struct Future {
  /// `edit` may change the cluster before the run. The inventory must not change while this lasts.
  Future(const Inventory& inventory, Shared<SchedulerConfig> given, bool explain, std::ostream& notes,
         const std::function<void(Future&)>& edit = {});

  /// When the input's pods would start if what runs came to its end, which in a simulation nothing does.
  Forecast forecast();

  Shared<SchedulerConfig> config;
  Scenario scenario;
  EmbeddedCluster cluster;
  /// The pods that had no node at the start.
  std::vector<Shared<Pod>> unbound;
  /// `edit` may move the start, and set how long to run for at most.
  WallTime start;
  std::optional<Duration> horizon;
  WallTime end;
};

/// Takes the objects out of the cluster before a simulation. A node's pods go with it, and those that a controller
/// owns are made again. Returns the pods that were running there.
std::vector<Shared<Pod>> remove_objects(Future& future, std::span<const Object> objects);

/// One replay of the input, over time.
struct Replay {
  using Keys = std::set<std::pair<Kind, std::string>>;

  /// `left_out` is called before the run, and returns the objects that are not to appear.
  Replay(const Inventory& inventory, const Shared<SchedulerConfig>& config, std::ostream& notes,
         const std::function<Keys(const Scenario&)>& left_out);

  ReplayRecord record;
  ReplayFigures figures;
  std::vector<Eviction> evictions;
};

/// A List of all objects in their final state.
void print_final_state(Future& future, std::ostream& out);

}  // namespace troupe
