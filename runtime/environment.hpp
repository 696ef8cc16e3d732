#pragma once

#include <atomic>
#include <optional>

#include "core/election/known_instances.hpp"
#include "core/explain/attempt_record.hpp"
#include "core/explain/dry_run_tally.hpp"
#include "core/model/time.hpp"
#include "runtime/actor_registry.hpp"
#include "runtime/guarded.hpp"
#include "runtime/metrics.hpp"

namespace troupe {

/// What all actors of a process share. It outlives them, and is safe to use from any thread once they run.
struct Environment {
  /// Unique to this process: the holder of the Lease, and the reporting instance of events.
  std::string identity = "troupe";
  /// All randomness comes from it.
  std::uint64_t seed = 0;
  /// On the virtual clock, the date at which that clock reads zero.
  std::optional<WallTime> virtual_origin;
  /// Off in `simulate`, whose run ends when no timer is left. Housekeeping timers never are.
  bool housekeeping = true;

  Metrics metrics;
  ActorRegistry actors;
  /// False during a crash loop.
  std::atomic<bool> healthy = true;
  /// The first lists are applied, or this process stands by for the Lease.
  std::atomic<bool> ready = false;
  /// False while the API server says that troupe may not create pods/binding.
  std::atomic<bool> may_bind = true;
  /// No write may start from then on, because the Lease may be another's.
  std::atomic<Instant> writes_until = Instant::min();
  /// What the binder leaves for the HTTP API.
  std::atomic<std::uint64_t> binds = 0;
  Guarded<RecentAttempts> attempts;
  Guarded<DryRunTally> trial;
  Guarded<KnownInstances> instances;

  /// The date, given a reading of the actor clock.
  WallTime date(Instant now) const {
    using std::chrono::microseconds;
    return virtual_origin ? *virtual_origin + std::chrono::floor<microseconds>(now.time_since_epoch())
                          : std::chrono::floor<microseconds>(std::chrono::system_clock::now());
  }
};

}  // namespace troupe
