apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: kubernetes-cluster-gke
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: KubernetesCluster on GKE, as a namespaced composite resource.
spec:
  crossplane:
    version: ">=v2.0.0-0"
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Configuration
      package: ${REGISTRY}/kubernetes-cluster-api
      version: "^${VERSION}"
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: ${REGISTRY}/function-kubernetes-cluster
      version: "^${VERSION}"
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      package: xpkg.crossplane.io/crossplane-contrib/provider-gcp-container
      version: ">=v3.0.0, <v4.0.0"
