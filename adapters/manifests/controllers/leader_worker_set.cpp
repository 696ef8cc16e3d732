#include "adapters/manifests/controllers/controller.hpp"

namespace troupe {
namespace {

std::string lws_key(std::string_view name) { return cat("leaderworkerset.sigs.k8s.io/", name); }

/// With Volcano as its gang provider, each group has a PodGroup. Only the controller's own config says whether it is.
void add_group_gang(Expansion& made, const std::string& group, Json& leader, Json& worker, std::int64_t size) {
  const auto queue = made.object["metadata"]["annotations"][annotation::queue_name];
  if (has_gang_marks(worker) || (!queue && worker["spec"].value("schedulerName", Json{}) != volcano_scheduler)) return;
  // The real one belongs to the leader pod.
  auto name = group;
  for (const auto* owned : made.inventory.owned_by({.kind = "Pod", .ns = made.manifest.ns, .name = group})) {
    if (owned->is_pod_group()) name = owned->name;
  }
  auto& spec = made.add_gang(Kind::pod_group, name,
                             std::array{std::pair{&leader, std::int64_t{1}}, std::pair{&worker, size - 1}})["spec"];
  if (made.spec["startupPolicy"].view() == "LeaderReady") spec["minMember"] = 1;
  if (queue) spec["queue"] = queue.view();
}

}  // namespace

void expand_leader_worker_set(Expansion& made) {
  const auto& set = made.manifest.name;
  const auto templates = made.spec["leaderWorkerTemplate"];
  const auto given_worker = templates["workerTemplate"];
  const auto given_leader = templates["leaderTemplate"] ? templates["leaderTemplate"] : given_worker;
  const auto pod_templates = std::pair{made.pod_template(given_leader), made.pod_template(given_worker)};
  const auto size = templates["size"].int32(1, 1);
  const auto replicas = made.spec["replicas"].int32(1, 0);
  Expansion::limit(made.spec["replicas"], replicas);
  if (made.object["metadata"]["deletionTimestamp"].time()) return;
  FlatMap<std::string> claims;
  templates["volumeClaimTemplates"].for_each(
      [&](const Field& claim) { claims[claim["metadata"]["name"].required_text()] = claim.json(); });
  for (int index = 0; index < replicas; ++index) {
    const auto group = cat(set, "-", index);
    auto [leader, worker] = pod_templates;
    for (auto* each : {&leader, &worker}) {
      set_controller(*each, "apps/v1", "StatefulSet", each == &leader ? set : group);
      add_labels(*each,
                 {{lws_key("name"), set}, {lws_key("group-key"), cat(fnv1a(cat(made.manifest.ns, "/", group)))}});
      if (const auto key = made.object["metadata"]["annotations"][lws_key("exclusive-topology")].text(); !key.empty())
        add_exclusive_placement(*each, lws_key("group-key"), key);
    }
    add_group_gang(made, group, leader, worker, size);
    WorkloadResource pods{.replication = Replication::single,
                          .name = group,
                          .role_labels = {{lws_key("group-index"), cat(index)}},
                          .ordinal_labels = {lws_key("worker-index")},
                          .claim_templates = claims};
    made.add_pods(pods, leader, given_leader);
    pods.replication = Replication::by_ordinal;
    pods.replicas = size - 1;
    pods.first_ordinal = 1;
    made.add_pods(pods, worker, given_worker);
  }
}

}  // namespace troupe
