#pragma once

#include <string>
#include <vector>

#include "core/model/resources.hpp"
#include "core/model/selector.hpp"
#include "core/model/shared.hpp"
#include "core/model/taint.hpp"

namespace troupe {

struct Image {
  std::string name;
  std::int64_t bytes = 0;

  bool operator==(const Image&) const = default;
};

/// What scheduling reads of a Node.
struct Node {
  std::string name;
  Labels labels;
  std::vector<Taint> taints;
  bool unschedulable = false;
  Amounts allocatable;
  /// One entry for each name of each image, sorted by name.
  std::vector<Shared<Image>> images;
  bool ready = true;
  /// `status.declaredFeatures`.
  Shared<std::vector<std::string>> features;

  bool operator==(const Node&) const = default;
};

}  // namespace troupe
