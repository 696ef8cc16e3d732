#include "adapters/codec/decoder.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/codec/queue_codec.hpp"
#include "adapters/codec/topology_marks.hpp"

// The label troupe/gang, which makes a gang of a workload's pods with no PodGroup, and the marks that count as it.

namespace troupe {
namespace {

constexpr std::string_view gang_label = "troupe/gang";

Shared<Dialect> dialect_of_owner(const std::string& kind_name) {
  constexpr std::array watched{Kind::job, Kind::job_set, Kind::replica_set, Kind::stateful_set,
                               Kind::replication_controller};
  static const auto dialects = [&] {
    FlatMap<Shared<Dialect>> all;
    for (const auto kind : watched) {
      const std::string name{info_of(kind).name};
      all[name] = Dialect{.name = name, .owner_kind = kind, .has_runs = kind != Kind::job && kind != Kind::job_set};
    }
    return all;
  }();
  const auto* known = dialects.find(kind_name);
  return known ? *known : Dialect{.name = "owner " + kind_name};
}

bool is_marked(const Field& pod_template) {
  const auto value = trimmed(pod_template["metadata"]["labels"][gang_label].view());
  return value.empty() ? asks_kueue_for_topology(pod_template["metadata"]["annotations"]) : value != "false";
}

/// How many pods a Job runs at once.
std::int64_t size_of_job(const Field& spec) {
  const auto parallelism = spec["parallelism"].int32(1, 0);
  return std::min(parallelism, spec["completions"].int32(parallelism, 0));
}

std::int32_t as_minimum(std::int64_t pods) {
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(pods, 1, INT32_MAX));
}

OwnedGangs owner_of_kind(Kind kind, const Field& object) {
  const auto annotated = object["metadata"]["annotations"][annotation::group_min_member];
  OwnedGangs gangs{dialect_of_owner(std::string{info_of(kind).name}), object["metadata"]["uid"].text(),
                   creation_of(object)};
  if (!annotated) return gangs;
  const auto min = parse_integer(trimmed(annotated.view()));
  if (!min)
    gangs.unreadable_mark =
        UnreadableMark{annotation::group_min_member, annotated.view(), "is not a number of pods"}.what();
  gangs.min_of_all = min.value_or(2) > 1 ? as_minimum(min.value_or(2)) : 0;
  return gangs;
}

}  // namespace

Shared<OwnedGangs> decode_annotated_owner(Kind kind, const Field& object) {
  auto gangs = owner_of_kind(kind, object);
  return gangs.min_of_all > 0 ? std::move(gangs) : Shared<OwnedGangs>{};
}

BatchJob decode_job(const Field& object) {
  auto gangs = owner_of_kind(Kind::job, object);
  gangs.entries[""] = {.min = as_minimum(size_of_job(object["spec"]))};
  // Other Jobs need not count as changed each time that a pod succeeds.
  if (gangs.min_of_all > 0 || is_marked(object["spec"]["template"]))
    gangs.succeeded = object["status"]["succeeded"].int32();
  return {.gangs = std::move(gangs)};
}

JobSet decode_job_set(const Field& object) {
  const auto spec = object["spec"];
  OwnedGangs gangs{dialect_of_owner("JobSet"), object["metadata"]["uid"].text(), creation_of(object)};
  const bool is_in_order = spec["startupPolicy"]["startupPolicyOrder"].view() == "InOrder";
  std::vector<std::string> together;
  std::int64_t sum = 0;
  spec["replicatedJobs"].for_each([&](const Field& each) {
    const auto name = each["name"].required_text();
    const auto job = each["template"]["spec"];
    const auto pods = as_minimum(size_of_job(job) * each["replicas"].int32(1, 0));
    bool starts_later = is_in_order;
    each["dependsOn"].for_each([&](const Field&) { starts_later = true; });
    if (starts_later) {
      gangs.entries[name] = {"-" + name, pods};
    } else if (is_marked(job["template"]) && size_of_job(job) > 0 && each["replicas"].int32(1) > 0) {
      together.push_back(name);
      sum += pods;
    }
  });
  for (const auto& name : together) gangs.entries[name] = {.min = as_minimum(sum)};
  return {.gangs = std::move(gangs)};
}

bool join_by_label(const PodMarks& marks, Membership& says) {
  std::string_view key = gang_label;
  auto value = trimmed(marks.labels[gang_label].view());
  if (value == "false") return false;
  if (value.empty()) value = marks.annotations[key = annotation::group_min_member].view();
  if (value.empty() && !asks_kueue_for_topology(marks.annotations)) return false;

  auto owner = marks.owner;
  DeclaredGang declared{.min_key = std::string{gang_label}};
  if (const auto job = marks.labels["batch.kubernetes.io/job-name"].text(); !job.empty()) owner = {"Job", job};
  if (const auto set = marks.labels["jobset.sigs.k8s.io/jobset-name"].text(); !set.empty()) {
    owner = {"JobSet", set};
    declared.owner_entry = marks.labels["jobset.sigs.k8s.io/replicatedjob-name"].view();
  }
  const bool is_of_job = owner.kind == "Job" || owner.kind == "JobSet";
  if (value.empty() && !is_of_job) return false;
  if (value == "true" && !is_of_job)
    throw UnreadableMark{key, value, "works only for a Job or a JobSet; give a number of pods"};
  if (!value.empty() && value != "true") declared.min = count_in_mark(key, value);
  if (owner.kind.empty() && declared.min == 1) return false;
  if (owner.kind.empty()) throw UnreadableMark{key, value, "needs a controller, whose pods the gang is"};

  says.group = declared.owner = owner.name;
  // The members of an earlier attempt count for nothing.
  if (const auto attempt = marks.labels["jobset.sigs.k8s.io/restart-attempt"].view();
      !attempt.empty() && attempt != "0")
    says.group += cat("-restart-", attempt);
  says.dialect = dialect_of_owner(owner.kind);
  says.declared = std::move(declared);
  return true;
}

}  // namespace troupe
