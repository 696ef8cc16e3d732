# The web team leaves half of its min idle, and the batch team borrows that.
apiVersion: v1
kind: Node
metadata: {name: node-1}
status:
  allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: scheduling.sigs.k8s.io/v1alpha1
kind: ElasticQuota
metadata:
  name: shop
  labels: {quota.scheduling.koordinator.sh/is-parent: "true"}
spec:
  min: {cpu: "12"}
  max: {cpu: "12"}
---
apiVersion: scheduling.sigs.k8s.io/v1alpha1
kind: ElasticQuota
metadata:
  name: web
  labels: {quota.scheduling.koordinator.sh/parent: shop}
spec:
  min: {cpu: "8"}
  max: {cpu: "12"}
---
apiVersion: scheduling.sigs.k8s.io/v1alpha1
kind: ElasticQuota
metadata:
  name: batch
  labels: {quota.scheduling.koordinator.sh/parent: shop}
spec:
  min: {cpu: "4"}
  max: {cpu: "12"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: site}
spec:
  replicas: 2
  selector:
    matchLabels: {app: site}
  template:
    metadata:
      labels: {app: site, quota.scheduling.koordinator.sh/name: web}
    spec:
      containers:
        - {name: main, image: app:1, resources: {requests: {cpu: "2"}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: reports}
spec:
  replicas: 5
  selector:
    matchLabels: {app: reports}
  template:
    metadata:
      labels: {app: reports, quota.scheduling.koordinator.sh/name: batch}
    spec:
      containers:
        - {name: main, image: app:1, resources: {requests: {cpu: "2"}}}
