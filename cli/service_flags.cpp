#include <absl/strings/str_split.h>

#include "cli/flags.hpp"
#include "core/model/text.hpp"

namespace troupe {
namespace {

/// kube-scheduler's flags for its own HTTPS port, its logging library and its feature gates.
constexpr std::array ignored_options{"--allow-metric-labels",
                                     "--allow-metric-labels-manifest",
                                     "--authentication-kubeconfig",
                                     "--authentication-token-webhook-cache-ttl",
                                     "--authorization-always-allow-paths",
                                     "--authorization-kubeconfig",
                                     "--authorization-webhook-cache-authorized-ttl",
                                     "--authorization-webhook-cache-unauthorized-ttl",
                                     "--bind-address",
                                     "--cert-dir",
                                     "--client-ca-file",
                                     "--disabled-metrics",
                                     "--emulated-version",
                                     "--feature-gates",
                                     "--http2-max-streams-per-connection",
                                     "--kube-api-content-type",
                                     "--leader-elect-resource-lock",
                                     "--log-flush-frequency",
                                     "--log-json-info-buffer-size",
                                     "--log-text-info-buffer-size",
                                     "--min-compatibility-version",
                                     "--pod-max-in-unschedulable-pods-duration",
                                     "--requestheader-allowed-names",
                                     "--requestheader-client-ca-file",
                                     "--requestheader-extra-headers-prefix",
                                     "--requestheader-group-headers",
                                     "--requestheader-uid-headers",
                                     "--requestheader-username-headers",
                                     "--secure-port",
                                     "--show-hidden-metrics-for-version",

                                     "--tls-cipher-suites",
                                     "--tls-min-version",

                                     "--tls-sni-cert-key",
                                     "--vmodule"};
constexpr std::array ignored_switches{"--authentication-skip-lookup",
                                      "--authentication-tolerate-lookup-failure",
                                      "--contention-profiling",
                                      "--disable-http2-serving",
                                      "--log-json-split-stream",
                                      "--log-text-split-stream",
                                      "--permit-address-sharing",
                                      "--permit-port-sharing",
                                      "--profiling"};

void add_serving_flags(CLI::App& command, std::vector<std::string>& scheduler_names,
                       std::vector<std::string>& controllers) {
  command.add_option("--scheduler-name", scheduler_names, "One more name for the first profile; repeatable")
      ->type_name("NAME")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  command
      .add_option_function<std::string>(
          "--controllers", [&controllers](const std::string& list) { controllers = absl::StrSplit(list, ','); },
          "What to run, of pods, queues, commands, quota and federation, such as '*,-commands'; default: *")
      ->type_name("LIST");
}

void add_instance_flags(CLI::App& command, InstanceOptions& options) {
  using enum HeartbeatOptions::Mode;
  command
      .add_option("--cluster-cert-file", options.tls.certificate,
                  "This process's certificate, between workers and schedulers")
      ->type_name("FILE");
  command.add_option("--cluster-key-file", options.tls.key, "Its key")->type_name("FILE");
  command.add_option("--cluster-ca-file", options.tls.ca, "The CA of all those certificates, and of no others")
      ->type_name("FILE");
  command
      .add_option("--cluster-peer-name", options.tls.peer_names,
                  "A name that peers' certificates must have; repeatable; default for a worker: the host that it joins")
      ->type_name("NAME")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  command.add_option("--instance-name", options.name, "This process's name; default: the host's")->type_name("NAME");
  add_choice(command, "--heartbeat", options.heartbeat, {{"auto", automatic}, {"on", on}, {"off", off}},
             "Keep a Scheduler object; auto, the default, does so unless Gödel runs");
  add_duration(command, "--heartbeat-interval", options.heartbeat_interval,
               "The time between its renewals; default: 10s");
  command
      .add_option_function<int>(
          "--scheduler-renew-interval",
          [&options](int seconds) { options.heartbeat_interval = std::chrono::seconds{seconds}; },
          "The same, in seconds, as Gödel has it")
      ->check(CLI::Range(1, INT32_MAX).description(""));
}

}  // namespace

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  auto& run = *app.add_subcommand("run", "Schedule the pods of a cluster");
  run.footer("Example:\n  troupe run --kubeconfig ~/.kube/config    # takes pods with schedulerName: troupe");
  run.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  run.add_option("--config", options.config, "A KubeSchedulerConfiguration, or volcano-scheduler.conf")
      ->type_name("FILE");
  add_cluster_flags(run, options.cluster);
  add_server_flags(run, options.server);
  auto* takes_workers =
      run.add_option("--cluster-listen", options.cluster_listen, "Where workers may join")->type_name("HOST:PORT");
  run.add_flag("--remote-only", options.remote_only, "Place nothing in this process while there is a worker")
      ->needs(takes_workers);
  add_instance_flags(run, options.instance);
  run.add_flag("--dry-run", options.dry_run,
               "Write nothing, and judge the binds of the scheduler that has these names");
  run.add_flag("--annotate-all", options.annotates_all,
               "Write result annotations on every pod, not only on those that ask");
  add_serving_flags(run, options.scheduler_names, options.controllers);
  add_evict_flag(run, options.evict);
  run.add_option("--federation-namespace", options.federation_namespace,
                 "Where type configs, members and their Secrets are")
      ->type_name("NAME")
      ->capture_default_str();
  run.add_option("--max-requeue-num", options.max_queue_retries,
                 "Retries of a failed write to a Queue; negative for no limit")
      ->capture_default_str();
  add_optional(run, "--kube-api-qps", options.qps, "Requests a second to the API server");
  add_optional(run, "--kube-api-burst", options.burst, "Requests that may go at once above that rate");
  run.add_flag_function(
      "--leader-elect", [&options](std::int64_t count) { options.leader_elect = count > 0; },
      "Schedule only while holding a Lease; --leader-elect=false to turn off");
  add_duration(run, "--leader-elect-lease-duration", options.lease_duration,
               "How long others wait for a silent leader");
  add_duration(run, "--leader-elect-renew-deadline", options.renew_deadline,
               "How long a leader goes on without a renewal");
  add_duration(run, "--leader-elect-retry-period", options.retry_period, "The time between tries");
  add_optional(run, "--leader-elect-resource-name", options.lease_name, "The Lease's name");
  add_optional(run, "--leader-elect-resource-namespace", options.lease_namespace, "The Lease's namespace");
  for (const auto* flag : ignored_options) {
    run.add_option_function<std::string>(
           flag, [&options, flag](const std::string&) { options.ignored_flags.emplace_back(flag); })
        ->group("");
  }
  for (const auto* flag : ignored_switches) {
    run.add_flag_function(flag, [&options, flag](std::int64_t) { options.ignored_flags.emplace_back(flag); })
        ->group("");
  }
  return &run;
}

