#pragma once

#include <deque>

#include "core/planning/reservation.hpp"
#include "core/scheduling/fair_order.hpp"
#include "core/scheduling/pending_queue.hpp"
#include "core/scheduling/unit.hpp"

namespace troupe {

/// Takes the queues' steps in fair order, evicts for those that may, and keeps the reservation. It lives beside a
/// scheduler, because which step comes next depends on whether the last one fitted.
class QueuePlanner {
 public:
  /// The references must outlive the planner.
  QueuePlanner(Ledger& ledger, const Profiles& profiles, Engine& engine)
      : ledger_{ledger}, profiles_{profiles}, placer_{ledger, profiles, engine}, line_{ledger, profiles} {}

  /// Follows a span that the ledger has just applied.
  void follow(const LogSpan& span, const Changes& changes);

  /// The trial and the proposals must last until `end`.
  void begin(const Turn& turn, bool explain, Ledger::Trial& trial, std::vector<Proposal>& proposals);
  /// Takes the steps that go before a pod in no queue, or all if it is null. False if the budget ran out first.
  bool take_steps(const Pod* rival);
  /// Enforces the reservation if the pod in no queue must respect it, and returns whether it must.
  bool holds_back(const Pod& rival);
  TurnResult end();

 private:
  using Entry = GangLine::Entry;
  using Members = std::vector<const Pod*>;

  // The order, in queue_planner.cpp.
  void wake(std::vector<std::string> keys);
  void count_error(Entry& entry);
  static Members members_of(const Entry& entry);
  Step step_of(const Entry& entry) const { return Step::of(ledger_, *entry.gang, members_of(entry)); }
  void renew_offers();
  void renew_offer(const QueueNode& queue);
  void renew_branch(const QueueNode& queue);
  bool hides_better_step(const GangLine::Line& line, const Step& first) const;
  void renew_doubtful_offers();
  void enforce_against(const Step& step);
  void release_reservation();

  // One step, in try_request.cpp.
  void take_step(Entry& entry);
  bool may_try(Entry& entry, const Step& step, const Members& members);
  void accept(Entry& entry, StepAttempt attempt);
  void ask(Entry& entry, Decision decision);
  void fail(Entry& entry, const Step& step, Members members, StepAttempt attempt);
  void add_replicas_behind(const Gang& gang, Members& members, PluginSet rejecters) const;
  bool awaits_victims(const Members& members) const;
  std::string note_on_reservation(const Gang& gang, const Members& members);
  bool evict(Entry& entry, const Step& step, const Members& members, const StepAttempt& attempt,
             std::vector<Decision>& decisions);
  void seek_reservation(Entry& entry, const Step& step, const Members& members);
  void review_reservation(Entry& entry, const Step& step, const Members& members);
  void tell(Entry& entry, std::vector<Decision> decisions);
  void tell_all(Entry& entry, const Decision& why);

  Ledger& ledger_;
  const Profiles& profiles_;
  StepPlacer placer_;
  GangLine line_;
  Offers offers_;
  std::optional<Reservation> reservation_;
  Load total_;

  // Since the last turn.
  Changes changes_;
  std::vector<std::string> set_back_;
  /// The gangs that the last turn tried, and those that it changed in its trial.
  std::vector<std::string> tried_;
  std::vector<std::string> moved_;
  std::vector<std::string> awaiting_extenders_;
  /// By the UID of the pod that was asked about.
  std::map<std::string, std::pair<std::string, ExtenderSet>> questions_;

  // During a turn.
  Turn turn_;
  bool explain_ = false;
  Ledger::Trial* trial_ = nullptr;
  std::vector<Proposal>* proposals_ = nullptr;
  std::uint64_t spent_ = 0;
  bool offers_are_stale_ = true;
  bool released_ = false;
  bool reserved_against_ = false;
  /// Of the queues that offer a step.
  std::int32_t top_priority_ = 0;
  /// Queues whose offer was found takeable, and hides a better one should it cease to be.
  std::deque<const QueueNode*> doubtful_;
};

}  // namespace troupe
