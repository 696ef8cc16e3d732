#include "core/explain/wait_report.hpp"

#include "core/explain/findings.hpp"
#include "core/planning/planner.hpp"

namespace troupe {
namespace {

/// Each round applies one fix. A longer list of fixes would not be useful.
constexpr int most_rounds = 24;

/// For a blocker found before filtering nodes, or a queue limit.
Finding finding_for(const Ledger& ledger, Workload workload, const Blocker& blocker) {
  return std::visit(
      Overloaded{[&](const Hold& hold) { return hold_finding(ledger, workload, hold); },
                 [&](const MissingPods& pods) { return missing_pods_finding(ledger, *workload.gang(), pods.missing); },
                 [&](const Shared<OverLimit>& over) { return queue_limit_finding(ledger, workload, *over); },
                 [](const NoDomain& none) {
                   return Finding{
                       WaitCause::topology,
                       none.hold.message,
                       {Fix::in_words("correct the name, or label the nodes or create the objects that define it")}};
                 },
                 [](const auto&) { return Finding{}; }},
      blocker);
}

/// Finds what blocks a pod, simulates the fix, and repeats until the pod would be scheduled.
class Explainer {
 public:
  Explainer(Ledger& ledger, const Profiles& profiles, std::string uid, WallTime now)
      : ledger_{ledger}, profiles_{profiles}, uid_{std::move(uid)}, now_{now} {}

  void fill(WaitReport& report) {
    mend(report);
    if (alternative_) report.remedies.push_back(std::move(*alternative_));
  }

 private:
  void mend(WaitReport& report) {
    for (int round = 0; round < most_rounds; ++round) {
      auto finding = look();
      if (round == 0) {
        report.blocker = finding.blocker;
        report.summary = finding.summary;
        report.domains = finding.domains;
        alternative_ = finding.alternative;
      }
      report.is_verified = round > 0 && finding.blocker == WaitCause::none;
      if (round > 0 && finding.fixes.empty() && !report.is_verified)
        report.remedies.push_back({"then it would still wait: " + finding.summary});
      reservation_stands_ &= finding.blocker != WaitCause::reservation;
      for (const auto& fix : finding.fixes) adopt(fix, report.remedies);
      if (finding.fixes.empty() || finding.fixes.front().changes.empty()) return;
    }
  }

  const PodRecord& record() const { return *ledger_.find_pod(uid_); }

  void adopt(const Fix& fix, std::vector<Remedy>& remedies) {
    for (const auto& change : fix.changes) transaction_.suppose(change);
    if (fix.key.empty()) {
      remedies.push_back(fix.remedy);
      return;
    }
    const auto [entry, is_new] = sums_.try_emplace(fix.key, remedies.size(), 0);
    auto& [index, sum] = entry->second;
    sum = saturating_add(sum, fix.amount);
    auto& remedy = is_new ? remedies.emplace_back() : remedies[index];
    remedy = fix.remedy;
    remedy.text = fix.words(sum);
    if (remedy.verb == Remedy::Verb::copy) remedy.count = sum;
  }

  Finding look() {
    const Workload workload{record()};
    if (auto missing = find_missing_claim(ledger_, record())) return *missing;
    if (auto gate = find_gate(ledger_, record())) return *gate;
    if (const auto leaving = victims_awaited(); leaving > 0)
      return {WaitCause::victims, cat("it is nominated to ", ledger_.nomination_of(uid_), ", and waits for ",
                                      counted(leaving, "evicted pod"), " to go")};
    auto blocker = record().is_queued() ? blocker_before_nodes(ledger_, workload) : std::nullopt;
    if (blocker && std::holds_alternative<Unadmitted>(*blocker)) {
      transaction_.suppose(Enqueued{workload.key()});
      blocker = blocker_before_nodes(ledger_, workload);
    }
    if (blocker && !std::holds_alternative<MissingPods>(*blocker)) return finding_for(ledger_, workload, *blocker);
    auto& tree = ledger_.queues().tree();
    tree.update_shares();
    const auto request = Request::with(ledger_, record());
    if (!request.queue()) return try_nodes(request);

    // Limits come first, since more pods or nodes would not help with them.
    if (const auto over = ledger_.queues().check_min_resources(workload, request.resources))
      return queue_limit_finding(ledger_, workload, *over);
    if (const auto over = tree.check(*request.queue(), request.unnominated); over && over->is_capped())
      return queue_limit_finding(ledger_, workload, *over);
    if (const auto whole = as_one_pod(request)) {
      if (auto held = find_quota({*whole, ledger_, nullptr, request.yields})) return *held;
    }
    return blocker ? finding_for(ledger_, workload, *blocker) : try_nodes(request);
  }

