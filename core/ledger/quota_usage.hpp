#pragma once

#include <functional>
#include <optional>

#include "core/ledger/changes.hpp"
#include "core/ledger/quota_tree.hpp"

namespace troupe {

inline bool is_pinned(const Pod& pod) {
  const auto* preemptible = pod.labels->find(quota_key::preemptible);
  return preemptible && *preemptible == "false";
}

/// What each quota uses. It follows each pod. When a quota changes it forgets everything, and the ledger
/// counts the pods again before it is next read.
class QuotaUsage {
 public:
  /// The store must outlive it.
  QuotaUsage(const ObjectStore& store, QuotaArgs args) : store_{store}, args_{std::move(args)} {}

  const QuotaArgs& args() const { return args_; }

  /// Null while quotas are off.
  const QuotaTree* tree() const { return tree_ ? &*tree_ : nullptr; }
  /// Null also while the quota objects are Koordinator's to write and to enforce.
  const QuotaTree* own_tree() const { return store_.is_yielded(Kind::quota) ? nullptr : tree(); }

  /// Null if the pod is in no quota, or no longer counts.
  const QuotaNode* home_of(const Pod& pod) const { return counted_in(pod); }

  std::int64_t amount_of(const Pod& pod, std::string_view resource) const {
    return pod.demand->requests.get(resource) - (args_.ignores_overhead ? pod.demand->overhead.get(resource) : 0);
  }

  /// Whether the quota is held to a runtime, and not to its maximum.
  bool has_runtime(const QuotaNode& quota) const { return args_.has_runtime && !is_built_in_quota(quota.name); }

  Int128 limit_of(const QuotaNode& quota, const QuotaResource& dimension) const {
    return has_runtime(quota) ? dimension.runtime() : dimension.max;
  }

  /// Changes whenever the tree is built anew.
  std::uint64_t generation() const { return generation_; }

  // The rest is for the ledger. `change` is +1 to count, and -1 with the same arguments to take out again.

  /// Either may be null.
  void replace_request(const Pod* before, const Pod* after, Changes& changes);
  void count_request(const Pod& pod, int change);
  void count_assigned(const Pod& pod, int change);
  void count_nominee(const Pod& pod, int change);
  void count_reserved(const Pod& pod, int change);
  void count(const Node& node, int change);

  /// For a change that the store has just taken.
  void observe(const ObjectChange& change, const Object* before, Changes& changes);

  /// Pods that linger by then no longer count.
  void set_date(WallTime date, Changes& changes);
  WallTime date() const { return date_; }

  void forget(Changes& changes);

  /// True if it has built a tree, in which all must now be counted.
  bool rebuild();

 private:
  bool is_on() const { return !store_.is_absent(Kind::quota) && !store_.is_hidden(Kind::quota); }
  QuotaNode* counted_in(const Pod& pod) const;

  /// Returns the pod's quota.
  template <class Add>
  QuotaNode* for_each_dimension(const Pod& pod, int change, Add add);

  const ObjectStore& store_;
  QuotaArgs args_;
  std::optional<QuotaTree> tree_;
  WallTime date_;
  std::uint64_t generation_ = 0;
};

/// While it lives, removing a built-in quota's pods raises no runtime. No eviction may count on that: such pods come
/// straight back, and the pod that they made way for would be revoked.
class RuntimeHold {
 public:
  explicit RuntimeHold(const QuotaUsage& usage) : tree_{usage.tree()} { hold(true); }
  RuntimeHold(const RuntimeHold&) = delete;
  RuntimeHold& operator=(const RuntimeHold&) = delete;
  ~RuntimeHold() { hold(false); }

 private:
  void hold(bool is_held) const {
    if (!tree_) return;
    for (const auto& dimension : tree_->nodes().front().dimensions) dimension.hold(is_held);
  }

  const QuotaTree* tree_;
};

}  // namespace troupe
