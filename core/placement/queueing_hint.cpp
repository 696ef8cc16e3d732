#include "core/placement/queueing_hint.hpp"

#include "core/placement/diagnosis.hpp"
#include "core/placement/quota_admission.hpp"

namespace troupe {
namespace {

bool passes_any(const Profile& profile, const CycleState& state, PluginSet chosen, NodeSet nodes) {
  if (nodes.empty()) return false;
  FilterResult result{std::move(nodes)};
  profile.run_filters(state, result, chosen);
  return !result.remaining().empty();
}

/// Whether any of the nodes has pods that the pod may evict, and is not UnschedulableAndUnresolvable.
bool has_candidates(const Profile& profile, const CycleState& state, PluginSet rejecters, const NodeSet& nodes) {
  const auto is_lower = [&](const PodRecord* other) {
    return Workload{*other}.priority() < state.pod.priority || (other->gang && other->gang->is_releasable);
  };
  auto with_lower =
      nodes.where([&](NodeId node) { return std::ranges::any_of(state.nodes().records_on(node), is_lower); });
  if (with_lower.empty()) return false;
  Diagnosis diagnosis;
  FilterResult result{with_lower, &diagnosis.rejections};
  profile.run_filters(state, result, rejecters);
  return !diagnosis.without_hopeless(std::move(with_lower)).empty();
}

/// Whether the changes may let the pod preempt within its quota, or end such a preemption.
bool may_preempt_in_quota(const Profile& profile, const CycleState& state, PluginSet rejecters,
                          const Changes& changes) {
  const bool is_held = (rejecters & bit_of(PluginId::elastic_quota)) != 0;
  // If the quota did not reject the pod, the hints for DefaultPreemption cover it.
  if ((!is_held && profile.preempts()) ||
      (changes.kinds & (change::quotas | change::pod_left | change::victims | change::of_nodes)) == 0)
    return false;
  if (awaits_quota_victims(state.ledger, state.pod)) return false;
  // A nomination counts against the quota, so retry to clear one that no longer helps.
  if (is_held && !state.ledger.nomination_of(state.pod.uid).empty()) return true;
  const auto* quota = quota_with_candidates(state.ledger, state.pod);
  return quota && profile.eviction_rights(state.pod, state.store()).preempt_in_quota &&
         !check_quota(state, *quota, true);
}

/// For a pod in no queue, judged by priorities alone.
bool may_evict_any(const Profile& profile, const CycleState& state) {
  const bool has_lower = state.ledger.has_pods_below(state.pod.priority);
  const bool has_releasable = state.ledger.queues().has_releasable_gangs();
  if (state.pod.never_preempts || (!has_lower && !has_releasable)) return false;
  const auto rights = profile.eviction_rights(state.pod, state.store());
  return (has_lower && rights.preempt) || (has_releasable && rights.release);
}

}  // namespace

bool queueing_hint(const Profile& profile, const CycleState& state, PluginSet rejecters, const Changes& changes) {
  if ((changes.kinds & change::access) != 0) return true;
  if (rejecters == 0) return (changes.kinds & change::node_added) != 0;
  if (may_preempt_in_quota(profile, state, rejecters, changes)) return true;
  const auto& nodes = state.nodes();
  const auto nomination = state.ledger.nomination_of(state.pod.uid);
  if (!nomination.empty()) {
    const auto home = nodes.find(std::string{nomination});
    if (home ? changes.relieved.contains(*home) || changes.altered.contains(*home)
             : (changes.kinds & change::node_removed) != 0)
      return true;
  }

  auto improved = nodes.none();
  for (auto left = rejecters; left != 0; left &= left - 1) {
    const auto id = static_cast<PluginId>(std::countr_zero(left));
    const auto& info = plugin_info(id);
    const auto relevant = changes.kinds & (info.retry_on | change::node_added);
    if ((relevant & change::of_nodes) != 0) {
      // Nodes seldom change, so retry if any one rejecter now passes. That also keeps the pod's message current.
      if (passes_any(profile, state, bit_of(id), nodes.existing(changes.altered))) return true;
      improved |= changes.altered;
    }
    if (relevant == 0) continue;
    if (!info.is_cluster_wide && (relevant & change::devices) == 0) {
      if ((relevant & change::pod_left) != 0) improved |= changes.relieved;
    } else if ((relevant & ~change::of_pods) != 0 ||
               changes.any_mover([&](const Pod& other) { return profile.plugin(id)->minds(state, other); })) {
      improved = nodes.all();
    }
  }

  // Pods come and go all the time, so here a node must satisfy every rejecter.
  const bool may_preempt = state.yields == Yields::to_priority && nomination.empty() && may_evict_any(profile, state);
  if (may_preempt) {
    improved |= changes.relieved;
    improved |= changes.altered;
  }
  improved &= nodes.all();
  return passes_any(profile, state, rejecters, improved) ||
         (may_preempt && has_candidates(profile, state, rejecters, improved));
}

PodSignature PodSignature::of(const Profile& profile, const CycleState& state, PluginSet plugins) {
  const auto& pod = state.pod;
  PodSignature signature{&profile,           plugins,      pod.demand, pod.constraints,   pod.priority,
                         pod.never_preempts, state.yields, pod.ns,     pod.scheduler_name};
  signature.confining_queue = state.confining_queue();
  signature.is_overdue = (plugins & bit_of(PluginId::elastic_quota)) != 0 && is_overdue_in_quota(state.ledger, pod);
  if ((plugins & label_readers()) != 0) {
    signature.labels = pod.labels;
    signature.owner = pod.owner;
    signature.names_a_group = pod.membership->names_a_group();
    signature.dialect = pod.membership->dialect->kind;
    signature.requires_a_level = pod.membership->topology && pod.membership->topology->is_hard();
  }
  signature.skipped_entries = state.skipped_entries;
  if (const auto* record = pod.demand->charges ? state.ledger.find_pod(pod.uid) : nullptr)
    signature.queue = Workload{*record}.queue();
  if (std::ranges::any_of(pod.constraints->claims, &ClaimUse::ephemeral) ||
      (!pod.devices->claims.empty() && state.ledger.devices().has_selector_errors()) ||
      !state.ledger.nomination_of(pod.uid).empty())
    signature.uid = pod.uid;
  return signature;
}

}  // namespace troupe
