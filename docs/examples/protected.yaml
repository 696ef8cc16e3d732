apiVersion: batch/v1
kind: Job
metadata:
  name: finetune
spec:
  backoffLimit: 2
  podFailurePolicy:
    rules:
      - action: Ignore                      # an eviction does not count against backoffLimit
        onPodConditions:
          - type: DisruptionTarget
  template:
    metadata:
      annotations:
        volcano.sh/cooldown-time: 30m       # no eviction in the first half hour
    spec:
      schedulerName: troupe
      restartPolicy: Never                  # podFailurePolicy needs it
      terminationGracePeriodSeconds: 120    # time to write a checkpoint
      containers:
        - name: main
          image: example.com/train:1
          resources:
            limits: {nvidia.com/gpu: 1}
