#include "core/explain/findings.hpp"
#include "core/placement/room.hpp"
#include "core/planning/room_count.hpp"

namespace troupe {
namespace {

/// With more pods than this to place, whole nodes are suggested.
constexpr std::int64_t few_pods = 3;

/// What the node lacks for the pod.
Amounts shortage_on(const CycleState& state, const ScanPlan& plan, NodeId node) {
  Amounts shortage;
  for (const auto& need : plan.fit) {
    if (const auto spare = spare_room(state, need, node); spare < 0) shortage[need.resource] = saturated(-spare);
  }
  return shortage;
}

Fix copies_of(const NodeTable& nodes, NodeId row, std::int64_t count) {
  const auto& name = nodes.name(row);
  Fix fix{{.verb = Remedy::Verb::copy, .kind = Kind::node, .name = name, .count = count},
          {},
          "copies/" + name,
          count,
          [name](std::int64_t sum) { return cat("add ", counted(sum, "node"), " like ", name); }};
  // More nodes than this are suggested but not simulated.
  constexpr std::int64_t most_tried = 10'000;
  for (std::int64_t i = 0; i < count && count <= most_tried; ++i) {
    auto copy = *nodes.node(row);
    copy.labels["kubernetes.io/hostname"] = copy.name = cat(name, "-copy-", nodes.count() + i);
    fix.changes.push_back({Shared<Node>{std::move(copy)}});
  }
  return fix;
}

Fix enlarge(Node node, const std::string& resource, std::int64_t gap) {
  const auto name = node.name;
  const auto total = node.allocatable[resource] = saturating_add(node.allocatable.get(resource), gap);
  auto fix = Fix::of(Remedy::Verb::patch, Shared<Node>{std::move(node)},
                     {{"status", {{"allocatable", {{resource, amount_text(resource, total)}}}}}}, "")
                 .by(gap, resource, name + " is ", " short: free or add that much there");
  // The kubelet would undo the patch.
  fix.remedy.command = {"kubectl", "describe", "node", name};
  return fix;
}

/// How many such pods an empty copy of the node would take.
std::int64_t pods_per_copy(const Pod& pod, const Node& node) {
  auto most = node.allocatable.get(resource::pods);
  for (const auto& [name, amount] : pod.demand->requests) most = std::min(most, node.allocatable.get(name) / amount);
  return pod.constraints->host_ports.empty() && pod.constraints->pod_anti_affinity.required.empty()
             ? most
             : std::min<std::int64_t>(1, most);
}

/// Whether the node would lack room for the pod even if only its own gang ran there.
bool is_full_of_own_gang(const CycleState& state, const ScanPlan& plan, NodeId row) {
  const auto* own = state.ledger.find_pod(state.pod.uid);
  return own && own->gang && std::ranges::any_of(plan.fit, [&](const ScanTerm& need) {
           Int128 left = need.column.allocatable[row];
           for (const auto* other : state.nodes().records_on(row))
             left -= other->gang == own->gang ? amount_of(*other->pod, need.resource) : 0;
           return left < need.ask;
         });
}

// What each sort of change costs an operator, on the scale of FixCost.
constexpr int effort_to_free_room = static_cast<int>(FixCost::move_pod);
constexpr int effort_to_repair = 4;
constexpr int effort_to_change_the_pod = 5;

int effort_of(const CycleState& state, const Rejection& rejection, NodeId row) {
  const auto& node = *state.nodes().node(row);
  if (rejection.plugin == PluginId::pod_topology_spread) return effort_to_change_the_pod;
  if (rejection.plugin == PluginId::dynamic_resources && rejection.resolvable == Resolvable::no)
    return static_cast<int>(FixCost::unknown);
  if (rejection.plugin == PluginId::taint_toleration) {
    if (!node.ready) return effort_to_repair;
    // That taint goes with the cordon.
    const auto is_no_matter = [&](const Taint& each) {
      return !each.is_hard() || each.key == cordon_taint().key || tolerated(each, state.constraints().tolerations);
    };
    if (node.unschedulable && std::ranges::all_of(node.taints, is_no_matter)) return 0;
  }
  return static_cast<int>(plugin_info(rejection.plugin).fix_cost);
}

int cost_of_size(const CycleState& state, const ScanPlan& plan, NodeId row) {
  if (std::ranges::any_of(plan.fit, [&](const ScanTerm& need) { return need.column.allocatable[row] < need.ask; }))
    return effort_to_free_room + 5;
  if (shortage_on(state, plan, row).empty()) return 0;
  return effort_to_free_room + (is_full_of_own_gang(state, plan, row) ? 2 : 0);
}

Fix uncordon(Node node) {
  const auto name = node.name;
  node.unschedulable = false;
  std::erase_if(node.taints, [](const Taint& each) { return each.key == cordon_taint().key; });
  auto fix =
      Fix::of(Remedy::Verb::patch, Shared{std::move(node)}, {{"spec", {{"unschedulable", false}}}}, "uncordon " + name);
  fix.remedy.command = {"kubectl", "uncordon", name};
  return fix;
}

/// No operator would take the taint off a node that is down.
Fix repair(Node node) {
  auto fix = Fix::in_words(cat("repair ", node.name, ", which is not ready"));
  fix.remedy.command = {"kubectl", "describe", "node", node.name};
  node.ready = true;
  std::erase_if(node.taints, [](const Taint& each) {
    return each.key.starts_with("node.kubernetes.io/") && each.key != cordon_taint().key;
  });
  fix.changes = {{Shared{std::move(node)}}};
  return fix;
}

/// Of the nodes that only their cordon rules out, the roomiest, until they take that many pods.
std::vector<Fix> uncordon_enough(const Profile& profile, const CycleState& state, const NodeSet& cordoned,
                                 std::int64_t lacking) {
  const NodeRoom each{profile, state, cordoned, Occupancy::by_requests};
  std::vector<std::pair<std::int64_t, NodeId>> by_room;
  cordoned.for_each([&](NodeId row) { by_room.emplace_back(-each.on(row), row); });
  std::ranges::sort(by_room);
  std::vector<Fix> fixes;
  for (auto next = by_room.begin(); next != by_room.end() && lacking > 0; lacking += (next++)->first)
    fixes.push_back(uncordon(*state.nodes().node(next->second)));
  return fixes;
}

std::optional<Fix> end_neighbour(const Profile& profile, const CycleState& state, PluginId id, NodeId row) {
  for (const auto* other : state.nodes().pods_on(row)) {
    if (other->node.empty() || other->terminating || !profile.plugin(id)->minds(state, *other)) continue;
    return Fix::of(Remedy::Verb::remove, state.ledger.find_pod(other->uid)->watched, {},
                   cat("move the pod ", other->full_name(), " off ", other->node));
  }
  return std::nullopt;
}

/// A fix for one filter, other than NodeResourcesFit, that rejects the node.
Fix satisfy(const Profile& profile, const CycleState& state, const Rejection& rejection, NodeId row) {
  const auto& name = state.nodes().name(row);
  const auto& node = *state.nodes().node(row);
  if (rejection.plugin == PluginId::node_unschedulable) return uncordon(node);
  if (rejection.plugin == PluginId::taint_toleration && !node.ready) return repair(node);
  if (rejection.plugin == PluginId::pod_topology_spread) return fix_spread(state, row);
  if (auto of_volumes = rejection.plugin == PluginId::volume_binding ? fix_volumes(state) : std::nullopt)
    return *of_volumes;
  if (auto own = profile.plugin(rejection.plugin)->fix(state, *state.nodes().node(row)))
    return Fix::of(Remedy::Verb::patch, Shared<Node>{std::move(own->node)}, nlohmann::json::parse(own->patch),
                   own->text);
  std::optional<Fix> fix;
  if (rejection.resolvable == Resolvable::by_eviction) fix = end_neighbour(profile, state, rejection.plugin, row);
  return fix.value_or(Fix::in_words(
      cat(name, " is the nearest, and is ruled out by ", plugin_info(rejection.plugin).name, ": ", rejection.reason)));
}

}  // namespace

Fix more_capacity(const Ledger& ledger, const std::string& resource, Int128 amount) {
  const auto& nodes = ledger.nodes();
  std::optional<NodeId> largest;
  std::int64_t most = 0;
  nodes.all().for_each([&](NodeId row) {
    const auto own = nodes.node(row)->allocatable.get(resource);
    if (own <= most || nodes.node(row)->unschedulable) return;
    largest = row;
    most = own;
  });
  if (!largest) return Fix::in_words(cat("add nodes with ", amount_text(resource, saturated(amount)), " ", resource));
  return copies_of(nodes, *largest, saturated((amount + most - 1) / most));
}

namespace {

/// Adds the cheapest change: the one for the node that takes the least effort.
Finding fix_nearest(const Profile& profile, const CycleState& state, std::int64_t lacking, Finding finding) {
  const auto& nodes = state.nodes();
  // Run each filter separately, since the first to reject a node hides the rest.
  std::vector<Rejection> rejections;
  ScanPlan plan;
  for (const auto& plugin : plugin_catalog()) {
    FilterResult result{nodes.all(), &rejections};
    profile.run_filters(state, result, bit_of(plugin.id), &plan);
  }
  std::vector<int> efforts(nodes.capacity());
  for (const auto& rejection : rejections)
    rejection.nodes.for_each([&](NodeId row) { efforts[row] += effort_of(state, rejection, row); });

  // A node that is too small even without other workloads is harder to fix than a cordoned or tainted one.
  std::optional<std::tuple<int, double, NodeId>> nearest;
  nodes.all().for_each([&](NodeId row) {
    double short_by = 0;
    for (const auto& [name, gap] : shortage_on(state, plan, row))
      short_by += static_cast<double>(gap) / static_cast<double>(amount_of(state.pod, name));
    const std::tuple rank{efforts[row] += cost_of_size(state, plan, row), short_by, row};
    nearest = std::min(rank, nearest.value_or(rank));
  });
  const auto row = std::get<NodeId>(*nearest);
  if (constexpr auto least = static_cast<int>(FixCost::uncordon); efforts[row] == least) {
    finding.fixes = uncordon_enough(profile, state,
                                    nodes.all().where([&](NodeId each) { return efforts[each] == least; }), lacking);
    return finding;
  }
  const auto fault = std::ranges::find_if(rejections, [&](const Rejection& each) { return each.nodes.contains(row); });
  if (fault != rejections.end() && fault->plugin == PluginId::dynamic_resources)
    return device_finding(state, finding.summary, row);
  if (fault != rejections.end() && fault->plugin == PluginId::charge_limits) {
    finding.blocker = fault->reason.starts_with("queue") ? WaitCause::queue : WaitCause::quota;
    finding.fixes = {Fix::in_words(cat("raise that limit: on ", nodes.name(row), ", ", fault->reason))};
    return finding;
  }
  // A copy of a node has none of its devices.
  const auto per_copy = state.pod.demand->devices->empty() ? pods_per_copy(state.pod, *nodes.node(row)) : 0;
  const bool is_crowded = fault == rejections.end() || (fault->resolvable == Resolvable::by_eviction &&
                                                        plugin_info(fault->plugin).fix_cost == FixCost::move_pod);
  if (is_crowded && lacking > few_pods && per_copy > 0) {
    finding.fixes = {copies_of(nodes, row, (lacking + per_copy - 1) / per_copy)};
  } else if (fault != rejections.end()) {
    finding.fixes = {satisfy(profile, state, *fault, row)};
  } else if (const auto shortage = shortage_on(state, plan, row); !shortage.empty()) {
    finding.fixes = {enlarge(*nodes.node(row), shortage.begin()->first, shortage.begin()->second)};
  }
  return finding;
}

}  // namespace

Finding node_finding(const Profile& profile, const CycleState& state, std::int64_t lacking) {
  const auto& nodes = state.nodes();
  const auto diagnosis = Diagnosis::of(profile, state);
  Finding finding{WaitCause::nodes, diagnosis.message(nodes.count())};
  if (nodes.count() == 0) finding.fixes = {Fix::in_words("add a node")};
  const auto whole = std::ranges::find_if(diagnosis.rejections, &Rejection::pod_wide);
  if (whole != diagnosis.rejections.end() && whole->plugin == PluginId::dynamic_resources)
    finding.blocker = WaitCause::devices;
  if (const auto* plugin = whole == diagnosis.rejections.end() ? nullptr : &plugin_info(whole->plugin);
      plugin && plugin->name.starts_with("Volume")) {
    if (auto fix = fix_volumes(state)) finding.fixes = {std::move(*fix)};
  }
  if (nodes.count() == 0 || whole != diagnosis.rejections.end()) return finding;

  return fix_nearest(profile, state, lacking, std::move(finding));
}

}  // namespace troupe
