#pragma once

#include <deque>

#include "core/planning/reservation.hpp"
#include "core/scheduling/fair_order.hpp"
#include "core/scheduling/pending_queue.hpp"
#include "core/scheduling/unit.hpp"

namespace troupe {

/// Tries the queues' requests in fair order, evicts for those that may, and keeps the reservation. It lives beside a
/// scheduler, because which request comes next depends on whether the last one fitted.
class QueuePlanner {
 public:
  /// The references must outlive the planner.
  QueuePlanner(Ledger& ledger, const Profiles& profiles, Engine& engine)
      : ledger_{ledger}, profiles_{profiles}, placer_{ledger, profiles, engine}, line_{ledger, profiles} {}

  /// Follows a span that the ledger has just applied.
  void follow(const LogSpan& span, const Changes& changes);

  /// The transaction and the proposals must last until `end`.
  void begin(const Cycle& cycle, bool explain, Ledger::Transaction& transaction, std::vector<Proposal>& proposals);
  /// Tries the requests that go before a pod in no queue, or all if it is null. False if the budget ran out first.
  bool try_requests(const Pod* rival);
  /// Enforces the reservation if the pod in no queue must respect it, and returns whether it must.
  bool holds_back(const Pod& rival);
  CycleResult end();

 private:
  using Entry = PendingQueue::Entry;
  using Members = std::vector<const Pod*>;

  // The order, in queue_planner.cpp.
  void wake(std::vector<std::string> keys);
  void count_error(Entry& entry);
  static Members members_of(const Entry& entry);
  Request request_of(const Entry& entry) const { return Request::of(ledger_, *entry.gang, members_of(entry)); }
  void rebuild_order();
  void update_head(const QueueNode& queue);
  void renew_branch(const QueueNode& queue);
  bool hides_better_request(const PendingQueue::Line& line, const Request& first) const;
  void recheck_heads();
  void enforce_against(const Request& request);
  void release_reservation();

  // One request, in try_request.cpp.
  void try_request(Entry& entry);
  bool may_try(Entry& entry, const Request& request, const Members& members);
  void accept(Entry& entry, RequestAttempt attempt);
  void ask(Entry& entry, Decision decision);
  void fail(Entry& entry, const Request& request, Members members, RequestAttempt attempt);
  void add_replicas_behind(const Gang& gang, Members& members, PluginSet rejecters) const;
  bool awaits_victims(const Members& members) const;
  std::string note_on_reservation(const Gang& gang, const Members& members);
  bool evict(Entry& entry, const Request& request, const Members& members, const RequestAttempt& attempt,
             std::vector<Decision>& decisions);
  void seek_reservation(Entry& entry, const Request& request, const Members& members);
  void review_reservation(Entry& entry, const Request& request, const Members& members);
  void tell(Entry& entry, std::vector<Decision> decisions);
  void tell_all(Entry& entry, const Decision& why);

  Ledger& ledger_;
  const Profiles& profiles_;
  RequestPlacer placer_;
  PendingQueue line_;
  FairOrder order_;
  std::optional<Reservation> reservation_;
  Resources total_;

  // Since the last cycle.
  Changes changes_;
  std::vector<std::string> write_failed_;
  /// The gangs that the last cycle tried, and those that it changed in its transaction.
  std::vector<std::string> tried_;
  std::vector<std::string> moved_;
  std::vector<std::string> awaiting_extenders_;
  /// By the UID of the pod that was asked about.
  std::map<std::string, std::pair<std::string, ExtenderSet>> extender_requests_;

  // During a cycle.
  Cycle cycle_;
  bool explain_ = false;
  Ledger::Transaction* transaction_ = nullptr;
  std::vector<Proposal>* proposals_ = nullptr;
  std::uint64_t spent_ = 0;
  bool order_is_stale_ = true;
  bool released_ = false;
  bool reserved_against_ = false;
  /// Of the queues that have a request.
  std::int32_t top_priority_ = 0;
  /// Queues to sort again if their first gang stops fitting.
  std::deque<const QueueNode*> to_recheck_;
};

}  // namespace troupe
