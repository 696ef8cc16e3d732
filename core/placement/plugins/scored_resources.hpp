#pragma once

#include "core/model/resources.hpp"

namespace troupe {

/// A special resource, such as a GPU, bears only on the scores of pods that ask for it.
inline bool is_scored(std::string_view name, std::int64_t ask) {
  return ask > 0 || name == resource::cpu || name == resource::memory || name == resource::storage;
}

}  // namespace troupe
