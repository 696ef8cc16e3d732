#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "adapters/cache/object_cache.hpp"
#include "adapters/memory/claim_controller.hpp"
#include "core/binding/object_call.hpp"
#include "core/binding/writes.hpp"
#include "core/election/elector.hpp"
#include "core/events/event.hpp"
#include "core/explain/attempt_record.hpp"
#include "core/placement/explanation.hpp"

namespace troupe {

/// What runs the pods of an embedded cluster, and creates new ones.
class EmbeddedKubelet {
 public:
  virtual ~EmbeddedKubelet() = default;
  /// Returns the pod, which has just been bound, as it is once it has started.
  virtual Pod start(Pod pod, WallTime now) = 0;
  /// For an evicted pod that has gone.
  virtual void note_gone(const Pod& pod, WallTime now) = 0;
  /// Makes the changes that are due, and returns when the next one is.
  virtual WallTime advance(WallTime now) = 0;
};

/// A cluster in memory that answers as an API server would. It outlives its adapter, as a real one does.
class EmbeddedCluster {
 public:
  /// The adapter holds it while it works, and so must any other thread.
  std::mutex mutex;

  /// Stands for an admission webhook: the reason to refuse a bind, if there is one.
  std::function<std::optional<std::string>(const Binding&)> bind_guard;
  /// Called for each Event. Events are not stored.
  std::function<void(const EventWrite&)> on_event;
  /// Like `bind_guard`, for the deletion of a victim.
  std::function<std::optional<std::string>(const Eviction&)> eviction_guard;
  /// Like `bind_guard`, for a controller's call: a reply to return instead of the real one.
  std::function<std::optional<ObjectReply>(const ObjectCall&)> call_guard;
  /// An object's whole JSON, for extenders. Unset if there are none.
  std::function<std::string(const Object&)> json_of;
  /// The date for a reading of the actor clock. Without it, a bound pod does not say when it was bound.
  std::function<WallTime(Instant)> date_at = [](Instant) { return WallTime::max(); };
  /// Null unless pods start and end, as in a replay.
  EmbeddedKubelet* kubelet = nullptr;
  /// Off in `simulate`, where no pod ends, so that none is taken for one that has broken its limit.
  bool marks_backfills = true;
  /// Whether claims are bound as soon as the scheduler has chosen for them.
  bool plays_volume_controller = true;

  /// Quotas are off until an ElasticQuota or a profile is added, and KAI is not installed until one of its PodGroups
  /// is.
  EmbeddedCluster() { cache_.access.absent = quota_kinds | bit_of(Kind::kai_group); }

  /// A pod that is removed gives up its ResourceClaims.
  void apply(const ObjectChange& change);
  /// Does what the controllers of volumes and of ResourceClaims would do for the objects that have been applied.
  void settle();

  /// Removes every object.
  void wipe();
  BindResult bind(const Binding& binding, Instant now);
  void write_status(const StatusWrite& write);
  /// The victim terminates, and is gone once its grace period is over.
  std::vector<EvictionResult> evict(const EvictionPlan& plan, Instant now);
  std::optional<VolumeFailure> write_volume(const VolumeWrite& write);
  ClaimResult write_claim(const ClaimWrite& write);
  /// Deletes the victims whose grace period has ended and lets the kubelet work. Returns when to call again.
  Instant advance(Instant now);
  LeaseReply call(const LeaseCall& call);
  ObjectReply answer(const ObjectCall& call);
  void keep(const AttemptRecord& record);

  ObjectCache& cache() { return cache_; }
  const ObjectCache& cache() const { return cache_; }
  ClaimController& claims() { return claims_; }
  const ClaimController& claims() const { return claims_; }
  /// The current state of the pod with this UID, or null if it is gone.
  const Pod* current(const Pod& pod) const { return cache_.current(pod); }
  /// Why a pod that needs a node has none.
  std::string why_waiting(const Pod& pod) const;
  /// Of the pod's last attempt, or null.
  const Explanation* explanation(const Pod& pod) const;

  /// Its result annotations, or null.
  const Labels* results(const Pod& pod) const;
  /// Writes that changed something.
  std::size_t writes() const { return writes_; }
  /// Pods that have been bound or given their first condition.
  std::size_t pods_answered() const { return pods_answered_; }
  /// The evictions carried out, in order.
  const std::vector<Eviction>& evictions() const { return evictions_; }

 private:
  void store(const Pod& before, Pod after);
  ObjectReply create(const Object& object);

  EvictionResult remove(const Eviction& eviction, Instant now);
  /// False if a disruption budget forbids it.
  bool draw_on_budgets(const Pod& victim);
  /// Gives the object the next resourceVersion, if its kind keeps one.
  Object stamped(Object object);

  ObjectCache cache_;
  ClaimController claims_{cache_};
  absl::flat_hash_map<std::string, Shared<Explanation>> explanations_;
  absl::flat_hash_map<std::string, Labels> results_;
  std::map<std::string, Lease> leases_;
  std::vector<Eviction> evictions_;
  std::multimap<Instant, Shared<Pod>> dying_;
  Shared<Unscheduled> last_condition_;
  std::size_t writes_ = 0;
  std::size_t pods_answered_ = 0;
  std::uint64_t lease_versions_ = 0;
  std::int64_t last_version_ = 0;
};

}  // namespace troupe
