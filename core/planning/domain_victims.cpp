#include "core/planning/domain_victims.hpp"

#include <queue>

#include "core/placement/room.hpp"

namespace troupe {

Removable Removable::each_of(std::function<bool(const PodRecord&)> may_go) {
  return {[may_go = std::move(may_go)](const PodRecord& record) {
            return may_go(record) ? std::optional{VictimCost{.priority = record.pod->priority}} : std::nullopt;
          },
          [](std::span<const PodRecord* const> pods, VictimGroups& groups) -> const PodRecord* {
            groups.clear();
            for (const auto* record : pods) groups.push_back({{{record, *record->row}}});
            return nullptr;
          }};
}

/// Chooses the candidates with the fewest pods that free enough, by branch and bound. Its first answer is the greedy
/// one.
class DomainVictims::Cover {
 public:
  Cover(std::vector<Candidate>& candidates, Amounts lacking) : candidates_{candidates}, lacking_{std::move(lacking)} {
    const auto yield = [&](const Candidate& each) {
      double sum = 0;
      for (std::size_t i = 0; i < lacking_.size(); ++i) {
        if (lacking_[i] > 0)
          sum += std::min(1.0, static_cast<double>(each.freed[i]) / static_cast<double>(lacking_[i]));
      }
      return sum / static_cast<double>(each.pods());
    };
    std::ranges::sort(candidates, [&](const Candidate& a, const Candidate& b) {
      const auto [of_a, of_b] = std::pair{std::pair{a.is_in_the_way, yield(a)}, std::pair{b.is_in_the_way, yield(b)}};
      return of_a != of_b ? of_a > of_b : is_dearer({b.cost, b.first}, {a.cost, a.first});
    });
    search(0, 0);
  }

  const std::optional<std::vector<const Candidate*>>& best() const { return best_; }

 private:
  static constexpr int most_steps = 2000;

  /// The fewest more pods that could do. Nothing if all from `next` on would not.
  std::optional<std::int64_t> bound(std::size_t next) const {
    std::int64_t pods = 0;
    for (std::size_t i = 0; i < lacking_.size(); ++i) {
      if (lacking_[i] <= 0) continue;
      Int128 sum = 0;
      Int128 most_for_a_pod = 0;
      for (const auto& each : std::span{candidates_}.subspan(next)) {
        sum += each.freed[i];
        most_for_a_pod = std::max(most_for_a_pod, each.together ? (each.freed[i] / each.pods()) + 1 : each.freed[i]);
      }
      if (sum < lacking_[i]) return std::nullopt;
      pods = std::max(pods, ((saturated(lacking_[i]) - 1) / saturated(most_for_a_pod)) + 1);
    }
    return pods;
  }

  void search(std::size_t next, std::int64_t pods) {
    for (; !best_ || ++steps_ < most_steps; ++next) {
      const auto more = bound(next);
      if (!more || (best_ && pods + *more >= best_pods_)) return;
      const bool must_take = next < candidates_.size() && candidates_[next].is_in_the_way;
      if (*more == 0 && !must_take) {
        std::tie(best_, best_pods_) = std::pair{chosen_, pods};
        return;
      }
      const auto& own = *chosen_.emplace_back(&candidates_[next]);
      for (std::size_t i = 0; i < lacking_.size(); ++i) lacking_[i] -= own.freed[i];
      search(next + 1, pods + own.pods());
      for (std::size_t i = 0; i < lacking_.size(); ++i) lacking_[i] += own.freed[i];
      chosen_.pop_back();
      if (must_take) return;
      // To take one like it in its place would change nothing.
      while (next + 1 < candidates_.size() && candidates_[next + 1].freed == own.freed &&
             candidates_[next + 1].pods() == own.pods())
        ++next;
    }
  }