CLI::App* add_check(CLI::App& app, CheckOptions& options) {
  auto& check =
      *app.add_subcommand("check", "Find out, without changing anything, whether it is safe to switch to troupe");
  check.footer(
      "Example:\n  troupe check --config volcano-scheduler.conf --as system:serviceaccount:troupe:troupe-scheduler\n  "
      "troupe check -f snapshot.yaml --scheduler-name default-scheduler");
  auto* files =
      check.add_option("-f,--filename", options.files, "A snapshot to check in place of the cluster; repeatable")
          ->type_name("PATH");
  add_cluster_flags(check, options.cluster);
  check.add_option("--as", options.user, "The user whose permissions to check; default: your own")
      ->type_name("USER")
      ->excludes(files);
  check.add_option("--config", options.config, "The config that troupe run is to have")->type_name("FILE");
  add_serving_flags(check, options.scheduler_names, options.controllers);
  add_evict_flag(check, options.evict);
  add_choice(check, "-o,--output", options.as_json, {{"text", false}, {"json", true}}, "The form of the result");
  return &check;
}

CLI::App* add_worker(CLI::App& app, WorkerCommandOptions& options) {
  auto& worker = *app.add_subcommand("worker", "Lend pod schedulers to a running troupe");
  worker.footer(
      "Example:\n  troupe worker --join 127.0.0.1:10261    # for troupe run --cluster-listen 127.0.0.1:10261");
  worker.add_option("--join", options.addresses, "The --cluster-listen of the leader and of every standby")
      ->type_name("HOST:PORT[,...]")
      ->delimiter(',')
      ->required();
  add_instance_flags(worker, options.instance);
  add_cluster_flags(worker, options.cluster);
  add_server_flags(worker, options.server);
  return &worker;
}

}  // namespace troupe
