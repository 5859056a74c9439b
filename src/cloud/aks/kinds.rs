//! AKS's limits, its kinds, and what changing each field costs: an update, a roll or a replacement.

use std::sync::LazyLock;

use super::tuning::{KUBELET, SYSCTL_BLOCK};
use crate::cloud::Impact::{Harmless, Replacing, Rolling};
use crate::cloud::Unset::{Clears, Keeps, Replaces};
use crate::cloud::{Field, Kind, Provider, Rules, Schema, fields};
use crate::state::CLUSTER_KEY;

pub const RESOURCE_GROUP_KEY: &str = "resource-group";
pub const DEFAULT_POOL: &str = "defaultNodePool";

const TABLE: &str = include_str!("fields.txt");

pub static RULES: LazyLock<Rules> = LazyLock::new(|| Rules {
    provider: Provider::Aks,
    title: "AKS",
    calendar: &super::limits::CALENDAR,
    cluster: cluster(),
    pool: pool(),
    default_pool: Some((DEFAULT_POOL, default_pool())),
    dependents: vec![resource_group(), role_assignment(), diagnostic_setting()],
    lasting_keys: &[RESOURCE_GROUP_KEY],
    standing_keys: &["access-role", "audit-log", "subnet-role"],
    owners_fields: &["encryption.diskKey"],
    kubeconfig_from: CLUSTER_KEY,
    login: super::login::LOGIN,
    node_label: "kubernetes.azure.com/agentpool",
    system_taints: &["CriticalAddonsOnly"],
    example_id: "/subscriptions/ID/resourceGroups/GROUP/providers/Microsoft.ContainerService/managedClusters/NAME",
    stem_limit: 54,
    pool_name_limits: (12, 6),
    skew: 3,
    ready_means_healthy: false,
    created_at_control_plane: false,
    exact_versions: false,
    bounds_write_size: false,
    tag_keys_ignore_case: true,
    // OperationNotAllowed alone is not enough: Azure also uses it for an exceeded quota.
    busy: &[
        "in progress",
        "in-progress",
        "another operation",
        "EtagMismatch",
        "AKSOperationPreempted",
    ],
});

/// The place of each dependent kind in [`Rules::dependents`].
#[derive(Clone, Copy)]
pub enum DependentKind {
    ResourceGroup,
    RoleAssignment,
    DiagnosticSetting,
}

impl DependentKind {
    pub fn kind(self) -> &'static Kind {
        &RULES.dependents[self as usize]
    }
}

fn role_assignment() -> Kind {
    const GRANT: &[&str] = &[
        "principalId",
        "roleDefinitionId",
        "roleDefinitionName",
        "scope",
    ];
    Kind {
        group: "authorization.azure",
        kind: "RoleAssignment",
        schema: Schema::of(TABLE, "RoleAssignment"),
        version: "v1beta1",
        owned: GRANT,
        identifying: GRANT,
        learns_name: true,
        extra_provider: Some(("identity.roleAssignments", "provider-azure-authorization")),
        ..Kind::default()
    }
}

fn diagnostic_setting() -> Kind {
    Kind {
        group: "insights.azure",
        kind: "MonitorDiagnosticSetting",
        schema: Schema::of(TABLE, "MonitorDiagnosticSetting"),
        version: "v1beta2",
        fields: fields(&[(
            Harmless,
            Clears,
            &[
                ("enabledLog", "logging.audit"),
                ("logAnalyticsWorkspaceId", "logging.destination"),
            ],
        )]),
        also_decided_by: &[
            ("logging.destination", "eventhubAuthorizationRuleId"),
            ("logging.destination", "partnerSolutionId"),
            ("logging.destination", "storageAccountId"),
        ],
        owned: &["name", "targetResourceId"],
        identifying: &["name", "targetResourceId"],
        learns_name: true,
        extra_provider: Some(("logging.audit", "provider-azure-insights")),
        ..Kind::default()
    }
}

fn resource_group() -> Kind {
    Kind {
        group: "azure",
        kind: "ResourceGroup",
        schema: Schema::of(TABLE, "ResourceGroup"),
        version: "v1beta1",
        fields: fields(&[
            (Replacing, Replaces, &[("location", "location")]),
            (Harmless, Clears, &[("tags", "tags")]),
        ]),
        ..Kind::default()
    }
}

