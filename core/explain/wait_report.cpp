#include "core/explain/wait_report.hpp"

#include "core/explain/findings.hpp"
#include "core/planning/reservation.hpp"

namespace troupe {
namespace {

/// Each round fixes one thing. More than this would be no small change.
constexpr int most_rounds = 24;

/// Finds what blocks one pod, supposes it fixed, and looks again until the pod would run.
class Explainer {
 public:
  Explainer(Ledger& ledger, const Profiles& profiles, std::string uid, WallTime now)
      : ledger_{ledger}, profiles_{profiles}, uid_{std::move(uid)}, now_{now} {}

  void hold(WaitReport& report) {
    for (int round = 0; round < most_rounds; ++round) {
      auto finding = look();
      if (round == 0) {
        report.blocker = finding.blocker;
        report.summary = finding.summary;
      }
      report.is_verified = round > 0 && finding.blocker == Blocker::none;
      if (round > 0 && finding.fixes.empty() && !report.is_verified)
        report.remedies.push_back({"then it would still wait: " + finding.summary});
      reservation_stands_ &= finding.blocker != Blocker::reservation;
      for (const auto& fix : finding.fixes) adopt(fix, report.remedies);
      if (finding.fixes.empty() || finding.fixes.front().changes.empty()) return;
    }
  }

 private:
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
    const auto& pod = *record().pod;
    const auto* gang = record().gang;
    if (auto gate = find_gate(ledger_, record())) return *gate;
    if (const auto leaving = victims_awaited(); leaving > 0)
      return {Blocker::victims, cat("it is nominated to ", ledger_.nomination_of(uid_), ", and waits for ",
                                    counted(leaving, "evicted pod"), " to go")};
    if (!gang) return try_nodes({&pod});

    if (auto obstacle = find_obstacle(ledger_, *gang, pod)) return *obstacle;
    if (auto unadmitted = find_unadmitted(ledger_, *gang)) return *unadmitted;
    if (!gang->may_be_tried()) transaction_.suppose(Enqueued{gang->key});
    ledger_.queues().tree().update_shares();
    const auto members = gang->is_met() ? std::vector{&pod} : std::vector(gang->waiting.begin(), gang->waiting.end());
    const auto request = Request::of(ledger_, *gang, members);
    if (auto capped = find_capability(ledger_, *gang, request.unnominated)) return *capped;
    if (const auto whole = as_one_pod(request, members); whole) {
      if (auto held = find_quota({*whole, ledger_, nullptr, true})) return *held;
    }
    if (auto missing = find_missing_members(ledger_, *gang)) return *missing;
    return try_nodes(members);
  }

  std::size_t victims_awaited() const {
    const auto row = record().nominated;
    if (!row) return 0;
    const auto* home = ledger_.quotas().home_of(*record().pod);
    return std::ranges::count_if(ledger_.leaving(), [&](const Pod* other) {
      return other->preempted && (ledger_.find_pod(other->uid)->row == row ||
                                  (home && !is_built_in_quota(home->name) && ledger_.quotas().home_of(*other) == home));
    });
  }

  /// A pod that asks for all that the request does. Nothing unless its members are alike to their quota.
  std::optional<Pod> as_one_pod(const Request& request, const std::vector<const Pod*>& members) const {
    const auto place_of = [&](const Pod* pod) { return std::pair{ledger_.quotas().home_of(*pod), is_pinned(*pod)}; };
    if (members.empty() || request.gang->nominated > 0 || ledger_.quota_args().ignores_overhead ||
        std::ranges::count(members, place_of(members.front()), place_of) != std::ssize(members))
      return std::nullopt;
    auto whole = *members.front();
    whole.demand = Demand{ledger_.queues().tree().names().amounts_of(request.resources)};
    return whole;
  }

  Finding try_nodes(const std::vector<const Pod*>& members) {
    const auto* holder = reservation_stands_ ? reservation_holder() : nullptr;
    auto finding = place(members);
    if (!holder || finding.blocker != Blocker::none) return finding;
    std::vector<Decision> assignments;
    for (const auto& [uid, node] : ledger_.reserved().assignments) {
      if (ledger_.find_pod(uid) && ledger_.nodes().find(node)) assignments.push_back({uid, node});
    }
    Reservation reservation{ledger_,
                            Request::of(ledger_, *holder, std::vector(holder->waiting.begin(), holder->waiting.end())),
                            assignments};
    const auto* gang = record().gang;
    if (gang ? !reservation.holds_back(Request::of(ledger_, *gang, members), ledger_.queues().tree().total())
             : !reservation.holds_back(*record().pod))
      return finding;
    reservation.enforce(true);
    return place(members, true).blocker == Blocker::none ? finding : reservation_finding(ledger_, *holder, now_);
  }

  const Gang* reservation_holder() const {
    const auto* holder = ledger_.queues().find(ledger_.reserved().gang);
    ledger_.queues().tree().update_shares();
    return holder && holder->queue && holder != record().gang && !holder->waiting.empty() ? holder : nullptr;
  }

