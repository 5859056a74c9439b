apiVersion: v1
kind: List
items:
  - apiVersion: compute.gcp.upbound.io/v1beta1
    kind: Network
    metadata: {name: shop-7x2kq}
    spec:
      forProvider: {autoCreateSubnetworks: false}
  - apiVersion: container.gcp.upbound.io/v1beta1
    kind: Cluster
    metadata:
      name: shop-b9d4m
      labels: {crossplane.io/claim-name: shop, crossplane.io/claim-namespace: team-a}
      annotations: {crossplane.io/external-name: shop}
    spec:
      providerConfigRef: {name: retail}
      forProvider:
        location: europe-west1
        networkSelector: {matchControllerRef: true}
        initialNodeCount: 1
        removeDefaultNodePool: true
    status:
      atProvider:
        id: projects/retail/locations/europe-west1/clusters/shop
        project: retail
        location: europe-west1
        masterVersion: 1.35.1-gke.1000
        nodeLocations: [europe-west1-b, europe-west1-c]
        network: projects/retail/global/networks/shop-7x2kq
        releaseChannel: [{channel: STABLE}]
  - apiVersion: container.gcp.upbound.io/v1beta1
    kind: NodePool
    metadata:
      name: shop-t5w8z
      labels: {crossplane.io/claim-name: shop, crossplane.io/claim-namespace: team-a}
      annotations: {crossplane.io/external-name: web}
    spec:
      managementPolicies: [Observe]
      providerConfigRef: {name: retail}
      forProvider:
        cluster: projects/retail/locations/europe-west1/clusters/shop
        clusterSelector: {matchControllerRef: true}
        nodeConfig: [{machineType: e2-standard-4, labels: {tier: front}}]
    status:
      atProvider:
        id: projects/retail/locations/europe-west1/clusters/shop/nodePools/web
        version: 1.35.1-gke.1000
        nodeCount: 2
        nodeLocations: [europe-west1-b, europe-west1-c]
        nodeConfig:
          - machineType: e2-standard-4
            diskSizeGb: 100
            labels: {tier: front, removed: long-ago}
