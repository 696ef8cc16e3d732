#include "core/events/event_series.hpp"

namespace troupe {
namespace {

std::string identity_of(const Event& event) {
  const auto subject = event.subject();
  return subject.uid.empty() ? cat(subject.ns, "/", subject.name) : std::string{subject.uid};
}

}  // namespace

void EventSeries::record(Event event, Instant now, WallTime date) {
  // Unsigned, because a simulated date may lie beyond what nanoseconds can hold.
  const auto nanoseconds = static_cast<std::uint64_t>(date.time_since_epoch().count()) * 1000;
  last_serial_ = std::max(last_serial_ + 1, static_cast<std::int64_t>(nanoseconds % (std::uint64_t{1} << 62U)));
  const EventWrite first{std::move(event), last_serial_, date, date};
  if (!first.event.type->repeats) {
    push(first);
    return;
  }

  const std::pair key{identity_of(first.event), first.event.type->reason};
  if (const auto known = series_.find(key); known != series_.end()) {
    auto& series = known->second;
    if (series.latest.event.note == first.event.note) {
      series.seen_at = now;
      series.latest.last_seen = date;
      if (++series.latest.count == 2) catch_up(series, now);
      return;
    }
    // An event's note cannot change, so another note starts another event.
    catch_up(series, now);
    series_.erase(known);
  }
  push(first);
  if (series_.size() < capacity_) series_.emplace(key, Series{.latest = first, .written_at = now, .seen_at = now});
}

void EventSeries::sweep(Instant now) {
  for (auto entry = series_.begin(); entry != series_.end();) {
    auto& series = entry->second;
    const bool ended = now - series.seen_at >= ends_after;
    if (ended || now - series.written_at >= refresh_every) catch_up(series, now);
    entry = ended ? series_.erase(entry) : std::next(entry);
  }
}

std::vector<EventWrite> EventSeries::take(std::size_t most) {
  std::vector<EventWrite> taken;
  for (; taken.size() < most && !waiting_.empty(); waiting_.pop_front()) taken.push_back(std::move(waiting_.front()));
  return taken;
}

void EventSeries::push(const EventWrite& write) {
  if (waiting_.size() < capacity_) {
    waiting_.push_back(write);
  } else {
    ++dropped_;
  }
}

void EventSeries::catch_up(Series& series, Instant now) {
  if (series.written_count == series.latest.count) return;
  series.written_count = series.latest.count;
  series.written_at = now;
  push(series.latest);
}

}  // namespace troupe
