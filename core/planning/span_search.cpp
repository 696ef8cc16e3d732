#include "core/planning/span_search.hpp"

#include <numeric>

namespace troupe {

/// The knapsack over one domain's children. Of its nodes, all but one can be taken to have a round number of members:
/// all that fit, or all the whole slices that do. So there are two layers: without that one node, and with it.
class SpanSearch::Merge {
 public:
  Merge(SpanSearch& search, DomainId domain, bool is_traced) : width_{search.width_}, most_{search.shape_.count} {
    if (!search.evictions_) most_ = static_cast<std::int32_t>(std::min<std::int64_t>(most_, search.room_.room(domain)));
    for (auto& layer : layers_) layer.has.resize(most_ + 1);
    layers_[0].costs.resize((most_ + 1) * width_);
    layers_[0].has[0] = 1;
    std::vector<std::uint8_t> is_round;
    for (const auto child : search.useful_children(domain)) {
      const auto& table = search.table_of(child);
      if (table.counts.empty()) continue;
      is_round.clear();
      for (const auto count : table.counts) is_round.push_back(child.tier > 0 || search.is_round(child, count) ? 1 : 0);
      add(table, is_round, is_traced ? &steps_.emplace_back(child) : nullptr);
    }
  }

  std::int32_t most() const { return most_; }

  /// Null if the children cannot take that many.
  const std::int64_t* best(std::int32_t count) const {
    const auto& layer = layers_.at(best_layer(count));
    return layer.has[count] != 0 ? &layer.costs[count * width_] : nullptr;
  }

  /// The children that take some of them, with how many.
  std::vector<std::pair<DomainId, std::int32_t>> split(std::int32_t count) const {
    std::vector<std::pair<DomainId, std::int32_t>> taken;
    auto layer = best_layer(count);
    for (const auto& [child, choices] : std::views::reverse(steps_)) {
      const auto& own = choices.at(layer);
      const auto choice = std::cmp_less(count, own.size()) ? own[count] : 0;
      if (choice == 0) continue;
      if (choice < 0) layer = 0;
      count -= taken.emplace_back(child, std::abs(choice)).second;
    }
    return taken;
  }

 private:
  struct Layer {
    std::vector<std::uint8_t> has;
    std::vector<std::int64_t> costs;
    /// No higher count has a cost.
    std::int32_t reach = 0;
  };

  struct Step {
    DomainId child;
    /// By layer and count, how many of those the child takes. Negative if that leads from the first layer.
    std::array<std::vector<std::int32_t>, 2> choices;
  };

  std::size_t best_layer(std::int32_t count) const {
    if (layers_[1].has[count] == 0 || layers_[0].has[count] == 0) return layers_[1].has[count];
    const auto row = [&](const Layer& layer) { return std::span{layer.costs}.subspan(count * width_, width_); };
    return std::ranges::lexicographical_compare(row(layers_[1]), row(layers_[0])) ? 1 : 0;
  }

  /// Whether the sum was better. On a tie the earlier children keep their members.
  bool offer(Layer& to, std::int32_t count, const std::int64_t* before, const std::int64_t* own) const {
    auto* best = &to.costs[count * width_];
    std::size_t i = 0;
    if (to.has[count] != 0) {
      while (i < width_ && before[i] + own[i] == best[i]) ++i;
      if (i == width_ || before[i] + own[i] > best[i]) return false;
    }
    for (; i < width_; ++i) best[i] = before[i] + own[i];
    to.has[count] = 1;
    to.reach = std::max(to.reach, count);
    return true;
  }

  void extend(std::size_t from, std::size_t to, const SpanTable& table, std::span<const std::uint8_t> is_round,
              Step* step) {
    std::vector<std::size_t> rows;
    for (std::size_t i = 0; i < table.counts.size(); ++i) {
      if ((is_round[i] != 0) == (from == to)) rows.push_back(i);
    }
    if (rows.empty()) return;
    auto& source = layers_.at(from);
    auto& target = layers_.at(to);
    target.costs.resize((most_ + 1) * width_);
    // Downwards, so that no count takes the child twice.
    for (auto had = source.reach; had >= 0; --had) {
      for (const auto row : source.has[had] != 0 ? std::span{rows} : std::span<std::size_t>{}) {
        const auto more = table.counts[row];
        if (had + more > most_) break;
        if (!offer(target, had + more, &source.costs[had * width_], &table.costs[row * width_]) || !step) continue;
        auto& choices = step->choices.at(to);
        choices.resize(std::max<std::size_t>(choices.size(), had + more + 1));
        choices[had + more] = from == to ? more : -more;
      }
    }
  }

  void add(const SpanTable& table, std::span<const std::uint8_t> is_round, Step* step) {
    if (layers_[1].reach > 0) extend(1, 1, table, is_round, step);
    extend(0, 1, table, is_round, step);
    extend(0, 0, table, is_round, step);
  }