  const std::vector<Candidate>& candidates_;
  Amounts lacking_;
  std::vector<const Candidate*> chosen_;
  std::optional<std::vector<const Candidate*>> best_;
  std::int64_t best_pods_ = 0;
  int steps_ = 0;
};

DomainVictims::DomainVictims(const Profile& profile, const CycleState& state, const DomainTree& tree,
                             Transaction& transaction, const Removable& removable)
    : profile_{profile},
      state_{state},
      tree_{tree},
      transaction_{transaction},
      removable_{removable},
      room_{profile, state, state.nodes().all(), Occupancy::by_requests},
      passing_{NodeRoom{profile, state, state.nodes().all(), Occupancy::by_filters}.allowed()} {}

std::optional<const DomainVictims::Pods*> DomainVictims::going_with(const PodRecord& record) {
  if (!record.gang || record.gang->placed.size() == 1) return nullptr;
  if (const auto known = going_with_.find(&record); known != going_with_.end()) return known->second;
  VictimGroups groups;
  if (removable_.group(std::array{&record}, groups)) return going_with_[&record] = std::nullopt;
  has_seen_gangs_ = true;
  if (groups.front().pods.size() == 1) return going_with_[&record] = nullptr;
  auto& together = groups_.emplace_back();
  for (const auto& [member, row] : groups.front().pods) going_with_[together.emplace_back(member)] = &together;
  return &together;
}

void DomainVictims::add_freed(const PodRecord& record, Amounts& freed) const {
  const auto& needs = room_.plan().fit;
  freed.resize(needs.size() + (room_.claims() ? 1 : 0));
  for (std::size_t i = 0; i < needs.size(); ++i) freed[i] += amount_of(*record.pod, needs[i].resource);
  if (room_.claims()) freed.back() += room_.claims()->held_by(record);
}

std::vector<DomainVictims::Candidate> DomainVictims::candidates_on(NodeId row) {
  std::vector<Candidate> candidates;
  for (const auto* record : state_.nodes().records_on(row)) {
    const auto cost = refused_.contains(record) ? std::nullopt : removable_.cost_of(*record);
    const auto together = cost ? going_with(*record) : std::nullopt;
    if (!together) continue;
    const auto same = *together ? std::ranges::find(candidates, *together, &Candidate::together) : candidates.end();
    auto& candidate = same == candidates.end() ? candidates.emplace_back(record, *together, *cost) : *same;
    add_freed(*record, candidate.freed);
    candidate.is_in_the_way |= !passing_.contains(row) && profile_.minds(state_, *record->pod);
  }
  return candidates;
}

/// Nothing if no choice of them makes room for that many.
std::optional<DomainVictims::Pods> DomainVictims::cheapest(NodeId row, std::vector<Candidate>& candidates,
                                                           std::int64_t count) const {
  // A node that fails for no pod's sake is tried all the same if every node does, as under a quota or an affinity.
  const bool may_pass =
      passing_.contains(row) || passing_.empty() || std::ranges::any_of(candidates, &Candidate::is_in_the_way);
  if (!room_.allowed().contains(row) || !may_pass || count > room_.most_on_a_node()) return std::nullopt;
  Amounts lacking;
  for (const auto& need : room_.plan().fit) lacking.push_back((Int128{need.ask} * count) - room_.free_on(row, need));
  if (room_.claims()) {
    const auto [asked, free] = room_.claims()->sizes_on(row);
    lacking.push_back((Int128{asked} * count) - free);
  }
  const Cover cover{candidates, std::move(lacking)};
  if (!cover.best()) return std::nullopt;
  Pods victims;
  for (const auto* each : *cover.best()) {
    if (!each->together) victims.push_back(each->first);
    if (each->together) std::ranges::copy_if(*each->together, std::back_inserter(victims), &PodRecord::is_placed);
  }
  return victims;
}

SpanSearch::Evictions DomainVictims::evictions(std::int32_t most) {
  return [this, most](DomainId node) -> std::span<const std::int32_t> {
    const auto row = tree_.row_of(node);
    auto& [version, counted, evicted] = evicted_[row];
    if (version == state_.nodes().version(row) && counted >= most) return evicted;
    std::tie(version, counted) = std::pair{state_.nodes().version(row), most};
    evicted.clear();
    auto candidates = room_.allowed().contains(row) ? candidates_on(row) : std::vector<Candidate>{};
    while (std::ssize(evicted) < most) {
      const auto victims = cheapest(row, candidates, std::ssize(evicted) + 1);
      if (!victims) break;
      evicted.push_back(static_cast<std::int32_t>(victims->size()));
    }
    return evicted;
  };
}

std::optional<VictimGroups> DomainVictims::for_nodes(std::span<const DomainId> nodes) {
  std::map<DomainId, std::int64_t> counts;
  for (const auto node : nodes) ++counts[node];
  Pods all;
  absl::flat_hash_set<const PodRecord*> seen;
  for (const auto& [node, count] : counts) {
    auto candidates = candidates_on(tree_.row_of(node));
    const auto victims = cheapest(tree_.row_of(node), candidates, count);
    if (!victims) return std::nullopt;
    std::ranges::copy_if(*victims, std::back_inserter(all), [&](const auto* each) { return seen.insert(each).second; });
  }
  VictimGroups groups;
  return removable_.group(all, groups) ? std::nullopt : std::optional{std::move(groups)};
}

std::int64_t DomainVictims::room_now(NodeId row) const {
  if (!room_.allowed().contains(row)) return 0;
  const auto is_in_the_way = [&](const Pod* pod) { return profile_.minds(state_, *pod); };
  return passing_.contains(row) || std::ranges::none_of(state_.nodes().pods_on(row), is_in_the_way) ? room_.on(row) : 0;
}

std::int64_t DomainVictims::gain_from(std::span<const PodRecord* const> victims, DomainId domain) const {
  absl::flat_hash_map<NodeId, Amounts> freed;
  for (const auto* record : victims) {
    const auto node = tree_.find(*record->row);
    if (node && tree_.contains(domain, *node) && room_.allowed().contains(*record->row))
      add_freed(*record, freed[*record->row]);
  }
  std::int64_t gain = 0;
  for (const auto& [row, amounts] : freed) gain += room_.on(row, amounts) - room_now(row);
  return gain;
}

/// The worse is less.
bool DomainVictims::Offer::operator<(const Offer& other) const {
  const auto price = std::ssize(victims) * other.gain;
  const auto other_price = std::ssize(other.victims) * gain;
  return std::tuple{other_price, gain, other.node} < std::tuple{price, other.gain, node};
}

std::optional<DomainVictims::Offer> DomainVictims::best_offer(DomainId node, DomainId domain, std::int64_t lacking) {
  const auto row = tree_.row_of(node);
  auto candidates = candidates_on(row);
  std::optional<Offer> best;
  for (std::int64_t more = 1; more <= lacking; ++more) {
    auto victims = cheapest(row, candidates, room_now(row) + more);
    if (!victims) break;
    Offer offer{std::move(*victims), 0, node};
    offer.gain = std::min(lacking, gain_from(offer.victims, domain));
    if (offer.gain > 0 && (!best || *best < offer)) best = std::move(offer);
  }
  return best;
}

std::optional<VictimGroups> DomainVictims::by_gain(DomainId domain, std::int64_t count) {
  for (const auto node : tree_.below(domain, 0)) count -= room_now(tree_.row_of(node));
  std::priority_queue<Offer> offers;
  const auto look_at = [&](DomainId node) {
    if (auto offer = best_offer(node, domain, count)) offers.push(std::move(*offer));
  };
  std::ranges::for_each(tree_.below(domain, 0), look_at);

  const auto start = transaction_.mark();
  VictimGroups taken;
  for (VictimGroups groups; count > 0 && !offers.empty();) {
    const auto node = offers.top().node;
    offers.pop();
    // Those taken since may have changed what it is worth.
    auto offer = best_offer(node, domain, count);
    if (!offer) continue;
    if (!offers.empty() && *offer < offers.top()) {
      offers.push(std::move(*offer));
      continue;
    }
    if (const auto* refused = removable_.group(offer->victims, groups)) {
      const auto* together = going_with(*refused).value_or(nullptr);
      together ? refused_.insert(together->begin(), together->end()) : void(refused_.insert(refused));
    } else {
      count -= offer->gain;
      remove_groups(transaction_, groups);
      std::ranges::move(groups, std::back_inserter(taken));
    }
    look_at(node);
  }
  transaction_.rollback(start);
  refused_.clear();
  return count > 0 ? std::nullopt : std::optional{std::move(taken)};
}

}  // namespace troupe
