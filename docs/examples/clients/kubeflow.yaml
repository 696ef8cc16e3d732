apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: train}
spec:
  pytorchReplicaSpecs:
    Master:
      template: &pod
        metadata:
          labels: {troupe/gang: "2"}
        spec:
          schedulerName: troupe
          containers:
            - {name: pytorch, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
    Worker:
      replicas: 1
      template: *pod
