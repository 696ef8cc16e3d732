#include "adapters/manifests/controllers/controller.hpp"

namespace troupe {
namespace {

constexpr std::string_view exclusive_topology = "alpha.jobset.sigs.k8s.io/exclusive-topology";

void add_replicated_job(Expansion& made, const Field& replicated, int index) {
  const auto& set = made.manifest.name;
  const auto name = cat(set, "-", replicated["name"].view(), "-", index);
  const auto given = replicated["template"];
  auto spec = json_of(given["spec"]);
  spec.emplace("completionMode", "Indexed");
  spec.erase("suspend");
  auto& pod_template = spec["template"];
  add_labels(pod_template, {{"jobset.sigs.k8s.io/jobset-name", set},
                            {"jobset.sigs.k8s.io/replicatedjob-name", replicated["name"].text()},
                            {"jobset.sigs.k8s.io/job-index", cat(index)},
                            {"jobset.sigs.k8s.io/job-key", cat(fnv1a(cat(made.manifest.ns, "/", name)))},
                            {"jobset.sigs.k8s.io/restart-attempt", cat(made.object["status"]["restarts"].int32())}});
  const auto own_key = given["metadata"]["annotations"][exclusive_topology];
  if (const auto key = own_key ? own_key : made.object["metadata"]["annotations"][exclusive_topology])
    add_exclusive_placement(pod_template, "jobset.sigs.k8s.io/job-key", key.text());
  auto& job = made.add_object("batch/v1", "Job", name, std::move(spec));
  if (const auto annotations = given["metadata"]["annotations"]) job["metadata"]["annotations"] = json_of(annotations);
}

}  // namespace

void expand_job_set(Expansion& made) {
  made.watched = {Kind::job_set, json_of(made.object)};
  if (!made.is_running(made.spec["suspend"])) return;
  std::int64_t jobs = 0;
  made.spec["replicatedJobs"].for_each([&](const Field& replicated) {
    const auto name = replicated["name"].required_text();
    made.pod_template(replicated["template"]["spec"]["template"]);
    const auto replicas = replicated["replicas"].int32(1, 0);
    Expansion::limit(replicated["replicas"], jobs += replicas);
    bool waits_for_an_end = false;
    replicated["dependsOn"].for_each(
        [&](const Field& other) { waits_for_an_end |= other["status"].view() == "Complete"; });
    if (waits_for_an_end && !made.inventory.find("Job", made.manifest.ns, cat(made.manifest.name, "-", name, "-0"))) {
      made.notes.push_back(
          cat("the Jobs of ", in_quotes(name), " start only when others have completed, so they are left out"));
      return;
    }
    for (int index = 0; index < replicas; ++index) add_replicated_job(made, replicated, index);
  });
}

}  // namespace troupe
