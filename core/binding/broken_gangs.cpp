#include "core/binding/broken_gangs.hpp"

namespace troupe {
namespace {

/// A member whose bind is refused again and again is assumed now and then, which mends nothing.
bool is_short_of_bound_members(const Gang& gang) {
  if (!gang.defined || std::cmp_less_equal(gang.placed.size(), gang.assumed)) return false;
  if (gang.assumed == 0) return !gang.waiting.empty() && !gang.is_met();
  auto lacking = gang.flat_shortfall();
  for (const auto* member : gang.placed) {
    if (member->assumed()) lacking.count(*member->pod, -1);
  }
  return lacking.size() > 0;
}

/// The members that must follow those that were evicted with their gang or their part.
std::vector<const PodRecord*> left_behind(const Gang& gang) {
  if (gang.is_broken() || gang.spec.root.is_evicted_whole) return gang.placed_in_order();
  const auto is_left = [&](const PodRecord* member) {
    const auto& part = gang.parts->part_of(*member->pod);
    return member->pod->goes_with_gang && (part.widest_incomplete() || part.set().is_evicted_whole);
  };
  std::vector<const PodRecord*> members;
  if (gang.parts_in_force()) std::ranges::copy_if(gang.placed_in_order(), std::back_inserter(members), is_left);
  return members;
}

}  // namespace

BrokenGangs::Review BrokenGangs::review(WallTime now) {
  Review review;
  if (unreviewed_.empty() && marked_.empty() && now < next_) return review;
  std::set<std::string> mended;
  for (const auto& key : std::exchange(unreviewed_, {})) {
    const auto* gang = ledger_.queues().find(key);
    if (gang && gang->marked > 0) marked_.insert(key);
    if (gang && is_short_of_bound_members(*gang)) {
      since_.try_emplace(key, now);
    } else if (since_.erase(key) > 0) {
      mended.insert(key);
    }
  }
  for (const auto& key : mended) {
    if (const auto* gang = ledger_.queues().find(key); gang && gang->is_releasable)
      review.entries.push_back({key, false});
  }

  next_ = WallTime::max();
  for (const auto& [key, since] : since_) {
    const auto& gang = *ledger_.queues().find(key);
    const auto due = since + Workload{gang}.max_wait(default_wait_for_release);
    if (gang.is_releasable != (due <= now)) review.entries.push_back({key, due <= now});
    if (due > now) next_ = std::min(next_, due);
  }

  std::erase_if(marked_, [&](const std::string& key) {
    const auto* gang = ledger_.queues().find(key);
    if (!gang || gang->marked == 0) return true;
    const auto may_evict = [&](const PodRecord* member) { return ledger_.may_evict(*member); };
    auto members = left_behind(*gang);
    if (!members.empty() && ledger_.store().eviction_ban().empty() && std::ranges::all_of(members, may_evict))
      review.to_finish.push_back(std::move(members));
    return false;
  });
  return review;
}

}  // namespace troupe
