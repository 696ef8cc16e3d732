apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: serve
  annotations: {scheduling.volcano.sh/queue-name: default}
spec:
  replicas: 1
  leaderWorkerTemplate:
    size: 2
    workerTemplate:
      spec:
        schedulerName: volcano
        containers:
          - {name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
