{{- $name := printf "%s:%s:users" .Release.Namespace .Release.Name }}
{{- $pods := list }}
{{- $proxied := list }}
{{- range until (int .Values.replicas) }}
{{- $pod := printf "%s-%d" $.Release.Name . }}
{{- $pods = append $pods $pod }}
{{- $proxied = append $proxied (printf "%s%s:10260" (empty $.Values.apiTlsSecret | ternary "" "https:") $pod) }}
{{- end }}
{{- $subjects := list }}
{{- range .Values.pluginGroups }}
{{- $subjects = append $subjects (dict "apiGroup" "rbac.authorization.k8s.io" "kind" "Group" "name" .) }}
{{- end }}
# `kubectl troupe` looks for the leader among these pods. Users may not read the Lease, which holds a posted config.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ printf "%s.%s" .Release.Namespace .Release.Name | quote }}
  namespace: kube-public
  labels:
    {{- include "troupe.labels" . | nindent 4 }}
data:
  namespace: {{ .Release.Namespace | quote }}
  pods: {{ join "," $pods | quote }}
  port: "10260"
  scheme: {{ empty .Values.apiTlsSecret | ternary "http" "https" }}

{{- /* A rule with no resourceNames would allow every pod. */}}
{{- if and $subjects $proxied }}
{{- template "troupe.role" dict "root" . "name" (print $name ":discovery") "namespace" "kube-public" "subjects" $subjects }}
  - {apiGroups: [""], resources: [configmaps], verbs: [list]}

{{- template "troupe.role" dict "root" . "name" $name "namespace" .Release.Namespace "subjects" $subjects }}
  # One port, behind which troupe checks each user's own rights. POST and PUT are for the config.
  - {apiGroups: [""], resources: [pods/proxy], resourceNames: {{ toJson $proxied }}, verbs: [get, create, update]}
{{- end }}
