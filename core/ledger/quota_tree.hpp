#pragma once

#include <deque>

#include <absl/container/flat_hash_map.h>

#include "core/config/quota_args.hpp"
#include "core/ledger/object_store.hpp"
#include "core/ledger/quota_resource.hpp"

namespace troupe {

struct QuotaNode {
  std::string name;
  /// A built-in quota that has no object has a stand-in without a namespace.
  Shared<Quota> object;
  /// Null for a tree's top and for a detached quota.
  QuotaNode* parent = nullptr;
  std::vector<QuotaNode*> children;
  std::size_t depth = 0;
  bool attached = false;
  bool lends = true;
  /// Empty for the default tree.
  std::string tree;
  /// The profile whose node selector restricts this quota's pods, or null.
  const QuotaProfile* profile = nullptr;
  /// By resource.
  std::vector<QuotaResource> dimensions;
  /// What is wrong with its place in the tree.
  std::vector<std::string> faults;

  std::int32_t pods = 0;
  /// Of its own pods.
  std::int32_t assigned = 0;
  std::int32_t leaving = 0;
  /// How many of its assigned, preemptible pods have each priority.
  std::map<std::int32_t, std::int32_t> preemptible;

  bool has_object() const { return !object->ns.empty(); }
  bool is_parent() const { return !children.empty() || object->spec.says(quota_key::is_parent); }
  bool is_top() const { return attached && !parent; }
  std::string parent_name() const { return parent ? parent->name : std::string{attached ? "" : object->spec.parent()}; }

  /// `read` gives one dimension's amount.
  template <class Read>
  Amounts amounts(Read read) const {
    Amounts list;
    for (const auto& dimension : dimensions) list[dimension.resource] = saturated(std::invoke(read, dimension));
    return list;
  }
};

/// The quota hierarchy, built with no pods counted. It is rebuilt whenever a quota changes.
class QuotaTree {
 public:
  /// The store's profiles must outlive it.
  QuotaTree(const ObjectStore& store, const QuotaArgs& args);
  QuotaTree(const QuotaTree&) = delete;
  QuotaTree& operator=(const QuotaTree&) = delete;

  /// Null if the pod is in no quota.
  QuotaNode* home_of(const Pod& pod) const;

  /// Null if there is none.
  QuotaNode* find(std::string_view name) const;

  /// The root and the other built-in quotas, and then the rest, oldest first.
  const std::deque<QuotaNode>& nodes() const { return nodes_; }

  /// The quotas right under a tree's top, and the detached ones. Built-in quotas without pods are left out.
  std::vector<const QuotaNode*> uppermost() const;

  /// ElasticQuotas that are ignored because an older one has the same name.
  const std::vector<Shared<Quota>>& duplicates() const { return duplicates_; }

  void add_allocatable(const Amounts& allocatable, int sign);

 private:
  void add(const Shared<Quota>& quota);
  QuotaNode& top_of(const std::string& tree);
  std::vector<QuotaNode*> link();
  static void detach(QuotaNode& node);
  void add_dimensions(QuotaNode& node) const;
  void add_totals();

  const QuotaArgs& args_;
  bool has_trees_;
  std::deque<QuotaNode> nodes_;
  /// The roots of the trees other than the default one.
  std::map<std::string, QuotaNode> tops_;
  /// Each key points into its node.
  absl::flat_hash_map<std::string_view, QuotaNode*> by_name_;
  absl::flat_hash_map<std::string, QuotaNode*> by_namespace_;
  std::vector<Shared<Quota>> duplicates_;
};

/// The quota that troupe creates under a built-in name.
QuotaSpec built_in_spec(std::string_view name, const QuotaArgs& args);

}  // namespace troupe
