#include "core/planning/domain_search.hpp"

#include "core/model/counting.hpp"
#include "core/planning/member_search.hpp"

namespace troupe {
namespace {

/// How many domains an explanation names.
constexpr std::size_t best_domains = 5;

}  // namespace

Planner::DomainSearch::DomainSearch(Planner& planner, Transaction& transaction, const Request& request,
                                    const AttemptOptions& options, const GangTopology& topology,
                                    const Removable* removable)
    : planner_{planner},
      transaction_{transaction},
      request_{request},
      options_{options},
      topology_{topology},
      tree_{*topology.tree()},
      removable_{removable},
      start_{transaction.mark()} {
  for (const auto& member : topology.members()) {
    if (member.node) count_use(*member.node, +1);
  }
}

void Planner::DomainSearch::count_use(DomainId node, int change) {
  for (auto domain = node; domain.tier <= tree_.top(); domain = tree_.parent(domain)) {
    add_count(used_, domain, change);
  }
}

void Planner::DomainSearch::rollback(const Mark& mark) {
  transaction_.rollback(mark.transaction);
  for (; homes_.size() > mark.homes; homes_.pop_back()) count_use(homes_.back().second, -1);
  victims_.resize(mark.victims);
}

DomainRoom& Planner::DomainSearch::room_of(const Pod& pod, Occupancy occupancy) {
  return planner_.domain_rooms_.of(topology_.tree(), planner_.engine_, profile_of(pod), state_of(pod), occupancy);
}

DomainVictims& Planner::DomainSearch::victims_for(const Pod& pod) {
  return victims_by_kind_
      .try_emplace({pod.demand.get(), pod.constraints.get()}, profile_of(pod), state_of(pod), tree_, transaction_,
                   *removable_)
      .first->second;
}

std::optional<Planner::Homes> Planner::DomainSearch::run(std::span<const Pod* const> pods,
                                                         std::optional<NodeId> stay_at) {
  rollback({start_, 0, 0});
  if (topology_.fault() || pods.empty()) return std::nullopt;
  root_ = MemberSet::of(planner_.ledger_, planner_.profiles_, topology_, pods);
  const auto node = stay_at ? tree_.find(*stay_at) : std::nullopt;
  if (!place(std::array{static_cast<const MemberSet*>(&root_)},
             node ? tree_.ancestor(*node, root_.part->tier) : tree_.root()))
    return std::nullopt;
  Homes homes;
  homes.reserve(homes_.size());
  for (const auto& [pod, home] : homes_) homes.emplace_back(pod, tree_.name(home));
  return homes;
}

/// Leaves all as it was if it fails.
bool Planner::DomainSearch::place(std::span<const MemberSet* const> sets, DomainId within, bool is_strict) {
  const auto start = mark();
  std::vector<Choices> open;
  open.push_back(choices_for(*sets.front(), within, is_strict));
  for (int retreats = most_retreats; !open.empty() && retreats >= 0;) {
    rollback(open.back().mark);
    if (auto choice = next(open.back()); !choice) {
      open.pop_back();
      --retreats;
    } else if (fill(*open.back().set, std::move(*choice))) {
      if (open.size() == sets.size()) return true;
      open.push_back(choices_for(*sets[open.size()], within, is_strict));
    }
  }
  rollback(start);
  return false;
}

bool Planner::DomainSearch::fill(const MemberSet& set, Choice choice) {
  remove_groups(transaction_, *choice.victims);
  std::ranges::move(*choice.victims, std::back_inserter(victims_));
  const auto start = mark();
  if (set.shape && fill_alike(set, choice.domain)) return true;
  rollback(start);
  return (!set.children.empty() && fill_children(set, choice.domain)) || fill_in_any_order(set, choice.domain);
}

bool Planner::DomainSearch::fill_children(const MemberSet& set, DomainId domain) {
  std::vector<const MemberSet*> order;
  order.reserve(set.children.size());
  for (const auto& child : set.children) order.push_back(&child);
  const auto is_soft = [](const MemberSet* each) { return each->part && !each->is_hard(); };
  if ((!removable_ && std::ranges::any_of(order, is_soft) && place(order, domain, true)) || place(order, domain))
    return true;
  if (set.kinds.size() == 1) return false;
  // A launcher may need the one node that a worker took, or the workers may have to be near it.
  std::ranges::reverse(order);
  return place(order, domain);
}

/// The last resort for a whole request in which only the gang itself requires anything.
bool Planner::DomainSearch::fill_in_any_order(const MemberSet& set, DomainId domain) {
  const auto inner = std::span{topology_.parts()}.subspan(1);
  if (&set != &root_ || removable_ || std::ranges::any_of(inner, &TopologyPart::is_hard) ||
      (set.kinds.size() == 1 && set.kinds.front().is_plain) || std::ssize(set.members) != request_.lacking().size())
    return false;
  const auto nodes = tree_.nodes_in(domain);
  auto options = options_;
  options.within = &nodes;
  const auto kinds = group_alike(planner_.ledger_, request_.members);
  const auto found = MemberSearch{planner_, transaction_, request_, options, kinds, false}.run();
  return !found.empty() && std::ranges::all_of(found, [&](const auto& home) {
    return put(*home.first, tree_.find(planner_.ledger_.nodes().find(home.second).value()).value(), false);
  });
}

/// If a filter refuses a member that has no slice, the rest are planned again beside those before it.
bool Planner::DomainSearch::fill_alike(const MemberSet& set, DomainId domain) {
  const bool is_sure = &set == &root_ && set.kinds.front().is_plain && !removable_ && options_.extender_results.empty();
  const bool may_plan_again = set.children.empty() && (!set.part || set.part->tier >= domain.tier);
  auto shape = shape_of(set);
  for (auto left = std::span{set.members}; !left.empty();) {
    auto& room = room_of(pod_at(left.front()), Occupancy::by_filters);
    if (may_plan_again && (left.size() < set.members.size() || room.room(domain) < shape.count))
      shape = {static_cast<std::int32_t>(std::min<std::int64_t>(std::ssize(left), room.room(domain)))};
    SpanSearch search{room, shape, used_, domain};
    if (shape.count == 0 || !search.cost_in(domain)) return false;
    const auto before = left.size();
    for (const auto node : search.nodes_in(domain)) {
      if (!put(pod_at(left.front()), node, is_sure)) break;
      left = left.subspan(1);
    }
    if (left.size() == before || (!left.empty() && !may_plan_again)) return false;
  }
  return true;
}

/// If it `is_sure` to pass, and no other set is to follow, it need not be assigned.
bool Planner::DomainSearch::put(const Pod& pod, DomainId node, bool is_sure) {
  if (!is_sure) {
    const auto state = state_of(pod);
    if (!profile_of(pod).admits(state, tree_.row_of(node))) return false;
    transaction_.assign(profile_of(pod).assignment_for(state, tree_.row_of(node)));
  }
  homes_.emplace_back(&pod, node);
  count_use(node, +1);
  return true;
}

/// Places as many of the set as it can, taking those that require a level only whole.
std::int64_t Planner::DomainSearch::count_fitting(const MemberSet& set, DomainId domain) {
  const auto before = homes_.size();
  if (set.children.empty()) fill_alike(set, domain);
  for (const auto& child : set.children) {
    if (!place(std::array{&child}, domain) && !child.is_hard()) count_fitting(child, domain);
  }
  return static_cast<std::int64_t>(homes_.size() - before);
}

NoDomain Planner::DomainSearch::describe(const MemberSet& set, DomainId within) {
  if (!set.is_hard()) {
    for (const auto& child : set.children) {
      if (child.part && !place(std::array{&child}, within)) return describe(child, within);
    }
    return {{WaitReason::unschedulable, "its parts do not all fit in the domains that they require"}};
  }
  const auto& [pod, count, bound, is_plain] = set.kinds.front();
  const auto home = topology_.home_of(*set.part);
  const auto needed = std::ssize(set.members);
  // By room, the most first.
  std::vector<std::pair<std::int64_t, DomainId>> rooms;
  const auto& room = room_of(*pod, bound);
  for (const auto domain : tree_.below(home.value_or(within), set.part->tier)) {
    if (!tree_.is_outside(domain) || home)
      rooms.emplace_back(tree_.is_outside(domain) ? 0 : -room.room(domain), domain);
  }
  std::ranges::partial_sort(rooms, rooms.begin() + static_cast<std::ptrdiff_t>(std::min(best_domains, rooms.size())));
  rooms.resize(std::min(best_domains, rooms.size()));

  // Otherwise a pod that leaves another domain could make room here.
  const bool asks_only_of_the_node = is_plain && pod->constraints->pod_anti_affinity.required.empty();
  NoDomain found{.tree = topology_.tree(), .tier = set.part->tier, .is_of_whole_gang = topology_.parts().size() == 1};
  if (homes_.empty() && asks_only_of_the_node && (rooms.empty() || -rooms.front().first < count))
    found.needs = {pod->uid, count};
  for (auto& [negated, domain] : rooms) {
    const auto start = mark();
    if (-negated >= needed) negated = -std::min(needed - 1, count_fitting(set, domain));
    rollback(start);
  }
  std::ranges::sort(rooms);
  for (const auto& [negated, domain] : rooms) found.best.emplace_back(tree_.name(domain), -negated);
  auto message = cat("no ", set.part->level, " has room for ", needed, " members: ");
  message +=
      rooms.empty() ? "no node is in one" : cat(found.best.front().first, " has the most, ", found.best.front().second);
  if (home)
    message = cat(found.best.front().first, " has room for ", found.best.front().second, " of ", needed, " members");
  found.hold = {WaitReason::unschedulable, std::move(message)};
  return found;
}

NoDomain Planner::DomainSearch::why_not(std::span<const Pod* const> pods) {
  rollback({start_, 0, 0});
  root_ = MemberSet::of(planner_.ledger_, planner_.profiles_, topology_, pods);
  return describe(root_, tree_.root());
}

}  // namespace troupe
