# What a hand-written Composition makes on each cloud, in order.
# NAME is the cluster's name, and PREVIOUS the id of the resource before.
aks:
  - apiVersion: azure.m.upbound.io/v1beta1
    kind: ResourceGroup
    metadata: {annotations: {crossplane.io/external-name: NAME-group}}
    spec:
      forProvider: {location: westeurope}
  - apiVersion: containerservice.azure.m.upbound.io/v1beta1
    kind: KubernetesCluster
    metadata: {annotations: {crossplane.io/external-name: NAME}}
    spec:
      # The played one copies empty blocks into the spec, which Azure's and Google's providers cannot take.
      managementPolicies: &without-late-initialization [Observe, Create, Update, Delete]
      forProvider:
        location: westeurope
        resourceGroupName: NAME-group
        dnsPrefix: NAME
        kubernetesVersion: "1.35"
        identity: {type: SystemAssigned}
        networkProfile: {networkPlugin: azure}
        oidcIssuerEnabled: true
        workloadIdentityEnabled: true
        defaultNodePool: {name: system, vmSize: Standard_D4s_v5, nodeCount: 3, upgradeSettings: {maxSurge: 10%}}
  - apiVersion: containerservice.azure.m.upbound.io/v1beta1
    kind: KubernetesClusterNodePool
    metadata: {annotations: {crossplane.io/external-name: web}}
    spec:
      managementPolicies: *without-late-initialization
      forProvider:
        kubernetesClusterId: PREVIOUS
        vmSize: Standard_D4s_v5
        nodeCount: 3
        nodeLabels: {tier: front}
        upgradeSettings: {maxSurge: 10%}
gke:
  - apiVersion: container.gcp.m.upbound.io/v1beta1
    kind: Cluster
    metadata: {annotations: {crossplane.io/external-name: NAME}}
    spec:
      managementPolicies: *without-late-initialization
      forProvider:
        location: europe-west1
        minMasterVersion: "1.35"
        initialNodeCount: 1
        removeDefaultNodePool: true
        deletionProtection: false
        masterAuthorizedNetworksConfig: {cidrBlocks: [{cidrBlock: 203.0.113.0/24}]}
  - apiVersion: container.gcp.m.upbound.io/v1beta1
    kind: NodePool
    metadata: {annotations: {crossplane.io/external-name: web}}
    spec:
      managementPolicies: *without-late-initialization
      forProvider:
        cluster: PREVIOUS
        nodeCount: 1
        nodeConfig: {machineType: e2-standard-4, preemptible: true, labels: {tier: front}}
eks:
  - apiVersion: iam.aws.m.upbound.io/v1beta1
    kind: Role
    metadata: {annotations: {crossplane.io/external-name: NAME-role}}
    spec:
      forProvider:
        assumeRolePolicy: >-
          {"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole",
          "Principal":{"Service":"eks.amazonaws.com"}}]}
  - apiVersion: eks.aws.m.upbound.io/v1beta1
    kind: Cluster
    metadata: {annotations: {crossplane.io/external-name: NAME}}
    spec:
      forProvider:
        region: eu-west-1
        version: "1.35"
        roleArn: arn:aws:iam::111122223333:role/made-beforehand
        accessConfig: {authenticationMode: API_AND_CONFIG_MAP, bootstrapClusterCreatorAdminPermissions: true}
        vpcConfig:
          endpointPrivateAccess: true
          subnetIds: [subnet-0aaaaaaaaaaaaaaaa, subnet-0bbbbbbbbbbbbbbbb]
  - apiVersion: eks.aws.m.upbound.io/v1beta1
    kind: Addon
    spec:
      forProvider:
        region: eu-west-1
        clusterName: NAME
        addonName: vpc-cni
        configurationValues: '{"env": {"WARM_IP_TARGET": "4"}}'
  - apiVersion: eks.aws.m.upbound.io/v1beta1
    kind: NodeGroup
    metadata: {annotations: {crossplane.io/external-name: web}}
    spec:
      initProvider: {scalingConfig: {desiredSize: 3}}
      forProvider:
        region: eu-west-1
        clusterName: NAME
        nodeRoleArn: arn:aws:iam::111122223333:role/nodes-made-beforehand
        subnetIds: [subnet-0aaaaaaaaaaaaaaaa, subnet-0bbbbbbbbbbbbbbbb]
        instanceTypes: [m6i.large]
        labels: {tier: front}
        scalingConfig: {minSize: 1, maxSize: 100}
