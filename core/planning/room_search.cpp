#include "core/planning/room_search.hpp"

#include <numeric>
#include <ranges>

#include "core/planning/quota_units.hpp"

namespace troupe {
namespace {

/// Pods tried in all while looking for victims to spare by moving the request elsewhere.
constexpr std::size_t replanning_budget = 100'000;

void remove_all(Ledger::Transaction& transaction, std::span<const Pod* const> pods) {
  for (const auto* pod : pods) transaction.remove(*pod);
}

void remove_terminating(const Ledger& ledger, Ledger::Transaction& transaction) {
  remove_all(transaction, std::vector(ledger.leaving().begin(), ledger.leaving().end()));
}

/// The shortest run of what `next` gives with which `fits` holds, found by doubling and halving. It is left removed.
template <class Next, class Fits>
std::optional<std::vector<VictimUnit>> shortest_run(Ledger::Transaction& transaction, Next next, Fits fits) {
  std::vector<VictimUnit> units;
  std::vector<std::size_t> checkpoints;
  const auto remove_first = [&](std::size_t count) {
    if (count < checkpoints.size()) transaction.rollback(checkpoints[count]);
    checkpoints.resize(std::min(count, checkpoints.size()));
    while (checkpoints.size() < count) {
      checkpoints.push_back(transaction.size());
      remove_all(transaction, units[checkpoints.size() - 1].pods);
    }
  };
  std::size_t least = 0;
  while (!fits()) {
    least = units.size() + 1;
    for (const auto wanted = std::max<std::size_t>(1, 2 * units.size()); units.size() < wanted;
         remove_first(units.size())) {
      auto unit = next();
      if (!unit) break;
      units.push_back(std::move(*unit));
    }
    if (units.size() < least) return std::nullopt;
  }
  auto enough = units.size();
  while (least < enough) {
    const auto middle = std::midpoint(least, enough);
    remove_first(middle);
    if (fits()) {
      enough = middle;
    } else {
      least = middle + 1;
    }
  }
  remove_first(enough);
  units.resize(enough);
  return units;
}

/// Puts removed units back, the last first, and drops from the list each with which `holds` is still true.
class Spared {
 public:
  Spared(Ledger::Transaction& transaction, const absl::flat_hash_map<const Pod*, NodeId>& rows)
      : transaction_{transaction}, rows_{rows} {}

  template <class Holds>
  void grant(std::vector<VictimUnit>& units, Holds holds) {
    absl::flat_hash_set<const Gang*> going_whole;
    for (auto& unit : std::views::reverse(units)) {
      // A spare member cannot stay behind when the rest of its gang goes.
      if (going_whole.contains(unit.gang)) continue;
      const auto checkpoint = transaction_.size();
      for (const auto* pod : unit.pods) transaction_.put_back(*pod, rows_.at(pod));
      if (holds(unit)) {
        unit.pods.clear();
        continue;
      }
      transaction_.rollback(checkpoint);
      if (unit.whole) going_whole.insert(unit.gang);
    }
    std::erase_if(units, [](const VictimUnit& unit) { return unit.pods.empty(); });
  }

