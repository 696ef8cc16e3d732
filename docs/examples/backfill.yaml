# Two nodes of eight GPUs. A job runs on one of them, and a gang that needs both has waited for an hour.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: v1
kind: Node
metadata: {name: gpu-2}
status:
  allocatable: {cpu: 64, memory: 512Gi, nvidia.com/gpu: 8, pods: 110}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: default}
---
apiVersion: v1
kind: Pod
metadata: {name: train, creationTimestamp: "2025-06-02T08:00:00Z"}
spec:
  nodeName: gpu-1
  activeDeadlineSeconds: 14400
  containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 8}}}]
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: pretrain
  creationTimestamp: "2025-06-02T08:00:00Z"
  annotations: {troupe/time-limit: 6h}
spec: {minMember: 2}
---
apiVersion: batch/v1
kind: Job
metadata: {name: pretrain, creationTimestamp: "2025-06-02T08:00:00Z"}
spec:
  parallelism: 2
  template:
    metadata:
      annotations: {scheduling.k8s.io/group-name: pretrain}
    spec:
      containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 8}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: sweep
  creationTimestamp: "2025-06-02T09:00:00Z"
  annotations: {troupe/time-limit: 12h}
spec:
  containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 4}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: evaluate
  creationTimestamp: "2025-06-02T09:00:00Z"
  annotations: {troupe/time-limit: 1h}
spec:
  containers: [{name: main, image: trainer, resources: {limits: {nvidia.com/gpu: 4}}}]
