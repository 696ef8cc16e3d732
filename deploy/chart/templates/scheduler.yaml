{{- $controllers := list "*" }}
{{- range list "queues" "quota" "federation" }}
{{- if not (get $.Values.features .) }}{{ $controllers = append $controllers (print "-" .) }}{{ end }}
{{- end }}
{{- $args := list "run" "--config=/etc/troupe/config/config.yaml" (print "--controllers=" (join "," $controllers)) }}
{{- $args = append $args (print "--federation-namespace=" .Values.federationNamespace) }}
{{- $mounts := dict "config" (dict "configMap" (dict "name" .Release.Name)) }}
{{- if .Values.workers.replicas }}{{ $args = append $args "--cluster-listen=:10261" }}{{ end }}
{{- with .Values.apiTokenSecret }}
{{- $args = append $args "--token-file=/etc/troupe/api/token" }}
{{- $_ := set $mounts "api" (dict "secret" (dict "secretName" .)) }}
{{- end }}
{{- $config := omit .Values.config "apiVersion" "kind" }}
{{- $_ := set $config "leaderElection" (include "troupe.election" . | fromJson) }}
{{- /* A config copied from kube-scheduler names a file that only the control plane has. */}}
{{- $_ := set $config "clientConnection" (omit (default dict $config.clientConnection) "kubeconfig") }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  {{- include "troupe.metadata" . | nindent 2 }}
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    {{- toYaml $config | nindent 4 }}
---
# Workers join each replica by its name, which a Deployment would not keep.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  {{- include "troupe.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ .Release.Name }}
  podManagementPolicy: Parallel
  {{- include "troupe.pods" (dict "root" . "component" "scheduler" "args" (concat $args .Values.extraArgs) "mounts" $mounts) | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  {{- include "troupe.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "troupe.labels" . | nindent 4 }}
    app.kubernetes.io/component: scheduler
  ports:
    - {name: http, port: 10260}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
  {{- include "troupe.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "troupe.labels" . | nindent 6 }}
      app.kubernetes.io/component: scheduler
