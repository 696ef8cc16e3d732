#include "core/binding/binding_state.hpp"

#include "core/model/pod_life.hpp"
#include "core/placement/quota_admission.hpp"
#include "core/status/runs.hpp"

namespace troupe {

namespace {

/// For a provisioner or a driver.
bool waits_for_others(const Assignment& assignment) {
  return !assignment.volumes.empty() || std::ranges::any_of(assignment.claims, [](const ClaimChoice& choice) {
    return std::ranges::any_of(choice.allocation->results,
                               [](const DeviceResult& each) { return !each.binding_conditions.empty(); });
  });
}

}  // namespace

void BindingState::observe(const ObjectChange& change) {
  const auto* pod = as<Pod>(change.object);
  // Read nominatedNodeName only when the pod is first seen: later, the status lags behind the ledger.
  const bool brings_nomination = pod && !pod->nominated_node->empty() && pod->needs_node() && !change.removed &&
                                 (!ledger_.find_pod(pod->uid) || profiles_.config().dry_run) &&
                                 ledger_.queues().serves(*pod);
  if (pod && pod->terminating && !pod->finished &&
      (pod->membership->names_a_group() || ledger_.store().gang_owner_of(*pod)))
    stopped_.insert(pod->uid);
  auto succeeded = pod && change.removed ? note_removal(*pod) : std::nullopt;
  if (pod && !change.removed) report_flaws(std::get<Shared<Pod>>(change.object));
  append(change);
  if (succeeded) append(std::move(*succeeded));
  if (const auto* claim = as<ResourceClaim>(change.object)) {
    if (auto renewed = claim_writes_.renew(*claim)) append(std::move(*renewed));
  }
  if (brings_nomination) append(Nomination{pod->uid, *pod->nominated_node});
  if (pod && (change.removed || !pod->needs_node())) nominee_conditions_.erase(pod->uid);
  if (pod && (change.removed || pod->terminating))
    std::ranges::move(eviction_waits_.confirm(pod->uid), std::back_inserter(effects_.writes.binds));
  for (auto& ended : pre_bind_waits_.observe(change)) settle(std::move(ended));
}

void BindingState::observe(const ClusterAccess& access) {
  if (access != ledger_.store().access()) append(access);
}

void BindingState::report_flaws(const Shared<Pod>& pod) {
  const auto& says = *pod->membership;
  if ((says.flaws.empty() && !says.is_queue_optional) || pod->finished || profiles_.config().dry_run ||
      !ledger_.queues().serves(*pod))
    return;
  const auto* known = ledger_.find_pod(pod->uid);
  const auto& reporter = profiles_.serving(*pod)->name();
  if (!says.flaws.empty() && (!known || known->pod->membership->flaws != says.flaws))
    effects_.events.push_back({&event::invalid_pod, pod, reporter, join(says.flaws, "; ")});
  // If it has a PodGroup, the Warning goes there.
  if (known || !pod->needs_node() || (says.names_a_group() && says.dialect->has_pod_groups())) return;
  if (const auto unknown = unknown_queue_flaw(ledger_.store(), says.queue, says.is_queue_optional))
    effects_.events.push_back({&event::unknown_queue, pod, reporter, unknown->message});
}

/// Returns the entry that keeps a Succeeded member counted.
std::optional<SucceededGone> BindingState::note_removal(const Pod& removed) {
  const bool was_stopped = stopped_.erase(removed.uid) > 0;
  const auto* record = removed.finished ? ledger_.find_pod(removed.uid) : nullptr;
  const auto* gang = record ? record->gang : nullptr;
  if (!gang || gang->completed) return std::nullopt;
  // A gang's last pod may finish and be deleted within one batch of changes.
  if (auto due = review_run(*gang)) append(std::move(*due));
  if (gang->completed || was_stopped || removed.preempted || removed.phase != PodPhase::succeeded) return std::nullopt;
  SucceededGone entry{gang->key, gang->succeeded_gone};
  ++entry.roles[removed.membership->role];
  return entry;
}

void BindingState::adopt(const PodWrites& unsettled) {
  for (const auto& write : unsettled.claims) {
    if (auto promised = claim_writes_.adopt(write)) append(std::move(*promised));
  }
  for (const auto& binding : unsettled.binds) append(Assignment{binding.pod->uid, binding.node});
  for (const auto& status : unsettled.statuses) append(Nomination{status.pod->uid, status.nominated_node});
  for (const auto& plan : unsettled.evictions) {
    for (const auto& eviction : plan) mark_evicting(eviction.victim->uid);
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

void BindingState::settle(const WriteResults& results, WallTime now) {
  for (const auto& result : results.binds) settle(result);
  for (const auto& result : results.evictions) settle(result, now);
  for (const auto& failure : results.volumes) {
    for (auto& ended : pre_bind_waits_.settle(failure)) settle(std::move(ended));
  }
  for (const auto& result : results.claims) {
    for (auto& ended : pre_bind_waits_.settle(result)) settle(std::move(ended));
    if (auto withdrawn = claim_writes_.settle(result, now)) append(std::move(*withdrawn));
  }
}

Instant BindingState::expire(Instant now) {
  for (auto& ended : pre_bind_waits_.expire(now)) settle(std::move(ended));
  return pre_bind_waits_.next_deadline();
}

WallTime BindingState::advance(WallTime now) {
  if (auto date = deadlines_.take_due(now)) append(std::move(*date));
  // What it changes may call for more, as when placeholders let go of their nodes and are made again.
  for (auto due = placeholders_.review(now); !due.empty(); due = placeholders_.review(now)) {
    for (auto& entry : due) append(std::move(entry));
  }
  const auto broken = broken_gangs_.review(now);
  for (const auto& entry : broken.entries) append(entry);
  const auto next_use = queue_reporter_.review_past_use(now, [this](LogEntry entry) { append(std::move(entry)); });
  if (profiles_.config().dry_run) return std::min(deadlines_.next(), broken_gangs_.next());
  for (const auto& members : broken.to_finish) finish_eviction(members);
  for (const auto& revocation : revoker_.take_revocations(now)) revoke(revocation);
  std::ranges::move(claim_writes_.take(now), std::back_inserter(effects_.writes.claims));
  return std::min({deadlines_.next(), broken_gangs_.next(), placeholders_.next(), claim_writes_.next(),
                   revoker_.next_due(), next_use});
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
  topology_reporter_.note(entry, changes);
  revoker_.note(changes);
  deadlines_.note(entry, changes);
  broken_gangs_.note(changes);
  placeholders_.note(changes);
  use_meter_.note(entry, changes);
  claim_writes_.note(entry);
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
  if (proposal.placed) place(proposal, now);
  for (const auto& decision : proposal.placed ? std::span<const Decision>{} : proposal.decisions) {
    const auto& record = *ledger_.find_pod(decision.uid);
    const auto pod = record.pod;
    if ((decision.rejecters & bit_of(PluginId::elastic_quota)) != 0 && decision.reason == WaitReason::unschedulable)
      deadlines_.add(overdue_in_quota_at(ledger_, record), decision.uid);
    nominate(decision);
    if (!preemptor && !decision.nomination.value_or("").empty()) evict(proposal, preemptor.emplace(pod));
    report_failure(pod, decision.reason, decision.message);
    if (decision.nomination.value_or("").empty())
      claim_writes_.clear_idle_claims(pod, (decision.rejecters & bit_of(PluginId::dynamic_resources)) != 0);
    verdict.rejecters |= decision.rejecters;
    if (decision.reason == WaitReason::error) verdict.outcome = Outcome::error;
  }
  if (proposal.queued) queue_reporter_.note_detail(proposal.unit, proposal.detail);
  return verdict;
}

void BindingState::place(const Proposal& proposal, Instant now) {
  const auto* gang = ledger_.find_pod(proposal.decisions.front().uid)->gang;
  if (const Workload workload{*ledger_.find_pod(proposal.decisions.front().uid)};
      workload.queue() && !(gang && gang->has_started())) {
    // From its oldest pod, since a gang that was evicted keeps its PodGroup.
    effects_.starts.emplace_back(workload.queue()->name,
                                 std::ranges::min(workload.pending(), {}, &Pod::created)->created);
  }
  PreBindWaits::Tie tie{.is_spare = gang && gang->is_met() && proposal.decisions.size() == 1};
  const bool waits_for_fellows = gang && pre_bind_waits_.holds_gang(gang->key);
  bool must_wait = waits_for_fellows;
  absl::InlinedVector<std::pair<Binding, Assignment>, 1> placed;
  for (const auto& decision : proposal.decisions) {
    const auto pod = ledger_.find_pod(decision.uid)->pod;
    if (pod->is_placeholder) {
      append(ObjectChange{Shared{as_bound(*pod, decision.node, pod->created, false)}});
      continue;
    }
    const auto& profile = *profiles_.serving(*pod);
    const auto& [binding, assignment] = placed.emplace_back(
        Binding{pod, decision.node, profile.extenders(*pod, &ExtenderConfig::binds) != 0,
                proposal.passes && !pod->membership->limits.deadline && time_limit_of(*ledger_.find_pod(pod->uid))},
        profile.assignment_for({.pod = *pod, .ledger = ledger_, .chosen = &decision.claims},
                               *ledger_.nodes().find(decision.node)));
    must_wait |= gang && !tie.is_spare && assignment.needs_pre_bind();
    append(assignment);
  }
  if (must_wait) tie.gang = gang->key;
  // Writing a claim takes no longer than saying so would.
  const bool may_wait_long = std::ranges::any_of(std::views::values(placed), waits_for_others) || waits_for_fellows;
  for (auto& [binding, assignment] : placed) {
    if (!must_wait && !assignment.needs_pre_bind()) {
      bind(std::move(binding));
      continue;
    }
    if (may_wait_long) announce(binding);
    eviction_waits_.note_pre_bind(binding.pod->uid);
    claim_writes_.begin(binding.pod, assignment.claims);
    std::ranges::move(pre_bind_waits_.begin(std::move(binding), assignment, now + assignment.pre_bind_timeout, tie),
                      std::back_inserter(effects_.writes.volumes));
  }
}

void BindingState::announce(const Binding& binding) {
  const auto told = nominee_conditions_.find(binding.pod->uid);
  effects_.writes.statuses.push_back(
      {binding.pod, told == nominee_conditions_.end() ? *binding.pod->unscheduled : told->second, binding.node});
}

void BindingState::nominate(const Decision& decision) {
  for (auto& nomination : nominations_after(ledger_, decision)) {
    if (nomination.uid != decision.uid) {
      const auto& displaced = ledger_.find_pod(nomination.uid)->pod;
      const auto told = nominee_conditions_.extract(nomination.uid);
      if (!displaced->is_placeholder)
        effects_.writes.statuses.push_back({displaced, told ? told.mapped() : *displaced->unscheduled});
    }
    append(std::move(nomination));
  }
}

void BindingState::bind(Binding binding) {
  if (!eviction_waits_.holds(binding)) effects_.writes.binds.push_back(std::move(binding));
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

void BindingState::settle(PreBindWaits::Ended ended) {
  ended.failure.empty() ? bind(std::move(ended.binding)) : forget_pod(ended.binding.pod, ended.failure);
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
  if (!ledger_.queues().serves(*pod) || pod->is_placeholder) return;
  const auto& write = effects_.writes.statuses.emplace_back(pod, Unscheduled{std::string{name_of(reason)}, *message},
                                                            std::string{ledger_.nomination_of(pod->uid)});
  if (!write.nominated_node.empty()) nominee_conditions_[pod->uid] = write.condition;
  effects_.events.push_back({&event::failed_scheduling, pod, profile->name(), message});
  const auto* gang = reason == WaitReason::error ? ledger_.find_pod(pod->uid)->gang : nullptr;
  if (gang) queue_reporter_.note_detail(gang->key, message);
}

}  // namespace troupe
