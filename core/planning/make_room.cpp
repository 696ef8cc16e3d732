#include "core/placement/plugins/default_preemption.hpp"
#include "core/placement/pod_claims.hpp"
#include "core/placement/quota_admission.hpp"
#include "core/placement/room.hpp"
#include "core/planning/room_count.hpp"
#include "core/planning/victim_search.hpp"

namespace troupe {
namespace {

Candidate as_candidate(const NodeVictims& victims, const NodeTable& nodes) {
  Candidate candidate{nodes.name(victims.node), {}, victims.cost.over_budget};
  for (const auto& group : victims.groups) {
    for (const auto& [record, row] : group.pods) candidate.victims.push_back(record->pod->uid);
  }
  return candidate;
}

/// Nothing unless there are victims, each may be evicted, and each is on the node or goes with its gang.
std::optional<NodeVictims> resolve(const Candidate& candidate, const Ledger& ledger, VictimSet& victims,
                                   NodeVictims own) {
  std::vector<const PodRecord*> pods;
  for (const auto& uid : std::set(candidate.victims.begin(), candidate.victims.end())) {
    const auto* record = ledger.find_pod(uid);
    if (!record || (record->row != own.node && !record->gang)) return std::nullopt;
    if (record->row == own.node) pods.push_back(record);
  }
  if (pods.empty() || victims.group(pods, own.groups)) return std::nullopt;
  own.cost = {};
  for (const auto& group : own.groups) own.cost.add(group.cost);
  own.cost.over_budget = static_cast<std::int32_t>(candidate.over_budget);
  return own;
}

/// What extenders approved, cheapest first, of the candidates that stand as they were offered. Nothing if they must be
/// asked, or asked again.
std::optional<std::vector<NodeVictims>> approved_victims(NodeSearch& search, VictimSet& victims,
                                                         const CycleState& state) {
  if (!state.extender_result || !state.extender_result->candidates) return std::nullopt;
  std::optional<std::vector<NodeVictims>> standing;
  if (state.extender_result->candidates->empty()) standing.emplace();
  for (const auto& [offered, approved] : *state.extender_result->candidates) {
    const auto node = state.nodes().find(offered.node);
    auto own = node ? search.on(*node) : std::nullopt;
    if (!own || as_candidate(*own, state.nodes()) != offered) continue;
    if (!standing) standing.emplace();
    if (auto found = resolve(approved, state.ledger, victims, std::move(*own))) standing->push_back(std::move(*found));
  }
  if (standing) std::ranges::stable_sort(*standing, {}, &NodeVictims::cost);
  return standing;
}

std::size_t nodes_to_offer(const Profile& profile, const NodeSet& resolvable) {
  return dynamic_cast<const DefaultPreemption&>(*profile.plugin(PluginId::default_preemption))
      .candidates_among(resolvable.count());
}

/// False if there are no victims to ask about.
bool ask_extenders(const CycleState& state, std::span<const NodeVictims> found, Decision& decision) {
  if (found.empty() || found.front().groups.empty()) return false;
  auto& candidates = decision.extender_request.emplace(ExtenderRequest{state.pod.uid}).candidates;
  for (const auto& victims : found) candidates.push_back(as_candidate(victims, state.nodes()));
  return true;
}

/// Whether its victims have gone, and their claims have not been freed yet.
bool awaits_claims(const CycleState& state, NodeId node) {
  return has_claims(state.pod) && state.ledger.claims().has_draining_on(node);
}

/// kube-scheduler's rule: the nominee's node still has victims on it, and no fault that their going would leave.
bool awaits_preempted_pods(const Profile& profile, const CycleState& state, NodeId node) {
  const auto is_awaited = [&](const PodRecord* other) {
    return other->is_leaving && other->pod->preempted && Workload{*other}.priority() < state.pod.priority;
  };
  if (std::ranges::none_of(state.nodes().records_on(node), is_awaited) && !awaits_claims(state, node)) return false;
  Diagnosis diagnosis;
  FilterResult result{state.nodes().only(node), &diagnosis.rejections};
  profile.filter(state, result);
  return diagnosis.is_held_by_quota() || !diagnosis.without_hopeless(state.nodes().only(node)).empty();
}

/// Whether the node will take its nominee once the pods that are leaving it have gone.
bool will_take_nominee(const Profile& profile, const CycleState& state, NodeId node) {
  // Filters that look beyond the node may only miss the gang's other members.
  static const auto of_one_node = ~plugins_where(&PluginInfo::is_cluster_wide);
  ScanPlan plan;
  Diagnosis diagnosis;
  FilterResult result{state.nodes().only(node), &diagnosis.rejections};
  profile.run_filters(state, result, of_one_node, &plan);
  const auto will_have_room = [&](const ScanTerm& need) {
    auto spare = spare_room(state, need, node);
    for (const auto* other : state.nodes().records_on(node))
      spare += other->is_leaving ? amount_of(*other->pod, need.resource) : 0;
    return spare >= 0;
  };
  return state.nodes().all().contains(node) && std::ranges::all_of(plan.fit, will_have_room) &&
         !diagnosis.without_hopeless(state.nodes().only(node)).empty();
}

/// kube-scheduler's words for a search that found nothing. `search` is null if no pod could be a victim.
std::string why_no_candidate(NodeSearch* search, const NodeTable& nodes, const NodeSet& resolvable,
                             const Diagnosis& diagnosis) {
  std::map<std::string, std::size_t> reasons;
  auto without_victims = resolvable.count();
  if (nodes.count() > without_victims)
    reasons["Preemption is not helpful for scheduling"] = nodes.count() - without_victims;
  if (search) {
    resolvable.for_each([&](NodeId node) {
      const auto left = search->reasons_left_on(node, diagnosis);
      without_victims -= left.empty() ? 0 : 1;
      for (const auto& reason : left) ++reasons[reason];
    });
  }
  if (without_victims > 0) reasons["No preemption victims found for incoming pod"] = without_victims;
  return availability_message(nodes.count(), reasons);
}

}  // namespace

/// If so, its plan stands, and it evicts no more.
bool Planner::awaits_victims(const Request& request, PluginSet rejecters) const {
  if (!request.workload.has_nominees()) return false;
  bool awaits =
      (rejecters & bit_of(PluginId::elastic_quota)) != 0 && awaits_quota_victims(ledger_, *request.members.front());
  for (const auto* pod : request.members) {
    const auto node = ledger_.find_pod(pod->uid)->nominated;
    if (!node) continue;
    const auto& profile = *profiles_.serving(*pod);
    const auto state = state_of(request, *pod);
    if (!request.queue())
      return ledger_.nodes().all().contains(*node) && (awaits || awaits_preempted_pods(profile, state, *node));
    if (!will_take_nominee(profile, state, *node)) return false;
    awaits = awaits || std::ranges::any_of(ledger_.nodes().records_on(*node), &PodRecord::is_leaving) ||
             awaits_claims(state, *node);
  }
  return awaits;
}

bool Planner::can_make_room(Transaction& transaction, const Request& request) {
  const auto rights = profiles_.eviction_rights(request.workload, request.members, ledger_.store());
  if (request.workload.has_nominees() || victim_sources(ledger_, request, rights).empty()) return false;
  auto plan = dry_run(transaction, request, Engine::Effort::plugins);
  // A dry run stops before it has seen all members.
  plan.is_resolvable = true;
  plan.decisions.resize(1);
  find_victims(transaction, request, plan, state_of(request, *request.members.front()));
  return !plan.victims.empty();
}

void Planner::make_room(Transaction& transaction, const Request& request, Plan& plan, const AttemptOptions& options) {
  const auto& pod = *request.members.front();
  const auto& profile = *profiles_.serving(pod);
  const auto state = state_of(request, pod, options);
  const bool is_queued = request.queue() != nullptr;
  auto& first = plan.decisions.front();
  if (!is_queued)
    first.tried_preemption =
        !first.is_held && (profile.preempts() || quota_with_candidates(ledger_, pod)) && state.nodes().count() > 0;

  // Only a pod in no queue shows the verdict, in kube-scheduler's words.
  const auto say = [&](std::string_view verdict) {
    if (!is_queued && !verdict.empty()) first.message = cat(*first.message, " preemption: ", verdict);
  };
  if (first.tried_preemption && pod.never_preempts && !engine_.diagnose(profile, state).is_held_by_quota()) {
    say("not eligible due to preemptionPolicy=Never.");
  } else if ((is_queued || first.tried_preemption) && awaits_victims(request, plan.rejecters)) {
    plan.blockers.emplace_back(AwaitsVictims{});
    say("not eligible due to a terminating pod on the nominated node.");
  } else {
    for (auto& decision : plan.decisions) decision.nomination = "";
    if (is_queued || first.tried_preemption) say(find_victims(transaction, request, plan, state));
    if (state.extender_result && state.extender_result->candidates) first.rejecters |= bit_of(PluginId::extender);
    if (!plan.victims.empty()) first.tried_preemption = true;
  }
}

/// Returns the verdict, which is empty if it found victims or has a request for extenders.
std::string Planner::find_victims(Transaction& transaction, const Request& request, Plan& plan,
                                  const CycleState& state) {
  const auto& profile = *profiles_.serving(state.pod);
  const auto rights = profiles_.eviction_rights(request.workload, request.members, ledger_.store());
  const auto* queue = request.queue();
  const bool is_one_pod = request.members.size() == 1;
  if (!rights.preempt_in_quota && !(queue && rights.reclaim) &&
      !(rights.release && (ledger_.queues().has_releasable_gangs() || may_take_overruns(ledger_, request.workload)))) {
    const auto ban = ledger_.store().eviction_ban();
    return state.pod.never_preempts
               ? ""
               : cat("not eligible, because ", ban.empty() ? "troupe's --evict does not allow it" : ban, ".");
  }
  const auto has_idle_claims = [&](const Pod* pod) {
    return !idle_claims_of(ledger_, *pod, (plan.rejecters & bit_of(PluginId::dynamic_resources)) != 0).empty();
  };
  // Once the binder has cleared those, it may fit elsewhere.
  if (std::ranges::any_of(request.members, has_idle_claims)) return {};
  // The search cannot ask extenders about a gang's nodes, so it would evict for nodes that they refuse.
  const bool is_up_to_extenders = !is_one_pod && (plan.rejecters & bit_of(PluginId::extender)) != 0;
  if (queue && (!plan.is_resolvable || is_up_to_extenders)) return {};
  const auto over =
      queue ? ledger_.queues().tree().check(*queue, request.resources, QueueTree::Basis::empty_cluster) : std::nullopt;
  if (over && over->is_capped()) return {};

  const auto key = [&] {
    return std::tuple{ledger_.version(),
                      PodSignature::of(profile, state, ~PluginSet{0}),
                      queue,
                      request.workload.priority(),
                      request.workload.is_met(),
                      request.workload.lone() ? state.pod.membership.get() : nullptr};
  };
  const bool is_shared = is_one_pod && !request.workload.asks_for_topology() && !state.extender_result &&
                         !may_take_overruns(ledger_, request.workload);
  if (!is_shared || last_search_.key != key()) {
    auto verdict = try_sources(transaction, request, plan, state, rights);
    if (!verdict) return {};
    last_search_ = {is_shared ? key() : decltype(key()){}, std::move(*verdict)};
  }
  if (queue) plan.blockers.emplace_back(NoVictims{request});
  return last_search_.verdict;
}

/// Returns the verdict if no source has victims that help.
std::optional<std::string> Planner::try_sources(Transaction& transaction, const Request& request, Plan& plan,
                                                const CycleState& state, EvictionRights rights) {
  const auto sources = victim_sources(ledger_, request, rights);
  if (request.members.size() == 1 && !plan.has_nodes && !request.workload.asks_for_topology())
    return try_for_one_pod(transaction, request, plan, state, sources);
  if (!sources.empty() && check_room(ledger_, profiles_, request, Occupancy::empty)) return "";
  const auto helps = [&](const auto& source) {
    return VictimSearch{*this, transaction, request, *source}.run(plan, nullptr);
  };
  return std::ranges::any_of(sources, helps) ? std::nullopt : std::optional<std::string>{""};
}

/// One pod that lacks a node gets kube-scheduler's search, in which extenders have a say.
std::optional<std::string> Planner::try_for_one_pod(Transaction& transaction, const Request& request, Plan& plan,
                                                    const CycleState& state,
                                                    std::span<const std::unique_ptr<VictimSource>> sources) {
  const auto& profile = *profiles_.serving(state.pod);
  const auto& nodes = ledger_.nodes();
  const auto diagnosis = engine_.diagnose(profile, state);
  const bool is_held = diagnosis.is_held_by_quota();
  const auto resolvable = is_held ? nodes.all() : diagnosis.without_hopeless(nodes.all());
  const bool must_ask = profile.extenders(state.pod, &ExtenderConfig::judges_victims) != 0;
  const auto most_nodes = must_ask ? nodes_to_offer(profile, resolvable) : 1;
  const bool gives_reasons = !request.queue() && !is_held && profile.preempts();

  for (const auto& source : sources) {
    if (is_held && !source->quota && !request.queue()) continue;
    VictimSearch search{*this, transaction, request, *source};
    // The pods that are leaving its quota, or the claims of those that have gone, may make enough room.
    if ((is_held || ledger_.claims().frees_draining()) &&
        !engine_.decide(profile, state, Engine::Effort::any).node.empty())
      return "";
    NodeSearch on_nodes{profile, state, search.victims()};
    on_nodes.carry_over(node_order_);
    const auto approved = must_ask ? approved_victims(on_nodes, search.victims(), state) : std::nullopt;
    if (approved && approved->empty()) return "no candidate node for preemption";
    auto found = approved ? *approved : on_nodes.cheapest(resolvable, most_nodes, node_order_);
    if (must_ask && !approved && ask_extenders(state, found, plan.decisions.front())) return std::nullopt;
    if (search.run(plan, found.empty() ? nullptr : &found.front())) return std::nullopt;
    if (gives_reasons && !source->quota) return why_no_candidate(&on_nodes, nodes, resolvable, diagnosis);
  }
  return gives_reasons ? why_no_candidate(nullptr, nodes, resolvable, diagnosis) : "";
}

std::vector<Nomination> nominations_after(const Ledger& ledger, const Decision& decision) {
  // One that stays displaces nobody: those beside it have allowed for it, and would come back and wake it without end.
  if (!decision.nomination || ledger.nomination_of(decision.uid) == *decision.nomination) return {};
  const auto& record = *ledger.find_pod(decision.uid);
  std::vector<Nomination> nominations{{decision.uid, *decision.nomination}};
  if (const auto node = record.is_queued() ? std::nullopt : ledger.nodes().find(*decision.nomination)) {
    for (const auto& [other, is_reserved] : ledger.nodes().nominees_on(*node)) {
      if (!is_reserved && other->priority < record.pod->priority) nominations.push_back({other->uid, ""});
    }
  }
  return nominations;
}

}  // namespace troupe
