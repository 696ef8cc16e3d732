// Which domains a DomainSearch tries for a set of members, and in what order.

#include "core/planning/domain_search.hpp"

namespace troupe {
namespace {

constexpr auto is_tried_later = [](const auto& a, const auto& b) {
  return std::tie(a.first, a.second.domain) > std::tie(b.first, b.second.domain);
};

DomainId common_domain(const DomainTree& tree, DomainId a, DomainId node) {
  while (!tree.contains(a, node)) a = tree.parent(a);
  return a;
}

}  // namespace

/// For a set that cannot be placed at once, that of its commonest members.
SpanShape Planner::DomainSearch::shape_of(const MemberSet& set) const {
  if (!set.shape) return {set.kinds.front().count};
  auto shape = *set.shape;
  // An inner part is to be whole before it is to be near the others.
  if (set.part && !set.has_placed && (&set != &root_ || set.part->tier == 0))
    shape.slices.insert(shape.slices.begin(), {shape.count, set.part->tier});
  return shape;
}

/// With `is_strict`, a part stays in the lowest tier at which it alone has room.
Planner::DomainSearch::Choices Planner::DomainSearch::choices_for(const MemberSet& set, DomainId within,
                                                                  bool is_strict) {
  Choices choices{&set, within, std::nullopt, within.tier, within.tier, mark()};
  if (!set.part) return choices;
  if (const auto home = set.has_placed ? topology_.home_of(*set.part) : std::nullopt) {
    if (tree_.contains(within, *home)) {
      choices.bound = *home;
    } else if (!tree_.contains(*home, within)) {
      choices.last_tier = -1;
      return choices;
    }
    for (const auto index : set.part->members) {
      const auto& node = topology_.members()[index].node;
      if (node && tree_.contains(choices.bound, *node))
        choices.around = common_domain(tree_, choices.around.value_or(*node), *node);
    }
  }
  // A lowest domain's table covers its single nodes too, and there are far fewer of those to go through.
  const auto lowest = std::min(1, choices.bound.tier);
  choices.last_tier = std::clamp(set.part->tier, set.shape && !set.has_placed ? lowest : 0, choices.bound.tier);
  // Slices come before span, and evictions before both, so then no narrow domain is sure to be the best.
  const bool starts_wide = removable_ || (set.shape && !set.children.empty());
  choices.tier = std::min(choices.last_tier,
                          starts_wide ? tree_.top() : std::max(lowest, choices.around ? choices.around->tier : 0));
  if (is_strict && !set.is_hard()) {
    while (choices.listed.empty() && choices.tier <= choices.last_tier) list(choices);
    choices.last_tier = -1;
  }
  return choices;
}

std::vector<DomainId> Planner::DomainSearch::domains_of(const Choices& choices, int tier) const {
  std::vector<DomainId> domains;
  for (const auto domain : tree_.below(choices.around ? tree_.ancestor(*choices.around, tier) : choices.bound, tier)) {
    if (!choices.set->is_hard() || !tree_.is_outside(domain)) domains.push_back(domain);
  }
  return domains;
}

void Planner::DomainSearch::list(Choices& choices) {
  const auto& set = *choices.set;
  auto domains = domains_of(choices, choices.tier++);
  if (removable_) {
    list_with_victims(choices, domains);
    return;
  }
  for (const auto& kind : std::span{set.kinds}.subspan(1)) {
    const auto& room = room_of(*kind.first, kind.bound);
    std::erase_if(domains, [&](DomainId domain) { return room.room(domain) < kind.count; });
  }
  const auto& commonest = set.kinds.front();
  SpanSearch search{room_of(*commonest.first, commonest.bound), shape_of(set), used_, choices.bound};
  choices.listed.reserve(domains.size());
  for (const auto domain : domains) {
    if (auto cost = search.cost_in(domain))
      choices.listed.emplace_back(std::move(*cost), Choice{domain, VictimGroups{}});
  }
  std::ranges::make_heap(choices.listed, is_tried_later);
}

void Planner::DomainSearch::list_with_victims(Choices& choices, std::span<const DomainId> domains) {
  const auto& set = *choices.set;
  const auto& pod = *set.kinds.front().first;
  auto& victims = victims_for(pod);
  const auto shape = shape_of(set);
  SpanSearch search{room_of(pod, Occupancy::by_requests), shape, used_, choices.bound, victims.evictions(shape.count)};
  for (const auto domain : domains) {
    // A set of sets leaves the taking to those.
    if (auto cost = search.cost_in(domain))
      choices.listed.emplace_back(std::move(*cost),
                                  Choice{domain, set.shape ? std::nullopt : std::optional{VictimGroups{}}});
  }
  has_seen_room_ |= &set == &root_ && !choices.listed.empty();
  // A gang on several nodes was counted on each, so every domain must be looked at.
  for (auto& [cost, choice] : choices.listed) {
    if (victims.has_seen_gangs() && set.shape) SpanSearch::set_evicted(cost, 0);
  }
  std::ranges::make_heap(choices.listed, is_tried_later);
}

/// Lists the domain again, with the victims that the counts by node give and, where those may be off, with others.
void Planner::DomainSearch::find_victims(Choices& choices, SpanSearch::Cost cost, DomainId domain) {
  const auto& pod = *choices.set->kinds.front().first;
  auto& victims = victims_for(pod);
  const auto shape = shape_of(*choices.set);
  const auto add = [&](std::optional<VictimGroups> groups) {
    if (!groups) return false;
    std::int64_t pods = 0;
    for (const auto& group : *groups) pods += std::ssize(group.pods);
    SpanSearch::set_evicted(cost, pods);
    choices.listed.emplace_back(cost, Choice{domain, std::move(groups)});
    std::ranges::push_heap(choices.listed, is_tried_later);
    return true;
  };
  const auto nodes =
      SpanSearch{room_of(pod, Occupancy::by_requests), shape, used_, domain, victims.evictions(shape.count)}.nodes_in(
          domain);
  if (add(victims.for_nodes(nodes)) && !victims.has_seen_gangs()) return;
  // On a tie the first is better, since it minds the span.
  cost.push_back(0);
  add(victims.by_gain(domain, shape.count));
}

std::optional<Planner::DomainSearch::Choice> Planner::DomainSearch::next(Choices& choices) {
  while (!choices.listed.empty() || choices.tier <= choices.last_tier) {
    if (choices.listed.empty()) {
      list(choices);
      continue;
    }
    std::ranges::pop_heap(choices.listed, is_tried_later);
    auto [cost, choice] = std::move(choices.listed.back());
    choices.listed.pop_back();
    if (choice.victims) return std::move(choice);
    find_victims(choices, std::move(cost), choice.domain);
  }
  return std::nullopt;
}

}  // namespace troupe
