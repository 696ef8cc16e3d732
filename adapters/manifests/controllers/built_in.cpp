#include <absl/strings/str_cat.h>

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decode_pod.hpp"
#include "adapters/manifests/controllers/controller.hpp"

// The workloads of Kubernetes itself.

namespace troupe {
namespace {

constexpr std::string_view template_hash = "pod-template-hash";

/// A stand-in for the controller's pod template hash: one value per workload.
std::string revision_of(const std::string& name) {
  std::uint32_t hash = 0;
  for (const char c : name) hash = (hash * 131) + static_cast<unsigned char>(c);
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad8), "rs");
}

/// For the kinds that have `replicas`, `selector` and `template`.
WorkloadResource& add_replicas(Expansion& made, Replication replication, const Json& pod_template) {
  const auto& spec = made.spec;
  const auto labels = spec["template"]["metadata"]["labels"].labels();
  const auto selector = made.manifest.kind == "ReplicationController"
                            ? Selector::of(spec["selector"] ? spec["selector"].labels() : labels)
                            : decode_selector(spec["selector"]).value_or(Selector{});
  if (!selector.matches(labels)) spec["selector"].fail("does not match the labels of the template");
  const bool is_deleted = made.object["metadata"]["deletionTimestamp"].time().has_value();
  return made.add_pods({.replication = is_deleted ? Replication::by_count : replication,
                        .name = made.manifest.name,
                        .selector = selector,
                        .replicas = is_deleted ? 0 : spec["replicas"].int32(1, 0),
                        .keeps_old_pods = spec["paused"].flag() || spec["updateStrategy"]["type"].view() == "OnDelete"},
                       pod_template, spec["template"]);
}

/// The Deployment's ReplicaSet in the input that has its template, or null.
const Manifest* current_replica_set(const Expansion& made) {
  PodSpec wanted;
  decode_pod(made.spec["template"], wanted);
  JsonParser parser;
  const Manifest* current = nullptr;
  for (const auto* owned : made.inventory.owned_by(made.manifest)) {
    if (owned->kind != "ReplicaSet") continue;
    const auto spec = parser.parse(owned->json).value()["spec"];
    const bool is_same = owned->blamed([&] {
      PodSpec had;
      decode_pod(spec["template"], had);
      return is_same_template(wanted, had) && (!current || spec["replicas"].int32(1) > 0);
    });
    if (is_same) current = owned;
  }
  return current;
}

/// As its controller does from 1.37 on.
void add_native_gang(Expansion& made, Json& pod_template, std::int64_t size) {
  const auto scheduling = made.spec["scheduling"];
  const auto name = made.name_of_owned("PodGroup", made.manifest.name);
  auto spec = json_of(scheduling);
  auto& policy = spec["schedulingPolicy"];
  if (const auto gang = scheduling["schedulingPolicy"]["gang"]) {
    policy["gang"]["minCount"] = gang["minCount"].integer(std::max<std::int64_t>(1, size), 1, INT32_MAX);
  } else {
    policy = {{"basic", Json::object()}};
  }
  made.add_object(info_of(Kind::native_group).api_version, "PodGroup", name, std::move(spec));
  pod_template["spec"]["schedulingGroup"] = {{"podGroupName", name}};
}

/// The Job's, or that of the unfinished Job that it replaces.
std::int32_t succeeded_in(const Expansion& made) {
  const auto& replaced = made.manifest.replaced;
  if (made.object["status"] || !replaced) return made.object["status"]["succeeded"].int32(0, 0);
  JsonParser parser;
  const auto status = parser.parse(replaced->json).value()["status"];
  return status["active"].int32() > 0 ? status["succeeded"].int32(0, 0) : 0;
}

}  // namespace

void expand_deployment(Expansion& made) {
  auto pod_template = made.pod_template(made.spec["template"]);
  const auto& deployment = made.manifest.name;
  const auto* current = current_replica_set(made);
  const auto name = current ? current->name : cat(deployment, "-", revision_of(deployment));
  const auto revision = name.substr(name.rfind('-') + 1);
  set_controller(pod_template, "apps/v1", "ReplicaSet", name);
  add_labels(pod_template, {{std::string{template_hash}, revision}});
  add_replicas(made, Replication::by_count, pod_template);
  if (current) return;
  Json replica_set{{"metadata", {{"name", name}, {"annotations", json_of(made.object["metadata"]["annotations"])}}},
                   {"spec", {{"selector", json_of(made.spec["selector"])}}}};
  replica_set["spec"]["selector"]["matchLabels"][template_hash] = revision;
  made.watched = {Kind::replica_set, std::move(replica_set)};
}

void expand_replica_set(Expansion& made) {
  add_replicas(made, Replication::by_count, made.pod_template(made.spec["template"])).keeps_old_pods = true;
  auto json = json_of(made.object);
  const bool is_replica_set = made.manifest.kind == "ReplicaSet";
  if (!is_replica_set && !made.spec["selector"])
    json["spec"]["selector"] = json_of(made.spec["template"]["metadata"]["labels"]);
  made.watched = {is_replica_set ? Kind::replica_set : Kind::replication_controller, std::move(json)};
}

void expand_stateful_set(Expansion& made) {
  auto pod_template = made.pod_template(made.spec["template"]);
  add_labels(pod_template,
             {{"controller-revision-hash", cat(made.manifest.name, "-", revision_of(made.manifest.name))}});
  auto& pods = add_replicas(made, Replication::by_ordinal, pod_template);
  pods.first_ordinal = made.spec["ordinals"]["start"].int32(0, 0);
  pods.ordinal_labels = {"apps.kubernetes.io/pod-index"};
  pods.name_labels = {"statefulset.kubernetes.io/pod-name"};
  made.spec["volumeClaimTemplates"].for_each(
      [&](const Field& claim) { pods.claim_templates[claim["metadata"]["name"].required_text()] = claim.json(); });
  made.watched = {Kind::stateful_set, json_of(made.object)};
}

void expand_daemon_set(Expansion& made) {
  auto pod_template = made.pod_template(made.spec["template"]);
  add_labels(pod_template, {{"controller-revision-hash", revision_of(made.manifest.name)}});
  add_replicas(made, Replication::by_node, pod_template);
}

void expand_job(Expansion& made) {
  const auto& spec = made.spec;
  const auto& name = made.manifest.name;
  auto pod_template = made.pod_template(spec["template"]);
  add_labels(pod_template, {{"job-name", name}, {"batch.kubernetes.io/job-name", name}});
  const auto parallelism = spec["parallelism"].int32(1, 0);
  const bool is_running = made.is_running(spec["suspend"]);
  if (spec["scheduling"] && is_running)
    add_native_gang(made, pod_template, std::min(parallelism, spec["completions"].int32(parallelism, 0)));
  auto& pods = add_replicas(made, Replication::by_count, pod_template);
  pods.succeeded = succeeded_in(made);
  if (spec["completions"] || !spec["parallelism"]) pods.completions = spec["completions"].int32(1, 0);
  // Without `completions`, a Job starts nothing new once any pod has succeeded.
  pods.replicas = is_running && (pods.completions || pods.succeeded == 0) ? parallelism : 0;
  if (spec["completionMode"].view() == "Indexed") pods.ordinal_labels = {"batch.kubernetes.io/job-completion-index"};
  made.watched = {Kind::job, json_of(made.object)};
}

}  // namespace troupe
