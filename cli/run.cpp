

#include "actors/federation/federation.hpp"
#include "adapters/kube/access_reviews.hpp"
#include "adapters/kube/api_adapter.hpp"
#include "adapters/kube/curl_transport.hpp"
#include "adapters/kube/kube_adapter.hpp"
#include "adapters/kube/live_objects.hpp"
#include "adapters/kube/session_pool.hpp"
#include "cli/commands.hpp"
#include "cli/service.hpp"
#include "cli/version.hpp"
#include "core/config_file/config_file.hpp"
#include "core/model/names.hpp"
#include "runtime/network/worker_listener.hpp"

namespace troupe {
namespace {

SchedulerConfig effective_config(const RunOptions& options) {
  auto config = options.config.empty() ? standalone_config() : load_config(options.config);
  config.aliases = options.scheduler_names;
  config.controllers = Controllers::parse(options.controllers);
  // A dry run is meant to be tried beside the scheduler that it would replace.
  if (options.dry_run) config.controllers.queues_yield = config.controllers.quota_yields = false;
  if (options.evict) config.evictions = EvictionFlags::parse(*options.evict);
  config.max_queue_retries = options.max_queue_retries;
  if (!options.cluster.kubeconfig.empty()) config.client.kubeconfig = options.cluster.kubeconfig;
  config.client.qps = options.qps.value_or(config.client.qps);
  config.client.burst = options.burst.value_or(config.client.burst);
  auto& election = config.election;
  election.enabled = options.leader_elect.value_or(election.enabled);
  election.lease_duration = options.lease_duration.value_or(election.lease_duration);
  election.renew_deadline = options.renew_deadline.value_or(election.renew_deadline);
  election.retry_period = options.retry_period.value_or(election.retry_period);
  election.name = options.lease_name.value_or(election.name);
  election.ns = options.lease_namespace.value_or(election.ns);
  config.annotates_all = options.annotates_all;
  config.dry_run = options.dry_run;
  election.enabled &= !options.dry_run;
  validate(election);
  return config;
}

std::string served_names(const SchedulerConfig& config) {
  std::vector<std::string> names;
  names.reserve(config.profiles.size());
  for (const auto& profile : config.profiles) names.push_back(profile.name);
  names.insert(names.end(), config.aliases.begin(), config.aliases.end());
  return join(names, ", ");
}

std::shared_ptr<const FederationOptions> federation_options(const RunOptions& options, const SchedulerConfig& config,
                                                            Environment& environment) {
  if (!is_object_name(options.federation_namespace))
    throw InputError{"--federation-namespace must be the name of a namespace"};
  if (!config.controllers.federation) return nullptr;
  return std::make_shared<FederationOptions>(
      options.federation_namespace, config.controllers.federation_yields,
      [&, limits = config.client](caf::actor_system& system, const std::string& name, const MemberAccess& access) {
        return spawn_api_adapter(system, environment, "member " + name, connection_to(access), limits);
      });
}

void print_trial(const DryRunTally& tally, std::ostream& out) {
  for (const auto* kept : {&tally.lower_scores, &tally.misfits}) {
    for (const auto& opinion : *kept) out << printable(opinion.text()) << '\n';
  }
  for (const auto& eviction : tally.evictions) out << printable(eviction.text()) << '\n';
  if (tally.eviction_count > 0) out << "troupe would have evicted " << counted(tally.eviction_count, "pod") << '\n';
  const auto& [same, equal, lower, misfit] = tally.counts;
  out << counted(same + equal + lower + misfit, "bind") << " compared: " << same << " to troupe's own node, " << equal
      << " to one that scores the same, " << lower << " to one that scores lower, " << misfit
      << " to one that does not fit\n";
}

}  // namespace

void run_service(const RunOptions& options, std::ostream& out) {
  for (const auto& flag : options.ignored_flags) log::warn(flag, " has no meaning for troupe and is ignored");
  NetworkAddress::parse(options.server.listen, "--listen");
  const Shared<SchedulerConfig> config = effective_config(options);
  const auto connection = connect({config->client.kubeconfig, options.cluster.context, options.cluster.master});

  block_signals();
  Environment environment;
  name_this_process(environment, options.instance.name);
  std::optional<WorkerListener> gate;
  if (!options.cluster_listen.empty())
    gate.emplace(NetworkAddress::parse(options.cluster_listen, "--cluster-listen"), options.instance.tls);
  log::info("troupe ", version(),
            config->dry_run ? " writes nothing, and judges the binds of pods named " : " schedules pods named ",
            served_names(*config), " on ", connection.server);
  LiveObjects objects{connection};
  SessionPool review_sessions{connection};
  AccessReviews reviews{[&](HttpRequest request) { return review_sessions.send(std::move(request)); }};
  ManagerOptions manager{.scheduling = {.config = config, .pool = {options.remote_only}},
                         .spawn_cluster = kube_adapter_factory(connection, *config, environment, make_curl_transport),
                         .federation = federation_options(options, *config, environment),
                         .heartbeat = config->dry_run ? HeartbeatOptions{} : options.instance.heartbeat_options(),
                         .spawn_host = [&](caf::actor_system& system) {
                           return spawn_api_adapter(system, environment, "the host", connection, config->client);
                         }};
  serve({.manager = std::move(manager),
         .server = options.server,
         .objects = &objects,
         .config_file = options.config,
         .gate = gate ? &*gate : nullptr,
         .delegation = {&reviews, config->election.ns, config->election.name}},
        environment);
  if (config->dry_run) environment.trial.with([&](const DryRunTally& tally) { print_trial(tally, out); });
}

}  // namespace troupe
