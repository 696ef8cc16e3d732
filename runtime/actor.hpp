#pragma once

#include <optional>
#include <set>
#include <tuple>

#include <caf/all.hpp>

#include "core/model/time.hpp"
#include "messages/protocol.hpp"

// The thin layer over CAF 0.17 that every actor is written against.

namespace troupe {

/// Logs exceptions, and keeps a peer's error or stray message from ending the actor, as CAF's defaults would.
void guard(caf::scheduled_actor& self);

/// Registers the actor with its system until it ends, and returns the id to look it up by.
caf::actor_id enrol(const caf::actor& actor);

namespace detail {
template <class State>
struct Slot {
  std::optional<State> value;
};
}  // namespace detail

/// Spawns an actor from a class with `using Handle`, a constructor (Handle::pointer, arguments...) and `behavior()`.
template <class State, class... Arguments>
State::Handle spawn_state(caf::actor_system& system, Arguments... arguments) {
  using Self = State::Handle::template stateful_pointer<detail::Slot<State>>;
  return system.spawn(
      [](Self self, std::tuple<Arguments...> all) {
        guard(*self);
        return std::apply(
            [self](Arguments&... each) { return self->state.value.emplace(self, std::move(each)...).behavior(); }, all);
      },
      std::tuple{std::move(arguments)...});
}

/// Sends its actor a Tick at the earliest time asked for. CAF's timers cannot be cancelled, so it sets few of them.
class Alarm {
 public:
  template <class Self>
  void set(Self* self, Instant due) {
    const auto now = self->clock().now();
    armed_.erase(armed_.begin(), armed_.upper_bound(now));
    if (due == never || (!armed_.empty() && *armed_.begin() <= due)) return;
    armed_.insert(due);
    // Round up: CAF truncates to microseconds, and after an early Tick no timer would be left.
    const auto delay = std::chrono::ceil<std::chrono::microseconds>(std::max(due, now) - now);
    self->delayed_send(self, delay, Tick{});
  }

 private:
  std::set<Instant> armed_;
};

}  // namespace troupe
