#pragma once

#include <iosfwd>
#include <vector>

#include "adapters/memory/embedded_cluster.hpp"
#include "core/explain/forecast.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

/// What became of the pods that were unbound in the input.
struct Report {
  struct Row {
    /// The pod's final state.
    const Pod* pod = nullptr;
    /// Why it has no node.
    std::string message;
    /// Null unless asked for and the pod was tried.
    const Explanation* explanation = nullptr;
    /// Null unless it waits, and something tells until when.
    const StartEstimate* start = nullptr;
    /// Empty unless it is bound.
    std::vector<const ResourceClaim*> claims;
  };

  std::vector<Row> pods;
  std::span<const Eviction> evicted;
  std::size_t bound = 0;
  bool explained = false;
  /// The date of the input.
  WallTime now;
  /// See Inventory.
  std::map<std::string, std::size_t> skipped_kinds;

  /// The final state, if it has gangs, Queues or quotas. Otherwise it is empty.
  const Ledger* ledger = nullptr;

  /// The report holds pointers into `cluster`.
  static Report of(const std::vector<Shared<Pod>>& unbound, const EmbeddedCluster& cluster, const Ledger& ledger,
                   bool explained);

  /// The forecast must outlive the report.
  void add_starts(const Forecast& forecast, WallTime date) {
    now = date;
    for (auto& row : pods) row.start = row.pod->node.empty() ? forecast.start_of(row.pod->uid) : nullptr;
  }

  std::size_t pending() const { return pods.size() - bound; }
};

/// The member `evicted` of a JSON report.
void append_evictions(std::string& json, std::span<const Eviction> evictions);

void print_json(const Report& report, std::ostream& out);
void print_table(const Report& report, std::ostream& out);

}  // namespace troupe
