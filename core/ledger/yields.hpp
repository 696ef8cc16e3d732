#pragma once

#include <cstdint>

namespace troupe {

/// Which pending pods count as already placed when a pod is tried. Each value includes those before it.
enum class Yields : std::uint8_t {
  /// Nominated pods of equal or higher priority, as in kube-scheduler.
  to_priority,
  /// All nominated pods. Used for pods in a Queue.
  to_nominees,
  /// The reservation's pods too, less the room of the pods that are expected to end before its start.
  to_reserved_start,
  /// The reservation's pods, beside all that runs now.
  to_reservation,
};

/// How much of something the reservation keeps from a pod. `awaited` is what will be freed before its start.
template <class Amount>
Amount held_from(Yields yields, Amount reserved, Amount awaited) {
  if (yields == Yields::to_reservation) return reserved;
  return yields == Yields::to_reserved_start && reserved > awaited ? reserved - awaited : 0;
}

}  // namespace troupe