 private:
  Ledger::Transaction& transaction_;
  const absl::flat_hash_map<const Pod*, NodeId>& rows_;
};

bool is_overfull(const NodeTable& nodes, NodeId row, const Pod& pod) {
  const auto lacks = [&](std::string_view name) {
    const auto column = nodes.resources().column(name);
    return column.used[row] > column.allocatable[row];
  };
  return lacks(resource::pods) || std::ranges::any_of(pod.demand->requests, lacks, &Amounts::Entry::first);
}

std::vector<Decision> assignments_in(RequestAttempt attempt) {
  std::erase_if(attempt.decisions, [](const Decision& each) { return each.node.empty(); });
  return std::move(attempt.decisions);
}

template <class Source>
std::optional<EvictionPlan> plan_from(Source source, const Ledger& ledger, Ledger::Transaction& transaction,
                                      RequestPlacer& placer, const Request& request,
                                      std::span<const Pod* const> members) {
  const auto& gang = *request.gang;
  const auto& tree = ledger.queues().tree();

  auto first = source.next();
  if (!first) return std::nullopt;

  const auto start = transaction.size();
  remove_terminating(ledger, transaction);
  const auto base = transaction.size();
  absl::flat_hash_map<const Pod*, NodeId> rows;
  const auto next = [&] {
    auto unit = first ? std::exchange(first, std::nullopt) : source.next();
    for (const auto* pod : unit ? std::span{unit->pods} : std::span<const Pod*>{})
      rows[pod] = *ledger.find_pod(pod->uid)->row;
    return unit;
  };
  const auto fits = [&] { return placer.rehearse(transaction, gang, members).succeeded(); };
  const auto remove_only = [&](const std::vector<VictimUnit>& units) {
    transaction.rollback(base);
    for (const auto& unit : units) remove_all(transaction, unit.pods);
  };
  auto units = shortest_run(transaction, next, fits);
  if (!units) {
    transaction.rollback(start);
    return std::nullopt;
  }

  // First by arithmetic, with the request where it is. That overlooks affinity and the like, so it is then checked.
  const auto lifted = transaction.size();
  auto assigned = ledger.nodes().none();
  for (const auto& assignment : assignments_in(placer.place(transaction, gang, members, nullptr)))
    assigned.insert(*ledger.nodes().find(assignment.node));
  auto fewer = *units;
  Spared spared{transaction, rows};
  spared.grant(fewer, [&](const VictimUnit& unit) {
    const auto crowds = [&](const Pod* pod) {
      return assigned.contains(rows.at(pod)) && is_overfull(ledger.nodes(), rows.at(pod), *pod);
    };
    return std::ranges::none_of(unit.pods, crowds) && !tree.is_over_limits(*gang.queue, request.resources);
  });
  transaction.rollback(lifted);
  remove_only(fewer);
  if (fits()) units = std::move(fewer);

  remove_only(*units);
  auto tries = replanning_budget / members.size();
  spared.grant(*units, [&](const VictimUnit&) {
    if (tries == 0) return false;
    --tries;
    return fits();
  });
  EvictionPlan plan{assignments_in(placer.rehearse(transaction, gang, members)), std::move(*units)};
  transaction.rollback(start);
  return plan;
}

}  // namespace

std::optional<EvictionPlan> plan_eviction(const Ledger& ledger, Ledger::Transaction& transaction, RequestPlacer& placer,
                                          const Request& request, std::span<const Pod* const> members,
                                          EvictionRights rights) {
  const RuntimeHold hold{ledger.quotas()};
  auto of_quota = rights.preempt_in_quota ? quota_units_for(ledger, request, members) : std::nullopt;
  auto plan = of_quota ? plan_from(std::move(*of_quota), ledger, transaction, placer, request, members) : std::nullopt;
  if (!plan) return plan_from(VictimUnits{ledger, request, rights}, ledger, transaction, placer, request, members);
  plan->within_quota = true;
  return plan;
}

std::optional<std::vector<Decision>> plan_reservation(const Ledger& ledger, Ledger::Transaction& transaction,
                                                      RequestPlacer& placer, const Request& request,
                                                      std::span<const Pod* const> members) {
  const auto& gang = *request.gang;
  const auto& tree = ledger.queues().tree();
  auto resources = request.resources;
  resources.add(gang.placed_resources);
  if (tree.excess(*gang.queue, resources, &QueueNode::committed_when_empty).any()) return std::nullopt;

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

  const auto start = transaction.size();
  remove_terminating(ledger, transaction);
  auto unit = by_node.begin();
  const auto next = [&] { return unit == by_node.end() ? std::nullopt : std::optional{std::move(*unit++)}; };
  const bool found = shortest_run(transaction, next, [&] {
                       return placer.rehearse(transaction, gang, members).has_nodes;
                     }).has_value();
  auto assignments = found ? std::optional{assignments_in(placer.rehearse(transaction, gang, members))} : std::nullopt;
  transaction.rollback(start);
  return assignments;
}

}  // namespace troupe
