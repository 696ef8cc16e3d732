#pragma once

#include "core/federation/document.hpp"

namespace troupe {

/// One API request on unstructured objects. The adapter never retries it.
struct ApiCall {
  std::string_view method = "GET";
  /// Path segments and query parameters, not yet URL-escaped.
  std::vector<std::string> path;
  std::vector<std::pair<std::string, std::string>> query;
  /// A merge patch, if the method is PATCH.
  Document body;
  Duration timeout = 30s;
  /// A probe bypasses the queue of other calls and the rate limit.
  bool is_probe = false;
  /// If set, a write fails unless this process is the leader.
  bool needs_lease = true;
};

struct ApiReply {
  /// 0 if no reply came.
  int status = 0;
  /// A reply that is not JSON comes as one string.
  Document body;
  /// Empty on success.
  std::string error;
  bool timed_out = false;

  bool ok() const { return status >= 200 && status < 300; }
};

}  // namespace troupe
