//! GKE's limits, its kinds, and what changing each field costs: an update, a roll or a replacement.

use std::sync::LazyLock;

use crate::cloud::Impact::{Harmless, Replacing, Rolling};
use crate::cloud::Unset::{Clears, Keeps, Replaces};
use crate::cloud::{Field, Kind, Provider, Rules, Schema, fields};
use crate::state::CLUSTER_KEY;

pub const ZONE_BOUNDS: [&str; 2] = ["autoscaling.minNodeCount", "autoscaling.maxNodeCount"];
/// It shows as false where it is unset, which means true.
const CFS_QUOTA: &str = "nodeConfig.kubeletConfig.cpuCfsQuota";

const TABLE: &str = include_str!("fields.txt");

pub static RULES: LazyLock<Rules> = LazyLock::new(|| Rules {
    provider: Provider::Gke,
    title: "GKE",
    calendar: &super::limits::CALENDAR,
    cluster: cluster(),
    pool: pool(),
    default_pool: None,
    dependents: Vec::new(),
    lasting_keys: &[],
    standing_keys: &[],
    owners_fields: &[],
    kubeconfig_from: CLUSTER_KEY,
    login: super::login::LOGIN,
    node_label: "cloud.google.com/gke-nodepool",
    system_taints: &[
        "CriticalAddonsOnly",
        "components.gke.io/gke-managed-components",
        "kubernetes.io/arch",
    ],
    example_id: "projects/PROJECT/locations/LOCATION/clusters/NAME",
    stem_limit: 40,
    pool_name_limits: (40, 40),
    skew: 2,
    ready_means_healthy: false,
    created_at_control_plane: false,
    exact_versions: true,
    bounds_write_size: false,
    tag_keys_ignore_case: false,
    busy: &[
        "incompatible operation",
        "CLUSTER_ALREADY_HAS_OPERATION",
        // "is currently" alone is not enough: a stock-out says that a type is currently unavailable.
        "is currently being",
        "Please wait and try again",
        "in progress",
    ],
});

fn cluster() -> Kind {
    Kind {
        group: "container.gcp",
        kind: "Cluster",
        schema: Schema::of(TABLE, "Cluster"),
        version: "v1beta2",
        fields: cluster_fields(),
        lacks: &[
            ("account.resourceGroup", "use account.project"),
            ("addons", "switch add-ons on through overrides.addonsConfig"),
            (
                "identity.cluster",
                "Google runs the control plane as its own service agent",
            ),
            (
                "identity.admins",
                "grant roles/container.admin in the project's IAM",
            ),
            ("identity.nodesClientId", "identity.nodes is enough"),
            ("identity.nodesObjectId", "identity.nodes is enough"),
            ("windowsAdmin", "Windows pools need none"),
            ("encryption.hosts", "Google always encrypts local disks"),
            (
                "identity.clusterObjectId",
                "Google runs the control plane as its own service agent",
            ),
            ("identity.localAccounts", "a cluster has none"),
            (
                "identity.roleAssignments",
                "grant roles in the project's IAM",
            ),
            (
                "identity.viewers",
                "grant roles/container.viewer in the project's IAM",
            ),
            ("logging.containers", "it collects them anyway"),
            (
                "logging.destination",
                "logs go to the project's Cloud Logging",
            ),
            (
                "network.egress",
                "the network's routes and Cloud NAT decide it",
            ),
        ],
        version_path: "minMasterVersion",
        // Each of these would rewrite or delete pools from outside.
        owned: &[
            "initialNodeCount",
            "removeDefaultNodePool",
            "nodeConfig",
            "nodeVersion",
            "nodeLocations",
            "enableAutopilot",
        ],
        also_decided_by: &[
            ("nodePools", "clusterAutoscaling.enabled"),
            ("nodePools", "clusterAutoscaling.defaultComputeClassEnabled"),
            ("network.private", "controlPlaneEndpointsConfig"),
            ("network.authorizedRanges", "controlPlaneEndpointsConfig"),
            (
                "network.authorizedRanges",
                "masterAuthorizedNetworksConfig.gcpPublicCidrsAccessEnabled",
            ),
            ("network.podCidr", "clusterIpv4Cidr"),
            ("network.podRange", "clusterIpv4Cidr"),
            (
                "network.podRange",
                "ipAllocationPolicy.clusterIpv4CidrBlock",
            ),
            (
                "network.serviceRange",
                "ipAllocationPolicy.servicesIpv4CidrBlock",
            ),
            ("network.policy", "networkPolicy"),
            ("logging.audit", "loggingService"),
            ("support", "releaseChannel"),
            (
                "network.podCidr",
                "ipAllocationPolicy.clusterSecondaryRangeName",
            ),
            (
                "network.serviceCidr",
                "ipAllocationPolicy.servicesSecondaryRangeName",
            ),
        ],
        not_adopted: &["deletionPolicy"],
        ..Kind::default()
    }
}

