apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
leaderElection: {leaseDuration: 1m30s, renewDeadline: 10s}
clientConnection: {qps: 100.5, burst: 200}
profiles:
  - schedulerName: packer
    plugins:
      score: {disabled: [{name: "*"}], enabled: [{name: NodeResourcesFit, weight: 5}]}
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: RequestedToCapacityRatio
            resources: [{name: cpu, weight: 2}]
            requestedToCapacityRatio: {shape: [{utilization: 0, score: 0}, {utilization: 100, score: 10}]}
      - name: PodTopologySpread
        args:
          defaultingType: List
          defaultConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
      - name: ElasticQuota
        args: {delayEvictTime: 5s, defaultQuotaGroupMax: {cpu: 8}}
extenders:
  - {urlPrefix: "http://127.0.0.1:8888", filterVerb: filter, httpTimeout: 5s, managedResources: [{name: a.io/b}]}
