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
struct QueueNews {
  std::vector<QueueReport> queues;
  std::vector<std::string> removed;
  std::vector<ObjectChange> commands;

  bool empty() const { return queues.empty() && removed.empty() && commands.empty(); }
};

/// The ledger's figures for one PodGroup of either kind.
struct GroupReport {
  ObjectChange group;
  /// Its one condition, if it has one, is to be true. Its dates are not filled in.
  GroupStatus status;
};

struct GroupNews {
  std::vector<GroupReport> groups;
};

/// The status that a group should have, given the one that it has. `date` goes on the conditions that change.
GroupStatus status_after(const GroupStatus& current, const GroupStatus& reported, WallTime date);

}  // namespace troupe
