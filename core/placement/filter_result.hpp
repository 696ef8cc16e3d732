#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/config/extension_points.hpp"
#include "core/ledger/node_set.hpp"
#include "core/model/hold.hpp"

namespace troupe {

/// Whether evicting pods could resolve a rejection.
enum class Resolvable : std::uint8_t { by_eviction, no };

struct Rejection {
  PluginId plugin;
  std::string reason;
  Resolvable resolvable;
  NodeSet nodes;
  /// The reason is about the pod as a whole, so the message shows it without a node count.
  bool pod_wide = false;
  WaitReason wait_reason = WaitReason::unschedulable;
  bool is_hold = false;
};

/// The nodes that are still feasible for a pod. Filters remove whole sets of nodes at a time.
class FilterResult {
 public:
  /// Reasons are kept only if `rejections` is given.
  explicit FilterResult(NodeSet nodes, std::vector<Rejection>* rejections = nullptr)
      : remaining_{std::move(nodes)}, rejections_{rejections} {}

  const NodeSet& remaining() const { return remaining_; }
  bool keeps_reasons() const { return rejections_ != nullptr; }
  /// Later rejections are attributed to this plugin.
  void set_plugin(PluginId plugin) { plugin_ = plugin; }

  void reject(const NodeSet& nodes, std::string_view reason, Resolvable resolvable) {
    note(nodes, reason, resolvable);
    drop(nodes);
  }

  void keep_only(const NodeSet& nodes, std::string_view reason, Resolvable resolvable) {
    if (rejections_) note(remaining_ - nodes, reason, resolvable);
    remaining_ &= nodes;
  }

  void refuse_pod(std::string_view reason, WaitReason wait_reason = WaitReason::unschedulable) {
    if (rejections_)
      rejections_->push_back({plugin_, std::string{reason}, Resolvable::no, remaining_, true, wait_reason});
    remaining_ = NodeSet{remaining_.block_count()};
  }

  void hold_pod(const Hold& hold) {
    refuse_pod(hold.message, hold.reason);
    if (rejections_) rejections_->back().is_hold = hold.reason != WaitReason::unschedulable;
  }

  /// For a filter that gives a node several reasons: note each, then drop the nodes.
  void note(const NodeSet& nodes, std::string_view reason, Resolvable resolvable) {
    if (!rejections_) return;
    if (auto hit = remaining_ & nodes; !hit.empty()) {
      rejections_->push_back({plugin_, std::string{reason}, resolvable, std::move(hit)});
    }
  }

  void drop(const NodeSet& nodes) { remaining_ -= nodes; }

 private:
  NodeSet remaining_;
  std::vector<Rejection>* rejections_;
  PluginId plugin_{};
};

}  // namespace troupe
