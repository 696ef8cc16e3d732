# A driver's pod, with the marks that go in spark.kubernetes.driver.annotation.*. Its executor does not exist yet.
apiVersion: v1
kind: Pod
metadata:
  name: train-driver
  labels: {spark-app-selector: train}
  annotations:
    yunikorn.apache.org/task-group-name: driver
    yunikorn.apache.org/task-groups: >-
      [{"name": "driver", "minMember": 1, "minResource": {"nvidia.com/gpu": "8"}},
       {"name": "executor", "minMember": 1, "minResource": {"nvidia.com/gpu": "8"}}]
spec:
  schedulerName: troupe
  restartPolicy: Never
  containers:
    - {name: driver, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
