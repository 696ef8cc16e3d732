{{- $features := .Values.features }}
{{- $name := printf "%s:%s" .Release.Namespace .Release.Name }}
{{- $scheduler := dict "kind" "ServiceAccount" "name" (print .Release.Name "-scheduler") "namespace" .Release.Namespace }}
{{- $election := include "troupe.election" . | fromJson }}
{{- $worker := merge (dict "name" (print .Release.Name "-worker")) $scheduler }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $scheduler.name }}
  {{- include "troupe.metadata" . | nindent 2 }}

{{- template "troupe.role" dict "root" . "name" $name "subjects" (list $scheduler) }}
  - apiGroups: [""]
    resources: [nodes, namespaces, services, replicationcontrollers]
    verbs: [list, watch]
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch, delete]}
  - {apiGroups: [""], resources: [pods/binding], verbs: [create]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  - {apiGroups: [""], resources: [persistentvolumes, persistentvolumeclaims], verbs: [list, watch, patch]}
  - {apiGroups: [apps], resources: [replicasets, statefulsets], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
    verbs: [list, watch]
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices, devicetaintrules], verbs: [list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims/status, resourceclaims/binding], verbs: [update, patch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [list]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list, watch]}
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  {{- if $features.queues }}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, list, watch, patch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues/status], verbs: [patch]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [list, watch, patch]}
  - apiGroups: [scheduling.x-k8s.io, scheduling.k8s.io, scheduling.run.ai, scheduling.godel.kubewharf.io]
    resources: [podgroups]
    verbs: [list, watch]
  - apiGroups: [scheduling.x-k8s.io, scheduling.k8s.io, scheduling.run.ai, scheduling.godel.kubewharf.io]
    resources: [podgroups/status]
    verbs: [patch]
  - {apiGroups: [scheduling.k8s.io], resources: [compositepodgroups, workloads], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [compositepodgroups/status], verbs: [patch]}
  - {apiGroups: [scheduling.sigs.k8s.io], resources: [podgroups], verbs: [list, watch, patch]}
  - {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [list, watch]}
  - {apiGroups: [topology.volcano.sh], resources: [hypernodes], verbs: [list, watch]}
  - {apiGroups: [kueue.x-k8s.io, kai.scheduler], resources: [topologies], verbs: [list, watch]}
  - {apiGroups: [scheduling.koordinator.sh], resources: [clusternetworktopologies], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch]}
  - {apiGroups: [bus.volcano.sh], resources: [commands], verbs: [list, watch, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [volcano], verbs: [list]}
  {{- end }}
  {{- if $features.quota }}
  - {apiGroups: [scheduling.sigs.k8s.io], resources: [elasticquotas], verbs: [list, watch, create, patch]}
  - {apiGroups: [quota.koordinator.sh], resources: [elasticquotaprofiles], verbs: [list, watch, patch]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [koord-scheduler], verbs: [list]}
  {{- end }}
  {{- if $features.federation }}
  - {apiGroups: [types.kubefed.io], resources: ["*"], verbs: [get, list, watch, update, patch]}
  - {apiGroups: [scheduling.kubefed.io], resources: [replicaschedulingpreferences], verbs: [list, watch]}
  {{- end }}

{{- template "troupe.role" dict "root" . "name" $name "namespace" $election.resourceNamespace "subjects" (list $scheduler) }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $election.resourceName | quote }}], verbs: [get, update]}

{{- if $features.federation }}
{{- template "troupe.role" dict "root" . "name" (print $name ":federation") "namespace" .Values.federationNamespace "subjects" (list $scheduler) }}
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch]}
  - {apiGroups: [core.kubefed.io], resources: [kubefedclusters], verbs: [list, watch]}
  - {apiGroups: [core.kubefed.io], resources: [federatedtypeconfigs], verbs: [list, watch, patch]}
  - {apiGroups: [core.kubefed.io], resources: [kubefedclusters/status, federatedtypeconfigs/status], verbs: [patch]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kubefed-controller-manager], verbs: [get]}
{{- end }}

{{- if $features.heartbeat }}
{{- template "troupe.role" dict "root" . "name" (print $name ":heartbeat") "subjects" (list $scheduler $worker) }}
  - {apiGroups: [scheduling.godel.kubewharf.io], resources: [schedulers], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [scheduling.godel.kubewharf.io], resources: [schedulers/status], verbs: [patch]}
{{- end }}
