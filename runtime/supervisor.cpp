#include "runtime/supervisor.hpp"

#include <ranges>

#include <caf/scheduled_actor.hpp>
#include <caf/send.hpp>

#include "runtime/actor.hpp"
#include "runtime/log.hpp"

namespace troupe {

Supervisor::~Supervisor() {
  for (const auto& group : groups_) {
    for (const auto& child : group.children) caf::anon_send_exit(child.handle, caf::exit_reason::user_shutdown);
  }
  if (has_crash_loop_) environment_.healthy = true;
}

void Supervisor::want_none() {
  for (auto& group : groups_) group.spec.wanted = false;
}

void Supervisor::renew(std::string_view group) {
  if (auto& found = find(group); found.state == State::running) found.state = State::awaiting_stop;
}

void Supervisor::child_ended(const caf::actor_addr& child, Instant now) {
  for (auto& group : groups_) {
    const auto ended =
        std::ranges::find_if(group.children, [&](const Child& each) { return each.handle.address() == child; });
    if (ended == group.children.end()) continue;
    if (group.state == State::running) {
      const auto delay = doubling_delay(first_backoff, max_backoff, ++group.failures);
      log::error(ended->name, " ended unexpectedly; restarting in ", in_seconds(delay), " s");
      group.not_before = now + delay;
      group.state = State::awaiting_stop;
      ++group.restarts;
    }
    environment_.actors.remove(ended->name);
    group.children.erase(ended);
    return;
  }
}

void Supervisor::stop_what_may_not_run() {
  for (auto& group : groups_) {
    if (group.state != State::running || may_run(group)) continue;
    group.state = State::awaiting_stop;
    if (group.spec.wanted) ++group.restarts;
  }
  for (auto& group : std::views::reverse(groups_)) {
    if (group.state == State::awaiting_stop && !is_needed(group)) stop(group);
    if (group.state == State::stopping && group.children.empty()) group.state = State::stopped;
  }
}

Instant Supervisor::reconcile(Instant now) {
  stop_what_may_not_run();
  auto next = never;
  for (auto& group : groups_) {
    if (group.state == State::stopped && may_run(group)) {
      if (now >= group.not_before) start(group, now);
      if (now < group.not_before) next = std::min(next, group.not_before);
    }
    if (group.state == State::running && now >= group.started_at + recovery) group.failures = 0;
    if (group.state == State::running && group.failures > 0) next = std::min(next, group.started_at + recovery);
  }
  const bool loops = std::ranges::any_of(
      groups_, [](const Group& group) { return group.spec.wanted && group.failures >= crash_loop; });
  // Report healthy only when our own crash loop ends, since another supervisor may still have one.
  if (std::exchange(has_crash_loop_, loops) || loops) environment_.healthy = !loops;
  return next;
}

bool Supervisor::all_stopped() const {
  return std::ranges::all_of(groups_, [](const Group& group) { return group.state == State::stopped; });
}

Supervisor::Group& Supervisor::find(std::string_view name) {
  for (auto& group : groups_) {
    if (group.spec.name == name) return group;
  }
  throw std::logic_error{cat("there is no group ", name)};
}

bool Supervisor::may_run(const Group& group) {
  return group.spec.wanted &&
         std::ranges::all_of(group.spec.needs, [&](const std::string& name) { return is_running(name); });
}

bool Supervisor::is_needed(const Group& group) const {
  return std::ranges::any_of(groups_, [&](const Group& other) {
    return other.state != State::stopped && std::ranges::count(other.spec.needs, group.spec.name) > 0;
  });
}

void Supervisor::start(Group& group, Instant now) {
  group.children = group.spec.start(group.restarts);
  group.state = State::running;
  group.started_at = now;
  for (const auto& child : group.children) {
    self_.monitor(child.handle);
    environment_.actors.add({child.name, child.kind, name_, group.restarts, enrol(child.handle)});
  }
}

void Supervisor::stop(Group& group) {
  group.state = State::stopping;
  for (const auto& child : group.children) self_.send_exit(child.handle, caf::exit_reason::user_shutdown);
}

}  // namespace troupe
