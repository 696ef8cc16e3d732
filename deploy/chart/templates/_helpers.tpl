{{- define "troupe.labels" -}}
app.kubernetes.io/name: troupe
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "troupe.metadata" -}}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "troupe.labels" . | nindent 2 }}
{{- end }}

{{- /* The selector and the pod template. It takes root, component, args, and mounts: volumes by name. */ -}}
{{- define "troupe.pods" -}}
{{- $values := .root.Values -}}
{{- $labels := merge (dict "app.kubernetes.io/component" .component) (include "troupe.labels" .root | fromYaml) -}}
{{- $args := concat .args (list "--listen=0.0.0.0:10260" (printf "--heartbeat=%s" (ternary "auto" "off" $values.features.heartbeat))) -}}
{{- $mounts := .mounts -}}
{{- if $values.workers.replicas -}}
{{- $_ := set $mounts "tls" (dict "secret" (dict "secretName" (required "workers need workers.tlsSecret" $values.workers.tlsSecret))) -}}
{{- $args = concat $args (list "--cluster-cert-file=/etc/troupe/tls/tls.crt" "--cluster-key-file=/etc/troupe/tls/tls.key" "--cluster-ca-file=/etc/troupe/tls/ca.crt") -}}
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
          httpGet: {path: /livez, port: http}
        readinessProbe:
          httpGet: {path: /readyz, port: http}
        resources: {{ toJson $values.resources }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
          {{- range $name, $_ := $mounts }}
          - {name: {{ $name }}, mountPath: /etc/troupe/{{ $name }}, readOnly: true}
          {{- end }}
    volumes:
      {{- range $name, $source := $mounts }}
      - {{ toJson (merge (dict "name" $name) $source) }}
      {{- end }}
{{- end }}
