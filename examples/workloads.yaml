apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.27
          resources:
            requests: {cpu: "1", memory: 2Gi}
---
# Three workers of two GPUs each, on a cluster that has four.
apiVersion: batch/v1
kind: Job
metadata: {name: train, namespace: research}
spec:
  parallelism: 3
  template:
    spec:
      restartPolicy: Never
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      containers:
        - name: worker
          image: trainer:4
          resources:
            limits: {cpu: "8", memory: 64Gi, nvidia.com/gpu: 2}
---
# More memory than any node that it may use has.
apiVersion: v1
kind: Pod
metadata: {name: cache, namespace: shop}
spec:
  nodeSelector: {disk: ssd}
  containers:
    - name: cache
      image: valkey:8
      resources:
        requests: {cpu: "2", memory: 48Gi}
