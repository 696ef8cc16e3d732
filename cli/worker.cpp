#include <caf/actor_system.hpp>
#include <caf/send.hpp>

#include "actors/control/control.hpp"
#include "adapters/kube/api_adapter.hpp"
#include "adapters/kube/kubeconfig.hpp"
#include "cli/commands.hpp"
#include "cli/process.hpp"
#include "cli/version.hpp"
#include "runtime/actor_host.hpp"
#include "runtime/network/dialer.hpp"

namespace troupe {
namespace {

/// A default kubeconfig alone does not turn the heartbeat on: it may be for a different cluster than the leader's.
bool keeps_heartbeat(const WorkerCommandOptions& options) {
  if (options.instance.heartbeat != HeartbeatOptions::Mode::automatic)
    return options.instance.heartbeat == HeartbeatOptions::Mode::on;
  const auto& [kubeconfig, context, master] = options.cluster;
  return !kubeconfig.empty() || !context.empty() || !master.empty() ||
         std::filesystem::exists(ConnectionSource{}.service_account / "token");
}

}  // namespace

void run_worker(const WorkerCommandOptions& options) {
  Environment environment;
  name_this_process(environment, options.instance.name);
  std::optional<MutualTls> tls;
  if (!options.instance.tls.empty()) tls.emplace(options.instance.tls);
  std::map<std::string, Dialer> dialers;
  for (const auto& address : options.addresses) dialers.try_emplace(address, address, tls ? &*tls : nullptr);
  WorkerOptions worker{[&](const std::string& address) { dialers.at(address).redial(); }};
  if (keeps_heartbeat(options)) {
    worker.heartbeat = options.instance.heartbeat_options();
    worker.spawn_host = [&, connection = connect(options.cluster)](caf::actor_system& system) {
      return spawn_api_adapter(system, environment, "the host", connection, {});
    };
  }

  block_signals();
  ActorHost host{ActorHost::Mode::networked};
  std::optional<HttpServer> http;
  if (!options.server.listen.empty())
    http.emplace(options.server, environment,
                 Backend{.count_actors = [&] { return host.system().registry().running(); }});
  log::info("troupe ", version(), " lends pod schedulers to ", join(options.addresses, ", "));
  const auto root = spawn_worker(host.system(), environment, std::move(worker));
  for (auto& [address, dialer] : dialers)
    dialer.start(host.system(), [root, address](const caf::actor& published) {
      caf::anon_send(root, Reached{address, caf::actor_cast<WorkerEndpoint>(published)});
    });
  run_until_stopped(caf::actor_cast<caf::actor>(root), [](bool) {});
  for (auto& [address, dialer] : dialers) dialer.stop();
}

}  // namespace troupe
