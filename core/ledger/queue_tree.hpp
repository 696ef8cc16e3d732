#pragma once

#include <map>
#include <set>

#include <absl/container/flat_hash_set.h>

#include "core/ledger/over_limit.hpp"
#include "core/model/queues.hpp"

namespace troupe {

struct Gang;

/// Amounts for only some resources.
using Bounds = std::map<ResourceId, std::int64_t>;

/// A Queue, or a name that gangs use and no Queue has.
struct QueueNode {
  std::string name;
  /// Empty if no Queue has this name.
  Shared<Queue> object;

  // Its place in the tree and its limits, corrected where the spec contradicts itself.
  QueueNode* parent = nullptr;
  std::vector<QueueNode*> children;
  std::size_t depth = 0;
  Bounds capability;
  Bounds deserved;
  Resources guarantee;
  /// What was wrong with the spec and has been corrected, or empty.
  std::string fault;

  // Its own workloads.
  std::size_t workloads = 0;
  /// Its PodGroups, by GangPhase.
  std::array<std::int32_t, gang_phase_names.size()> phases{};
  /// How many workloads with placed pods have each priority.
  std::map<std::int32_t, std::int32_t> priorities;
  /// PodGroups waiting for admission, and the summed `minResources` of admitted ones by priority.
  absl::flat_hash_set<const Gang*> applicants;
  std::map<std::int32_t, Resources> admitted;
  /// Changes whenever its own gangs do.
  std::uint64_t stamp = 0;
  Resources own_placed;
  Resources own_used;
  Resources own_waiting;
  /// The demand that the fair shares were last computed from.
  Resources own_demand;

  // Its subtree.
  /// Of placed and nominated members.
  Resources used;
  /// Own usage plus, for each child, the larger of its `committed` and its guarantee.
  Resources committed;
  /// What `committed` would be with no pods placed.
  Resources committed_when_empty;
  Resources demand;
  Resources fair;

  bool exists() const { return !object->name.empty(); }
  /// Why nothing may be placed in it, or empty.
  std::string obstacle() const;
  Fraction ratio() const { return Fraction::largest(used, fair); }
  /// Whether the queue's share of the resource limits a pod that requests `shape`. If `deserved` names any resource
  /// that the pod requests, only the named ones do.
  bool governs(ResourceId id, const Resources& shape) const;
  Resources placed_in_subtree() const;
};

/// The hierarchy of Queues, with what each holds and its fair share.
class QueueTree {
 public:
  QueueTree() : root_{&node(std::string{root_queue})} {}
  QueueTree(const QueueTree&) = delete;
  QueueTree& operator=(const QueueTree&) = delete;

  /// Returns whether the change affects scheduling.
  bool put(const Shared<Queue>& queue);
  void remove(const std::string& name);
  /// Creates the node if needed. It lives while it has a Queue or workloads.
  QueueNode& node(const std::string& name);
  void drop_if_unused(const std::string& name);

  void add_used(QueueNode& queue, const Resources& resources, int sign);
  /// Records the reservation, which only counts in a `check` with `with_reservation`.
  void reserve(std::string queue, Resources resources) { reserved_ = {std::move(queue), std::move(resources)}; }
  /// The total is the nodes' allocatable minus the requests of pods outside any queue.
  void add_to_total(const Resources& resources, int sign) { total_.add(resources, sign); }
  void add_allocatable(const Resources& resources, int sign);

  /// Links the nodes after Queues have changed. The methods below need that done.
  void update_shape();
  /// Works out `demand` and `fair` if they are out of date.
  void update_shares();

  const std::map<std::string, QueueNode>& nodes() const { return nodes_; }
  const QueueNode& root() const { return *root_; }
  const Resources& total() const { return total_; }
  const Resources& allocatable() const { return allocatable_; }
  std::uint64_t shape_version() const { return shape_version_; }
  ResourceNames& names() const { return names_; }

  /// The usage that `check` adds the requested resources to.
  enum class Basis : std::uint8_t { usage, usage_that_includes_them, empty_cluster };
  std::optional<OverLimit> check(const QueueNode& queue, const Resources& requested, Basis basis = Basis::usage,
                                 bool with_reservation = false) const;

 private:
  static void commit(QueueNode& queue, const Resources& resources, int sign);
  Int128 reserved_in(const QueueNode& queue, ResourceId id) const;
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
  std::pair<std::string, Resources> reserved_;
};

const QueueNode& common_ancestor(const QueueNode& a, const QueueNode& b);
const QueueNode& child_towards(const QueueNode& ancestor, const QueueNode& leaf);

}  // namespace troupe
