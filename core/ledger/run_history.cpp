#include "core/ledger/run_history.hpp"

#include "core/ledger/gang.hpp"

namespace troupe {
namespace {

constexpr std::int64_t runs_in_a_guess = 2;
/// Anything longer is a wrong date, and could overflow a sum.
constexpr Duration longest_run = 24h * 365 * 10;

const std::string& workload_name(const PodRecord& record) {
  if (record.gang) return record.gang->name;
  return record.pod->membership->names_a_group() ? record.pod->membership->group : record.pod->uid;
}

std::int32_t size_of_workload(const PodRecord& record) {
  if (!record.gang && !record.pod->membership->names_a_group()) return 1;
  return record.gang && record.gang->defined ? record.gang->spec.root.min : 0;
}

}  // namespace

bool tells_a_run_time(const Object& object) {
  if (const auto* pod = as<Pod>(object))
    return pod->ended != WallTime::max() || pod->membership->limits != TimeLimits{};
  if (const auto* group = as<PodGroup>(object)) return group->spec.time_limit.has_value();
  const auto* queue = as<Queue>(object);
  return queue && queue->spec.time_limit;
}

void RunHistory::note(const PodRecord& record) {
  const auto& pod = *record.pod;
  if (pod.ended == WallTime::max() || pod.started > pod.ended || pod.ended - pod.started > longest_run ||
      pod.preempted || pod.membership->runs_for_ever)
    return;
  add({pod.ns, workload_name(record), size_of_workload(record), pod.demand, pod.ended,
       std::max<Duration>(1s, pod.ended - pod.started)});
}

void RunHistory::add(PastRun run) {
  if (runs_.size() == most_namespaces && !runs_.contains(run.ns)) {
    const auto last_ended = [](const auto& each) { return std::tie(each.second.front().ended, each.first); };
    runs_.erase(std::ranges::min_element(runs_, {}, last_ended));
  }
  auto& runs = runs_[run.ns];
  // A PodGroup may run again under its name, and then at another time.
  const auto known = std::ranges::find_if(runs, [&](const PastRun& each) {
    return each.workload == run.workload && each.demand == run.demand && each.ended - each.length < run.ended &&
           run.ended - run.length < each.ended;
  });
  if (known != runs.end()) {
    if (known->length >= run.length && known->ended >= run.ended && known->size >= run.size) return;
    run.length = std::max(run.length, known->length);
    run.ended = std::max(run.ended, known->ended);
    run.size = std::max(run.size, known->size);
    runs.erase(known);
  }
  const auto order = [](const PastRun& each) { return std::tie(each.ended, each.workload); };
  const auto place = std::ranges::upper_bound(runs, order(run), std::greater{}, order);
  runs.insert(place, std::move(run));
  if (runs.size() > most_runs) runs.pop_back();
  ++version_;
}

std::optional<Duration> RunHistory::guess_for(const PodRecord& record) const {
  const auto found = runs_.find(record.pod->ns);
  if (found == runs_.end()) return std::nullopt;
  for (const bool only_alike : {true, false}) {
    Duration sum{};
    std::int64_t count = 0;
    for (const auto& run : found->second) {
      if (only_alike && (run.size != size_of_workload(record) || run.demand->requests != record.pod->demand->requests))
        continue;
      sum += run.length;
      if (++count == runs_in_a_guess) break;
    }
    if (count > 0) return sum / count;
  }
  return std::nullopt;
}

std::vector<PastRun> RunHistory::all() const {
  std::vector<PastRun> all;
  for (const auto& [ns, runs] : runs_) all.insert(all.end(), runs.begin(), runs.end());
  return all;
}

}  // namespace troupe
