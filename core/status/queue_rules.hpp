#pragma once

#include <functional>
#include <map>

#include "core/events/event.hpp"
#include "core/status/queue_reports.hpp"

namespace troupe {

// A Queue's state machine, and the order of Commands.

enum class QueueAction : std::uint8_t { sync, open, close };

QueueAction action_named(std::string_view name);
std::string_view name_of(QueueAction action);

/// One write that moves a Queue towards its desired state.
struct QueueWrite {
  Queue wanted;
  /// The write changes an annotation, not the status.
  bool annotates = false;
  /// The action that the write completes, for which an event is then recorded.
  QueueAction completes = QueueAction::sync;
};

/// Why the action is refused, or empty.
std::string refusal_of(QueueAction action, const Queue& queue, QueueState parent);

/// Nothing if the Queue is up to date. `usage` is what its status should report.
std::optional<QueueWrite> next_write(const Queue& queue, const QueueTotals& usage, QueueState parent,
                                     QueueAction action);

/// Nothing if there is no figure to keep, or the Queue has it.
std::optional<QueueWrite> decayed_use_write(const Queue& queue, const std::optional<DecayedUse>& use);

/// Whether the Queue has yet to follow its parent in closing or opening.
bool lags_behind_parent(const Queue& queue, QueueState parent);

Event success_event(const Shared<Queue>& queue, QueueAction action);
Event failure_event(const Shared<Queue>& queue, QueueAction action, std::string_view error);

/// The pending Commands, oldest first. A Command is deleted once it has been carried out.
class PendingCommands {
 public:
  void observe(const ObjectChange& change);
  /// Call it once the Command is deleted, which the watch may not show yet.
  void finish(const Command& command);

  /// The Commands with no earlier one pending for the same Queue, an ancestor or a descendant.
  std::vector<Shared<Command>> startable(
      const std::function<std::vector<std::string>(const std::string&)>& ancestors_of) const;

 private:
  using Place = std::tuple<WallTime, std::int64_t, std::string>;

  std::map<Place, Shared<Command>> line_;
  /// By UID. A finished Command stays here until the watch shows its deletion, so that it is not run twice.
  std::map<std::string, Place> places_;
};

}  // namespace troupe
