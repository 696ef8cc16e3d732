#include "core/placement/plugin.hpp"
#include "core/placement/plugins/scored_resources.hpp"
#include "core/placement/plugins/shape.hpp"
#include "core/placement/room.hpp"

namespace troupe {
namespace {

class NodeResourcesFit final : public Plugin {
 public:
  NodeResourcesFit(const Setting& args, std::span<const ExtenderConfig> extenders) {
    for (const auto& name : args["ignoredResources"].items()) ignored_resources_.push_back(name.qualified_name());
    for (const auto& extender : extenders)
      std::ranges::copy(extender.ignored_by_scheduler, std::back_inserter(ignored_resources_));
    for (const auto& group : args["ignoredResourceGroups"].items()) {
      if (group.text().find('/') != std::string::npos) group.fail("a group is the part of a name before the slash");
      ignored_groups_.push_back(group.qualified_name());
    }
    const auto strategy = args["scoringStrategy"];
    strategy.allow_only({"type", "resources", "requestedToCapacityRatio"});
    if (strategy) {
      strategy_ = strategy["type"].choice<Strategy>({{"LeastAllocated", Strategy::least_allocated},
                                                     {"MostAllocated", Strategy::most_allocated},
                                                     {"RequestedToCapacityRatio", Strategy::capacity_ratio}});
    }
    resources_ = read_scored_resources(strategy["resources"], 100);
    const auto ratio = strategy["requestedToCapacityRatio"];
    ratio.allow_only({"shape"});
    if (ratio || strategy_ == Strategy::capacity_ratio) ratio_table_ = read_shape(ratio["shape"]);
  }

  void filter(const CycleState& state, FilterResult& result) const override {
    auto full = state.nodes().none();
    for_each_need(state, [&](const ScanTerm& term) {
      auto lacking = without_room(term, result.remaining());
      if (!state.nodes().nominated().empty()) lacking |= full_with_nominees(state, term, result.remaining() - lacking);
      full |= lacking;
      if (!result.keeps_reasons() || lacking.empty()) return;
      const auto small = term.resource == resource::pods ? state.nodes().none() : too_small(term, lacking);
      const auto reason = shortage_of(term.resource);
      result.note(small, reason, Resolvable::no);
      result.note(lacking - small, reason, Resolvable::by_eviction);
    });
    result.drop(full);
  }

  bool plan_filter(const CycleState& state, ScanPlan& plan) const override {
    plan.fit.reserve(state.pod.demand->requests.size() + 1);
    for_each_need(state, [&](const ScanTerm& term) { plan.fit.push_back(term); });
    return true;
  }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    const auto plan = allocation_plan(state);
    const auto values = scores.vary(feasible);
    feasible.for_each([&](NodeId node) { values[node] = allocation_score(plan, node); });
  }

  bool gives_way_to_packing(const CycleState&) const override { return true; }

  bool plan_score(const CycleState& state, std::int64_t weight, ScanPlan& plan) const override {
    plan.allocation = allocation_plan(state);
    plan.allocation_weight = weight;
    return true;
  }

 private:
  template <class Visit>
  void for_each_need(const CycleState& state, Visit visit) const {
    const auto& columns = state.nodes().resources();
    visit({.column = columns.fit_column(resource::pods), .ask = 1, .resource = resource::pods});
    for (const auto& [name, amount] : state.pod.demand->requests) {
      if (!ignores(name)) visit({.column = columns.fit_column(name), .ask = amount, .resource = name});
    }
  }

  bool ignores(std::string_view name) const {
    return is_extended_resource(name) && (std::ranges::count(ignored_resources_, name) > 0 ||
                                          std::ranges::count(ignored_groups_, name.substr(0, name.find('/'))) > 0);
  }

  AllocationPlan allocation_plan(const CycleState& state) const {
    const auto& demand = *state.pod.demand;
    AllocationPlan plan{.strategy = strategy_, .ratio_table = &ratio_table_};
    plan.terms.reserve(resources_.size());
    for (const auto& [name, weight] : resources_) {
      auto ask = demand.requests.get(name);
      if (name == resource::cpu) ask = demand.padded_cpu;
      if (name == resource::memory) ask = demand.padded_memory;
      if (is_scored(name, ask)) plan.terms.push_back({state.nodes().resources().padded_column(name), ask, weight});
    }
    return plan;
  }

  std::vector<std::string> ignored_resources_;
  std::vector<std::string> ignored_groups_;
  Strategy strategy_ = Strategy::least_allocated;
  std::vector<WeightedResource> resources_;
  RatioTable ratio_table_{};
};

}  // namespace

PluginInfo node_resources_fit_plugin() {
  return {.name = "NodeResourcesFit",
          .points = {Point::pre_filter, Point::filter, Point::pre_score, Point::score},
          .args = {"scoringStrategy", "ignoredResources", "ignoredResourceGroups"},
          .retry_on = change::node_resized | change::pod_left,
          .fix_cost = FixCost::resources,
          .make = make_plugin<NodeResourcesFit>};
}

}  // namespace troupe
