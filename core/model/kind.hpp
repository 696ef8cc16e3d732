#pragma once

#include <cstdint>

namespace troupe {

/// The kinds of object that the scheduler follows, in the order of `Object`'s alternatives.
enum class Kind : std::uint8_t {
  node,
  pod,
  name_space,
  service,
  replica_set,
  stateful_set,
  replication_controller,
  disruption_budget,
  volume,
  claim,
  storage_class,
  csi_node,
  csi_driver,
  storage_capacity,
  volume_attachment,
  priority_class,
  queue,
  pod_group,
  co_group,
  command,
  quota,
  quota_profile,
};

/// One bit for each Kind.
using KindSet = std::uint32_t;

constexpr KindSet bit_of(Kind kind) { return KindSet{1} << static_cast<unsigned>(kind); }

inline constexpr KindSet quota_kinds = bit_of(Kind::quota) | bit_of(Kind::quota_profile);

/// The kinds of which troupe sees no objects.
struct HiddenKinds {
  /// There may be some, but troupe may not list them, or leaves them to another scheduler.
  KindSet kinds = 0;
  /// Their CRD is not installed, or their feature is turned off.
  KindSet absent = 0;

  bool operator==(const HiddenKinds&) const = default;
};

}  // namespace troupe
