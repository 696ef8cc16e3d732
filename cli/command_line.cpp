#include "cli/command_line.hpp"

#include "cli/completion.hpp"
#include "cli/flags.hpp"
#include "cli/version.hpp"
#include "core/model/errors.hpp"

namespace troupe {
namespace {

constexpr int exit_failed = 1;
constexpr int exit_bad_input = 2;

void add_explain(CLI::App& app, std::function<void()>& job, bool is_plugin, std::ostream& out) {
  const auto options = std::make_shared<ExplainOptions>(ExplainOptions{.access = {.prefers_cluster = is_plugin}});
  auto& command =
      *app.add_subcommand("explain", "Ask a running troupe why a job or a pod waits, or why it went where it did");
  command.footer("Example:\n  troupe explain -n research job/pretrain");
  command.add_option("SUBJECT", options->subject, "POD, or KIND/NAME such as job/NAME or podgroup/NAME")->required();
  command.add_option("-n,--namespace", options->ns, "Its namespace; default: the context's, or default")
      ->type_name("NAME");
  add_access_flags(command, options->access);
  add_choice(command, "-o,--output", options->as_json, {{"text", false}, {"json", true}},
             "json has each change as a patch");
  command.callback([&job, &out, options] { job = [&out, options] { explain_subject(*options, out); }; });
}

void add_jobs(CLI::App& app, std::function<void()>& job, bool is_plugin, std::ostream& out, std::ostream& notes) {
  const auto options = std::make_shared<JobsOptions>(JobsOptions{.access = {.prefers_cluster = is_plugin}});
  auto& command = *app.add_subcommand("jobs", "Ask a running troupe which jobs wait and run");
  command.footer("Example:\n  kubectl troupe jobs -A --queue research --state waiting");
  command.add_option("-n,--namespace", options->ns, "Default: the context's, or default")->type_name("NAME");
  command.add_flag("-A,--all-namespaces", options->all_namespaces, "All that you may see");
  command.add_option("--queue", options->queue, "Only those in this Queue")->type_name("NAME");
  command.add_option("--state", options->state, "Default: all but finished")
      ->check(CLI::IsMember({"waiting", "partial", "running", "finished", "all"}));
  add_access_flags(command, options->access);
  add_choice(command, "-o,--output", options->as_json, {{"table", false}, {"json", true}}, "The form of the result");
  command.callback([&, options] { job = [&, options] { list_jobs(*options, out, notes); }; });
}

void add_page(CLI::App& app, std::function<void()>& job, std::ostream& out) {
  const auto options =
      std::make_shared<std::pair<ServerAccess, std::string>>(ServerAccess{.prefers_cluster = true}, "127.0.0.1:0");
  auto& command = *app.add_subcommand("page", "Serve the leader's web page on loopback, with your own rights");
  command.footer("Example:\n  kubectl troupe page");
  command.add_option("--listen", options->second, "Where to serve it; default: a free port on 127.0.0.1")
      ->type_name("HOST:PORT");
  add_access_flags(command, options->first);
  command.callback(
      [&job, &out, options] { job = [&out, options] { serve_page(options->first, options->second, out); }; });
}

void add_status(CLI::App& app, std::function<void()>& job, bool is_plugin, std::ostream& out) {
  const auto options =
      std::make_shared<std::pair<ServerAccess, bool>>(ServerAccess{.prefers_cluster = is_plugin}, false);
  auto& command = *app.add_subcommand("status", "Ask a running troupe for the leader, the standbys and the workers");
  command.footer("Example:\n  troupe status --server 127.0.0.1:10260");
  add_access_flags(command, options->first);
  add_choice(command, "-o,--output", options->second, {{"table", false}, {"json", true}}, "The form of the result");
  command.callback(
      [&job, &out, options] { job = [&out, options] { print_status(options->first, options->second, out); }; });
}

void add_snapshot(CLI::App& app, std::function<void()>& job, std::ostream& out, std::ostream& notes) {
  const auto options = std::make_shared<std::pair<ClusterOptions, bool>>();
  auto& command =
      *app.add_subcommand("snapshot", "Print all that a cluster's scheduling depends on, for simulate to read");
  command.footer("Example:\n  troupe snapshot > snapshot.yaml");
  add_cluster_flags(command, options->first);
  add_choice(command, "-o,--output", options->second, {{"yaml", false}, {"json", true}}, "json is read faster");
  command.callback(
      [&, options] { job = [&, options] { save_snapshot(options->first, options->second, out, notes); }; });
}

/// Each of its subcommands sets `job`.
void add_queue(CLI::App& app, std::function<void()>& job, std::ostream& out) {
  struct Options {
    ClusterOptions cluster;
    std::vector<std::string> scheduler_names;
    std::string name;
    bool as_json = false;
  };
  const auto options = std::make_shared<Options>();
  auto& queue = *app.add_subcommand("queue", "List, open or close Queues")->require_subcommand(1)->fallthrough(false);
  queue.footer("Example:\n  troupe queue close team-a    # nothing new starts in it, and what runs goes on");
  add_cluster_flags(queue, options->cluster);
  auto& list = *queue.add_subcommand("list", "Show the tree of Queues, with each one's share and usage");
  list.footer("Example:\n  troupe queue list --scheduler-name troupe");
  add_cluster_flags(list, options->cluster);
  list.add_option("--scheduler-name", options->scheduler_names,
                  "Count only these schedulers' lone pods in queues; default: all")
      ->type_name("NAME");
  add_choice(list, "-o,--output", options->as_json, {{"table", false}, {"json", true}}, "The form of the result");
  list.callback([&job, &out, options] {
    job = [&out, options] { list_queues(options->cluster, options->scheduler_names, options->as_json, out); };
  });
  for (const bool open : {true, false}) {
    auto& command =
        *queue.add_subcommand(open ? "open" : "close", open ? "Let gangs start in a Queue"
                                                            : "Let nothing new start in a Queue and those below it");
    command.footer(cat("Example:\n  troupe queue ", command.get_name(), " team-a"));
    add_cluster_flags(command, options->cluster);
    command.add_option("NAME", options->name, "The Queue")->required();
    command.callback([&job, &out, options, open] {
      job = [&out, options, open] { command_queue(options->cluster, options->name, open, out); };
    });
  }
}

void add_quota(CLI::App& app, std::function<void()>& job, std::ostream& out) {
  struct Options {
    ClusterOptions cluster;
    std::string config;
    bool as_json = false;
  };
  const auto options = std::make_shared<Options>();
  auto& command =
      *app.add_subcommand("quota", "Show the trees of ElasticQuotas, with min, max, runtime, request and used");
  command.footer("Example:\n  troupe quota --config scheduler-config.yaml");
  add_cluster_flags(command, options->cluster);
  command.add_option("--config", options->config, "The scheduler's config, if it has args for ElasticQuota")
      ->type_name("FILE");
  add_choice(command, "-o,--output", options->as_json, {{"table", false}, {"json", true}}, "The form of the result");
  command.callback([&job, &out, options] {
    job = [&out, options] { list_quotas(options->cluster, options->config, options->as_json, out); };
  });
}

void add_plan(CLI::App& app, std::function<void()>& job, std::ostream& out) {
  struct Options {
    std::string file;
    std::vector<std::string> clusters;
    bool as_json = false;
  };
  const auto options = std::make_shared<Options>();
  auto& command = *app.add_subcommand("plan", "Show how a ReplicaSchedulingPreference would split its replicas");
  command.footer("Example:\n  troupe plan -f preference.yaml --cluster east --cluster west,current=20,capacity=25");
  command.add_option("-f,--filename", options->file, "The preference, or - for stdin")->type_name("FILE")->required();
  command.add_option("--cluster", options->clusters, "A ready member; repeatable")
      ->type_name("NAME[,current=N][,capacity=N]");
  add_choice(command, "-o,--output", options->as_json, {{"table", false}, {"json", true}}, "The form of the result");
  command.callback([&job, &out, options] {
    job = [&out, options] { print_plan(options->file, options->clusters, options->as_json, out); };
  });
}

void add_completion(CLI::App& app, std::function<void()>& job, std::ostream& out) {
  const auto shell = std::make_shared<std::string>();
  auto& command = *app.add_subcommand("completion", "Print a shell's script for completing commands and flags");
  command.footer("Example:\n  source <(troupe completion bash)");
  command.add_option("SHELL", *shell, "The shell")->required()->check(CLI::IsMember({"bash", "zsh", "fish"}));
  command.callback([&job, &out, shell] { job = [&out, shell] { print_completion_script(*shell, out); }; });
}

CLI::App* add_crds(CLI::App& app, std::vector<std::string>& sets) {
  auto& command = *app.add_subcommand("crds", "Print the CRDs for queues, gangs, quotas, federation and heartbeats");
  command.footer("Example:\n  troupe crds | kubectl apply -f -\n  troupe crds kubefed-types | kubectl apply -f -");
  command
      .add_option("SET", sets,
                  "Default: all but kubefed-types and volcano-queues, which are objects and need the CRDs first")
      ->check(CLI::IsMember(
          {"volcano", "volcano-queues", "coscheduling", "koordinator", "kubefed", "kubefed-types", "godel"}));
  return &command;
}

}  // namespace

int run_command_line(std::vector<std::string> arguments, std::ostream& out, std::ostream& err,
                     std::string_view program) {
  // kubectl runs the second of these links to complete the first.
  const bool is_plugin = program == "kubectl-troupe";
  if (program == "kubectl_complete-troupe") arguments.emplace(arguments.begin(), complete_command);
  CLI::App app{"troupe schedules pods: on a Kubernetes cluster, or offline on manifests.",
               is_plugin ? "kubectl troupe" : "troupe"};
  app.set_version_flag("--version", cat("troupe ", version()));
  app.require_subcommand(0, 1);
  RunOptions run_options;
  WorkerCommandOptions worker_options;
  SimulateOptions simulate_options;
  ReplayOptions replay_options;
  SizeOptions size_options;
  LogOptions run_log;
  LogOptions simulate_log{.level = log::Level::warning};
  std::vector<std::string> crd_sets;
  // Runs after parsing, so that nothing is done for a command line that turns out to be invalid.
  std::function<void()> job;
  auto* run = add_run(app, run_options)->callback([&] { job = [&] { run_service(run_options, out); }; });
  add_log_flags(*run, run_log);
  auto* worker = add_worker(app, worker_options)->callback([&] { job = [&] { run_worker(worker_options); }; });
  add_log_flags(*worker, run_log);
  add_log_flags(*add_simulate(app, simulate_options)->callback([&] {
    const auto once = simulate_options.previews() ? preview : simulate;
    job = [&, once] { (simulate_options.serves ? serve_simulation : once)(simulate_options, out, err); };
  }),
                simulate_log);
  add_log_flags(*add_replay(app, replay_options)->callback([&] { job = [&] { replay(replay_options, out, err); }; }),
                simulate_log);
  add_log_flags(*add_size(app, size_options)->callback([&] { job = [&] { find_size(size_options, out, err); }; }),
                simulate_log);
  CheckOptions check_options;
  add_check(app, check_options)->callback([&] { job = [&] { check_switch(check_options, out, err); }; });
  add_jobs(app, job, is_plugin, out, err);
  add_explain(app, job, is_plugin, out);
  add_page(app, job, out);
  add_status(app, job, is_plugin, out);
  add_snapshot(app, job, out, err);
  add_queue(app, job, out);
  add_quota(app, job, out);
  add_plan(app, job, out);
  add_crds(app, crd_sets)->callback([&] { job = [&] { print_crds(crd_sets, out); }; });
  add_completion(app, job, out);
  if (!arguments.empty() && arguments.front() == complete_command) {
    print_completions(app, std::span{arguments}.subspan(1), out);
    return 0;
  }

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
    const auto& [level, format] = run->parsed() || worker->parsed() ? run_log : simulate_log;
    log::configure(level, format);
    job();
    if (!out.flush()) throw std::runtime_error{"cannot write the result"};
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error, out, err) == 0 ? 0 : exit_bad_input;
  } catch (const std::exception& error) {
    err << "troupe: " << printable(error.what()) << '\n';
    return dynamic_cast<const InputError*>(&error) ? exit_bad_input : exit_failed;
  }
}

}  // namespace troupe
