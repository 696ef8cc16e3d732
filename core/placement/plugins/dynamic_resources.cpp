#include "core/placement/charge_limits.hpp"
#include "core/placement/pod_claims.hpp"

namespace troupe {
namespace {

class DynamicResources final : public Plugin {
 public:
  /// The search is bounded by steps and not by `filterTimeout`, so that runs repeat.
  explicit DynamicResources(const Setting& args) : timeout_{args["bindingTimeout"].duration(600s)} {
    args["filterTimeout"].duration(10s);
  }

  bool skips(const CycleState& state) const override { return !has_claims(state.pod); }

  void pre_filter(const CycleState& state, FilterResult& result) const override {
    if (const auto& hold = state.pod.demand->devices->hold) {
      result.hold_pod(*hold);
    } else if (!skips(state) && PodClaims{state}.is_in_use()) {
      result.refuse_pod("resourceclaim in use");
    }
  }

  void filter(const CycleState& state, FilterResult& result) const override {
    if (skips(state) || result.remaining().empty()) return;
    const PodClaims claims{state};
    result.keep_only(claims.reached(result.remaining()), "resourceclaim not available on the node", Resolvable::no);
    const auto full = result.remaining() - claims.fitting(result.remaining());
    if (result.keeps_reasons()) give_reasons(state, claims, full, result);
    result.drop(full);
  }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    if (most_skipped_entries(state.pod) == 0) return;
    const PodClaims claims{state};
    const auto values = scores.vary(feasible);
    auto least = max_amount;
    feasible.for_each([&](NodeId node) { least = std::min(least, values[node] = claims.fit_on(node).preference); });
    feasible.for_each([&](NodeId node) { values[node] -= least; });
    scores.normalise(feasible, Scores::Better::higher);
  }

  void reserve(const CycleState& state, NodeId node, Assignment& assignment) const override {
    if (skips(state)) return;
    assignment.pre_bind_timeout = std::max(assignment.pre_bind_timeout, timeout_);
    if (state.chosen) {
      assignment.claims = *state.chosen;
      return;
    }
    const ChargeLimits limits{state};
    const auto is_within = [&](const Amounts& charge) { return limits.refusal_of(charge).empty(); };
    assignment.claims = PodClaims{state}.choose(node, limits.can_choose() ? PodClaims::Limits{is_within} : nullptr);
  }

 private:
  static void give_reasons(const CycleState& state, const PodClaims& claims, const NodeSet& full,
                           FilterResult& result) {
    const auto resolvable = claims.fitting_when_free(full);
    auto rest = full;
    const auto note = [&](const NodeSet& nodes, std::string_view reason) {
      result.note(nodes & resolvable, reason, Resolvable::by_eviction);
      result.note(nodes - resolvable, reason, Resolvable::no);
      rest -= nodes;
    };
    note(claims.timed_out(full), "timed out trying to allocate devices");
    if (state.ledger.devices().has_selector_errors()) {
      std::map<std::string, NodeSet> by_error;
      (rest - resolvable).for_each([&](NodeId node) {
        by_error.try_emplace(claims.selector_error_on(node), full.block_count()).first->second.insert(node);
      });
      by_error.erase("");
      for (const auto& [error, nodes] : by_error) note(nodes, error);
    }
    note(NodeSet{rest}, "cannot allocate all claims");
  }

  Duration timeout_;
};

}  // namespace

PluginInfo dynamic_resources_plugin() {
  using enum Point;
  return {.name = "DynamicResources",
          .points = {pre_enqueue, pre_filter, filter, post_filter, score, reserve, pre_bind},
          .default_weight = 2,
          .args = {"filterTimeout", "bindingTimeout"},
          .retry_on = change::pod_left | change::devices | change::node_relabelled | change::node_resized,
          .fix_cost = FixCost::move_pod,
          .make = make_plugin<DynamicResources>};
}

}  // namespace troupe
