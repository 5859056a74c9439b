# A company's own API, in which the cluster is one part and offers only a few fields.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: environments.platform.example.com
spec:
  group: platform.example.com
  names: {kind: Environment, plural: environments}
  scope: Namespaced
  versions:
    - name: v1alpha1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [costCenter, cluster]
              properties:
                costCenter: {type: string}
                cluster:
                  type: object
                  properties:
                    version: {type: string}
                    nodePools:
                      type: array
                      items:
                        type: object
                        required: [name, size, count]
                        properties:
                          name: {type: string}
                          size: {type: string, enum: [small, large]}
                          count: {type: integer}
                    rollout:
                      type: object
                      properties:
                        approved: {type: array, items: {type: string}}
            status:
              type: object
              properties:
                # A status field that the schema lacks would freeze the whole status.
                cluster: {type: object, x-kubernetes-preserve-unknown-fields: true}
