# The cluster of the AKS baseline architecture, after workload-team/cluster-stamp.bicep
# in https://github.com/mspnp/aks-baseline at 0b468aa. Ids are placeholders.
apiVersion: compute.fn.crossplane.io/v1alpha1
kind: KubernetesCluster
metadata:
  name: baseline
  namespace: team-a
spec:
  location: eastus2
  version: "1.35.0"
  tier: Standard
  workloadIdentity: true
  account: {resourceGroup: bu0001a0008}
  identity:
    cluster: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/bu0001a0008/providers/Microsoft.ManagedIdentity/userAssignedIdentities/control-plane
    admins: [11111111-1111-1111-1111-111111111111]
  network:
    subnets: [/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/network/providers/Microsoft.Network/virtualNetworks/spoke/subnets/nodes]
    podCidr: 192.168.0.0/16
    serviceCidr: 172.16.0.0/16
    private: true
  tags: {Business unit: BU0001, Application identifier: a0008}
  nodePoolDefaults:
    zones: ["1", "2", "3"]
    maxPods: 30
    diskType: Ephemeral
    image: AzureLinux
    upgrade: {maxSurge: 33%}
  nodePools:
    - name: npsystem
      mode: System
      machineType: Standard_D2d_v5
      diskSizeGb: 64
      autoscaling: {min: 3, max: 4}
      taints: [{key: CriticalAddonsOnly, value: "true", effect: NoSchedule}]
    - {name: npuser01, machineType: Standard_D4d_v5, diskSizeGb: 120, autoscaling: {min: 2, max: 5}}
  overrides:
    # Add-ons.
    azurePolicyEnabled: true
    omsAgent: &workspace
      logAnalyticsWorkspaceId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/bu0001a0008/providers/Microsoft.OperationalInsights/workspaces/logs
    microsoftDefender: *workspace
    # Node tuning.
    autoScalerProfile: {scaleDownDelayAfterDelete: 20s}
    nodeOsUpgradeChannel: NodeImage
    maintenanceWindowNodeOs: {frequency: Weekly, interval: 1, dayOfWeek: Tuesday, startTime: "21:00", duration: 12}
    # Azure's own networking and access settings, for which a claim has no field.
    nodeResourceGroup: bu0001a0008-nodes
    localAccountDisabled: true
    networkProfile: {networkPolicy: azure, outboundType: userDefinedRouting}
    apiServerAccessProfile:
      virtualNetworkIntegrationEnabled: true
      subnetId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/network/providers/Microsoft.Network/virtualNetworks/spoke/subnets/api-server
    privateDnsZoneId: /subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/network/providers/Microsoft.Network/privateDnsZones/private.eastus2.azmk8s.io
