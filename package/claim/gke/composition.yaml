apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: kubernetes-cluster-gke
  labels:
    provider: gke
spec:
  compositeTypeRef:
    apiVersion: compute.fn.crossplane.io/v1alpha1
    kind: XKubernetesCluster
  writeConnectionSecretsToNamespace: crossplane-system
  mode: Pipeline
  pipeline:
    - step: cluster
      functionRef:
        name: function-kubernetes-cluster
      input:
        apiVersion: compute.fn.crossplane.io/v1alpha1
        kind: Input
        provider: gke