  std::size_t width_;
  std::int32_t most_;
  std::array<Layer, 2> layers_;
  std::vector<Step> steps_;
};

SpanSearch::SpanSearch(DomainRoom& room, SpanShape shape, const UsedDomains& used, DomainId within, Evictions evictions)
    : room_{room},
      tree_{room.tree()},
      shape_{std::move(shape)},
      used_{used},
      evictions_{std::move(evictions)},
      span_at_{evicted_at + 1 + (shape_.slices.empty() ? 0 : tree_.top())},
      width_{span_at_ + (2 * static_cast<std::size_t>(tree_.top())) + 1} {
  if (evictions_) return;
  if (within.tier > 0) tighten(within);
  kept_ = &room.tables_for(shape_);
}

/// If every slice can have a node, the best placement gives each one. Saying so spares a large gang most of the search.
void SpanSearch::tighten(DomainId within) {
  constexpr std::int32_t large = 64;
  const auto& slices = shape_.slices;
  if (shape_.count <= large || slices.empty() || shape_.count % slices.back().size != 0 ||
      std::ranges::any_of(std::span{slices}.first(slices.size() - 1),
                          [&](auto outer) { return outer.tier < within.tier; }))
    return;
  std::int64_t whole = 0;
  for (const auto node : tree_.below(within, 0)) {
    if (tree_.is_outside(node) && room_.room(node) > 0) return;
    whole += room_.room(node) / slices.back().size;
  }
  if (whole * slices.back().size >= shape_.count) shape_.slices.back().tier = 0;
}

/// A domain that the gang uses already costs nothing more.
void SpanSearch::add_use(DomainId domain, std::int64_t count, std::int64_t* cost) const {
  const auto top = tree_.top();
  if (domain.tier == top || (!used_.empty() && used_.contains(domain))) return;
  ++cost[span_at_ + top - 1 - domain.tier];
  cost[span_at_ + top + domain.tier] += std::max(count, room_.room(domain));
}

/// False if the domain may not have that many.
bool SpanSearch::add_price(DomainId domain, std::int32_t count, std::int64_t* cost) const {
  if (domain.tier == tree_.top()) return true;
  for (const auto& [size, tier] : shape_.slices) {
    if (tier < tree_.top() && tree_.is_outside(domain)) return false;
    if (tier == domain.tier && count % size != 0) {
      if (count % size != shape_.count % size) return false;
      ++cost[short_slices_at];
    }
    cost[evicted_at + 1 + domain.tier] -= count / size;
  }
  add_use(domain, count, cost);
  return true;
}

bool SpanSearch::is_round(DomainId node, std::int32_t count) const {
  const auto room = room_.room(node);
  return evictions_ || count == room || std::ranges::any_of(shape_.slices, [&](const auto& slice) {
           return count == room - (room % slice.size) || slice.tier == 0;
         });
}

/// Of nodes with the same room only a few can be needed, and of those that hold all members only the tightest.
std::vector<DomainId> SpanSearch::useful_children(DomainId domain) const {
  std::vector<DomainId> useful;
  std::vector<std::tuple<std::int64_t, std::int64_t, DomainId>> unused;
  for (const auto child : tree_.children(domain)) {
    if (!evictions_ && room_.room(child) == 0) continue;
    if (child.tier > 0 || evictions_ || (!used_.empty() && used_.contains(child))) {
      useful.push_back(child);
    } else {
      unused.emplace_back(room_.room(child), -room_.score(child), child);
    }
  }
  std::ranges::sort(unused);
  std::int64_t last_room = 0;
  std::int64_t sure_to_hold = 0;
  for (const auto& [room, score, child] : unused) {
    if (std::exchange(last_room, room) != room) sure_to_hold = 0;
    if (sure_to_hold >= shape_.count) continue;
    useful.push_back(child);
    if (room >= shape_.count) break;
    // Whole slices fill more than half of a node.
    sure_to_hold += shape_.slices.empty() ? room : (room / 2) + 1;
  }
  std::ranges::sort(useful);
  return useful;
}

void SpanSearch::fill_for_node(DomainId node, SpanTable& table) const {
  const auto evicted = evictions_ ? evictions_(node) : std::span<const std::int32_t>{};
  const auto most = std::min<std::int64_t>(shape_.count, evictions_ ? std::ssize(evicted) : room_.room(node));
  table.counts.clear();
  table.costs.clear();
  for (std::int32_t count = 1; count <= most; ++count) {
    table.costs.resize((table.counts.size() + 1) * width_);
    const auto cost = std::span{table.costs}.last(width_);
    std::ranges::fill(cost, 0);
    if (!add_price(node, count, cost.data())) continue;
    if (evictions_) cost[evicted_at] = evicted[count - 1];
    cost.back() = -room_.score(node);
    table.counts.push_back(count);
  }
}

/// That of a node lasts until the next call.
const SpanTable& SpanSearch::table_of(DomainId domain) {
  if (domain.tier == 0) {
    fill_for_node(domain, of_node_);
    return of_node_;
  }
  const bool is_kept = kept_ && (used_.empty() || !used_.contains(domain));
  auto& table = is_kept ? (*kept_)[domain.tier][domain.index] : own_[domain];
  if (table.version == room_.version(domain)) return table;

  const Merge merge{*this, domain, false};
  const bool is_new = std::exchange(table.version, room_.version(domain)) == 0;
  table.counts.clear();
  table.costs.clear();
  for (std::int32_t count = 1; count <= merge.most(); ++count) {
    const auto* best = merge.best(count);
    if (!best) continue;
    table.costs.insert(table.costs.end(), best, best + width_);
    add_price(domain, count, std::span{table.costs}.last(width_).data())
        ? table.counts.push_back(count)
        : table.costs.resize(table.counts.size() * width_);
  }
  if (is_kept && is_new) room_.count_table(table);
  return table;
}

std::optional<SpanSearch::Cost> SpanSearch::cost_in(DomainId domain) {
  if (!evictions_ && room_.room(domain) < shape_.count) return std::nullopt;
  const auto& table = table_of(domain);
  if (table.counts.empty() || table.counts.back() != shape_.count) return std::nullopt;
  const auto row = std::span{table.costs}.subspan((table.counts.size() - 1) * width_, width_);
  // Only the last slice may be short.
  if (row[short_slices_at] > 1) return std::nullopt;
  Cost cost{row.begin(), row.end()};
  while (domain.tier < tree_.top()) add_use(domain = tree_.parent(domain), 0, cost.data());
  return cost;
}

/// Depth first: the child that takes more, then by name. One with the short slice goes last, as that slice does.
void SpanSearch::deal(DomainId domain, std::int32_t count, std::vector<DomainId>& nodes) {
  if (domain.tier == 0) {
    nodes.insert(nodes.end(), count, domain);
    return;
  }
  auto taken = Merge{*this, domain, true}.split(count);
  // Of nodes with the same room, the last by name is the one that is not filled.
  const auto partial = std::ranges::find_if(
      taken, [&](const auto& each) { return domain.tier == 1 && !is_round(each.first, each.second); });
  const auto last = std::find_if(taken.begin(), partial, [&](const auto& each) {
    return partial != taken.end() && room_.room(each.first) == room_.room(partial->first) &&
           each.second > partial->second;
  });
  if (last != partial) std::swap(last->second, partial->second);
  std::ranges::sort(taken, {}, [&](const auto& each) {
    const auto is_short = [&](const auto& slice) { return slice.tier < domain.tier && each.second % slice.size != 0; };
    return std::tuple{std::ranges::any_of(shape_.slices, is_short), -each.second, each.first};
  });
  for (const auto& [child, own] : taken) deal(child, own, nodes);
}

/// Orders the nodes so that as many slices as may be lie on one node, then in one domain of the next tier, and so on.
std::vector<DomainId> SpanSearch::in_slices(std::span<const DomainId> nodes,
                                            std::span<const SpanShape::Slice> slices) const {
  if (slices.empty()) return {nodes.begin(), nodes.end()};
  const std::size_t size = slices.front().size;
  // Both hold positions in `nodes`.
  std::vector<std::vector<std::size_t>> runs;
  std::vector<std::size_t> left(nodes.size());
  std::iota(left.begin(), left.end(), 0);
  for (int tier = 0; tier <= tree_.top(); ++tier) {
    std::vector<std::size_t> run;
    for (const auto position : std::exchange(left, {})) {
      if (!run.empty() && tree_.ancestor(nodes[run.back()], tier) != tree_.ancestor(nodes[position], tier))
        std::ranges::copy(std::exchange(run, {}), std::back_inserter(left));
      run.push_back(position);
      if (run.size() == size) runs.push_back(std::exchange(run, {}));
    }
    std::ranges::copy(run, std::back_inserter(left));
  }
  std::ranges::sort(runs);
  runs.push_back(std::move(left));

  std::vector<DomainId> ordered;
  for (const auto& run : runs) {
    std::vector<DomainId> own;
    own.reserve(run.size());
    for (const auto position : run) own.push_back(nodes[position]);
    std::ranges::copy(in_slices(own, slices.subspan(1)), std::back_inserter(ordered));
  }
  return ordered;
}

std::vector<DomainId> SpanSearch::nodes_in(DomainId domain) {
  std::vector<DomainId> nodes;
  deal(domain, shape_.count, nodes);
  return in_slices(nodes, shape_.slices);
}

}  // namespace troupe
