#pragma once

#include <iosfwd>

#include "adapters/kube/api_session.hpp"

namespace troupe {

struct Snapshot {
  /// A List, as YAML or JSON.
  std::string text;
  std::size_t objects = 0;
  /// The kinds that the server has, and those of them that the caller may not list.
  KindSet served = 0;
  KindSet forbidden = 0;

  /// Throws std::runtime_error, so that a failure leaves no partial snapshot.
  static Snapshot of(ApiSession& api, bool as_json, std::ostream& notes);
};

}  // namespace troupe
