#include "core/planning/request.hpp"

#include <ranges>

#include "core/placement/pod_claims.hpp"

namespace troupe {

Request Request::of(const Ledger& ledger, Workload workload, Members members, std::vector<const Part*> skipped) {
  Request request{.workload = workload, .members = std::move(members), .skipped = std::move(skipped)};
  if (!workload.queue()) return request;
  request.yields = Yields::to_nominees;
  auto& names = ledger.queues().tree().names();
  const Demand* last = nullptr;
  Resources resources;
  request.fill([&](const Pod& pod, const Shortfall&) {
    if (std::exchange(last, pod.demand.get()) != pod.demand.get()) {
      resources = names.resources_of(pod);
      const auto has_same_names = [&](const Resources& known) {
        return std::ranges::all_of(std::views::iota(ResourceId{0}, names.count()),
                                   [&](ResourceId id) { return (known[id] > 0) == (resources[id] > 0); });
      };
      if (std::ranges::none_of(request.shapes, has_same_names)) request.shapes.push_back(resources);
    }
    request.resources.add(resources);
    const bool is_nominee = workload.has_nominees() && !ledger.nomination_of(pod.uid).empty();
    if (!is_nominee) request.unnominated.add(resources);
    request.has_nominees |= is_nominee;
    return true;
  });
  return request;
}

Request Request::with(const Ledger& ledger, const PodRecord& record) {
  const Workload workload{record};
  if (record.gang && !workload.is_met()) return of(ledger, workload, workload.pending());
  const auto* parts = record.gang ? record.gang->parts_in_force() : nullptr;
  const auto* part = parts && record.is_pending() ? parts->part_of(*record.pod).widest_incomplete() : nullptr;
  const auto pods = part ? part->waiting() : std::vector{record.pod.get()};
  return of(ledger, workload, {pods.begin(), pods.end()});
}

std::optional<Shortfall> Request::try_lacking() const {
  if (!has_parts()) return workload.is_met() ? Shortfall{1} : workload.shortfall();
  const auto& gang = *workload.gang();
  const bool is_met = gang.is_met();
  auto lacking = is_met ? Shortfall{1} : gang.flat_shortfall();
  const auto* top = gang.parts.get();
  if (is_met) top = members.empty() ? nullptr : top->part_of(*members.front()).widest_incomplete();
  if (!top) return lacking;
  lacking.root = gang.parts.get();
  return lacking.choose_parts(*top, skipped) ? std::optional{std::move(lacking)} : std::nullopt;
}

int Request::most_skipped_entries() const {
  int most = 0;
  for (const auto* pod : members.size() > 1 ? std::span{members} : std::span<const Pod* const>{})
    most = std::max(most, troupe::most_skipped_entries(*pod));
  return most;
}

bool Request::has_claims() const {
  return std::ranges::any_of(members, [](const Pod* pod) { return troupe::has_claims(*pod); });
}

std::int64_t Request::fewest_pods() const {
  if (!has_parts()) return std::max<std::int64_t>(1, workload.shortfall().size());
  const auto& gang = *workload.gang();
  const auto* top = gang.is_met() ? gang.parts->part_of(*members.front()).widest_incomplete() : gang.parts.get();
  return std::max({std::int64_t{1}, gang.flat_shortfall().size(), top ? top->fewest_to_complete() : 0});
}

std::vector<const Pod*> Request::first_choice() const {
  std::vector<const Pod*> chosen;
  const bool are_enough = fill([&](const Pod& pod, const Shortfall&) {
    chosen.push_back(&pod);
    return true;
  });
  return are_enough ? chosen : std::vector<const Pod*>{};
}

std::optional<Request> Request::of_reservation(const Ledger& ledger) {
  const auto holder = ledger.find_workload(ledger.reserved().workload);
  if (!holder || !holder->queue() || holder->pending_count() == 0) return std::nullopt;
  return of(ledger, *holder, holder->pending());
}

bool Request::is_within_share(const QueueNode& level) const {
  for (ResourceId id = 0; id < resources.size(); ++id) {
    if (level.used[id] + unnominated[id] <= level.fair[id]) continue;
    if (std::ranges::any_of(shapes, [&](const Resources& shape) { return level.governs(id, shape); })) return false;
  }
  return true;
}

Request::Rank Request::rank_at(const QueueNode& level, bool is_within_share, std::int32_t leaf_priority) {
  return {!is_within_share, -std::int64_t{leaf_priority}, level.past_share,
          level.ratio(),    level.object->created,        level.name};
}

bool Request::goes_before(const Request& other, const Resources& total) const {
  const auto& theirs = other.workload;
  if (workload.is_broken() != theirs.is_broken()) return workload.is_broken();
  if (!queue() || !other.queue()) {
    const auto rank = [](Workload each) {
      return std::tuple{-std::int64_t{each.priority()}, each.created(), !each.queue()};
    };
    return rank(workload) < rank(theirs);
  }
  if (queue() == other.queue() || workload.is_broken())
    return workload.rank(total, length) < theirs.rank(total, other.length);
  const auto& fork = common_ancestor(*queue(), *other.queue());
  return rank_at(child_towards(fork, *queue())) < other.rank_at(child_towards(fork, *other.queue()));
}

void Request::yield_to(const Ledger& ledger, const std::optional<Request>& holder, const RunTime& time, WallTime now) {
  // Those ahead in the order may fill the reserved room. A nominee that had to fit beside both would evict again and
  // again, so it does not yield.
  const bool is_nominee = queue() ? has_nominees : workload.has_nominees();
  is_behind = holder && holder->workload != workload && !is_nominee &&
              holder->goes_before(*this, ledger.queues().tree().total());
  if (!is_behind) return;
  if (const auto behind = yields_behind(ledger, holder->workload, workload, time, now); behind != Yields::to_nominees)
    yields = behind;
}

Yields yields_behind(const Ledger& ledger, Workload holder, Workload workload, const RunTime& time, WallTime now) {
  const auto& reserved = ledger.reserved();
  const bool may_guess = may_guess_for(holder, reserved.since, now) && workload.priority() >= holder.priority();
  if (time.length != RunTime::endless && (may_guess || !time.is_guess) && time.end_from(now) <= reserved.starts_at)
    return Yields::to_nominees;
  return reserved.is_guess && !may_guess ? Yields::to_reservation : Yields::to_reserved_start;
}

}  // namespace troupe