  std::size_t victims_awaited() const {
    const auto row = record().nominated;
    if (!row) return 0;
    const auto* home = ledger_.quotas().home_of(*record().pod);
    return std::ranges::count_if(ledger_.leaving(), [&](const PodRecord* other) {
      return other->pod->preempted && (other->row == row || (home && !is_built_in_quota(home->name) &&
                                                             ledger_.quotas().home_of(*other->pod) == home));
    });
  }

  /// One pod with the whole request's resources. Nothing unless all members share a quota and preemptibility.
  std::optional<Pod> as_one_pod(const Request& request) const {
    const auto& members = request.members;
    const auto place_of = [&](const Pod* pod) { return std::pair{ledger_.quotas().home_of(*pod), is_pinned(*pod)}; };
    if (members.empty() || request.workload.has_nominees() || ledger_.quota_args().ignores_overhead ||
        std::ranges::count(members, place_of(members.front()), place_of) != std::ssize(members))
      return std::nullopt;
    auto whole = *members.front();
    whole.demand = Demand{ledger_.queues().tree().names().amounts_of(request.resources)};
    return whole;
  }

  Finding try_nodes(Request request) {
    const auto finding = allocate(request);
    const auto holder =
        reservation_stands_ && finding.blocker == WaitCause::none ? Request::of_reservation(ledger_) : std::nullopt;
    request.length = length_in_order(ledger_, request.workload, now_);
    request.yield_to(ledger_, holder, run_time_of(ledger_, request.workload), now_);
    const bool is_held_back =
        request.yields >= Yields::to_reserved_start && !planner_.dry_run(transaction_, request).fits();
    return is_held_back ? reservation_finding(ledger_, holder->workload, now_) : finding;
  }

  Finding allocate(const Request& request) {
    const auto lacking = [&] { return request.lacking().size(); };
    const auto needed = lacking();
    Transaction attempt{ledger_};
    const auto plan = planner_.allocate(attempt, request, {Engine::Effort::plugins});
    if (plan.fits())
      return {WaitCause::none, cat("it fits on ", plan.nodes().front().node,
                                   needed > 1 ? " with its gang on this and other nodes" : "")};
    if (const auto* none = find_blocker<NoDomain>(plan.blockers))
      return topology_finding(ledger_, planner_, attempt, request, *none);
    if (plan.has_nodes) {
      attempt.rollback(0);
      return finding_for(ledger_, request.workload, plan.blockers.front());
    }
    const auto unplaced = std::ranges::find(plan.decisions, "", &Decision::node);
    const CycleState state{*(unplaced == plan.decisions.end() ? record() : *ledger_.find_pod(unplaced->uid)).pod,
                           ledger_, nullptr, request.yields};
    auto finding = find_quota(state);
    if (!finding) finding = node_finding(*profiles_.serving(state.pod), state, lacking());
    if (needed > 1)
      finding->summary = cat("only ", needed - lacking(), " of the ", needed,
                             " pods that must start together fit; for the next, ", finding->summary);
    return *finding;
  }

