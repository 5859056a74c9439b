# Written by `function-kubernetes-cluster manifests package`. Do not edit.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: kubernetesclusters.compute.fn.crossplane.io
spec:
  group: compute.fn.crossplane.io
  names:
    kind: KubernetesCluster
    plural: kubernetesclusters
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.version
      name: VERSION
      priority: 0
      type: string
    - jsonPath: .status.readyPools
      name: POOLS
      priority: 0
      type: string
    - jsonPath: .status.conditions[?(@.type=='SpecValid')].status
      name: VALID
      priority: 0
      type: string
    - jsonPath: .status.conditions[?(@.type=='RolloutComplete')].reason
      name: ROLLOUT
      priority: 0
      type: string
    - jsonPath: .status.endpoint
      name: ENDPOINT
      priority: 1
      type: string
    name: v1alpha1
    referenceable: true
    schema:
      openAPIV3Schema:
        description: A managed Kubernetes cluster and its node pools.
        properties:
          spec:
            description: A managed Kubernetes cluster and its node pools.
            properties:
              account:
                description: Where in the cloud the cluster goes.
                properties:
                  project:
                    description: The project. Unset, the provider config's.
                    type: string
                  providerConfigRef:
                    description: The provider config, instead of the Input's.
                    properties:
                      kind:
                        description: Its kind, for a namespaced XR. Unset, ClusterProviderConfig.
                        enum:
                        - ClusterProviderConfig
                        - ProviderConfig
                        type: string
                      name:
                        description: The provider config's name.
                        type: string
                    required:
                    - name
                    type: object
                  resourceGroup:
                    description: An existing resource group. Unset, one is made.
                    type: string
                type: object
              addons:
                description: Add-ons, upgraded in this order after the control plane and the pools.
                items:
                  properties:
                    config:
                      description: Its configuration values.
                      maxProperties: 256
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: The cloud's name for the add-on.
                      maxLength: 63
                      minLength: 1
                      type: string
                    role:
                      description: The role that its pods hold, through pod identity.
                      type: string
                    serviceAccount:
                      description: The service account that gets `role`. Unset, the usual one of a well-known add-on.
                      type: string
                    version:
                      description: Its exact version. Unset, the cloud's default at creation, which never moves.
                      type: string
                    versions:
                      additionalProperties:
                        type: string
                      description: "Instead of `version`: its version from each Kubernetes minor on, so that it keeps up through an upgrade."
                      maxProperties: 32
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              adopt:
                description: "Adopts a cluster that exists: Observe writes nothing and lists the differences, Manage takes over."
                enum:
                - Observe
                - Manage
                type: string
              clusterName:
                description: The name in the cloud. Unset, the claim's name, its namespace and a hash.
                type: string
              deletionProtection:
                description: While true, deleting the claim deletes nothing in the cloud.
                type: boolean
              encryption:
                description: Encryption with keys of your own.
                properties:
                  diskKey:
                    description: The id of the key for the nodes' disks; on AKS, of a disk encryption set.
                    type: string
                  hosts:
                    description: Also encrypts the nodes' temporary disks and caches, where the cloud does not anyway.
                    type: boolean
                  secretsKey:
                    description: The id of the key for Kubernetes Secrets.
                    type: string
                type: object
              existingCluster:
                description: A cluster that someone else owns. It is only observed, and the pools are added to it.
                properties:
                  id:
                    description: The cluster's full id in the cloud.
                    type: string
                required:
                - id
                type: object
              identity:
                description: Existing identities to use instead of new or default ones.
                properties:
                  admins:
                    description: Groups or principals that administer the cluster.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                  cluster:
                    description: The control plane's managed identity or role.
                    type: string
                  clusterObjectId:
                    description: The object (principal) id of `cluster`, which AKS needs for `roleAssignments.subnets`.
                    type: string
                  localAccounts:
                    description: False switches off the certificates that bypass the cloud's sign-in.
                    type: boolean
                  nodes:
                    description: The nodes' managed identity, service account or role.
                    type: string
                  nodesClientId:
                    description: The client id of `nodes`, which AKS needs with it.
                    type: string
                  nodesObjectId:
                    description: The object (principal) id of `nodes`, which AKS needs with it.
                    type: string
                  roleAssignments:
                    description: The Azure roles to assign. They need provider-azure-authorization.
                    properties:
                      access:
                        description: Switches Azure RBAC on, and gives `admins` and `viewers` their roles on the cluster.
                        type: boolean
                      subnets:
                        description: Makes the cluster's identity a Network Contributor on each of its subnets.
                        type: boolean
                    type: object
                  viewers:
                    description: Groups or principals that may read all but Secrets.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                type: object
              ignoreChanges:
                description: Top-level `forProvider` fields of the cluster that are sent at creation and then left to other writers.
                items:
                  type: string
                maxItems: 256
                type: array
              location:
                description: The region or zone.
                type: string
              logging:
                description: The logs that the cloud collects.
                properties:
                  audit:
                    description: Collects the API server's record of who did what.
                    type: boolean
                  containers:
                    description: Collects the containers' output, where the cloud does that only when asked.
                    type: boolean
                  destination:
                    description: "Where the logs go, if the cloud has no place of its own: a Log Analytics workspace's id."
                    type: string
                type: object
              network:
                description: The cluster's network.
                properties:
                  authorizedRanges:
                    description: The only ranges that may reach the API server.
                    items:
                      type: string
                    maxItems: 1000
                    type: array
                  egress:
                    description: How the nodes reach the internet. Unset, LoadBalancer.
                    enum:
                    - LoadBalancer
                    - NatGateway
                    - UserDefinedRouting
                    type: string
                  podCidr:
                    description: The range for pod addresses.
                    type: string
                  podRange:
                    description: The name of the subnet's secondary range for pods, instead of `podCidr`.
                    type: string
                  policy:
                    description: Enforces NetworkPolicy.
                    type: boolean
                  private:
                    description: Gives the API server no public address.
                    type: boolean
                  securityGroups:
                    description: "What firewall rules name: the nodes' application security groups (AKS) or network tags (GKE), or the control plane's security groups (EKS)."
                    items:
                      type: string
                    maxItems: 64
                    type: array
                  serviceCidr:
                    description: The range for service addresses.
                    type: string
                  serviceRange:
                    description: The name of the subnet's secondary range for services, instead of `serviceCidr`.
                    type: string
                  subnets:
                    description: Subnets for the control plane, and for pools that name none.
                    items:
                      type: string
                    maxItems: 64
                    type: array
                  vpc:
                    description: The network that holds the subnets.
                    type: string
                type: object
              nodePoolDefaults:
                description: Settings that every pool inherits.
                properties:
                  after:
                    description: Pools that are created and upgraded before this one, and removed after it.
                    items:
                      description: "A pool's name in the claim: its identity, across all its generations."
                      maxLength: 63
                      minLength: 1
                      type: string
                    maxItems: 1000
                    type: array
                  autoscaling:
                    description: Bounds for the autoscaler, over all zones.
                    properties:
                      max:
                        description: The most nodes.
                        maximum: 100000
                        minimum: 1
                        type: integer
                      min:
                        description: The fewest nodes.
                        maximum: 100000
                        minimum: 0
                        type: integer
                    type: object
                  count:
                    description: The number of nodes over all zones. With `autoscaling`, only the initial number.
                    maximum: 100000
                    minimum: 0
                    type: integer
                  diskSizeGb:
                    description: The size of each node's boot disk.
                    maximum: 65536
                    minimum: 10
                    type: integer
                  diskType:
                    description: The cloud's name for the kind of boot disk.
                    type: string
                  fallbackMachineTypes:
                    description: Machine types to use when the first has no capacity.
                    items:
                      type: string
                    maxItems: 64
                    type: array
                  gpu:
                    description: GPUs for each node.
                    properties:
                      count:
                        description: GPUs per node, where the machine type does not decide it. Unset, 1.
                        maximum: 16
                        minimum: 1
                        type: integer
                      type:
                        description: The cloud's name for the GPU, where the machine type does not decide it.
                        type: string
                    type: object
                  ignoreChanges:
                    description: Top-level `forProvider` fields of the pool that are sent at creation and then left to other writers.
                    items:
                      type: string
                    maxItems: 256
                    type: array
                  image:
                    description: The cloud's name for the node image. Unset, it follows `os`, the architecture and the GPU.
                    type: string
                  imageVersion:
                    description: On EKS, the node image's release, or a map of releases by Kubernetes minor. Unset, the latest when the pool is built or upgraded.
                    maxLength: 64
                    maxProperties: 16
                    x-kubernetes-preserve-unknown-fields: true
                  kubelet:
                    description: Settings of the nodes' kubelets.
                    properties:
                      allowedUnsafeSysctls:
                        description: The unsafe sysctls that pods may set; a last `*` matches any text.
                        items:
                          pattern: ^(kernel\.(shm|msg|sem)|fs\.mqueue\.|net\.)[a-z0-9_.-]*\*?$
                          type: string
                        maxItems: 64
                        type: array
                      containerLogMaxFiles:
                        description: How many log files a container keeps.
                        maximum: 1000
                        minimum: 2
                        type: integer
                      containerLogMaxSize:
                        description: The size at which a container's log is rotated.
                        example: 50Mi
                        pattern: ^[1-9][0-9]{0,3}Mi$
                        type: string
                      cpuCFSQuota:
                        description: False lifts containers' CPU limits.
                        type: boolean
                      cpuCFSQuotaPeriod:
                        description: The period over which CPU limits are measured.
                        example: 100ms
                        pattern: ^([1-9][0-9]{0,2}|1000)ms$
                        type: string
                      cpuManagerPolicy:
                        description: With `static`, Guaranteed pods get cores of their own.
                        enum:
                        - none
                        - static
                        type: string
                      imageGCHighThresholdPercent:
                        description: How full the disk is when unused images start to go. Unset, 85.
                        maximum: 100
                        minimum: 1
                        type: integer
                      imageGCLowThresholdPercent:
                        description: How full it is when that stops. Unset, 80.
                        maximum: 100
                        minimum: 1
                        type: integer
                      podPidsLimit:
                        description: The most processes in a pod.
                        maximum: 4194304
                        minimum: 1
                        type: integer
                      topologyManagerPolicy:
                        description: How strictly a pod's cores and devices share a NUMA node.
                        enum:
                        - none
                        - best-effort
                        - restricted
                        - single-numa-node
                        type: string
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Kubernetes labels for the nodes.
                    maxProperties: 256
                    type: object
                  machineType:
                    description: The cloud's name for the machines.
                    type: string
                  maxPods:
                    description: The most pods that a node may run.
                    maximum: 1024
                    minimum: 1
                    type: integer
                  mode:
                    description: "System pools are upgraded first, and one always runs. Unset, User; but on GKE and EKS,\nSystem for Linux pools that are not spot if no pool says System."
                    enum:
                    - System
                    - User
                    type: string
                  os:
                    description: The operating system. Unset, Linux.
                    enum:
                    - Linux
                    - Windows
                    type: string
                  overrides:
                    description: A JSON merge patch on the pool's `forProvider`.
                    maxProperties: 256
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  protect:
                    description: Refuses to remove or replace the pool.
                    type: boolean
                  publicIPs:
                    description: Gives each node a public address.
                    type: boolean
                  reservation:
                    description: The capacity reservation that the nodes come from.
                    type: string
                  retire:
                    description: "How an old generation goes: Drain, WhenEmpty, or Manual (kept, tainted, until approved). Unset, Drain."
                    enum:
                    - Drain
                    - WhenEmpty
                    - Manual
                    type: string
                  retireDeadline:
                    description: "With `retire: WhenEmpty`, how long to wait before draining what is left."
                    example: 1h30m
                    pattern: ^([0-9]{1,4}h([0-9]{1,2}m)?([0-9]{1,2}s)?|[0-9]{1,5}m([0-9]{1,2}s)?|[0-9]{1,6}s)$
                    type: string
                  revision:
                    description: Any text. Changing it renews the nodes or retries a failed step.
                    maxLength: 253
                    type: string
                  size:
                    description: A key of the Input's `sizes`, instead of `machineType`.
                    type: string
                  spot:
                    description: Uses spare capacity that the cloud may take back.
                    type: boolean
                  subnets:
                    description: The nodes' subnets. Unset, the default pool's, then the cluster's.
                    items:
                      type: string
                    maxItems: 64
                    type: array
                  sysctls:
                    additionalProperties:
                      type: string
                    description: Kernel parameters of the nodes, as `sysctl` spells them.
                    maxProperties: 64
                    type: object
                  tags:
                    additionalProperties:
                      type: string
                    description: Cloud tags for the pool.
                    maxProperties: 64
                    type: object
                  taints:
                    description: Kubernetes taints for the nodes.
                    items:
                      properties:
                        effect:
                          description: What it does to pods that do not tolerate it.
                          enum:
                          - NoSchedule
                          - PreferNoSchedule
                          - NoExecute
                          type: string
                        key:
                          description: The taint's key.
                          maxLength: 316
                          type: string
                        value:
                          description: Its value, if any.
                          type: string
                      required:
                      - key
                      - effect
                      type: object
                    maxItems: 48
                    type: array
                    x-kubernetes-list-map-keys:
                    - key
                    - effect
                    x-kubernetes-list-type: map
                  upgrade:
                    description: How the nodes are renewed.
                    properties:
                      maxSurge:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Extra nodes during a roll, as a number or a percentage.
                        example: 33%
                        pattern: ^([0-9]{1,4}|[0-9]{1,2}%|100%)$
                        x-kubernetes-int-or-string: true
                      maxUnavailable:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Nodes that may be down during a roll, as a number or a percentage.
                        example: 33%
                        pattern: ^([0-9]{1,4}|[0-9]{1,2}%|100%)$
                        x-kubernetes-int-or-string: true
                      strategy:
                        description: InPlace rolls nodes where the cloud can. Replace always builds a new pool first. DeleteFirst removes the old pool before building the new one. Unset, InPlace.
                        enum:
                        - InPlace
                        - Replace
                        - DeleteFirst
                        type: string
                    type: object
                  version:
                    description: Pins the pool's Kubernetes version. Unset, it follows the control plane.
                    example: "1.33"
                    maxLength: 48
                    pattern: ^v?1\.[1-9][0-9](\.[0-9]{1,4}(-[a-z]{1,16}\.[0-9]{1,12})?)?$
                    type: string
                  zones:
                    description: The zones to spread the nodes over.
                    items:
                      type: string
                    maxItems: 32
                    type: array
                type: object
                x-kubernetes-validations:
                - fieldPath: .size
                  message: cannot go with machineType; keep one
                  rule: "!(has(self.size) && has(self.machineType))"
                - fieldPath: .autoscaling.min
                  message: is above max; lower it or raise max
                  rule: "!(has(self.autoscaling) && has(self.autoscaling.min) && has(self.autoscaling.max) && self.autoscaling.min > self.autoscaling.max)"
              nodePools:
                description: The node pools. Their order means nothing.
                items:
                  properties:
                    after:
                      description: Pools that are created and upgraded before this one, and removed after it.
                      items:
                        description: "A pool's name in the claim: its identity, across all its generations."
                        maxLength: 63
                        minLength: 1
                        type: string
                      maxItems: 1000
                      type: array
                    autoscaling:
                      description: Bounds for the autoscaler, over all zones.
                      properties:
                        max:
                          description: The most nodes.
                          maximum: 100000
                          minimum: 1
                          type: integer
                        min:
                          description: The fewest nodes.
                          maximum: 100000
                          minimum: 0
                          type: integer
                      type: object
                    cloudName:
                      description: The name in the cloud of a pool to adopt.
                      type: string
                    count:
                      description: The number of nodes over all zones. With `autoscaling`, only the initial number.
                      maximum: 100000
                      minimum: 0
                      type: integer
                    default:
                      description: Marks the pool that AKS keeps inside the cluster resource. Implied for the only pool or the only System pool.
                      type: boolean
                    diskSizeGb:
                      description: The size of each node's boot disk.
                      maximum: 65536
                      minimum: 10
                      type: integer
                    diskType:
                      description: The cloud's name for the kind of boot disk.
                      type: string
                    fallbackMachineTypes:
                      description: Machine types to use when the first has no capacity.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                    gpu:
                      description: GPUs for each node.
                      properties:
                        count:
                          description: GPUs per node, where the machine type does not decide it. Unset, 1.
                          maximum: 16
                          minimum: 1
                          type: integer
                        type:
                          description: The cloud's name for the GPU, where the machine type does not decide it.
                          type: string
                      type: object
                    ignoreChanges:
                      description: Top-level `forProvider` fields of the pool that are sent at creation and then left to other writers.
                      items:
                        type: string
                      maxItems: 256
                      type: array
                    image:
                      description: The cloud's name for the node image. Unset, it follows `os`, the architecture and the GPU.
                      type: string
                    imageVersion:
                      description: On EKS, the node image's release, or a map of releases by Kubernetes minor. Unset, the latest when the pool is built or upgraded.
                      maxLength: 64
                      maxProperties: 16
                      x-kubernetes-preserve-unknown-fields: true
                    kubelet:
                      description: Settings of the nodes' kubelets.
                      properties:
                        allowedUnsafeSysctls:
                          description: The unsafe sysctls that pods may set; a last `*` matches any text.
                          items:
                            pattern: ^(kernel\.(shm|msg|sem)|fs\.mqueue\.|net\.)[a-z0-9_.-]*\*?$
                            type: string
                          maxItems: 64
                          type: array
                        containerLogMaxFiles:
                          description: How many log files a container keeps.
                          maximum: 1000
                          minimum: 2
                          type: integer
                        containerLogMaxSize:
                          description: The size at which a container's log is rotated.
                          example: 50Mi
                          pattern: ^[1-9][0-9]{0,3}Mi$
                          type: string
                        cpuCFSQuota:
                          description: False lifts containers' CPU limits.
                          type: boolean
                        cpuCFSQuotaPeriod:
                          description: The period over which CPU limits are measured.
                          example: 100ms
                          pattern: ^([1-9][0-9]{0,2}|1000)ms$
                          type: string
                        cpuManagerPolicy:
                          description: With `static`, Guaranteed pods get cores of their own.
                          enum:
                          - none
                          - static
                          type: string
                        imageGCHighThresholdPercent:
                          description: How full the disk is when unused images start to go. Unset, 85.
                          maximum: 100
                          minimum: 1
                          type: integer
                        imageGCLowThresholdPercent:
                          description: How full it is when that stops. Unset, 80.
                          maximum: 100
                          minimum: 1
                          type: integer
                        podPidsLimit:
                          description: The most processes in a pod.
                          maximum: 4194304
                          minimum: 1
                          type: integer
                        topologyManagerPolicy:
                          description: How strictly a pod's cores and devices share a NUMA node.
                          enum:
                          - none
                          - best-effort
                          - restricted
                          - single-numa-node
                          type: string
                      type: object
                    labels:
                      additionalProperties:
                        type: string
                      description: Kubernetes labels for the nodes.
                      maxProperties: 256
                      type: object
                    machineType:
                      description: The cloud's name for the machines.
                      type: string
                    maxPods:
                      description: The most pods that a node may run.
                      maximum: 1024
                      minimum: 1
                      type: integer
                    mode:
                      description: "System pools are upgraded first, and one always runs. Unset, User; but on GKE and EKS,\nSystem for Linux pools that are not spot if no pool says System."
                      enum:
                      - System
                      - User
                      type: string
                    name:
                      description: The pool's identity. A new name is a new pool.
                      maxLength: 63
                      minLength: 1
                      type: string
                    os:
                      description: The operating system. Unset, Linux.
                      enum:
                      - Linux
                      - Windows
                      type: string
                    overrides:
                      description: A JSON merge patch on the pool's `forProvider`.
                      maxProperties: 256
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    protect:
                      description: Refuses to remove or replace the pool.
                      type: boolean
                    publicIPs:
                      description: Gives each node a public address.
                      type: boolean
                    reservation:
                      description: The capacity reservation that the nodes come from.
                      type: string
                    retire:
                      description: "How an old generation goes: Drain, WhenEmpty, or Manual (kept, tainted, until approved). Unset, Drain."
                      enum:
                      - Drain
                      - WhenEmpty
                      - Manual
                      type: string
                    retireDeadline:
                      description: "With `retire: WhenEmpty`, how long to wait before draining what is left."
                      example: 1h30m
                      pattern: ^([0-9]{1,4}h([0-9]{1,2}m)?([0-9]{1,2}s)?|[0-9]{1,5}m([0-9]{1,2}s)?|[0-9]{1,6}s)$
                      type: string
                    revision:
                      description: Any text. Changing it renews the nodes or retries a failed step.
                      maxLength: 253
                      type: string
                    size:
                      description: A key of the Input's `sizes`, instead of `machineType`.
                      type: string
                    spot:
                      description: Uses spare capacity that the cloud may take back.
                      type: boolean
                    subnets:
                      description: The nodes' subnets. Unset, the default pool's, then the cluster's.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                    sysctls:
                      additionalProperties:
                        type: string
                      description: Kernel parameters of the nodes, as `sysctl` spells them.
                      maxProperties: 64
                      type: object
                    tags:
                      additionalProperties:
                        type: string
                      description: Cloud tags for the pool.
                      maxProperties: 64
                      type: object
                    taints:
                      description: Kubernetes taints for the nodes.
                      items:
                        properties:
                          effect:
                            description: What it does to pods that do not tolerate it.
                            enum:
                            - NoSchedule
                            - PreferNoSchedule
                            - NoExecute
                            type: string
                          key:
                            description: The taint's key.
                            maxLength: 316
                            type: string
                          value:
                            description: Its value, if any.
                            type: string
                        required:
                        - key
                        - effect
                        type: object
                      maxItems: 48
                      type: array
                      x-kubernetes-list-map-keys:
                      - key
                      - effect
                      x-kubernetes-list-type: map
                    upgrade:
                      description: How the nodes are renewed.
                      properties:
                        maxSurge:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Extra nodes during a roll, as a number or a percentage.
                          example: 33%
                          pattern: ^([0-9]{1,4}|[0-9]{1,2}%|100%)$
                          x-kubernetes-int-or-string: true
                        maxUnavailable:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Nodes that may be down during a roll, as a number or a percentage.
                          example: 33%
                          pattern: ^([0-9]{1,4}|[0-9]{1,2}%|100%)$
                          x-kubernetes-int-or-string: true
                        strategy:
                          description: InPlace rolls nodes where the cloud can. Replace always builds a new pool first. DeleteFirst removes the old pool before building the new one. Unset, InPlace.
                          enum:
                          - InPlace
                          - Replace
                          - DeleteFirst
                          type: string
                      type: object
                    version:
                      description: Pins the pool's Kubernetes version. Unset, it follows the control plane.
                      example: "1.33"
                      maxLength: 48
                      pattern: ^v?1\.[1-9][0-9](\.[0-9]{1,4}(-[a-z]{1,16}\.[0-9]{1,12})?)?$
                      type: string
                    zones:
                      description: The zones to spread the nodes over.
                      items:
                        type: string
                      maxItems: 32
                      type: array
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .size
                    message: cannot go with machineType; keep one
                    rule: "!(has(self.size) && has(self.machineType))"
                  - fieldPath: .autoscaling.min
                    message: is above max; lower it or raise max
                    rule: "!(has(self.autoscaling) && has(self.autoscaling.min) && has(self.autoscaling.max) && self.autoscaling.min > self.autoscaling.max)"
                  - fieldPath: .mode
                    message: a System pool must be Linux and not spot; make it User
                    rule: "!(has(self.mode) && self.mode == 'System' && (has(self.spot) && self.spot || has(self.os) && self.os == 'Windows'))"
                  - fieldPath: .mode
                    message: a System pool needs a node; set count or autoscaling.min to at least 1
                    rule: "!(has(self.mode) && self.mode == 'System' && (has(self.autoscaling) ? has(self.autoscaling.min) && self.autoscaling.min == 0 : has(self.count) && self.count == 0))"
                  - fieldPath: .after
                    message: names the pool itself; remove it from the list
                    rule: "!(has(self.after) && self.name in self.after)"
                maxItems: 1000
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              overrides:
                description: A JSON merge patch on the cluster's `forProvider`.
                maxProperties: 256
                type: object
                x-kubernetes-preserve-unknown-fields: true
              resourceOverrides:
                additionalProperties:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: JSON merge patches on the `forProvider` of dependent resources, by key.
                maxProperties: 1100
                type: object
              rollout:
                description: When and how fast disruptive steps run.
                properties:
                  after:
                    description: Clusters, as `name` or `namespace/name`, that must settle on a version before this one takes it.
                    items:
                      type: string
                    maxItems: 32
                    type: array
                  approval:
                    description: With Manual, an edit's disruptive steps wait for its token. Unset, Automatic.
                    enum:
                    - Automatic
                    - Manual
                    type: string
                  approved:
                    description: Tokens from `status.rollout.awaiting` that a person has approved.
                    items:
                      type: string
                    maxItems: 1000
                    type: array
                  freezes:
                    description: No disruptive step starts during one of these. Those of the Input and of the claim all hold.
                    items:
                      properties:
                        from:
                          description: Its first day, or the time at which it begins, such as 2027-12-20T18:00.
                          example: "2027-12-20"
                          pattern: ^2[0-9]{3}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}(:[0-9]{2})?(Z|[+-][0-9]{2}:[0-9]{2})?)?$
                          type: string
                        timeZone:
                          description: The IANA time zone of a date, and of a time without an offset. Unset, UTC.
                          type: string
                        until:
                          description: Its last day, which is frozen too, or the time at which it ends.
                          example: "2028-01-02"
                          pattern: ^2[0-9]{3}-[0-9]{2}-[0-9]{2}(T[0-9]{2}:[0-9]{2}(:[0-9]{2})?(Z|[+-][0-9]{2}:[0-9]{2})?)?$
                          type: string
                      required:
                      - from
                      - until
                      type: object
                    maxItems: 32
                    type: array
                  maxConcurrent:
                    description: How many pools may be disrupted at once. Unset, 1.
                    maximum: 1000
                    minimum: 1
                    type: integer
                  paused:
                    description: Starts nothing disruptive. What has started finishes.
                    type: boolean
                  soak:
                    description: How long each cluster in `after` must have been settled. With it, `after` also orders changes to the Input.
                    example: 1h30m
                    pattern: ^([0-9]{1,4}h([0-9]{1,2}m)?([0-9]{1,2}s)?|[0-9]{1,5}m([0-9]{1,2}s)?|[0-9]{1,6}s)$
                    type: string
                  windows:
                    description: Disruptive steps start only inside one of these. Unset, at any time.
                    items:
                      properties:
                        days:
                          description: The days on which the window opens. Unset, every day.
                          items:
                            enum:
                            - Mon
                            - Tue
                            - Wed
                            - Thu
                            - Fri
                            - Sat
                            - Sun
                            type: string
                          maxItems: 32
                          type: array
                        duration:
                          description: How long it stays open, a week at most.
                          example: 1h30m
                          pattern: ^([0-9]{1,4}h([0-9]{1,2}m)?([0-9]{1,2}s)?|[0-9]{1,5}m([0-9]{1,2}s)?|[0-9]{1,6}s)$
                          type: string
                        start:
                          description: The local time at which it opens.
                          example: "22:00"
                          pattern: ^([01][0-9]|2[0-3]):[0-5][0-9]$
                          type: string
                        timeZone:
                          description: An IANA time zone such as Europe/Berlin. Unset, UTC.
                          type: string
                      required:
                      - start
                      - duration
                      type: object
                    maxItems: 32
                    type: array
                type: object
              support:
                description: Extended keeps a minor supported for longer, at a price. Unset, the cloud's default.
                enum:
                - Standard
                - Extended
                type: string
              tags:
                additionalProperties:
                  type: string
                description: Cloud tags for the cluster. They never roll a node.
                maxProperties: 64
                type: object
              tier:
                description: The control plane's tier, in the cloud's own word.
                type: string
              upgradeChannel:
                description: Lets the cloud upgrade the cluster by itself, so no pool may pin a version.
                type: string
              version:
                description: The lowest Kubernetes minor or patch to run. Unset, the cloud picks.
                example: "1.33"
                maxLength: 48
                pattern: ^v?1\.[1-9][0-9](\.[0-9]{1,4}(-[a-z]{1,16}\.[0-9]{1,12})?)?$
                type: string
              windowsAdmin:
                description: The administrator of Windows nodes, where the cloud needs one from the cluster's creation.
                properties:
                  passwordSecretRef:
                    description: A Secret in the claim's namespace that holds the password.
                    properties:
                      key:
                        description: The key within it.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                    required:
                    - name
                    - key
                    type: object
                  username:
                    description: The account's name.
                    type: string
                required:
                - username
                - passwordSecretRef
                type: object
              workloadIdentity:
                description: Lets pods hold cloud identities.
                type: boolean
            type: object
            x-kubernetes-validations:
            - fieldPath: .upgradeChannel
              message: lets the cloud upgrade every pool, so none may pin a version; remove one or the other
              rule: "!(has(self.upgradeChannel) && has(self.nodePools) && self.nodePools.exists(pool, has(pool.version)))"
          status:
            description: The observed state of the cluster and its pools.
            properties:
              deletionProtection:
                description: True from when `deletionProtection` is asked for until every resource can be deleted again.
                type: boolean
              differences:
                description: While adopting, how the cloud differs from the claim.
                items:
                  properties:
                    blocking:
                      description: "Whether it stops `adopt: Manage`, since mending it would disrupt or resize something."
                      type: boolean
                    claim:
                      description: What the claim asks for.
                      type: string
                    cloud:
                      description: What the cloud has.
                      type: string
                    field:
                      description: The field in the claim.
                      type: string
                  required:
                  - field
                  - claim
                  - cloud
                  - blocking
                  type: object
                type: array
              endpoint:
                description: The API server's URL.
                type: string
              nodePools:
                description: One entry for each pool.
                items:
                  properties:
                    cloudName:
                      description: The name in the cloud of the generation that carries the load.
                      type: string
                    count:
                      description: The number of nodes that the cloud last reported.
                      minimum: 0
                      type: integer
                    id:
                      description: Its id in the cloud.
                      type: string
                    imageVersion:
                      description: "The release of the nodes' image, where the provider tells: on EKS, and on AKS but for the default pool."
                      type: string
                    message:
                      description: What it is doing or waiting for.
                      type: string
                    name:
                      description: The pool's name in the claim.
                      maxLength: 63
                      minLength: 1
                      type: string
                    phase:
                      description: What the pool is doing.
                      enum:
                      - Waiting
                      - Creating
                      - Ready
                      - Updating
                      - Upgrading
                      - Replacing
                      - Retiring
                      - Deleting
                      - Failed
                      - Observed
                      type: string
                    version:
                      description: The nodes' Kubernetes version.
                      type: string
                  required:
                  - name
                  - phase
                  type: object
                type: array
              observedGeneration:
                description: The generation that the conditions speak of. A claim has none, since its status is its XR's.
                minimum: 0
                type: integer
              outputs:
                additionalProperties:
                  type: string
                description: Names, ids, the OIDC issuer and identities, for other resources to use.
                type: object
              readyPools:
                description: Pools that are running, out of those wanted.
                type: string
              rollout:
                description: What runs, what waits and why.
                properties:
                  awaiting:
                    description: Waits that a person ends by listing the token in `spec.rollout.approved`.
                    items:
                      properties:
                        cures:
                          description: For the first five failures, the ways on.
                          items:
                            properties:
                              command:
                                description: The kubectl command, quoted for a POSIX shell.
                                type: string
                              edit:
                                description: The same as an edit of the claim, for one that is kept in git.
                                type: string
                              message:
                                description: What it does, and when to choose it.
                                type: string
                            required:
                            - message
                            - command
                            - edit
                            type: object
                          type: array
                        message:
                          description: What approving means.
                          type: string
                        reason:
                          description: The kind of wait.
                          enum:
                          - Approval
                          - Retire
                          - Failure
                          - Evidence
                          type: string
                        subject:
                          description: A pool's name, `cluster`, or the key of a dependent resource.
                          type: string
                        token:
                          description: What to list in `spec.rollout.approved`.
                          type: string
                      required:
                      - token
                      - reason
                      - subject
                      - message
                      type: object
                    type: array
                  follows:
                    description: Every cluster that this one follows through `rollout.after`, directly or not.
                    items:
                      type: string
                    type: array
                  nextWindow:
                    description: The next time inside a window and outside every freeze, while a step waits for it.
                    type: string
                  running:
                    description: Steps under way.
                    items:
                      properties:
                        message:
                          description: A sentence for people.
                          type: string
                        reason:
                          description: One word for tools.
                          type: string
                        subject:
                          description: A pool's name, `cluster`, or the key of a dependent resource.
                          type: string
                      required:
                      - subject
                      - reason
                      - message
                      type: object
                    type: array
                  settled:
                    description: What the cluster has settled on, for those that follow it with `rollout.soak`.
                    properties:
                      input:
                        description: A digest of the Input's `defaults` but for `rollout`, and of its `sizes` and `launchTemplate`.
                        type: string
                      resolvedInput:
                        description: The same, with the values of `defaultsFrom`.
                        type: string
                      since:
                        description: Since when it has run these with no disruptive step, failure or refusal.
                        type: string
                      version:
                        description: The lowest version of the control plane and the unpinned pools.
                        type: string
                    required:
                    - input
                    - resolvedInput
                    - since
                    type: object
                  settledVersion:
                    description: The version that the control plane and every unpinned pool have reached, while nothing is rolling out.
                    type: string
                  soakEnds:
                    description: When `rollout.soak` has passed, while a step waits for that.
                    type: string
                  waiting:
                    description: Steps that cannot start or go on yet.
                    items:
                      properties:
                        message:
                          description: A sentence for people.
                          type: string
                        reason:
                          description: One word for tools.
                          type: string
                        subject:
                          description: A pool's name, `cluster`, or the key of a dependent resource.
                          type: string
                      required:
                      - subject
                      - reason
                      - message
                      type: object
                    type: array
                type: object
              support:
                description: When the cloud's support for that version ends, if the function's calendar has it.
                properties:
                  extendedUntil:
                    description: The last day of extended or long-term support.
                    type: string
                  standardUntil:
                    description: The last day of standard support.
                    type: string
                  version:
                    description: The minor.
                    type: string
                required:
                - version
                - standardUntil
                - extendedUntil
                type: object
              version:
                description: The control plane's version.
                type: string
              warnings:
                description: What is amiss but refuses nothing.
                items:
                  properties:
                    field:
                      description: The field in the claim.
                      type: string
                    message:
                      description: What is amiss, and the cure.
                      type: string
                  required:
                  - field
                  - message
                  type: object
                type: array
            type: object
        type: object
    served: true
