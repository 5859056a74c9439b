# 2i2c's NASA VEDA hub, after eksctl/nasa-veda.jsonnet and eksctl/libsonnet/cluster.jsonnet in
# https://github.com/2i2c-org/infrastructure at 9ad7cd0fc. It has one pool of each of the
# source's kinds, with fewer labels and taints. Ids are placeholders.
apiVersion: compute.fn.crossplane.io/v1alpha1
kind: KubernetesCluster
metadata:
  name: nasa-veda
  namespace: team-a
spec:
  location: us-west-2
  version: "1.34"
  network:
    subnets: &everywhere [subnet-0aaaaaaaaaaaaaaaa, subnet-0bbbbbbbbbbbbbbbb, subnet-0cccccccccccccccc]
  tags: {ManagedBy: 2i2c}
  nodePoolDefaults:
    subnets: [subnet-0aaaaaaaaaaaaaaaa]
    diskSizeGb: 80
    overrides: {nodeRepairConfig: {enabled: true}}
  nodePools:
    - name: core
      mode: System
      machineType: r8i-flex.large
      count: 1
      labels: {hub.jupyter.org/node-purpose: core}
    - &notebooks
      name: nb-prod-r5-xlarge
      machineType: r5.xlarge
      autoscaling: {min: 0, max: 100}
      labels: {hub.jupyter.org/node-purpose: user, 2i2c/hub-name: prod}
      taints: [&users {key: hub.jupyter.org/dedicated, value: user, effect: NoSchedule}]
    - <<: *notebooks
      name: nb-prod-g4dn-xlarge
      machineType: g4dn.xlarge
      subnets: *everywhere
      taints: [*users, {key: nvidia.com/gpu, value: present, effect: NoSchedule}]
      tags: {k8s.io/cluster-autoscaler/node-template/resources/nvidia.com/gpu: "1"}
    - name: dask-prod
      machineType: r5.4xlarge
      fallbackMachineTypes: [r7i.4xlarge, r6i.4xlarge]
      spot: true
      autoscaling: {min: 0, max: 100}
      taints: [{key: k8s.dask.org/dedicated, value: worker, effect: NoSchedule}]
  overrides:
    enabledClusterLogTypes: [audit, api, controllerManager, scheduler]
