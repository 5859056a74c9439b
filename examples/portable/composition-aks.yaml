apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: portable-aks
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
        sizes: {small: Standard_D4s_v5, large: Standard_D16s_v5}
        defaults:
          location: westeurope
          nodePoolDefaults: {zones: ["1", "2", "3"]}
