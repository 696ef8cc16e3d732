apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  # An eviction then does not count as a failure.
  podFailurePolicy:
    rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]
  template:
    metadata:
      labels: {troupe/gang: "true"}
    spec:
      schedulerName: troupe
      restartPolicy: Never
      containers:
        - {name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
