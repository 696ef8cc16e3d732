#include "core/planning/room_search.hpp"

#include <numeric>
#include <ranges>

#include "core/planning/quota_units.hpp"

namespace troupe {
namespace {

/// Pods tried in all while looking for victims to spare by moving the step elsewhere.
constexpr std::size_t replanning_budget = 100'000;

void lift_all(Ledger::Trial& trial, std::span<const Pod* const> pods) {
  for (const auto* pod : pods) trial.lift(*pod);
}

void lift_terminating(const Ledger& ledger, Ledger::Trial& trial) {
  lift_all(trial, std::vector(ledger.leaving().begin(), ledger.leaving().end()));
}

/// The shortest run of what `next` gives with which `fits` holds, found by doubling and halving. It is left lifted.
template <class Next, class Fits>
std::optional<std::vector<VictimUnit>> shortest_run(Ledger::Trial& trial, Next next, Fits fits) {
  std::vector<VictimUnit> units;
  std::vector<std::size_t> checkpoints;
  const auto lift_first = [&](std::size_t count) {
    if (count < checkpoints.size()) trial.undo_to(checkpoints[count]);
    checkpoints.resize(std::min(count, checkpoints.size()));
    while (checkpoints.size() < count) {
      checkpoints.push_back(trial.size());
      lift_all(trial, units[checkpoints.size() - 1].pods);
    }
  };
  std::size_t least = 0;
  while (!fits()) {
    least = units.size() + 1;
    for (const auto wanted = std::max<std::size_t>(1, 2 * units.size()); units.size() < wanted;
         lift_first(units.size())) {
      auto unit = next();
      if (!unit) break;
      units.push_back(std::move(*unit));
    }
    if (units.size() < least) return std::nullopt;
  }
  auto enough = units.size();
  while (least < enough) {
    const auto middle = std::midpoint(least, enough);
    lift_first(middle);
    if (fits()) {
      enough = middle;
    } else {
      least = middle + 1;
    }
  }
  lift_first(enough);
  units.resize(enough);
  return units;
}

/// Puts lifted units back, the last first, and drops from the list each with which `holds` is still true.
class Reprieves {
 public:
  Reprieves(Ledger::Trial& trial, const absl::flat_hash_map<const Pod*, NodeId>& rows) : trial_{trial}, rows_{rows} {}

  template <class Holds>
  void grant(std::vector<VictimUnit>& units, Holds holds) {
    absl::flat_hash_set<const Gang*> going_whole;
    for (auto& unit : std::views::reverse(units)) {
      // A spare member cannot stay behind when the rest of its gang goes.
      if (going_whole.contains(unit.gang)) continue;
      const auto checkpoint = trial_.size();
      for (const auto* pod : unit.pods) trial_.put_back(*pod, rows_.at(pod));
      if (holds(unit)) {
        unit.pods.clear();
        continue;
      }
      trial_.undo_to(checkpoint);
      if (unit.whole) going_whole.insert(unit.gang);
    }
    std::erase_if(units, [](const VictimUnit& unit) { return unit.pods.empty(); });
  }

