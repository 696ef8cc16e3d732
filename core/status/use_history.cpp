#include "core/status/use_history.hpp"

#include "core/status/resource_seconds.hpp"

namespace troupe {
namespace {

constexpr std::size_t most_points = 240;

/// Drops the point that lasted least, but for the last, so that a busy hour does not push out the day.
void thin_out(std::deque<UseHistory::Point>& points) {
  auto shortest = std::next(points.begin());
  for (auto each = shortest; std::next(each) != points.end(); ++each) {
    const auto span = [](const auto& at) { return std::next(at)->at - std::prev(at)->at; };
    if (span(each) < span(shortest)) shortest = each;
  }
  points.erase(shortest);
}

void add_point(std::deque<UseHistory::Point>& points, const UseHistory::Point& point) {
  if (!points.empty() && points.back().used == point.used && points.back().share == point.share) return;
  if (!points.empty() && points.back().at >= point.at) points.pop_back();
  points.push_back(point);
  while (points.size() > 1 && points[1].at < point.at - UseHistory::kept_for) points.pop_front();
  if (points.size() > most_points) thin_out(points);
}

}  // namespace

void UseHistory::note(Kind kind, const std::string& name, const Amounts& used, const Amounts& share, WallTime now) {
  auto& series = series_[{kind, name}];
  for (const auto* amounts : {&used, &share}) {
    for (const auto& [resource, amount] : *amounts) {
      if (amount > 0 && resource != resource::pods) series[resource];
    }
  }
  for (auto& [resource, points] : series) {
    const auto units = [&, &own = resource](const Amounts& amounts) {
      return static_cast<float>(in_units(own, static_cast<double>(amounts.get(own))));
    };
    add_point(points, {std::chrono::floor<std::chrono::seconds>(now), units(used), units(share)});
  }
  if (now < next_sweep_) return;
  // Queues come and go.
  next_sweep_ = now + 1h;
  const auto is_long_idle = [&](const auto& each) {
    return each.second.back().used == 0 && each.second.back().at < now - kept_for;
  };
  std::erase_if(series_, [&](const auto& each) { return std::ranges::all_of(each.second, is_long_idle); });
}

UseHistory::Series UseHistory::of(Kind kind, const std::string& name) const {
  const auto found = series_.find({kind, name});
  return found == series_.end() ? Series{} : found->second;
}

}  // namespace troupe
