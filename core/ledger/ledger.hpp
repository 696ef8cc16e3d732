#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "core/ledger/changes.hpp"
#include "core/ledger/device_demands.hpp"
#include "core/ledger/device_fits.hpp"
#include "core/ledger/log.hpp"
#include "core/ledger/networks.hpp"
#include "core/ledger/placed_terms.hpp"
#include "core/ledger/queue_usage.hpp"
#include "core/ledger/quota_usage.hpp"
#include "core/ledger/run_history.hpp"
#include "core/ledger/volume_usage.hpp"

namespace troupe {

/// What a ledger needs of the config.
struct LedgerRules {
  QueueUsage::Serves serves = [](const Pod&) { return true; };
  QuotaArgs quota;
  /// The waiting time where neither a workload nor a Queue sets one.
  std::optional<Duration> max_wait;
};

/// All scheduling state. The binder's ledger is authoritative; replicas apply its log. Reads fill caches, so a ledger
/// is not thread-safe.
class Ledger {
 public:
  explicit Ledger(LedgerRules rules = {})
      : queues_{store_, std::move(rules.serves)}, quotas_{store_, std::move(rules.quota)} {
    queues_.set_default_max_wait(rules.max_wait);
  }
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  /// Adds what the entry did to `changes`.
  void apply(const LogEntry& entry, Changes& changes);
  /// Throws std::logic_error unless the span starts where this ledger is.
  Changes apply(const LogSpan& span);
  /// Brings an empty ledger to this one's state.
  LogSpan snapshot() const;

  Sequence sequence() const { return sequence_; }
  const NodeTable& nodes() const { return nodes_; }
  const ObjectStore& store() const { return store_; }
  SelectorCounts& selector_counts() const { return selector_counts_; }
  const PlacedTerms& placed_terms() const { return placed_terms_; }
  const VolumeUsage& volumes() const { return volumes_; }
  const DeviceInventory& devices() const { return devices_; }
  const ClaimUsage& claims() const { return claims_; }
  const DeviceDemands& device_demands() const { return demands_; }
  DeviceFits& device_fits() const { return device_fits_; }
  const GpuModels& gpu_models() const { return models_; }
  /// Whether some node has GPUs, by a driver or by a device plugin.
  bool has_accelerators() const {
    return devices_.has_accelerators() ||
           std::ranges::any_of(resource::gpus, [&](std::string_view name) { return models_.has_plugin_for(name); });
  }
  /// With its devices and its GPU model. The node must exist.
  const Amounts& allocatable_of(NodeId row) const { return counted_nodes_[row].value()->allocatable; }
  const Networks& networks() const { return networks_; }
  const QueueUsage& queues() const { return queues_; }

  /// Counts all pods again if a quota has changed since it was last read.
  const QuotaUsage& quotas() const;
  const QuotaArgs& quota_args() const { return quotas_.args(); }

  /// In no fixed order.
  template <class Visit>
  void for_each_pod(Visit visit) const {
    for (const auto& [uid, record] : pods_) visit(*record);
  }
  /// The gangs and the lone pods in queues, in no fixed order.
  template <class Visit>
  void for_each_workload(Visit visit) const {
    for (const auto& [key, gang] : queues_.gangs()) visit(Workload{gang});
    for_each_pod([&](const PodRecord& record) {
      if (record.lone_in) visit(Workload{record});
    });
  }
  /// Finds a gang, or a lone pod in a queue, by key.
  std::optional<Workload> find_workload(const std::string& key) const;
  const Reserved& reserved() const { return reserved_; }

  /// The pods that are expected to end before the reserved start, with their row if it is a reserved one.
  const std::vector<std::pair<Shared<Pod>, std::optional<NodeId>>>& awaited_pods() const { return awaited_pods_; }
  const RunHistory& history() const { return history_; }
  /// False only if no pod has a limit or a guess.
  bool has_run_times() const { return has_run_times_ || !history_.empty(); }
  /// Whether a pod that passed the reservation has broken its limit.
  bool has_overruns() const;
  /// The last that the log gave.
  WallTime date() const { return date_; }
  WallTime runtimes_hold_until() const { return runtimes_hold_.until; }
  /// When anyone may evict the placed pod: `min` if it has no protection, and `max` for never.
  WallTime evictable_from(const PodRecord& record) const;
  bool may_evict(const PodRecord& record) const { return evictable_from(record) <= date_; }
  /// By UID, the pods that the server has refused to delete.
  const std::map<std::string, EvictionFailed>& refused_evictions() const { return refused_evictions_; }

  /// The pods that are terminating and still take up room, other than those that are stuck.
  const absl::flat_hash_set<const PodRecord*>& leaving() const { return leaving_; }
  /// Null if there is none.
  const PodRecord* find_pod(std::string_view uid) const { return record_of(uid); }
  /// The name of the node to which the pod is nominated, or empty.
  std::string_view nomination_of(std::string_view uid) const;
  bool has_pods_below(std::int32_t priority) const {
    return has_key_below(priorities_, priority) || queues_.has_gangs_below(priority);
  }
  std::size_t placed_count() const { return placed_count_; }
  std::size_t assumed_count() const { return assumed_count_; }
  /// How many changes it has had, with those that were undone.
  std::uint64_t changes_made() const { return versions_; }
  /// Changes with anything that a plugin can see, and changes back when a transaction is undone.
  std::uint64_t version() const { return (2 * version_) + (quotas_.is_planning_evictions() ? 1 : 0); }

 private:
  friend class Transaction;

