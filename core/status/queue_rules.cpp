#include "core/status/queue_rules.hpp"

#include <set>

namespace troupe {
namespace {

constexpr std::array<std::string_view, 3> action_names{"SyncQueue", "OpenQueue", "CloseQueue"};

constexpr std::array<EventType, 3> successes{
    {{}, {"Normal", "OpenQueue", "Opening", false}, {"Normal", "CloseQueue", "Closing", false}}};
constexpr std::array<EventType, 3> failures{
    {{"Warning", "SyncQueue", "Syncing"}, {"Warning", "OpenQueue", "Opening"}, {"Warning", "CloseQueue", "Closing"}}};

QueueState state_after(QueueState state, QueueAction action, bool is_empty) {
  if (action == QueueAction::open) return QueueState::open;
  if (state == QueueState::closed) return state;
  if (action == QueueAction::close || state == QueueState::closing)
    return is_empty ? QueueState::closed : QueueState::closing;
  return state == QueueState::unset ? QueueState::open : state;
}

}  // namespace

QueueAction action_named(std::string_view name) {
  const auto* found = std::ranges::find(action_names, name);
  return found == action_names.end() ? QueueAction::sync : static_cast<QueueAction>(found - action_names.begin());
}

std::string_view name_of(QueueAction action) { return action_names.at(static_cast<std::size_t>(action)); }

std::string refusal_of(QueueAction action, const Queue& queue, QueueState parent) {
  if (action == QueueAction::close && queue.name == root_queue) return "the root queue cannot be closed";
  if (action == QueueAction::open && is_shut(parent))
    return cat("its parent ", queue.spec.parent, " is ", name_of(parent));
  return action != QueueAction::sync && queue.spec.unreadable ? "troupe cannot read it" : "";
}

std::optional<QueueWrite> next_write(const Queue& queue, const QueueTotals& usage, QueueState parent,
                                     QueueAction action) {
  if (queue.spec.unreadable) return std::nullopt;
  QueueWrite write{queue};
  // The annotation is set before a closing and cleared after an opening, so a crash in between loses nothing.
  const auto annotate = [&](bool closed_by_parent) {
    write.wanted.closed_by_parent = closed_by_parent;
    write.annotates = true;
    return write;
  };
  if (action == QueueAction::close && queue.closed_by_parent) return annotate(false);
  if (action == QueueAction::sync && lags_behind_parent(queue, parent)) {
    if (is_shut(parent) ? !queue.closed_by_parent : is_open(queue.state)) return annotate(is_shut(parent));
    action = is_shut(parent) ? QueueAction::close : QueueAction::open;
  }
  write.wanted.state =
      state_after(queue.state, action, std::ranges::count(usage.groups, 0) == std::ssize(usage.groups));
  write.wanted.usage = usage;
  const bool moves = write.wanted.state != queue.state && !(is_open(queue.state) && is_open(write.wanted.state));
  if (moves) write.completes = action;
  return write.wanted == queue ? std::nullopt : std::optional{write};
}

std::optional<QueueWrite> decayed_use_write(const Queue& queue, const std::optional<DecayedUse>& use) {
  if (!use || *use == queue.decayed_use) return std::nullopt;
  QueueWrite write{queue, true};
  write.wanted.decayed_use = *use;
  return write;
}

bool lags_behind_parent(const Queue& queue, QueueState parent) {
  return !queue.spec.unreadable &&
         (is_shut(parent) ? !is_shut(queue.state) : is_open(parent) && queue.closed_by_parent);
}

Event success_event(const Shared<Queue>& queue, QueueAction action) {
  return {&successes.at(static_cast<std::size_t>(action)), queue, std::string{"troupe"},
          cat(action == QueueAction::open ? "Open" : "Close", " queue succeed")};
}

Event failure_event(const Shared<Queue>& queue, QueueAction action, std::string_view error) {
  return {&failures.at(static_cast<std::size_t>(action)), queue, std::string{"troupe"},
          cat(name_of(action), " queue failed for ", error)};
}

void PendingCommands::observe(const ObjectChange& change) {
  const auto& command = std::get<Shared<Command>>(change.object);
  if (change.removed || command->queue.empty()) {
    finish(*command);
    places_.erase(command->uid);
  } else if (const auto [place, is_new] =
                 places_.try_emplace(command->uid, command->created, command->version, command->uid);
             is_new) {
    line_.emplace(place->second, command);
  }
}

void PendingCommands::finish(const Command& command) {
  if (const auto place = places_.find(command.uid); place != places_.end()) line_.erase(place->second);
}

std::vector<Shared<Command>> PendingCommands::startable(
    const std::function<std::vector<std::string>(const std::string&)>& ancestors_of) const {
  std::vector<Shared<Command>> commands;
  std::set<std::string> targets;
  std::set<std::string> above_targets;
  for (const auto& [place, command] : line_) {
    if (!targets.insert(command->queue).second) continue;
    const auto ancestors = ancestors_of(command->queue);
    const auto is_target = [&](const std::string& name) { return targets.contains(name); };
    if (!above_targets.contains(command->queue) && std::ranges::none_of(ancestors, is_target))
      commands.push_back(command);
    above_targets.insert(ancestors.begin(), ancestors.end());
  }
  return commands;
}

}  // namespace troupe
