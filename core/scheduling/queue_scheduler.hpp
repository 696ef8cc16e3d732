#pragma once

#include "core/scheduling/cycle.hpp"
#include "core/scheduling/fair_order.hpp"
#include "core/scheduling/unit.hpp"
#include "core/scheduling/workload_queue.hpp"

namespace troupe {

/// Tries the queues' requests in fair order, evicts for those that may, and keeps the reservation. It lives beside a
/// scheduler, because which request comes next depends on whether the last one fitted.
class QueueScheduler {
 public:
  /// The references must outlive it.
  QueueScheduler(Ledger& ledger, const Profiles& profiles, Planner& planner)
      : ledger_{ledger}, profiles_{profiles}, planner_{planner}, pending_{ledger, profiles} {}

  /// Follows a span that the ledger has just applied.
  void follow(const LogSpan& span, const Changes& changes);

  /// The transaction and the proposals must last until `end`.
  void begin(const Cycle& cycle, bool explain, Transaction& transaction, std::vector<Proposal>& proposals);
  /// Tries the requests that go before a pod in no queue, or all if it is null. False if the budget ran out first.
  bool try_requests(const Request* rival);
  /// For a pod in no queue: makes it yield to the reservation if it must, and then takes what came of it.
  void apply_reservation_outside_queues(Request& request);
  void note_outcome(const Request& request, bool is_placed);
  CycleResult end();

 private:
  using Entry = WorkloadQueue::Entry;

  // The order, in queue_scheduler.cpp.
  static void append(std::vector<std::string>& to, const std::vector<std::string>& more) {
    to.insert(to.end(), more.begin(), more.end());
  }
  void wake(std::vector<std::string> keys);
  /// Activates those that wait only for room, and returns the keys of the others.
  std::vector<std::string> helped_by(const Changes& changes);
  void count_error(Entry& entry);
  static Members members_of(const Entry& entry);
  Request request_of(const Entry& entry) const;
  void activate(Entry& entry);
  void update_order();
  const Request* next_request(const Request* rival);
  bool can_be_taken(Request request);
  bool still_fits(const Entry& entry, const Request& request) const;

  // The reservation, in backfill.cpp.
  void follow_reservation(const Changes& changes, std::vector<std::string>& keys);
  void apply_reservation(const Entry& entry, Request& request) const {
    request.yield_to(ledger_, holder_, pending_.run_time(entry), cycle_.now);
  }
  bool would_take_reservation(const Entry& entry, const Request& request) const;
  std::optional<Reserved> plan_reservation(const Request& request);
  void seek_reservation(Entry& entry, const Request& request, PluginSet rejecters);
  bool review_reservation(const Request* next);
  std::optional<Reserved> reservation_round(const Request& request);
  void set_reservation(const Reserved& reserved);
  /// The keys of the workloads that may fit now that the reservation is no longer that one.
  std::vector<std::string> freed_from(const Reserved& before);

  // One request, in try_request.cpp.
  void try_request(Entry& entry, const Request& request);
  static bool has_members(const Request& request);
  bool is_due(const Entry& entry, const Request& request) const {
    return has_members(request) && cycle_.now >= entry.not_before;
  }
  void attempt(Entry& entry, const Request& request);
  void make_room(const Request& request, Plan& plan, const AttemptOptions& options);
  void accept(Entry& entry, const Request& request, Plan plan);
  void ask(Entry& entry, Decision decision);
  void requeue(Entry& entry);
  void fail(Entry& entry, Request request, Plan plan, const Decision& last, Resources asked);
  bool add_replicas_behind(Request& request, Plan& plan, const Decision& first) const;
  void add_notes(const Request& request, Plan& plan);
  void tell(Entry& entry, Plan plan);
  void tell_all(Entry& entry, const Hold& why);

  Ledger& ledger_;
  const Profiles& profiles_;
  Planner& planner_;
  WorkloadQueue pending_;
  FairOrder order_;
  /// The request of the ledger's reservation.
  std::optional<Request> holder_;
  /// The last to hold it, and since when. It keeps that date if the reservation is made again.
  std::pair<std::string, WallTime> held_since_;
  /// One of the nodes that it held last.
  std::string held_node_;
  /// Its start or its nodes may have moved since it was planned.
  bool is_reservation_stale_ = false;
  /// Workloads have passed it that it does not await yet.
  bool has_new_passers_ = false;
  /// It may keep a pod in no queue waiting.
  bool holds_unqueued_ = false;
  /// The last request that could not go round it, with the ledger's version then.
  std::tuple<std::uint64_t, PodSignature, std::size_t> last_without_way_round_;
  Resources total_;

  // Since the last cycle.
  Changes changes_;
  std::vector<std::string> write_failed_;
  /// The workloads that the last cycle tried, and those that it changed in its transaction.
  std::vector<std::string> tried_;
  std::vector<std::string> moved_;
  std::vector<std::string> resumed_;
  std::vector<std::string> awaiting_extenders_;
  /// By the UID of the pod that was asked about.
  std::map<std::string, std::pair<std::string, ExtenderSet>> extender_requests_;

  // During a cycle.
  Cycle cycle_;
  bool explain_ = false;
  Transaction* transaction_ = nullptr;
  std::vector<Proposal>* proposals_ = nullptr;
  std::uint64_t spent_ = 0;
  /// Counts the times that a Fit may have become untrue for a reason that its nodes do not show.
  std::uint64_t round_ = 0;
  bool released_ = false;
  bool is_reservation_changed_ = false;
};

}  // namespace troupe