  Finding place(const std::vector<const Pod*>& members, bool yields = false) {
    const auto* gang = record().gang;
    if (!gang) return place_alone({*members.front(), ledger_, nullptr, yields}, 1);
    const auto lacking = std::max<std::int64_t>(1, gang->shortfall().size());
    const auto placed_before = gang->placed_resources;
    Ledger::Transaction attempt{ledger_};
    const auto [decisions, has_nodes, excess] = placer_.place(attempt, *gang, members, nullptr);
    const auto unplaced = std::ranges::find(decisions, "", &Decision::node);
    if (!has_nodes && unplaced != decisions.end()) {
      const auto left = std::max<std::int64_t>(1, gang->shortfall().size());
      auto finding = place_alone({*ledger_.find_pod(unplaced->uid)->pod, ledger_, nullptr, true}, left);
      if (lacking > 1)
        finding.summary = cat("only ", lacking - left, " of the ", lacking,
                              " pods that must start together fit; for the next, ", finding.summary);
      return finding;
    }
    if (!excess.any())
      return {Blocker::none,
              cat("it fits on ", decisions.front().node, lacking > 1 ? " with its gang on this and other nodes" : "")};
    auto request = gang->placed_resources;
    request.add(placed_before, -1);
    attempt.rollback(0);
    return find_capability(ledger_, *gang, request)
        .value_or(guarantee_finding(ledger_, *gang, request, *excess.resources.begin()));
  }

  Finding place_alone(const CycleState& state, std::int64_t lacking) {
    if (auto held = find_quota(state)) return *held;
    const auto& profile = *profiles_.serving(state.pod);
    const auto decision = engine_.decide(profile, state, Engine::Effort::plugins);
    return decision.node.empty() ? node_finding(profile, state, lacking)
                                 : Finding{Blocker::none, "it fits on " + decision.node};
  }

  Ledger& ledger_;
  const Profiles& profiles_;
  std::string uid_;
  WallTime now_;
  Ledger::Transaction transaction_{ledger_};
  Engine engine_{ledger_};
  RequestPlacer placer_{ledger_, profiles_, engine_};
  bool reservation_stands_ = true;
  /// By a fix's key: its remedy's index, and the amount so far.
  std::map<std::string, std::pair<std::size_t, std::int64_t>> sums_;
};

void find_place(const Ledger& ledger, const PodRecord& record, WaitReport& report) {
  const auto count = [&](bool is_ahead) {
    ++report.waiting;
    report.place += is_ahead ? 1 : 0;
  };
  if (const auto* own = record.gang; own && own->queue && !own->waiting.empty()) {
    const auto& total = ledger.queues().tree().total();
    const auto rank = rank_of(*own, total);
    report.line = "queue " + own->queue->name;
    for (const auto& [key, gang] : ledger.queues().gangs()) {
      if (gang.queue == own->queue && !gang.waiting.empty()) count(rank_of(gang, total) <= rank);
    }
  } else if (!own && !record.pod->gated) {
    report.line = "the pods in no queue";
    ledger.for_each_pod([&](const PodRecord& other) {
      if (other.waiting() && !other.gang && !other.pod->gated && other.served)
        count(!MemberOrder{}(record.pod.get(), other.pod.get()));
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
    return {Blocker::scheduler,
            cat("it names the scheduler ", *pod.scheduler_name, ", which this troupe does not serve"),
            0,
            0,
            "",
            {{cat("create it with schedulerName: ", profiles.config().profiles.front().name,
                  ", or start troupe with --scheduler-name ", *pod.scheduler_name)}}};
  }
  if (!record.served) {
    return {Blocker::scheduler,
            cat("it names the scheduler ", *pod.scheduler_name, ", which is running, so troupe stands back"),
            0,
            0,
            "",
            {{"stop that scheduler, and troupe takes over"}}};
  }
  WaitReport report;
  find_place(ledger, record, report);
  Explainer{ledger, profiles, uid, now}.hold(report);
  if (report.blocker != Blocker::none) return report;
  if (profile->extenders(pod, &ExtenderConfig::judges_nodes) != 0 && !pod.unscheduled->empty()) {
    report.blocker = Blocker::extender;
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
  auto finding = find_obstacle(ledger, gang, {});
  if (!finding) finding = find_unadmitted(ledger, gang);
  if (!finding)
    return {Blocker::members,
            "it is admitted, and has no pods to place",
            0,
            0,
            "",
            {{cat("create its ", counted(gang.shortfall().size(), "pod"))}}};
  WaitReport report{finding->blocker, finding->summary};
  for (const auto& fix : finding->fixes) {
    auto& remedy = report.remedies.emplace_back(fix.remedy);
    if (fix.words) remedy.text = fix.words(fix.amount);
  }
  return report;
}

Decision dry_run(Ledger& ledger, const Profiles& profiles, const std::string& uid) {
  const auto record = *ledger.find_pod(uid);
  const auto* serving = profiles.serving(*record.pod);
  const auto& profile = serving ? *serving : profiles.first();
  Ledger::Transaction transaction{ledger};
  if (record.row) transaction.remove(*record.pod);
  const CycleState state{*record.pod, ledger, nullptr, record.gang && !record.row};
  auto decision = Engine{ledger}.decide(profile, state, Engine::Effort::plugins);
  decision.explanation = explain(profile, state);
  if (record.row) {
    decision.node = ledger.nodes().name(*record.row);
    decision.message = {};
  }
  return decision;
}

const Pod* representative_of(const Ledger& ledger, const Gang& gang) {
  if (!gang.waiting.empty()) return *gang.waiting.begin();
  const Pod* gated = nullptr;
  ledger.for_each_pod([&](const PodRecord& each) {
    if (each.gang == &gang && each.waiting() && (!gated || MemberOrder{}(each.pod.get(), gated)))
      gated = each.pod.get();
  });
  return gated || gang.placed.empty() ? gated : *std::ranges::min_element(gang.placed, MemberOrder{});
}

}  // namespace troupe
