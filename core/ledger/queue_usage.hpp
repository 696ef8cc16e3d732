#pragma once

#include <functional>

#include <absl/container/node_hash_map.h>

#include "core/ledger/changes.hpp"
#include "core/ledger/gang.hpp"
#include "core/ledger/log.hpp"
#include "core/ledger/object_store.hpp"

namespace troupe {

/// How gangs and queues count a pod.
enum class PodState : std::uint8_t { none, waiting, nominated, assumed, bound };

/// What each gang and queue uses. It follows each pod, and never walks them.
class QueueUsage {
 public:
  /// Whether troupe schedules the pod. Other schedulers' lone pods are in no queue, and none is ever evicted for one.
  using Serves = std::function<bool(const Pod&)>;

  /// The store must outlive it.
  QueueUsage(const ObjectStore& store, Serves serves) : store_{store}, serves_{std::move(serves)} {}

  bool serves(const Pod& pod) const { return serves_(pod) && !store_.is_left_to_its_scheduler(pod); }

  /// The pod's gang, made if need be. Null if it is in none.
  Gang* gang_for(const Pod& pod);
  /// `change` is +1 to count the pod, and -1 with the same arguments to take it out again.
  void count(Gang* gang, const Pod& pod, PodState pod_state, bool served, int change);
  /// Forgets the gang if nothing is left of it.
  void tidy(const Gang& gang);

  void count(const Node& node, int change) {
    tree_.add_allocatable(tree_.names().resources_of(node.allocatable), change);
  }
  /// For a change that the store has just taken. Returns whether pods may now belong elsewhere.
  bool observe(const ObjectChange& change, const Object* before, Changes& changes);
  /// After the kinds that troupe can read have changed.
  void review_groups(Changes& changes);
  void admit(const std::string& key, bool admitted);
  /// The ledger must then count the former members again.
  void complete(const Completion& completion);
  std::vector<std::string> former_members() const { return {former_members_.begin(), former_members_.end()}; }
  void forget_former_member(const std::string& uid) { former_members_.erase(uid); }

  /// Null if there is none.
  const Gang* find(const std::string& key) const;
  const absl::node_hash_map<std::string, Gang>& gangs() const { return gangs_; }
  /// Why the gang's pods are not tried, whatever the nodes are like. Admission is not looked at.
  std::optional<Hold> obstacle(const Gang& gang) const;

  /// The resources for which the gang cannot be admitted.
  Excess admission_excess(const Gang& gang) const;
  bool may_evict(const Pod& pod) const {
    return !pod.membership->critical && pod.membership->preemptable && serves(pod);
  }

  /// Its shape is up to date, and its shares are after `update_shares`.
  QueueTree& tree() const {
    tree_.update_shape();
    return tree_;
  }
  /// The members of all gangs that wait.
  std::size_t waiting() const { return waiting_; }

 private:
  Gang& gang_named(const Shared<Dialect>& dialect, const std::string& ns, const std::string& name,
                   const std::string& key);
  std::string queue_in(const std::string& ns, const std::string& named) const;
  void define(Gang& gang);
  void move_to(Gang& gang, QueueNode* queue);
  std::optional<std::int32_t> priority_of(const std::string& priority_class) const;
  void post(const Gang& gang, int sign);
  bool has_queues() const { return (store_.access().absent & queue_usage_kinds) == 0; }
  /// The kinds that tell which Queue the gang is in, and what that allows.
  KindSet kinds_behind(const Gang& gang) const;

  const ObjectStore& store_;
  Serves serves_;
  mutable QueueTree tree_;
  absl::node_hash_map<std::string, Gang> gangs_;
  /// By UID, the finished pods of PodGroups' earlier runs.
  std::set<std::string> former_members_;
  std::size_t waiting_ = 0;
};

std::string gang_key(const Dialect& dialect, std::string_view ns, std::string_view name);

}  // namespace troupe
