#pragma once

#include "core/federation/document.hpp"

namespace troupe {

/// One request about whole objects. It is never tried again by the adapter.
struct ApiCall {
  std::string_view method = "GET";
  /// Segments, and the query's pairs, none of them escaped.
  std::vector<std::string> path;
  std::vector<std::pair<std::string, std::string>> query;
  /// A merge patch, if the method is PATCH.
  Document body;
  Duration timeout = 30s;
  /// It waits neither for other calls nor for the rate limit.
  bool is_probe = false;
  /// If it is a write, it fails unless this process leads.
  bool needs_lease = true;
};

struct ApiReply {
  /// 0 if no reply came.
  int status = 0;
  /// A reply that is not JSON comes as one string.
  Document body;
  /// In words, unless it succeeded.
  std::string error;
  bool timed_out = false;

  bool ok() const { return status >= 200 && status < 300; }
};

}  // namespace troupe
