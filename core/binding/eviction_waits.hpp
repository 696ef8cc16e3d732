#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/binding/writes.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

/// A victim stops counting in its queue when it is chosen, but its eviction may yet fail. So a bind under the same
/// capability waits until the cluster shows the victim going.
class EvictionWaits {
 public:
  /// The ledger must outlive it.
  explicit EvictionWaits(const Ledger& ledger) : ledger_{ledger} {}

  /// Call it before the ledger marks the pod as evicting.
  void expect(const std::string& victim);
  /// Whether it has kept the binding.
  bool holds(const Binding& binding);
  /// The victim is going or gone. Returns the bindings that now wait for no other.
  std::vector<Binding> confirm(const std::string& victim) { return end(victim, false); }
  /// The victim stays. Returns the bindings that counted on it.
  std::vector<Binding> give_up(const std::string& victim) { return end(victim, true); }

 private:
  struct Held {
    Binding binding;
    std::set<std::string> victims;
  };

  /// The pod's queue and those above it, as far as they have a capability.
  std::vector<std::string> capped_queues_of(const std::string& uid) const;
  std::vector<Binding> end(const std::string& victim, bool failed);

  const Ledger& ledger_;
  /// The capped queues of each victim.
  std::map<std::string, std::vector<std::string>> victims_;
  std::vector<Held> held_;
};

}  // namespace troupe
