#pragma once

#include "core/model/fields.hpp"
#include "core/model/resources.hpp"

namespace troupe {

/// The resources that a pod uses on its node.
struct Demand {
  /// Only amounts above zero.
  Amounts requests;
  /// With a nominal request for containers that state none. Scores read these; filters do not.
  std::int64_t padded_cpu = 0;
  std::int64_t padded_memory = 0;
  /// The part of `requests` that is RuntimeClass overhead.
  Amounts overhead;

  bool operator==(const Demand&) const = default;
};

}  // namespace troupe
