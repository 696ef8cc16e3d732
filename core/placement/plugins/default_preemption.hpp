#pragma once

#include "core/placement/plugin.hpp"

namespace troupe {

/// Holds only the args. The planner does the victim search.
class DefaultPreemption final : public Plugin {
 public:
  explicit DefaultPreemption(const Setting& args)
      : percent_{args["minCandidateNodesPercentage"].integer(10, 0, 100)},
        least_{args["minCandidateNodesAbsolute"].integer(100, 0)} {
    if (percent_ == 0 && least_ == 0)
      args["minCandidateNodesPercentage"].fail("cannot be 0 when minCandidateNodesAbsolute is");
  }

  /// How many preemption candidates to offer to extenders, given the number of nodes.
  std::size_t candidates_among(std::size_t nodes) const {
    return std::max<std::size_t>({1, nodes * percent_ / 100, static_cast<std::size_t>(least_)});
  }

 private:
  std::int32_t percent_;
  std::int32_t least_;
};

}  // namespace troupe
