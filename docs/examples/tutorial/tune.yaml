apiVersion: batch/v1
kind: Job
metadata:
  name: tune
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    metadata:
      labels:
        troupe/gang: "true"
    spec:
      schedulerName: troupe
      activeDeadlineSeconds: 7200
      restartPolicy: Never
      containers:
        - name: main
          image: example.com/train:1
          resources:
            limits: {nvidia.com/gpu: 4}
