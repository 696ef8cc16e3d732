#include "core/planning/domain_room.hpp"

namespace troupe {
namespace {

constexpr std::size_t most_domain_rooms = 32;
/// For one DomainRoom, in numbers of 8 bytes.
constexpr std::size_t most_table_entries = 1U << 19U;

}  // namespace

DomainRoom::DomainRoom(Networks::Tree tree) : tree_{std::move(tree)}, scores_(tree_->size_of(0)) {
  for (int tier = 0; tier <= tree_->top(); ++tier) entries_.emplace_back(tree_->size_of(tier));
}

void DomainRoom::set(DomainId node, std::int64_t room, std::int64_t score) {
  const auto change = room - this->room(node);
  if (std::exchange(scores_[node.index], score) == score && change == 0) return;
  for (auto id = node; id.tier <= tree_->top(); id = tree_->parent(id)) {
    entries_[id.tier][id.index].room += change;
    ++entries_[id.tier][id.index].version;
  }
}

void DomainRoom::refresh(Engine& engine, const Profile& profile, const CycleState& state, Occupancy occupancy) {
  const auto& nodes = state.nodes();
  const NodeRoom each{profile, state, nodes.all(), occupancy};
  const auto totals = engine.totals(profile, state, each.allowed(), each.plan());
  auto nominated = nodes.existing(nodes.nominated());
  const bool is_all_stale = std::exchange(most_on_a_node_, each.most_on_a_node()) != each.most_on_a_node() ||
                            has_other_scores_ || !totals.others.empty();
  has_other_scores_ = !totals.others.empty();
  block_versions_.resize(nominated.block_count());
  allowed_.resize(nominated.block_count());
  nominated_.resize(nominated.block_count());

  for (std::size_t block = 0; block < block_versions_.size(); ++block) {
    const auto version = nodes.resources().version(block);
    const bool is_stale = std::exchange(block_versions_[block], version) != version || is_all_stale;
    const auto changed =
        (allowed_.block(block) ^ each.allowed().block(block)) | nominated_.block(block) | nominated.block(block);
    for_each_bit(block, is_stale ? nodes.all().block(block) : changed, [&](NodeId row) {
      const auto room = each.allowed().contains(row) ? each.on(row) : 0;
      set(tree_->find(row).value(), room, room > 0 ? totals.of(row) : 0);
    });
  }
  allowed_ = each.allowed();
  nominated_ = std::move(nominated);
}

std::vector<std::vector<SpanTable>>& DomainRoom::tables_for(const SpanShape& shape) {
  if (table_entries_ > most_table_entries) {
    tables_.clear();
    table_entries_ = 0;
  }
  auto& tables = tables_[shape];
  for (auto tier = static_cast<int>(tables.size()); tier <= tree_->top(); ++tier)
    table_entries_ += tables.emplace_back(tier == 0 ? 0 : tree_->size_of(tier)).size() * sizeof(SpanTable) / 8;
  return tables;
}

DomainRoom& DomainRooms::of(const Networks::Tree& tree, Engine& engine, const Profile& profile, const CycleState& state,
                            Occupancy occupancy) {
  const Key key{tree.get(),   profile.index(), state.pod.demand,
                state.yields, occupancy,       state.store().access().kubernetes_version};
  const auto known = std::ranges::find(by_recency_, key, &decltype(by_recency_)::value_type::first);
  if (known != by_recency_.end()) {
    by_recency_.splice(by_recency_.begin(), by_recency_, known);
  } else {
    if (by_recency_.size() == most_domain_rooms) by_recency_.pop_back();
    by_recency_.emplace_front(key, DomainRoom{tree});
  }
  auto& room = by_recency_.front().second;
  room.refresh(engine, profile, state, occupancy);
  return room;
}

}  // namespace troupe
