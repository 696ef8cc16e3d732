#pragma once

#include "core/model/object.hpp"

namespace troupe {

/// The ledger's figures for one Queue.
struct QueueReport {
  Shared<Queue> queue;
  /// Where it hangs, which may not be where its spec says.
  std::string parent;
  QueueTotals usage;
  Amounts used;
  Amounts demand;
  Amounts fair;
  /// The largest `used / fair`.
  double share = 0;
  /// What had to be fixed, or empty.
  std::string fault;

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
};

struct GroupUpdates {
  std::vector<GroupReport> groups;
};

}  // namespace troupe
