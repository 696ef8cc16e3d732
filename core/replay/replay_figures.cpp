#include "core/replay/replay_figures.hpp"

#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>

#include "core/status/resource_seconds.hpp"

namespace troupe {
namespace {

using PodHistory = ReplayRecord::PodHistory;

double seconds_of(WallTime::duration duration) { return std::chrono::duration<double>{duration}.count(); }

struct ReplayedJob {
  std::string_view queue;
  std::size_t pods = 0;
  WallTime submitted = WallTime::max();
  WallTime started = WallTime::max();
  /// Of the last runs of its pods.
  WallTime last_started = WallTime::max();
  WallTime ended = WallTime::min();
};

std::vector<ReplayedJob> jobs_in(const ReplayRecord& record) {
  std::vector<ReplayedJob> jobs;
  absl::flat_hash_map<std::string_view, std::size_t> gangs;
  for (const auto& each : record.pods) {
    if (each.came_bound) continue;
    const auto index = each.gang->empty() ? jobs.size() : gangs.try_emplace(*each.gang, jobs.size()).first->second;
    auto& job = index == jobs.size() ? jobs.emplace_back(*each.queue) : jobs[index];
    const auto run = each.run.value_or(ReplayRecord::Run{WallTime::max()});
    ++job.pods;
    job.submitted = std::min(job.submitted, each.submitted);
    job.started = std::min(job.started, each.lost.empty() ? run.from : each.lost.front().from);
    job.last_started = std::min(job.last_started, run.from);
    job.ended = std::max(job.ended, run.to);
  }
  return jobs;
}

/// Sums amounts over the steps of a period.
class StepSums {
 public:
  StepSums(WallTime from, WallTime to)
      : from_{from}, step_{std::max(1e-6, seconds_of(to - from)) / ReplayFigures::steps} {}

  /// Returns the amount times the seconds that lie within the period.
  double add(std::vector<double>& sums, WallTime from, WallTime to, double amount) const {
    sums.resize(ReplayFigures::steps);
    const auto [first, last] = std::pair{position_of(from), position_of(to)};
    for (auto step = static_cast<std::size_t>(first); static_cast<double>(step) < last; ++step)
      sums[step] +=
          amount * (std::min(last, static_cast<double>(step + 1)) - std::max(first, static_cast<double>(step)));
    return amount * std::max(0.0, last - first) * step_;
  }

 private:
  double position_of(WallTime time) const {
    constexpr auto end = static_cast<double>(ReplayFigures::steps);
    return time == WallTime::max() ? end : std::clamp(seconds_of(time - from_) / step_, 0.0, end);
  }

