#pragma once

#include "core/model/object.hpp"

namespace troupe::test::naive {

struct ClusterRecipe {
  unsigned seed = 1;
  int nodes = 20;
  int pods = 200;
  /// Required affinity and hard spread, with which one pod's place can let in another that was tried before it.
  bool interplay = true;
  /// Placed pods of lower priority than some that wait.
  bool victims = true;
};

/// Nodes, placed pods and a backlog that does not all fit.
std::vector<Object> random_cluster(const ClusterRecipe& recipe);

}  // namespace troupe::test::naive
