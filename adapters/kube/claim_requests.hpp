#pragma once

#include "adapters/kube/api.hpp"

// The requests that change a ResourceClaim.

namespace troupe {

/// One request's part of a change.
enum class ClaimStep : std::uint8_t { none, create, protect, write_status, unprotect, remove };

/// What is to be written to a claim. `from` is null if it does not exist, and `to` absent if it is to be deleted.
struct ClaimChange {
  const ResourceClaim* from = nullptr;
  /// The resourceVersion of `from`. It guards every request, so one that comes late does nothing.
  std::string version;
  std::optional<ResourceClaim> to;

  /// The finalizer comes before the allocation, and goes after it.
  ClaimStep next_step() const;
  /// `owner` names the pod for which a claim is created.
  HttpRequest next_request(const std::string& owner, WallTime now) const;

  // The API server rewrites `opaque.parameters` when it applies JSON, and may then refuse the claim as changed. A
  // protobuf message keeps those bytes, and can be added to without being understood.

  /// Whether the next step only adds to a list.
  bool can_append() const;
  HttpRequest protobuf_read() const;
  /// The next step, from the reply to `protobuf_read`. Nothing if that cannot be read.
  std::optional<HttpRequest> protobuf_write(std::string_view envelope) const;
};

/// Names the claim for its extended resources in the status of the pod, which has that resourceVersion.
HttpRequest name_claim_request(const Pod& pod, const std::string& version, const ResourceClaim& claim);

}  // namespace troupe
