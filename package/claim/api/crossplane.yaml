apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: kubernetes-cluster-claim-api
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: The KubernetesCluster API, as a claim.
spec:
  crossplane:
    version: ">=v1.20.0-0"
