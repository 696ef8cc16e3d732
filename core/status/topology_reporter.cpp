#include "core/status/topology_reporter.hpp"

#include "core/planning/gang_topology.hpp"

namespace troupe {

void TopologyReporter::note(const LogEntry& entry, const Changes& changes) {
  const auto* change = std::get_if<ObjectChange>(&entry);
  const bool has_network = !asking_.empty() || ledger_.store().count(Kind::hyper_node) > 0;
  has_network_changed_ |=
      (change && (bit_of(kind_of(change->object)) & network_kinds) != 0) ||
      (has_network && (changes.kinds & (change::node_added | change::node_removed | change::node_relabelled)) != 0);
  for (const auto& key : changes.workloads) {
    const auto* gang = ledger_.queues().find(key);
    if (gang && gang->asks_for_topology() && !gang->placed.empty()) {
      // troupe itself places no member against a required level.
      if (asking_.insert(key).second || gang->assumed == 0) unreviewed_.insert(key);
    } else if (asking_.erase(key) > 0) {
      violated_.erase(key);
    }
  }
}

void TopologyReporter::review_objects(std::vector<Event>& warnings) {
  const auto before = std::exchange(faults_, {});
  for (const auto& [object, message] : ledger_.networks().faults()) {
    const auto fault = faults_.emplace(kind_of(object), key_of(object), message).first;
    if (!before.contains(*fault))
      warnings.push_back({&event::invalid_topology, object, std::string{"troupe"}, message});
  }
}

void TopologyReporter::review_gang(const std::string& key, std::vector<Event>& warnings) {
  const auto* gang = ledger_.queues().find(key);
  const auto topology = gang && gang->foreign == 0 ? GangTopology::of(ledger_, Workload{*gang}) : std::nullopt;
  const auto level = topology ? topology->violated_level() : "";
  if (level.empty()) violated_.erase(key);
  if (level.empty() || !violated_.insert(key).second) return;
  const auto* group = gang->has_group ? ledger_.store().find_group({gang->dialect, gang->ns, gang->name}) : nullptr;
  warnings.push_back({&event::topology_violated, group ? object_of(*group) : gang->placed_in_order().front()->pod,
                      std::string{"troupe"},
                      cat("members of ", gang->name, " that require one ", level,
                          " are not in one. They stay, and new members join the most of them.")});
}

std::vector<Event> TopologyReporter::take_warnings() {
  std::vector<Event> warnings;
  if (std::exchange(has_network_changed_, false)) {
    review_objects(warnings);
    unreviewed_ = asking_;
  }
  for (const auto& key : std::exchange(unreviewed_, {})) review_gang(key, warnings);
  return warnings;
}

}  // namespace troupe
