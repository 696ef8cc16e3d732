{{- if .Values.monitoring.prometheus }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ .Release.Name }}
  {{- include "troupe.metadata" . | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  podMetricsEndpoints:
    - port: http
      {{- if .Values.apiTlsSecret }}
      # Pods are scraped by their addresses, which no certificate names.
      scheme: https
      tlsConfig: {insecureSkipVerify: true}
      {{- end }}
  selector:
    matchLabels:
      {{- include "troupe.labels" . | nindent 6 }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  {{- include "troupe.metadata" . | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  {{- include "troupe.metadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  troupe.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
