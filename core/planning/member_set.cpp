#include "core/planning/member_set.hpp"

namespace troupe {
namespace {

/// They may still differ in their claims and labels, which filters then have to judge.
bool have_same_room(const Pod& a, const Pod& b) {
  const auto terms = [](const Constraints& each) {
    return std::tie(each.node_selector, each.node_affinity, each.tolerations, each.host_ports, each.node_features);
  };
  return a.demand == b.demand && a.scheduler_name == b.scheduler_name &&
         (a.constraints == b.constraints || terms(*a.constraints) == terms(*b.constraints));
}

/// Whether a placed pod's anti-affinity keeps it off some nodes.
bool is_repelled(const Ledger& ledger, const Pod& pod) {
  bool is_picked = false;
  ledger.placed_terms().for_each_picking(pod, ledger.store(), [&](const PlacedTerms::Term& each, const auto&) {
    is_picked |= each.repels && each.term.weight == 0;
  });
  return is_picked;
}

/// The slices that these equal sets are. Only the last may be short, and only if it has no slices itself.
std::optional<std::vector<SpanShape::Slice>> as_slices(std::span<const MemberSet> sets) {
  const auto& first = sets.front();
  const auto is_like_first = [&](const MemberSet& each) {
    if (!each.part || each.has_placed || !each.shape || each.part->tier != first.part->tier) return false;
    return each.shape == first.shape || (&each == &sets.back() && each.children.empty() && first.children.empty());
  };
  if (!std::ranges::all_of(sets, is_like_first)) return std::nullopt;
  auto slices = first.shape->slices;
  if (!slices.empty() && first.shape->count % slices.front().size != 0) return std::nullopt;
  slices.insert(slices.begin(), {first.shape->count, first.part->tier});
  return slices;
}

class MemberSetBuilder {
 public:
  MemberSetBuilder(const Ledger& ledger, const Profiles& profiles, const GangTopology& topology,
                   std::span<const Pod* const> pods)
      : topology_{topology}, kind_of_(topology.members().size(), none) {
    for (const auto* pod : pods) {
      const auto same =
          std::ranges::find_if(kinds_, [&](const auto& kind) { return have_same_room(*kind.first, *pod); });
      kind_of_[topology.index_of(*pod)] = same - kinds_.begin();
      auto& kind = same == kinds_.end() ? kinds_.emplace_back(pod) : *same;
      const auto& asks = *pod->constraints;
      const bool reads_labels =
          pod->labels != kind.first->labels &&
          (!asks.pod_anti_affinity.required.empty() || is_repelled(ledger, *pod) || is_repelled(ledger, *kind.first));
      if (asks != *kind.first->constraints || reads_labels || !asks.pod_affinity.required.empty() ||
          std::ranges::any_of(asks.spread, &SpreadConstraint::hard) ||
          std::ranges::any_of(asks.claims, &ClaimUse::ephemeral))
        kind.bound = Occupancy::by_requests;
      kind.is_plain = kind.is_plain && kind.bound == Occupancy::by_filters && !asks.has_volumes() &&
                      !ledger.quotas().home_of(*pod) && !profiles.serving(*pod)->minds({*kind.first, ledger}, *pod);
    }
  }

  MemberSet build(const TopologyPart& part) {
    MemberSet set{&part};
    for (const auto index : part.members) {
      if (kind_of_[index] != none) set.members.push_back(index);
      set.has_placed |= topology_.members()[index].node.has_value();
    }
    count_kinds(set);
    absl::flat_hash_set<std::uint32_t> in_children;
    for (const auto index : set.members.empty() ? std::span<const std::size_t>{} : part.children) {
      auto child = build(topology_.parts()[index]);
      in_children.insert(child.members.begin(), child.members.end());
      if (!child.members.empty()) set.children.push_back(std::move(child));
    }
    if (!set.children.empty() || set.kinds.size() > 1) add_kinds(set, in_children);
    std::ranges::sort(set.children, {}, [](const MemberSet& each) {
      return std::tuple{!each.part, !each.has_placed, -std::ssize(each.members), each.members.front()};
    });
    const auto slices = set.children.empty() ? std::vector<SpanShape::Slice>{} : as_slices(set.children);
    if (set.kinds.size() == 1 && slices) set.shape = {set.kinds.front().count, *slices};
    if (!set.children.empty()) set.members.clear();
    for (const auto& child : set.children) std::ranges::copy(child.members, std::back_inserter(set.members));
    return set;
  }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  void count_kinds(MemberSet& set) const {
    std::map<std::size_t, MemberSet::Kind> counted;
    for (const auto index : set.members) {
      const auto [entry, is_new] = counted.try_emplace(kind_of_[index], kinds_[kind_of_[index]]);
      if (is_new) entry->second.first = topology_.members()[index].pod;
      ++entry->second.count;
    }
    for (const auto& [id, kind] : counted) set.kinds.push_back(kind);
    std::ranges::stable_sort(set.kinds, std::greater{}, &MemberSet::Kind::count);
  }

  void add_kinds(MemberSet& set, const absl::flat_hash_set<std::uint32_t>& in_children) const {
    std::map<std::size_t, MemberSet> by_kind;
    for (const auto index : set.members) {
      if (!in_children.contains(index)) by_kind[kind_of_[index]].members.push_back(index);
    }
    for (auto& [id, child] : by_kind) {
      count_kinds(child);
      child.shape = {child.kinds.front().count};
      set.children.push_back(std::move(child));
    }
  }

  const GangTopology& topology_;
  /// By member. `none` for one that is not to be placed.
  std::vector<std::size_t> kind_of_;
  std::vector<MemberSet::Kind> kinds_;
};

}  // namespace

MemberSet MemberSet::of(const Ledger& ledger, const Profiles& profiles, const GangTopology& topology,
                        std::span<const Pod* const> pods) {
  return MemberSetBuilder{ledger, profiles, topology, pods}.build(topology.parts().front());
}

}  // namespace troupe
