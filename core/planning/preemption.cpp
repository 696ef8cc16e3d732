#include "core/planning/preemption.hpp"

#include "core/placement/plugins/default_preemption.hpp"
#include "core/placement/quota_admission.hpp"
#include "core/planning/victim_search.hpp"

namespace troupe {
namespace {

Candidate as_candidate(const Victims& victims, const NodeTable& nodes) {
  Candidate candidate{nodes.name(victims.node), {}, victims.over_budget};
  for (const auto* pod : victims.pods) candidate.victims.push_back(pod->uid);
  return candidate;
}

/// Nothing unless there are victims, and each is on the node or goes with its gang.
std::optional<Victims> resolve(const Candidate& candidate, const CycleState& state, const QuotaNode* quota) {
  const auto node = state.nodes().find(candidate.node);
  if (!node) return std::nullopt;
  Victims victims{*node, {}, candidate.over_budget};
  for (const auto& uid : std::set(candidate.victims.begin(), candidate.victims.end())) {
    const auto* record = state.ledger.find_pod(uid);
    if (record && record->row == node) {
      victims.pods.push_back(record->pod.get());
    } else if (!record || !record->pod->membership->names_a_group()) {
      return std::nullopt;
    }
  }
  if (victims.pods.empty() || !take_gangs_whole(victims, state.ledger, state.pod, quota)) return std::nullopt;
  return victims;
}

bool awaits_victims(const CycleState& state, const NodeSet& resolvable) {
  const auto node = state.nodes().find(std::string{state.ledger.nomination_of(state.pod.uid)});
  return node && resolvable.contains(*node) && std::ranges::any_of(state.nodes().pods_on(*node), [&](const Pod* other) {
           return other->priority < state.pod.priority && other->terminating && other->preempted;
         });
}

/// The `most` cheapest, cheapest first. Of equals, the first in the table's order comes first.
std::vector<Victims> cheapest(VictimSearch& search, const NodeSet& nodes, std::size_t most) {
  std::multimap<Victims::Cost, Victims> kept;
  nodes.for_each([&](NodeId node) {
    const auto bound = search.least_cost_on(node);
    if (!bound || (kept.size() == most && *bound >= kept.rbegin()->first)) return;
    auto victims = search.on(node);
    if (!victims) return;
    const auto cost = victims->cost();
    if (kept.size() == most && cost >= kept.rbegin()->first) return;
    kept.emplace(cost, std::move(*victims));
    if (kept.size() > most) kept.erase(std::prev(kept.end()));
  });
  std::vector<Victims> found;
  found.reserve(kept.size());
  for (auto& [cost, victims] : kept) found.push_back(std::move(victims));
  return found;
}

/// What extenders approved, of the candidates that stand as they were offered. Nothing if none of those stands.
std::optional<std::vector<Victims>> still_approved(VictimSearch& search, const CycleState& state) {
  std::optional<std::vector<Victims>> standing;
  for (const auto& [offered, approved] : *state.extender_result->candidates) {
    const auto node = state.nodes().find(offered.node);
    const auto own = node ? search.on(*node) : std::nullopt;
    if (!own || as_candidate(*own, state.nodes()) != offered) continue;
    if (!standing) standing.emplace();
    if (auto victims = resolve(approved, state, search.quota())) standing->push_back(std::move(*victims));
  }
  return standing;
}

std::string why_no_candidate(VictimSearch* search, const NodeTable& nodes, const NodeSet& resolvable,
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

/// Sets the decision's victims or its extender request, and returns the verdict. Nothing if the search finds no
/// victims.
std::optional<std::string> hunt(VictimSearch& search, const Profile& profile, const CycleState& state,
                                const NodeSet& resolvable, Decision& decision) {
  const auto& nodes = state.nodes();
  const auto choose = [&](const Victims& victims) {
    decision.nomination = nodes.name(victims.node);
    decision.victims = as_candidate(victims, nodes).victims;
    decision.within_quota = search.quota() != nullptr;
    return std::string{};
  };
  if (state.extender_result && state.extender_result->candidates) {
    const auto approved = still_approved(search, state);
    if (approved && !approved->empty()) return choose(*std::ranges::min_element(*approved, {}, &Victims::cost));
    if (approved || state.extender_result->candidates->empty()) return "no candidate node for preemption";
  }

  const bool must_ask = profile.extenders(state.pod, &ExtenderConfig::judges_victims) != 0;
  const auto offered = dynamic_cast<const DefaultPreemption&>(*profile.plugin(PluginId::default_preemption))
                           .candidates_among(resolvable.count());
  const auto found = cheapest(search, resolvable, must_ask ? offered : 1);
  if (found.empty()) return std::nullopt;
  if (!must_ask) return choose(found.front());
  auto& extender_request = decision.extender_request.emplace(ExtenderRequest{state.pod.uid});
  for (const auto& victims : found) extender_request.candidates.push_back(as_candidate(victims, nodes));
  return "";
}

/// Returns the verdict for the message, which is empty if it chose a node.
std::string choose_victims(Ledger& ledger, const Profile& profile, const CycleState& state, const Diagnosis& diagnosis,
                           Decision& decision) {
  const auto& pod = state.pod;
  const auto& nodes = ledger.nodes();
  const bool is_held = diagnosis.is_held_by_quota();
  const auto resolvable = is_held ? nodes.all() : diagnosis.without_hopeless(nodes.all());
  if (pod.never_preempts && !is_held) return "not eligible due to preemptionPolicy=Never.";
  if (awaits_victims(state, resolvable) || (is_held && awaits_quota_victims(ledger, pod)))
    return "not eligible due to a terminating pod on the nominated node.";

  decision.nomination = "";
  if (!pod.never_preempts && !profile.eviction_rights(pod, ledger.store()).preempt_in_quota) {
    const auto ban = ledger.store().eviction_ban();
    return cat("not eligible, because ", ban.empty() ? "troupe's --evict does not allow it" : ban, ".");
  }
  if (const auto* quota = quota_with_candidates(ledger, pod); quota && !check_quota(state, *quota, true)) {
    VictimSearch search{ledger, profile, state, quota};
    if (auto verdict = hunt(search, profile, state, resolvable, decision)) return *verdict;
  }
  if (is_held || !profile.preempts()) return {};
  if (resolvable.empty() || !ledger.has_pods_below(pod.priority))
    return why_no_candidate(nullptr, nodes, resolvable, diagnosis);
  VictimSearch search{ledger, profile, state};
  const auto verdict = hunt(search, profile, state, resolvable, decision);
  return verdict ? *verdict : why_no_candidate(&search, nodes, resolvable, diagnosis);
}

}  // namespace

void preempt(Ledger& ledger, const Profile& profile, const CycleState& state, const Diagnosis& diagnosis,
             Decision& decision) {
  decision.tried_preemption = !diagnosis.hold() && (profile.preempts() || quota_with_candidates(ledger, state.pod)) &&
                              state.nodes().count() > 0;
  if (!decision.tried_preemption) {
    decision.nomination = "";
    return;
  }
  const auto verdict = choose_victims(ledger, profile, state, diagnosis, decision);
  if (!verdict.empty()) decision.message = cat(*decision.message, " preemption: ", verdict);
  if (state.extender_result && state.extender_result->candidates) decision.rejecters |= bit_of(PluginId::extender);
}

bool preemption_holds(Ledger& ledger, const Profile& profile, const Pod& pod, const Decision& decision) {
  const CycleState state{pod, ledger};
  const auto* quota = decision.within_quota ? quota_with_candidates(ledger, pod) : nullptr;
  if (decision.within_quota && !quota) return false;
  const auto planned = resolve({decision.nomination.value_or(""), decision.victims}, state, quota);
  if (!planned || as_candidate(*planned, ledger.nodes()).victims != decision.victims) return false;
  const auto current = VictimSearch{ledger, profile, state, quota}.on(planned->node);
  if (!current || decision.used_extenders) return current.has_value();
  return current->pods == planned->pods && Diagnosis::of(profile, state).feasible.empty();
}

std::vector<Nomination> nominations_after(const Ledger& ledger, const Pod& pod, const Decision& decision) {
  std::vector<Nomination> nominations;
  if (!decision.nomination) return nominations;
  if (ledger.nomination_of(pod.uid) != *decision.nomination) nominations.push_back({pod.uid, *decision.nomination});
  if (const auto node = ledger.nodes().find(*decision.nomination)) {
    for (const auto* other : ledger.nodes().nominees_on(*node)) {
      if (other->priority < pod.priority && ledger.find_pod(other->uid)->nominated)
        nominations.push_back({other->uid, ""});
    }
  }
  return nominations;
}

}  // namespace troupe
