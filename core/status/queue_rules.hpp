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

/// One write towards what a Queue should be.
struct QueueWrite {
  Queue wanted;
  /// It changes the annotation `closed-by-parent`, and not the status.
  bool annotates = false;
  /// The action that it carries out, which then leaves an event.
  QueueAction completes = QueueAction::sync;
};

/// Why the action is refused, or empty.
std::string refusal_of(QueueAction action, const Queue& queue, QueueState parent);

/// Nothing if the Queue is as it should be. `usage` is what its status should count.
std::optional<QueueWrite> next_write(const Queue& queue, const QueueTotals& usage, QueueState parent,
                                     QueueAction action);

/// Whether the Queue has yet to follow its parent in closing or opening.
bool lags_behind_parent(const Queue& queue, QueueState parent);

Event success_event(const Shared<Queue>& queue, QueueAction action);
Event failure_event(const Shared<Queue>& queue, QueueAction action, std::string_view error);

/// The Commands that are yet to be deleted, oldest first.
class CommandLine {
 public:
  void observe(const ObjectChange& change);
  /// It has been deleted, though the watch may not say so yet.
  void finish(const Command& command);

  /// Those that no earlier one holds back. `ancestors_of` gives a Queue's ancestors.
  std::vector<Shared<Command>> startable(
      const std::function<std::vector<std::string>(const std::string&)>& ancestors_of) const;

 private:
  using Place = std::tuple<WallTime, std::int64_t, std::string>;

  std::map<Place, Shared<Command>> line_;
  /// By UID. One that is finished keeps its place here until it is seen to go.
  std::map<std::string, Place> places_;
};

}  // namespace troupe
