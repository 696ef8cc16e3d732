#pragma once

#include <iosfwd>
#include <vector>

#include "adapters/memory/embedded_cluster.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

/// What became of the pods that were unbound in the input.
struct Report {
  struct Row {
    /// The pod's final state.
    const Pod* pod = nullptr;
    /// Why it has no node.
    std::string_view message;
    /// Null unless asked for and the pod was tried.
    const Explanation* explanation = nullptr;
  };

  std::vector<Row> pods;
  std::span<const Eviction> evicted;
  std::size_t bound = 0;
  bool explained = false;
  const ObjectCache* objects = nullptr;
  /// The final state, if it has Queues or quotas. Otherwise it is empty.
  const Ledger* ledger = nullptr;

  /// The report holds pointers into `cluster`.
  static Report of(const std::vector<Shared<Pod>>& unbound, const EmbeddedCluster& cluster, const Ledger& ledger,
                   bool explained);

  std::size_t pending() const { return pods.size() - bound; }
};

void print_json(const Report& report, std::ostream& out);
void print_table(const Report& report, std::ostream& out);

}  // namespace troupe
