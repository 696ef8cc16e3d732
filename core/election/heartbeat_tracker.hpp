#pragma once

#include <map>
#include <set>
#include <string>

#include "core/election/lease_observer.hpp"
#include "core/federation/store.hpp"
#include "core/federation/type_config.hpp"

namespace troupe {

inline const ApiType scheduler_objects{"scheduling.godel.kubewharf.io", "v1alpha1", "Scheduler", "schedulers", false};

/// The Scheduler object that an instance creates for its heartbeat.
Tree scheduler_object(const std::string& name, bool is_worker);
bool is_kept_by_troupe(const Tree& scheduler);

/// Tracks which Scheduler objects have a live heartbeat. Their timestamps are trusted only on the first read.
class HeartbeatTracker {
 public:
  static constexpr std::chrono::seconds lifetime{120};

  struct Count {
    /// The name of a live Scheduler object that is not troupe's, or empty.
    std::string stranger;
    /// The names of the other live `troupe run` processes.
    std::set<std::string> members;
    /// troupe's Scheduler objects that have not changed for `lifetime`.
    std::vector<Document> dead;
  };

  Count count(const Store& schedulers, const std::string& own_name, Instant now, WallTime date);

 private:
  struct Sighting {
    LeaseObserver renewals;
    std::string version;
    Instant changed_at;
  };

  std::map<std::string, Sighting> sightings_;
};

}  // namespace troupe
