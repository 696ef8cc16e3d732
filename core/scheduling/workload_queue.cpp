#include "core/scheduling/workload_queue.hpp"

namespace troupe {

WorkloadQueue::Entry* WorkloadQueue::sync(const std::string& key) {
  const auto workload = ledger_.find_workload(key);
  const bool is_pending = workload && workload->pending_count() > 0;
  auto* entry = is_pending ? &pending_.find_or_add(key) : find(key);
  if (!entry) return nullptr;
  deactivate(*entry);
  // Its count of errors must last through a bind that may yet fail.
  const bool keeps_errors = workload && workload->has_assumed() && entry->errors > 0;
  if (!is_pending && !keeps_errors) {
    pending_.erase(*entry);
    return nullptr;
  }
  pending_.clear_timer(*entry);
  entry->workload = *workload;
  entry->passed.reset();
  entry->blockers.clear();
  return is_pending ? entry : nullptr;
}

void WorkloadQueue::activate(Entry& entry) {
  deactivate(entry);
  const auto& workload = entry.workload;
  pending_.activate(entry, workload.is_broken() ? "" : workload.queue()->name,
                    workload.rank(ledger_.queues().tree().total()));
  active_ += entry.counted = workload.pending_count();
  if (workload.has_placed()) sharing_.insert(&entry);
}

void WorkloadQueue::deactivate(Entry& entry) {
  pending_.take_out(entry);
  active_ -= std::exchange(entry.counted, 0);
  sharing_.erase(&entry);
}

void WorkloadQueue::set_unschedulable(Entry& entry) {
  deactivate(entry);
  Signature signature{entry.workload.gang() ? entry.key() : "", entry.workload.queue(), entry.hopeless ? 1U : 0U, {}};
  if (const auto* lone = entry.workload.lone()) {
    PluginSet rejecters = 0;
    for (const auto& blocker : entry.blockers) {
      const auto* over = std::get_if<Shared<OverLimit>>(&blocker);
      std::get<std::uint32_t>(signature) |= (over && (*over)->is_capped() ? 2U : 4U << blocker.index());
      if (const auto* no_node = std::get_if<NoNode>(&blocker)) rejecters |= no_node->rejecters;
    }
    std::get<PodSignature>(signature) =
        PodSignature::of(*profiles_.serving(*lone->pod), {*lone->pod, ledger_}, rejecters);
  }
  pending_.set_unschedulable(entry, std::move(signature));
}

void WorkloadQueue::back_off(Entry& entry, WallTime now) {
  const auto& config = profiles_.config();
  set_timer(entry, now + std::chrono::ceil<WallTime::duration>(
                             doubling_delay(config.initial_backoff, config.max_backoff, entry.failures)));
}

std::vector<std::string> WorkloadQueue::helped_by(const Changes& changes, WallTime now) {
  std::vector<std::string> keys;
  while (const auto* due = pending_.take_due(now)) keys.push_back(due->key());
  if (changes.kinds == 0 && changes.workloads.empty()) return keys;
  const auto is_helped = [&](const Entry& entry) {
    return (changes.kinds & change::queues) != 0 ||
           (changes.kinds != 0 && entry.blockers.size() > Planner::most_blockers) ||
           std::ranges::any_of(entry.blockers, [&](const Blocker& each) { return could_lift(entry, each, changes); });
  };
  for (const auto* entry : pending_.unschedulable(is_helped)) keys.push_back(entry->key());

  // Almost any change can move the shares, and a search for victims or a reservation is dear, so those back off.
  const bool has_new_hope = (changes.kinds & ~(change::pod_placed | change::gangs)) != 0;
  const bool has_donors =
      std::ranges::any_of(ledger_.queues().tree().nodes(), [](const auto& each) { return is_donor(each.second); });
  const auto may_search_again = [&](const Entry& entry) {
    return (entry.hopeless && has_new_hope) || std::ranges::any_of(entry.blockers, [&](const Blocker& each) {
             const auto* none = std::get_if<NoVictims>(&each);
             return none && (has_lower_priorities(ledger_, entry.workload) ||
                             (has_donors && none->request->is_within_share(*entry.workload.queue())));
           });
  };
  for (auto* entry : pending_.unschedulable(may_search_again)) {
    entry->hopeless &= !has_new_hope;
    back_off(*entry, now);
  }
  return keys;
}

bool WorkloadQueue::could_lift(const Entry& entry, const Blocker& blocker, const Changes& changes) const {
  const bool more_room =
      (changes.kinds & (change::pod_left | change::pod_leaving | change::of_nodes | change::node_removed)) != 0;
  const auto by_nodes = [&](const NoNode& no_node) {
    const auto& pod = *ledger_.find_pod(no_node.uid)->pod;
    return changes.kinds != 0 && queueing_hint(*profiles_.serving(pod), {pod, ledger_, nullptr, Yields::to_nominees},
                                               no_node.rejecters, changes);
  };
  const auto by_limits = [&](const Shared<OverLimit>& before) {
    if (!more_room || before->check != OverLimit::Check::queue) return more_room;
    const auto over = ledger_.queues().tree().check(*entry.workload.queue(), before->requested);
    // Below its capability, it may ask an autoscaler for nodes.
    return !over || (before->is_capped() && !over->is_capped());
  };
  return std::visit(Overloaded{by_nodes, by_limits, [&](Unadmitted) { return more_room; },
                               [&](AwaitsVictims) { return more_room; }, [](const auto&) { return false; }},
                    blocker);
}

std::vector<std::string> WorkloadQueue::unschedulable_keys() const {
  std::vector<std::string> keys;
  for (const auto* entry : pending_.unschedulable([](const Entry&) { return true; })) keys.push_back(entry->key());
  return keys;
}

std::vector<std::string> WorkloadQueue::active_keys() const {
  std::vector<std::string> keys;
  for (const auto& [name, line] : lines()) {
    for (const auto& [rank, entry] : line) keys.push_back(entry->key());
  }
  return keys;
}

void WorkloadQueue::rank_again() {
  for (auto* entry : std::vector(sharing_.begin(), sharing_.end())) activate(*entry);
}

}  // namespace troupe
