# As it is once Kueue has admitted it. Until then it has `suspend: true`, and no pods.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  labels: {kueue.x-k8s.io/queue-name: research}
spec:
  completions: 2
  parallelism: 2
  template:
    metadata:
      labels: {troupe/gang: "true"}
    spec:
      schedulerName: troupe
      restartPolicy: Never
      containers:
        - {name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
