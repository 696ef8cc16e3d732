#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/binding/writes.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

/// A victim stops counting against its queue once chosen, but its eviction may still fail. So binds under the same
/// Queue capability wait until the watch shows the victim terminating.
class EvictionWaits {
 public:
  /// The ledger must outlive it.
  explicit EvictionWaits(const Ledger& ledger) : ledger_{ledger} {}

  /// Call it before the ledger marks the pod as evicting.
  void expect(const std::string& victim);
  /// True if the bind must wait. `confirm` or `give_up` returns it later.
  bool holds(const Binding& binding);
  /// For a pod that waits for volumes or devices, since an eviction may fail before its bind comes here.
  void note_pre_bind(const std::string& uid);
  /// The victim is terminating or deleted. Returns the binds that can now be sent.
  std::vector<Binding> confirm(const std::string& victim) { return end(victim, false); }

  struct Dependents {
    std::vector<Binding> held;
    /// UIDs. Their waits may have ended since.
    std::set<std::string> in_pre_bind;
  };
  /// The eviction failed.
  Dependents give_up(const std::string& victim);

 private:
  struct Held {
    Binding binding;
    std::set<std::string> victims;
  };

  /// The pod's queue and its ancestors, keeping only those that set a capability.
  std::vector<std::string> capped_queues_of(const std::string& uid) const;
  std::set<std::string> awaited_by(const std::string& uid) const;
  std::vector<Binding> end(const std::string& victim, bool failed);

  const Ledger& ledger_;
  /// By UID, each with the pods in pre-bind that were placed in its room.
  std::map<std::string, std::set<std::string>> victims_;
  std::vector<Held> held_;
};

}  // namespace troupe
