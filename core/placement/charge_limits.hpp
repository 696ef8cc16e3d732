#pragma once

#include "core/placement/plugin.hpp"

namespace troupe {

/// Judges charges against the pod's Queue and quota, for a pod whose charge depends on its node and devices.
class ChargeLimits {
 public:
  explicit ChargeLimits(const CycleState& state);

  /// False if the pod has no such limits, or passes one wherever it goes. The usual checks then say so.
  bool can_choose() const { return can_choose_; }
  /// Which limit the charge would pass, or empty.
  const std::string& refusal_of(const Amounts& charge) const;

 private:
  std::string judge(const Amounts& charge) const;

  const CycleState& state_;
  const QueueNode* queue_ = nullptr;
  const QuotaNode* quota_ = nullptr;
  bool can_choose_ = false;
  mutable absl::node_hash_map<Amounts, std::string> refusals_;
};

}  // namespace troupe
