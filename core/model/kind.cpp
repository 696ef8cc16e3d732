#include "core/model/kind.hpp"

#include <array>

#include "core/model/object.hpp"

namespace troupe {
namespace {

constexpr std::string_view storage_api = "storage.k8s.io/v1";
constexpr std::string_view volcano_api = "scheduling.volcano.sh/v1beta1";

constexpr std::array<KindInfo, kind_count> kinds{{
    {Kind::node, "Node", "v1", "nodes", false},
    {Kind::pod, "Pod", "v1", "pods", true},
    {Kind::name_space, "Namespace", "v1", "namespaces", false,
     "pods that require a namespaceSelector, or could be in a namespace's Queue, stay pending"},
    {Kind::service, "Service", "v1", "services", true, "pods under hard default spread constraints stay pending"},
    {Kind::replica_set, "ReplicaSet", "apps/v1", "replicasets", true,
     "their pods stay pending if a hard rule could depend on them"},
    {Kind::stateful_set, "StatefulSet", "apps/v1", "statefulsets", true,
     "their pods stay pending if a hard rule could depend on them"},
    {Kind::replication_controller, "ReplicationController", "v1", "replicationcontrollers", true,
     "their pods stay pending if a hard rule could depend on them"},
    {Kind::disruption_budget, "PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", true, "nothing is evicted"},
    {Kind::volume, "PersistentVolume", "v1", "persistentvolumes", false, "pods with volumes stay pending"},
    {Kind::claim, "PersistentVolumeClaim", "v1", "persistentvolumeclaims", true, "pods with volumes stay pending"},
    {Kind::storage_class, "StorageClass", storage_api, "storageclasses", false,
     "pods with unbound claims stay pending"},
    {Kind::csi_node, "CSINode", storage_api, "csinodes", false, "pods with volumes to attach stay pending"},
    {Kind::csi_driver, "CSIDriver", storage_api, "csidrivers", false, "pods with volumes to provision stay pending"},
    {Kind::storage_capacity, "CSIStorageCapacity", storage_api, "csistoragecapacities", true,
     "pods with volumes to provision stay pending"},
    {Kind::volume_attachment, "VolumeAttachment", storage_api, "volumeattachments", false,
     "pods with volumes to attach stay pending"},
    {Kind::priority_class, "PriorityClass", "scheduling.k8s.io/v1", "priorityclasses", false, "nothing is evicted"},
    {Kind::queue, "Queue", volcano_api, "queues", false, "pods that could be in a Queue stay pending"},
    {Kind::pod_group, "PodGroup", volcano_api, "podgroups", true, "pods that could be in a Queue stay pending"},
    {Kind::co_group, "PodGroup", "scheduling.x-k8s.io/v1alpha1", "podgroups", true,
     "pods that name one stay pending, and nothing is evicted"},
    {Kind::command, "Command", "bus.volcano.sh/v1alpha1", "commands", true, "Commands are not carried out"},
    {Kind::quota, "ElasticQuota", "scheduling.sigs.k8s.io/v1alpha1", "elasticquotas", true,
     "pods that could be in a quota stay pending"},
    {Kind::quota_profile, "ElasticQuotaProfile", "quota.koordinator.sh/v1alpha1", "elasticquotaprofiles", true,
     "pods in quota trees stay pending"},
    {Kind::job, "Job", "batch/v1", "jobs", true, "their pods stay pending if they name volcano and no PodGroup"},
}};

}  // namespace

std::string KindInfo::resource() const {
  const auto slash = api_version.find('/');
  return slash == std::string_view::npos ? std::string{plural} : cat(plural, ".", api_version.substr(0, slash));
}

std::span<const KindInfo> all_kinds() { return kinds; }

const KindInfo& info_of(Kind kind) { return kinds.at(static_cast<std::size_t>(kind)); }

}  // namespace troupe
