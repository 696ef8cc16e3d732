#include "adapters/codec/unsupported_marks.hpp"

#include <array>

#include "core/model/queues.hpp"

namespace troupe {
namespace {

// Ignored on a pod that also names a PodGroup which troupe supports.
constexpr std::array<std::string_view, 5> gang_labels{"troupe/gang", "pod-group.scheduling.sigs.k8s.io",
                                                      "pod-group.scheduling.sigs.k8s.io/name", "kai.scheduler/queue",
                                                      "kueue.x-k8s.io/pod-group-name"};
constexpr std::array<std::string_view, 7> gang_annotations{"gang.scheduling.koordinator.sh/name",
                                                           "gang.scheduling.koordinator.sh/min-available",
                                                           "pod-group-name",
                                                           "yunikorn.apache.org/task-group-name",
                                                           "yunikorn.apache.org/task-groups",
                                                           "godel.bytedance.com/pod-group-name",
                                                           annotation::group_min_member};

/// Unsupported with any PodGroup API, whether on the pods or on the PodGroup.
constexpr std::array<std::string_view, 2> koordinator_constraints{
    "gang.scheduling.koordinator.sh/groups", "gang.scheduling.koordinator.sh/network-topology-spec"};

// Once Kueue has admitted a pod, node selectors already enforce these.
constexpr std::array<std::string_view, 3> kueue_constraints{
    "kueue.x-k8s.io/podset-required-topology", "kueue.x-k8s.io/podset-slice-required-topology",
    "kueue.x-k8s.io/podset-slice-required-topology-constraints"};
/// On a Job's pods, this implies a gang.
constexpr std::string_view kueue_preference = "kueue.x-k8s.io/podset-preferred-topology";
constexpr std::string_view kueue_admitted = "kueue.x-k8s.io/workload";
/// A Kueue pod group with one of these is not all-or-nothing.
constexpr std::array<std::string_view, 2> kueue_no_gang{"kueue.x-k8s.io/pod-group-fast-admission",
                                                        "kueue.x-k8s.io/pod-group-serving"};

/// Volcano's controller copies them to the PodGroup that it makes for a pod.
constexpr std::string_view topology_mode = "volcano.sh/network-topology-mode";
constexpr std::string_view topology_tier = "volcano.sh/network-topology-highest-tier";

constexpr std::array<std::string_view, 2> fraction_annotations{"gpu-fraction", "gpu-memory"};

void add_present(const Field& map, std::span<const std::string_view> keys, std::vector<std::string_view>& found) {
  if (map) std::ranges::copy_if(keys, std::back_inserter(found), [&](auto key) { return !map[key].view().empty(); });
}

std::vector<std::string_view> gang_marks(const Field& object) {
  const auto labels = object["metadata"]["labels"];
  const auto annotations = object["metadata"]["annotations"];
  std::vector<std::string_view> marks;
  if (object["spec"]["schedulingGroup"]) marks.emplace_back("spec.schedulingGroup");
  if (object["spec"]["workloadRef"]) marks.emplace_back("spec.workloadRef");
  add_present(labels, gang_labels, marks);
  add_present(annotations, gang_annotations, marks);
  if (marks.empty() && !annotations) return marks;

  if (labels["troupe/gang"].view() == "false") std::erase(marks, "troupe/gang");
  if (std::ranges::any_of(kueue_no_gang, [&](auto key) { return annotations[key].view() == "true"; }))
    std::erase(marks, "kueue.x-k8s.io/pod-group-name");
  if (const auto mode = annotations[topology_mode]; mode ? mode.view() != "soft" : bool{annotations[topology_tier]})
    marks.push_back(mode ? topology_mode : topology_tier);
  return marks;
}

}  // namespace

std::optional<Hold> hold_by_marks(const Field& object, const PodSpec& read) {
  const auto annotations = object["metadata"]["annotations"];
  const bool has_group = read.membership.names_a_group();
  auto marks = has_group ? std::vector<std::string_view>{} : gang_marks(object);
  add_present(annotations, koordinator_constraints, marks);
  if (!annotations[kueue_admitted]) {
    add_present(annotations, kueue_constraints, marks);
    // A template has no owner yet.
    const bool is_of_job = read.owner.kind == "Job" || object["spec"]["restartPolicy"].view() == "Never" ||
                           object["spec"]["restartPolicy"].view() == "OnFailure";
    if (annotations[kueue_preference] && is_of_job && !has_group) marks.push_back(kueue_preference);
  }
  if (!marks.empty()) return unsupported_gang(join(marks, ", "));

  add_present(annotations, fraction_annotations, marks);
  if (!marks.empty()) return Hold{.message = cat("troupe does not support parts of a GPU (", join(marks, ", "), ")")};
  std::optional<Hold> of_claims;
  object["spec"]["resourceClaims"].for_each([&](const Field&) {
    of_claims = Hold{.message = "troupe does not support dynamic resource allocation (spec.resourceClaims)"};
  });
  return of_claims;
}

std::string unsupported_in_group(const Field& object) {
  const auto spec = object["spec"];
  std::vector<std::string_view> keys;
  if (const auto topology = spec["networkTopology"]; topology && topology["mode"].view() != "soft")
    keys.emplace_back("a hard spec.networkTopology");
  bool has_sub_groups = false;
  spec["subGroupPolicy"].for_each([&](const Field&) { has_sub_groups = true; });
  if (has_sub_groups) keys.emplace_back("spec.subGroupPolicy");
  add_present(object["metadata"]["annotations"], koordinator_constraints, keys);
  return join(keys, ", ");
}

bool is_unsupported_mark(std::string_view annotation) {
  const auto is_in = [&](std::span<const std::string_view> keys) { return std::ranges::count(keys, annotation) > 0; };
  return is_in(gang_annotations) || is_in(koordinator_constraints) || is_in(kueue_constraints) ||
         is_in(kueue_no_gang) || is_in(fraction_annotations) ||
         is_in(std::array{kueue_preference, kueue_admitted, topology_mode, topology_tier});
}

}  // namespace troupe
