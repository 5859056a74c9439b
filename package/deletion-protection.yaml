# Refuses to delete a KubernetesCluster while it is protected. A Crossplane
# package cannot carry admission policies, so this file is applied by itself.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kubernetes-cluster-deletion-protection
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [compute.fn.crossplane.io]
        apiVersions: ["*"]
        resources: [kubernetesclusters, xkubernetesclusters]
        operations: [DELETE]
  validations:
    - expression: "!oldObject.?spec.?deletionProtection.orValue(false)"
      message: spec.deletionProtection is true. Set it to false, then delete the cluster.
      reason: Forbidden
    # Status also covers protection that a Composition gives, and the moment
    # after it is lifted, when a deletion would still orphan the cloud's objects.
    - expression: "!oldObject.?status.?deletionProtection.orValue(false)"
      message: >-
        status.deletionProtection is still true. Set spec.deletionProtection to
        false, and delete the cluster once its status has followed.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kubernetes-cluster-deletion-protection
spec:
  policyName: kubernetes-cluster-deletion-protection
  validationActions: [Deny]
