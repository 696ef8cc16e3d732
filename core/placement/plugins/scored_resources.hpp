#pragma once

#include "core/config/setting.hpp"
#include "core/model/resources.hpp"

namespace troupe {

/// A special resource, such as a GPU, bears only on the scores of pods that ask for it.
inline bool is_scored(std::string_view name, std::int64_t ask) {
  return ask > 0 || name == resource::cpu || name == resource::memory || name == resource::storage;
}

struct WeightedResource {
  std::string name;
  std::int64_t weight = 1;
};

/// cpu and memory if the list is empty.
inline std::vector<WeightedResource> read_scored_resources(const Setting& list, std::int32_t max_weight) {
  std::vector<WeightedResource> resources;
  for (const auto& entry : list.items()) {
    entry.allow_only({"name", "weight"});
    resources.push_back({entry["name"].text(), std::max(1, entry["weight"].integer(0, 0, max_weight))});
  }
  return resources.empty() ? std::vector<WeightedResource>{{"cpu"}, {"memory"}} : resources;
}

}  // namespace troupe