fn cluster_fields() -> Vec<Field> {
    fields(&[
        (
            Harmless,
            Clears,
            &[
                ("resourceLabels", "tags"),
                ("maintenancePolicy.maintenanceExclusion", "upgradeChannel"),
                (
                    "masterAuthorizedNetworksConfig.cidrBlocks",
                    "network.authorizedRanges",
                ),
            ],
        ),
        (
            Harmless,
            Keeps,
            &[
                ("releaseChannel", "upgradeChannel"),
                ("maintenancePolicy", "rollout.windows"),
                ("deletionProtection", "deletionProtection"),
                ("enterpriseConfig", "tier"),
                (
                    "privateClusterConfig.enablePrivateEndpoint",
                    "network.private",
                ),
                ("privateClusterConfig.enablePrivateNodes", "network.private"),
                ("masterAuthorizedNetworksConfig", "network.private"),
                ("costManagementConfig", "overrides"),
                ("loggingConfig", "logging.audit"),
                ("monitoringConfig", "overrides"),
            ],
        ),
        // It restarts the API server.
        (
            Rolling,
            Keeps,
            &[("databaseEncryption", "encryption.secretsKey")],
        ),
        // It takes a lease so that the pools, which depend on it, roll afterwards.
        (
            Rolling,
            Replaces,
            &[("workloadIdentityConfig", "workloadIdentity")],
        ),
        (
            Replacing,
            Replaces,
            &[
                ("location", "location"),
                ("project", "account.project"),
                ("network", "network.vpc"),
                ("subnetwork", "network.subnets"),
                ("datapathProvider", "network.policy"),
                (
                    "ipAllocationPolicy.clusterSecondaryRangeName",
                    "network.podRange",
                ),
                (
                    "ipAllocationPolicy.servicesSecondaryRangeName",
                    "network.serviceRange",
                ),
                ("ipAllocationPolicy.clusterIpv4CidrBlock", "network.podCidr"),
                (
                    "ipAllocationPolicy.servicesIpv4CidrBlock",
                    "network.serviceCidr",
                ),
            ],
        ),
    ])
}

fn pool() -> Kind {
    Kind {
        group: "container.gcp",
        kind: "NodePool",
        schema: Schema::of(TABLE, "NodePool"),
        version: "v1beta2",
        fields: pool_fields(),
        lacks: &[("fallbackMachineTypes", "add a second pool instead")],
        version_path: "version",
        parent_path: Some("cluster"),
        owned: &[
            "location",
            "project",
            "nodeCount",
            "initialNodeCount",
            "ignoreNodeCountChanges",
            ZONE_BOUNDS[0],
            ZONE_BOUNDS[1],
            "autoscaling.totalMinNodeCount",
            "autoscaling.totalMaxNodeCount",
        ],
        also_decided_by: &[
            ("diskSizeGb", "nodeConfig.bootDisk.sizeGb"),
            ("diskType", "nodeConfig.bootDisk.diskType"),
            ("os", "nodeConfig.imageType"),
            ("spot", "nodeConfig.preemptible"),
            ("subnets", "networkConfig.additionalNodeNetworkConfigs"),
            ("upgrade.maxSurge", "upgradeSettings.strategy"),
            ("upgrade.maxUnavailable", "upgradeSettings.strategy"),
        ],
        later_defaults: &[
            "nodeConfig.oauthScopes",
            "nodeConfig.shieldedInstanceConfig",
        ],
        curing_defaults: &["nodeConfig.oauthScopes"],
        filled_in: &[
            // For a machine that comes with local SSDs. A difference in either would need a new pool.
            "nodeConfig.ephemeralStorageLocalSsdConfig",
            "nodeConfig.localNvmeSsdBlockConfig",
            // An adopted pool's, which `finish_pool` leaves it while they fit.
            ZONE_BOUNDS[0],
            ZONE_BOUNDS[1],
        ],
        not_adopted: &["deletionPolicy", CFS_QUOTA],
        unset_when_zero: &[CFS_QUOTA],
        ..Kind::default()
    }
}

