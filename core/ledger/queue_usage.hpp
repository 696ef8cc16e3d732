#pragma once

#include <functional>

#include <absl/container/node_hash_map.h>

#include "core/ledger/changes.hpp"
#include "core/ledger/log.hpp"
#include "core/ledger/object_store.hpp"
#include "core/ledger/usable_nodes.hpp"
#include "core/ledger/workload.hpp"
#include "core/model/counting.hpp"

namespace troupe {

/// What each gang and queue uses, kept up to date pod by pod.
class QueueUsage {
 public:
  /// Whether troupe schedules the pod. Other schedulers' lone pods are in no queue.
  using Serves = std::function<bool(const Pod&)>;

  /// The store must outlive it.
  QueueUsage(const ObjectStore& store, Serves serves) : store_{store}, serves_{std::move(serves)} {}

  bool serves(const Pod& pod) const { return serves_(pod) && !store_.is_left_to_its_scheduler(pod); }

  /// Sets the record's gang, which is made if need be, or its queue. `former_gang` may be null.
  void join(PodRecord& record, Gang* former_gang);
  /// Takes a copy of the record from before it rejoined or was deleted. Drops its gang or queue if now unused.
  void leave(const PodRecord& before);
  /// `change` is +1 to count the pod, and -1 with the record unchanged to take it out again.
  void count(const PodRecord& record, int change);

  void set_default_max_wait(std::optional<Duration> max_wait) { tree_.set_default_max_wait(max_wait); }
  UsableNodes& usable_nodes() { return usable_nodes_; }
  /// Picks the pods that may now belong to another gang or queue. Null for none.
  using Regrouping = std::function<bool(const PodRecord&)>;
  /// Call after the store applies a change.
  Regrouping observe(const ObjectChange& change, const Object* before, Changes& changes);
  /// After the kinds that troupe can read have changed.
  void review_groups(Changes& changes);
  void enact(const Enqueued& entry);
  void enact(const SucceededGone& entry);
  void enact(const Excused& entry);
  void enact(const Unfit& entry);
  void enact(const Releasable& entry);
  /// The ledger must then count the former members again.
  void complete(const Completion& completion);
  std::vector<std::string> former_members() const { return {former_members_.begin(), former_members_.end()}; }
  void forget_former_member(const std::string& uid) { former_members_.erase(uid); }

  /// Null if there is none.
  const Gang* find(const std::string& key) const;
  /// For people, who give no dialect. The name may be that of a PodGroup in a gang of gangs.
  const Gang* find_by_name(const std::string& ns, const std::string& name) const;
  /// Of the gang that the PodGroup defines, or is a part of.
  std::string gang_key_of(const PodGroup& group) const;
  /// The kinds without which troupe cannot know what the gang is.
  static KindSet kinds_defining(const Gang& gang);
  const absl::node_hash_map<std::string, Gang>& gangs() const { return gangs_; }
  /// Why the workload cannot be tried on any node. Does not check admission.
  std::optional<Hold> obstacle(Workload workload) const;
  std::optional<OverLimit> check_admission(const Gang& gang) const;
  /// For a gang about to start with a request for `requested`, if its `minResources` pass that or its API asks that
  /// they be free.
  std::optional<OverLimit> check_min_resources(Workload workload, const Resources& requested) const;

  /// The hierarchy is up to date. Call `update_shares` before reading shares.
  QueueTree& tree() const {
    tree_.update_shape();
    return tree_;
  }
  ResourceNames& names() const { return tree_.names(); }

  /// How many pods in gangs and queues are pending.
  std::size_t waiting() const { return waiting_; }
  /// Whether some gang of lower priority has placed members.
  bool has_gangs_below(std::int32_t priority) const { return has_key_below(gang_priorities_, priority); }
  /// Whether one of troupe's placed pods in no queue has a lower priority and is not critical.
  bool has_unqueued_below(std::int32_t priority) const { return has_key_below(unqueued_priorities_, priority); }
  bool has_releasable_gangs() const { return releasable_ > 0; }
  /// Changes whenever a placed pod may have another gang, queue, priority or protection, or its gang a member to spare.
  std::uint64_t gangs_version() const { return gangs_version_; }

 private:
  // In gang_membership.cpp.
  void note_member(Gang& gang, const Pod& pod, int change);
  Gang& gang_named(const GroupName& name);
  void drop_if_unused(Gang& gang);
  Regrouping observe(const Shared<Queue>& queue, bool is_new, bool is_removed, Changes& changes);
  Regrouping observe(const PodGroup& group, const PodGroup* before, bool is_removed, Changes& changes);
  Regrouping observe_owner(const ObjectChange& change, const Object* before, Changes& changes);
  void redefine(Gang& gang, Changes& changes);
  void define(Gang& gang);
  void index(Gang& gang, std::string owner);
  void release(QueueNode* queue);

  void post(const Gang& gang, int sign);
  /// Applies `edit` to the gang, if there is one of that key.
  template <class Edit>
  void change_gang(const std::string& key, Edit edit) {
    const auto found = gangs_.find(key);
    if (found == gangs_.end()) return;
    post(found->second, -1);
    edit(found->second);
    post(found->second, +1);
  }

  /// The kinds that must be listed to know the workload's Queue and its limits.
  KindSet kinds_behind(Workload workload) const;

  const ObjectStore& store_;
  Serves serves_;
  mutable QueueTree tree_;
  UsableNodes usable_nodes_{tree_};
  absl::node_hash_map<std::string, Gang> gangs_;
  /// The kind, namespace and name of an object, and the key of a gang that may have its minimum from it.
  std::set<std::pair<std::string, std::string>> owned_;
  /// By the key of a PodGroup, that of the gang into which its pods have bundled it.
  absl::flat_hash_map<std::string, std::string> bundles_;
  /// By name, how many pods would be in that Queue if it existed.
  std::map<std::string, std::int32_t> optional_queues_;
  /// By UID, the finished pods of PodGroups' earlier runs.
  std::set<std::string> former_members_;
  std::size_t waiting_ = 0;
  std::int32_t releasable_ = 0;
  std::map<std::int32_t, std::int32_t> gang_priorities_;
  std::map<std::int32_t, std::int32_t> unqueued_priorities_;
  std::uint64_t gangs_version_ = 0;
};

}  // namespace troupe
