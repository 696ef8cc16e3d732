apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: train}
spec:
  replicatedJobs:
    - name: worker
      replicas: 2
      template:
        spec:
          template:
            metadata:
              labels: {troupe/gang: "true"}
            spec:
              schedulerName: troupe
              restartPolicy: Never
              containers:
                - {name: main, image: example.com/train:1, resources: {limits: {nvidia.com/gpu: 8}}}
