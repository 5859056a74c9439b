apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: kubernetes-cluster-api
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: The KubernetesCluster API, as a namespaced composite resource.
spec:
  crossplane:
    version: ">=v2.0.0-0"
