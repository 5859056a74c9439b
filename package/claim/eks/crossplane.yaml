apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: kubernetes-cluster-claim-eks
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: KubernetesCluster on EKS, as a claim.
spec:
  crossplane:
    version: ">=v1.20.0-0"
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Configuration
      package: ${REGISTRY}/kubernetes-cluster-claim-api
      version: "^${VERSION}"
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: ${REGISTRY}/function-kubernetes-cluster
      version: "^${VERSION}"
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      package: xpkg.crossplane.io/crossplane-contrib/provider-aws-ec2
      version: ">=v2.6.0, <v3.0.0"
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      package: xpkg.crossplane.io/crossplane-contrib/provider-aws-eks
      version: ">=v2.6.0, <v3.0.0"
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      package: xpkg.crossplane.io/crossplane-contrib/provider-aws-iam
      version: ">=v2.6.0, <v3.0.0"
