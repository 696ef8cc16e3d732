#include "core/planning/request.hpp"

#include <ranges>

#include "core/placement/diagnosis.hpp"

namespace troupe {
namespace {

/// Offers the members to `try_member`, those of lacking roles first, until the request is whole. It returns whether the
/// member has a node, or nothing to stop. Returns whether the request is whole.
template <class Try>
bool fill_request(const Gang& gang, std::span<const Pod* const> members, Try try_member) {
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

Request Request::of(const Ledger& ledger, const Gang& gang, std::span<const Pod* const> members) {
  Request request{&gang};
  auto& names = ledger.queues().tree().names();
  const Demand* last = nullptr;
  Resources resources;
  fill_request(gang, members, [&](const Pod& pod, const Shortfall&) {
    if (std::exchange(last, pod.demand.get()) != pod.demand.get()) {
      resources = names.resources_of(pod);
      const auto same_resources = [&](const Resources& known) {
        return std::ranges::all_of(std::views::iota(ResourceId{0}, names.count()),
                                   [&](ResourceId id) { return (known[id] > 0) == (resources[id] > 0); });
      };
      if (std::ranges::none_of(request.shapes, same_resources)) request.shapes.push_back(resources);
    }
    request.resources.add(resources);
    if (gang.nominated == 0 || ledger.nomination_of(pod.uid).empty()) {
      request.unnominated.add(resources);
    } else {
      request.has_nominees = true;
    }
    return true;
  });
  return request;
}

bool Request::is_within_share(const QueueNode& queue) const {
  for (ResourceId id = 0; id < resources.size(); ++id) {
    if (queue.used[id] + unnominated[id] <= queue.fair[id]) continue;
    if (std::ranges::any_of(shapes, [&](const Resources& shape) { return queue.governs(id, shape); })) return false;
  }
  return true;
}

Request::Rank Request::rank_at(const QueueNode& level) const {
  return {!is_within_share(level), -std::int64_t{gang->queue->object->spec.priority}, level.ratio(),
          level.object->created, level.name};
}

bool Request::goes_before(const Request& other, const Resources& total) const {
  if (gang->is_broken() != other.gang->is_broken()) return gang->is_broken();
  if (gang->queue == other.gang->queue || gang->is_broken()) return rank_of(*gang, total) < rank_of(*other.gang, total);
  const auto& fork = common_ancestor(*gang->queue, *other.gang->queue);
  return rank_at(child_towards(fork, *gang->queue)) < other.rank_at(child_towards(fork, *other.gang->queue));
}

namespace {

/// Returns the node that each had, if any.
absl::flat_hash_map<const Pod*, std::string> remove_nominations(const Ledger& ledger, Ledger::Transaction& transaction,
                                                                std::span<const Pod* const> members) {
  absl::flat_hash_map<const Pod*, std::string> homes;
  for (const auto* pod : members) {
    if (ledger.nomination_of(pod->uid).empty()) continue;
    homes[pod] = ledger.nomination_of(pod->uid);
    transaction.nominate({pod->uid, ""});
  }
  return homes;
}

}  // namespace

RequestAttempt RequestPlacer::place(Ledger::Transaction& transaction, const Gang& gang,
                                    std::span<const Pod* const> members, const AttemptOptions* options) {
  auto homes = remove_nominations(ledger_, transaction, gang.nominated > 0 ? members : members.first(0));
  auto& tree = ledger_.queues().tree();
  RequestAttempt attempt{.excess = missing_in_cluster(tree, gang)};
  auto untried = std::ssize(members);
  // Replicas that differ only in labels that no rejecter reads fail alike.
  std::optional<std::pair<PodSignature, std::size_t>> last_failure;

  attempt.has_nodes = fill_request(gang, members, [&](const Pod& pod, const Shortfall& lacking) -> std::optional<bool> {
    if (!options && untried-- < lacking.members) return std::nullopt;
    const auto& profile = *profiles_.serving(pod);
    const auto answers = options ? options->extender_results : std::span<const ExtenderResult>{};
    const auto answer = std::ranges::find(answers, pod.uid, &ExtenderResult::uid);
    const CycleState state{pod, ledger_, answer == answers.end() ? nullptr : &*answer, true,
                           homes.contains(&pod) ? homes[&pod] : std::string_view{}};
    const bool fails_alike = last_failure && !state.extender_result &&
                             last_failure->first == PodSignature::of(profile, state, last_failure->first.plugins);
    auto& decision = attempt.decisions.emplace_back(
        fails_alike ? Decision{attempt.decisions[last_failure->second]}
                    : engine_.decide(profile, state, options ? Engine::Effort::extenders : Engine::Effort::plugins));
    decision.uid = pod.uid;
    if (decision.extender_request || decision.reason == WaitReason::error) return std::nullopt;
    if (options && (options->explain || profile.records(pod))) decision.explanation = explain(profile, state);
    const auto node = ledger_.nodes().find(decision.node);
    if (!node) {
      if (!state.extender_result)
        last_failure = {PodSignature::of(profile, state, decision.rejecters), attempt.decisions.size() - 1};
      return false;
    }
    last_failure.reset();
    attempt.excess.merge(tree.excess(*gang.queue, tree.names().resources_of(pod)));
    transaction.place(profile.assignment_for(state, *node));
    return true;
  });
  return attempt;
}

RequestAttempt RequestPlacer::rehearse(Ledger::Transaction& transaction, const Gang& gang,
                                       std::span<const Pod* const> members) {
  const auto checkpoint = transaction.size();
  auto attempt = place(transaction, gang, members, nullptr);
  transaction.rollback(checkpoint);
  return attempt;
}

Excess missing_in_cluster(const QueueTree& tree, const Gang& gang) {
  Excess missing;
  if (!gang.dialect->needs_free_resources || !gang.placed.empty() || gang.is_met()) return missing;
  for (ResourceId id = 0; id < gang.min_resources.size(); ++id) {
    if (gang.min_resources[id] > std::max<Int128>(0, tree.total()[id] - tree.root().used[id]))
      missing.resources.insert(id);
  }
  return missing;
}

}  // namespace troupe
