#pragma once

#include <array>

#include "adapters/codec/decoder.hpp"

namespace troupe {

/// One list of kube-scheduler-simulator's snapshot.
struct SnapshotList {
  Kind kind;
  std::string_view field;
  /// The prefix of this kind's `...LastResourceVersion` query parameter in /api/v1/listwatchresources.
  std::string_view short_name;
};

inline constexpr std::array<SnapshotList, 7> snapshot_lists{{{Kind::name_space, "namespaces", "namespace"},
                                                             {Kind::priority_class, "priorityClasses", "pcs"},
                                                             {Kind::storage_class, "storageClasses", "scs"},
                                                             {Kind::claim, "pvcs", "pvcs"},
                                                             {Kind::volume, "pvs", "pvs"},
                                                             {Kind::node, "nodes", "nodes"},
                                                             {Kind::pod, "pods", "pods"}}};

/// troupe adds these to the simulator's lists, each only if it has items. They are not streamed.
inline constexpr std::array<SnapshotList, 4> device_snapshot_lists{{{Kind::device_class, "deviceClasses"},
                                                                    {Kind::taint_rule, "deviceTaintRules"},
                                                                    {Kind::resource_slice, "resourceSlices"},
                                                                    {Kind::resource_claim, "resourceClaims"}}};
inline constexpr std::string_view claim_templates_field = "resourceClaimTemplates";
/// The scheduler does not watch them, so they have no Kind.
inline constexpr KindInfo claim_template_info{
    {}, "ResourceClaimTemplate", "resource.k8s.io/v1", "resourceclaimtemplates", true, "new pods get no claims"};

/// Objects that every cluster has are neither exported nor imported.
inline bool is_left_out_of_snapshots(Kind kind, std::string_view name) {
  return kind == Kind::priority_class ? name.starts_with("system-")
                                      : kind == Kind::name_space && (name == "default" || name.starts_with("kube-"));
}

/// How a List in YAML begins. The scores of pods depend on the version.
inline std::string list_header(std::int32_t kubernetes_version) {
  return cat("apiVersion: v1\nkind: List\nmetadata:\n  annotations:\n    ", annotation::kubernetes_version, ": \"1.",
             kubernetes_version, "\"\nitems:\n");
}

}  // namespace troupe
