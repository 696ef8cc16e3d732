#include "core/placement/plugins/plugins.hpp"
#include "core/placement/plugins/scored_resources.hpp"
#include "core/placement/room.hpp"

namespace troupe {
namespace {

RatioTable tabulate(std::span<const ShapePoint> shape) {
  RatioTable table{};
  if (shape.empty()) return table;
  for (std::int64_t use = 0; use <= 100; ++use) {
    const auto next = std::ranges::lower_bound(shape, use, {}, &ShapePoint::utilization);
    auto score = 10 * (next == shape.end() ? shape.back() : *next).score;
    if (next != shape.begin() && next != shape.end()) {
      const auto& last = *std::prev(next);
      score = (10 * last.score) +
              ((score - 10 * last.score) * (use - last.utilization) / (next->utilization - last.utilization));
    }
    table.at(use) = static_cast<double>(score);
  }
  return table;
}

class NodeResourcesFit final : public Plugin {
 public:
  explicit NodeResourcesFit(FitArgs args) : args_{std::move(args)}, ratio_table_{tabulate(args_.shape)} {}

  void filter(const CycleState& state, FilterResult& result) const override {
    auto full = state.nodes().none();
    for_each_need(state, [&](const ScanTerm& term) {
      auto lacking = result.remaining().where([&](NodeId node) { return !fits(term, node); });
      lacking |= state.where_a_nominee(result.remaining() - lacking,
                                       [&](const Pod&, NodeId node) { return spare_room(state, term, node) < 0; });
      if (lacking.empty()) return;
      const auto too_small = lacking.where(
          [&](NodeId node) { return term.resource != resource::pods && term.ask > term.column.allocatable[node]; });
      const auto reason = shortage_of(term.resource);
      result.note(too_small, reason, Resolvable::no);
      result.note(lacking - too_small, reason, Resolvable::by_eviction);
      full |= lacking;
    });
    result.drop(full);
  }

  bool plan_filter(const CycleState& state, ScanPlan& plan) const override {
    plan.fit.reserve(state.pod.demand->requests.size() + 1);
    for_each_need(state, [&](const ScanTerm& term) { plan.fit.push_back(term); });
    return true;
  }

  ChangeKinds retry_on() const override { return change::node_resized | change::pod_left; }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    const auto plan = allocation_plan(state);
    const auto values = scores.vary(feasible);
    feasible.for_each([&](NodeId node) { values[node] = allocation_score(plan, node); });
  }

  bool plan_score(const CycleState& state, std::int64_t weight, ScanPlan& plan) const override {
    plan.allocation = allocation_plan(state);
    plan.allocation_weight = weight;
    return true;
  }

 private:
  template <class Visit>
  void for_each_need(const CycleState& state, Visit visit) const {
    const auto& columns = state.nodes().resources();
    visit({.column = columns.column(resource::pods), .ask = 1, .resource = resource::pods});
    for (const auto& [name, amount] : state.pod.demand->requests) {
      if (!ignores(name)) visit({.column = columns.column(name), .ask = amount, .resource = name});
    }
  }

  bool ignores(std::string_view name) const {
    return is_extended_resource(name) && (std::ranges::count(args_.ignored_resources, name) > 0 ||
                                          std::ranges::count(args_.ignored_groups, name.substr(0, name.find('/'))) > 0);
  }

  AllocationPlan allocation_plan(const CycleState& state) const {
    const auto& demand = *state.pod.demand;
    AllocationPlan plan{.strategy = args_.strategy, .ratio_table = &ratio_table_};
    plan.terms.reserve(args_.resources.size());
    for (const auto& [name, weight] : args_.resources) {
      auto ask = demand.requests.get(name);
      if (name == resource::cpu) ask = demand.padded_cpu;
      if (name == resource::memory) ask = demand.padded_memory;
      if (is_scored(name, ask)) plan.terms.push_back({state.nodes().resources().padded_column(name), ask, weight});
    }
    return plan;
  }

  FitArgs args_;
  RatioTable ratio_table_;
};

}  // namespace

PluginPointer make_node_resources_fit(FitArgs args) { return std::make_unique<NodeResourcesFit>(std::move(args)); }

}  // namespace troupe
