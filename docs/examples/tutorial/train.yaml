apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    metadata:
      labels:
        troupe/gang: "true"          # start both pods together, or neither
    spec:
      schedulerName: troupe          # troupe places these pods
      activeDeadlineSeconds: 7200    # they run for two hours at most
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/train:1
          resources:
            limits: {nvidia.com/gpu: 4}
