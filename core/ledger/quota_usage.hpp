#pragma once

#include <functional>
#include <optional>

#include "core/ledger/changes.hpp"
#include "core/ledger/pod_record.hpp"
#include "core/ledger/quota_tree.hpp"

namespace troupe {

inline bool is_pinned(const Pod& pod) {
  const auto* preemptible = pod.labels->find(quota_key::preemptible);
  return preemptible && *preemptible == "false";
}

/// What each quota uses, updated per pod. A change to a quota clears it, and the ledger recounts all pods before the
/// next read.
class QuotaUsage {
 public:
  /// The store must outlive it.
  QuotaUsage(const ObjectStore& store, QuotaArgs args) : store_{store}, args_{std::move(args)} {}

  const QuotaArgs& args() const { return args_; }

  /// Null while quotas are off.
  const QuotaTree* tree() const { return tree_ ? &*tree_ : nullptr; }
  /// Like `tree`, but also null while Koordinator's scheduler manages the quotas.
  const QuotaTree* own_tree() const { return store_.is_yielded(Kind::quota) ? nullptr : tree(); }

  /// Null if the pod is in no quota, or no longer counts.
  const QuotaNode* home_of(const Pod& pod) const { return counted_in(pod); }

  /// The least that the pod is charged.
  std::int64_t amount_of(const Pod& pod, std::string_view resource) const {
    return amount_of(pod, pod.demand->least(), resource);
  }
  /// Has the pod's quota ask for `charge` in place of the pod's demand, or with -1 no longer.
  void count_as_request(const Pod& pod, const Amounts& charge, int change) const;

  /// Whether the quota's limit is its runtime rather than its `max`.
  bool has_runtime(const QuotaNode& quota) const { return args_.has_runtime && !is_built_in_quota(quota.name); }

  Int128 limit_of(const QuotaNode& quota, const QuotaResource& dimension) const {
    return has_runtime(quota) ? dimension.runtime() : dimension.max;
  }

  /// Changes whenever the tree is built anew.
  std::uint64_t generation() const { return generation_; }

  /// Whether a QuotasForEviction is in scope.
  bool is_planning_evictions() const { return planners_ > 0; }

  // The rest is for the ledger. `change` is +1 to count, and -1 with the same arguments to take out again.

  /// Either may be null.
  void replace_request(const Pod* before, const Pod* after, Changes& changes);
  void count_request(const Pod& pod, int change);
  void count_assigned(const PodRecord& record, int change);
  void count_nominee(const Pod& pod, int change);
  void count_reserved(const Pod& pod, Tally QuotaResource::* part, int change);
  void count(const Amounts& allocatable, int change);

  /// Call after the store applies a change.
  void observe(const ObjectChange& change, const Object* before, Changes& changes);

  /// Terminating pods that are past their grace period at `date` stop counting.
  void set_date(WallTime date, Changes& changes);

  void forget(Changes& changes);

  /// True if it built a new tree. The caller must then recount all nodes and pods.
  bool rebuild();

 private:
  friend class QuotasForEviction;

  bool is_on() const { return !store_.is_absent(Kind::quota) && !store_.is_hidden(Kind::quota); }
  QuotaNode* counted_in(const Pod& pod) const;

  /// Returns the pod's quota.
  template <class Add>
  QuotaNode* for_each_dimension(const Pod& pod, const Amounts& amounts, int change, Add add) const;
  std::int64_t amount_of(const Pod& pod, const Amounts& amounts, std::string_view resource) const {
    return amounts.get(resource) - (args_.ignores_overhead ? pod.demand->overhead.get(resource) : 0);
  }

  const ObjectStore& store_;
  QuotaArgs args_;
  std::optional<QuotaTree> tree_;
  WallTime date_;
  std::uint64_t generation_ = 0;
  mutable int planners_ = 0;
};

/// While in scope, quotas admit as a plan to evict must expect them to. Terminating pods count as gone, and no pod may
/// pass its runtime. Removing a built-in quota's pods raises no other quota's runtime: such pods are recreated at once,
/// and the preemptor would then be evicted for exceeding it.
class QuotasForEviction {
 public:
  explicit QuotasForEviction(const QuotaUsage& usage) : usage_{usage} { hold(+1); }
  QuotasForEviction(const QuotasForEviction&) = delete;
  QuotasForEviction& operator=(const QuotasForEviction&) = delete;
  ~QuotasForEviction() { hold(-1); }

 private:
  void hold(int change) const {
    if (!usage_.tree()) return;
    usage_.planners_ += change;
    for (const auto& dimension : usage_.tree()->nodes().front().dimensions) dimension.hold(change > 0);
  }

  const QuotaUsage& usage_;
};

}  // namespace troupe
