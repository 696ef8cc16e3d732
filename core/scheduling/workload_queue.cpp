#include "core/scheduling/workload_queue.hpp"

#include "core/scheduling/wake_up.hpp"

namespace troupe {
namespace {

bool waits_only_for_room(const WorkloadQueue::Entry& entry) {
  const auto is_of_room = [](const Blocker& each) {
    const auto* no_node = std::get_if<NoNode>(&each);
    return no_node ? no_node->rejecters == bit_of(PluginId::node_resources_fit)
                   : std::holds_alternative<NoRoom>(each) || std::holds_alternative<NoVictims>(each) ||
                         std::holds_alternative<ReservedRoom>(each);
  };
  // One that has its minimum must start again from its first member.
  return !entry.blockers.empty() && !entry.passed && !entry.workload.has_nominees() &&
         std::ranges::all_of(entry.blockers, is_of_room);
}

}  // namespace

WorkloadQueue::Entry* WorkloadQueue::sync(const std::string& key) {
  const auto workload = ledger_.find_workload(key);
  const bool is_pending = workload && workload->pending_count() > 0;
  auto* entry = is_pending ? &pending_.find_or_add(key) : find(key);
  if (!entry) return nullptr;
  deactivate(*entry);
  scale_up_budget_.release(entry->scale_up);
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
  entry->run_time.reset();
  entry->is_lifted = entry->is_resumed = false;
  entry->least = least_request_of(*workload);
  return is_pending ? entry : nullptr;
}

Resources WorkloadQueue::least_request_of(Workload workload) const {
  if (workload.has_nominees()) return {};
  auto& names = ledger_.queues().tree().names();
  const bool has_parts = workload.gang() && workload.gang()->parts;
  const bool needs_all = !has_parts && std::cmp_less_equal(workload.pending_count(), workload.shortfall().size());
  Resources least;
  Resources each;
  const Demand* last = nullptr;
  for (const auto* pod : workload.pending()) {
    const bool is_first = last == nullptr;
    if (std::exchange(last, pod->demand.get()) != pod->demand.get()) each = names.resources_of(*pod);
    needs_all || is_first ? least.add(each) : least.lower_to(each);
  }
  return least;
}

void WorkloadQueue::activate(Entry& entry) {
  deactivate(entry);
  const auto& workload = entry.workload;
  const auto& line = entry.line.emplace(line_of(workload));
  lines().contains(line) ? least_[line].lower_to(entry.least) : void(least_[line] = entry.least);
  changed_lines_.insert(line);
  pending_.activate(entry, line, workload.rank(ledger_.queues().tree().total(), entry.length));
  active_ += entry.counted = workload.pending_count();
  if (workload.has_placed()) sharing_.insert(&entry);
}

void WorkloadQueue::deactivate(Entry& entry) {
  pending_.take_out(entry);
  active_ -= std::exchange(entry.counted, 0);
  sharing_.erase(&entry);
  entry.fit.reset();
  if (auto line = std::exchange(entry.line, std::nullopt)) changed_lines_.insert(std::move(*line));
  if (const auto place = std::exchange(entry.awaits_reservation, std::nullopt)) {
    auto& line = overdue_[place->first];
    line.erase(place->second);
    if (line.empty()) overdue_.erase(place->first);
  }
}

void WorkloadQueue::await_reservation(Entry& entry) {
  const auto& [line, rank] =
      entry.awaits_reservation.emplace(line_of(entry.workload), entry.workload.rank(ledger_.queues().tree().total()));
  overdue_[line][rank] = &entry;
}

void WorkloadQueue::set_unschedulable(Entry& entry) {
  deactivate(entry);
  Signature signature{entry.workload.gang() ? entry.key() : "", entry.workload.queue(), entry.hopeless ? 1U : 0U, {}};
  if (const auto* lone = entry.workload.lone()) {
    // Whether it passes the reservation depends on its limit, or else on its namespace and its requests.
    if (entry.yields >= Yields::to_reserved_start && ledger_.has_run_times()) {
      std::get<std::string>(signature) = cat(run_time(entry).is_guess, " ", run_time(entry).length.count(), " ",
                                             lone->pod->ns, " ", lone->pod->membership->runs_for_ever);
    }
    PluginSet rejecters = 0;
    for (const auto& blocker : entry.blockers) {
      const auto* over = std::get_if<Shared<OverLimit>>(&blocker);
      std::get<std::uint32_t>(signature) |= (over && (*over)->is_capped() ? 2U : 4U << blocker.index());
      if (const auto* no_node = std::get_if<NoNode>(&blocker)) rejecters |= no_node->rejecters;
    }
    std::get<PodSignature>(signature) =
        PodSignature::of(*profiles_.serving(*lone->pod), {*lone->pod, ledger_, nullptr, entry.yields}, rejecters);
  }
  pending_.set_unschedulable(entry, std::move(signature));
}

void WorkloadQueue::back_off(Entry& entry, WallTime now) {
  const auto& config = profiles_.config();
  set_timer(entry, now + std::chrono::ceil<WallTime::duration>(
                             doubling_delay(config.initial_backoff, config.max_backoff, entry.failures)));
}

void WorkloadQueue::suspend(Entry& entry) {
  entry.is_resumed = false;
  set_unschedulable(entry);
  if (entry.awaited_reservation) await_reservation(entry);
}

WorkloadQueue::Helped WorkloadQueue::helped_by(const Changes& changes, WallTime now) {
  Helped helped;
  auto& keys = helped.keys;
  while (const auto* due = pending_.take_due(now)) keys.push_back(due->key());
  if (changes.kinds == 0 && changes.workloads.empty()) return helped;
  const bool is_only_of_pods =
      (changes.kinds & ~(change::of_pods | change::gangs | change::quotas | change::victims)) == 0;
  const auto must_wait = [&](const Entry& entry) { return is_only_of_pods && is_over_total(entry, entry.yields); };
  const auto is_helped = [&](Entry& entry) {
    if (entry.is_lifted) return changes.kinds != 0 && !must_wait(entry);
    return changes.kinds != 0 && could_lift(ledger_, profiles_, entry.workload, entry.yields, entry.blockers, changes);
  };
  for (auto* entry : pending_.unschedulable(is_helped)) {
    entry->is_lifted = true;
    if (!is_only_of_pods || !waits_only_for_room(*entry)) {
      keys.push_back(entry->key());
    } else if (!must_wait(*entry)) {
      entry->is_resumed = true;
      entry->awaited_reservation = entry->awaits_reservation.has_value();
      helped.resumed.push_back(entry);
    }
  }
  add_within_scale_up_budget(keys);
  back_off_searches(changes, now);
  return helped;
}

bool WorkloadQueue::is_over_total(const Entry& entry, Yields yields) const {
  if (!waits_only_for_room(entry)) return false;
  const auto over =
      ledger_.queues().tree().check(*entry.workload.queue(), entry.least, QueueTree::Basis::usage, yields);
  return over && !over->is_capped();
}

/// Adds, in order, as many of those that may not ask for nodes as now may.
void WorkloadQueue::add_within_scale_up_budget(std::vector<std::string>& keys) {
  const auto is_allowed = [&](const Entry& entry) {
    const auto* limit = find_blocker<ScaleUpLimit>(entry.blockers);
    return limit && scale_up_budget_.allows(*entry.workload.queue(), entry.scale_up.pool, limit->resources);
  };
  std::map<Workload::Rank, const Entry*> in_order;
  for (const auto* entry : pending_.unschedulable(is_allowed)) in_order[entry->workload.rank(total_)] = entry;
  std::vector<ScaleUpBudget::Claim> claims;
  for (const auto& [rank, entry] : in_order) {
    if (!is_allowed(*entry)) continue;
    keys.push_back(entry->key());
    scale_up_budget_.add(claims.emplace_back(entry->scale_up.pool), *entry->workload.queue(),
                         find_blocker<ScaleUpLimit>(entry->blockers)->resources);
  }
  for (auto& claim : claims) scale_up_budget_.release(claim);
}

/// Much can change whom there is to evict, and a search for victims or a reservation is dear, so those back off.
void WorkloadQueue::back_off_searches(const Changes& changes, WallTime now) {
  const auto& tree = ledger_.queues().tree();
  const bool has_new_victims = (changes.kinds & ~(change::pod_placed | change::gangs)) != 0;
  // Pods in queues that can end come and go without changing what would fit if they all ended.
  const auto runs_for_ever = [](const Pod& pod) { return pod.membership->runs_for_ever; };
  const bool has_new_room =
      std::exchange(total_, tree.total()) != tree.total() ||
      ((changes.kinds & (change::pod_left | change::pod_leaving)) != 0 && changes.any_mover(runs_for_ever)) ||
      (changes.kinds & ~(change::of_pods | change::gangs | change::victims | change::quotas)) != 0;
  const auto has_new_hope = [&](const Entry& entry) {
    const auto is_of_quota = [](const Blocker& each) {
      const auto* no_node = std::get_if<NoNode>(&each);
      return no_node && (no_node->rejecters & bit_of(PluginId::elastic_quota)) != 0;
    };
    return entry.hopeless && (has_new_room || ((changes.kinds & change::quotas) != 0 &&
                                               std::ranges::any_of(entry.blockers, is_of_quota)));
  };
  const auto may_find_victims = [&](const Entry& entry) {
    const auto* none = find_blocker<NoVictims>(entry.blockers);
    if (!none) return false;
    const auto& queue = *entry.workload.queue();
    return (has_new_victims &&
            (has_lower_priorities(ledger_, entry.workload) || ledger_.queues().has_releasable_gangs())) ||
           (tree.root().donors > queue.donors && none->request->is_within_share(queue));
  };
  for (auto* entry : pending_.unschedulable(has_new_hope)) {
    entry->hopeless = false;
    back_off(*entry, now);
  }
  for (auto* entry : pending_.unschedulable(may_find_victims)) back_off(*entry, now);
}

bool WorkloadQueue::is_held(const Entry& entry) const {
  const auto* no_room = entry.is_lifted ? nullptr : find_blocker<NoRoom>(entry.blockers);
  return (no_room ? no_room->yields : entry.yields) >= Yields::to_reserved_start && entry.workload.queue() &&
         !ledger_.queues().tree().check(*entry.workload.queue(), entry.least);
}

bool WorkloadQueue::has_held() const {
  return pending_.any_unschedulable([&](const Entry& entry) { return is_held(entry); });
}

std::vector<std::string> WorkloadQueue::held(const std::function<bool(const Entry&)>& wakes) const {
  std::vector<std::string> keys;
  for (const auto* entry : pending_.unschedulable([&](const Entry& each) { return is_held(each) && wakes(each); }))
    keys.push_back(entry->key());
  return keys;
}

const RunTime& WorkloadQueue::run_time(const Entry& entry) const {
  const auto version = ledger_.history().version();
  if (!entry.run_time || entry.run_time->first != version)
    entry.run_time = {version, run_time_of(ledger_, entry.workload)};
  return entry.run_time->second;
}

std::vector<std::string> WorkloadQueue::first_overdue(const std::optional<std::string>& line) const {
  std::vector<std::string> keys;
  const auto [first, last] = line ? overdue_.equal_range(*line) : std::pair{overdue_.begin(), overdue_.end()};
  for (const auto& [name, entries] : std::ranges::subrange{first, last}) keys.push_back(entries.begin()->second->key());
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
