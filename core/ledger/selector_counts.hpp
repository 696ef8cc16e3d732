#pragma once

#include <list>

#include "core/ledger/node_table.hpp"
#include "core/ledger/object_store.hpp"
#include "core/model/counting.hpp"

namespace troupe {

/// How many pods of some sort each row holds. Rows with none are left out.
using RowCounts = absl::flat_hash_map<NodeId, std::int32_t>;

/// A set of placed pods: those that match all the terms, of which only the selectors and namespaces are read.
struct PodQuery {
  /// The namespace of the pod that asks.
  std::string home;
  std::vector<PodTerm> terms;
  bool skip_terminating = false;

  bool operator==(const PodQuery&) const = default;
};

/// Counts the placed pods that selectors pick. A count is made from a label index when it is first asked for, and
/// from then on follows each pod that comes or goes, so no placement walks the pods.
class SelectorCounts {
 public:
  static constexpr std::size_t capacity = 4096;

  /// The references must outlive it.
  SelectorCounts(const NodeTable& nodes, const ObjectStore& store) : nodes_{nodes}, store_{store} {}

  /// `change` is +1 once the pod is on the row, and -1 when it leaves.
  void count(const Pod& pod, NodeId row, std::int32_t change);

  /// Drops the counts that rest on namespaces' labels.
  void namespaces_changed();

  /// Valid until the next call of anything here.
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
