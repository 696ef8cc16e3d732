#pragma once

#include "core/ledger/node_table.hpp"
#include "core/ledger/queue_tree.hpp"

namespace troupe {

/// Keeps the nodes that no pod in a queue can use out of what the queues share. A node that is cordoned, tainted or
/// gone counts only for what runs on it, unless such a pod tolerates that.
class UsableNodes {
 public:
  /// The tree must outlive it.
  explicit UsableNodes(QueueTree& tree) : tree_{tree} {}

  /// `before` is null for a new node, and `after` for one that is gone.
  void replace(NodeId row, const Node* before, const Node* after, std::span<const PodRecord* const> pods);
  /// `change` is +1 for a pod that comes to its row, and -1 for one that leaves it.
  void count_placed(const PodRecord& record, int change);
  /// For the pods in queues that are placed or wait. It takes effect at the next `review`.
  void count_tolerations(const Pod& pod, int change);
  /// Returns whether some nodes became usable or unusable.
  bool review();

 private:
  /// The nodes with the same hard taints.
  struct Group {
    /// Their allocatable, less the requests of their pods.
    Resources idle;
    std::int32_t nodes = 0;
    std::int32_t tolerators = 0;
  };
  using Groups = std::map<std::vector<Taint>, Group>;

  struct Tolerator {
    Shared<Constraints> constraints;
    std::int32_t pods = 0;
    bool is_counted = false;
  };

  Group* group_of(NodeId row) { return row < by_row_.size() ? by_row_[row] : &gone_; }
  Group* group_for(const std::vector<Taint>& taints);
  void add_idle(Group* group, const Resources& resources, int sign);

  QueueTree& tree_;
  Groups groups_;
  Group gone_;
  /// Null for a node that any pod may use.
  std::vector<Group*> by_row_;
  absl::flat_hash_map<const Constraints*, Tolerator> tolerators_;
  /// Those whose count of pods has been 0 since the last review.
  absl::flat_hash_set<const Constraints*> unreviewed_;
};

}  // namespace troupe
