#include "core/planning/request.hpp"

#include <ranges>

#include "core/placement/diagnosis.hpp"

namespace troupe {
namespace {

/// Offers the members to `try_member`, those of lacking roles first, until the step is whole. It returns whether the
/// member has a node, or nothing to stop. Returns whether the step is whole.
template <class Try>
bool fill_step(const Gang& gang, std::span<const Pod* const> members, Try try_member) {
  auto lacking = gang.shortfall();
  if (lacking.size() == 0) lacking = {1};
  std::vector<bool> tried(members.size());
  for (const bool for_roles : {true, false}) {
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (tried[i] || !(for_roles ? lacking.needs_role_of(*members[i]) : lacking.members > 0)) continue;
      tried[i] = true;
      const std::optional<bool> fitted = try_member(*members[i], lacking);
      if (!fitted) return false;
      if (*fitted) lacking.count(*members[i], +1);
    }
  }
  return lacking.size() == 0;
}

const QueueNode& child_towards(const QueueNode& ancestor, const QueueNode& leaf) {
  const auto* level = &leaf;
  while (level != &ancestor && level->parent != &ancestor) level = level->parent;
  return *level;
}

}  // namespace

Step Step::of(const Ledger& ledger, const Gang& gang, std::span<const Pod* const> members) {
  Step step{&gang};
  auto& names = ledger.queues().tree().names();
  const Demand* last = nullptr;
  Load load;
  fill_step(gang, members, [&](const Pod& pod, const Shortfall&) {
    if (std::exchange(last, pod.demand.get()) != pod.demand.get()) {
      load = names.load_of(pod);
      const auto same_resources = [&](const Load& known) {
        return std::ranges::all_of(std::views::iota(ResourceId{0}, names.count()),
                                   [&](ResourceId id) { return (known[id] > 0) == (load[id] > 0); });
      };
      if (std::ranges::none_of(step.shapes, same_resources)) step.shapes.push_back(load);
    }
    step.load.add(load);
    if (gang.nominated == 0 || ledger.nomination_of(pod.uid).empty()) {
      step.unnominated.add(load);
    } else {
      step.has_nominees = true;
    }
    return true;
  });
  return step;
}

bool Step::is_within_share(const QueueNode& queue) const {
  for (ResourceId id = 0; id < load.size(); ++id) {
    if (queue.used[id] + unnominated[id] <= queue.fair[id]) continue;
    if (std::ranges::any_of(shapes, [&](const Load& shape) { return queue.governs(id, shape); })) return false;
  }
  return true;
}

Step::Rank Step::rank_at(const QueueNode& level) const {
  return {!is_within_share(level), -std::int64_t{gang->queue->object->spec.priority}, level.ratio(),
          level.object->created, level.name};
}

bool Step::goes_before(const Step& other, const Load& total) const {
  if (gang->is_broken() != other.gang->is_broken()) return gang->is_broken();
  if (gang->queue == other.gang->queue || gang->is_broken()) return rank_of(*gang, total) < rank_of(*other.gang, total);
  const auto& fork = common_ancestor(*gang->queue, *other.gang->queue);
  return rank_at(child_towards(fork, *gang->queue)) < other.rank_at(child_towards(fork, *other.gang->queue));
}

namespace {

/// Returns the node that each had, if any.
absl::flat_hash_map<const Pod*, std::string> lift_nominations(const Ledger& ledger, Ledger::Trial& trial,
                                                              std::span<const Pod* const> members) {
  absl::flat_hash_map<const Pod*, std::string> homes;
  for (const auto* pod : members) {
    if (ledger.nomination_of(pod->uid).empty()) continue;
    homes[pod] = ledger.nomination_of(pod->uid);
    trial.nominate({pod->uid, ""});
  }
  return homes;
}

}  // namespace

StepAttempt StepPlacer::place(Ledger::Trial& trial, const Gang& gang, std::span<const Pod* const> members,
                              const Earnest* earnest) {
  auto homes = lift_nominations(ledger_, trial, gang.nominated > 0 ? members : members.first(0));
  auto& tree = ledger_.queues().tree();
  StepAttempt attempt{.excess = missing_in_cluster(tree, gang)};
  auto untried = std::ssize(members);
  // Replicas that differ only in labels that no rejecter reads fail alike.
  std::optional<std::pair<Likeness, std::size_t>> last_failure;

  attempt.has_nodes = fill_step(gang, members, [&](const Pod& pod, const Shortfall& lacking) -> std::optional<bool> {
    if (!earnest && untried-- < lacking.members) return std::nullopt;
    const auto& profile = *profiles_.serving(pod);
    const auto advice = earnest ? earnest->advice : std::span<const Advice>{};
    const auto advised = std::ranges::find(advice, pod.uid, &Advice::uid);
    const Subject subject{pod, ledger_, advised == advice.end() ? nullptr : &*advised, true,
                          homes.contains(&pod) ? homes[&pod] : std::string_view{}};
    const bool fails_alike = last_failure && !subject.advice &&
                             last_failure->first == Likeness::of(profile, subject, last_failure->first.plugins);
    auto& decision = attempt.decisions.emplace_back(
        fails_alike ? Decision{attempt.decisions[last_failure->second]}
                    : engine_.decide(profile, subject, earnest ? Engine::Effort::extenders : Engine::Effort::plugins));
    decision.uid = pod.uid;
    if (decision.question || decision.reason == WaitReason::error) return std::nullopt;
    if (earnest && (earnest->explain || profile.records(pod))) decision.explanation = explain(profile, subject);
    const auto node = ledger_.nodes().find(decision.node);
    if (!node) {
      if (!subject.advice)
        last_failure = {Likeness::of(profile, subject, decision.rejecters), attempt.decisions.size() - 1};
      return false;
    }
    last_failure.reset();
    attempt.excess.merge(tree.excess(*gang.queue, tree.names().load_of(pod)));
    trial.place(profile.assumption_for(subject, *node));
    return true;
  });
  return attempt;
}

StepAttempt StepPlacer::rehearse(Ledger::Trial& trial, const Gang& gang, std::span<const Pod* const> members) {
  const auto checkpoint = trial.size();
  auto attempt = place(trial, gang, members, nullptr);
  trial.undo_to(checkpoint);
  return attempt;
}

Excess missing_in_cluster(const QueueTree& tree, const Gang& gang) {
  Excess missing;
  if (gang.sort != Gang::Sort::coscheduling || !gang.placed.empty() || gang.is_met()) return missing;
  for (ResourceId id = 0; id < gang.min_resources.size(); ++id) {
    if (gang.min_resources[id] > std::max<Int128>(0, tree.total()[id] - tree.root().used[id]))
      missing.resources.insert(id);
  }
  return missing;
}

}  // namespace troupe
