#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/object.hpp"

namespace troupe::test::naive {

/// Each pod's node once the queues have taken every step that they can, worked out from the rules as plainly as can be:
/// all figures from scratch for every step. It knows no eviction and no reservation, and all pods must be in PodGroups.
std::map<std::string, std::string> place_by_queues(const std::vector<Object>& objects);

}  // namespace troupe::test::naive
