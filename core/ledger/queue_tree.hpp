#pragma once

#include <map>
#include <set>

#include <absl/container/flat_hash_set.h>

#include "core/ledger/resources.hpp"
#include "core/model/queues.hpp"

namespace troupe {

struct Gang;

/// Amounts for only some resources.
using Bounds = std::map<ResourceId, std::int64_t>;

/// A Queue, or a name that gangs use and no Queue has.
struct QueueNode {
  std::string name;
  /// Blank if there is none.
  Shared<Queue> object;

  // Its place and its limits, made consistent.
  QueueNode* parent = nullptr;
  std::vector<QueueNode*> children;
  std::size_t depth = 0;
  Bounds capability;
  Bounds deserved;
  Resources guarantee;
  /// What had to be fixed, or empty.
  std::string fault;

  // Its own gangs.
  std::size_t gangs = 0;
  /// Its PodGroups, by GangPhase.
  std::array<std::int32_t, gang_phase_names.size()> phases{};
  /// Those with placed members, and how many of them have each priority.
  absl::flat_hash_set<const Gang*> occupants;
  std::map<std::int32_t, std::int32_t> priorities;
  /// PodGroups that wait to be admitted, and by priority the `minResources` of those that are.
  absl::flat_hash_set<const Gang*> applicants;
  std::map<std::int32_t, Resources> admitted;
  /// Changes whenever its own gangs do.
  std::uint64_t stamp = 0;
  Resources own_placed;
  Resources own_used;
  Resources own_waiting;
  /// What the shares were last worked out from.
  Resources own_demand;

  // Its subtree.
  /// Of placed and nominated members.
  Resources used;
  /// Its own use, and what its children hold: the larger of this and the guarantee is what it holds itself.
  Resources committed;
  /// `committed`, were no pod placed.
  Resources committed_when_empty;
  Resources demand;
  Resources fair;

  bool exists() const { return !object->name.empty(); }
  /// Why nothing may be placed in it, or empty.
  std::string obstacle() const;
  Fraction ratio() const { return Fraction::largest(used, fair); }
  /// Whether the resource governs, here, a pod that requests `shape`.
  bool governs(ResourceId id, const Resources& shape) const;
  Resources placed_in_subtree() const;
};

/// The limits that some resources would pass.
struct Excess {
  std::set<ResourceId> resources;
  /// One is a Queue's capability, which more nodes would not raise.
  bool capped = false;

  bool any() const { return !resources.empty(); }
  void merge(const Excess& other) {
    resources.insert(other.resources.begin(), other.resources.end());
    capped |= other.capped;
  }
};

/// The hierarchy of Queues, with what each holds and its fair share.
class QueueTree {
 public:
  QueueTree() : root_{&node(std::string{root_queue})} {}
  QueueTree(const QueueTree&) = delete;
  QueueTree& operator=(const QueueTree&) = delete;

  /// Returns whether scheduling can see a difference.
  bool put(const Shared<Queue>& queue);
  void remove(const std::string& name);
  /// Made if need be. It lasts while it has an object or gangs.
  QueueNode& node(const std::string& name);
  void drop_if_unused(const std::string& name);

  void add_used(QueueNode& queue, const Resources& resources, int sign);
  /// Counts against the limits, and not as use.
  void add_reserved(const std::string& queue, const Resources& resources, int sign) {
    commit(nodes_.at(queue), resources, sign);
  }
  /// What nodes offer less what pods in no queue take.
  void add_to_total(const Resources& resources, int sign) { total_.add(resources, sign); }
  void add_allocatable(const Resources& resources, int sign);

  /// Links the nodes after Queues have changed. All below needs it.
  void update_shape();
  /// Works out `demand` and `fair` if they are out of date.
  void update_shares();

  const std::map<std::string, QueueNode>& nodes() const { return nodes_; }
  const QueueNode& root() const { return *root_; }
  const Resources& total() const { return total_; }
  std::uint64_t shape_version() const { return shape_version_; }
  ResourceNames& names() const { return names_; }

  /// `from` is the use to add them to.
  Excess excess(const QueueNode& queue, const Resources& resources,
                Resources QueueNode::* from = &QueueNode::committed) const;
  /// Whether, as things are, a limit above the queue is passed in one of these resources.
  bool is_over_limits(const QueueNode& queue, const Resources& resources) const;
  /// The most that the queue's admitted gangs may need, given a cluster of that size.
  Int128 ceiling(const QueueNode& queue, ResourceId id, Int128 total) const;

 private:
  static void commit(QueueNode& queue, const Resources& resources, int sign);
  void link(QueueNode& queue);
  void read_limits(QueueNode& queue);
  void divide(QueueNode& parent) const;

  mutable ResourceNames names_;
  std::map<std::string, QueueNode> nodes_;
  bool shape_is_stale_ = true;
  bool shares_are_stale_ = true;
  QueueNode* root_;
  /// Parents before their children.
  std::vector<QueueNode*> top_down_;
  std::uint64_t shape_version_ = 0;
  Resources allocatable_;
  Resources total_;
  Resources total_shared_;
};

const QueueNode& common_ancestor(const QueueNode& a, const QueueNode& b);

}  // namespace troupe
