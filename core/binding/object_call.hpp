#pragma once

#include "core/model/object.hpp"

namespace troupe {

/// One API request for a custom resource. The adapter never retries it.
struct ObjectCall {
  enum class Verb : std::uint8_t {
    read,
    /// Conditional on the resourceVersion of `object` for a Queue, and on its UID for a PodGroup.
    write_status,
    /// Writes those of a Queue's annotations that differ from `before`, with the same precondition.
    annotate,
    /// Deletes with a UID precondition.
    remove,
    /// ElasticQuotas only.
    create,
    /// Patches an ElasticQuota or its profile with the difference from `before`, with a UID precondition.
    patch,
  };

  Verb verb = Verb::read;
  /// The desired state. A Queue's `allocated` has a zero for each resource to drop.
  Object object;
  std::optional<Object> before;
};

struct ObjectReply {
  enum class Outcome : std::uint8_t { done, gone, conflict, unreachable, failed };

  Outcome outcome = Outcome::done;
  /// The server's copy, after a successful read or write.
  std::optional<Object> object;
  std::string error;
  /// It failed with 429.
  bool throttled = false;
};

}  // namespace troupe
