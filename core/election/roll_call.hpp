#pragma once

#include <map>
#include <set>
#include <string>

#include "core/election/lease_sighting.hpp"
#include "core/federation/store.hpp"
#include "core/federation/type_config.hpp"

namespace troupe {

inline const ApiType scheduler_objects{"scheduling.godel.kubewharf.io", "v1alpha1", "Scheduler", "schedulers", false};

/// The object that an instance creates.
Tree scheduler_object(const std::string& name, bool is_worker);
bool is_kept_by_troupe(const Tree& scheduler);

/// Which Scheduler objects are alive. Other machines' clocks count only at first sight.
class RollCall {
 public:
  static constexpr std::chrono::seconds lifetime{120};

  struct Count {
    /// The name of a live one that is not troupe's, or empty.
    std::string stranger;
    /// Those of other `troupe run` processes that are alive.
    std::set<std::string> members;
    /// troupe's own that have not changed for a lifetime.
    std::vector<Document> dead;
  };

  Count count(const Store& schedulers, const std::string& own_name, Instant now, WallTime date);

 private:
  struct Sighting {
    LeaseSighting renewals;
    std::string version;
    Instant changed_at;
  };

  /// By name.
  std::map<std::string, Sighting> sightings_;
};

}  // namespace troupe
