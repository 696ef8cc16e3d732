#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

bool ports_clash(const HostPort& a, const HostPort& b) {
  return a.port == b.port && a.protocol == b.protocol &&
         (a.address.empty() || b.address.empty() || a.address == b.address);
}

class NodePorts final : public Plugin {
 public:
  bool skips(const CycleState& state) const override { return state.constraints().host_ports.empty(); }

  void filter(const CycleState& state, FilterResult& result) const override {
    if (skips(state)) return;
    const auto& in_use = state.nodes().ports();
    auto clashing =
        state.where_a_nominee(result.remaining(), [&](const Pod& nominee, NodeId) { return minds(state, nominee); });
    for (const auto& wanted : state.constraints().host_ports) {
      for (auto entry = in_use.lower_bound({wanted.port, wanted.protocol, ""}); entry != in_use.end(); ++entry) {
        const auto& [held, users] = *entry;
        if (held.port != wanted.port || held.protocol != wanted.protocol) break;
        if (!ports_clash(held, wanted)) continue;
        for (const auto& [node, count] : users) clashing.insert(node);
      }
    }
    result.reject(clashing, "node(s) didn't have free ports for the requested pod ports", Resolvable::by_eviction);
  }

  bool minds(const CycleState& state, const Pod& other) const override {
    const auto& wanted = state.constraints().host_ports;
    return std::ranges::find_first_of(wanted, other.constraints->host_ports, ports_clash) != wanted.end();
  }
};

}  // namespace

PluginInfo node_ports_plugin() {
  return {.name = "NodePorts",
          .points = {Point::pre_filter, Point::filter},
          .retry_on = change::pod_left,
          .fix_cost = FixCost::move_pod,
          .make = make_plugin<NodePorts>};
}

}  // namespace troupe