fn cluster() -> Kind {
    Kind {
        group: "containerservice.azure",
        kind: "KubernetesCluster",
        schema: Schema::of(TABLE, "KubernetesCluster"),
        version: "v1beta2",
        fields: cluster_fields(),
        lacks: &[
            ("account.project", "use account.resourceGroup"),
            ("addons", "switch add-ons on through overrides"),
            ("network.podRange", "use network.podCidr"),
            ("network.serviceRange", "use network.serviceCidr"),
            (
                "network.vpc",
                "a subnet's id names its network, so use network.subnets",
            ),
        ],
        version_path: "kubernetesVersion",
        owned: &[DEFAULT_POOL],
        also_decided_by: &[
            ("nodePools", "nodeProvisioningProfile"),
            ("nodePools", "aciConnectorLinux"),
            ("network.private", "privateClusterPublicFqdnEnabled"),
            ("network.podCidr", "networkProfile.podCidrs"),
            ("network.serviceCidr", "networkProfile.serviceCidrs"),
            ("identity.cluster", "servicePrincipal"),
            ("logging.destination", "omsAgent.logAnalyticsWorkspaceId"),
        ],
        named_defaults: &["dnsPrefix", "nodeResourceGroup"],
        // Azure cannot take an issuer away again.
        sticky: &["oidcIssuerEnabled"],
        // The portal sets the first, and the provider fails rather than unset it. A subscription's
        // policies switch on the others.
        left_alone: &["upgradeOverride", "microsoftDefender", "azurePolicyEnabled"],
        unreadable: &["monitorMetrics"],
        ..Kind::default()
    }
}

fn cluster_fields() -> Vec<Field> {
    fields(&[
        (
            Harmless,
            Clears,
            &[
                ("tags", "tags"),
                ("automaticUpgradeChannel", "upgradeChannel"),
                (
                    "apiServerAccessProfile.authorizedIpRanges",
                    "network.authorizedRanges",
                ),
            ],
        ),
        (
            Harmless,
            Keeps,
            &[
                ("skuTier", "tier"),
                ("workloadIdentityEnabled", "workloadIdentity"),
                ("oidcIssuerEnabled", "workloadIdentity"),
                ("maintenanceWindowNodeOs", "rollout.windows"),
                ("maintenanceWindowAutoUpgrade", "rollout.windows"),
                ("autoScalerProfile", "overrides"),
                ("azurePolicyEnabled", "overrides"),
                ("microsoftDefender", "overrides"),
                ("omsAgent", "logging.containers"),
                ("supportPlan", "support"),
                ("localAccountDisabled", "identity.localAccounts"),
                ("upgradeOverride", "overrides"),
            ],
        ),
        (
            Harmless,
            Replaces,
            &[(
                "azureActiveDirectoryRoleBasedAccessControl.adminGroupObjectIds",
                "identity.admins",
            )],
        ),
        // These renew no node, but cut connections or change who may do what, so they obey the gates.
        (
            Rolling,
            Clears,
            &[
                (
                    "azureActiveDirectoryRoleBasedAccessControl.azureRbacEnabled",
                    "identity.roleAssignments.access",
                ),
                (
                    "keyManagementService.keyVaultKeyId",
                    "encryption.secretsKey",
                ),
                ("networkProfile.outboundType", "network.egress"),
            ],
        ),
        (Rolling, Clears, &[("identity", "identity.cluster")]),
        (
            Rolling,
            Keeps,
            &[
                ("networkProfile.networkPolicy", "network.policy"),
                ("networkProfile.networkDataPlane", "network.policy"),
            ],
        ),
        (
            Replacing,
            Replaces,
            &[
                ("location", "location"),
                ("resourceGroupName", "account.resourceGroup"),
                ("kubeletIdentity", "identity.nodes"),
                ("diskEncryptionSetId", "encryption.diskKey"),
                ("networkProfile.podCidr", "network.podCidr"),
                ("networkProfile.serviceCidr", "network.serviceCidr"),
                ("networkProfile.dnsServiceIp", "network.serviceCidr"),
                ("privateClusterEnabled", "network.private"),
                ("windowsProfile.adminUsername", "windowsAdmin"),
            ],
        ),
    ])
}

/// Azure cannot change these on a scale set. A pool of its own is replaced; the default pool is rotated.
const SHAPE: &[(&str, &str)] = &[
    ("zones", "zones"),
    ("vnetSubnetId", "subnets"),
    ("nodePublicIpEnabled", "publicIPs"),
    ("osDiskType", "diskType"),
    ("fipsEnabled", "overrides"),
    ("hostEncryptionEnabled", "encryption.hosts"),
    (SYSCTL_BLOCK, "sysctls"),
    ("kubeletConfig", "overrides"),
    ("linuxOsConfig", "overrides"),
    ("podSubnetId", "overrides"),
    ("snapshotId", "overrides"),
    ("ultraSsdEnabled", "overrides"),
];

/// Like [`SHAPE`], but Azure keeps the value when the field is left out.
const COMPUTED_SHAPE: &[(&str, &str)] = &[
    ("vmSize", "machineType"),
    ("osDiskSizeGb", "diskSizeGb"),
    ("maxPods", "maxPods"),
    ("osSku", "image"),
    ("kubeletDiskType", "overrides"),
];

