#include <caf/send.hpp>

#include "adapters/kube/curl_transport.hpp"
#include "adapters/memory/memory_adapter.hpp"
#include "adapters/memory/offline_objects.hpp"
#include "cli/future.hpp"
#include "cli/service.hpp"

namespace troupe {

void serve_simulation(const SimulateOptions& options, std::ostream& out, std::ostream& notes) {
  std::optional<Inventory> inventory{std::in_place};
  inventory->given_kubernetes_version = options.kubernetes_version;
  read_input(*inventory, options.files, notes);
  const auto config = offline_config(options.config, options.evict, *inventory);

  Guarded<ClusterActor> adapter;
  EmbeddedCluster cluster;
  if (config->quota != QuotaArgs{}) cluster.cache().access.absent &= ~quota_kinds;
  OfflineObjects objects{cluster, *inventory,
                         [&] { adapter.with([](const ClusterActor& actor) { caf::anon_send(actor, Tick{}); }); }};
  inventory.reset();
  for (const auto& note : objects.notes()) notes << printable(note) << '\n';

  block_signals();
  Environment environment;
  cluster.marks_backfills = false;
  cluster.date_at = [&](Instant now) { return environment.date(now); };
  const auto spawn_adapter = [&](caf::actor_system& system) {
    return adapter.with(
        [&](ClusterActor& actor) { return actor = spawn_memory_adapter(system, cluster, make_curl_transport); });
  };
  const auto announce = [&](int port) {
    const auto& listen = options.server.listen;
    out << "serving " << (options.server.certificate_file.empty() ? "http://" : "https://")
        << listen.substr(0, listen.rfind(':')) << ':' << port << "/ until Ctrl-C\n"
        << std::flush;
  };
  serve({{{config}, spawn_adapter},
         options.server,
         &objects,
         options.config,
         announce,
         [&] { adapter.with([](ClusterActor& actor) { actor = ClusterActor{}; }); }},
        environment);
}

}  // namespace troupe
