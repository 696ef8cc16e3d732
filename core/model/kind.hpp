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
};

/// One bit for each Kind.
using KindSet = std::uint32_t;

constexpr KindSet bit_of(Kind kind) { return KindSet{1} << static_cast<unsigned>(kind); }

}  // namespace troupe
