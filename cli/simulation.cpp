#include "cli/simulation.hpp"

#include <caf/send.hpp>

#include "actors/control/control.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/extender/blocking_transport.hpp"
#include "adapters/memory/memory_adapter.hpp"
#include "runtime/actor_host.hpp"

namespace troupe {

WallTime run_to_rest(EmbeddedCluster& cluster, const SimulationOptions& options) {
  cluster.settle();
  Environment environment{
      .virtual_origin = options.start, .housekeeping = false, .pods_end = cluster.kubelet != nullptr};
  cluster.marks_backfills = environment.pods_end;
  cluster.date_at = [start = options.start](Instant now) {
    return start + std::chrono::floor<WallTime::duration>(now.time_since_epoch());
  };
  ActorHost host{ActorHost::Mode::stepped};
  const auto manager = spawn_manager(
      host.system(), environment,
      {{.config = options.config, .max_errors = 3, .explain = options.explain},
       [&](caf::actor_system& system) { return spawn_memory_adapter(system, cluster, make_blocking_transport); },
       next_group_status});
  const auto is_in_time = [&] { return !options.horizon || host.now().time_since_epoch() <= *options.horizon; };
  while (environment.healthy && (host.step() || (host.skip_to_timer() && is_in_time()))) {
    if (options.on_progress) options.on_progress();
  }
  const bool failed = !environment.healthy;
  const auto end = environment.date(host.now());
  caf::anon_send(manager, Shutdown{});
  host.run_for(1min);
  if (failed) throw std::runtime_error{"the simulation was given up, because an actor keeps failing"};
  return end;
}

}  // namespace troupe
