apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: train}
spec:
  headGroupSpec:
    template: &pod
      metadata:
        labels: {troupe/gang: "2"}
      spec:
        schedulerName: troupe
        containers:
          - {name: ray, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
  workerGroupSpecs:
    - {groupName: gpu, replicas: 1, minReplicas: 1, maxReplicas: 1, template: *pod}
