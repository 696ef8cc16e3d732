#include "adapters/job_logs/job_manifests.hpp"

#include <absl/strings/ascii.h>

#include "adapters/codec/limits.hpp"

namespace troupe {
namespace {

constexpr std::string_view volcano_version = "scheduling.volcano.sh/v1beta1";
constexpr std::int64_t most_logged_nodes = 100'000;

std::int64_t divided_up(std::int64_t whole, std::int64_t parts) { return (whole + parts - 1) / parts; }

/// A name that Kubernetes takes. Where that changes the text, a hash keeps two users apart.
std::string as_name(std::string_view text, bool keeps_apart = true) {
  std::string name{truncated(text, 40)};
  for (auto& each : name) each = absl::ascii_isalnum(each) ? absl::ascii_tolower(each) : '-';
  name.erase(0, name.find_first_not_of('-'));
  name.erase(name.find_last_not_of('-') + 1);
  return name == text || !keeps_apart ? name : cat(name, name.empty() ? "" : "-", fnv1a(text) % 1'000'000);
}

/// What one node has, or one pod asks for.
struct Size {
  std::int64_t cpus = 0;
  std::int64_t gpus = 0;
  std::int64_t memory_bytes = 0;

  nlohmann::json json() const {
    nlohmann::json amounts{{"cpu", cat(cpus)}};
    if (gpus > 0) amounts["nvidia.com/gpu"] = cat(gpus);
    if (memory_bytes > 0) amounts["memory"] = cat(memory_bytes);
    return amounts;
  }
};

Size share_of(const LoggedJob& job, std::int64_t pods) {
  return {std::max<std::int64_t>(1, divided_up(job.cpus, pods)), divided_up(job.gpus, pods),
          divided_up(job.memory_bytes, pods)};
}

/// Large enough for every job's part of a node, unless the options say otherwise.
Size node_size(const JobLog& log, const JobLogOptions& options) {
  Size node{std::max<std::int64_t>(1, log.nodes > 0 ? log.cpus / log.nodes : 0)};
  for (const auto& job : log.jobs) {
    const auto part = job.nodes > 0 ? share_of(job, job.nodes) : Size{};
    node = {std::max(node.cpus, part.cpus), std::max(node.gpus, part.gpus),
            std::max(node.memory_bytes, part.memory_bytes)};
  }
  return {options.cpus_per_node.value_or(node.cpus), options.gpus_per_node.value_or(node.gpus), node.memory_bytes};
}

std::string queue_of(const LoggedJob& job, JobLogOptions::QueueBy by) {
  const std::array<std::string_view, 4> names{"", job.user, job.account, job.partition};
  const auto name = as_name(names.at(static_cast<std::size_t>(by)));
  // Slurm's first account is `root`, and a Queue of that name takes no jobs.
  if (name == root_queue) return "root-jobs";
  return name.empty() ? std::string{default_queue} : name;
}

nlohmann::json job_spec(const LoggedJob& job, const std::string& name, std::int64_t pods, bool ignores_limits) {
  nlohmann::json spec{
      {"restartPolicy", "Never"},
      {"terminationGracePeriodSeconds", 0},
      {"containers", {{{"name", "job"}, {"image", "job"}, {"resources", {{"limits", share_of(job, pods).json()}}}}}}};
  if (job.limit && !ignores_limits) spec["activeDeadlineSeconds"] = job.limit->count();
  const nlohmann::json annotations{
      {"scheduling.k8s.io/group-name", name},
      {"troupe/run-time", cat(std::min(job.run, job.limit.value_or(job.run)).count(), "s")}};
  return {{"parallelism", pods},
          {"completions", pods},
          {"template", {{"metadata", {{"annotations", annotations}}}, {"spec", spec}}}};
}

std::int64_t nodes_to_add(const JobLog& log, const JobLogOptions& options, const Size& node,
                          const Inventory& inventory) {
  if (options.nodes) return *options.nodes;
  if (std::ranges::count(inventory.manifests(), Role{Kind::node}, &Manifest::role) > 0) return 0;
  const auto nodes = log.cpus > 0 ? divided_up(log.cpus, node.cpus) : log.nodes;
  if (nodes == 0)
    throw InputError{"the log does not say how many nodes there were: give --nodes, or Nodes with another -f"};
  return nodes;
}

}  // namespace

bool read_job_log(const SourceFile& file, JobLog& log) {
  const auto text = trimmed(file.text());
  const auto start = truncated(text, 4096);
  if (!is_swf(start) && !is_sacct(start)) return false;
  const auto before = log.jobs.size();
  try {
    (is_swf(start) ? read_swf : read_sacct)(file.text(), log);
  } catch (const LineError& error) {
    throw InputError{cat(file.name(), ":", error.line(), ": ", error.what())};
  }
  if (log.jobs.size() == before) throw InputError{cat(file.name(), " holds no job that ran")};
  return true;
}

std::string manifests_of(const JobLog& log, const JobLogOptions& options, const Inventory& inventory) {
  std::string text;
  const auto add = [&](std::string_view version, std::string_view kind, nlohmann::json object) {
    object.update({{"apiVersion", version}, {"kind", kind}});
    text.append(object.dump()).push_back('\n');
  };
  const auto node = node_size(log, options);
  const auto nodes = nodes_to_add(log, options, node, inventory);
  if (nodes > most_logged_nodes)
    throw InputError{cat("the log would run on ", nodes, " nodes, above the limit of ", most_logged_nodes)};
  auto room = node.json();
  room["pods"] = cat(node.cpus);
  for (std::int64_t i = 0; i < nodes; ++i)
    add("v1", "Node", {{"metadata", {{"name", cat("log-node-", i)}}}, {"status", {{"allocatable", room}}}});

  absl::flat_hash_set<std::string> queues;
  for (const auto& manifest : inventory.manifests()) {
    if (manifest.role == Role{Kind::queue}) queues.insert(manifest.name);
  }
  absl::flat_hash_map<std::string, WallTime> submissions;
  std::int64_t all_pods = 0;
  for (const auto& job : log.jobs) {
    // sacct lists a job in each period in which it ran, and a requeued one again under its number.
    auto name = cat("job-", as_name(job.id, false));
    name.erase(name.find_last_not_of('-') + 1);
    if (const auto known = submissions.find(name); known != submissions.end() && known->second == job.submitted)
      continue;
    if (submissions.contains(name)) name += cat("-again", submissions.size());
    submissions[name] = job.submitted;

    const auto pods = std::max(job.nodes, divided_up(job.cpus, node.cpus));
    all_pods += pods;
    if (std::cmp_greater(all_pods, limits::pods))
      throw InputError{cat("the log's jobs would have more than the limit of ", limits::pods,
                           " pods; replay a part of it, or raise --cpus-per-node")};
    const auto queue = queue_of(job, options.queue_by);
    if (queues.insert(queue).second)
      add(volcano_version, "Queue", {{"metadata", {{"name", queue}}}, {"spec", {{"weight", 1}}}});
    const nlohmann::json metadata{{"name", name},
                                  {"namespace", job.user.empty() ? "default" : as_name(job.user)},
                                  {"creationTimestamp", format_time(job.submitted)}};
    add(volcano_version, "PodGroup", {{"metadata", metadata}, {"spec", {{"minMember", pods}, {"queue", queue}}}});
    add("batch/v1", "Job", {{"metadata", metadata}, {"spec", job_spec(job, name, pods, options.ignores_limits)}});
  }
  return text;
}

}  // namespace troupe
