#pragma once

#include <list>
#include <map>

#include "core/placement/engine.hpp"
#include "core/planning/room_count.hpp"

namespace troupe {

/// How many alike members are to be placed, and how they must be cut up.
struct SpanShape {
  /// Each run of `size` members is to be close, and must lie in one domain of `tier`.
  struct Slice {
    std::int32_t size = 1;
    int tier = 0;

    auto operator<=>(const Slice&) const = default;
  };

  std::int32_t count = 0;
  /// The outermost first.
  std::vector<Slice> slices;

  auto operator<=>(const SpanShape&) const = default;
};

/// For one domain, the least cost of each number of members that it can take. See SpanSearch.
struct SpanTable {
  std::uint64_t version = 0;
  /// Ascending.
  std::vector<std::int32_t> counts;
  /// One row for each count.
  std::vector<std::int64_t> costs;
};

/// How many more pods of one demand each domain takes. A change to a node touches one path of the tree.
class DomainRoom {
 public:
  explicit DomainRoom(Networks::Tree tree);

  const DomainTree& tree() const { return *tree_; }
  std::int64_t room(DomainId id) const { return entries_[id.tier][id.index].room; }
  std::int64_t score(DomainId node) const { return scores_[node.index]; }
  /// Changes with the room or the score of any node in it.
  std::uint64_t version(DomainId id) const { return entries_[id.tier][id.index].version; }

  void refresh(Engine& engine, const Profile& profile, const CycleState& state, Occupancy occupancy);

  /// By tier and index, kept for the next gang of that shape.
  std::vector<std::vector<SpanTable>>& tables_for(const SpanShape& shape);
  void count_table(const SpanTable& table) { table_entries_ += table.costs.size(); }

 private:
  struct Entry {
    std::int64_t room = 0;
    std::uint64_t version = 1;
  };

  void set(DomainId node, std::int64_t room, std::int64_t score);

  Networks::Tree tree_;
  std::vector<std::vector<Entry>> entries_;
  std::vector<std::int64_t> scores_;

  // What the last refresh saw.
  std::vector<std::uint64_t> block_versions_;
  NodeSet allowed_;
  NodeSet nominated_;
  std::int64_t most_on_a_node_ = 0;
  bool has_other_scores_ = false;

  std::map<SpanShape, std::vector<std::vector<SpanTable>>> tables_;
  std::size_t table_entries_ = 0;
};

/// Keeps the DomainRooms of the most recent demands.
class DomainRooms {
 public:
  /// Up to date. It lasts until the next call.
  DomainRoom& of(const Networks::Tree& tree, Engine& engine, const Profile& profile, const CycleState& state,
                 Occupancy occupancy);

 private:
  using Key = std::tuple<const DomainTree*, std::size_t, Shared<Demand>, Yields, Occupancy, std::int32_t>;

  std::list<std::pair<Key, DomainRoom>> by_recency_;
};

}  // namespace troupe
