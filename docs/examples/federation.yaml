# 90 replicas, weighted 2:1 over the two members of `make sandbox MEMBERS=2`.
apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: types.kubefed.io/v1beta1
kind: FederatedNamespace
metadata: {namespace: shop, name: shop}
spec:
  placement: {clusterSelector: {}}
---
apiVersion: scheduling.kubefed.io/v1alpha1
kind: ReplicaSchedulingPreference
metadata: {namespace: shop, name: web}
spec:
  targetKind: FederatedDeployment
  totalReplicas: 90
  rebalance: true
  clusters:
    member-1: {weight: 2}
    member-2: {weight: 1}
---
apiVersion: types.kubefed.io/v1beta1
kind: FederatedDeployment
metadata: {namespace: shop, name: web}
spec:
  template:
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: web, image: nginx}]
