#pragma once

#include <list>

#include "core/ledger/node_table.hpp"
#include "core/ledger/object_store.hpp"
#include "core/model/counting.hpp"

namespace troupe {

/// A count for each node. Nodes with a count of zero are left out.
using RowCounts = absl::flat_hash_map<NodeId, std::int32_t>;

/// Selects the placed pods that match all the terms. Only the terms' selectors and namespaces are used.
struct PodQuery {
  /// The namespace of the pod being scheduled.
  std::string home;
  std::vector<PodTerm> terms;
  bool skip_terminating = false;

  bool operator==(const PodQuery&) const = default;
};

/// Counts, for each node, the placed pods that match a query. A count is built from a label index on first use and then
/// updated as pods come and go, so scheduling a pod never iterates over all pods.
class SelectorCounts {
 public:
  static constexpr std::size_t capacity = 4096;

  /// Both arguments must outlive this object.
  SelectorCounts(const NodeTable& nodes, const ObjectStore& store) : nodes_{nodes}, store_{store} {}

  /// `change` is +1 once the pod is on the row, and -1 when it leaves.
  void count(const Pod& pod, NodeId row, std::int32_t change);

  /// Drops the counts that depend on namespace labels.
  void namespaces_changed();

  /// The result is valid until the next call of any method.
  const RowCounts& tally(const PodQuery& query);

  bool matches(const PodQuery& query, const Pod& pod) const;

 private:
  struct Tally {
    PodQuery query;
    RowCounts counts;
  };
  using Tallies = std::list<Tally>;
  using Holders = absl::flat_hash_map<const Pod*, NodeId>;
  using ByValue = absl::flat_hash_map<std::string, Holders>;

  const ByValue& holders_of(const std::string& key);
  const Requirement* narrowest(const PodQuery& query);
  void drop(Tallies::iterator tally);

  const NodeTable& nodes_;
  const ObjectStore& store_;
  /// Only for the label keys that selectors have used.
  absl::flat_hash_map<std::string, ByValue> by_label_;
  Tallies by_recency_;
  absl::flat_hash_map<PodQuery, Tallies::iterator> by_query_;
  SelectorIndex<Tally> by_anchor_;
};

}  // namespace troupe
