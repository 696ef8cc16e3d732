apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-1, labels: {example.com/block: east, example.com/rack: r1}}
    status: &gpus {allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8, pods: 110}}
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-2, labels: {example.com/block: east, example.com/rack: r1}}
    status: *gpus
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-3, labels: {example.com/block: east, example.com/rack: r1}}
    status: *gpus
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-4, labels: {example.com/block: east, example.com/rack: r2}}
    status: *gpus
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-5, labels: {example.com/block: east, example.com/rack: r2}}
    status: *gpus
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-6, labels: {example.com/block: east, example.com/rack: r3}}
    status: *gpus
  - apiVersion: v1
    kind: Node
    metadata: {name: gpu-7, labels: {example.com/block: east, example.com/rack: r3}}
    status: *gpus
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: Topology
    metadata: {name: fabric}
    spec:
      levels: [{nodeLabel: example.com/block}, {nodeLabel: example.com/rack}]
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: small}
    spec:
      completionMode: Indexed
      completions: 2
      parallelism: 2
      template:
        metadata:
          annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
        spec: &pod
          schedulerName: troupe
          restartPolicy: Never
          containers: [{name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}]
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: wide}
    spec:
      completionMode: Indexed
      completions: 4
      parallelism: 4
      template:
        metadata:
          annotations: {kueue.x-k8s.io/podset-required-topology: example.com/rack}
        spec: *pod
