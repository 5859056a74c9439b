apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceActivationPolicy
metadata:
  name: kubernetes-cluster-aks
spec:
  activate:
    - resourcegroups.azure.m.upbound.io
    - kubernetesclusters.containerservice.azure.m.upbound.io
    - kubernetesclusternodepools.containerservice.azure.m.upbound.io
