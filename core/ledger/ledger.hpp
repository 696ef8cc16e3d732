#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "core/ledger/changes.hpp"
#include "core/ledger/log.hpp"
#include "core/ledger/placed_terms.hpp"
#include "core/ledger/queue_usage.hpp"
#include "core/ledger/quota_usage.hpp"
#include "core/ledger/volume_usage.hpp"

namespace troupe {

struct PodRecord {
  Shared<Pod> pod;
  /// The row on which it takes up room, bound or assumed.
  std::optional<NodeId> row;
  /// The row on which room is held for it while it waits.
  std::optional<NodeId> nominated;
  /// The log number at which the pod last changed in a way that plugins read.
  Sequence changed_at = 0;
  /// Null for a pod in none.
  Gang* gang = nullptr;
  /// How QueueUsage counts it.
  PodState pod_state = PodState::none;
  /// troupe is its scheduler.
  bool served = false;

  bool assumed() const { return row && pod->node.empty(); }
  bool waiting() const { return !row && pod->needs_node(); }
};

/// What a ledger needs of the config.
struct LedgerRules {
  QueueUsage::Serves serves = [](const Pod&) { return true; };
  QuotaArgs quota;
};

/// What is where. The binder's ledger is the truth; others follow its log. Reading fills caches, so one ledger
/// belongs to one thread at a time.
class Ledger {
 public:
  explicit Ledger(LedgerRules rules = {})
      : queues_{store_, std::move(rules.serves)}, quotas_{store_, std::move(rules.quota)} {}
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
  const QueueUsage& queues() const { return queues_; }

  /// Counts all pods again if a quota has changed since it was last read.
  const QuotaUsage& quotas() const;
  const QuotaArgs& quota_args() const { return quotas_.args(); }

  /// In no fixed order.
  template <class Visit>
  void for_each_pod(Visit visit) const {
    for (const auto& [uid, record] : pods_) visit(record);
  }
  const Reserved& reserved() const { return reserved_; }

  /// The pods that are terminating and still take up room.
  const absl::flat_hash_set<const Pod*>& leaving() const { return leaving_; }
  /// Valid until the next change, a transaction's too.
  const PodRecord* find_pod(std::string_view uid) const;
  /// The name of the node to which the pod is nominated, or empty.
  std::string_view nomination_of(std::string_view uid) const;
  bool has_pods_below(std::int32_t priority) const {
    return !priorities_.empty() && priorities_.begin()->first < priority;
  }
  std::size_t placed_count() const { return placed_count_; }
  std::size_t assumed_count() const { return assumed_count_; }
  /// Changes with anything that a plugin can see, transactions included.
  std::uint64_t version() const { return version_; }

  /// Holds room for a waiting pod as a nomination would, but outside the log and the queues' use. Undo it with -1
  /// before anything is applied.
  void reserve(const Pod& pod, NodeId row, int change);

  /// Changes that are not in the log, and are undone when the transaction ends. Apply nothing meanwhile.
  class Transaction {
   public:
    explicit Transaction(Ledger& ledger) : ledger_{ledger} {}
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction() { rollback(0); }

    /// The pod must be waiting.
    void place(const Assignment& assignment);
    void nominate(const Nomination& nomination);
    /// For these two the pod must be placed.
    void mark_evicting(std::string_view uid);
    void remove(const Pod& pod);
    /// The pod must have been removed from that row in this transaction.
    void put_back(const Pod& pod, NodeId row);

    /// As if the cluster had said so. A pod that it changes or removes must not be assumed, and nothing may be
    /// placed or removed meanwhile.
    void suppose(const ObjectChange& change);
    void suppose(const Enqueued& enqueued);

    std::size_t size() const { return undo_.size(); }
    void rollback(std::size_t size);

   private:
    NodeId take_off(const Pod& pod);
    void put_on(const Pod& pod, NodeId row);

    Ledger& ledger_;
    std::vector<std::function<void()>> undo_;
  };

 private:
  void enact(const ObjectChange& change, Changes& changes);
  void enact(const Assignment& assignment, Changes& changes);
  void enact(const Forget& forget, Changes& changes);
  void enact(const Nomination& nomination, Changes& changes);
  void enact(const Evicting& entry, Changes& changes);
  void enact(const EvictionFailed& failed, Changes& changes);
  static void enact(const WriteFailed&, Changes&) {}
  void enact(const ClusterAccess& access, Changes& changes);
  void enact(const Enqueued& enqueued, Changes& changes);
  void enact(const Completion& completion, Changes& changes);
  void enact(const QuotaDate& date, Changes& changes) { quotas_.set_date(date.now, changes); }

  void enact(const Reserved& reserved, Changes&) { reserved_ = reserved; }
  void put_node(const Shared<Node>& node, Changes& changes);
  void remove_node(const Node& node, Changes& changes);
  void observe_pod(const Shared<Pod>& pod, Changes& changes);
  void put_pod(const Shared<Pod>& pod, Changes& changes);
  void remove_pod(const std::string& uid, Changes& changes);

  PodRecord* record_of(std::string_view uid);
  NodeId occupy(PodRecord& record, const std::string& node);
  NodeId vacate(PodRecord& record);
  void count(const PodRecord& record, std::int32_t change);
  void update_pod_state(PodRecord& record, Changes* changes = nullptr);
  void enrol(PodRecord& record);
  void uncount(PodRecord& record);
  void count_pod_state(const PodRecord& record, int change);
  void count(const Node& node, int change);
  void regroup(Changes& changes);
  void drop_nomination(PodRecord& record, Changes& changes);
  void release_volumes(const std::string& uid, Changes& changes);

  NodeTable nodes_;
  ObjectStore store_;
  mutable SelectorCounts selector_counts_{nodes_, store_};
  PlacedTerms placed_terms_;
  VolumeUsage volumes_;
  QueueUsage queues_;
  mutable QuotaUsage quotas_;
  Reserved reserved_;
  absl::flat_hash_set<const Pod*> leaving_;
  /// Each key points into its record's pod.
  absl::flat_hash_map<std::string_view, PodRecord> pods_;
  /// For each evicting pod, what the cluster last said of it. Its record holds a copy that is terminating.
  absl::flat_hash_map<std::string, Shared<Pod>> evicting_;
  /// How many placed pods have each priority.
  std::map<std::int32_t, std::int32_t> priorities_;
  Sequence sequence_ = 0;
  std::uint64_t version_ = 0;
  std::size_t placed_count_ = 0;
  std::size_t assumed_count_ = 0;
};

}  // namespace troupe
