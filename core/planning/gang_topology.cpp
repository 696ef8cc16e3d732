#include "core/planning/gang_topology.hpp"

#include <map>
#include <numeric>
#include <set>

namespace troupe {
namespace {

/// -1 if it has none.
std::int64_t rank_of_member(const Pod& pod) {
  if (pod.rank >= 0) return pod.rank;
  const auto ending = parse_integer(std::string_view{pod.name}.substr(pod.name.find_last_not_of("0123456789") + 1));
  return ending >= 0 && ending <= INT32_MAX ? *ending : -1;
}

void add_requests(const PodSet& set, std::vector<const TopologyRequest*>& requests) {
  if (set.topology) requests.push_back(&*set.topology);
  for (const auto& child : set.children) add_requests(child, requests);
}

Networks::Choice network_of(const Ledger& ledger, const Gang& gang) {
  std::vector<const TopologyRequest*> requests;
  add_requests(gang.spec.root, requests);
  const auto of_sets = std::ssize(requests);
  const auto add = [&](const Pod& pod) {
    const auto& request = pod.membership->topology;
    if (request &&
        std::ranges::none_of(requests, [&](const auto* known) { return known == &*request || *known == *request; }))
      requests.push_back(&*request);
  };
  if (gang.asking_members > 0) {
    for (const auto* pod : gang.waiting) add(*pod);
    for (const auto* record : gang.placed) add(*record->pod);
  }
  // In an order that does not depend on which members are placed.
  std::ranges::sort(requests.begin() + of_sets, requests.end(), std::greater{}, [](const TopologyRequest* each) {
    return std::tuple{each->is_for_whole_gang, each->required, each->preferred};
  });
  return ledger.networks().choose(requests);
}

std::string level_of_tier(const DomainTree& tree, int tier) {
  return tier > 0 && tree.level(tier).names.empty() ? tree.title_of(tier) + " domain" : tree.title_of(tier);
}

}  // namespace

std::optional<GangTopology> GangTopology::of(const Ledger& ledger, Workload workload) {
  return workload.asks_for_topology() ? std::optional{GangTopology{ledger, *workload.gang()}} : std::nullopt;
}

std::optional<Hold> GangTopology::fault_of(const Ledger& ledger, const Gang& gang) {
  return gang.asks_for_topology() ? network_of(ledger, gang).fault : std::nullopt;
}

GangTopology::GangTopology(const Ledger& ledger, const Gang& gang)
    : ledger_{&ledger}, network_{network_of(ledger, gang)} {
  list_members(gang);
  std::vector<TopologyPart> all;
  for (const auto& ask : fault() ? std::vector<Ask>{} : asks_of(gang)) {
    if (ask.members.empty()) continue;
    all.push_back(part_for(ask));
    auto slices = ask.request->slices;
    std::ranges::stable_sort(slices, std::greater{}, [&](const auto& each) { return tree()->tier_named(each.level); });
    if (!slices.empty()) add_slices(ask.members, ordinals_of(ask.members, slices.front().size), slices, all);
  }
  nest(std::move(all));
}

void GangTopology::list_members(const Gang& gang) {
  absl::flat_hash_map<const Part*, std::size_t> part_order;
  if (gang.parts) gang.parts->for_each_part([&](const Part& part) { part_order.emplace(&part, part_order.size()); });
  using Key = std::tuple<std::string_view, std::size_t, std::int32_t, std::int64_t, std::string_view, std::string_view>;
  std::vector<std::pair<Key, Member>> keyed;
  const auto add = [&](const Pod& pod, std::optional<DomainId> node) {
    const auto part = gang.parts ? part_order.at(&gang.parts->part_of(pod)) : 0;
    keyed.push_back(
        {{pod.membership->role, part, pod.job_index, rank_of_member(pod), pod.name, pod.uid}, {&pod, node}});
  };
  for (const auto* pod : gang.waiting) add(*pod, std::nullopt);
  for (const auto* record : gang.placed) add(*record->pod, tree()->find(*record->row));
  std::ranges::sort(keyed, {}, &decltype(keyed)::value_type::first);
  for (const auto& [key, member] : keyed) {
    indexes_[member.pod] = static_cast<std::uint32_t>(members_.size());
    members_.push_back(member);
  }
}

std::vector<GangTopology::Ask> GangTopology::asks_of(const Gang& gang) const {
  std::vector<std::uint32_t> all(members_.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Ask> asks;
  if (gang.spec.root.topology) asks.push_back({&*gang.spec.root.topology, all});
  const auto add_part = [&](const Part& part) {
    if (!part.parent() || !part.set().topology) return;
    auto& own = asks.emplace_back(&*part.set().topology).members;
    for (const auto* pod : part.waiting()) own.push_back(index_of(*pod));
    for (const auto* record : part.placed()) own.push_back(index_of(*record->pod));
    std::ranges::sort(own);
  };
  if (gang.parts) gang.parts->for_each_part(add_part);

  // By `pod_set`, or else by role.
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Ask>> of_pods;
  for (const auto index : gang.asking_members > 0 ? std::span{all} : std::span<std::uint32_t>{}) {
    const auto& says = *members_[index].pod->membership;
    if (!says.topology) continue;
    const bool is_by_role = says.pod_set.empty() && !says.topology->is_for_whole_gang;
    auto& known = of_pods[{says.pod_set, is_by_role ? says.role : std::string_view{}}];
    const auto same = std::ranges::find_if(known, [&](const Ask& each) { return *each.request == *says.topology; });
    (same == known.end() ? known.emplace_back(&*says.topology) : *same).members.push_back(index);
  }
  for (auto& [name, own] : of_pods) {
    for (auto& ask : own) asks.push_back(ask.request->is_for_whole_gang ? Ask{ask.request, all} : std::move(ask));
  }
  return asks;
}

TopologyPart GangTopology::part_for(const Ask& ask) const {
  TopologyPart part{tree()->top(), "", ask.members};
  if (ask.request->highest_tier) {
    part.tier = tree()->tier_up_to(*ask.request->highest_tier);
    part.level = level_of_tier(*tree(), part.tier);
  }
  for (const auto& level : ask.request->required) {
    if (const auto tier = tree()->tier_named(level).value(); tier < part.tier)
      std::tie(part.tier, part.level) = std::pair{tier, level};
  }
  return part;
}

/// By rank, so that a replacement is in the slice of the pod that it replaces. Nothing unless ranks tell members apart.
std::optional<GangTopology::Ordinals> GangTopology::ordinals_of(std::span<const std::uint32_t> members,
                                                                std::int64_t size) const {
  std::int64_t job_size = 0;
  for (const auto index : members) job_size = std::max(job_size, rank_of_member(*members_[index].pod) + 1);
  Ordinals ordinals;
  std::set<std::int64_t> seen;
  for (const auto index : members) {
    const auto& pod = *members_[index].pod;
    const auto rank = rank_of_member(pod);
    const auto ordinal = ordinals.emplace_back(index, rank + (pod.job_index * job_size)).second;
    // A name that merely ends in a digit gives ranks with wide gaps.
    if (rank < 0 || !seen.insert(ordinal).second || (pod.rank < 0 && rank > 2 * std::ssize(members)))
      return std::nullopt;
  }
  // Ranks may count from 1.
  if (*seen.begin() > 0 && *seen.rbegin() % size == 0) {
    for (auto& [index, ordinal] : ordinals) --ordinal;
  }
  return ordinals;
}

/// Placed members form slices with those in their domain, and the others fill these up.
GangTopology::Ordinals GangTopology::ordinals_by_place(std::span<const std::uint32_t> members,
                                                       const TopologyRequest::Slice& slice) const {
  const auto tier = tree()->tier_named(slice.level).value();
  std::map<DomainId, std::vector<std::uint32_t>> placed;
  std::vector<std::uint32_t> others;
  for (const auto index : members) {
    const auto& node = members_[index].node;
    (node ? placed[tree()->ancestor(*node, tier)] : others).push_back(index);
  }
  Ordinals ordinals;
  auto other = others.begin();
  std::int64_t next = 0;
  for (const auto& [domain, own] : placed) {
    for (const auto index : own) ordinals.emplace_back(index, next++);
    while (next % slice.size != 0 && other != others.end()) ordinals.emplace_back(*other++, next++);
    next += (slice.size - (next % slice.size)) % slice.size;
  }
  while (other != others.end()) ordinals.emplace_back(*other++, next++);
  return ordinals;
}

void GangTopology::add_slices(std::span<const std::uint32_t> members, const std::optional<Ordinals>& ordinals,
                              std::span<const TopologyRequest::Slice> slices, std::vector<TopologyPart>& all) const {
  const auto& slice = slices.front();
  std::map<std::int64_t, Ordinals> runs;
  for (const auto& [index, ordinal] : ordinals ? *ordinals : ordinals_by_place(members, slice))
    runs[ordinal / slice.size].emplace_back(index, ordinal % slice.size);
  for (auto& [number, run] : runs) {
    std::ranges::sort(run);
    const auto keys = std::views::keys(run);
    const std::vector<std::uint32_t> own{keys.begin(), keys.end()};
    all.push_back({tree()->tier_named(slice.level).value(), slice.level, own});
    if (slices.size() > 1) add_slices(own, ordinals ? std::optional{run} : std::nullopt, slices.subspan(1), all);
  }
}

/// Puts each under the smallest that has all its members. Those with the same members become one.
void GangTopology::nest(std::vector<TopologyPart> all) {
  auto& everyone = parts_.emplace_back(TopologyPart{tree()->top()}).members;
  everyone.resize(members_.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  std::ranges::stable_sort(all, std::greater{}, [](const TopologyPart& part) { return part.members.size(); });
  std::vector<std::size_t> innermost(members_.size());
  for (auto& part : all) {
    const auto outer = innermost[part.members.front()];
    const bool is_within = std::ranges::all_of(part.members, [&](auto index) { return innermost[index] == outer; });
    if (is_within && part.members.size() == parts_[outer].members.size()) {
      if (part.tier < parts_[outer].tier)
        std::tie(parts_[outer].tier, parts_[outer].level) = std::tie(part.tier, part.level);
      continue;
    }
    if (is_within) {
      parts_[outer].children.push_back(parts_.size());
      for (const auto index : part.members) innermost[index] = parts_.size();
    }
    parts_.push_back(std::move(part));
  }
}

std::optional<DomainId> GangTopology::home_of(const TopologyPart& part) const {
  std::map<DomainId, int> counts;
  for (const auto index : part.members) {
    if (const auto& node = members_[index].node) ++counts[tree()->ancestor(*node, part.tier)];
  }
  if (counts.empty()) return std::nullopt;
  const auto weight = [&](const auto& each) { return std::pair{!tree()->is_outside(each.first), each.second}; };
  return std::ranges::max_element(counts, {}, weight)->first;
}

bool GangTopology::allows(std::span<const Nomination> nodes) const {
  std::vector<std::optional<DomainId>> added(members_.size());
  for (const auto& [uid, node] : nodes) {
    const auto row = ledger_->nodes().find(node);
    const auto member = indexes_.find(ledger_->find_pod(uid)->pod.get());
    if (!row || member == indexes_.end()) return false;
    added[member->second] = tree()->find(*row);
  }
  const auto holds = [&](const TopologyPart& part) {
    std::optional<DomainId> domain;
    for (const auto index : part.members) {
      if (!added[index]) continue;
      const auto own = tree()->ancestor(*added[index], part.tier);
      if (!domain) domain = home_of(part).value_or(own);
      if (own != domain || tree()->is_outside(own)) return false;
    }
    return true;
  };
  return !fault() && std::ranges::all_of(parts_, [&](const auto& part) { return !part.is_hard() || holds(part); });
}

std::string GangTopology::violated_level() const {
  for (const auto& part : parts_) {
    const auto home = part.is_hard() ? home_of(part) : std::nullopt;
    const auto strays = [&](auto index) {
      return members_[index].node && !tree()->contains(*home, *members_[index].node);
    };
    if (home && (tree()->is_outside(*home) || std::ranges::any_of(part.members, strays))) return part.level;
  }
  return {};
}

void GangTopology::widen(int tier) {
  for (auto& part : parts_) {
    if (part.tier < tier) std::tie(part.tier, part.level) = std::pair{tier, level_of_tier(*tree(), tier)};
  }
}

Span span_of(const Ledger& ledger, const Gang& gang) {
  if (gang.placed.empty()) return {};
  const auto tree = gang.asks_for_topology() ? network_of(ledger, gang).tree : ledger.networks().first();
  if (tree->top() == 1 && !gang.asks_for_topology()) return {};
  Span span;
  for (int tier = tree->top() - 1; tier >= 0; --tier) {
    absl::flat_hash_set<DomainId> used;
    for (const auto* record : gang.placed) {
      if (const auto node = tree->find(*record->row)) used.insert(tree->ancestor(*node, tier));
    }
    span.emplace_back(tree->title_of(tier), used.size());
  }
  return span;
}

std::string span_text(const Span& span) {
  std::vector<std::string> words;
  for (const auto& [level, count] : span) words.push_back(cat(level, "=", count));
  return join(words, " ");
}

}  // namespace troupe
