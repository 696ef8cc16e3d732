#include "core/status/decayed_uses.hpp"

#include <cmath>

#include "core/status/resource_seconds.hpp"

namespace troupe {
namespace {

DecayedUse decayed_until(const DecayedUse& use, Duration half_life, WallTime now) {
  const auto weight = std::exp2(-std::chrono::duration<double>{std::max(now, use.at) - use.at} / half_life);
  DecayedUse later{std::max(now, use.at), {}, use.current};
  for (const auto& [name, average] : use.average) later.average[name] = average * weight;
  for (const auto& [name, current] : use.current) later.average[name] += current * (1 - weight);
  return later;
}

}  // namespace

void DecayedUses::follow_tree() {
  const auto& tree = ledger_.queues().tree();
  if (std::exchange(shape_version_, tree.shape_version()) == tree.shape_version()) return;
  auto before = std::exchange(followed_, {});
  if (!before.empty()) shares_hold_until_ = {};
  for (const auto& [name, queue] : tree.nodes()) {
    if (!queue.parent || !queue.parent->object->spec.usage_half_life) continue;
    auto& own = followed_[name] = std::move(before[name]);
    if (!own.queue || own.uid != queue.object->uid)
      own = {.uid = queue.object->uid, .live = queue.object->decayed_use, .kept = queue.object->decayed_use};
    own.queue = &queue;
    own.half_life = *queue.parent->object->spec.usage_half_life;
    shares_hold_until_ = {};
  }
}

DecayedUses::Review DecayedUses::review(WallTime now) {
  follow_tree();
  Review review;
  next_ = WallTime::max();
  for (auto& [name, own] : followed_) {
    if (own.used != own.queue->used) {
      own.used = own.queue->used;
      FlatMap<double> current;
      for (const auto& [resource, amount] : ledger_.queues().names().amounts_of(*own.used)) {
        if (resource != resource::pods) current[resource] = in_units(resource, static_cast<double>(amount));
      }
      own.is_unkept |= current != own.live.current;
      own.live = decayed_until(own.live, own.half_life, now);
      own.live.current = std::move(current);
    }
    if (!own.is_unkept) continue;
    if (const auto due = own.kept.at + writes_every; now < due) {
      next_ = std::min(next_, due);
      continue;
    }
    own.kept = decayed_until(own.live, own.half_life, now);
    own.is_unkept = false;
    review.has_news = true;
  }
  if (now < shares_hold_until_ || (followed_.empty() && ledger_.queues().tree().past_shares().empty())) return review;
  review.entry.emplace();
  shares_hold_until_ = now + 1min;
  for (const auto& [name, own] : followed_) {
    review.entry->shares[name] = share_of(own, now);
    shares_hold_until_ = std::min(shares_hold_until_, now + std::chrono::ceil<WallTime::duration>(own.half_life / 100));
  }
  return review;
}

double DecayedUses::share_of(const Followed& followed, WallTime now) const {
  const auto& tree = ledger_.queues().tree();
  const auto average = decayed_until(followed.live, followed.half_life, now).average;
  double share = 0;
  for (const auto& [name, whole] : tree.names().amounts_of(tree.allocatable()))
    share = std::max(share, average.get(name) / in_units(name, static_cast<double>(whole)));
  return share / followed.queue->object->spec.weight;
}

std::optional<DecayedUse> DecayedUses::to_keep(const std::string& queue) const {
  const auto found = followed_.find(queue);
  return found == followed_.end() ? std::nullopt : std::optional{found->second.kept};
}

}  // namespace troupe
