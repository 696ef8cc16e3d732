#include "core/binding/binding_state.hpp"

namespace troupe {
namespace {

// How long a pod that the server would not delete is left out of plans.
constexpr Duration first_refusal_backoff = 5s;
constexpr Duration longest_refusal_backoff = 60s;

std::string_view message_for(EvictionCause cause) {
  constexpr std::array<std::string_view, 4> messages{
      "preempting to accommodate a higher priority pod", "reclaiming another queue's share",
      "releasing a gang that runs below its minimum",
      "it passed an overdue workload on a time limit, and has run beyond that"};
  return messages.at(static_cast<std::size_t>(cause));
}

}  // namespace

void BindingState::evict(const Proposal& proposal, const Shared<Pod>& pod) {
  const auto& reporter = profiles_.serving(*pod)->name();
  EvictionPlan plan;
  for (const auto& [uid, cause] : proposal.victims) {
    const auto& record = *ledger_.find_pod(uid);
    if (record.pod->terminating && record.pod->preempted) continue;
    const auto& node = ledger_.nodes().name(*record.row);
    const bool as_volcano = proposal.queued || cause != EvictionCause::preempt;
    const auto note = as_volcano ? cat("Pod is evicted, because of ", name_of(cause))
                                 : cat("Preempted by pod ", pod->uid, " on node ", node);
    plan.push_back({record.pod,
                    node,
                    pod,
                    cat(*reporter, ": ", message_for(cause)),
                    {as_volcano ? &event::evicted : &event::preempted, record.pod, reporter, note, pod}});
    plan.back().reason = name_of(cause);
  }
  start(std::move(plan));
}

/// One Eviction is asked for. If the budgets allow that, the rest of the gang follows.
void BindingState::revoke(const Revocation& revocation) {
  const auto note = cat("Pod is evicted, because its quota ", revocation.quota, " uses more than its runtime");
  EvictionPlan plan;
  for (const auto& pod : revocation.pods) {
    const auto row = ledger_.find_pod(pod->uid)->row;
    if (!row) continue;
    plan.push_back({.victim = pod,
                    .node = ledger_.nodes().name(*row),
                    .message = note,
                    .event = {&event::revoked, pod, std::string{"troupe"}, note},
                    .quota = revocation.quota,
                    .asks = plan.empty(),
                    .reason = "quota"});
  }
  if (revocation.hold && revocation.hold->until > ledger_.runtimes_hold_until()) {
    append(*revocation.hold);
    ledger_.for_each_pod([&](const PodRecord& record) {
      if (record.is_pending()) deadlines_.add(revocation.hold->until, record.pod->uid);
    });
  }
  start(std::move(plan));
}

void BindingState::finish_eviction(std::span<const PodRecord* const> members) {
  const std::string note = "Pod is evicted, because the rest of its gang was";
  EvictionPlan plan;
  for (const auto* member : members) {
    plan.push_back({.victim = member->pod,
                    .node = ledger_.nodes().name(*member->row),
                    .message = "troupe: finishing an eviction",
                    .event = {&event::evicted, member->pod, std::string{"troupe"}, note},
                    .reason = "gang"});
  }
  start(std::move(plan));
}

/// The members of a gang or a part that goes whole say so in their mark, so that a later troupe can finish the work.
void BindingState::start(EvictionPlan plan) {
  const auto record_of = [&](const Eviction& eviction) { return ledger_.find_pod(eviction.victim->uid); };
  absl::flat_hash_map<const Gang*, std::size_t> going;
  absl::flat_hash_set<const PodRecord*> victims;
  for (const auto& eviction : plan) {
    going[record_of(eviction)->gang] += eviction.victim->terminating ? 0 : 1;
    victims.insert(record_of(eviction));
  }
  for (auto& eviction : plan) {
    const auto& record = *record_of(eviction);
    if (const auto* queue = Workload{record}.queue()) eviction.queue = queue->name;
    eviction.charged = record.charged();
    const auto* gang = record.gang;
    if (gang && going[gang] == gang->placed.size() && (going[gang] > 1 || eviction.victim->goes_with_gang)) {
      eviction.message += whole_gang_note;
    } else if (const auto* parts = gang ? gang->parts_in_force() : nullptr) {
      const auto& part = parts->part_of(*eviction.victim);
      const auto is_victim = [&](const PodRecord* member) { return victims.contains(member); };
      if (part.parent() && std::ranges::all_of(part.placed(), is_victim)) eviction.message += whole_part_note;
    }
  }
  for (const auto& eviction : plan) mark_evicting(eviction.victim->uid);
  std::erase_if(plan, [](const Eviction& eviction) { return eviction.victim->is_placeholder; });
  if (!plan.empty()) effects_.writes.evictions.push_back(std::move(plan));
}

void BindingState::mark_evicting(const std::string& uid) {
  const auto* record = ledger_.find_pod(uid);
  record && record->pod->is_placeholder ? placeholders_.note_evicted(uid) : eviction_waits_.expect(uid);
  append(Evicting{uid});
  // A victim that still waits for volumes or devices will never be bound.
  for (auto& ended : pre_bind_waits_.fail(uid, "it was evicted")) settle(std::move(ended));
}

void BindingState::settle(const EvictionResult& result, WallTime now) {
  const auto& [eviction, outcome, detail] = result;
  const auto& uid = eviction.victim->uid;
  if (outcome == EvictionOutcome::evicted) effects_.events.push_back(eviction.event);
  if (outcome == EvictionOutcome::evicted || outcome == EvictionOutcome::gone) return;

  EvictionFailed failed{uid};
  if (outcome == EvictionOutcome::refused && !eviction.quota.empty()) revoker_.note_refusal(eviction.quota);
  // A budget that refuses an Eviction has no say in a preemption.
  if (outcome == EvictionOutcome::refused && !eviction.asks) {
    const auto before = ledger_.refused_evictions().find(uid);
    const auto refusals = 1 + (before == ledger_.refused_evictions().end() ? 0 : before->second.refusals);
    const auto backoff = doubling_delay(first_refusal_backoff, longest_refusal_backoff, refusals);
    const auto* preemptor = ledger_.find_pod(eviction.preemptor->uid);
    failed = {uid, detail, preemptor ? Workload{*preemptor}.key() : "",
              now + std::chrono::ceil<WallTime::duration>(backoff), refusals};
  }
  append(std::move(failed));
  const auto why = cat("making room in its queue: ", detail);
  const auto dependents = eviction_waits_.give_up(uid);
  for (const auto& binding : dependents.held) forget_pod(binding.pod, why);
  for (const auto& waiting : dependents.in_pre_bind) {
    for (auto& ended : pre_bind_waits_.fail(waiting, why)) settle(std::move(ended));
  }
  if (outcome == EvictionOutcome::refused) call_off_preemption(result);
}

void BindingState::call_off_preemption(const EvictionResult& result) {
  const auto* preemptor = ledger_.find_pod(result.eviction.preemptor->uid);
  if (!preemptor || !Workload{*preemptor}.has_nominees()) return;
  const Shared<std::string> message = cat("preempting pod ", result.eviction.victim->full_name(), ": ", result.detail);
  for (const auto* member : Workload{*preemptor}.pending()) {
    if (ledger_.nomination_of(member->uid).empty()) continue;
    const auto pod = ledger_.find_pod(member->uid)->pod;
    append(Nomination{pod->uid, ""});
    append(WriteFailed{pod->uid});
    failures_.push_back(pod);
    report_failure(pod, WaitReason::error, message);
  }
}

}  // namespace troupe
