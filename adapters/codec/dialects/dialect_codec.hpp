#pragma once

#include <nlohmann/json_fwd.hpp>

#include "adapters/codec/field.hpp"
#include "core/model/pod_group.hpp"

namespace troupe {

// Everything here that reads a Field throws FieldError.

/// The fields that most PodGroups have: `minMember`, `minResources`, the waiting time, and a phase with pod counts.
PodGroup decode_common_fields(const Field& object);
nlohmann::json encode_common_status(const GroupStatus& status);

/// Reads and writes one kind of PodGroup.
struct DialectCodec {
  Shared<Dialect> dialect;
  /// The name of the PodGroup that a pod or a pod template joins, or empty.
  std::string (*group_of)(const Field& pod);
  /// Leaves the metadata to its caller.
  PodGroup (*decode)(const Field& object);
  GroupStatusRule next_status;
  nlohmann::json (*encode)(const GroupStatus& status) = encode_common_status;
  bool has_status_subresource = true;
};

#define TROUPE_KIND(...)
#define TROUPE_DIALECT(kind, ...) const DialectCodec& kind##_codec();
#include "core/model/kinds.inc"

std::span<const DialectCodec* const> dialect_codecs();
/// The kind must be one of `group_kinds`.
const DialectCodec& codec_of(Kind kind);

/// The GroupStatusRule of whichever dialect the PodGroup has.
GroupStatus next_group_status(const PodGroup& group, const GangState& state, WallTime date);

Membership decode_membership(const Field& pod);

}  // namespace troupe
