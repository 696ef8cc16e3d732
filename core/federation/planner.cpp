#include "core/federation/planner.hpp"

#include <algorithm>

#include "core/model/quantity.hpp"

namespace troupe {
namespace {

struct MemberShare {
  const MemberReplicas* member;
  MemberPreference wish;
  std::uint32_t hash;
  std::int64_t replicas = 0;
  /// Running replicas that the cluster keeps, which count against its share in later rounds.
  std::int64_t credit = 0;
  std::int64_t overflow = 0;
  bool is_open = true;

  std::int64_t capacity() const { return member->capacity.value_or(max_amount); }
  std::int64_t most() const { return wish.max.value_or(max_amount); }
};

std::uint32_t fnv1(const std::string& text) {
  std::uint32_t hash = 2166136261U;
  for (const char byte : text) hash = (hash * 16777619U) ^ static_cast<unsigned char>(byte);
  return hash;
}

std::vector<MemberShare> seats_of(const Preference& preference, const std::vector<MemberReplicas>& contenders) {
  const auto wishes =
      preference.members.empty() ? std::map<std::string, MemberPreference>{{"*", {.weight = 1}}} : preference.members;
  std::vector<MemberShare> seats;
  for (const auto& member : contenders) {
    const auto wish = wishes.find(wishes.contains(member.name) ? member.name : "*");
    if (wish != wishes.end()) seats.push_back({&member, wish->second, fnv1(member.name + preference.key)});
  }
  std::ranges::sort(seats, [](const MemberShare& a, const MemberShare& b) {
    return std::tie(b.wish.weight, a.hash, a.member->name) < std::tie(a.wish.weight, b.hash, b.member->name);
  });
  return seats;
}

/// One round of distributing the remaining replicas by weight. False if it changed nothing.
bool deal_round(std::vector<MemberShare>& seats, std::int64_t& left) {
  Int128 weights = 0;
  for (const auto& seat : seats) weights += seat.is_open ? seat.wish.weight : 0;
  const Int128 dealt = left;
  bool changed = false;
  for (auto& seat : seats) {
    if (!seat.is_open || weights == 0) continue;
    const auto share = std::min(saturated(((dealt * seat.wish.weight) + weights - 1) / weights), left);
    const auto paid = std::min(share, seat.credit);
    seat.credit -= paid;
    const auto wanted = seat.replicas + share - paid;
    const auto allowed = std::min(wanted, seat.most());
    if (allowed > seat.capacity()) seat.overflow = allowed - seat.capacity();
    const auto given = std::min(allowed, seat.capacity());
    seat.is_open = given == wanted;
    changed |= paid > 0 || given > seat.replicas;
    left -= given - std::exchange(seat.replicas, given);
  }
  return changed;
}

}  // namespace

ReplicaPlan plan_replicas(const Preference& preference, const std::vector<MemberReplicas>& contenders) {
  auto seats = seats_of(preference, contenders);
  auto left = preference.total;
  for (auto& seat : seats) left -= seat.replicas = std::min({seat.wish.min, seat.capacity(), left});
  for (auto& seat : seats) {
    if (preference.rebalances) break;
    seat.credit = std::clamp<std::int64_t>(
        std::min({seat.member->current, seat.most(), seat.capacity()}) - seat.replicas, 0, left);
    seat.replicas += seat.credit;
    left -= seat.credit;
  }
  while (left > 0 && deal_round(seats, left)) {
  }

  ReplicaPlan plan;
  for (const auto& member : contenders) plan.replicas[member.name] = 0;
  for (const auto& seat : seats) {
    plan.replicas[seat.member->name] = seat.replicas;
    if (const auto overflow = preference.rebalances ? seat.overflow : std::min(seat.overflow, left); overflow > 0)
      plan.overflow[seat.member->name] = overflow;
  }
  return plan;
}

}  // namespace troupe
