#pragma once

#include <memory>

#include "core/model/time.hpp"

namespace caf {
class actor_system;
}

namespace troupe {

/// Owns the actor system. All actors must have ended before it is destroyed.
class ActorHost {
 public:
  enum class Mode : std::uint8_t {
    /// Worker threads and the real clock.
    threaded,
    /// As `threaded`, and able to reach other processes.
    networked,
    /// The caller's thread and a virtual clock, so that a run repeats exactly.
    stepped,
  };

  explicit ActorHost(Mode mode);
  ~ActorHost();

  caf::actor_system& system();
  Instant now();

  // The rest is for the stepped mode.

  /// Delivers one message. False if every mailbox is empty.
  bool step();
  /// Jumps to the next timer and fires it. False if there is none.
  bool skip_to_timer();
  /// Delivers messages and fires timers until that much virtual time has passed.
  void run_for(Duration duration);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace troupe
