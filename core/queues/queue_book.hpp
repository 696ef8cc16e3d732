#pragma once

#include <functional>

#include <absl/container/node_hash_map.h>

#include "core/ledger/catalog.hpp"
#include "core/ledger/changes.hpp"
#include "core/queues/gang.hpp"

namespace troupe {

/// Where a pod stands, as gangs and queues count it.
enum class Footing : std::uint8_t { none, waiting, nominated, assumed, bound };

/// The ledger's account of gangs and queues. It follows each pod, and never walks them.
class QueueBook {
 public:
  /// Whether troupe schedules the pod. Other schedulers' lone pods are in no queue, and none is ever evicted for one.
  using Serves = std::function<bool(const Pod&)>;

  /// The catalog must outlive the book.
  QueueBook(const Catalog& catalog, Serves serves) : catalog_{catalog}, serves_{std::move(serves)} {}

  /// The pod's gang, made if need be. Null if it is in none.
  Gang* gang_for(const Pod& pod);
  /// `change` is +1 to count the pod, and -1 with the same arguments to take it out again.
  void count(Gang* gang, const Pod& pod, Footing footing, int change);
  /// Forgets the gang if nothing is left of it.
  void tidy(const Gang& gang);

  void count(const Node& node, int change) { tree_.add_allocatable(tree_.names().load_of(node.allocatable), change); }
  /// For a change that the catalog has just taken. Returns whether pods may now belong elsewhere.
  bool observe(const ObjectChange& change, const Object* before, Changes& changes);
  /// After the kinds that troupe can read have changed.
  void review_groups(Changes& changes);
  void admit(const std::string& key, bool admitted);

  /// Null if there is none.
  const Gang* find(const std::string& key) const;
  const absl::node_hash_map<std::string, Gang>& gangs() const { return gangs_; }
  /// Why the gang's pods are not tried, whatever the nodes are like, or empty. Admission is not looked at.
  std::string obstacle(const Gang& gang) const;
  /// The resources for which the gang cannot be admitted.
  Excess admission_excess(const Gang& gang) const;
  bool may_evict(const Pod& pod) const {
    return !pod.membership->critical && pod.membership->preemptable && serves_(pod);
  }

  /// Its shape is up to date, and its shares are after `update_shares`.
  QueueTree& tree() const {
    tree_.update_shape();
    return tree_;
  }
  /// The members of all gangs that wait.
  std::size_t waiting() const { return waiting_; }

 private:
  Gang& gang_named(Gang::Sort sort, const std::string& ns, const std::string& name, const std::string& key);
  std::string queue_in(const std::string& ns, const std::string& named) const;
  void define(Gang& gang);
  void move_to(Gang& gang, QueueNode* queue);
  std::optional<std::int32_t> priority_of(const std::string& priority_class) const;
  void post(const Gang& gang, int sign);
  bool has_volcano() const { return !catalog_.is_absent(Kind::queue) && !catalog_.is_absent(Kind::pod_group); }
  bool hides_volcano() const { return catalog_.is_hidden(Kind::queue) || catalog_.is_hidden(Kind::pod_group); }

  const Catalog& catalog_;
  Serves serves_;
  mutable QueueTree tree_;
  absl::node_hash_map<std::string, Gang> gangs_;
  std::size_t waiting_ = 0;
};

/// The key of a PodGroup's gang, of either kind.
std::string gang_key(Kind kind, std::string_view ns, std::string_view name);

}  // namespace troupe
