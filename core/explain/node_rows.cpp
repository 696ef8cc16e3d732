#include "core/explain/cluster_view.hpp"

namespace troupe {
namespace {

/// A plugin may offer any number, as when it slices time.
constexpr std::size_t most_gpus_drawn = 64;

NodeState node_state_of(const Node& node) {
  if (!node.ready) return NodeState::not_ready;
  if (node.unschedulable) return NodeState::cordoned;
  return std::ranges::any_of(node.taints, &Taint::is_hard) ? NodeState::tainted : NodeState::ready;
}

void add_gpu(std::int64_t free, NodeRow& row) {
  row.gpus += whole_device;
  row.free_gpus += free;
  if (row.gpus_free.size() < most_gpus_drawn) row.gpus_free.push_back(static_cast<std::int16_t>(free));
}

void add_devices(const DevicePool& pool, NodeRow& row) {
  pool.for_each_accelerator(row.node->name, [&](std::size_t index) {
    const auto& entry = pool.devices()[index];
    add_gpu(entry.taints.empty() ? pool.free_share(pool.use(), index) : 0, row);
    const auto* product = entry.device->description->attributes.find(qualified(pool.driver(), "productName"));
    if (const auto* name = product ? std::get_if<std::string>(product) : nullptr; name && row.model.empty())
      row.model = *name;
  });
}

void add_plugin_gpus(const NodeTable& nodes, NodeId id, NodeRow& row) {
  for (const auto& [name, amount] : row.node->allocatable) {
    if (gpus_in({{name, amount}}) == 0) continue;
    const auto free = std::max<std::int64_t>(0, amount - nodes.resources().column(name).used[id]);
    row.gpus = saturating_add(row.gpus, amount);
    row.free_gpus = saturating_add(row.free_gpus, free);
    for (auto left = amount; left > 0 && row.gpus_free.size() < most_gpus_drawn; left -= whole_device)
      row.gpus_free.push_back(left <= free ? whole_device : 0);
  }
}

}  // namespace

std::vector<NodeRow> node_rows_of(const Ledger& ledger) {
  const auto& nodes = ledger.nodes();
  const auto network = ledger.networks().first();
  const auto cpu = nodes.resources().column(resource::cpu);
  const auto memory = nodes.resources().column(resource::memory);
  std::vector<NodeRow> rows;
  nodes.all().for_each([&](NodeId id) {
    const auto& node = nodes.node(id);
    auto& row = rows.emplace_back(NodeRow{.node = node,
                                          .state = node_state_of(*node),
                                          .cpu_used = cpu.used[id],
                                          .memory_used = memory.used[id],
                                          .pods = nodes.pods_on(id).size()});
    // With no network to go by, NVLink domains or zones are the nearest thing to racks.
    if (const auto leaf = network->find(id); leaf && network->top() > 1) {
      if (const auto& rack = network->name(network->parent(*leaf)); !network->is_outside(*leaf) && rack != node->name)
        row.rack = rack;
    } else {
      for (const auto* label : {"nvidia.com/gpu.clique", "topology.kubernetes.io/zone"})
        row.rack = row.rack.empty() ? node->labels.get(label) : row.rack;
    }
    for (const auto resource : resource::gpus)
      row.model = row.model.empty() ? node->labels.get(GpuModels::label_of(resource)) : row.model;
    for (const auto* pool : ledger.devices().pools_named_by(node->name)) add_devices(*pool, row);
    if (row.gpus == 0) add_plugin_gpus(nodes, id, row);
  });
  std::ranges::sort(rows, {}, [](const NodeRow& row) { return std::tie(row.rack, row.node->name); });
  return rows;
}

}  // namespace troupe
