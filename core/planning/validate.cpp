#include "core/placement/room.hpp"
#include "core/planning/planner.hpp"

namespace troupe {
namespace {

/// Those on the nominated nodes, or all if a filter looks beyond the node.
void remove_leaving(const Ledger& ledger, Transaction& transaction, std::span<const Decision> decisions) {
  static const auto cluster_wide = plugins_where(&PluginInfo::is_cluster_wide);
  absl::flat_hash_set<const PodRecord*> leaving;
  for (const auto& decision : decisions) {
    if ((decision.rejecters & (cluster_wide | bit_of(PluginId::dynamic_resources))) != 0 &&
        leaving.size() < ledger.leaving().size())
      leaving = ledger.leaving();
    const auto row = ledger.nodes().find(decision.nomination.value_or(""));
    for (const auto* record : row ? ledger.nodes().records_on(*row) : std::span<const PodRecord* const>{}) {
      if (record->is_leaving) leaving.insert(record);
    }
  }
  for (const auto* record : leaving) transaction.remove(*record);
}

}  // namespace

bool Planner::assign(Transaction& transaction, const Request& request, std::span<const Nomination> nodes,
                     std::span<const Decision> decided) const {
  const auto mark = transaction.mark();
  if (assign_once(transaction, request, nodes, decided)) return true;
  const auto most_skipped = decided.empty() ? request.most_skipped_entries() : 0;
  if (most_skipped == 0) return false;
  for (auto modest = request; ++modest.skipped_entries <= most_skipped;) {
    transaction.rollback(mark);
    if (assign_once(transaction, modest, nodes, {})) return true;
  }
  return false;
}

bool Planner::assign_once(Transaction& transaction, const Request& request, std::span<const Nomination> nodes,
                          std::span<const Decision> decided) const {
  absl::flat_hash_map<std::string_view, const std::vector<ClaimChoice>*> chosen;
  for (const auto& decision : request.has_claims() ? decided : std::span<const Decision>{})
    chosen[decision.uid] = &decision.claims;
  auto& tree = ledger_.queues().tree();
  bool holds = !ledger_.queues().check_min_resources(request.workload, request.resources);
  if (const auto topology = GangTopology::of(ledger_, request.workload)) holds = holds && topology->allows(nodes);
  Resources taken;
  const auto is_assigned = [&](const Nomination* each) {
    const auto& record = *ledger_.find_pod(each->uid);
    auto state = state_of(request, *record.pod);
    if (!chosen.empty()) state.chosen = chosen[each->uid];
    const auto& profile = *profiles_.serving(state.pod);
    const auto row = *ledger_.nodes().find(each->node);
    if (holds && !profile.admits(state, row)) return false;
    transaction.assign(profile.assignment_for(state, row));
    if (request.queue()) taken.add(tree.names().resources_of(record));
    return true;
  };
  std::vector<const Nomination*> left;
  for (const auto& each : nodes) {
    if (!ledger_.nodes().find(left.emplace_back(&each)->node)) return false;
  }
  // A member may fit only once a later one has its node.
  while (!left.empty()) holds = std::erase_if(left, is_assigned) > 0 && holds;
  const auto* gang = request.workload.gang();
  const auto has_minimum = [&](const Nomination& each) {
    return gang->has_minimum_for(*ledger_.find_pod(each.uid)->pod);
  };
  return holds && request.workload.is_met() && (!request.has_parts() || std::ranges::all_of(nodes, has_minimum)) &&
         !(request.queue() &&
           tree.check(*request.queue(), taken, QueueTree::Basis::usage_that_includes_them, request.yields));
}

VictimGroups Planner::needed_for(Transaction& transaction, const Request& request, std::span<const Nomination> nodes,
                                 VictimGroups groups) const {
  const auto mark = transaction.mark();
  remove_groups(transaction, groups);
  assign(transaction, request, nodes);
  auto assigned = ledger_.nodes().none();
  for (const auto& [uid, node] : nodes) assigned.insert(*ledger_.nodes().find(node));
  const auto state = state_of(request, *request.members.front());
  // By arithmetic, which overlooks affinity and the like, so the result is then checked.
  auto fewer = spare_groups(transaction, groups, [&](const VictimGroup& group) {
    const auto crowds = [&](const auto& each) {
      return assigned.contains(each.second) && !has_room(state, *each.first->pod, each.second, true);
    };
    return std::ranges::none_of(group.pods, crowds) &&
           !(request.queue() &&
             ledger_.queues().tree().check(*request.queue(), request.resources,
                                           QueueTree::Basis::usage_that_includes_them, request.yields));
  });
  transaction.rollback(mark);
  if (fewer.size() == groups.size()) return groups;
  remove_groups(transaction, fewer);
  const bool holds = assign(transaction, request, nodes);
  transaction.rollback(mark);
  return holds ? fewer : groups;
}

bool Planner::validate(Transaction& transaction, std::span<const Decision> decisions, std::span<const Victim> victims) {
  std::vector<Nomination> nodes;
  for (const auto& each : decisions) {
    if (auto node = each.nomination.value_or(each.node); !node.empty()) nodes.push_back({each.uid, std::move(node)});
  }
  if (nodes.empty()) return true;
  const auto& record = *ledger_.find_pod(nodes.front().uid);
  const Workload workload{record};
  if (record.is_queued() && blocker_before_nodes(ledger_, workload)) return false;
  const auto request = Request::with(ledger_, record);
  const bool is_placed = !decisions.front().node.empty();
  const bool used_extenders = std::ranges::any_of(decisions, &Decision::used_extenders);
  if (!is_placed && !used_extenders && dry_run(transaction, request).fits()) return false;
  if (!is_placed) ledger_.queues().tree().update_shares();
  const auto sources =
      victims.empty()
          ? decltype(victim_sources(ledger_, request, {})){}
          : victim_sources(ledger_, request, profiles_.eviction_rights(workload, request.members, ledger_.store()));
  drop_nominations(transaction, request);
  if (is_placed) return assign(transaction, request, nodes, decisions);
  if (request.has_claims()) transaction.free_draining_claims();

  std::vector<const PodRecord*> pods;
  for (const auto& victim : victims) {
    if (!pods.emplace_back(ledger_.find_pod(victim.uid)) || !pods.back()->row) return false;
  }
  VictimGroups groups;
  const auto allows = [&](const auto& source) {
    return !VictimSet{ledger_, transaction, *source, summaries_}.group(pods, groups);
  };
  const auto source = std::ranges::find_if(sources, allows);
  if (source == sources.end() && !victims.empty()) return false;
  std::size_t grouped = 0;
  for (const auto& group : groups) grouped += group.pods.size();
  if (grouped != pods.size()) return false;

  const QuotasForEviction planning{ledger_.quotas()};
  if (victims.empty() || !(*source)->as_kube_scheduler) remove_leaving(ledger_, transaction, decisions);
  const auto mark = transaction.mark();
  remove_groups(transaction, groups);
  const bool holds = assign(transaction, request, nodes);
  transaction.rollback(mark);
  return holds && (used_extenders || needed_for(transaction, request, nodes, groups).size() == groups.size());
}

}  // namespace troupe
