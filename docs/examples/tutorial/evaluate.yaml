# One pod of four GPUs, in the queue product.
apiVersion: batch/v1
kind: Job
metadata:
  name: evaluate
spec:
  completionMode: Indexed
  completions: 1
  parallelism: 1
  podFailurePolicy:
    rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]
  template:
    metadata:
      annotations:
        scheduling.volcano.sh/queue-name: product
    spec:
      schedulerName: troupe
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/train:1
          resources:
            limits: {nvidia.com/gpu: 4}
