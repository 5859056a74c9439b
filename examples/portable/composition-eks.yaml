apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: portable-eks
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
        provider: eks
        sizes: {small: m6i.xlarge, large: m6i.4xlarge}
        defaults:
          location: eu-west-1
          network:
            subnets: [subnet-0aaaaaaaaaaaaaaaa, subnet-0bbbbbbbbbbbbbbbb, subnet-0cccccccccccccccc]
