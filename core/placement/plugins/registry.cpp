#include "core/placement/plugins/default_preemption.hpp"

namespace troupe {

std::span<const PluginInfo> plugin_catalog() {
  static const auto catalog = [] {
    std::vector<PluginInfo> all;
#define TROUPE_PLUGIN(name) all.emplace_back(name##_plugin()).id = PluginId::name;
#include "core/placement/plugins/plugins.inc"
    return all;
  }();
  return catalog;
}

// The scheduling queue and the binder do the work of these three.
PluginInfo scheduling_gates_plugin() { return {"SchedulingGates", {Point::pre_enqueue}}; }
PluginInfo priority_sort_plugin() { return {"PrioritySort", {Point::queue_sort}}; }
PluginInfo default_binder_plugin() { return {"DefaultBinder", {Point::bind}}; }

PluginInfo default_preemption_plugin() {
  return {.name = "DefaultPreemption",
          .points = {Point::pre_enqueue, Point::post_filter},
          .args = {"minCandidateNodesPercentage", "minCandidateNodesAbsolute"},
          .make = make_plugin<DefaultPreemption>};
}

}  // namespace troupe
