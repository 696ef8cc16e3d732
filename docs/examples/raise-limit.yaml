kind: Queue
metadata: {name: product}
spec: {capability: {nvidia.com/gpu: 6}}
