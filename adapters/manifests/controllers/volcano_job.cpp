#include "adapters/manifests/controllers/controller.hpp"

namespace troupe {
namespace {

struct VolcanoTask {
  Field given;
  std::string name;
  std::int64_t replicas;
  std::int64_t min;
  Json pod_template;
};

VolcanoTask read_task(const Expansion& made, const Field& given, std::size_t index) {
  const auto partitions = given["partitionPolicy"];
  const auto replicas = given["replicas"].int32(0, 0);
  const auto of_partitions =
      std::int64_t{partitions["minPartitions"].int32(0, 0)} * partitions["partitionSize"].int32(0, 0);
  VolcanoTask task{given, given["name"].view().empty() ? cat("default", index) : given["name"].text(), replicas,
                   given["minAvailable"].integer(of_partitions > 0 ? of_partitions : replicas, 0),
                   made.pod_template(given["template"])};
  auto& spec = task.pod_template["spec"];
  const auto inherit = [&](const char* key, const std::string& value) {
    if (given["template"]["spec"][key].view().empty() && !value.empty()) spec[key] = value;
  };
  inherit("schedulerName",
          made.spec["schedulerName"] ? made.spec["schedulerName"].text() : std::string{volcano_scheduler});
  inherit("priorityClassName", made.spec["priorityClassName"].text());
  auto& annotations = task.pod_template["metadata"]["annotations"];
  annotations["volcano.sh/task-spec"] = task.name;
  add_labels(task.pod_template,
             {{"volcano.sh/job-name", made.manifest.name}, {"volcano.sh/job-namespace", made.manifest.ns}});
  return task;
}

/// The job's volumes go to every pod, and it creates those that name no claim.
void add_job_volumes(Expansion& made, std::span<VolcanoTask> tasks) {
  int index = 0;
  made.spec["volumes"].for_each([&](const Field& volume) {
    const auto name = cat(made.manifest.name, "-pvc-", index++);
    const auto claim = volume["volumeClaimName"].text();
    if (claim.empty() && !volume["volumeClaim"]) return;
    if (claim.empty()) made.add_object("v1", "PersistentVolumeClaim", name, json_of(volume["volumeClaim"]));
    for (auto& task : tasks)
      task.pod_template["spec"]["volumes"].push_back(
          {{"name", name}, {"persistentVolumeClaim", {{"claimName", claim.empty() ? name : claim}}}});
  });
}

/// How many pods of each task the minimum has: first each task's own, then any.
std::vector<std::pair<Json*, std::int64_t>> members_of_minimum(std::span<VolcanoTask> tasks, std::int64_t left) {
  std::vector<std::pair<Json*, std::int64_t>> members;
  for (auto& task : tasks) left -= members.emplace_back(&task.pod_template, std::min(left, task.min)).second;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const auto more = std::clamp<std::int64_t>(tasks[i].replicas - members[i].second, 0, left);
    members[i].second += more;
    left -= more;
  }
  return members;
}

void add_volcano_group(Expansion& made, std::span<VolcanoTask> tasks) {
  std::int64_t min = made.spec["minAvailable"].int32(0, 0);
  if (min == 0) {
    for (const auto& task : tasks) min += task.min;
  }
  const auto uid = made.object["metadata"]["uid"].text();
  const auto name = made.name_of_owned("PodGroup", cat(made.manifest.name, uid.empty() ? "" : "-", uid));
  auto& group = made.add_gang(Kind::pod_group, name, members_of_minimum(tasks, min));
  add_labels(group, made.object["metadata"]["labels"].labels());
  auto& spec = group["spec"];
  spec["minMember"] = std::min<std::int64_t>(min, INT32_MAX);
  for (const auto* key : {"queue", "priorityClassName", "networkTopology"}) {
    if (made.spec[key]) spec[key] = json_of(made.spec[key]);
  }
  for (const auto& task : tasks) {
    spec["minTaskMember"][task.name] = task.min;
    const auto partitions = task.given["partitionPolicy"];
    if (!partitions) continue;
    auto& policy = spec["subGroupPolicy"].emplace_back(
        Json{{"name", task.name},
             {"subGroupSize", partitions["partitionSize"].int32(0, 1)},
             {"minSubGroups", partitions["minPartitions"].int32(0, 0)},
             {"labelSelector", {{"matchLabels", {{"volcano.sh/task-spec", task.name}}}}},
             {"matchLabelKeys", Json::array({"volcano.sh/partition-id"})}});
    if (partitions["networkTopology"]) policy["networkTopology"] = json_of(partitions["networkTopology"]);
  }
}

}  // namespace

void expand_volcano_job(Expansion& made) {
  std::vector<VolcanoTask> tasks;
  made.spec["tasks"].for_each([&](const Field& task) { tasks.push_back(read_task(made, task, tasks.size())); });
  if (tasks.empty()) made.spec["tasks"].fail("needs at least one task");
  if (!made.is_running(made.spec["suspend"])) return;
  add_job_volumes(made, tasks);
  add_volcano_group(made, tasks);
  for (const auto& task : tasks) {
    const auto partition_size = task.given["partitionPolicy"]["partitionSize"];
    const auto size = partition_size.integer(std::max<std::int64_t>(1, task.replicas));
    Expansion::limit(task.given["replicas"], task.replicas / size);
    for (std::int64_t first = 0; first < task.replicas; first += size) {
      Labels role{{"volcano.sh/task-spec", task.name}};
      if (partition_size) role["volcano.sh/partition-id"] = cat(first / size);
      made.add_pods({.replication = Replication::by_ordinal,
                     .name = cat(made.manifest.name, "-", task.name),
                     .role_labels = std::move(role),
                     .replicas = std::min(size, task.replicas - first),
                     .first_ordinal = first,
                     .ordinal_labels = {"volcano.sh/task-index"}},
                    task.pod_template, task.given["template"]);
    }
  }
}

}  // namespace troupe
