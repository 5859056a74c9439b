apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: shop
  region: eu-west-1
  version: "1.35"
  tags: {team: retail}
iam: {withOIDC: true}
vpc:
  clusterEndpoints: {publicAccess: true, privateAccess: true}
  publicAccessCIDRs: [203.0.113.0/24]
cloudWatch:
  clusterLogging: {enableTypes: ["*"]}
addons:
  - name: vpc-cni
    version: latest
    configurationValues: |
      enableNetworkPolicy: "true"
      env: {ENABLE_PREFIX_DELEGATION: "true"}
  - {name: coredns, version: v1.12.4-eksbuild.1}
  - name: aws-ebs-csi-driver
    wellKnownPolicies: {ebsCSIController: true}
managedNodeGroups:
  - name: system
    amiFamily: Bottlerocket
    instanceType: m7i.large
    desiredCapacity: 3
    volumeSize: 100
  - name: batch
    amiFamily: Bottlerocket
    instanceTypes: [c7i.xlarge, c6i.xlarge]
    spot: true
    minSize: 0
    maxSize: 30
    labels: {workload: batch}
    taints: {workload: "batch:NoSchedule"}
nodeGroups:
  - {name: legacy, instanceType: m5.large}
