#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace troupe {

/// Why a pod waits. Cluster autoscalers add nodes only for the first.
enum class WaitReason : std::uint8_t { unschedulable, error, queue, gang, quota, permission, unsupported };

/// The reason as written in the PodScheduled condition.
inline std::string_view name_of(WaitReason reason) {
  constexpr std::array<std::string_view, 7> names{"Unschedulable",  "SchedulerError",  "WaitingForQueue",
                                                  "WaitingForGang", "WaitingForQuota", "WaitingForPermission",
                                                  "Unsupported"};
  return names.at(static_cast<std::size_t>(reason));
}

/// A reason that keeps a pod pending regardless of the nodes.
struct Hold {
  WaitReason reason = WaitReason::unsupported;
  std::string message;

  bool operator==(const Hold&) const = default;
};

/// For a pod whose gang troupe cannot keep together. `keys` are the labels, annotations or fields that ask for it.
inline Hold unsupported_gang(const std::string& keys) {
  return {WaitReason::gang, "troupe does not support " + keys + ", and will not start the gang without that"};
}

}  // namespace troupe
