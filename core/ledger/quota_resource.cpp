#include "core/ledger/quota_resource.hpp"

#include <ranges>

#include <absl/container/inlined_vector.h>

namespace troupe {
namespace {

/// Uses doubles and multiplies first, to match Koordinator's results exactly.
double part_of(Int128 whole, Int128 weight, Int128 weights) {
  return static_cast<double>(weight) * static_cast<double>(whole) / static_cast<double>(weights);
}

}  // namespace

void QuotaResource::attach_to(QuotaResource& above) {
  parent = &above;
  above.children.push_back(this);
  above.raise(demand(), guaranteed());
}

void QuotaResource::add_request(Int128 amount, bool is_pinned) {
  own_request.add(amount, is_pinned);
  for (auto* level = this; level && is_pinned; level = level->parent) level->pinned_request += amount;
  raise(amount, 0);
}

void QuotaResource::add_used(Int128 amount, bool is_pinned, std::int32_t priority) {
  own_used.add(amount, is_pinned);
  if (!is_pinned) {
    own_preemptible[priority] += amount;
    if (own_preemptible[priority] == 0) own_preemptible.erase(priority);
  }
  for (auto* level = this; level; level = level->parent) level->used.add(amount, is_pinned);
  if (guarantees_usage) raise(0, amount);
}

void QuotaResource::add_nominee(Int128 amount, bool is_pinned, std::int32_t priority) {
  for (auto* level = this; level; level = level->parent) {
    auto& tally = level->nominees[priority];
    tally.add(amount, is_pinned);
    if (tally.all == 0) level->nominees.erase(priority);
  }
}

void QuotaResource::raise(Int128 by_request, Int128 by_allocated) {
  for (auto* level = this; level && (by_request != 0 || by_allocated != 0); level = level->parent) {
    const auto demand_before = level->demand();
    const auto guaranteed_before = level->guaranteed();
    level->child_request += by_request;
    level->allocated += by_allocated;
    by_request = level->demand() - demand_before;
    by_allocated = level->guaranteed() - guaranteed_before;
    if (level->place == Place::sharer && (by_request != 0 || by_allocated != 0)) level->parent->stale_ = true;
  }
}

Int128 QuotaResource::used_outside() const {
  Int128 sum = 0;
  // The built-in quotas come first in `children`.
  for (auto child = children.begin(); child != children.end() && (*child)->place == Place::outside; ++child)
    sum += (*child)->used.all;
  return sum;
}

Int128 QuotaResource::runtime() const {
  absl::InlinedVector<const QuotaResource*, 8> path{this};
  while (path.back()->place == Place::sharer) path.push_back(path.back()->parent);
  const auto& source = *path.back();
  Int128 available = source.place == Place::alone ? source.demand() : 0;
  if (source.place == Place::top) available = source.total - std::max(source.used_outside(), source.held_outside_);
  path.pop_back();
  for (const auto* level : std::views::reverse(path)) {
    if (level->parent->stale_ || level->parent->shared_out_ != available) level->parent->share_out(available);
    available = level->runtime_;
  }
  return available;
}

Int128 QuotaResource::scaled_min() const {
  if (place != Place::sharer) return min;
  runtime();
  return scaled_min_;
}

void QuotaResource::share_out(Int128 available) const {
  stale_ = false;
  shared_out_ = available;
  auto sharers =
      children | std::views::filter([](const QuotaResource* child) { return child->place == Place::sharer; });
  Int128 mins = 0;
  for (const auto* child : sharers) mins += child->min;

  auto spare = available;
  std::vector<const QuotaResource*> hungry;
  for (const auto* child : sharers) {
    child->scaled_min_ = child->min;
    if (child->scales_min && mins > available)
      child->scaled_min_ = available > 0 ? step * static_cast<Int128>(part_of(available / step, child->min, mins)) : 0;
    const auto base = std::max(child->scaled_min_, child->guaranteed());
    child->runtime_ = child->lends ? std::min(base, child->demand()) : base;
    spare -= child->runtime_;
    if (child->demand() > base && child->weight > 0) hungry.push_back(child);
  }

  while (spare > 0 && !hungry.empty()) {
    Int128 weights = 0;
    for (const auto* child : hungry) weights += child->weight;
    const auto round = std::exchange(spare, 0);
    for (const auto* child : hungry) {
      // NOLINTNEXTLINE(bugprone-incorrect-roundings): Koordinator's rounding
      const auto steps = static_cast<Int128>(part_of(round / step, child->weight, weights) + 0.5);
      const auto offered = child->runtime_ + (steps * step);
      child->runtime_ = std::min(offered, child->demand());
      spare += offered - child->runtime_;
    }
    std::erase_if(hungry, [](const QuotaResource* child) { return child->runtime_ == child->demand(); });
  }
}

}  // namespace troupe
