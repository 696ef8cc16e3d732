#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "cli/version.hpp"
#include "core/model/errors.hpp"

namespace troupe {
namespace {

constexpr int exit_failed = 1;
constexpr int exit_bad_input = 2;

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
                                     "--pod-max-in-unschedulable-pods-duration",
                                     "--requestheader-allowed-names",
                                     "--requestheader-client-ca-file",
                                     "--requestheader-extra-headers-prefix",
                                     "--requestheader-group-headers",
                                     "--requestheader-uid-headers",
                                     "--requestheader-username-headers",
                                     "--secure-port",
                                     "--show-hidden-metrics-for-version",
                                     "--tls-cert-file",
                                     "--tls-cipher-suites",
                                     "--tls-min-version",
                                     "--tls-private-key-file",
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

template <class T>
void add_choice(CLI::App& command, const std::string& flag, T& target,
                const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& [name, value] : choices) names.push_back(name);
  const auto choose = [&target, choices](const std::string& chosen) {
    for (const auto& [name, value] : choices) {
      if (name == chosen) target = value;
    }
  };
  command.add_option_function<std::string>(flag, choose, help)->check(CLI::IsMember(names));
}

template <class T>
CLI::Option* add_optional(CLI::App& command, const std::string& flag, std::optional<T>& target,
                          const std::string& help) {
  return command.add_option_function<T>(flag, [&target](const T& value) { target = value; }, help);
}

void add_duration(CLI::App& command, const std::string& flag, std::optional<Duration>& target,
                  const std::string& help) {
  const auto parse = [&target, flag](const std::string& text) {
    target = parse_duration(text);
    if (!target || *target <= 0s) throw CLI::ValidationError{flag, "needs a duration such as 15s"};
  };
  command.add_option_function<std::string>(flag, parse, help)->type_name("DURATION");
}

void add_log_flags(CLI::App& command, LogOptions& options) {
  using enum log::Level;
  add_choice(command, "--log-level", options.level,
             {{"debug", debug}, {"info", info}, {"warning", warning}, {"error", error}}, "The least level to log");
  add_choice(command, "--log-format,--logging-format", options.format,
             {{"text", log::Format::text}, {"json", log::Format::json}}, "The form of log lines, which go to stderr");
  command
      .add_option_function<std::string>(
          "-v,--v",
          [&options](const std::string& text) {
            const auto level = parse_integer(text);
            if (!level) throw CLI::ValidationError{"-v", "needs a number"};
            options.level = *level >= 4 ? debug : info;
          },
          "kube-scheduler's verbosity: 4 or more means debug")
      ->type_name("LEVEL");
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  auto& run = *app.add_subcommand("run", "Schedule the pods of a cluster");
  run.footer("Example:\n  troupe run --kubeconfig ~/.kube/config    # takes pods with schedulerName: troupe");
  run.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  run.add_option("--config", options.config, "A KubeSchedulerConfiguration")->type_name("FILE");
  run.add_option("--kubeconfig", options.kubeconfig,
                 "Default: KUBECONFIG, then ~/.kube/config, then the pod's service account")
      ->type_name("FILE");
  run.add_option("--context", options.context, "The kubeconfig context to use")->type_name("NAME");
  run.add_option("--master", options.master, "The API server, in place of the kubeconfig's")->type_name("URL");
  run.add_option("--listen", options.listen, "Where to serve health, metrics and the API")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  run.add_option("--scheduler-name", options.scheduler_names, "One more name for the first profile; repeatable")
      ->type_name("NAME")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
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

CLI::App* add_simulate(CLI::App& app, SimulateOptions& options) {
  auto& command = *app.add_subcommand("simulate", "Place the pods of manifests, with no cluster");
  command.footer("Example:\n  kubectl get nodes,pods -A -o yaml | troupe simulate -f - -f new-job.yaml");
  command.add_option("-f,--filename", options.files, "YAML or JSON: a file, a folder, or - for stdin; repeatable")
      ->type_name("PATH")
      ->required();
  command.add_option("--config", options.config, "A KubeSchedulerConfiguration")->type_name("FILE");
  add_choice(command, "-o,--output", options.output,
             {{"table", OutputFormat::table}, {"json", OutputFormat::json}, {"yaml", OutputFormat::yaml}},
             "yaml is a List of all objects in their final state");
  command.add_flag("--explain", options.explain, "Add each node's verdict and scores");
  return &command;
}

}  // namespace

int run_command_line(std::vector<std::string> arguments, std::ostream& out, std::ostream& err) {
  CLI::App app{"troupe schedules pods: on a Kubernetes cluster, or offline on manifests.", "troupe"};
  app.set_version_flag("--version", cat("troupe ", version()));
  app.require_subcommand(0, 1);
  RunOptions run_options;
  SimulateOptions simulate_options;
  LogOptions run_log;
  LogOptions simulate_log{.level = log::Level::warning};
  auto* run = add_run(app, run_options);
  add_log_flags(*run, run_log);
  add_log_flags(*add_simulate(app, simulate_options), simulate_log);

  try {
    // kubectl takes -o=json, which CLI11 would read as the value "=json".
    for (auto& argument : arguments) {
      if (argument.size() > 3 && argument[0] == '-' && argument[1] != '-' && argument[2] == '=') argument.erase(2, 1);
    }
    std::ranges::reverse(arguments);
    app.parse(arguments);
    if (app.get_subcommands().empty()) {
      err << app.help();
      return exit_bad_input;
    }
    const auto& [level, format] = run->parsed() ? run_log : simulate_log;
    log::configure(level, format);
    run->parsed() ? run_service(run_options) : simulate(simulate_options, out, err);
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error, out, err) == 0 ? 0 : exit_bad_input;
  } catch (const std::exception& error) {
    err << "troupe: " << printable(error.what()) << '\n';
    return dynamic_cast<const InputError*>(&error) ? exit_bad_input : exit_failed;
  }
}

}  // namespace troupe
