// The kinds that the scheduler watches besides nodes and pods, one row each. Define TROUPE_KIND before including this.
//
// TROUPE_KIND(enumerator, type in core/model, the change that it is to waiting pods, the fields of its KindInfo...)
// The adapters must define `Type decode_<enumerator>(const Field&)`.
//
// TROUPE_DIALECT(enumerator, the fields of its KindInfo...) is a kind of PodGroup.
// The adapters must define `const DialectCodec& <enumerator>_codec()`. 
//
// Rows that differ only in their API version are one resource. The first that the server has is watched.

#ifndef TROUPE_DIALECT
#define TROUPE_DIALECT(kind, ...) TROUPE_KIND(kind, PodGroup, none, __VA_ARGS__)
#endif

TROUPE_KIND(name_space, Namespace, namespaces, "Namespace", "v1", "namespaces", false,
            "pods that require a namespaceSelector, or could be in a namespace's Queue, stay pending")
TROUPE_KIND(service, Service, selectors, "Service", "v1", "services", true,
            "pods under hard default spread constraints stay pending")
TROUPE_KIND(replica_set, ReplicaSet, selectors, "ReplicaSet", "apps/v1", "replicasets", true,
            "their pods stay pending if a hard rule could depend on them")
TROUPE_KIND(stateful_set, StatefulSet, selectors, "StatefulSet", "apps/v1", "statefulsets", true,
            "their pods stay pending if a hard rule could depend on them")
TROUPE_KIND(replication_controller, ReplicationController, selectors, "ReplicationController", "v1",
            "replicationcontrollers", true, "their pods stay pending if a hard rule could depend on them")
TROUPE_KIND(disruption_budget, DisruptionBudget, none, "PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", true,
            "nothing is evicted")
TROUPE_KIND(volume, Volume, storage, "PersistentVolume", "v1", "persistentvolumes", false,
            "pods with volumes stay pending")
TROUPE_KIND(claim, Claim, storage, "PersistentVolumeClaim", "v1", "persistentvolumeclaims", true,
            "pods with volumes stay pending")
TROUPE_KIND(storage_class, StorageClass, storage, "StorageClass", "storage.k8s.io/v1", "storageclasses", false,
            "pods with unbound claims stay pending")
TROUPE_KIND(csi_node, CsiNode, storage, "CSINode", "storage.k8s.io/v1", "csinodes", false,
            "pods with volumes to attach stay pending")
TROUPE_KIND(csi_driver, CsiDriver, storage, "CSIDriver", "storage.k8s.io/v1", "csidrivers", false,
            "pods with volumes to provision stay pending")
TROUPE_KIND(storage_capacity, StorageCapacity, storage, "CSIStorageCapacity", "storage.k8s.io/v1",
            "csistoragecapacities", true, "pods with volumes to provision stay pending")
TROUPE_KIND(volume_attachment, VolumeAttachment, storage, "VolumeAttachment", "storage.k8s.io/v1", "volumeattachments",
            false, "pods with volumes to attach stay pending")
TROUPE_KIND(priority_class, PriorityLevel, none, "PriorityClass", "scheduling.k8s.io/v1", "priorityclasses", false,
            "nothing is evicted", Feature::queues)
TROUPE_KIND(queue, Queue, none, "Queue", "scheduling.volcano.sh/v1beta1", "queues", false,
            "pods that could be in a Queue stay pending", Feature::queues)
TROUPE_DIALECT(pod_group, "PodGroup", "scheduling.volcano.sh/v1beta1", "podgroups", true,
               "pods that could be in a Queue stay pending", Feature::queues)
TROUPE_DIALECT(co_group, "PodGroup", "scheduling.x-k8s.io/v1alpha1", "podgroups", true,
               "pods that name one stay pending", Feature::gangs)
TROUPE_DIALECT(native_group, "PodGroup", "scheduling.k8s.io/v1beta1", "podgroups", true,
               "pods that name one stay pending", Feature::gangs)
TROUPE_DIALECT(native_group_alpha3, "PodGroup", "scheduling.k8s.io/v1alpha3", "podgroups", true,
               "pods that name one stay pending", Feature::gangs)
TROUPE_DIALECT(native_group_alpha2, "PodGroup", "scheduling.k8s.io/v1alpha2", "podgroups", true,
               "pods that name one stay pending", Feature::gangs)
