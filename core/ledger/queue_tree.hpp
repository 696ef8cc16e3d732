#pragma once

#include <map>
#include <set>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/ledger/over_limit.hpp"
#include "core/ledger/yields.hpp"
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
  Resources guarantee_of_children;
  /// The nearest of it and its ancestors that has an affinity, or null.
  const QueueNode* confined_by = nullptr;
  /// Its own or its nearest ancestor's.
  std::optional<Duration> max_wait;
  /// 0 unless its parent has a half-life. See PastShares.
  double past_share = 0;
  bool is_too_deep = false;
  /// What was wrong with the spec and has been corrected, or empty.
  std::string fault;

  // Its own workloads.
  std::size_t workloads = 0;
  /// Its PodGroups, by GangPhase.
  std::array<std::int32_t, gang_phase_names.size()> phases{};
  /// How many workloads with placed pods have each priority.
  std::map<std::int32_t, std::int32_t> priorities;
  /// PodGroups that wait for admission, and admitted ones with `minResources` that have not started.
  absl::flat_hash_set<const Gang*> applicants;
  absl::flat_hash_set<const Gang*> unstarted;
  /// The summed `minResources` of admitted PodGroups, by priority.
  std::map<std::int32_t, Resources> admitted;
  Resources own_placed;
  Resources own_used;
  Resources own_still_needed;
  /// By namespace.
  absl::flat_hash_map<std::string, Resources> own_waiting;

  // Its subtree.
  /// Of placed and nominated members.
  Resources used;
  /// Own usage plus, for each child, the larger of its `committed` and its guarantee.
  Resources committed;
  /// What `committed` would be with no pods placed.
  Resources committed_when_empty;
  /// What started gangs lack of their `minResources`.
  Resources still_needed;

  // As of the last `update_shares`.
  Resources own_demand;
  Resources uncut_demand;
  Resources demand;
  Resources fair;
  /// `fair`, less all that its children ask for.
  Resources unasked;
  /// Its ratio if other queues could reclaim from it, and otherwise 0.
  float donor_ratio = 0;
  /// How many such queues its subtree has.
  std::int32_t donors = 0;
  /// Its own pods have changed since.
  bool is_touched = false;

  bool exists() const { return !object->name.empty(); }
  /// Why nothing may be placed in it, or empty.
  std::string obstacle() const;
  /// The nearest of it and its ancestors that takes no workloads from the namespace, or null.
  const QueueNode* closed_to(const std::string& ns) const;
  Fraction ratio() const { return Fraction::largest(used, fair); }
  /// Whether the queue's share of the resource limits a pod that requests `shape`. If `deserved` names any resource
  /// that the pod requests, only the named ones do.
  bool governs(ResourceId id, const Resources& shape) const;
  /// What it holds with that much in use: a guarantee is never lent.
  Int128 held(ResourceId id, Int128 in_use) const { return std::max(guarantee[id], in_use); }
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
  void add_waiting(QueueNode& queue, const std::string& ns, const Resources& resources, int sign);
  void add_still_needed(QueueNode& queue, const Resources& resources, int sign) const;
  /// Records the reservation, which only counts in a `check` that yields to it. `awaited` is what each queue is
  /// expected to free before its start, with null for the pods in no queue.
  void reserve(const QueueNode* queue, Resources resources, const absl::flat_hash_map<QueueNode*, Resources>& awaited);
  /// The total is the usable nodes' allocatable minus the requests of pods outside any queue.
  void add_to_total(const Resources& resources, int sign) { total_.add(resources, sign); }
  void add_allocatable(const Resources& resources, int sign);

  /// Call before the first Queue is added.
  void set_default_max_wait(std::optional<Duration> max_wait) { default_max_wait_ = max_wait; }
  /// See `step_of`.
  void set_split(std::set<std::string> resources) {
    split_ = std::move(resources);
    shape_is_stale_ = true;
  }
  void set_past_shares(FlatMap<double> shares);
  const FlatMap<double>& past_shares() const { return past_shares_; }

  /// Links the nodes after Queues have changed. The methods below need that done.
  void update_shape();
  /// Brings `demand` and `fair` up to date. Returns the queues whose own use or whose share may have changed.
  std::vector<const QueueNode*> update_shares();

  /// What the queue's share would be if it asked for that much more.
  Int128 fair_with(const QueueNode& queue, ResourceId id, Int128 more) const;

  const std::map<std::string, QueueNode>& nodes() const { return nodes_; }
  const QueueNode& root() const { return *root_; }
  const Resources& total() const { return total_; }
  const Resources& allocatable() const { return allocatable_; }
  std::uint64_t shape_version() const { return shape_version_; }
  bool has_affinities() const { return has_affinities_; }
  ResourceNames& names() const { return names_; }

  /// The usage that `check` adds the requested resources to.
  enum class Basis : std::uint8_t { usage, usage_that_includes_them, usage_and_still_needed, empty_cluster };
  std::optional<OverLimit> check(const QueueNode& queue, const Resources& requested, Basis basis = Basis::usage,
                                 Yields yields = Yields::to_nominees) const;

 private:
  static void commit(QueueNode& queue, const Resources& resources, int sign);
  Int128 reserved_in(const QueueNode& queue, ResourceId id, Yields yields) const;
  bool is_left_to_the_allocator(ResourceId id) const;
  void link(QueueNode& queue);
  void read_limits(QueueNode& queue);
  void cut_off_at_most_depth();
  void touch(QueueNode& queue);

  // In queue_shares.cpp.
  using Dividers = std::set<std::pair<std::size_t, QueueNode*>>;
  void update_demand(QueueNode& queue, Dividers& dividers) const;
  void divide(QueueNode& parent, std::vector<QueueNode*>& changed, Dividers& dividers) const;
  static void review_donor(QueueNode& queue);

  mutable ResourceNames names_;
  std::map<std::string, QueueNode> nodes_;
  bool shape_is_stale_ = true;
  QueueNode* root_;
  /// Parents before their children.
  std::vector<QueueNode*> top_down_;
  std::vector<QueueNode*> touched_;
  std::uint64_t shape_version_ = 0;
  /// The shape that the shares were last worked out for.
  std::uint64_t shape_shared_ = 0;
  bool has_affinities_ = false;
  FlatMap<double> past_shares_;
  std::set<std::string> split_;
  std::optional<Duration> default_max_wait_;
  Resources allocatable_;
  Resources total_;
  std::pair<std::string, Resources> reserved_;
  /// By depth, how much less the holder's queue and its ancestors are expected to have committed by the reserved start.
  std::vector<Resources> awaited_;
};

const QueueNode& common_ancestor(const QueueNode& a, const QueueNode& b);
const QueueNode& child_towards(const QueueNode& ancestor, const QueueNode& leaf);

}  // namespace troupe
