#pragma once

#include <string_view>

#include "core/model/object.hpp"

namespace troupe {

/// The fixed part of an event.
struct EventType {
  std::string_view severity;
  std::string_view reason;
  std::string_view action;
  /// Whether the event can recur for one object. Repeats are then aggregated into a series.
  bool repeats = true;
};

namespace event {
inline constexpr EventType scheduled{"Normal", "Scheduled", "Binding", false};
inline constexpr EventType failed_scheduling{"Warning", "FailedScheduling", "Scheduling"};
inline constexpr EventType preempted{"Normal", "Preempted", "Preempting", false};
inline constexpr EventType evicted{"Warning", "Evict", "Evicting", false};
inline constexpr EventType gang_unschedulable{"Warning", "Unschedulable", "Scheduling"};
inline constexpr EventType invalid_queue{"Warning", "InvalidQueue", "Reading"};
inline constexpr EventType invalid_group{"Warning", "InvalidPodGroup", "Reading"};
inline constexpr EventType invalid_pod{"Warning", "InvalidPod", "Reading", false};
inline constexpr EventType unsupported{"Warning", "Unsupported", "Reading"};
inline constexpr EventType unknown_queue{"Warning", "UnknownQueue", "Reading", false};
inline constexpr EventType invalid_quota{"Warning", "InvalidQuota", "Reading", false};
inline constexpr EventType invalid_topology{"Warning", "InvalidTopology", "Reading"};
inline constexpr EventType topology_violated{"Warning", "TopologyViolated", "Scheduling"};
inline constexpr EventType revoked{"Warning", "Evict", "Revoking", false};
inline constexpr EventType create_quota_failed{"Warning", "CreateQuotaFailed", "Creating"};
inline constexpr EventType update_quota_failed{"Warning", "UpdateQuotaFailed", "Updating"};
inline constexpr EventType unreadable{"Warning", "Unreadable", "Reading"};
}  // namespace event

/// `invalid` is the event for a fault in an object of that kind.
inline const EventType* event_for(const Flaw& flaw, const EventType* invalid) {
  if (flaw.sort == Flaw::Sort::invalid) return invalid;
  return flaw.sort == Flaw::Sort::unsupported ? &event::unsupported : &event::unknown_queue;
}

struct ObjectReference {
  std::string api_version;
  std::string kind;
  std::string ns;
  std::string name;
  std::string uid;
};

/// Kept small, because events are written after binds and many may queue up.
struct Event {
  const EventType* type = nullptr;
  Object regarding;
  Shared<std::string> reporter;
  Shared<std::string> note;
  /// Blank if there is none.
  Shared<Pod> related;
  /// Replaces `regarding` for a kind that Object cannot hold. Otherwise blank.
  Shared<ObjectReference> other;

  ObjectIdentity subject() const {
    return other->kind.empty() ? ObjectIdentity::of(regarding) : ObjectIdentity{other->ns, other->name, other->uid};
  }
};

/// One API request: creates an Event or, if `count` is above 1, updates the series of an existing one.
struct EventWrite {
  Event event;
  /// Nanoseconds of the first occurrence, made unique. The object's name is built from it.
  std::int64_t serial = 0;
  WallTime first_seen;
  WallTime last_seen;
  std::int32_t count = 1;
};

}  // namespace troupe
