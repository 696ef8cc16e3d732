// `allocate` for a gang that asks for its members to be close.

#include <numeric>

#include "core/planning/domain_search.hpp"

namespace troupe {
namespace {

/// Plans for gangs that never take their next step are dropped when there are this many.
constexpr std::size_t most_gang_plans = 4096;

/// The members that later steps would place, within the limits of the queue. Each step's members end at a cut.
struct LaterSteps {
  std::vector<const Pod*> members;
  std::vector<std::size_t> cuts;
};

LaterSteps later_steps(const Ledger& ledger, const Request& request, std::span<const Pod* const> now) {
  const auto& gang = *request.workload.gang();
  const auto* parts = gang.parts_in_force();
  auto& tree = ledger.queues().tree();
  absl::flat_hash_set<const Pod*> seen{now.begin(), now.end()};
  Resources sum;
  for (const auto* pod : now) sum.add(tree.names().resources_of(*pod));
  const auto chosen = request.lacking();
  LaterSteps steps;
  for (const auto* pod : parts ? parts->waiting() : std::vector(gang.waiting.begin(), gang.waiting.end())) {
    if (seen.contains(pod)) continue;
    const auto* part = parts ? parts->part_of(*pod).widest_incomplete() : nullptr;
    auto step = part && !(chosen.root && chosen.allows(*pod)) ? part->waiting() : std::vector{pod};
    std::erase_if(step, [&](const Pod* each) { return !seen.insert(each).second; });
    if (part && !part->can_complete()) continue;
    for (const auto* each : step) sum.add(tree.names().resources_of(*each));
    if (tree.check(*request.queue(), sum, QueueTree::Basis::usage, request.yields)) break;
    std::ranges::copy(step, std::back_inserter(steps.members));
    steps.cuts.push_back(steps.members.size());
  }
  return steps;
}

}  // namespace

/// With those homes or not at all: nothing, and all undone, if a member is refused there or a required level is broken.
std::optional<Plan> Planner::place_at(Transaction& transaction, const Request& request, const AttemptOptions& options,
                                      const GangTopology& topology, const Homes& homes) {
  auto lacking = request.lacking();
  for (const auto& [pod, node] : homes) {
    if (lacking.allows(*pod)) lacking.count(*pod, +1);
  }
  if (homes.empty() || lacking.size() > 0) return std::nullopt;
  const auto mark = transaction.mark();
  auto plan = place_members(transaction, request, options, homes, true);
  if (plan.was_cut_short() ||
      (plan.has_nodes && std::ranges::equal(plan.decisions, homes, {}, &Decision::node, &Homes::value_type::second) &&
       topology.allows(plan.nodes())))
    return plan;
  transaction.rollback(mark);
  return std::nullopt;
}

/// A domain that is chosen for the minimum alone would strand the rest, so a real attempt plans for as many as fit.
Planner::Homes Planner::closest_homes(Transaction& transaction, const Request& request, const AttemptOptions& options,
                                      const GangTopology& topology, std::span<const Pod* const> members) {
  DomainSearch search{*this, transaction, request, options, topology};
  const auto later = options.effort == Engine::Effort::extenders && request.workload.pending_count() > members.size()
                         ? later_steps(ledger_, request, members)
                         : LaterSteps{};
  auto homes = search.run(members);
  if (!homes || later.cuts.empty()) return homes.value_or(Homes{});
  std::size_t fitting = 0;
  for (auto [too_many, steps] = std::pair{later.cuts.size() + 1, later.cuts.size()}; steps > fitting;
       steps = std::midpoint(fitting, too_many)) {
    std::vector all(members.begin(), members.end());
    std::ranges::copy(std::span{later.members}.first(later.cuts[steps - 1]), std::back_inserter(all));
    auto found = search.run(all);
    (found ? fitting : too_many) = steps;
    if (found) homes = std::move(found);
  }

  if (gang_plans_.size() >= most_gang_plans) gang_plans_.clear();
  auto& planned = gang_plans_[request.workload.key()] = {};
  const absl::flat_hash_set<const Pod*> now{members.begin(), members.end()};
  std::erase_if(*homes, [&](const auto& home) {
    if (!now.contains(home.first)) planned[home.first->uid] = home.second;
    return !now.contains(home.first);
  });
  return std::move(*homes);
}

/// Where an earlier step of the gang meant these members to go. Empty unless it has a node for each.
Planner::Homes Planner::planned_homes(const Request& request, std::span<const Pod* const> members) const {
  const auto planned = gang_plans_.find(request.workload.key());
  Homes homes;
  for (const auto* pod :
       planned == gang_plans_.end() || !request.workload.has_placed() ? decltype(members){} : members) {
    const auto node = planned->second.find(pod->uid);
    if (node == planned->second.end()) return {};
    homes.emplace_back(pod, node->second);
  }
  return homes;
}

Plan Planner::allocate_close(Transaction& transaction, const Request& request, const AttemptOptions& options,
                             const GangTopology& topology, Homes nominated) {
  const auto mark = transaction.mark();
  auto members = request.first_choice();
  std::erase_if(nominated, [](const auto& home) { return home.second.empty(); });
  for (const auto& known : {nominated, planned_homes(request, members)}) {
    if (auto plan = place_at(transaction, request, options, topology, known)) return std::move(*plan);
  }

  // Members that fit nowhere would be tried in every domain. Where they differ, this also chooses among them.
  if (!members.empty() && (ledger_.quotas().home_of(*members.front()) ||
                           !is_plain_gang(ledger_, profiles_, group_alike(ledger_, request.members)))) {
    const auto anywhere = allocate_anywhere(transaction, request, {}, {});
    transaction.rollback(mark);
    members.clear();
    for (const auto& [uid, node] : anywhere.has_nodes ? anywhere.nodes() : std::vector<Nomination>{})
      members.push_back(ledger_.find_pod(uid)->pod.get());
  }
  // Extenders were asked about the nodes that an earlier plan left, so their answers only count if that plan fails.
  for (const bool minds_extenders : {false, true}) {
    if (members.empty() || (minds_extenders && options.extender_results.empty())) break;
    const AttemptOptions own{options.effort,
                             minds_extenders ? options.extender_results : decltype(options.extender_results){}};
    const auto homes = closest_homes(transaction, request, own, topology, members);
    if (auto plan = place_at(transaction, request, options, topology, homes)) return std::move(*plan);
  }
  if (topology.is_hard() && options.effort <= Engine::Effort::fit) return {{{request.members.front()->uid}}};

  auto plan = allocate_anywhere(transaction, request, options, {});
  if (!plan.has_nodes || plan.was_cut_short() || topology.allows(plan.nodes())) return plan;
  transaction.rollback(mark);
  return without_a_domain(transaction, request, topology, std::move(plan));
}

/// For a plan that has nodes, though not in the domains that the gang requires.
Plan Planner::without_a_domain(Transaction& transaction, const Request& request, const GangTopology& topology,
                               Plan plan) {
  static const auto filters = plugins_where([](const PluginInfo& info) { return info.serves(Point::filter); });
  std::erase_if(plan.decisions, [](const Decision& each) { return each.node.empty(); });
  Members members;
  for (const auto& each : plan.decisions) members.push_back(ledger_.find_pod(each.uid)->pod.get());
  const AttemptOptions options;
  auto why = topology.fault() ? NoDomain{*topology.fault()}
                              : DomainSearch{*this, transaction, request, options, topology}.why_not(members);
  const Shared<std::string> message = why.hold.message;
  for (auto& each : plan.decisions)
    each = {.uid = each.uid, .message = message, .reason = why.hold.reason, .explanation = each.explanation};
  const bool is_counted = why.needs.has_value();
  plan = {.decisions = std::move(plan.decisions), .blockers = {std::move(why)}, .is_resolvable = true};
  const Pod* last = nullptr;
  for (const auto& kind : is_counted ? std::vector<AlikeMembers>{} : group_alike(ledger_, members)) {
    const auto& pod = *kind.front();
    if (!last || last->demand != pod.demand || last->constraints != pod.constraints)
      plan.blockers.emplace_back(NoNode{pod.uid, filters});
    last = &pod;
  }
  return plan;
}

std::optional<Clearing> Planner::fewest_to_clear(Transaction& transaction, const Request& request,
                                                 const std::function<bool(const PodRecord&)>& may_go,
                                                 std::optional<NodeId> stay_at) {
  const auto topology = GangTopology::of(ledger_, request.workload).value();
  const auto removable = Removable::each_of(may_go);
  const AttemptOptions options;
  DomainSearch search{*this, transaction, request, options, topology, &removable};
  const auto homes = search.run(request.first_choice(), stay_at);
  if (!homes) return std::nullopt;
  Clearing found{.pods = search.victims()};
  for (const auto& [pod, node] : *homes) found.nodes.push_back({pod->uid, node});
  return found;
}

std::optional<int> Planner::lowest_tier_that_fits(Transaction& transaction, const Request& request, int above) {
  auto topology = GangTopology::of(ledger_, request.workload).value();
  const AttemptOptions options;
  for (auto tier = above + 1; tier < topology.tree()->top(); ++tier) {
    topology.widen(tier);
    if (DomainSearch{*this, transaction, request, options, topology}.run(request.first_choice())) return tier;
  }
  return std::nullopt;
}

}  // namespace troupe
