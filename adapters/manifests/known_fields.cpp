#include "adapters/manifests/known_fields.hpp"

#include <array>

namespace troupe {
namespace {

constexpr std::string_view header = "apiVersion kind status";

constexpr auto table = std::to_array<KnownFields>({
    {"List", "items", "apiVersion kind metadata"},
    {"Metadata",
     "name generateName namespace uid labels creationTimestamp deletionTimestamp ownerReferences:Owner annotations",
     "finalizers generation managedFields resourceVersion selfLink deletionGracePeriodSeconds"},
    {"Owner", "kind name controller", "apiVersion uid blockOwnerDeletion"},
    {"Selector", "matchLabels matchExpressions:Requirement", ""},
    {"Requirement", "key operator values", ""},

    {"Node", "metadata:Metadata spec:NodeSpec status:NodeStatus", "apiVersion kind"},
    {"NodeSpec", "taints:Taint unschedulable", "podCIDR podCIDRs providerID configSource externalID"},
    {"Taint", "key value effect", "timeAdded"},
    {"NodeStatus", "allocatable capacity images:Image declaredFeatures",
     "phase conditions addresses daemonEndpoints nodeInfo volumesInUse volumesAttached config runtimeHandlers "
     "features"},
    {"Image", "names sizeBytes", ""},

    {"Pod", "metadata:Metadata spec:PodSpec status:PodStatus", "apiVersion kind"},
    {"PodSpec",
     "containers:Container initContainers:Container nodeSelector nodeName affinity:Affinity tolerations:Toleration "
     "schedulerName priority priorityClassName preemptionPolicy runtimeClassName overhead hostNetwork "
     "resources:Resources topologySpreadConstraints:Spread schedulingGates resourceClaims:PodClaim volumes:Volume "
     "terminationGracePeriodSeconds schedulingGroup workloadRef",
     "ephemeralContainers restartPolicy activeDeadlineSeconds dnsPolicy dnsConfig "
     "serviceAccountName serviceAccount automountServiceAccountToken hostPID hostIPC hostUsers shareProcessNamespace "
     "securityContext imagePullSecrets hostname hostnameOverride subdomain hostAliases readinessGates "
     "enableServiceLinks setHostnameAsFQDN os"},
    {"Container", "name image resources:Resources ports:Port restartPolicy",
     "command args workingDir envFrom env resizePolicy restartPolicyRules volumeMounts volumeDevices livenessProbe "
     "readinessProbe startupProbe lifecycle terminationMessagePath terminationMessagePolicy imagePullPolicy "
     "securityContext stdin stdinOnce tty"},
    {"Resources", "requests limits", "claims"},
    {"Port", "hostPort containerPort protocol hostIP", "name"},
    {"Toleration", "key operator value effect", "tolerationSeconds"},
    {"Affinity", "nodeAffinity:NodeAffinity podAffinity:PodAffinity podAntiAffinity:PodAffinity", ""},
    {"NodeAffinity",
     "requiredDuringSchedulingIgnoredDuringExecution:NodeSelector "
     "preferredDuringSchedulingIgnoredDuringExecution:NodePreference",
     ""},
    {"NodeSelector", "nodeSelectorTerms:NodeTerm", ""},
    {"NodeTerm", "matchExpressions:Requirement matchFields:Requirement", ""},
    {"NodePreference", "weight preference:NodeTerm", ""},
    {"PodAffinity",
     "requiredDuringSchedulingIgnoredDuringExecution:PodTerm "
     "preferredDuringSchedulingIgnoredDuringExecution:PodPreference",
     ""},
    {"PodTerm",
     "labelSelector:Selector namespaces namespaceSelector:Selector topologyKey matchLabelKeys mismatchLabelKeys", ""},
    {"PodPreference", "weight podAffinityTerm:PodTerm", ""},
    {"Spread",
     "maxSkew topologyKey whenUnsatisfiable labelSelector:Selector minDomains nodeAffinityPolicy nodeTaintsPolicy "
     "matchLabelKeys",
     ""},
    {"Volume",
     "name persistentVolumeClaim:ClaimUse ephemeral:Ephemeral awsElasticBlockStore gcePersistentDisk azureDisk "
     "azureFile "
     "cinder portworxVolume vsphereVolume iscsi rbd",
     "hostPath emptyDir gitRepo secret nfs glusterfs flexVolume cephfs flocker downwardAPI fc configMap quobyte "
     "photonPersistentDisk projected scaleIO storageos csi image"},
    {"PodClaim", "name resourceClaimName resourceClaimTemplateName", ""},
    {"ClaimUse", "claimName", "readOnly"},
    {"PodStatus",
     "phase conditions containerStatuses initContainerStatuses nominatedNodeName startTime resources "
     "allocatedResources resourceClaimStatuses",
     "observedGeneration message reason hostIP hostIPs podIP podIPs qosClass ephemeralContainerStatuses resize "
     "extendedResourceClaimStatus"},

    {"Ephemeral", "volumeClaimTemplate:PersistentVolumeClaim", ""},
    {"Namespace", "metadata:Metadata", "apiVersion kind spec status"},
    {"Service", "metadata:Metadata spec:ServiceSpec", header},
    {"ServiceSpec", "selector",
     "ports clusterIP clusterIPs type externalIPs sessionAffinity loadBalancerIP loadBalancerSourceRanges externalName "
     "externalTrafficPolicy healthCheckNodePort publishNotReadyAddresses sessionAffinityConfig ipFamilies "
     "ipFamilyPolicy allocateLoadBalancerNodePorts loadBalancerClass internalTrafficPolicy trafficDistribution"},
    {"PodDisruptionBudget", "metadata:Metadata spec:BudgetSpec status:BudgetStatus", "apiVersion kind"},
    {"BudgetSpec", "selector:Selector", "minAvailable maxUnavailable unhealthyPodEvictionPolicy"},
    {"BudgetStatus", "disruptionsAllowed disruptedPods",
     "observedGeneration currentHealthy desiredHealthy expectedPods conditions"},
    {"PersistentVolumeClaim", "metadata:Metadata spec:ClaimSpec", header},
    {"ClaimSpec",
     "accessModes selector:Selector resources:Resources volumeName storageClassName volumeMode "
     "volumeAttributesClassName",
     "dataSource dataSourceRef"},
    {"PersistentVolume", "metadata:Metadata spec:VolumeSpec", header},
    {"VolumeSpec",
     "capacity accessModes claimRef storageClassName volumeMode volumeAttributesClassName nodeAffinity:VolumeAffinity "
     "csi",
     "persistentVolumeReclaimPolicy mountOptions gcePersistentDisk awsElasticBlockStore hostPath glusterfs nfs rbd "
     "iscsi cinder cephfs fc flocker flexVolume azureFile vsphereVolume quobyte azureDisk photonPersistentDisk "
     "portworxVolume scaleIO local storageos"},
    {"VolumeAffinity", "required:NodeSelector", ""},
    {"StorageClass", "metadata:Metadata provisioner volumeBindingMode allowedTopologies:TopologyTerm",
     "apiVersion kind parameters reclaimPolicy mountOptions allowVolumeExpansion"},
    {"TopologyTerm", "matchLabelExpressions:Requirement", ""},
    {"CSINode", "metadata:Metadata spec:CsiNodeSpec", header},
    {"CsiNodeSpec", "drivers:CsiNodeDriver", ""},
    {"CsiNodeDriver", "name allocatable topologyKeys", "nodeID"},
    {"CSIDriver", "metadata:Metadata spec:CsiDriverSpec", header},
    {"CsiDriverSpec", "storageCapacity preventPodSchedulingIfMissing",
     "attachRequired podInfoOnMount volumeLifecycleModes fsGroupPolicy tokenRequests requiresRepublish seLinuxMount "
     "nodeAllocatableUpdatePeriodSeconds"},
    {"CSIStorageCapacity", "metadata:Metadata nodeTopology:Selector storageClassName capacity maximumVolumeSize",
     header},
    {"VolumeAttachment", "metadata:Metadata spec:AttachmentSpec", header},
    {"AttachmentSpec", "attacher nodeName source", ""},
    {"Queue", "metadata:Metadata spec:QueueSpec", header},
    {"QueueSpec", "weight capability deserved guarantee:Guarantee reclaimable priority parent affinity:QueueAffinity",
     "extendClusters type dequeueStrategy"},
    {"QueueAffinity", "nodeGroupAffinity:NodeGroups nodeGroupAntiAffinity:NodeGroups", ""},
    {"NodeGroups", "requiredDuringSchedulingIgnoredDuringExecution preferredDuringSchedulingIgnoredDuringExecution",
     ""},
    {"Guarantee", "resource", ""},
    {"PodGroup", "metadata:Metadata spec:PodGroupSpec", header},
    {"PodGroupSpec",
     "minMember minTaskMember minResources queue priorityClassName networkTopology:NetworkTopology "
     "subGroupPolicy:SubGroupPolicy",
     "scheduleTimeoutSeconds"},
    {"SubGroupPolicy",
     "name subGroupSize minSubGroups labelSelector:Selector matchLabelKeys networkTopology:NetworkTopology", ""},
    {"PodGroup.scheduling.k8s.io", "metadata:Metadata spec:NativeGroupSpec", header},
    {"CompositePodGroup", "metadata:Metadata spec:NativeGroupSpec", header},
    {"NativeGroupSpec",
     "schedulingPolicy:SchedulingPolicy schedulingConstraints disruptionMode priorityClassName priority "
     "preemptionPolicy parentCompositePodGroupName resourceClaims",
     "workloadRef podGroupTemplateRef"},
    {"SchedulingPolicy", "basic gang:GangPolicy", ""},
    {"GangPolicy", "minCount minGroupCount", ""},
    {"PodGroup.scheduling.run.ai", "metadata:Metadata spec:KaiGroupSpec", header},
    {"KaiGroupSpec",
     "minMember minSubGroup queue priorityClassName preemptibility subGroups:KaiSubGroup "
     "topologyConstraint:KaiTopology",
     "markUnschedulable preemptionDelay schedulingBackoff stalenessGracePeriod parallelism completions backoffLimit"},
    {"KaiSubGroup", "name parent minMember minSubGroup topologyConstraint:KaiTopology", ""},
    {"PodGroup.scheduling.godel.kubewharf.io", "metadata:Metadata spec:GodelGroupSpec", header},
    {"GodelGroupSpec", "minMember priorityClassName affinity", "application scheduleTimeoutSeconds"},
    {"NetworkTopology", "mode highestTierAllowed highestTierName", ""},
    {"KaiTopology", "topology requiredTopologyLevel preferredTopologyLevel", ""},
    {"HyperNode", "metadata:Metadata spec:HyperNodeSpec", header},
    {"HyperNodeSpec", "tier tierName members:HyperNodeMember", ""},
    {"HyperNodeMember", "type selector:MemberSelector", ""},
    {"MemberSelector", "exactMatch regexMatch labelMatch:Selector", ""},
    {"Topology", "metadata:Metadata spec:TopologySpec", header},
    {"TopologySpec", "levels:TopologyLevel", ""},
    {"TopologyLevel", "nodeLabel alias", ""},
    {"ClusterNetworkTopology", "metadata:Metadata spec:ClusterTopologySpec", header},
    {"ClusterTopologySpec", "networkTopologySpec:TopologyLayer", ""},
    {"TopologyLayer", "topologyLayer parentTopologyLayer labelKey", ""},
    {"Command", "metadata:Metadata action target", "apiVersion kind reason message"},
    {"ElasticQuota", "metadata:Metadata spec:QuotaSpec", header},
    {"QuotaSpec", "min max", ""},
    {"ElasticQuotaProfile", "metadata:Metadata spec:QuotaProfileSpec", header},
    {"QuotaProfileSpec", "quotaName quotaLabels resourceRatio nodeSelector:Selector", ""},

    {"DeviceClass", "metadata:Metadata spec:DeviceClassSpec", header},
    {"DeviceClassSpec", "selectors:DeviceSelector config:DeviceConfig extendedResourceName", ""},
    {"DeviceSelector", "cel:CelSelector", ""},
    {"CelSelector", "expression", ""},
    {"DeviceConfig", "requests opaque", ""},
    {"ResourceSlice", "metadata:Metadata spec:SliceSpec", header},
    {"SliceSpec",
     "driver pool:Pool nodeName nodeSelector:NodeSelector allNodes perDeviceNodeSelection devices:Device "
     "sharedCounters:CounterSet",
     ""},
    {"Pool", "name generation resourceSliceCount", ""},
    {"Device",
     "name attributes capacity:DeviceCapacities consumesCounters:CounterUse nodeName nodeSelector:NodeSelector "
     "allNodes taints:Taint bindsToNode bindingConditions bindingFailureConditions allowMultipleAllocations",
     ""},
    {"DeviceCapacities", "*:DeviceCapacity", ""},
    {"DeviceCapacity", "value requestPolicy:RequestPolicy", ""},
    {"RequestPolicy", "default validValues validRange:ValidRange", ""},
    {"ValidRange", "min max step", ""},
    {"CounterSet", "name counters", ""},
    {"CounterUse", "counterSet counters", ""},
    {"DeviceTaintRule", "metadata:Metadata spec:TaintRuleSpec", header},
    {"TaintRuleSpec", "deviceSelector:TaintSelector taint:Taint", ""},
    {"TaintSelector", "driver pool device", ""},
    {"ResourceClaimTemplate", "metadata:Metadata spec:ResourceClaim", header},
    {"ResourceClaim", "metadata:Metadata spec:ResourceClaimSpec status:ResourceClaimStatus", "apiVersion kind"},
    {"ResourceClaimSpec", "devices:DeviceClaim", ""},
    {"DeviceClaim", "requests:DeviceRequest constraints:DeviceConstraint config:DeviceConfig", ""},
    {"DeviceRequest", "name exactly:DeviceEntry firstAvailable:DeviceEntry", ""},
    {"DeviceEntry",
     "name deviceClassName selectors:DeviceSelector allocationMode count adminAccess tolerations:Toleration "
     "capacity:CapacityRequests",
     ""},
    {"CapacityRequests", "requests", ""},
    {"DeviceConstraint", "requests matchAttribute distinctAttribute", ""},
    {"ResourceClaimStatus", "allocation:Allocation reservedFor:Consumer devices", ""},
    {"Allocation", "devices:AllocatedDevices nodeSelector:NodeSelector", "allocationTimestamp"},
    {"AllocatedDevices", "results:DeviceResult", "config"},
    {"DeviceResult",
     "request driver pool device adminAccess shareID consumedCapacity bindingConditions bindingFailureConditions",
     "tolerations"},
    {"Consumer", "apiGroup resource name uid", ""},

    {"Template", "metadata:Metadata spec:PodSpec", ""},
    {"Deployment", "metadata:Metadata spec:DeploymentSpec", header},
    {"DeploymentSpec", "replicas selector:Selector template:Template",
     "strategy minReadySeconds revisionHistoryLimit paused progressDeadlineSeconds"},
    {"ReplicaSet", "metadata:Metadata spec:ReplicaSetSpec", header},
    {"ReplicaSetSpec", "replicas selector:Selector template:Template", "minReadySeconds"},
    {"ReplicationController", "metadata:Metadata spec:ControllerSpec", header},
    {"ControllerSpec", "replicas selector template:Template", "minReadySeconds"},
    {"StatefulSet", "metadata:Metadata spec:StatefulSetSpec", header},
    {"StatefulSetSpec",
     "replicas selector:Selector template:Template volumeClaimTemplates:PersistentVolumeClaim ordinals",
     "serviceName podManagementPolicy updateStrategy revisionHistoryLimit minReadySeconds "
     "persistentVolumeClaimRetentionPolicy"},
    {"DaemonSet", "metadata:Metadata spec:DaemonSetSpec", header},
    {"DaemonSetSpec", "selector:Selector template:Template", "updateStrategy minReadySeconds revisionHistoryLimit"},
    {"Job", "metadata:Metadata spec:JobSpec", header},
    {"JobSpec", "parallelism completions completionMode suspend selector:Selector template:Template scheduling",
     "activeDeadlineSeconds podFailurePolicy successPolicy backoffLimit backoffLimitPerIndex maxFailedIndexes "
     "manualSelector ttlSecondsAfterFinished podReplacementPolicy managedBy"},

    {"Job.batch.volcano.sh", "metadata:Metadata spec:VolcanoJobSpec", header},
    {"VolcanoJobSpec",
     "tasks:VolcanoTask minAvailable queue schedulerName priorityClassName networkTopology:NetworkTopology volumes",
     "policies plugins runningEstimate maxRetry ttlSecondsAfterFinished minSuccess"},
    {"VolcanoTask", "name replicas minAvailable template:Template partitionPolicy",
     "policies topologyPolicy maxRetry dependsOn"},
    {"JobSet", "metadata:Metadata spec:JobSetSpec", header},
    {"JobSetSpec", "replicatedJobs:ReplicatedJob suspend startupPolicy",
     "network successPolicy failurePolicy coordinator managedBy ttlSecondsAfterFinished volumeClaimPolicies"},
    {"ReplicatedJob", "name replicas template:JobTemplate dependsOn", "groupName"},
    {"JobTemplate", "metadata:Metadata spec:JobSpec", ""},
    {"PyTorchJob", "metadata:Metadata spec:KubeflowSpec", header},
    {"TFJob", "metadata:Metadata spec:KubeflowSpec", header},
    {"XGBoostJob", "metadata:Metadata spec:KubeflowSpec", header},
    {"PaddleJob", "metadata:Metadata spec:KubeflowSpec", header},
    {"JAXJob", "metadata:Metadata spec:KubeflowSpec", header},
    {"MXJob", "metadata:Metadata spec:KubeflowSpec", header},
    {"MPIJob", "metadata:Metadata spec:KubeflowSpec", header},
    {"KubeflowSpec",
     "runPolicy pytorchReplicaSpecs:ReplicaSpecs tfReplicaSpecs:ReplicaSpecs xgbReplicaSpecs:ReplicaSpecs "
     "paddleReplicaSpecs:ReplicaSpecs jaxReplicaSpecs:ReplicaSpecs mxReplicaSpecs:ReplicaSpecs "
     "mpiReplicaSpecs:ReplicaSpecs",
     "elasticPolicy nprocPerNode successPolicy enableDynamicWorker jobMode slotsPerWorker cleanPodPolicy mainContainer "
     "runLauncherAsWorker sshAuthMountPath launcherCreationPolicy mpiImplementation"},
    {"ReplicaSpecs", "*:ReplicaSpec", ""},
    {"ReplicaSpec", "replicas template:Template", "restartPolicy"},
    {"RayCluster", "metadata:Metadata spec:RayClusterSpec", header},
    {"RayClusterSpec",
     "headGroupSpec:RayGroup workerGroupSpecs:RayGroup suspend enableInTreeAutoscaling autoscalerOptions", "*"},
    {"RayGroup", "groupName replicas minReplicas maxReplicas numOfHosts suspend template:Template",
     "serviceType headService enableIngress rayStartParams scaleStrategy idleTimeoutSeconds resources labels"},
    {"RayJob", "metadata:Metadata spec:RayJobSpec", header},
    {"RayService", "metadata:Metadata spec:RayJobSpec", header},
    {"RayJobSpec", "rayClusterSpec:RayClusterSpec rayClusterConfig:RayClusterSpec submitterPodTemplate:Template", "*"},
    {"LeaderWorkerSet", "metadata:Metadata spec:LeaderWorkerSetSpec", header},
    {"LeaderWorkerSetSpec", "replicas leaderWorkerTemplate:LeaderWorkerTemplate startupPolicy",
     "rolloutStrategy networkConfig"},
    {"LeaderWorkerTemplate",
     "size leaderTemplate:Template workerTemplate:Template volumeClaimTemplates:PersistentVolumeClaim",
     "restartPolicy subGroupPolicy persistentVolumeClaimRetentionPolicy"},
    {"TrainJob", "metadata:Metadata spec:TrainJobSpec", header},
    {"TrainJobSpec",
     "runtimeRef trainer:Trainer suspend runtimePatches podTemplateOverrides podSpecOverrides annotations",
     "initializer labels activeDeadlineSeconds managedBy"},
    {"Trainer", "image numNodes resourcesPerNode:Resources", "command args env numProcPerNode"},
    {"PriorityClass", "metadata:Metadata value globalDefault preemptionPolicy", "apiVersion kind description"},
    {"LimitRange", "metadata:Metadata spec:LimitRangeSpec", header},
    {"LimitRangeSpec", "limits:LimitRangeItem", ""},
    {"LimitRangeItem", "type max min default defaultRequest", "maxLimitRequestRatio"},
    {"RuntimeClass", "metadata:Metadata overhead:Overhead scheduling:RuntimeScheduling", "apiVersion kind handler"},
    {"Overhead", "podFixed", ""},
    {"RuntimeScheduling", "nodeSelector tolerations:Toleration", ""},
});

}  // namespace

std::span<const KnownFields> known_fields() { return table; }

}  // namespace troupe
