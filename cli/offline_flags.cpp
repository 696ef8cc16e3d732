#include "cli/flags.hpp"
#include "core/model/names.hpp"

namespace troupe {
namespace {

void add_input_flags(CLI::App& command, SimulateOptions& options, std::string_view formats) {
  command.add_option("-f,--filename", options.files, cat(formats, ": a file, a folder, or - for stdin; repeatable"))
      ->type_name("PATH")
      ->required();
  command.add_option("--config", options.config, "A KubeSchedulerConfiguration, or volcano-scheduler.conf")
      ->type_name("FILE");
  const auto set_version = [&options](const std::string& text) {
    options.kubernetes_version = parse_kubernetes_version(text);
    if (!options.kubernetes_version)
      throw CLI::ValidationError{"--kubernetes-version", "must be a version such as 1.36"};
  };
  command
      .add_option_function<std::string>("--kubernetes-version", set_version,
                                        "Whose scores to give; default: the snapshot's, or 1.34")
      ->type_name("VERSION");
  add_evict_flag(command, options.evict);
}

void add_table_or_json(CLI::App& command, OutputFormat& output) {
  add_choice(command, "-o,--output", output, {{"table", OutputFormat::table}, {"json", OutputFormat::json}},
             "The form of the result");
}

std::array<CLI::Option*, 3> add_preview_flags(CLI::App& command, SimulateOptions& options) {
  return {command.add_option("--with", options.with, "Preview: objects to add, replace or patch; repeatable")
              ->type_name("PATH"),
          command.add_option("--with-config", options.with_config, "Preview: another config")->type_name("FILE"),
          command
              .add_option("--without", options.without,
                          "Preview: an object to remove, such as node/NAME or job/NAMESPACE/NAME; repeatable")
              ->type_name("KIND/NAME")};
}

void add_job_log_flags(CLI::App& command, JobLogOptions& options, const std::string& default_nodes) {
  const auto add_count = [&](const std::string& flag, std::optional<std::int64_t>& target, int least,
                             const std::string& help) {
    add_optional(command, flag, target, "For a log: " + help)
        ->check(CLI::Range(least, 100'000).description(""))
        ->type_name("N");
  };
  add_count("--nodes", options.nodes, 0, "how many nodes to run it on; default: " + default_nodes);
  add_count("--cpus-per-node", options.cpus_per_node, 1,
            "default: from its header, or the most that a job has on a node");
  add_count("--gpus-per-node", options.gpus_per_node, 0, "default: the most that a job has on a node");
  using enum JobLogOptions::QueueBy;
  add_choice(command, "--queue-by", options.queue_by,
             {{"none", none}, {"user", user}, {"account", account}, {"partition", partition}},
             "For a log: what names a job's Queue; with none, all are in default");
  command.add_flag("--no-limits", options.ignores_limits, "For a log: hide its time limits from the scheduler");
}

}  // namespace

CLI::App* add_simulate(CLI::App& app, SimulateOptions& options) {
  auto& command = *app.add_subcommand("simulate", "Place the pods of manifests, with no cluster");
  command.footer(
      "Example:\n  kubectl get nodes,pods -A -o yaml | troupe simulate -f - -f new-job.yaml\n  troupe simulate -f "
      "snapshot.yaml --without node/gpu-3");
  add_input_flags(command, options, "YAML or JSON");
  add_choice(command, "-o,--output", options.output,
             {{"table", OutputFormat::table}, {"json", OutputFormat::json}, {"yaml", OutputFormat::yaml}},
             "yaml is a List of all objects in their final state");
  command.add_flag("--explain", options.explain, "Add each node's verdict and scores");
  const auto changes = add_preview_flags(command, options);
  auto* serves = command.add_flag("--serve", options.serves, "Keep the cluster open behind the web page and the API")
                     ->excludes("--output")
                     ->excludes("--explain");
  for (auto* change : changes) change->excludes(serves)->excludes("--explain");
  add_server_flags(command, options.server);
  return &command;
}

CLI::App* add_replay(CLI::App& app, ReplayOptions& options) {
  auto& command =
      *app.add_subcommand("replay", "Run past jobs through the scheduler over time, and report waits and use");
  command.footer(
      "Example:\n  troupe replay -f last-week.yaml --with bigger-queue.yaml --report week.html\n  troupe replay -f "
      "sacct.txt --nodes 64");
  add_input_flags(command, options.input, "YAML, JSON, an SWF log or sacct's output");
  add_table_or_json(command, options.input.output);
  command.add_option("--report", options.report, "Also write the figures, with plots, as one HTML page")
      ->type_name("FILE");
  add_preview_flags(command, options.input);
  add_job_log_flags(command, options.log, "the Nodes of the input, or its header's count");
  return &command;
}

CLI::App* add_size(CLI::App& app, SizeOptions& options) {
  auto& command =
      *app.add_subcommand("size", "Find the fewest nodes to add, to start what waits or to meet a waiting time");
  command.footer(
      "Example:\n  troupe size -f snapshot.yaml --node gpu-node.yaml\n  troupe size -f last-week.yaml --node "
      "gpu-node.yaml --wait-p95 1h");
  add_input_flags(command, options.input, "YAML or JSON, and with --wait-p95 also a log");
  command.get_option("--evict")->description("What may evict: some of reclaim,preempt,release; default: none");
  command.add_option("--node", options.node, "The Node to add copies of")->type_name("FILE")->required();
  add_duration(command, "--wait-p95", options.wait_p95, "Replay the input, and have 95% of its jobs wait no longer");
  add_table_or_json(command, options.input.output);
  add_job_log_flags(command, options.log, "none but the copies");
  return &command;
}

}  // namespace troupe
