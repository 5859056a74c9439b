apiVersion: meta.pkg.crossplane.io/v1
kind: Function
metadata:
  name: function-kubernetes-cluster
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Creates AKS, GKE and EKS clusters and changes them safely.
spec:
  crossplane:
    version: ">=v1.20.0-0"