 private:
  Ledger::Trial& trial_;
  const absl::flat_hash_map<const Pod*, NodeId>& rows_;
};

bool is_overfull(const NodeTable& nodes, NodeId row, const Pod& pod) {
  const auto lacks = [&](std::string_view name) {
    const auto column = nodes.resources().column(name);
    return column.used[row] > column.allocatable[row];
  };
  return lacks(resource::pods) || std::ranges::any_of(pod.demand->requests, lacks, &Amounts::Entry::first);
}

std::vector<Decision> seats_in(StepAttempt attempt) {
  std::erase_if(attempt.decisions, [](const Decision& each) { return each.node.empty(); });
  return std::move(attempt.decisions);
}

template <class Source>
std::optional<EvictionPlan> plan_from(Source source, const Ledger& ledger, Ledger::Trial& trial, StepPlacer& placer,
                                      const Step& step, std::span<const Pod* const> members) {
  const auto& gang = *step.gang;
  const auto& tree = ledger.queues().tree();

  auto first = source.next();
  if (!first) return std::nullopt;

  const auto start = trial.size();
  lift_terminating(ledger, trial);
  const auto base = trial.size();
  absl::flat_hash_map<const Pod*, NodeId> rows;
  const auto next = [&] {
    auto unit = first ? std::exchange(first, std::nullopt) : source.next();
    for (const auto* pod : unit ? std::span{unit->pods} : std::span<const Pod*>{})
      rows[pod] = *ledger.find_pod(pod->uid)->row;
    return unit;
  };
  const auto fits = [&] { return placer.rehearse(trial, gang, members).succeeded(); };
  const auto lift_only = [&](const std::vector<VictimUnit>& units) {
    trial.undo_to(base);
    for (const auto& unit : units) lift_all(trial, unit.pods);
  };
  auto units = shortest_run(trial, next, fits);
  if (!units) {
    trial.undo_to(start);
    return std::nullopt;
  }

  // First by arithmetic, with the step where it is. That overlooks affinity and the like, so it is then checked.
  const auto lifted = trial.size();
  auto seated = ledger.nodes().none();
  for (const auto& seat : seats_in(placer.place(trial, gang, members, nullptr)))
    seated.insert(*ledger.nodes().find(seat.node));
  auto fewer = *units;
  Reprieves reprieves{trial, rows};
  reprieves.grant(fewer, [&](const VictimUnit& unit) {
    const auto crowds = [&](const Pod* pod) {
      return seated.contains(rows.at(pod)) && is_overfull(ledger.nodes(), rows.at(pod), *pod);
    };
    return std::ranges::none_of(unit.pods, crowds) && !tree.is_over_limits(*gang.queue, step.load);
  });
  trial.undo_to(lifted);
  lift_only(fewer);
  if (fits()) units = std::move(fewer);

  lift_only(*units);
  auto tries = replanning_budget / members.size();
  reprieves.grant(*units, [&](const VictimUnit&) {
    if (tries == 0) return false;
    --tries;
    return fits();
  });
  EvictionPlan plan{seats_in(placer.rehearse(trial, gang, members)), std::move(*units)};
  trial.undo_to(start);
  return plan;
}

}  // namespace

std::optional<EvictionPlan> plan_eviction(const Ledger& ledger, Ledger::Trial& trial, StepPlacer& placer,
                                          const Step& step, std::span<const Pod* const> members,
                                          EvictionRights rights) {
  const RuntimeHold hold{ledger.quotas()};
  auto of_quota = rights.preempt_in_quota ? quota_units_for(ledger, step, members) : std::nullopt;
  auto plan = of_quota ? plan_from(std::move(*of_quota), ledger, trial, placer, step, members) : std::nullopt;
  if (!plan) return plan_from(VictimUnits{ledger, step, rights}, ledger, trial, placer, step, members);
  plan->within_quota = true;
  return plan;
}

std::optional<std::vector<Decision>> plan_reservation(const Ledger& ledger, Ledger::Trial& trial, StepPlacer& placer,
                                                      const Step& step, std::span<const Pod* const> members) {
  const auto& gang = *step.gang;
  const auto& tree = ledger.queues().tree();
  auto load = step.load;
  load.add(gang.placed_load);
  if (tree.excess(*gang.queue, load, &QueueNode::committed_when_empty).any()) return std::nullopt;

  std::vector<VictimUnit> by_node;
  ledger.nodes().all().for_each([&](NodeId row) {
    VictimUnit unit;
    std::ranges::copy_if(ledger.nodes().pods_on(row), std::back_inserter(unit.pods), [&](const Pod* pod) {
      const auto* owner = ledger.find_pod(pod->uid)->gang;
      return owner && owner->queue && owner != &gang && !pod->terminating;
    });
    if (!unit.pods.empty()) by_node.push_back(std::move(unit));
  });
  std::ranges::stable_sort(by_node, {}, [](const VictimUnit& unit) { return unit.pods.size(); });

  const auto start = trial.size();
  lift_terminating(ledger, trial);
  auto unit = by_node.begin();
  const auto next = [&] { return unit == by_node.end() ? std::nullopt : std::optional{std::move(*unit++)}; };
  const bool found =
      shortest_run(trial, next, [&] { return placer.rehearse(trial, gang, members).has_nodes; }).has_value();
  auto seats = found ? std::optional{seats_in(placer.rehearse(trial, gang, members))} : std::nullopt;
  trial.undo_to(start);
  return seats;
}

}  // namespace troupe
