#pragma once

#include <functional>

#include <absl/container/node_hash_map.h>

#include "core/planning/domain_room.hpp"

namespace troupe {

/// By domain of any tier, how many of a gang's members are in it.
using UsedDomains = absl::flat_hash_map<DomainId, std::int32_t>;

/// Finds the best nodes for alike members, as a knapsack over the tree. A cost is a row of numbers that add up and are
/// compared in order: slices that are short, pods evicted, slices not whole from the nodes up, domains used from the
/// widest down, their room from the nodes up, and the nodes' scores.
class SpanSearch {
 public:
  /// For a node, how many pods must go for 1, 2, ... members to fit.
  using Evictions = std::function<std::span<const std::int32_t>(DomainId node)>;
  using Cost = absl::InlinedVector<std::int64_t, 16>;

  /// The references must outlive it, and not change meanwhile.
  SpanSearch(DomainRoom& room, SpanShape shape, const UsedDomains& used, DomainId within, Evictions evictions = {});

  /// Of all members in that domain. Nothing if they do not fit.
  std::optional<Cost> cost_in(DomainId domain);
  static std::int64_t evicted_in(const Cost& cost) { return cost[evicted_at]; }
  static void set_evicted(Cost& cost, std::int64_t pods) { cost[evicted_at] = pods; }

  /// For a domain that they fit, a node for each member in turn. Each slice, and as far as may be each domain, gets
  /// one run.
  std::vector<DomainId> nodes_in(DomainId domain);

 private:
  static constexpr std::size_t short_slices_at = 0;
  static constexpr std::size_t evicted_at = 1;

  class Merge;

  void tighten(DomainId within);
  void add_use(DomainId domain, std::int64_t count, std::int64_t* cost) const;
  bool add_price(DomainId domain, std::int32_t count, std::int64_t* cost) const;
  bool is_round(DomainId node, std::int32_t count) const;
  std::vector<DomainId> useful_children(DomainId domain) const;
  void fill_for_node(DomainId node, SpanTable& table) const;
  const SpanTable& table_of(DomainId domain);
  void deal(DomainId domain, std::int32_t count, std::vector<DomainId>& nodes);
  std::vector<DomainId> in_slices(std::span<const DomainId> nodes, std::span<const SpanShape::Slice> slices) const;

  DomainRoom& room_;
  const DomainTree& tree_;
  SpanShape shape_;
  const UsedDomains& used_;
  Evictions evictions_;

  /// Where the cost's counts of domains begin, and its length.
  std::size_t span_at_;
  std::size_t width_;

  /// Null with evictions.
  std::vector<std::vector<SpanTable>>* kept_ = nullptr;
  /// Of domains whose tables hold only for this gang.
  absl::node_hash_map<DomainId, SpanTable> own_;
  SpanTable of_node_;
};

}  // namespace troupe
