#include "core/planning/victim_search.hpp"

#include <set>

#include "core/planning/domain_search.hpp"
#include "core/planning/room_count.hpp"

namespace troupe {
namespace {

/// Pods placed in all while looking for victims to spare by moving the request elsewhere.
constexpr std::size_t replanning_budget = 100'000;

/// Bounds on trying all sets of victims, which is left for when their queues' surplus allows only some of them.
constexpr std::size_t most_candidates = 32;
constexpr int most_sets = 512;

/// Those that are still placed.
std::vector<const PodRecord*> with_its_gang(const PodRecord& record) {
  if (!record.gang) return {&record};
  return {record.gang->placed.begin(), record.gang->placed.end()};
}

bool are_alike(const Pod& a, const Pod& b) {
  return a.demand == b.demand && a.constraints == b.constraints && a.constraints->claims.empty();
}

}  // namespace

Planner::VictimSearch::VictimSearch(Planner& planner, Transaction& transaction, const Request& request,
                                    const VictimSource& source)
    : planner_{planner},
      ledger_{planner.ledger_},
      transaction_{transaction},
      request_{request},
      start_{transaction.mark()},
      victims_{ledger_, transaction, source, planner.summaries_} {
  planner.summaries_.refresh();
  planner.drop_nominations(transaction, request);
  if (request.has_claims()) transaction.free_draining_claims();
  base_ = transaction.mark();
}

bool Planner::VictimSearch::run(Plan& plan, const NodeVictims* first) {
  const auto is_plain_search = request_.workload.asks_for_topology()
                                   ? by_domain()
                                   : (request_.members.size() > 1 || plan.has_nodes || first) && node_by_node(first);
  if (!is_plain_search) return false;
  const auto for_nodes = victims_.taken.size();
  const bool is_enough = *is_plain_search && down_to_limits();
  if (!is_enough && !(could_do_better(plan) && (cheapest_first() || try_all_sets()))) return false;
  if (victims_.taken.empty() && leaving_.empty()) return false;
  keep_unneeded(!is_enough || nodes_.size() > 1 || victims_.taken.size() > for_nodes);

  absl::flat_hash_map<std::string_view, std::string_view> nodes;
  for (const auto& [uid, node] : nodes_) nodes[uid] = node;
  for (auto& decision : plan.decisions) decision.nomination = nodes[decision.uid];
  for (const auto& group : victims_.taken) {
    for (const auto& [record, row] : group.pods)
      plan.victims.push_back({record->pod->uid, victims_.source().cause_of(VictimClass::of(ledger_, *record))});
  }
  return true;
}

/// Plans in every domain. The best plan only reclaims, then preempts the lowest priority, then evicts the fewest pods.
std::optional<bool> Planner::VictimSearch::by_domain() {
  using Gravity = std::pair<int, std::int32_t>;
  const auto gravity_of = [&](const VictimClass& victim) {
    const auto cause = victims_.source().cause_of(victim);
    if (cause == EvictionCause::preempt) return Gravity{1, victim.workload_priority};
    return Gravity{cause == EvictionCause::release ? 2 : 0, 0};
  };
  leaving_.assign(ledger_.leaving().begin(), ledger_.leaving().end());
  for (const auto* record : leaving_) transaction_.remove(*record);
  std::set<Gravity> distinct;
  ledger_.nodes().all().for_each([&](NodeId node) {
    for (const auto& part : victims_.summary_of(node).parts) {
      if (victims_.rank_of(part.class_id)) distinct.insert(gravity_of(victims_.summaries().classes()[part.class_id]));
    }
  });
  if (distinct.empty()) distinct.emplace();
  const std::vector gravities(distinct.begin(), distinct.end());

  const auto topology = GangTopology::of(ledger_, request_.workload).value();
  const AttemptOptions options;
  bool has_seen_room = false;
  const auto has_plan_up_to = [&](Gravity gravest) {
    const Removable removable{[&](const PodRecord& record) {
                                const bool is_too_grave = gravest != gravities.back() &&
                                                          gravity_of(VictimClass::of(ledger_, record)) > gravest;
                                return is_too_grave ? std::nullopt : victims_.least_cost_with(record);
                              },
                              [&](auto pods, VictimGroups& groups) { return victims_.group(pods, groups); }};
    DomainSearch search{planner_, transaction_, request_, options, topology, &removable};
    const auto homes = search.run(request_.first_choice());
    has_seen_room |= search.has_seen_room();
    if (!homes) return false;
    victims_.taken = search.victims();
    nodes_.clear();
    for (const auto& [pod, node] : *homes) nodes_.push_back({pod->uid, node});
    return true;
  };
  if (!has_plan_up_to(gravities.back())) {
    const bool has_choice = std::ssize(request_.members) > request_.lacking().size();
    return has_seen_room || has_choice ? std::optional{false} : std::nullopt;
  }
  // The last plan that is found is the one of the least gravity.
  const auto lesser = std::span{gravities}.first(gravities.size() - 1);
  std::ignore = std::ranges::partition_point(lesser, std::not_fn(has_plan_up_to));
  return true;
}

/// Gives each member that fits nowhere the node whose victims cost least.
bool Planner::VictimSearch::node_by_node(const NodeVictims* first) {
  const Pod* last = nullptr;
  bool has_failed = false;
  return request_.fill([&](const Pod& pod, const Shortfall&) {
    if (first) {
      take(pod, *first);
      return true;
    }
    const bool is_like_last = last && are_alike(*last, pod);
    last = &pod;
    if (is_like_last && has_failed) return false;
    if (!is_like_last) order_ = {};
    const auto& profile = *planner_.profiles_.serving(pod);
    const auto state = planner_.state_of(request_, pod);
    std::vector<NodeVictims> found;
    if (const auto node = ledger_.nodes().find(planner_.engine_.decide(profile, state, Engine::Effort::fit).node)) {
      found.push_back({*node});
    } else {
      NodeSearch search{profile, state, victims_};
      found = search.cheapest(victims_.source().quota ? ledger_.nodes().all() : search.resolvable(), 1, order_);
    }
    has_failed = found.empty();
    if (!has_failed) take(pod, std::move(found.front()));
    return !has_failed;
  });
}

void Planner::VictimSearch::take(const Pod& pod, NodeVictims found) {
  for (const auto* record : found.leaving) transaction_.remove(*leaving_.emplace_back(record));
  order_.changed.insert(found.node);
  for (auto& group : found.groups) {
    for (const auto& [record, row] : group.pods) order_.changed.insert(row);
    victims_.take(std::move(group));
  }
  const auto assignment = planner_.profiles_.serving(pod)->assignment_for(planner_.state_of(request_, pod), found.node);
  transaction_.assign(assignment);
  nodes_.push_back({assignment.uid, assignment.node});
}

/// Takes more victims, wherever they run, while the request is over a limit of its queue.
bool Planner::VictimSearch::down_to_limits() {
  if (!request_.queue()) return true;
  auto& tree = ledger_.queues().tree();
  Resources requested;
  for (const auto& [uid, node] : nodes_) {
    const auto& record = *ledger_.find_pod(uid);
    requested.add(record.row ? tree.names().resources_of(record) : tree.names().resources_of(*record.pod));
  }
  const auto excess = [&] {
    Resources sum;
    for (const auto& over : {tree.check(*request_.queue(), requested, QueueTree::Basis::usage, request_.yields),
                             ledger_.queues().check_min_resources(request_.workload, requested)}) {
      if (over) sum.add(over->excess);
    }
    return sum;
  };
  transaction_.rollback(base_);
  remove_groups(transaction_, victims_.taken);
  for (auto left = excess(); left != Resources{};) {
    auto group = victims_.next();
    if (!group) return false;
    const auto mark = transaction_.mark();
    remove_groups(transaction_, {&*group, 1});
    const auto after = excess();
    transaction_.rollback(mark);
    if (std::exchange(left, after) != after) victims_.take(std::move(*group));
  }
  return true;
}

/// Going node by node misses a plan only if members, victims or filters bear on each other across nodes.
bool Planner::VictimSearch::could_do_better(const Plan& plan) const {
  // A claim comes free only with all its pods, on whatever nodes.
  if ((plan.rejecters & bit_of(PluginId::dynamic_resources)) != 0 &&
      (request_.members.size() > 1 || !ledger_.devices().remote_pools().empty()))
    return true;
  if (!request_.queue()) return false;
  static const auto cluster_wide = plugins_where(&PluginInfo::is_cluster_wide);
  if (victims_.was_limited() || request_.has_parts() || request_.workload.asks_for_topology() ||
      (plan.rejecters & cluster_wide) != 0)
    return true;
  const auto& first = *request_.members.front();
  const auto& profile = *planner_.profiles_.serving(first);
  return !nodes_.empty() && std::ranges::any_of(request_.members, [&](const Pod* pod) {
    return !are_alike(first, *pod) || (pod != &first && profile.minds(planner_.state_of(request_, first), *pod));
  });
}

/// Takes the cheapest victims of the whole cluster until the request fits.
bool Planner::VictimSearch::cheapest_first() {
  transaction_.rollback(base_);
  VictimSet all{ledger_, transaction_, victims_.source(), planner_.summaries_};
  auto cheapest = all.next();
  if (!cheapest && ledger_.leaving().empty()) return false;
  leaving_.assign(ledger_.leaving().begin(), ledger_.leaving().end());
  for (const auto* record : leaving_) transaction_.remove(*record);
  const auto next = [&] {
    auto group = cheapest ? std::exchange(cheapest, std::nullopt) : all.next();
    if (group) all.draw_on_budgets(*group);
    return group;
  };
  auto groups = shortest_run(transaction_, next, [&] { return planner_.dry_run(transaction_, request_).fits(); });
  was_limited_ = all.was_limited();
  if (!groups) return false;
  victims_.taken = std::move(*groups);
  nodes_ = planner_.dry_run(transaction_, request_).nodes();
  return true;
}

/// The pods of each group that may go, the cheapest first. Empty if there are too many.
std::vector<std::vector<const PodRecord*>> Planner::VictimSearch::few_candidates() {
  std::vector<std::vector<const PodRecord*>> candidates;
  std::vector<const PodRecord*> spares;
  VictimSet all{ledger_, transaction_, victims_.source(), planner_.summaries_};
  while (const auto group = all.next()) {
    if (candidates.size() == most_candidates) return {};
    const auto& first = *candidates.emplace_back(1, &group->first()).front();
    if (first.gang && !group->is_whole_gang && std::ranges::count(spares, first.gang, &PodRecord::gang) == 0)
      spares.push_back(&first);
  }
  // A queue that can give only one more group may have to give a gang whole.
  for (const auto* spare : spares) candidates.push_back(with_its_gang(*spare));
  return candidates;
}

/// Goes through the sets of victims that are allowed together, the cheapest first.
bool Planner::VictimSearch::try_all_sets() {
  if (!was_limited_) return false;
  transaction_.rollback(base_);
  for (const auto* record : leaving_) transaction_.remove(*record);
  const auto start = transaction_.mark();
  const auto candidates = few_candidates();
  VictimSet judge{ledger_, transaction_, victims_.source(), planner_.summaries_};
  // Each holds the pods chosen, and the first candidate that may be added to them.
  std::vector<std::pair<std::vector<const PodRecord*>, std::size_t>> open{{}};
  for (int tries = most_sets; tries > 0 && !open.empty(); --tries) {
    auto [pods, next] = std::move(open.back());
    open.pop_back();
    transaction_.rollback(start);
    if (judge.group(pods, victims_.taken)) continue;
    remove_groups(transaction_, victims_.taken);
    if (const auto plan = planner_.dry_run(transaction_, request_); plan.fits()) {
      nodes_ = plan.nodes();
      return true;
    }
    // Only those are worth adding that would do together with all that come after them.
    bool would_do = false;
    for (auto i = candidates.size(); i-- > next;) {
      for (const auto* record : with_its_gang(*candidates[i].front())) transaction_.remove(*record);
      would_do = would_do || planner_.dry_run(transaction_, request_).fits();
      if (would_do) std::ranges::copy(candidates[i], std::back_inserter(open.emplace_back(pods, i + 1).first));
    }
  }
  return false;
}

/// With the victims removed. False if the members would take every place that there is for them.
bool Planner::VictimSearch::has_room_to_move() const {
  const auto& pod = *request_.members.front();
  const auto needed = std::ssize(nodes_);
  return !is_plain_gang(ledger_, planner_.profiles_, group_alike(ledger_, request_.members)) ||
         room_for(*planner_.profiles_.serving(pod), planner_.state_of(request_, pod), ledger_.nodes().all(),
                  Occupancy::by_requests, needed + 1) > needed;
}

/// Drops the victims that the members turn out not to need: where they are, and if they `may_move` also elsewhere.
void Planner::VictimSearch::keep_unneeded(bool may_move) {
  auto& groups = victims_.taken;
  if (groups.size() < 2) return;
  transaction_.rollback(base_);
  for (const auto* record : leaving_) transaction_.remove(*record);
  groups = planner_.needed_for(transaction_, request_, nodes_, std::move(groups));
  if (!may_move) return;
  remove_groups(transaction_, groups);
  if (!has_room_to_move()) return;
  auto tries = replanning_budget / request_.members.size();
  groups = spare_groups(transaction_, std::move(groups), [&](const VictimGroup&) {
    if (tries == 0 || (request_.queue() && ledger_.queues().tree().check(*request_.queue(), request_.resources)))
      return false;
    --tries;
    const auto moved = planner_.dry_run(transaction_, request_);
    if (moved.fits()) nodes_ = moved.nodes();
    return moved.fits();
  });
}

}  // namespace troupe
