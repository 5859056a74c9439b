apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: kubernetes-cluster-aks
  labels:
    provider: aks
spec:
  compositeTypeRef:
    apiVersion: compute.fn.crossplane.io/v1alpha1
    kind: KubernetesCluster
  mode: Pipeline
  pipeline:
    - step: cluster
      functionRef:
        name: function-kubernetes-cluster
      input:
        apiVersion: compute.fn.crossplane.io/v1alpha1
        kind: Input
        provider: aks
