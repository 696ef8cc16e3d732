# One node with two GPUs that can be shared, as a driver publishes them, and three pods.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, memory: 512Gi, pods: 110}
---
apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: gpu}
spec:
  extendedResourceName: nvidia.com/gpu
  selectors: [{cel: {expression: "device.driver == 'gpu.nvidia.com'"}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceSlice
metadata: {name: gpu-1}
spec:
  driver: gpu.nvidia.com
  nodeName: gpu-1
  pool: {name: gpu-1, resourceSliceCount: 1}
  devices:
    - {name: gpu-0, allowMultipleAllocations: true, capacity: {memory: {value: 80Gi}}}
    - {name: gpu-1, allowMultipleAllocations: true, capacity: {memory: {value: 80Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: whole}
spec:
  containers: [{name: main, image: train, resources: {limits: {nvidia.com/gpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: half
  annotations: {gpu-fraction: "0.5"}
spec:
  containers: [{name: main, image: notebook, resources: {limits: {nvidia.com/gpu: 1}}}]
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaimTemplate
metadata: {name: 20gi}
spec:
  spec:
    devices:
      requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {memory: 20Gi}}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: quarter}
spec:
  resourceClaims: [{name: gpu, resourceClaimTemplateName: 20gi}]
  containers: [{name: main, image: serve, resources: {claims: [{name: gpu}]}}]
