apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceActivationPolicy
metadata:
  name: kubernetes-cluster-gke
spec:
  activate:
    - clusters.container.gcp.m.upbound.io
    - nodepools.container.gcp.m.upbound.io
