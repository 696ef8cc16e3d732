#include "core/planning/member_search.hpp"

namespace troupe {

Planner::MemberSearch::MemberSearch(Planner& planner, Transaction& transaction, const Request& request,
                                    const AttemptOptions& options, const std::vector<AlikeMembers>& kinds,
                                    bool minds_limits)
    : planner_{planner},
      ledger_{planner.ledger_},
      transaction_{transaction},
      request_{request},
      options_{options},
      start_{transaction.mark()},
      minds_limits_{minds_limits},
      tries_{most_tries + (4 * std::ssize(request.members))},
      lacking_{request.lacking()} {
  for (const auto& pods : kinds) kinds_.push_back({&pods, 0, options.within ? *options.within : ledger_.nodes().all()});
}

Planner::Homes Planner::MemberSearch::run() {
  if (!could_fit()) return {};
  sort_kinds();
  for (bool has_failed = false; lacking_.size() > 0;) {
    if (place_next() && (!has_failed || could_fit())) continue;
    has_failed = true;
    for (bool is_open = false; !is_open; is_open = could_fit()) {
      if (!backtrack()) return {};
    }
  }
  Homes homes;
  for (const auto& choice : choices_) {
    if (choice.pod) homes.emplace_back(choice.pod, ledger_.nodes().name(choice.node));
  }
  return homes;
}

/// Those with no node at all go last, since only a fellow can give them one.
void Planner::MemberSearch::sort_kinds() {
  absl::flat_hash_map<const AlikeMembers*, std::tuple<bool, std::size_t, std::int64_t>> ranks;
  for (const auto& kind : kinds_) {
    const auto& profile = *planner_.profiles_.serving(kind.next());
    const auto state = planner_.state_of(request_, kind.next(), options_);
    FilterResult result{kind.allowed};
    profile.filter(state, result);
    const auto& nodes = result.remaining();
    ranks[kind.pods] = {
        nodes.empty(), nodes.count(),
        room_for(profile, state, nodes, Occupancy::by_requests, std::numeric_limits<std::int32_t>::max())};
  }
  std::ranges::stable_sort(kinds_, {}, [&](const Kind& kind) { return ranks[kind.pods]; });
}

bool Planner::MemberSearch::is_wanted(const Kind& kind) const {
  if (kind.left() == 0 || !lacking_.allows(kind.next())) return false;
  if (lacking_.has_part_that_wants(kind.next())) return true;
  auto after = lacking_;
  after.count(kind.next(), +1);
  return after.size() < lacking_.size();
}

bool Planner::MemberSearch::place_next() {
  auto& tree = ledger_.queues().tree();
  for (auto& kind : kinds_) {
    if (!is_wanted(kind)) continue;
    if (--tries_ < 0) return false;
    const auto& pod = kind.next();
    if (minds_limits_ &&
        tree.check(*request_.queue(), tree.names().resources_of(pod), QueueTree::Basis::usage, request_.yields))
      continue;
    const auto& profile = *planner_.profiles_.serving(pod);
    auto state = planner_.state_of(request_, pod, options_);
    state.within = &kind.allowed;
    const auto node = ledger_.nodes().find(planner_.engine_.decide(profile, state, Engine::Effort::fit).node);
    if (!node) continue;
    choices_.push_back({&kind, *node, transaction_.mark(), &pod});
    transaction_.assign(profile.assignment_for(state, *node));
    lacking_.count(pod, +1);
    ++kind.placed;
    return true;
  }
  return false;
}

/// Takes back the last member placed, and rules its node out for its kind. False if there is none, or no try is left.
bool Planner::MemberSearch::backtrack() {
  for (; !choices_.empty() && !choices_.back().pod; choices_.pop_back())
    choices_.back().kind->allowed.insert(choices_.back().node);
  if (choices_.empty() || tries_ <= 0) return false;
  auto& [kind, node, mark, pod] = choices_.back();
  transaction_.rollback(mark);
  lacking_.count(*std::exchange(pod, nullptr), -1);
  --kind->placed;
  kind->allowed.erase(node);
  return true;
}

bool Planner::MemberSearch::could_fit() {
  const auto open_kinds = std::ranges::count_if(kinds_, [](const Kind& kind) { return kind.left() > 0; });
  auto lacking = lacking_;
  for (const auto& kind : kinds_) {
    if (!is_wanted(kind)) continue;
    --tries_;
    const auto& pod = kind.next();
    const bool may_gain_nodes = std::ranges::any_of(pod.constraints->spread, &SpreadConstraint::hard) ||
                                (open_kinds > 1 && !pod.constraints->pod_affinity.required.empty());
    const auto room =
        room_for(*planner_.profiles_.serving(pod), planner_.state_of(request_, pod, options_), kind.allowed,
                 may_gain_nodes ? Occupancy::by_requests : Occupancy::by_filters, kind.left());
    lacking.count(pod, static_cast<int>(room));
  }
  return lacking.size() == 0;
}

}  // namespace troupe
