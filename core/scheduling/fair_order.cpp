#include "core/scheduling/fair_order.hpp"

namespace troupe {
namespace {

bool may_be_within_share(const QueueNode& queue, const Resources& least) {
  for (ResourceId id = pod_slots + 1; id < least.size(); ++id) {
    const bool governs = least[id] > 0 && (queue.deserved.empty() || queue.deserved.contains(id));
    if (governs && queue.used[id] + least[id] > queue.fair[id]) return false;
  }
  return true;
}

}  // namespace

void FairOrder::set(const QueueNode& leaf, std::optional<Request> first, const Resources& least) {
  auto& own = levels_[&leaf];
  own.first = std::move(first);
  own.least.reset();
  for (const auto* queue = &leaf; queue && own.first; queue = queue->parent) {
    auto& level = levels_[queue];
    level.least ? level.least->lower_to(least) : void(level.least = least);
    level.top_priority = std::max(level.top_priority, leaf.object->spec.priority);
  }
  rank_again(leaf);
}

void FairOrder::rank_again(const QueueNode& queue) {
  for (const auto* each = &queue; each->parent; each = each->parent) {
    auto& level = levels_[each];
    auto& siblings = levels_[each->parent].children;
    if (const auto before = std::exchange(level.bound, std::nullopt)) siblings.erase(*before);
    if (!level.first && level.children.empty()) continue;
    level.bound = Request::rank_at(*each, may_be_within_share(*each, *level.least), level.top_priority);
    siblings.emplace(*level.bound, each);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than `most_tree_depth`.
FairOrder::Offer FairOrder::offer_of(const QueueNode& queue, bool must_confirm, const CanBeTaken& can_be_taken) {
  const auto& level = levels_[&queue];
  if (level.first) return {&*level.first, must_confirm && !can_be_taken(*level.first)};
  Offer best;
  Request::Rank best_rank;
  const QueueNode* winner = nullptr;
  for (const auto& [bound, child] : level.children) {
    if (best.request && best_rank < bound) break;
    const auto offer = offer_of(*child, must_confirm, can_be_taken);
    if (offer.is_blocked) return offer;
    if (const auto rank = offer.request->rank_at(*child); !best.request || rank < best_rank)
      std::tie(best, best_rank, winner) = std::tuple{offer, rank, child};
  }
  // A child whose offer lost might have a later one that would win, if that offer cannot be taken.
  for (const auto& [bound, child] : level.children) {
    if (must_confirm || best_rank < bound) break;
    if (const auto offer = child == winner ? best : offer_of(*child, true, can_be_taken); offer.is_blocked)
      return offer;
  }
  return best;
}

}  // namespace troupe
