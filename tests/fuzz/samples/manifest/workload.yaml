apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, creationTimestamp: "2025-01-01T00:00:00Z"}
spec:
  replicas: 2
  selector: {matchLabels: &labels {app: db}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]
  template:
    metadata:
      labels: {<<: *labels, tier: !!str 1}
      annotations:
        note: |
          two
          lines
    spec:
      tolerations: [{key: gpu, operator: Exists, effect: NoSchedule}]
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
      containers:
        - {name: db, image: db, ports: [{containerPort: 0x50, hostPort: 80}], resources: {limits: {cpu: 1.5}}}
