# Two teams share twelve GPUs, two to one.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Node, metadata: {name: gpu-1}, status: {allocatable: {pods: 110, nvidia.com/gpu: 4}}}
  - {apiVersion: v1, kind: Node, metadata: {name: gpu-2}, status: {allocatable: {pods: 110, nvidia.com/gpu: 4}}}
  - {apiVersion: v1, kind: Node, metadata: {name: gpu-3}, status: {allocatable: {pods: 110, nvidia.com/gpu: 4}}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: research}
spec: {weight: 2}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: product}
spec:
  weight: 1
  capability: {nvidia.com/gpu: 4}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: pretrain}
spec: {minMember: 2, queue: research}
---
apiVersion: batch/v1
kind: Job
metadata: {name: pretrain}
spec:
  parallelism: 2
  template:
    metadata:
      annotations: {scheduling.k8s.io/group-name: pretrain}
    spec:
      restartPolicy: Never
      containers:
        - {name: worker, image: trainer:4, resources: {limits: {nvidia.com/gpu: 3}}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: tune}
spec: {minMember: 2, queue: product}
---
apiVersion: batch/v1
kind: Job
metadata: {name: tune}
spec:
  parallelism: 2
  template:
    metadata:
      annotations: {scheduling.k8s.io/group-name: tune}
    spec:
      restartPolicy: Never
      containers:
        - {name: worker, image: trainer:4, resources: {limits: {nvidia.com/gpu: 2}}}
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata: {name: evaluate}
spec: {minMember: 2, queue: product}
---
apiVersion: batch/v1
kind: Job
metadata: {name: evaluate}
spec:
  parallelism: 2
  template:
    metadata:
      annotations: {scheduling.k8s.io/group-name: evaluate}
    spec:
      restartPolicy: Never
      containers:
        - {name: worker, image: trainer:4, resources: {limits: {nvidia.com/gpu: 1}}}
