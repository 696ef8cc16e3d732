#include <ranges>

#include "adapters/codec/view_codec.hpp"
#include "adapters/http/listing.hpp"

namespace troupe {
namespace {

/// GPUs are in thousandths.
struct GpuTally {
  std::size_t nodes = 0;
  std::size_t whole_nodes = 0;
  std::int64_t gpus = 0;
  std::int64_t free = 0;
  std::int64_t unusable = 0;

  void add(const NodeRow& row) {
    ++nodes;
    if (row.takes_pods() && row.gpus > 0 && row.free_gpus == row.gpus) ++whole_nodes;
    gpus = saturating_add(gpus, row.gpus);
    auto& idle = row.takes_pods() ? free : unusable;
    idle = saturating_add(idle, row.free_gpus);
  }

  nlohmann::ordered_json encode() const {
    return {{"nodes", nodes}, {"gpus", gpu_count(gpus)}, {"freeGpus", gpu_count(free)}};
  }
};

using GpuTallies = std::map<std::string_view, GpuTally>;

/// Those with the most free GPUs.
nlohmann::ordered_json roomiest_of(const GpuTallies& tallies) {
  constexpr std::size_t most = 200;
  std::vector<std::pair<std::string_view, GpuTally>> sorted{tallies.begin(), tallies.end()};
  std::ranges::stable_sort(sorted, std::greater{}, [](const auto& entry) { return entry.second.free; });
  auto items = nlohmann::ordered_json::array();
  for (const auto& [name, tally] : sorted | std::views::take(most)) items.emplace_back(tally.encode())["name"] = name;
  return items;
}

nlohmann::ordered_json list_nodes(Listing& list) {
  const auto state = list.choice("state", node_state_names);
  const bool wants_free = !list.choice("free", std::to_array<std::string_view>({"gpus"})).empty();
  const auto name = list.parameter("name");
  const auto rack = list.parameter("rack");
  const auto model = list.parameter("model");
  std::vector<const NodeRow*> rows;
  GpuTally all;
  GpuTallies racks;
  GpuTallies models;
  for (const auto& row : list.view.nodes) {
    if (!passes(name, row.node->name) || !passes(state, node_state_names.at(static_cast<std::size_t>(row.state))) ||
        !list.finds({row.node->name, row.rack, row.model}))
      continue;
    if (wants_free && (!row.takes_pods() || row.free_gpus == 0)) continue;
    if (passes(model, row.model)) racks[row.rack].add(row);
    if (passes(rack, row.rack)) models[row.model].add(row);
    if (!passes(model, row.model) || !passes(rack, row.rack)) continue;
    all.add(row);
    rows.push_back(&row);
  }
  auto page = list.page_of<NodeRow>(
      std::move(rows), list.view.nodes.size(),
      {{"rack"},
       Listing::by<NodeRow>("name", [](const NodeRow& row) { return std::tie(row.node->name); }),
       Listing::by<NodeRow>("model", &NodeRow::model),
       Listing::by<NodeRow>("free", [](const NodeRow& row) { return row.takes_pods() ? row.free_gpus : -1; }),
       Listing::by<NodeRow>("pods", &NodeRow::pods)},
      encode_node_row);
  auto counts = all.encode();
  counts.update({{"unusableGpus", gpu_count(all.unusable)}, {"wholeNodes", all.whole_nodes}});
  page.update({{"counts", counts},
               {"racks", roomiest_of(racks)},
               {"models", roomiest_of(models)},
               {"rackCount", racks.size()},
               {"modelCount", models.size()}});
  return page;
}

}  // namespace

void add_node_route(httplib::Server& server, const std::shared_ptr<ViewCache>& views) {
  server.Get("/api/v1/nodes", [views](HttpIn request, HttpOut response) {
    if (!current_viewer().sees_nodes) {
      refuse(response, 403, cat(current_viewer().user, " may not list nodes"));
      return;
    }
    Listing list{request, *views};
    list.reply(list_nodes(list), response);
  });
}

}  // namespace troupe
