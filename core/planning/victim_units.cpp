#include "core/planning/victim_units.hpp"

#include <ranges>

namespace troupe {
namespace {

/// Whether it holds for the queue, and for each ancestor below that depth.
template <class Predicate>
bool holds_up_to(const QueueNode& queue, std::size_t depth, Predicate holds) {
  for (const auto* level = &queue; level == &queue || (level && level->depth > depth); level = level->parent) {
    if (!holds(*level)) return false;
  }
  return true;
}

}  // namespace

VictimUnits::VictimUnits(const Ledger& ledger, const Request& request, EvictionRights rights)
    : ledger_{ledger}, request_{request}, preempts_{rights.preempt && has_lower_gangs(*request.gang)} {
  const auto& own = *request.gang->queue;
  if (!rights.reclaim || !request.is_within_share(own)) return;
  for (const auto& [name, queue] : ledger.queues().tree().nodes()) {
    if (&queue == &own || !is_donor(queue)) continue;
    const auto depth = common_ancestor(own, queue).depth;
    if (holds_up_to(own, depth, [&](const QueueNode& level) { return request.is_within_share(level); }))
      donors_.push_back({&queue, depth});
  }
}

std::optional<VictimUnit> VictimUnits::next() {
  while (!donors_.empty()) {
    const auto donor = std::ranges::max_element(
        donors_, {}, [](const Donor& each) { return std::pair{each.common_depth, each.queue->ratio()}; });
    if (!donor->units) donor->units = units_of(*donor->queue, max_amount);
    auto unit =
        holds_up_to(*donor->queue, donor->common_depth, is_over_share) ? take_next(*donor->units) : std::nullopt;
    if (!unit) {
      donors_.erase(donor);
    } else if (may_reclaim(*donor, *unit)) {
      unit->reclaimed = true;
      return unit;
    }
  }
  if (!preempts_) return std::nullopt;
  if (!lower_units_) lower_units_ = units_of(*request_.gang->queue, request_.gang->priority());
  return take_next(*lower_units_);
}

/// Every member as a spare one, and then every gang whole. `take_next` passes over those that are not allowed.
std::deque<VictimUnit> VictimUnits::units_of(const QueueNode& queue, std::int64_t below_priority) {
  std::vector<const Gang*> gangs;
  std::ranges::copy_if(queue.occupants, std::back_inserter(gangs),
                       [&](const Gang* gang) { return gang->priority() < below_priority; });
  std::ranges::sort(gangs, [](const Gang* a, const Gang* b) {
    return std::forward_as_tuple(a->priority(), b->created, b->ns, b->name, b->key) <
           std::forward_as_tuple(b->priority(), a->created, a->ns, a->name, a->key);
  });
  std::deque<VictimUnit> units;
  for (const auto* gang : gangs) {
    if (gang->shortfall().members >= 0) continue;
    for (const auto* pod :
         std::views::reverse(std::set<const Pod*, MemberOrder>{gang->placed.begin(), gang->placed.end()}))
      units.push_back({gang, {pod}});
  }
  for (const auto* gang : gangs) units.push_back({gang, {}, true});
  return units;
}

std::optional<VictimUnit> VictimUnits::take_next(std::deque<VictimUnit>& units) const {
  while (!units.empty()) {
    auto unit = std::move(units.front());
    units.pop_front();
    auto lacking = unit.gang->shortfall();
    if (unit.whole) {
      unit.pods.assign(unit.gang->placed.begin(), unit.gang->placed.end());
      std::ranges::sort(unit.pods, MemberOrder{});
    } else {
      lacking.count(*unit.pods.front(), -1);
    }
    const bool evictable =
        std::ranges::all_of(unit.pods, [&](const Pod* pod) { return ledger_.queues().may_evict(*pod); });
    if (evictable && !unit.pods.empty() && (unit.whole || lacking.size() == 0)) return unit;
  }
  return std::nullopt;
}

bool VictimUnits::may_reclaim(const Donor& donor, const VictimUnit& unit) const {
  std::vector<Resources> shapes;
  Resources resources;
  for (const auto* pod : unit.pods)
    resources.add(shapes.emplace_back(ledger_.queues().tree().names().resources_of(*pod)));
  const auto ids = std::views::iota(ResourceId{0}, resources.size());
  const auto borrows = [&](const QueueNode& level) {
    return std::ranges::any_of(ids, [&](ResourceId id) {
      return level.used[id] > level.fair[id] &&
             std::ranges::any_of(shapes, [&](const Resources& shape) { return level.governs(id, shape); });
    });
  };
  const auto& queue = *donor.queue;
  return holds_up_to(queue, donor.common_depth, borrows) && std::ranges::all_of(ids, [&](ResourceId id) {
           return resources[id] == 0 || queue.used[id] - resources[id] >= queue.guarantee[id];
         });
}

}  // namespace troupe
