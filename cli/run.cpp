#include <csignal>
#include <future>
#include <random>

#include <caf/send.hpp>
#include <unistd.h>

#include "actors/control/control.hpp"
#include "adapters/http/http_server.hpp"
#include "adapters/kube/kube_adapter.hpp"
#include "cli/commands.hpp"
#include "cli/version.hpp"
#include "core/model/errors.hpp"
#include "runtime/actor_host.hpp"

namespace troupe {
namespace {

/// Time to drain writes and to hand the Lease over, and a little more.
constexpr Duration shutdown_deadline = 20s;

SchedulerConfig effective_config(const RunOptions& options) {
  auto config = options.config.empty() ? standalone_config() : load_config(options.config);
  config.aliases = options.scheduler_names;
  if (!options.kubeconfig.empty()) config.client.kubeconfig = options.kubeconfig;
  config.client.qps = options.qps.value_or(config.client.qps);
  config.client.burst = options.burst.value_or(config.client.burst);
  auto& election = config.election;
  election.enabled = options.leader_elect.value_or(election.enabled);
  election.lease_duration = options.lease_duration.value_or(election.lease_duration);
  election.renew_deadline = options.renew_deadline.value_or(election.renew_deadline);
  election.retry_period = options.retry_period.value_or(election.retry_period);
  election.name = options.lease_name.value_or(election.name);
  election.ns = options.lease_namespace.value_or(election.ns);
  validate(election);
  return config;
}

Connection connect(const RunOptions& options, const SchedulerConfig& config) {
  ConnectionSource source{config.client.kubeconfig, options.context, options.master};
  for (const auto* name : {"KUBECONFIG", "HOME", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"}) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started yet
    if (const auto* value = std::getenv(name)) source.environment[name] = value;
  }
  return load_connection(source);
}

void name_this_process(Environment& environment) {
  std::random_device entropy;
  environment.seed = (std::uint64_t{entropy()} << 32U) | entropy();
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  environment.identity = absl::StrCat(host.data(), "_", absl::Hex(environment.seed, absl::kZeroPad16));
}

/// Before any thread starts, so that all inherit the mask and only sigwait sees these.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  return signals;
}

std::string served_names(const SchedulerConfig& config) {
  std::vector<std::string> names;
  names.reserve(config.profiles.size());
  for (const auto& profile : config.profiles) names.push_back(profile.name);
  names.insert(names.end(), config.aliases.begin(), config.aliases.end());
  return join(names, ", ");
}

}  // namespace

void run_service(const RunOptions& options) {
  for (const auto& flag : options.ignored_flags) log::warn(flag, " has no meaning for troupe and is ignored");
  const auto address = ListenAddress::parse(options.listen);
  const Shared<SchedulerConfig> config = effective_config(options);
  const auto connection = connect(options, *config);
  const auto stop_signals = block_stop_signals();

  Environment environment;
  name_this_process(environment);
  const auto spawn_adapter = kube_adapter_factory(connection, *config, environment);
  const HttpServer http{address, environment};
  log::info("troupe ", version(), " schedules pods named ", served_names(*config), " on ", connection.server);
  log::info("listening on ", address.host, ":", http.port());

  std::promise<bool> ended_cleanly;
  ActorHost host{ActorHost::Mode::threaded};
  const auto manager = spawn_manager(host.system(), environment, {{config}, spawn_adapter});
  manager->attach_functor([&](const caf::error& reason) {
    ended_cleanly.set_value(!reason);
    if (reason) kill(getpid(), SIGTERM);
  });

  int received = 0;
  sigwait(&stop_signals, &received);
  log::info("stopping");
  caf::anon_send(manager, Shutdown{});
  auto outcome = ended_cleanly.get_future();
  if (outcome.wait_for(shutdown_deadline) != std::future_status::ready || !outcome.get()) {
    // Unwinding would wait for actors that will never end.
    log::error("could not stop in order");
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace troupe
