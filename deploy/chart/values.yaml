image:
  # Build deploy/Dockerfile, and push it where your nodes can pull.
  repository: troupe
  # Default: the chart's appVersion.
  tag: ""
  pullSecrets: []

# One leads, and the others stand by.
replicas: 2

# The fields of a KubeSchedulerConfiguration. Changes to profiles and extenders apply without a restart.
# Unless leaderElection names a Lease, it is kube-scheduler's if a profile is `default-scheduler`, and else the release's.
config:
  clientConnection: {qps: 1000, burst: 2000}
  profiles:
    - schedulerName: troupe

# Each adds the permissions that it needs, and works while its CRDs are installed.
features:
  queues: true
  quota: true
  federation: false
  heartbeat: false

# It must exist if federation is on.
federationNamespace: kube-federation-system

# Who may reach troupe with `kubectl troupe`. Each user then sees what their own rights allow.
pluginGroups: ["system:authenticated"]

# A Secret with the key `token`, which may use all of the API. Kubernetes users need none.
apiTokenSecret: ""
# A Secret with tls.crt and tls.key, to serve HTTPS. Without one, users' tokens cross the pod network in the clear.
apiTlsSecret: ""

workers:
  replicas: 0
  # A Secret with tls.crt, tls.key and ca.crt, from a CA that signs nothing else. Workers need it.
  tlsSecret: ""
  # The DNS name that tls.crt is for. Schedulers and workers accept no other.
  tlsName: troupe

monitoring:
  # A PodMonitor and a PrometheusRule, which need the Prometheus operator.
  prometheus: false
  # A ConfigMap for Grafana's dashboard sidecar.
  dashboard: false

extraArgs: []
resources:
  requests: {cpu: 200m, memory: 384Mi}
priorityClassName: system-cluster-critical
nodeSelector: {}
tolerations: []
