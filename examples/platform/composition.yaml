apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: environment
spec:
  compositeTypeRef:
    apiVersion: platform.example.com/v1alpha1
    kind: Environment
  mode: Pipeline
  pipeline:
    - step: billing
      functionRef:
        name: function-go-templating
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            apiVersion: v1
            kind: ConfigMap
            metadata:
              annotations:
                gotemplating.fn.crossplane.io/composition-resource-name: billing
                gotemplating.fn.crossplane.io/ready: "True"
            data:
              costCenter: {{ .observed.composite.resource.spec.costCenter | quote }}
    - step: cluster
      functionRef:
        name: function-kubernetes-cluster
      input:
        apiVersion: compute.fn.crossplane.io/v1alpha1
        kind: Input
        provider: gke
        specFrom: spec.cluster
        statusTo: status.cluster
        sizes: {small: n2-standard-4, large: n2-standard-16}
        defaults:
          location: europe-west1
          account: {project: example-platform}
          workloadIdentity: true
        policy:
          maxNodes: 60
    - step: ready
      functionRef:
        name: function-auto-ready
