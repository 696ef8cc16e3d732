#include "core/binding/binding_state.hpp"

#include "core/status/runs.hpp"

namespace troupe {

void BindingState::observe(const ObjectChange& change) {
  const auto* pod = as<Pod>(change.object);
  // Read nominatedNodeName only when the pod is first seen: later, the status lags behind the ledger.
  const bool brings_nomination = pod && !pod->nominated_node->empty() && pod->needs_node() && !change.removed &&
                                 (!ledger_.find_pod(pod->uid) || profiles_.config().dry_run) &&
                                 ledger_.queues().serves(*pod);
  if (pod && pod->finished && change.removed) complete_before_cleanup(*pod);
  append(change);
  if (brings_nomination) append(Nomination{pod->uid, *pod->nominated_node});
  if (pod && (change.removed || !pod->needs_node())) nominee_conditions_.erase(pod->uid);
  if (pod && (change.removed || pod->terminating))
    std::ranges::move(eviction_waits_.confirm(pod->uid), std::back_inserter(effects_.writes.binds));
  for (auto& ended : volume_waits_.observe(change)) settle(std::move(ended));
}

void BindingState::observe(const ClusterAccess& access) {
  if (access != ledger_.store().access()) append(access);
}

/// A gang's last pod may finish and be deleted within one batch of changes.
void BindingState::complete_before_cleanup(const Pod& removed) {
  const auto* record = ledger_.find_pod(removed.uid);
  if (!record || !record->gang || record->gang->completed) return;
  if (auto due = review_run(*record->gang)) append(std::move(*due));
}

void BindingState::adopt(const PodWrites& unsettled) {
  for (const auto& binding : unsettled.binds) append(Assignment{binding.pod->uid, binding.node});
  for (const auto& status : unsettled.statuses) append(Nomination{status.pod->uid, status.nominated_node});
  for (const auto& eviction : unsettled.evictions) {
    mark_evicting(eviction.victim->uid);
    for (const auto& member : eviction.members) mark_evicting(member->uid);
  }
}

std::vector<Verdict> BindingState::judge(Sequence view, std::span<const Proposal> proposals, Instant now) {
  const bool stale = disturbed_at_ > view;
  // Once a proposal is rejected, the later ones in the batch assume a placement that did not happen.
  bool diverged = false;
  std::vector<Verdict> verdicts;
  verdicts.reserve(proposals.size());
  for (const auto& proposal : proposals) {
    const bool holds = pods_unchanged(proposal, view) && (proposal.placed || !diverged) &&
                       (!(stale || diverged) || still_holds(proposal));
    verdicts.push_back(holds ? carry_out(proposal, now) : Verdict{proposal.unit, Outcome::conflict});
    verdicts.back().queued = proposal.queued;
    diverged |= !holds && changes_the_ledger(proposal);
  }
  return verdicts;
}

void BindingState::settle(const WriteResults& results) {
  for (const auto& result : results.binds) settle(result);
  for (const auto& result : results.evictions) settle(result);
  for (const auto& [pod, detail] : results.volumes) {
    if (auto binding = volume_waits_.end(pod->uid)) settle(VolumeWaits::Ended{std::move(*binding), detail});
  }
}

Instant BindingState::expire(Instant now) {
  for (auto& ended : volume_waits_.expire(now)) settle(std::move(ended));
  return volume_waits_.next_deadline();
}

WallTime BindingState::enforce_quotas(WallTime now) {
  if (revoker_.has_new_lingerer(now)) append(QuotaDate{now});
  for (const auto& [quota, pods] : revoker_.take_revocations(now)) {
    auto& first = *revoke(*pods.front(), quota);
    first.asks = true;
    first.members.assign(pods.begin() + 1, pods.end());
    for (const auto& pod : pods) mark_evicting(pod->uid);
  }
  return revoker_.next_due();
}

LogSpan BindingState::take_log() {
  queue_reporter_.review([this](LogEntry entry) { append(std::move(entry)); });
  const auto from = ledger_.sequence() - log_.size();
  return {from, ledger_.sequence(), std::exchange(log_, {})};
}

void BindingState::append(LogEntry entry) {
  Changes changes;
  ledger_.apply(entry, changes);
  if (changes.kinds != 0) disturbed_at_ = ledger_.sequence();
  queue_reporter_.note(entry, changes);
  quota_reporter_.note(entry, changes);
  revoker_.note(entry, changes);
  log_.push_back(std::move(entry));
}

bool BindingState::pods_unchanged(const Proposal& proposal, Sequence view) const {
  return !proposal.decisions.empty() && std::ranges::all_of(proposal.decisions, [&](const Decision& decision) {
    const auto* record = ledger_.find_pod(decision.uid);
    return record && record->waiting() && record->changed_at <= view && record->served &&
           record->is_queued() == proposal.queued && Workload{*record}.key() == proposal.unit;
  });
}

bool BindingState::still_holds(const Proposal& proposal) {
  Transaction transaction{ledger_};
  return planner_.validate(transaction, proposal.decisions, proposal.victims);
}

bool BindingState::changes_the_ledger(const Proposal& proposal) const {
  return proposal.placed || std::ranges::any_of(proposal.decisions, [&](const Decision& each) {
           return each.nomination && (!each.nomination->empty() || !ledger_.nomination_of(each.uid).empty());
         });
}

Verdict BindingState::carry_out(const Proposal& proposal, Instant now) {
  Verdict verdict{proposal.unit, proposal.placed ? Outcome::accepted : Outcome::unschedulable};
  if (proposal.has_extender_requests()) {
    verdict.outcome = Outcome::extender_request;
    for (const auto& decision : proposal.decisions) {
      if (decision.extender_request) verdict.extender_requests.push_back(*decision.extender_request);
    }
    return verdict;
  }
  std::optional<Shared<Pod>> preemptor;
  for (const auto& decision : proposal.decisions) {
    const auto pod = ledger_.find_pod(decision.uid)->pod;
    if (!decision.node.empty()) {
      place(pod, decision.node, now);
      continue;
    }
    nominate(decision);
    if (!preemptor && !decision.nomination.value_or("").empty()) evict(proposal, preemptor.emplace(pod));
    report_failure(pod, decision.reason, decision.message);
    verdict.rejecters |= decision.rejecters;
    if (decision.reason == WaitReason::error) verdict.outcome = Outcome::error;
  }
  if (proposal.queued) queue_reporter_.note_detail(proposal.unit, proposal.detail);
  return verdict;
}

void BindingState::place(const Shared<Pod>& pod, const std::string& node, Instant now) {
  const auto& profile = *profiles_.serving(*pod);
  auto assignment = profile.assignment_for({*pod, ledger_}, *ledger_.nodes().find(node));
  Binding binding{pod, node, profile.extenders(*pod, &ExtenderConfig::binds) != 0};
  if (assignment.volumes.empty()) {
    bind(std::move(binding));
  } else {
    std::ranges::move(volume_waits_.begin(std::move(binding), assignment.volumes, now + assignment.pre_bind_timeout),
                      std::back_inserter(effects_.writes.volumes));
  }
  append(std::move(assignment));
}

void BindingState::nominate(const Decision& decision) {
  for (auto& nomination : nominations_after(ledger_, decision)) {
    if (nomination.uid != decision.uid) {
      const auto& displaced = ledger_.find_pod(nomination.uid)->pod;
      const auto told = nominee_conditions_.extract(nomination.uid);
      effects_.writes.statuses.push_back({displaced, told ? told.mapped() : *displaced->unscheduled});
    }
    append(std::move(nomination));
  }
}

void BindingState::evict(const Proposal& proposal, const Shared<Pod>& pod) {
  const bool queued = proposal.queued;
  const auto& reporter = profiles_.serving(*pod)->name();
  for (const auto& [uid, cause] : proposal.victims) {
    const auto& record = *ledger_.find_pod(uid);
    const auto victim = record.pod;
    if (victim->terminating && victim->preempted) continue;
    const bool is_reclaimed = cause == EvictionCause::reclaim;
    const auto& node = ledger_.nodes().name(*record.row);
    const auto note = queued ? cat("Pod is evicted, because of ", is_reclaimed ? "reclaim" : "preempt")
                             : cat("Preempted by pod ", pod->uid, " on node ", node);
    effects_.writes.evictions.push_back(
        {victim,
         node,
         pod,
         cat(*reporter,
             is_reclaimed ? ": reclaiming another queue's share" : ": preempting to accommodate a higher priority pod"),
         {queued ? &event::evicted : &event::preempted, victim, reporter, note, pod}});
    mark_evicting(uid);
  }
}

void BindingState::bind(Binding binding) {
  if (!eviction_waits_.holds(binding)) effects_.writes.binds.push_back(std::move(binding));
}

void BindingState::undo_eviction(const std::string& uid, std::string_view why) {
  append(EvictionFailed{uid});
  for (const auto& binding : eviction_waits_.give_up(uid))
    forget_pod(binding.pod, cat("making room in its queue: ", why));
}

void BindingState::mark_evicting(const std::string& uid) {
  eviction_waits_.expect(uid);
  append(Evicting{uid});
  // A victim still waiting for its volumes will never be bound, so forget it.
  if (volume_waits_.end(uid)) append(Forget{uid});
}

Eviction* BindingState::revoke(const Pod& victim, const std::string& quota) {
  const auto* record = ledger_.find_pod(victim.uid);
  if (!record || !record->row) return nullptr;
  const auto note = cat("Pod is evicted, because its quota ", quota, " uses more than its runtime");
  return &effects_.writes.evictions.emplace_back(
      Eviction{.victim = record->pod,
               .node = ledger_.nodes().name(*record->row),
               .message = note,
               .event = {&event::revoked, record->pod, std::string{"troupe"}, note},
               .quota = quota});
}

void BindingState::settle(const BindResult& result) {
  const auto& pod = result.binding.pod;
  if (result.outcome == BindOutcome::bound) {
    const auto* profile = profiles_.serving(*pod);
    effects_.events.push_back({&event::scheduled, pod, profile ? profile->name() : pod->scheduler_name,
                               cat("Successfully assigned ", pod->ns, "/", pod->name, " to ", result.binding.node)});
    return;
  }
  const auto* record = ledger_.find_pod(pod->uid);
  if (!record || !record->assumed()) return;
  if (result.outcome != BindOutcome::unknown) append(Forget{pod->uid});
  if (result.outcome == BindOutcome::elsewhere) {
    append(Assignment{pod->uid, result.detail});
  } else if (!result.detail.empty()) {
    report_failure(
        record->pod, WaitReason::error,
        cat(result.binding.by_extender ? "binding by the extender: " : "running Bind plugin \"DefaultBinder\": ",
            result.detail));
  }
}

void BindingState::settle(const EvictionResult& result) {
  const auto& eviction = result.eviction;
  if (result.outcome == EvictionOutcome::evicted) effects_.events.push_back(eviction.event);
  for (const auto& member : eviction.members) {
    if (result.outcome == EvictionOutcome::refused || !revoke(*member, eviction.quota))
      undo_eviction(member->uid, result.detail);
  }
  if (result.outcome != EvictionOutcome::refused) return;
  undo_eviction(eviction.victim->uid, result.detail);
  if (!eviction.quota.empty()) revoker_.note_refusal(eviction.quota);
  const auto& uid = eviction.preemptor->uid;
  if (ledger_.nomination_of(uid).empty()) return;
  append(Nomination{uid, ""});
  append(WriteFailed{uid});
  failures_.push_back(eviction.preemptor);
  report_failure(ledger_.find_pod(uid)->pod, WaitReason::error,
                 cat("preempting pod ", eviction.victim->full_name(), ": ", result.detail));
}

void BindingState::settle(VolumeWaits::Ended ended) {
  if (ended.failure.empty()) {
    bind(std::move(ended.binding));
  } else {
    forget_pod(ended.binding.pod, cat("running PreBind plugin \"VolumeBinding\": binding volumes: ", ended.failure));
  }
}

void BindingState::forget_pod(const Shared<Pod>& pod, const std::string& why) {
  const auto* record = ledger_.find_pod(pod->uid);
  if (!record || !record->assumed()) return;
  append(Forget{pod->uid});
  if (!record->waiting()) return;
  failures_.push_back(pod);
  report_failure(record->pod, WaitReason::error, why);
}

void BindingState::report_failure(const Shared<Pod>& pod, WaitReason reason, const Shared<std::string>& message) {
  const auto* profile = profiles_.serving(*pod);
  if (!ledger_.queues().serves(*pod)) return;
  const auto& write = effects_.writes.statuses.emplace_back(pod, Unscheduled{std::string{name_of(reason)}, *message},
                                                            std::string{ledger_.nomination_of(pod->uid)});
  if (!write.nominated_node.empty()) nominee_conditions_[pod->uid] = write.condition;
  effects_.events.push_back({&event::failed_scheduling, pod, profile->name(), message});
}

}  // namespace troupe
