{{- if .Values.workers.replicas }}
{{- $addresses := list }}
{{- range until (int .Values.replicas) }}
{{- $addresses = append $addresses (printf "%s-%d.%s:10261" $.Release.Name . $.Release.Name) }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-worker
  {{- include "troupe.metadata" . | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-worker
  {{- include "troupe.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.workers.replicas }}
  {{- include "troupe.pods" (dict "root" . "component" "worker" "args" (list "worker" (print "--join=" (join "," $addresses))) "mounts" dict) | nindent 2 }}
---
# Only workers may reach the cluster port.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
  {{- include "troupe.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "troupe.labels" . | nindent 6 }}
  ingress:
    - ports: [{port: 10260}]
    - ports: [{port: 10261}]
      from:
        - podSelector:
            matchLabels:
              {{- include "troupe.labels" . | nindent 14 }}
{{- end }}
