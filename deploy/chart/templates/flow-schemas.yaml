{{- /* As for kube-scheduler, Lease calls have a priority level of their own, so that binds cannot starve a renewal. */}}
{{- $levels := dict
  "leader-election" (dict "precedence" 200 "group" "coordination.k8s.io" "resource" "leases")
  "workload-high" (dict "precedence" 800 "group" "*" "resource" "*") }}
{{- range $level, $match := $levels }}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: {{ $.Release.Namespace }}-{{ $.Release.Name }}-{{ $level }}
  labels:
    {{- include "troupe.labels" $ | nindent 4 }}
spec:
  priorityLevelConfiguration: {name: {{ $level }}}
  matchingPrecedence: {{ $match.precedence }}
  distinguisherMethod: {type: ByUser}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {namespace: {{ $.Release.Namespace | quote }}, name: {{ $.Release.Name }}-scheduler}
      resourceRules:
        - apiGroups: [{{ $match.group | quote }}]
          resources: [{{ $match.resource | quote }}]
          verbs: ["*"]
          namespaces: ["*"]
          clusterScope: true
{{- end }}
