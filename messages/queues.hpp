#pragma once

#include "core/binding/object_call.hpp"
#include "core/status/queue_rules.hpp"
#include "messages/protocol.hpp"

// The queue controller, its queues, and the pod group controller.

namespace troupe {

// QueueUpdates and GroupUpdates, in queue_reports.hpp, go from the binder to the controllers. Both are safe to repeat.
using QueueControllerActor = Actor<caf::result<void>(QueueUpdates), caf::result<void>(Tick)>;
using GroupControllerActor = Actor<caf::result<void>(GroupUpdates), caf::result<void>(Tick)>;

/// Queue controller to a queue actor, one at a time: try the action and its follow-up writes once. Safe to repeat.
struct SyncQueue {
  QueueReport report;
  QueueState parent = QueueState::open;
  /// Set only for a Command. The Queue is then read from the API server first.
  std::optional<QueueAction> action;
};

struct QueueSynced {
  /// The newest state that the queue knows of.
  Shared<Queue> queue;
  ObjectReply::Outcome outcome = ObjectReply::Outcome::done;
  std::string error;
};

using QueueActor = Actor<caf::result<QueueSynced>(SyncQueue)>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(QueueUpdates)
TROUPE_LOCAL_MESSAGE(GroupUpdates)
TROUPE_LOCAL_MESSAGE(SyncQueue)
TROUPE_LOCAL_MESSAGE(QueueSynced)
