#include "core/planning/room_count.hpp"

#include <ranges>

#include "core/placement/room.hpp"

namespace troupe {
namespace {

/// The labels that the members' hard constraints can tell pods apart by.
std::set<std::string> labels_read_by(const Members& members) {
  std::set<std::string> keys;
  const auto add = [&](const auto& term) {
    if (!term.selector) return;
    for (const auto& requirement : term.selector->requirements) keys.insert(requirement.key);
    keys.insert(term.match_label_keys.begin(), term.match_label_keys.end());
  };
  const Constraints* last = nullptr;
  for (const auto* pod : members) {
    if (std::exchange(last, pod->constraints.get()) == pod->constraints.get()) continue;
    std::ranges::for_each(last->pod_affinity.required, add);
    std::ranges::for_each(last->pod_anti_affinity.required, add);
    std::ranges::for_each(last->spread, add);
  }
  return keys;
}

std::vector<const Topology*> exclusive_topologies(const Profile& profile, const CycleState& state) {
  std::vector<const Topology*> topologies;
  for (const auto& term : state.constraints().pod_anti_affinity.required) {
    if (profile.config().runs(PluginId::inter_pod_affinity, Point::filter) &&
        state.store().term_matches(term, state.pod.ns, state.pod))
      topologies.push_back(&state.nodes().topology(term.topology_key));
  }
  return topologies;
}

}  // namespace

std::vector<AlikeMembers> group_alike(const Ledger& ledger, const Members& members) {
  const auto keys = labels_read_by(members);
  const auto& quotas = ledger.quotas();
  const auto* gang = members.size() > 1 ? ledger.find_pod(members.front()->uid)->gang : nullptr;
  const auto* parts = gang ? gang->parts_in_force() : nullptr;
  const auto are_alike = [&](const Pod& a, const Pod& b) {
    const auto has_same = [&](const std::string& key) {
      return a.labels->contains(key) == b.labels->contains(key) && a.labels->get(key) == b.labels->get(key);
    };
    return a.demand == b.demand && a.constraints == b.constraints && a.scheduler_name == b.scheduler_name &&
           a.membership->role == b.membership->role && (!parts || &parts->part_of(a) == &parts->part_of(b)) &&
           (a.labels.get() == b.labels.get() ||
            (std::ranges::all_of(keys, has_same) && quotas.home_of(a) == quotas.home_of(b) &&
             is_pinned(a) == is_pinned(b)));
  };
  std::vector<AlikeMembers> kinds;
  for (const auto* pod : members) {
    const auto is_its_kind = [&](const AlikeMembers& kind) { return are_alike(*kind.front(), *pod); };
    const auto latest_first = std::views::reverse(kinds);
    const auto found =
        pod->constraints->claims.empty() ? std::ranges::find_if(latest_first, is_its_kind) : latest_first.end();
    (found == latest_first.end() ? kinds.emplace_back() : *found).push_back(pod);
  }
  return kinds;
}

bool is_plain_gang(const Ledger& ledger, const Profiles& profiles, std::span<const AlikeMembers> kinds) {
  const auto& first = *kinds.front().front();
  const auto is_like_first = [&](const AlikeMembers& kind) {
    const auto& pod = *kind.front();
    return pod.demand == first.demand && pod.constraints == first.constraints && pod.constraints->claims.empty() &&
           !has_claims(pod) && ledger.quotas().home_of(pod) == ledger.quotas().home_of(first) &&
           !profiles.serving(pod)->minds({pod, ledger}, *kinds.back().back());
  };
  return std::ranges::all_of(kinds, is_like_first) && (kinds.size() == 1 || labels_read_by({&first}).empty());
}

NodeRoom::NodeRoom(const Profile& profile, const CycleState& state, NodeSet nodes, Occupancy occupancy)
    : state_{state}, is_empty_{occupancy == Occupancy::empty}, exclusive_{exclusive_topologies(profile, state)} {
  static const auto of_the_node = bit_of(PluginId::node_resources_fit) | plugins_where([](const PluginInfo& info) {
                                    return !info.is_cluster_wide && (info.retry_on & change::of_pods) == 0;
                                  });
  FilterResult result{std::move(nodes)};
  // Devices are counted, as resources are.
  constexpr auto but_devices = ~bit_of(PluginId::dynamic_resources);
  profile.run_filters(state, result, occupancy == Occupancy::by_filters ? but_devices : of_the_node, &plan_);
  if (has_claims(state.pod)) claims_.emplace(state);
  allowed_ = result.remaining();
  const auto is_by_node = [&](const Topology* topology) {
    return topology->members.size() == topology->nodes.count() && (allowed_ - topology->nodes).empty();
  };
  if ((!state.constraints().host_ports.empty() && profile.config().runs(PluginId::node_ports, Point::filter)) ||
      std::ranges::any_of(exclusive_, is_by_node))
    most_on_a_node_ = 1;
}

Int128 NodeRoom::free_on(NodeId node, const ScanTerm& need) const {
  return is_empty_ ? Int128{need.column.allocatable[node]} : spare_room(state_, need, node) + need.ask;
}

std::int64_t NodeRoom::on(NodeId node, std::span<const Int128> freed) const {
  auto most = most_on_a_node_;
  for (std::size_t i = 0; i < plan_.fit.size() && most > 0; ++i) {
    const auto& need = plan_.fit[i];
    const auto free = free_on(node, need) + (freed.empty() ? 0 : freed[i]);
    most = std::min(most, free < need.ask ? 0 : saturated(free) / need.ask);
  }
  if (!claims_ || most == 0) return most;
  if (freed.empty() || freed.back() == 0) return claims_->room_on(node, most, is_empty_);
  const auto [asked, free] = claims_->sizes_on(node);
  return asked == 0 ? most : std::min(most, saturated(free + freed.back()) / asked);
}

std::int64_t room_for(const Profile& profile, const CycleState& state, NodeSet nodes, Occupancy occupancy,
                      std::int64_t enough, std::vector<NodeId>* places) {
  const NodeRoom each{profile, state, std::move(nodes), occupancy};
  nodes = each.allowed();
  for (const auto& need : each.plan().fit)
    nodes -= occupancy == Occupancy::empty ? too_small(need, nodes) : without_room(need, nodes);
  for (const auto* topology : each.exclusive()) {
    if ((nodes - topology->nodes).empty()) enough = std::min<std::int64_t>(enough, topology->domains_in(nodes));
  }
  std::int64_t room = 0;
  for (std::size_t block = 0; block < nodes.block_count() && room < enough; ++block) {
    for_each_bit(block, nodes.block(block), [&](NodeId node) {
      if (room >= enough) return;
      const auto more = std::min(each.on(node), enough - room);
      room += more;
      if (places) places->insert(places->end(), more, node);
    });
  }
  return room;
}

std::optional<NoRoom> check_room(const Ledger& ledger, const Profiles& profiles, const Request& request,
                                 Occupancy occupancy) {
  NoRoom missing{.short_by = request.fewest_pods(), .yields = request.yields};
  for (const auto& kind : group_alike(ledger, request.members)) {
    const auto& pod = *kind.front();
    const auto room = room_for(*profiles.serving(pod), {pod, ledger, nullptr, request.yields}, ledger.nodes().all(),
                               occupancy, std::ssize(kind));
    if (room < std::ssize(kind)) missing.uids.push_back(pod.uid);
    missing.short_by -= room;
    if (missing.short_by <= 0) return std::nullopt;
  }
  return missing;
}

}  // namespace troupe