  WallTime from_;
  double step_;
};

void find_period(const ReplayRecord& record, ReplayFigures& figures) {
  figures.from = WallTime::max();
  std::vector<std::pair<WallTime, int>> changes;
  for (const auto& each : record.pods) {
    if (!each.came_bound) figures.from = std::min(figures.from, each.submitted);
    figures.to = std::max({figures.to, each.submitted, each.lost.empty() ? figures.to : each.lost.back().to});
    if (each.run) figures.to = std::max(figures.to, each.run->to == WallTime::max() ? each.run->from : each.run->to);
    changes.insert(changes.end(), {{each.submitted, +1}, {each.run ? each.run->to : WallTime::max(), -1}});
  }
  if (figures.from == WallTime::max()) figures.from = record.pods.empty() ? figures.to : record.pods.front().submitted;
  std::ranges::sort(changes);
  std::int64_t live = 0;
  for (const auto& [at, change] : changes)
    figures.most_live_pods = std::max<std::int64_t>(static_cast<std::int64_t>(figures.most_live_pods), live += change);
}

void add_waits(std::span<const ReplayedJob> jobs, const StepSums& sums, ReplayFigures& figures) {
  std::map<ReplayFigures::Part*, std::pair<std::vector<double>, std::vector<double>>> samples;
  std::map<std::size_t, std::vector<double>> by_size;
  figures.backlog_over_time.resize(ReplayFigures::steps);
  for (const auto& job : jobs) {
    sums.add(figures.backlog_over_time, job.submitted, job.started, 1);
    const bool has_started = job.started != WallTime::max();
    if (has_started) by_size[std::bit_ceil(job.pods)].push_back(seconds_of(job.started - job.submitted));
    for (auto* part : {&figures.cluster, job.queue.empty() ? nullptr : &figures.queues[std::string{job.queue}]}) {
      if (!part) continue;
      auto& [waits, slowdowns] = samples[part];
      has_started ? waits.push_back(seconds_of(job.started - job.submitted)) : void(++part->never_started);
      if (job.ended != WallTime::max())
        slowdowns.push_back(std::max(
            1.0, seconds_of(job.ended - job.submitted) / std::max(10.0, seconds_of(job.ended - job.last_started))));
    }
  }
  for (auto& [part, sample] : samples) {
    part->waits = ReplayFigures::Waits::of(std::move(sample.first));
    part->slowdown = ReplayFigures::Waits::of(std::move(sample.second)).mean;
  }
  for (auto& [size, waits] : by_size) figures.waits_by_size[size] = ReplayFigures::Waits::of(std::move(waits));
}

void add_use(const PodHistory& history, const StepSums& sums, ReplayFigures& figures) {
  const std::array parts{&figures.cluster, history.queue->empty() ? nullptr : &figures.queues[*history.queue]};
  for (auto* part : parts) {
    if (part) part->evictions += history.lost.size();
  }
  for (const auto& [name, requested] : history.charge ? *history.charge : history.pod->demand->requests) {
    const auto amount = in_units(name, static_cast<double>(requested));
    auto& over_time = figures.use_over_time[name];
    double held = history.run ? sums.add(over_time, history.run->from, history.run->to, amount) : 0;
    double lost = 0;
    for (const auto& run : history.lost) {
      held += sums.add(over_time, run.from, run.to, amount);
      lost += amount * seconds_of(run.to - run.from);
    }
    for (auto* part : parts) {
      if (part) part->use[name] += held;
      if (part && lost > 0) part->lost_work[name] += lost;
    }
  }
}

void add_spans(const ReplayRecord& record, ReplayFigures& figures) {
  std::map<std::pair<ReplayFigures::Part*, std::string_view>, double> gangs;
  for (const auto& [queue, span] : std::views::values(record.spans)) {
    for (auto* part : {&figures.cluster, &figures.queues[queue]}) {
      for (const auto& [level, count] : span)
        part->span[level] += (static_cast<double>(count) - part->span.get(level)) / ++gangs[{part, level}];
    }
  }
}

/// Turns the sums of use into parts of what the nodes had.
void divide_by_capacity(const ReplayRecord& record, const StepSums& sums, ReplayFigures& figures) {
  for (auto& [name, over_time] : figures.use_over_time) {
    std::vector<double> capacity(ReplayFigures::steps);
    double whole = 0;
    for (const auto& [since, node] : record.nodes)
      whole +=
          sums.add(capacity, since, WallTime::max(), in_units(name, static_cast<double>(node->allocatable.get(name))));
    over_time.resize(ReplayFigures::steps);
    for (std::size_t i = 0; i < capacity.size(); ++i) over_time[i] = capacity[i] > 0 ? over_time[i] / capacity[i] : 0;
    const auto divide = [&, &name = name](ReplayFigures::Part& part) {
      part.use[name] = whole > 0 ? part.use[name] / whole : 0;
    };
    divide(figures.cluster);
    for (auto& [queue, part] : figures.queues) divide(part);
  }
}

}  // namespace

ReplayFigures::Waits ReplayFigures::Waits::of(std::vector<double> waits) {
  if (waits.empty()) return {};
  std::ranges::sort(waits);
  const auto count = static_cast<double>(waits.size());
  // The least wait that at least that part of the jobs did not exceed.
  const auto percentile = [&](std::size_t percent) { return waits[(((waits.size() * percent) + 99) / 100) - 1]; };
  return {waits.size(), std::reduce(waits.begin(), waits.end()) / count, percentile(50), percentile(95), waits.back()};
}

ReplayFigures ReplayFigures::of(const ReplayRecord& record) {
  ReplayFigures figures;
  find_period(record, figures);
  const StepSums sums{figures.from, figures.to};
  add_waits(jobs_in(record), sums, figures);
  for (const auto& history : record.pods) add_use(history, sums, figures);
  add_spans(record, figures);
  divide_by_capacity(record, sums, figures);
  return figures;
}

}  // namespace troupe
