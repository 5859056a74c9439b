apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: portable-gke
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
        provider: gke
        sizes: {small: n2-standard-4, large: n2-standard-16}
        defaults:
          location: europe-west1
