#pragma once

#include <set>

#include "core/events/event.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

/// For the binder: warns of faults in the network's objects, and of gangs that a change to it has split.
class TopologyReporter {
 public:
  /// The ledger must outlive it.
  explicit TopologyReporter(const Ledger& ledger) : ledger_{ledger} {}

  /// Call after the ledger applies each entry.
  void note(const LogEntry& entry, const Changes& changes);

  bool has_updates() const { return has_network_changed_ || !unreviewed_.empty(); }
  /// Each is given once, until it has been mended.
  std::vector<Event> take_warnings();

 private:
  void review_objects(std::vector<Event>& warnings);
  void review_gang(const std::string& key, std::vector<Event>& warnings);

  const Ledger& ledger_;
  bool has_network_changed_ = false;
  /// Keys of gangs.
  std::set<std::string> unreviewed_;
  std::set<std::string> asking_;
  std::set<std::string> violated_;
  std::set<std::tuple<Kind, std::string, std::string>> faults_;
};

}  // namespace troupe
