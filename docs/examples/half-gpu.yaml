apiVersion: v1
kind: Pod
metadata:
  name: notebook
  annotations:
    gpu-fraction: "0.5"
spec:
  schedulerName: troupe
  containers:
    - name: main
      image: example.com/notebook:1
      resources:
        limits: {example.com/gpu: 1}    # the sandbox's name for it; with NVIDIA's driver, nvidia.com/gpu
