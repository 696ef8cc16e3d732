{{- define "troupe.labels" -}}
app.kubernetes.io/name: troupe
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "troupe.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "troupe.labels" . | nindent 2 }}
{{- end }}

{{- /* config.leaderElection, with its Lease filled in. Whoever takes kube-scheduler's pods must share its Lease. */ -}}
{{- define "troupe.election" -}}
{{- $names := list (regexFind "default-scheduler" (join " " .Values.extraArgs)) -}}
{{- range default (list dict) .Values.config.profiles -}}
{{- $names = append $names (default "default-scheduler" .schedulerName) -}}
{{- end -}}
{{- $lease := dict "resourceNamespace" .Release.Namespace "resourceName" .Release.Name -}}
{{- if has "default-scheduler" $names -}}
{{- $lease = dict "resourceNamespace" "kube-system" "resourceName" "kube-scheduler" -}}
{{- end -}}
{{- $election := mergeOverwrite $lease (default dict .Values.config.leaderElection) -}}
{{- if and (eq (toString $election.leaderElect) "false") (gt (int .Values.replicas) 1) -}}
{{- fail "config.leaderElection.leaderElect is false, so replicas must be 1" -}}
{{- end -}}
{{- toJson $election -}}
{{- end }}

{{- /* The selector and the pod template. It takes root, component, args, and mounts: volumes by name. */ -}}
{{- define "troupe.pods" -}}
{{- $values := .root.Values -}}
{{- $labels := merge (dict "app.kubernetes.io/component" .component) (include "troupe.labels" .root | fromYaml) -}}
{{- $args := concat .args (list "--listen=:10260" (printf "--heartbeat=%s" (ternary "auto" "off" $values.features.heartbeat))) -}}
{{- $mounts := .mounts -}}
{{- $scheme := empty $values.apiTlsSecret | ternary "HTTP" "HTTPS" -}}
{{- with $values.apiTlsSecret -}}
{{- $_ := set $mounts "api-tls" (dict "secret" (dict "secretName" .)) -}}
{{- $args = concat $args (list "--tls-cert-file=/etc/troupe/api-tls/tls.crt" "--tls-private-key-file=/etc/troupe/api-tls/tls.key") -}}
{{- end -}}
{{- if $values.workers.replicas -}}
{{- $_ := set $mounts "tls" (dict "secret" (dict "secretName" (required "workers need workers.tlsSecret" $values.workers.tlsSecret))) -}}
{{- $args = concat $args (list "--cluster-cert-file=/etc/troupe/tls/tls.crt" "--cluster-key-file=/etc/troupe/tls/tls.key" "--cluster-ca-file=/etc/troupe/tls/ca.crt" (print "--cluster-peer-name=" $values.workers.tlsName)) -}}
{{- end -}}
selector:
  matchLabels: {{ toJson $labels }}
template:
  metadata:
    labels: {{ toJson $labels }}
  spec:
    serviceAccountName: {{ .root.Release.Name }}-{{ .component }}
    automountServiceAccountToken: {{ or (eq .component "scheduler") $values.features.heartbeat }}
    priorityClassName: {{ $values.priorityClassName | quote }}
    imagePullSecrets: {{ toJson $values.image.pullSecrets }}
    nodeSelector: {{ toJson $values.nodeSelector }}
    tolerations: {{ toJson $values.tolerations }}
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {{ toJson $labels }}
    securityContext:
      runAsNonRoot: true
      seccompProfile: {type: RuntimeDefault}
    containers:
      - name: troupe
        image: {{ printf "%s:%s" $values.image.repository (default .root.Chart.AppVersion $values.image.tag | toString) | quote }}
        args: {{ toJson $args }}
        ports:
          - {name: http, containerPort: 10260}
        livenessProbe:
          httpGet: {path: /livez, port: http, scheme: {{ $scheme }}}
        readinessProbe:
          httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
        resources: {{ toJson $values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
          - {name: tmp, mountPath: /tmp}
          {{- range $name, $_ := $mounts }}
          - {name: {{ $name }}, mountPath: /etc/troupe/{{ $name }}, readOnly: true}
          {{- end }}
    volumes:
      # An export is written here before it is sent.
      - {name: tmp, emptyDir: {}}
      {{- range $name, $source := $mounts }}
      - {{ toJson (merge (dict "name" $name) $source) }}
      {{- end }}
{{- end }}

{{- /* It takes root, name, subjects, and a namespace unless the role is for the whole cluster. */}}
{{- define "troupe.role" }}
{{- $kind := ternary "Role" "ClusterRole" (hasKey . "namespace") }}
{{- $metadata := merge (pick . "name" "namespace") (dict "labels" (include "troupe.labels" .root | fromYaml)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name | quote }}}
subjects: {{ toJson .subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules:
{{- end }}
