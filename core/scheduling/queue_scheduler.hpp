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
  /// Makes the request yield to the reservation if it must.
  void apply_reservation(Request& request) const { request.yield_to(holder_, total_); }
  CycleResult end();

 private:
  using Entry = WorkloadQueue::Entry;

  // The order, in queue_scheduler.cpp.
  void wake(std::vector<std::string> keys);
  void count_error(Entry& entry);
  static Members members_of(const Entry& entry);
  Request request_of(const Entry& entry) const { return Request::of(ledger_, entry.workload, members_of(entry)); }
  void update_order();
  const Request* next_request(const Request* rival);
  bool can_be_taken(Request request);
  bool still_fits(const Entry& entry, const Request& request) const;
  void set_reservation(const Reserved& reserved);
  /// The keys of the workloads that may fit once that reservation is gone.
  std::vector<std::string> freed_from(const Reserved& reserved);

  // One request, in try_request.cpp.
  void try_request(Entry& entry);
  static bool has_members(const Request& request);
  bool is_due(const Entry& entry, const Request& request) const {
    return has_members(request) && cycle_.now >= entry.not_before;
  }
  void attempt(Entry& entry, const Request& request);
  void make_room(const Request& request, Plan& plan, const AttemptOptions& options);
  void accept(Entry& entry, Plan plan);
  void ask(Entry& entry, Decision decision);
  void requeue(Entry& entry);
  void fail(Entry& entry, Request request, Plan plan, const Decision& last, Resources asked);
  bool add_replicas_behind(Request& request, Plan& plan, const Decision& first) const;
  void add_notes(const Request& request, Plan& plan);
  bool would_take_reservation(const Entry& entry, const Request& request) const;
  void seek_reservation(Entry& entry, const Request& request, PluginSet rejecters);
  void tell(Entry& entry, Plan plan);
  void tell_all(Entry& entry, const Hold& why);

  Ledger& ledger_;
  const Profiles& profiles_;
  Planner& planner_;
  WorkloadQueue pending_;
  FairOrder order_;
  /// The request of the ledger's reservation.
  std::optional<Request> holder_;
  Resources total_;

  // Since the last cycle.
  Changes changes_;
  std::vector<std::string> write_failed_;
  /// The workloads that the last cycle tried, and those that it changed in its transaction.
  std::vector<std::string> tried_;
  std::vector<std::string> moved_;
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
