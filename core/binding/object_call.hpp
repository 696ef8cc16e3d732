#pragma once

#include "core/model/object.hpp"

namespace troupe {

/// One request about a custom object. It is never tried again by the adapter.
struct ObjectCall {
  enum class Verb : std::uint8_t {
    read,
    /// For a Queue it holds only if the version is still that of `object`, and for a group if the UID is.
    write_status,
    /// A Queue's `closed-by-parent`, likewise.
    annotate,
    /// Only the object with that UID.
    remove,
    /// An ElasticQuota.
    create,
    /// What an ElasticQuota or its profile has other than `before`, if the UID is still the same.
    patch,
  };

  Verb verb = Verb::read;
  /// As it should be. A Queue's `allocated` has a zero for each resource to drop.
  Object object;
  std::optional<Object> before;
};

struct ObjectReply {
  enum class Outcome : std::uint8_t { done, gone, conflict, unreachable, failed };

  Outcome outcome = Outcome::done;
  /// As it now is, after a read or a write that is done.
  std::optional<Object> object;
  std::string error;
  /// It failed with 429.
  bool throttled = false;
};

}  // namespace troupe
