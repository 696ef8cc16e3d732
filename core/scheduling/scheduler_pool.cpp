#include "core/scheduling/scheduler_pool.hpp"

#include <algorithm>
#include <ranges>

namespace troupe {

SchedulerPool::Id SchedulerPool::join(std::string name, bool is_remote) {
  members_[++last_id_] = {std::move(name), is_remote, !is_remote};
  return last_id_;
}

std::optional<SchedulerPool::Batch> SchedulerPool::leave(Id id) {
  return std::move(members_.extract(id).mapped().batch);
}

bool SchedulerPool::may_work(const Member& member) const {
  const auto all = std::views::values(members_);
  return member.is_ready &&
         (member.is_remote || !options_.remote_only || std::ranges::none_of(all, &Member::is_remote));
}

bool SchedulerPool::appoint_planner() {
  const auto fits = [&](const auto& entry) {
    return may_work(entry.second) && (options_.remote_only || !entry.second.is_remote);
  };
  if (const auto current = members_.find(planner_);
      current != members_.end() && (fits(*current) || current->second.batch))
    return false;
  const auto next =
      std::ranges::find_if(members_, [&](const auto& entry) { return fits(entry) && !entry.second.batch; });
  planner_ = next == members_.end() ? 0 : next->first;
  return planner_ != 0;
}

std::optional<SchedulerPool::Offer> SchedulerPool::offer(const Work& work) const {
  if (planner_ == 0) return std::nullopt;
  Offer offer;
  std::size_t busy = 0;
  for (const auto& [id, member] : members_) {
    if (!member.batch) continue;
    if (member.batch->is_alone || work.needs_planner) return std::nullopt;
    offer.least_priority = std::max(offer.least_priority, member.batch->priority);
    ++busy;
  }
  // Less than a full batch is not worth sending to a worker that may be slow.
  const bool has_room = options_.slow_batch == 0s ? work.backlog > 0 : busy < width_ && work.backlog >= 1;
  if (busy > 0 && !has_room) return std::nullopt;
  if (work.needs_planner || (work.is_cycle_due && work.backlog == 0)) return Offer{planner_};

  // The leader's own first, and then the worker that has waited longest.
  const auto rank = [](const Member& each) { return std::pair{each.is_remote, each.is_remote ? each.last_batch : 0}; };
  std::size_t place = 0;
  for (const auto& [id, member] : members_) {
    if (!member.batch && may_work(member) && (offer.member == 0 || rank(member) < rank(members_.at(offer.member)))) {
      offer.member = id;
      offer.first_choice = busy == 0 ? 0 : static_cast<double>(place) / static_cast<double>(members_.size());
    }
    ++place;
  }
  return offer.member == 0 ? std::nullopt : std::optional{offer};
}

std::uint64_t SchedulerPool::start(Id id, Batch batch) {
  auto& member = members_.at(id);
  member.last_batch = batch.number = ++batches_;
  member.batch = std::move(batch);
  return batches_;
}

std::optional<SchedulerPool::Id> SchedulerPool::holder_of(std::uint64_t batch) const {
  for (const auto& [id, member] : members_) {
    if (member.batch && member.batch->number == batch) return id;
  }
  return std::nullopt;
}

SchedulerPool::Batch SchedulerPool::finish(Id id, const BatchPace& pace) {
  auto batch = std::exchange(members_.at(id).batch, std::nullopt).value();
  adapt(pace, batch.units.size());
  return batch;
}

void SchedulerPool::adapt(const BatchPace& pace, std::size_t units) {
  constexpr unsigned most_doublings = 5;
  if (width_ > 1 && pace.conflicts * 10 > units) {
    width_ = 1;
    narrow_until_ = batches_ + (16U << std::min(clashes_++, most_doublings));
  } else if (pace.found_binder_full || pace.deciding < options_.slow_batch) {
    width_ = std::max<std::size_t>(1, width_ - 1);
  } else if (pace.found_binder_idle && batches_ >= narrow_until_) {
    width_ = std::min(members_.size(), width_ + 1);
  }
}

std::optional<std::pair<Instant, SchedulerPool::Id>> SchedulerPool::next_overdue() const {
  std::optional<std::pair<Instant, Id>> first;
  for (const auto& [id, member] : members_) {
    if (!member.is_remote || !member.batch) continue;
    const std::pair due{member.batch->sent_at + longest_batch, id};
    first = std::min(first.value_or(due), due);
  }
  return first;
}

}  // namespace troupe
