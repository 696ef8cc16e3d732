#include "core/placement/pod_claims.hpp"

namespace troupe {
namespace {

constexpr std::int64_t neutral_score = 50;

/// Scores nodes for one pod by how it changes their waste: part-used GPUs, and GPUs left without CPU or memory.
class Packing {
 public:
  explicit Packing(const CycleState& state) : devices_{state.ledger.devices()} {
    const auto term_for = [&](std::string_view name) {
      return ScanTerm{state.nodes().resources().column(name), state.pod.demand->requests.get(name)};
    };
    host_ = {term_for(resource::cpu), term_for(resource::memory)};
    for (const auto name : resource::gpus) {
      if (state.ledger.gpu_models().has_plugin_for(name)) plugins_.push_back(term_for(name));
    }
    if (has_claims(state.pod) && devices_.has_accelerators()) claims_.emplace(state);
  }

  /// Nothing if the node has no accelerator.
  std::optional<std::int64_t> score_of(NodeId node) const {
    auto before = devices_.has_accelerators() ? devices_.accelerators_on(node) : Accelerators{};
    auto after = before;
    if (before.count == 0) {
      for (const auto& [column, ask, weight, name] : plugins_) {
        const auto free = std::max<std::int64_t>(0, column.allocatable[node] - column.used[node]);
        after.count = before.count += column.allocatable[node] / whole_device;
        before.free = saturating_add(before.free, free);
        after.free = saturating_add(after.free, std::max<std::int64_t>(0, free - ask));
      }
    } else if (claims_ && claims_->needs_devices() && claims_->fit_on(node).outcome == AllocationOutcome::allocated) {
      after = claims_->fit_on(node).after;
    }
    if (before.count == 0) return std::nullopt;
    // The last term prefers the fuller node, so that empty ones stay whole.
    const auto cost = waste(after, node, true) - waste(before, node, false) + (before.free / 50);
    const auto points = (cost / 10) - (cost % 10 < 0 ? 1 : 0);
    return std::clamp<std::int64_t>(neutral_score - points, 0, max_score);
  }

  /// Whether the two are sure to get the same score.
  bool are_alike(NodeId a, NodeId b) const {
    const auto is_same = [&](const ScanTerm& term) {
      return term.column.used[a] == term.column.used[b] && term.column.allocatable[a] == term.column.allocatable[b];
    };
    return !has_devices_ && is_same(host_[0]) && is_same(host_[1]) && std::ranges::all_of(plugins_, is_same);
  }

 private:
  std::int64_t waste(const Accelerators& gpus, NodeId node, bool with_pod) const {
    // Far more than any node has, and small enough that no sum overflows.
    const auto free_gpus = std::min<std::int64_t>(gpus.free, std::int64_t{1} << 40U);
    auto sum = gpus.fragments;
    for (const auto& [column, ask, weight, name] : host_) {
      const auto all = column.allocatable[node];
      const auto free = saturated(Int128{all} - column.used[node] - (with_pod ? ask : 0));
      // A GPU is taken to need seven tenths of its even share of the host.
      const auto hosted = Int128{10'000} * std::min<std::int64_t>(gpus.count, 1 << 30) * free;
      if (hosted < Int128{7} * all * free_gpus) sum += free_gpus - saturated(hosted / (Int128{7} * all));
    }
    return sum;
  }

  const DeviceInventory& devices_;
  bool has_devices_ = devices_.has_accelerators();
  std::array<ScanTerm, 2> host_;
  absl::InlinedVector<ScanTerm, 2> plugins_;
  std::optional<PodClaims> claims_;
};

class DevicePacking final : public Plugin {
 public:
  bool skips(const CycleState& state) const override { return !state.ledger.has_accelerators(); }

  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    if (skips(state)) return;
    const Packing packing{state};
    const auto values = scores.vary(feasible);
    feasible.for_each([&](NodeId node) { values[node] = packing.score_of(node).value_or(neutral_score); });
  }

  bool plan_score(const CycleState& state, std::int64_t weight, ScanPlan& plan) const override {
    if (skips(state)) return true;
    plan.rescore = [packing = Packing{state}, weight](std::size_t block, ScannedBlock& scanned) {
      scanned.top = -1;
      // Most nodes that fit are empty, so they come in runs that need one score.
      std::optional<NodeId> scored;
      std::optional<std::int64_t> score;
      for_each_bit(block, scanned.fitting, [&](NodeId node) {
        auto& total = scanned.totals[node % block_size];
        if (!scored || !packing.are_alike(*scored, node)) score = packing.score_of(scored.emplace(node));
        total = score ? weight * *score : total + (weight * neutral_score);
        scanned.top = std::max(scanned.top, total);
      });
    };
    return true;
  }
};

}  // namespace

PluginInfo device_packing_plugin() {
  return {.name = "DevicePacking", .points = {Point::score}, .default_weight = 5, .make = make_plugin<DevicePacking>};
}

}  // namespace troupe