TROUPE_DIALECT(composite_group, "CompositePodGroup", "scheduling.k8s.io/v1alpha3", "compositepodgroups", true,
               "the pods of their PodGroups stay pending", Feature::gangs)
TROUPE_DIALECT(koordinator_group, "PodGroup", "scheduling.sigs.k8s.io/v1alpha1", "podgroups", true,
               "pods that name one stay pending", Feature::gangs)
TROUPE_DIALECT(kai_group, "PodGroup", "scheduling.run.ai/v2alpha2", "podgroups", true,
               "pods that name one stay pending", Feature::gangs)
TROUPE_DIALECT(godel_group, "PodGroup", "scheduling.godel.kubewharf.io/v1alpha1", "podgroups", true,
               "pods that name one stay pending", Feature::gangs)
TROUPE_KIND(command, Command, none, "Command", "bus.volcano.sh/v1alpha1", "commands", true,
            "Commands are not carried out", Feature::queues)
TROUPE_KIND(quota, Quota, none, "ElasticQuota", "scheduling.sigs.k8s.io/v1alpha1", "elasticquotas", true,
            "pods that could be in a quota stay pending", Feature::quota)
TROUPE_KIND(quota_profile, QuotaProfile, none, "ElasticQuotaProfile", "quota.koordinator.sh/v1alpha1",
            "elasticquotaprofiles", true, "pods in quota trees stay pending", Feature::quota)
TROUPE_KIND(job, BatchJob, none, "Job", "batch/v1", "jobs", true,
            "their pods stay pending if they take a gang's minimum from one, or name volcano and no PodGroup", Feature::gangs)
TROUPE_KIND(job_set, JobSet, none, "JobSet", "jobset.x-k8s.io/v1alpha2", "jobsets", true,
            "their pods stay pending if they are a gang", Feature::gangs)
TROUPE_KIND(group_templates, GroupTemplates, none, "Workload", "scheduling.k8s.io/v1alpha1", "workloads", true,
            "pods that name one stay pending", Feature::gangs)

TROUPE_KIND(hyper_node, HyperNode, queues, "HyperNode", "topology.volcano.sh/v1alpha1", "hypernodes", false,
            "gangs that require one of their tiers stay pending", Feature::gangs)
TROUPE_KIND(cluster_topology, LabelTopology, queues, "ClusterNetworkTopology", "scheduling.koordinator.sh/v1alpha1",
            "clusternetworktopologies", false, "gangs that require one of its layers stay pending", Feature::gangs)
TROUPE_KIND(kueue_topology, LabelTopology, queues, "Topology", "kueue.x-k8s.io/v1beta2", "topologies", false,
            "gangs that name one stay pending", Feature::gangs)
TROUPE_KIND(kueue_topology_beta1, LabelTopology, queues, "Topology", "kueue.x-k8s.io/v1beta1", "topologies", false,
            "gangs that name one stay pending", Feature::gangs)
TROUPE_KIND(kai_topology, LabelTopology, queues, "Topology", "kai.scheduler/v1alpha1", "topologies", false,
            "gangs that name one stay pending", Feature::gangs)
TROUPE_KIND(device_class, DeviceClass, none, "DeviceClass", "resource.k8s.io/v1", "deviceclasses", false,
            "pods with ResourceClaims stay pending", Feature::devices)
TROUPE_KIND(taint_rule, DeviceTaintRule, none, "DeviceTaintRule", "resource.k8s.io/v1", "devicetaintrules", false,
            "pods with ResourceClaims stay pending", Feature::devices)
TROUPE_KIND(taint_rule_beta2, DeviceTaintRule, none, "DeviceTaintRule", "resource.k8s.io/v1beta2", "devicetaintrules",
            false, "pods with ResourceClaims stay pending", Feature::devices)
TROUPE_KIND(taint_rule_alpha3, DeviceTaintRule, none, "DeviceTaintRule", "resource.k8s.io/v1alpha3", "devicetaintrules",
            false, "pods with ResourceClaims stay pending", Feature::devices)
TROUPE_KIND(resource_slice, ResourceSlice, none, "ResourceSlice", "resource.k8s.io/v1", "resourceslices", false,
            "pods with ResourceClaims stay pending", Feature::devices)
TROUPE_KIND(resource_claim, ResourceClaim, none, "ResourceClaim", "resource.k8s.io/v1", "resourceclaims", true,
            "pods with ResourceClaims stay pending", Feature::devices)

#undef TROUPE_KIND
#undef TROUPE_DIALECT
