# Written by `function-kubernetes-cluster manifests package`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.compute.fn.crossplane.io
spec:
  group: compute.fn.crossplane.io
  names:
    kind: Input
    plural: inputs
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Configures function-kubernetes-cluster in a Composition.
        properties:
          apiVersion:
            type: string
          defaults:
            description: Any part of a claim's spec. The claim wins, unless `policy.locked` names the field.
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
          defaultsFrom:
            description: Defaults that are read from an EnvironmentConfig or another resource's status. They win over `defaults`.
            items:
              properties:
                fromFieldPath:
                  description: "The dotted path of the value: in the environment or, with `resource`, under its `status`."
                  maxLength: 400
                  minLength: 1
                  type: string
                resource:
                  description: The resource to read. Unset, the environment that function-environment-configs provides.
                  properties:
                    apiVersion:
                      description: Its API version.
                      minLength: 1
                      type: string
                    kind:
                      description: Its kind.
                      minLength: 1
                      type: string
                    name:
                      description: Its name.
                      minLength: 1
                      type: string
                    namespace:
                      description: Its namespace, if it has one.
                      type: string
                    sameNamespace:
                      description: Looks in each claim's own namespace.
                      type: boolean
                  required:
                  - apiVersion
                  - kind
                  - name
                  type: object
                toFieldPath:
                  description: The field of `defaults` to set, such as `network.subnets`.
                  maxLength: 400
                  minLength: 1
                  type: string
              required:
              - toFieldPath
              - fromFieldPath
              type: object
            maxItems: 64
            type: array
          inputChanges:
            description: Whether disruption that the claim did not cause waits for approval. Unset, Manual.
            enum:
            - Automatic
            - Manual
            type: string
          installation:
            description: Any text. It goes into the hash in new names, to keep apart control planes that share a cloud account.
            type: string
          kind:
            type: string
          launchTemplate:
            description: On EKS, a JSON merge patch on the `forProvider` of every pool's launch template.
            maxProperties: 64
            type: object
            x-kubernetes-preserve-unknown-fields: true
          metadata:
            type: object
          policy:
            description: What claims may ask for.
            properties:
              allow:
                description: The guarded fields that claims may set, paths within them, or `*` for all.
                items:
                  minLength: 1
                  type: string
                maxItems: 1000
                type: array
              locations:
                description: The locations that claims may use; `*` matches any text. Unset, all.
                items:
                  minLength: 1
                  type: string
                maxItems: 1000
                type: array
              locked:
                description: Paths in `defaults` that claims may not change. One under `nodePoolDefaults` binds every pool.
                items:
                  minLength: 1
                  type: string
                maxItems: 1000
                type: array
              machineTypes:
                description: The machine types that pools may use; `*` matches any text. Unset, all.
                items:
                  minLength: 1
                  type: string
                maxItems: 1000
                type: array
              maxNodes:
                description: The most nodes that all of a claim's pools may reach together.
                minimum: 0
                type: integer
              maxNodesPerPool:
                description: The most nodes that one pool may reach.
                minimum: 0
                type: integer
              requiredTags:
                description: Tags that every cluster must have.
                items:
                  minLength: 1
                  type: string
                maxItems: 1000
                type: array
              skew:
                description: How many minors a pool may be behind the control plane. Unset, 3 on AKS, 2 on GKE and 1 on EKS.
                maximum: 8
                minimum: 1
                type: integer
              versions:
                description: The minors or patches that claims may name. Unset, all.
                items:
                  example: "1.33"
                  maxLength: 48
                  pattern: ^v?1\.[1-9][0-9](\.[0-9]{1,4}(-[a-z]{1,16}\.[0-9]{1,12})?)?$
                  type: string
                maxItems: 1000
                type: array
            type: object
          provider:
            description: "The cloud: aks, gke or eks."
            type: string
          providerConfigRef:
            description: The provider config for every resource. Unset, the one named `default`.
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
          publish:
            description: Tells Argo CD, provider-helm and provider-kubernetes how to reach each cluster.
            properties:
              argoCD:
                description: A cluster Secret for Argo CD, written by provider-kubernetes.
                properties:
                  labels:
                    additionalProperties:
                      type: string
                    description: More labels for the Secret, which an ApplicationSet can select.
                    maxProperties: 64
                    type: object
                  namespace:
                    description: Argo CD's namespace. Unset, `argocd`.
                    example: argocd
                    pattern: ^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$
                    type: string
                  project:
                    description: The Argo CD project that the cluster belongs to. Unset, none.
                    type: string
                  providerConfigRef:
                    description: The config with which provider-kubernetes reaches Argo CD's namespace.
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
                  roleArn:
                    description: On EKS, a role that Argo CD assumes to sign in. Unset, it signs in as itself.
                    type: string
                required:
                - providerConfigRef
                type: object
              helm:
                description: A ProviderConfig for provider-helm.
                properties:
                  identity:
                    description: The ProviderConfig's `identity`, which AKS with Entra ID needs. Unset on GKE and EKS, that of the provider's pod.
                    properties:
                      env:
                        description: For the source Environment.
                        properties:
                          name:
                            description: The name of a variable in the provider's environment.
                            type: string
                        required:
                        - name
                        type: object
                      fs:
                        description: For the source Filesystem.
                        properties:
                          path:
                            description: The path of a file in the provider's container.
                            type: string
                        required:
                        - path
                        type: object
                      secretRef:
                        description: For the source Secret.
                        properties:
                          key:
                            description: The key within it.
                            type: string
                          name:
                            description: The Secret's name.
                            type: string
                          namespace:
                            description: The Secret's namespace.
                            type: string
                        required:
                        - namespace
                        - name
                        - key
                        type: object
                      source:
                        description: Where the provider finds them.
                        enum:
                        - Secret
                        - InjectedIdentity
                        - Environment
                        - Filesystem
                        - None
                        type: string
                      type:
                        description: The kind of credentials.
                        enum:
                        - GoogleApplicationCredentials
                        - AzureServicePrincipalCredentials
                        - AzureWorkloadIdentityCredentials
                        - AWSWebIdentityCredentials
                        - UpboundTokens
                        type: string
                    required:
                    - type
                    - source
                    type: object
                type: object
              kubernetes:
                description: A ProviderConfig for provider-kubernetes.
                properties:
                  identity:
                    description: The ProviderConfig's `identity`, which AKS with Entra ID needs. Unset on GKE and EKS, that of the provider's pod.
                    properties:
                      env:
                        description: For the source Environment.
                        properties:
                          name:
                            description: The name of a variable in the provider's environment.
                            type: string
                        required:
                        - name
                        type: object
                      fs:
                        description: For the source Filesystem.
                        properties:
                          path:
                            description: The path of a file in the provider's container.
                            type: string
                        required:
                        - path
                        type: object
                      secretRef:
                        description: For the source Secret.
                        properties:
                          key:
                            description: The key within it.
                            type: string
                          name:
                            description: The Secret's name.
                            type: string
                          namespace:
                            description: The Secret's namespace.
                            type: string
                        required:
                        - namespace
                        - name
                        - key
                        type: object
                      source:
                        description: Where the provider finds them.
                        enum:
                        - Secret
                        - InjectedIdentity
                        - Environment
                        - Filesystem
                        - None
                        type: string
                      type:
                        description: The kind of credentials.
                        enum:
                        - GoogleApplicationCredentials
                        - AzureServicePrincipalCredentials
                        - AzureWorkloadIdentityCredentials
                        - AWSWebIdentityCredentials
                        - UpboundTokens
                        type: string
                    required:
                    - type
                    - source
                    type: object
                type: object
            type: object
          retireAfter:
            description: Retires an old pool this long after its successor is done, with no other evidence.
            example: 1h30m
            pattern: ^([0-9]{1,4}h([0-9]{1,2}m)?([0-9]{1,2}s)?|[0-9]{1,5}m([0-9]{1,2}s)?|[0-9]{1,6}s)$
            type: string
          secretNamespace:
            description: The namespace for connection Secrets of cluster-scoped XRs. Unset, `crossplane-system`.
            type: string
          sizes:
            additionalProperties:
              type: string
            description: Machine types by the names that claims use in `size`.
            maxProperties: 1000
            type: object
          specFrom:
            description: Where in the XR the claim's fields are. Unset, `spec`.
            example: spec.cluster
            pattern: ^spec(\.[A-Za-z0-9_-]+){0,16}$
            type: string
          statusTo:
            description: Where in the XR the status goes. Unset, `status`.
            example: status.cluster
            pattern: ^status(\.[A-Za-z0-9_-]+){0,16}$
            type: string
          workloadAccess:
            description: Checks and drains nodes through provider-kubernetes.
            properties:
              blockedAfter:
                description: How long a check or a drain may take before it is reported as blocked. It goes on regardless. Unset, 10m.
                example: 1h30m
                pattern: ^([0-9]{1,4}h([0-9]{1,2}m)?([0-9]{1,2}s)?|[0-9]{1,5}m([0-9]{1,2}s)?|[0-9]{1,6}s)$
                type: string
              checks:
                description: Checks the workloads before and after each pool is disrupted. `{}` takes every check.
                properties:
                  disruptionBudgets:
                    description: Before evicting, looks for budgets that allow no eviction on the pool. Unset, true.
                    type: boolean
                  pinnedPods:
                    description: Before deleting a pool, looks for pods that select it by the cloud's own label. Unset, true.
                    type: boolean
                  rollback:
                    description: Goes back to the old pool if they are not available on its successor within `blockedAfter`.
                    type: boolean
                  stableFor:
                    description: How long they must stay available. Unset, 2m.
                    example: 1h30m
                    pattern: ^([0-9]{1,4}h([0-9]{1,2}m)?([0-9]{1,2}s)?|[0-9]{1,5}m([0-9]{1,2}s)?|[0-9]{1,6}s)$
                    type: string
                  workloads:
                    description: Afterwards, waits for the Deployments and StatefulSets that were available on the pool. Unset, true.
                    type: boolean
                type: object
              identity:
                description: The ProviderConfig's `identity`, as provider-kubernetes spells it, for a kubeconfig without credentials.
                properties:
                  env:
                    description: For the source Environment.
                    properties:
                      name:
                        description: The name of a variable in the provider's environment.
                        type: string
                    required:
                    - name
                    type: object
                  fs:
                    description: For the source Filesystem.
                    properties:
                      path:
                        description: The path of a file in the provider's container.
                        type: string
                    required:
                    - path
                    type: object
                  secretRef:
                    description: For the source Secret.
                    properties:
                      key:
                        description: The key within it.
                        type: string
                      name:
                        description: The Secret's name.
                        type: string
                      namespace:
                        description: The Secret's namespace.
                        type: string
                    required:
                    - namespace
                    - name
                    - key
                    type: object
                  source:
                    description: Where the provider finds them.
                    enum:
                    - Secret
                    - InjectedIdentity
                    - Environment
                    - Filesystem
                    - None
                    type: string
                  type:
                    description: The kind of credentials.
                    enum:
                    - GoogleApplicationCredentials
                    - AzureServicePrincipalCredentials
                    - AzureWorkloadIdentityCredentials
                    - AWSWebIdentityCredentials
                    - UpboundTokens
                    type: string
                required:
                - type
                - source
                type: object
              images:
                description: Images to use instead of the upstream ones.
                properties:
                  kubectl:
                    description: An image with kubectl on its PATH.
                    type: string
                  probe:
                    description: An image that does nothing, run on each new node to show that it works.
                    type: string
                  shell:
                    description: "An image with a statically linked /bin/sh and /bin/sleep, for `retire: WhenEmpty`."
                    type: string
                type: object
            type: object
        required:
        - provider
        type: object
    served: true
    storage: true
