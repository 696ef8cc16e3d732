#include "core/planning/member_search.hpp"

namespace troupe {
namespace {

void add_node_blockers(const Ledger& ledger, Plan& plan) {
  // A member may fit only beside the others, or make way for one, so freed room is judged for each by itself too.
  static const auto of_one_node = plugins_where([](const PluginInfo& info) {
    return info.serves(Point::filter) && !info.is_cluster_wide && (info.retry_on & change::pod_left) != 0;
  });
  const auto by_room = (plan.rejecters & of_one_node) | bit_of(PluginId::node_resources_fit);
  const Pod* last = nullptr;
  PluginSet last_rejecters = 0;
  for (const auto& decision : plan.decisions) {
    const auto& pod = *ledger.find_pod(decision.uid)->pod;
    const bool is_new_kind =
        !last || last->demand != pod.demand || last->constraints != pod.constraints || !pod.constraints->claims.empty();
    const bool has_new_labels =
        !is_new_kind && (decision.rejecters & label_readers()) != 0 && last->labels != pod.labels;
    if (decision.node.empty() && (is_new_kind || has_new_labels || decision.rejecters != last_rejecters))
      plan.blockers.emplace_back(NoNode{pod.uid, decision.rejecters});
    if (is_new_kind && plan.decisions.size() > 1) plan.blockers.emplace_back(NoNode{pod.uid, by_room});
    if (plan.blockers.size() > Planner::most_blockers) return;
    last = &pod;
    last_rejecters = decision.rejecters;
  }
}

bool could_be_resolved(const Decision& decision, bool is_of_gang) {
  // A member that only lacks another member to be near looks unresolvable, and is not.
  return !decision.node.empty() || decision.resolvable ||
         (is_of_gang && (decision.rejecters & bit_of(PluginId::inter_pod_affinity)) != 0);
}

void add_limit_blockers(Plan& plan, std::optional<OverLimit> of_queue, std::optional<OverLimit> of_min_resources) {
  if (of_queue && !of_queue->is_capped()) std::swap(of_queue, of_min_resources);
  for (auto* over : {&of_queue, &of_min_resources}) {
    if (*over) plan.blockers.emplace_back(Shared{std::move(**over)});
  }
}

/// Whether a sibling that is not chosen could start in its place, and might fit where it does not.
bool has_fallback(const Part& part, const Shortfall& lacking) {
  const auto shapes = [](const Part& each) {
    std::vector<std::pair<Shared<Demand>, Shared<Constraints>>> all;
    for (const auto* pod : each.waiting()) all.emplace_back(pod->demand, pod->constraints);
    return std::pair{each.min() - each.filled(), all};
  };
  return part.parent() && std::ranges::any_of(part.parent()->children(), [&](const auto& child) {
           const auto& other = *child.second;
           return !other.is_complete() && !lacking.parts.contains(&other) && other.can_complete() &&
                  shapes(other) != shapes(part);
         });
}

}  // namespace

std::vector<Nomination> Plan::nodes() const {
  std::vector<Nomination> nodes;
  for (const auto& each : decisions) {
    if (!each.node.empty()) nodes.push_back({each.uid, each.node});
  }
  return nodes;
}

CycleState Planner::state_of(const Request& request, const Pod& pod, const AttemptOptions& options) const {
  const auto answer = std::ranges::find(options.extender_results, pod.uid, &ExtenderResult::uid);
  return {pod,
          ledger_,
          answer == options.extender_results.end() ? nullptr : &*answer,
          request.yields,
          {},
          nullptr,
          request.skipped_entries};
}

void Planner::drop_nominations(Transaction& transaction, const Request& request) const {
  if (!request.workload.has_nominees()) return;
  for (const auto* pod : request.members) {
    if (!ledger_.nomination_of(pod->uid).empty()) transaction.nominate({pod->uid, ""});
  }
}

Decision Planner::decide(const Profile& profile, const CycleState& state, const AttemptOptions& options) {
  if (options.first_within) {
    auto narrowed = state;
    narrowed.within = options.first_within;
    if (auto decision = engine_.decide(profile, narrowed, Engine::Effort::fit); !decision.node.empty()) return decision;
  }
  return engine_.decide(profile, state, options.effort);
}

Plan Planner::allocate(Transaction& transaction, const Request& request, const AttemptOptions& options) {
  Homes homes;
  if (request.workload.has_nominees()) {
    for (const auto* pod : request.members) homes.emplace_back(pod, ledger_.nomination_of(pod->uid));
  }
  drop_nominations(transaction, request);
  const auto mark = transaction.mark();
  auto plan = allocate_parts(transaction, request, options, homes);
  const auto most_skipped = plan.fits() || plan.was_cut_short() ? 0 : request.most_skipped_entries();
  if (most_skipped == 0) return plan;
  // The first members may have taken large devices where small ones would have left enough for all.
  for (auto modest = request; ++modest.skipped_entries <= most_skipped;) {
    transaction.rollback(mark);
    plan = allocate_parts(transaction, modest, options, homes);
    if (plan.fits() || plan.was_cut_short()) return plan;
  }
  transaction.rollback(mark);
  return allocate_parts(transaction, request, options, homes);
}

Plan Planner::allocate_parts(Transaction& transaction, const Request& request, const AttemptOptions& options,
                             const Homes& homes) {
  const auto mark = transaction.mark();
  auto plan = allocate_chosen(transaction, request, options, homes);
  if (plan.fits() || plan.was_cut_short() || !request.has_parts()) return plan;
  transaction.rollback(mark);
  const auto other = other_choice_of_parts(transaction, request, options);
  return allocate_chosen(transaction, other.value_or(request), options, homes);
}

/// For a request that needs only some of its parts, and does not fit with the first ones.
std::optional<Request> Planner::other_choice_of_parts(Transaction& transaction, const Request& request,
                                                      const AttemptOptions& options) {
  const AttemptOptions dry{Engine::Effort::fit, options.extender_results};
  const auto mark = transaction.mark();
  std::deque<std::vector<const Part*>> open{request.skipped};
  std::set<std::vector<const Part*>> seen;
  for (int tries = 0; tries < most_choices_of_parts && !open.empty(); open.pop_front()) {
    auto other = request;
    other.skipped = open.front();
    const auto lacking = other.try_lacking();
    if (!lacking) continue;
    other = Request::of(ledger_, request.workload, request.members, other.skipped);
    other.yields = request.yields;
    other.skipped_entries = request.skipped_entries;
    const bool fits = tries++ > 0 && allocate_chosen(transaction, other, dry, {}).fits();
    transaction.rollback(mark);
    if (fits) return other;
    request.workload.gang()->parts->for_each_part([&](const Part& part) {
      if (!lacking->parts.contains(&part) || !has_fallback(part, *lacking)) return;
      auto skipped = other.skipped;
      skipped.insert(std::ranges::lower_bound(skipped, &part), &part);
      if (seen.insert(skipped).second) open.push_back(std::move(skipped));
    });
  }
  return std::nullopt;
}

Plan Planner::allocate_chosen(Transaction& transaction, const Request& request, const AttemptOptions& options,
                              const Homes& homes) {
  const auto topology = GangTopology::of(ledger_, request.workload);
  return topology ? allocate_close(transaction, request, options, *topology, homes)
                  : allocate_anywhere(transaction, request, options, homes);
}

Plan Planner::allocate_anywhere(Transaction& transaction, const Request& request, const AttemptOptions& options,
                                const Homes& homes) {
  const auto mark = transaction.mark();
  const bool has_choice = request.members.size() > 1 && std::ssize(request.members) > request.lacking().size();
  auto plan = place_members(transaction, request, options, homes, false);
  if (plan.fits() || request.members.size() == 1 || plan.was_cut_short() || (plan.has_nodes && !has_choice))
    return plan;
  const auto kinds = group_alike(ledger_, request.members);
  if (is_plain_gang(ledger_, profiles_, kinds)) return plan;

  transaction.rollback(mark);
  auto found = MemberSearch{*this, transaction, request, options, kinds, has_choice}.run();
  // It then waits for a limit, and not for nodes.
  if (found.empty() && has_choice && !plan.has_nodes)
    found = MemberSearch{*this, transaction, request, options, kinds, false}.run();
  return place_members(transaction, request, options, found.empty() ? homes : found, !found.empty());
}

Plan Planner::place_members(Transaction& transaction, const Request& request, const AttemptOptions& options,
                            const Homes& homes, bool only_those) {
  const auto& workload = request.workload;
  const bool is_dry = options.effort != Engine::Effort::extenders;
  const absl::flat_hash_map<const Pod*, std::string_view> home_of{homes.begin(), homes.end()};
  auto lacks_min_resources = ledger_.queues().check_min_resources(workload, request.resources);
  auto unresolved = request.fewest_pods();
  auto untried = std::ssize(request.members);
  auto& tree = ledger_.queues().tree();
  Resources taken;
  // Replicas that differ only in labels that no rejecter reads fail alike.
  std::optional<PodSignature> last_failure;

  Plan plan;
  const auto try_member = [&](const Pod& pod, const Shortfall& lacking) -> std::optional<bool> {
    if (is_dry && untried-- < lacking.members) return std::nullopt;
    const auto& profile = *profiles_.serving(pod);
    auto state = state_of(request, pod, options);
    if (const auto home = home_of.find(&pod); home != home_of.end()) state.home = home->second;
    const bool fails_alike = last_failure && !state.extender_result &&
                             last_failure == PodSignature::of(profile, state, last_failure->plugins);
    auto& decision =
        plan.decisions.emplace_back(fails_alike ? Decision{plan.decisions.back()} : decide(profile, state, options));
    decision.uid = pod.uid;
    if (plan.was_cut_short()) return std::nullopt;
    if (options.explain || (!is_dry && profile.records(pod))) decision.explanation = explain(profile, state);
    plan.rejecters |= decision.rejecters;
    unresolved -= could_be_resolved(decision, request.members.size() > 1) ? 1 : 0;
    last_failure.reset();
    if (decision.node.empty()) {
      if (!state.extender_result && request.members.size() > 1)
        last_failure = PodSignature::of(profile, state, decision.rejecters);
      return false;
    }
    auto assignment = profile.assignment_for(state, *ledger_.nodes().find(decision.node));
    transaction.assign(assignment);
    decision.claims = std::move(assignment.claims);
    if (request.queue()) taken.add(tree.names().resources_of(*ledger_.find_pod(pod.uid)));
    return true;
  };
  const auto has_node = [&](const auto& home) { return try_member(*home.first, {}).value_or(false); };
  plan.has_nodes = only_those ? std::ranges::all_of(homes, has_node) : request.fill(try_member);
  plan.is_resolvable = unresolved <= 0;
  if (!plan.has_nodes && options.effort > Engine::Effort::fit) add_node_blockers(ledger_, plan);
  if (!request.queue()) return plan;
  add_limit_blockers(
      plan,
      plan.has_nodes ? tree.check(*request.queue(), taken, QueueTree::Basis::usage_that_includes_them, request.yields)
                     : std::nullopt,
      std::move(lacks_min_resources));
  return plan;
}

Plan Planner::dry_run(Transaction& transaction, const Request& request, Engine::Effort effort) {
  const auto mark = transaction.mark();
  auto plan = allocate(transaction, request, {effort});
  transaction.rollback(mark);
  return plan;
}

}  // namespace troupe
