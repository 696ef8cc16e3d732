#pragma once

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
  /// The victim is terminating or deleted. Returns the binds that can now be sent.
  std::vector<Binding> confirm(const std::string& victim) { return end(victim, false); }
  /// The eviction failed. Returns the binds that depended on it.
  std::vector<Binding> give_up(const std::string& victim) { return end(victim, true); }

 private:
  struct Held {
    Binding binding;
    std::set<std::string> victims;
  };

  /// The pod's queue and its ancestors, keeping only those that set a capability.
  std::vector<std::string> capped_queues_of(const std::string& uid) const;
  std::vector<Binding> end(const std::string& victim, bool failed);

  const Ledger& ledger_;
  /// UIDs.
  std::set<std::string> victims_;
  std::vector<Held> held_;
};

}  // namespace troupe
