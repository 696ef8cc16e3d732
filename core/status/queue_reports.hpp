#pragma once

#include "core/model/object.hpp"

namespace troupe {

/// The ledger's figures for one Queue.
struct QueueReport {
  Shared<Queue> queue;
  /// The effective parent, which may differ from `spec.parent`.
  std::string parent;
  QueueTotals usage;
  Amounts used;
  Amounts demand;
  Amounts fair;
  /// The largest `used / fair`.
  double share = 0;
  /// What was wrong with the spec and has been corrected, or empty.
  std::string fault;
  /// To be kept on the Queue, if its parent has a half-life.
  std::optional<DecayedUse> decayed_use;

  bool operator==(const QueueReport&) const = default;
};

/// What has changed for the queue controller.
struct QueueUpdates {
  std::vector<QueueReport> queues;
  std::vector<std::string> removed;
  std::vector<ObjectChange> commands;

  bool empty() const { return queues.empty() && removed.empty() && commands.empty(); }
};

struct GroupReport {
  ObjectChange group;
  GangState state;
  /// The object's own, and those that only other objects show.
  std::vector<Flaw> flaws;
};

struct GroupUpdates {
  std::vector<GroupReport> groups;
};

}  // namespace troupe