  Ledger& ledger_;
  const Profiles& profiles_;
  std::string uid_;
  WallTime now_;
  Transaction transaction_{ledger_};
  Planner planner_{ledger_, profiles_};
  bool reservation_stands_ = true;
  std::optional<Remedy> alternative_;
  /// By a fix's key: its remedy's index, and the amount so far.
  std::map<std::string, std::pair<std::size_t, std::int64_t>> sums_;
};

void find_place(const Ledger& ledger, const PodRecord& record, WallTime now, WaitReport& report) {
  const auto count = [&](bool is_ahead) {
    ++report.waiting;
    report.place += is_ahead ? 1 : 0;
  };
  if (const Workload own{record}; own.queue() && own.pending_count() > 0) {
    const auto& total = ledger.queues().tree().total();
    const auto rank_of = [&](Workload each) { return each.rank(total, length_in_order(ledger, each, now)); };
    const auto rank = rank_of(own);
    report.line = "queue " + own.queue()->name;
    ledger.for_each_workload([&](Workload other) {
      if (other.queue() == own.queue() && other.pending_count() > 0) count(rank_of(other) <= rank);
    });
  } else if (!record.is_queued() && !record.pod->gated) {
    report.line = "the pods in no queue";
    ledger.for_each_pod([&](const PodRecord& other) {
      if (other.is_pending() && !other.is_queued()) count(!MemberOrder{}(record.pod.get(), other.pod.get()));
    });
  }
}

}  // namespace

WaitReport wait_report_of(Ledger& ledger, const Profiles& profiles, const std::string& uid, WallTime now) {
  const auto record = *ledger.find_pod(uid);
  const auto& pod = *record.pod;
  if (pod.finished) return {.summary = "it has finished"};
  if (record.row)
    return {.summary = cat(record.assumed() ? "it is being bound to " : "it is bound to ",
                           ledger.nodes().name(*record.row), pod.terminating ? ", and is being deleted" : "")};
  if (pod.terminating) return {.summary = "it is being deleted"};
  const auto* profile = profiles.serving(pod);
  if (!profile) {
    return {WaitCause::scheduler,
            cat("it names the scheduler ", *pod.scheduler_name, ", which this troupe does not serve"),
            0,
            0,
            "",
            {{cat("create it with schedulerName: ", profiles.config().profiles.front().name,
                  ", or start troupe with --scheduler-name ", *pod.scheduler_name)}}};
  }
  if (!record.served) {
    return {WaitCause::scheduler,
            cat("it names the scheduler ", *pod.scheduler_name, ", which is running, so troupe stands back"),
            0,
            0,
            "",
            {{"stop that scheduler, and troupe takes over"}}};
  }
  WaitReport report;
  find_place(ledger, record, now, report);
  Explainer{ledger, profiles, uid, now}.fill(report);
  if (report.blocker == WaitCause::victims) return report;
  if (report.blocker != WaitCause::none) {
    const auto key = Workload{*ledger.find_pod(uid)}.key();
    for (const auto& [victim, failed] : ledger.refused_evictions()) {
      if (failed.preemptor != key) continue;
      report.summary += cat("; the API server refused to delete pod ", ledger.find_pod(victim)->pod->full_name(),
                            " for it: ", failed.refusal);
      break;
    }
    return report;
  }
  if (profile->extenders(pod, &ExtenderConfig::judges_nodes) != 0 && !pod.unscheduled->empty()) {
    report.blocker = WaitCause::extender;
    report.summary = cat("the plugins find a node, so an extender holds it: ", pod.unscheduled->message);
  } else {
    report.summary += pod.unscheduled->reason == name_of(WaitReason::error)
                          ? cat(", and is tried again after an error: ", pod.unscheduled->message)
                          : ", and waits only for its turn";
  }
  return report;
}

WaitReport wait_report_of_idle(const Ledger& ledger, const Gang& gang) {
  if (gang.phase() == GangPhase::completed) return {.summary = "it has completed"};
  const Workload workload{gang};
  auto blocker = blocker_before_nodes(ledger, workload);
  if (auto over = blocker && std::holds_alternative<Hold>(*blocker)
                      ? std::nullopt
                      : ledger.queues().check_min_resources(workload, gang.min_resources))
    blocker = Shared{std::move(*over)};
  const auto finding =
      blocker && !std::holds_alternative<MissingPods>(*blocker) ? finding_for(ledger, workload, *blocker) : Finding{};
  if (finding.blocker == WaitCause::none)
    return {WaitCause::members,
            "it is admitted, and has no pods to place",
            0,
            0,
            "",
            {{cat("create its ", counted(gang.shortfall().size(), "pod"))}}};
  WaitReport report{finding.blocker, finding.summary};
  for (const auto& fix : finding.fixes) {
    auto& remedy = report.remedies.emplace_back(fix.remedy);
    if (fix.words) remedy.text = fix.words(fix.amount);
  }
  return report;
}

Decision dry_run(Ledger& ledger, const Profiles& profiles, const std::string& uid) {
  const auto record = *ledger.find_pod(uid);
  const auto* serving = profiles.serving(*record.pod);
  const auto& profile = serving ? *serving : profiles.first();
  Transaction transaction{ledger};
  if (record.row) transaction.remove(*ledger.find_pod(uid));
  const CycleState state{*record.pod, ledger, nullptr,
                         record.is_queued() && !record.row ? Yields::to_nominees : Yields::to_priority};
  auto decision = Engine{ledger}.decide(profile, state, Engine::Effort::plugins);
  decision.explanation = explain(profile, state);
  if (record.row) {
    decision.node = ledger.nodes().name(*record.row);
    decision.message = {};
  }
  return decision;
}

const Pod* representative_of(const Ledger& ledger, const Gang& gang) {
  if (const auto real = std::ranges::find(gang.waiting, false, &Pod::is_placeholder); real != gang.waiting.end())
    return *real;
  const Pod* gated = nullptr;
  ledger.for_each_pod([&](const PodRecord& each) {
    if (each.gang == &gang && each.waiting() && (!gated || MemberOrder{}(each.pod.get(), gated)))
      gated = each.pod.get();
  });
  const auto pod_of = [](const PodRecord* member) { return member->pod.get(); };
  return gated || gang.placed.empty() ? gated : pod_of(*std::ranges::min_element(gang.placed, MemberOrder{}, pod_of));
}

}  // namespace troupe