pub const KUBELET: &[(&str, &str)] = &[
    (
        "nodeConfig.kubeletConfig.cpuManagerPolicy",
        "kubelet.cpuManagerPolicy",
    ),
    (CFS_QUOTA, "kubelet.cpuCFSQuota"),
    (
        "nodeConfig.kubeletConfig.cpuCfsQuotaPeriod",
        "kubelet.cpuCFSQuotaPeriod",
    ),
    (
        "nodeConfig.kubeletConfig.topologyManager.policy",
        "kubelet.topologyManagerPolicy",
    ),
    (
        "nodeConfig.kubeletConfig.podPidsLimit",
        "kubelet.podPidsLimit",
    ),
    (
        "nodeConfig.kubeletConfig.imageGcHighThresholdPercent",
        "kubelet.imageGCHighThresholdPercent",
    ),
    (
        "nodeConfig.kubeletConfig.imageGcLowThresholdPercent",
        "kubelet.imageGCLowThresholdPercent",
    ),
    (
        "nodeConfig.kubeletConfig.containerLogMaxSize",
        "kubelet.containerLogMaxSize",
    ),
    (
        "nodeConfig.kubeletConfig.containerLogMaxFiles",
        "kubelet.containerLogMaxFiles",
    ),
    (
        "nodeConfig.kubeletConfig.allowedUnsafeSysctls",
        "kubelet.allowedUnsafeSysctls",
    ),
];

fn pool_fields() -> Vec<Field> {
    fields(&[
        (
            Harmless,
            Clears,
            &[
                ("nodeConfig.labels", "labels"),
                ("nodeConfig.taint", "taints"),
                ("nodeConfig.tags", "network.securityGroups"),
                ("autoscaling.totalMinNodeCount", "autoscaling"),
                ("autoscaling.totalMaxNodeCount", "autoscaling"),
                (ZONE_BOUNDS[0], "autoscaling"),
                (ZONE_BOUNDS[1], "autoscaling"),
            ],
        ),
        (
            Harmless,
            Keeps,
            &[
                ("nodeCount", "count"),
                ("upgradeSettings.maxSurge", "upgrade.maxSurge"),
                ("upgradeSettings.maxUnavailable", "upgrade.maxUnavailable"),
                ("upgradeSettings", "overrides"),
                ("autoscaling.locationPolicy", "overrides"),
                ("management", "overrides"),
                ("nodeDrainConfig", "overrides"),
            ],
        ),
        (Rolling, Clears, &[("nodeConfig.resourceLabels", "tags")]),
        (Rolling, Replaces, KUBELET),
        (
            Rolling,
            Replaces,
            &[
                ("nodeConfig.machineType", "machineType"),
                ("nodeConfig.diskSizeGb", "diskSizeGb"),
                ("nodeConfig.diskType", "diskType"),
                ("nodeConfig.imageType", "image"),
                ("nodeConfig.workloadMetadataConfig", "workloadIdentity"),
                ("nodeConfig.linuxNodeConfig.sysctls", "sysctls"),
                ("nodeLocations", "zones"),
                ("networkConfig.enablePrivateNodes", "publicIPs"),
            ],
        ),
        (
            Replacing,
            Replaces,
            &[
                ("nodeConfig.spot", "spot"),
                ("nodeConfig.guestAccelerator", "gpu"),
                ("nodeConfig.serviceAccount", "identity.nodes"),
                ("nodeConfig.oauthScopes", "identity.nodes"),
                ("nodeConfig.bootDiskKmsKey", "encryption.diskKey"),
                ("nodeConfig.reservationAffinity", "reservation"),
                ("maxPodsPerNode", "maxPods"),
                ("networkConfig.subnetwork", "subnets"),
            ],
        ),
    ])
}
