#pragma once

#include "core/ledger/selector_counts.hpp"

namespace troupe {

/// Counts by row, added up for each domain of a topology.
class DomainSums {
 public:
  explicit DomainSums(const Topology& topology) : topology_{&topology}, sums_(topology.members.size()) {}

  /// Only rows of `among` count.
  void add(const RowCounts& counts, const NodeSet& among) {
    for (const auto& [row, count] : counts) {
      const auto domain = topology_->domain_of[row];
      if (domain == Topology::nowhere || !among.contains(row)) continue;
      if (sums_[domain] == 0) occupied_.push_back(domain);
      sums_[domain] += count;
    }
  }

  /// The domains whose sum is above 0.
  const std::vector<Topology::Domain>& occupied() const { return occupied_; }
  std::int64_t of(Topology::Domain domain) const { return sums_[domain]; }

 private:
  const Topology* topology_;
  std::vector<std::int32_t> sums_;
  std::vector<Topology::Domain> occupied_;
};

}  // namespace troupe
