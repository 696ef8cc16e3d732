#pragma once

#include <atomic>
#include <optional>

#include "core/election/known_instances.hpp"
#include "core/explain/attempt_record.hpp"
#include "core/explain/dry_run_tally.hpp"
#include "core/explain/eviction_log.hpp"
#include "core/model/time.hpp"
#include "core/status/resource_seconds.hpp"
#include "core/status/use_history.hpp"
#include "runtime/actor_registry.hpp"
#include "runtime/guarded.hpp"
#include "runtime/metrics.hpp"

namespace troupe {

/// What all actors of a process share. It outlives them, and is safe to use from any thread once they run.
struct Environment {
  /// Unique to this process: the holder of the Lease, and the reporting instance of events.
  std::string identity = "troupe";
  /// Seeds all randomness, so that a run can be repeated.
  std::uint64_t seed = 0;
  /// On the virtual clock, the date at which that clock reads zero.
  std::optional<WallTime> virtual_origin;
  /// Whether periodic cleanup timers run. Off in `simulate`, which ends only when no timer is left.
  bool housekeeping = true;
  /// False in `simulate`, where pods run for ever.
  bool pods_end = true;

  Metrics metrics;
  ActorRegistry actors;
  /// False during a crash loop.
  std::atomic<bool> healthy = true;
  /// True once the initial lists are applied, or while this process is a standby.
  std::atomic<bool> ready = false;
  /// False while the API server says that troupe may not create pods/binding.
  std::atomic<bool> may_bind = true;
  /// No write may start after this time, because another process may hold the Lease by then.
  std::atomic<Instant> writes_until = Instant::min();
  /// Written by the binder and read by the HTTP API.
  std::atomic<std::uint64_t> binds = 0;
  Guarded<RecentAttempts> attempts;
  Guarded<DryRunTally> trial;
  Guarded<EvictionLog> evictions;
  Guarded<UseHistory> use_history;
  Guarded<KnownInstances> instances;
  /// It outlives each binder, so that the counters do not start again.
  Guarded<ResourceSeconds> resource_seconds;

  /// The date, given a reading of the actor clock.
  WallTime date(Instant now) const {
    using std::chrono::microseconds;
    return virtual_origin ? *virtual_origin + std::chrono::floor<microseconds>(now.time_since_epoch())
                          : std::chrono::floor<microseconds>(std::chrono::system_clock::now());
  }
};

}  // namespace troupe
