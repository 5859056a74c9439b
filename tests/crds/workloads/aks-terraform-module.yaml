# After examples/multiple_node_pools/main.tf in https://github.com/Azure/terraform-azurerm-aks
# at e29456e. Ids are placeholders.
apiVersion: compute.fn.crossplane.io/v1alpha1
kind: KubernetesCluster
metadata:
  name: pools
  namespace: team-a
spec:
  location: eastus
  tier: Standard
  workloadIdentity: true
  account: {resourceGroup: example}
  network:
    subnets: [/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/network/providers/Microsoft.Network/virtualNetworks/example/subnets/default]
  nodePoolDefaults: {machineType: Standard_D2s_v3}
  nodePools:
    - {name: nodepool, mode: System, count: 2, diskSizeGb: 60}
    - &worker
      name: worker0
      count: 1
      subnets: [/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/network/providers/Microsoft.Network/virtualNetworks/example/subnets/worker0]
      upgrade: {maxSurge: 10%}
      overrides: {upgradeSettings: {drainTimeoutInMinutes: 0, nodeSoakDurationInMinutes: 0}}
    - <<: *worker
      name: worker1
      subnets: [/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/network/providers/Microsoft.Network/virtualNetworks/example/subnets/worker1]
    - <<: *worker
      name: worker2
      subnets: [/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/network/providers/Microsoft.Network/virtualNetworks/example/subnets/worker2]