  void enact(const LogEntry& entry, Changes& changes);
  void enact(const ObjectChange& change, Changes& changes);
  void enact(const Assignment& assignment, Changes& changes);
  void enact(const Forget& forget, Changes& changes);
  void enact(const Nomination& nomination, Changes& changes);
  void enact(const Evicting& entry, Changes& changes);
  void enact(const EvictionFailed& failed, Changes& changes);
  static void enact(const WriteFailed&, Changes&) {}
  void enact(const ClusterAccess& access, Changes& changes);
  void enact(const Enqueued& enqueued, Changes& changes);
  void enact(const SucceededGone& entry, Changes& changes);
  void enact(const Excused& entry, Changes& changes);
  void enact(const Unfit& entry, Changes&) { queues_.enact(entry); }
  void enact(const Releasable& entry, Changes& changes);
  void enact(const Completion& completion, Changes& changes);
  void enact(const Date& date, Changes& changes);
  void enact(const RuntimesHold& hold, Changes& changes) {
    runtimes_hold_ = hold;
    changes.kinds |= change::quotas;
  }
  void enact(const Reserved& reserved, Changes&);
  void enact(const PastShares& entry, Changes&) { queues_.tree().set_past_shares(entry.shares); }
  void enact(const PastRun& run, Changes&) { history_.add(run); }
  void count_reservation_in_quotas(int change) const;

  // In ledger_devices.cpp.
  void enact(const Promised& promised, Changes& changes);
  void observe_devices(const ObjectChange& change, const Object* before, Changes& changes);
  std::set<std::string> pods_of_claim(const std::string& key) const;
  std::set<std::string> sole_fellows_of(const Pod& pod) const;
  void resolve_again(const std::string& uid, Changes& changes);
  void resolve_all_again(Changes& changes);
  void count_all_again(Changes& changes);
  /// In the totals of Queues and quotas. `node` is absent for one that is gone.
  void count_node(NodeId row, std::optional<Shared<Node>> node);
  void count_remote_devices();
  std::shared_ptr<const Amounts> charge_of(const PodRecord& record) const;
  void recharge(const ClaimUsage::Payers& uids, Changes& changes, const PodRecord* other_than = nullptr);
  void review_claims(const PodRecord& record, Changes& changes);

  void put_node(const Shared<Node>& node, Changes& changes);
  void remove_node(const Node& node, Changes& changes);
  void observe_pod(const Shared<Pod>& pod, Changes& changes);
  void observe_other(const ObjectChange& change, Changes& changes);
  void recharge_pods_on(NodeId row, Changes& changes);
  void put_pod(const Shared<Pod>& watched, Changes& changes);
  void put_resolved(const Shared<Pod>& watched, const Shared<Pod>& pod, Changes& changes);
  void remove_pod(const std::string& uid, Changes& changes);

  PodRecord* record_of(std::string_view uid) const;
  NodeId occupy(PodRecord& record, const std::string& node, Changes& changes);
  NodeId vacate(PodRecord& record, Changes& changes);
  void count(PodRecord& record, std::int32_t change);
  void update_pod_state(PodRecord& record, Changes* changes = nullptr);
  void rejoin(PodRecord& record);
  void count_pod_state(const PodRecord& record, int change);
  void regroup(const QueueUsage::Regrouping& may_move, Changes& changes);
  void drop_nomination(PodRecord& record, Changes& changes);
  void release_volumes(const std::string& uid, Changes& changes);

  NodeTable nodes_;
  ObjectStore store_;
  mutable SelectorCounts selector_counts_{nodes_, store_};
  Networks networks_{nodes_, store_};
  PlacedTerms placed_terms_;
  VolumeUsage volumes_;
  DeviceInventory devices_{nodes_, store_};
  ClaimUsage claims_{devices_, nodes_, [this](std::string_view uid) { return find_pod(uid); }};
  GpuModels models_;
  DeviceDemands demands_{store_, devices_, claims_, models_};
  mutable DeviceFits device_fits_;
  /// By row, each node as Queues and quotas count it.
  std::vector<std::optional<Shared<Node>>> counted_nodes_;
  /// Of the devices that belong to no one node.
  Amounts remote_totals_;
  QueueUsage queues_;
  mutable QuotaUsage quotas_;
  Reserved reserved_;
  /// The reservation's pods and those that it awaits, as they were when it was made, with their nodes.
  std::vector<std::pair<Shared<Pod>, NodeId>> reserved_pods_;
  std::vector<std::pair<Shared<Pod>, std::optional<NodeId>>> awaited_pods_;
  RunHistory history_;
  bool has_run_times_ = false;
  absl::flat_hash_set<const PodRecord*> backfilled_;
  absl::flat_hash_set<const PodRecord*> leaving_;
  /// Each key points into its record's pod.
  absl::flat_hash_map<std::string_view, std::unique_ptr<PodRecord>> pods_;
  /// The last watched state of each pod being evicted. `pods_` holds a copy marked as terminating.
  absl::flat_hash_map<std::string, Shared<Pod>> evicting_;
  std::map<std::string, EvictionFailed> refused_evictions_;
  WallTime date_;
  RuntimesHold runtimes_hold_;
  /// How many placed pods have each priority.
  std::map<std::int32_t, std::int32_t> priorities_;
  Sequence sequence_ = 0;
  std::uint64_t version_ = 0;
  std::uint64_t versions_ = 0;
  std::size_t placed_count_ = 0;
  std::size_t assumed_count_ = 0;
};

}  // namespace troupe
