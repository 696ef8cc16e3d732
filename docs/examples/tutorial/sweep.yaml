# Three independent pods of four GPUs, in the queue research.
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  podFailurePolicy:
    rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]
  template:
    metadata:
      annotations:
        scheduling.volcano.sh/queue-name: research
    spec:
      schedulerName: troupe
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/train:1
          resources:
            limits: {nvidia.com/gpu: 4}