const SECURITY_GROUPS: &[(&str, &str)] = &[(
    "nodeNetworkProfile.applicationSecurityGroupIds",
    "network.securityGroups",
)];
const LABELS_AND_TAGS: &[(&str, &str)] = &[("nodeLabels", "labels"), ("tags", "tags")];

const UPGRADE_SETTINGS: &[(&str, &str)] = &[
    ("upgradeSettings.maxSurge", "upgrade.maxSurge"),
    ("upgradeSettings.maxUnavailable", "upgrade.maxUnavailable"),
    ("upgradeSettings", "overrides"),
    ("scaleDownMode", "overrides"),
];

fn pool() -> Kind {
    Kind {
        group: "containerservice.azure",
        kind: "KubernetesClusterNodePool",
        schema: Schema::of(TABLE, "KubernetesClusterNodePool"),
        version: "v1beta2",
        fields: fields(&[
            (Harmless, Clears, LABELS_AND_TAGS),
            (
                Harmless,
                Clears,
                &[
                    ("nodeTaints", "taints"),
                    ("minCount", "autoscaling"),
                    ("maxCount", "autoscaling"),
                ],
            ),
            (Harmless, Keeps, UPGRADE_SETTINGS),
            (
                Harmless,
                Keeps,
                &[
                    ("mode", "mode"),
                    ("nodeCount", "count"),
                    ("autoScalingEnabled", "autoscaling"),
                ],
            ),
            (Harmless, Replaces, SECURITY_GROUPS),
            (Replacing, Replaces, SHAPE),
            (Replacing, Replaces, KUBELET),
            (Replacing, Replaces, COMPUTED_SHAPE),
            (
                Replacing,
                Replaces,
                &[
                    ("priority", "spot"),
                    ("evictionPolicy", "spot"),
                    ("osType", "os"),
                    ("gpuDriver", "gpu"),
                    ("capacityReservationGroupId", "reservation"),
                ],
            ),
        ]),
        lacks: &[
            ("fallbackMachineTypes", "add a second pool instead"),
            ("gpu.type", "the machine type decides it"),
            ("gpu.count", "the machine type decides it"),
        ],
        version_path: "orchestratorVersion",
        parent_path: Some("kubernetesClusterId"),
        owned: &[
            "name",
            "nodeCount",
            "autoScalingEnabled",
            "minCount",
            "maxCount",
            "temporaryNameForRotation",
        ],
        also_decided_by: &[("image", "snapshotId")],
        sticky: &["vnetSubnetId"],
        // Each repeats a newer field, and would contradict an edit of it.
        not_adopted: &[
            "kubeletConfig.containerLogMaxLine",
            "linuxOsConfig.transparentHugePageEnabled",
        ],
        unset_when_zero: &["kubeletConfig", "linuxOsConfig"],
        ..Kind::default()
    }
}

fn default_pool() -> Kind {
    Kind {
        kind: DEFAULT_POOL,
        schema: Schema::of(TABLE, DEFAULT_POOL),
        fields: fields(&[
            (Harmless, Clears, LABELS_AND_TAGS),
            (
                Harmless,
                Clears,
                &[("minCount", "autoscaling"), ("maxCount", "autoscaling")],
            ),
            (Harmless, Keeps, UPGRADE_SETTINGS),
            (
                Harmless,
                Keeps,
                &[
                    ("nodeCount", "count"),
                    ("autoScalingEnabled", "autoscaling"),
                ],
            ),
            (Harmless, Replaces, SECURITY_GROUPS),
            (Rolling, Clears, SHAPE),
            (Rolling, Clears, KUBELET),
            (Rolling, Keeps, COMPUTED_SHAPE),
            (Rolling, Clears, &[("onlyCriticalAddonsEnabled", "taints")]),
            (
                Replacing,
                Replaces,
                &[
                    ("gpuDriver", "gpu"),
                    ("capacityReservationGroupId", "reservation"),
                ],
            ),
        ]),
        lacks: &[
            ("fallbackMachineTypes", "add a second pool instead"),
            ("gpu.type", "the machine type decides it"),
            ("gpu.count", "the machine type decides it"),
            (
                "spot",
                "it is always on demand; put spot nodes in another pool",
            ),
            ("upgrade.maxUnavailable", "use upgrade.maxSurge"),
            (
                "revision",
                "Azure renews its nodes by itself; to get past a failed step, approve its token",
            ),
            ("retire", "it is never retired"),
            ("retireDeadline", "it is never retired"),
            ("after", "it is created with the cluster"),
            (
                "ignoreChanges",
                "the provider cannot ignore a field inside the cluster's defaultNodePool",
            ),
        ],
        parent_path: None,
        // Only the provider's state holds it, and only once an update has succeeded.
        witness: Some("temporaryNameForRotation"),
        ..pool()
    }
}
