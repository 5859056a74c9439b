//! EKS's limits, its kinds, and what changing each field costs: an update, a roll or a replacement.

use std::sync::LazyLock;

use super::template::foreign::VERSION as TEMPLATE_VERSION;
use crate::cloud::Impact::{Harmless, Replacing, Rolling};
use crate::cloud::Unset::{Clears, Keeps, Replaces};
use crate::cloud::{Kind, Provider, Rules, Schema, fields};

pub const CLUSTER_ROLE_KEY: &str = "cluster-role";
pub const NODE_ROLE_KEY: &str = "node-role";
pub const WINDOWS_ROLE_KEY: &str = "windows-role";
pub const CLUSTER_AUTH_KEY: &str = "cluster-auth";

const TABLE: &str = include_str!("fields.txt");

pub static RULES: LazyLock<Rules> = LazyLock::new(|| Rules {
    provider: Provider::Eks,
    title: "EKS",
    calendar: &super::limits::CALENDAR,
    cluster: cluster(),
    pool: node_group(),
    default_pool: None,
    dependents: dependents(),
    lasting_keys: &[
        CLUSTER_ROLE_KEY,
        NODE_ROLE_KEY,
        WINDOWS_ROLE_KEY,
        CLUSTER_AUTH_KEY,
    ],
    standing_keys: &["access-admin", "access-entry", "access-viewer"],
    owners_fields: &["network.securityGroups"],
    kubeconfig_from: CLUSTER_AUTH_KEY,
    login: super::login::LOGIN,
    node_label: "eks.amazonaws.com/nodegroup",
    system_taints: &[
        "CriticalAddonsOnly",
        "node-role.kubernetes.io/control-plane",
    ],
    example_id: "arn:aws:eks:REGION:ACCOUNT:cluster/NAME",
    // Leaves room for a suffix in a role's 64 characters.
    stem_limit: 50,
    pool_name_limits: (63, 63),
    // The API reference wants every group at the control plane's minor before that moves.
    skew: 1,
    ready_means_healthy: true,
    created_at_control_plane: true,
    exact_versions: true,
    bounds_write_size: true,
    tag_keys_ignore_case: false,
    busy: &["ResourceInUseException", "in progress", "not in ACTIVE"],
});

/// The place of each dependent kind in [`Rules::dependents`].
#[derive(Clone, Copy)]
pub enum DependentKind {
    Role,
    ClusterAuth,
    Addon,
    LaunchTemplate,
    AccessEntry,
    AccessPolicyAssociation,
}

impl DependentKind {
    pub fn kind(self) -> &'static Kind {
        &RULES.dependents[self as usize]
    }
}

const ENTRY: &[&str] = &[
    "clusterName",
    "region",
    "principalArn",
    "principalArnFromRole",
];
const ASSOCIATION: &[&str] = &["clusterName", "region", "principalArn", "policyArn"];

fn dependents() -> Vec<Kind> {
    let kind = |group, kind, version| Kind {
        group,
        kind,
        version,
        schema: Schema::of(TABLE, kind),
        ..Kind::default()
    };
    vec![
        Kind {
            fields: fields(&[(
                Harmless,
                Keeps,
                &[("tags", "tags"), ("managedPolicyArns", "os")],
            )]),
            outlives_users: true,
            ..kind("iam.aws", "Role", "v1beta1")
        },
        Kind {
            is_native: true,
            owned: &["clusterName", "region"],
            identifying: &["clusterName", "region"],
            ..kind("eks.aws", "ClusterAuth", "v1beta1")
        },
        Kind {
            // Each of these restarts its pods.
            fields: fields(&[
                (
                    Rolling,
                    Keeps,
                    &[
                        ("addonVersion", "addons"),
                        ("configurationValues", "addons"),
                    ],
                ),
                (Rolling, Clears, &[("podIdentityAssociation", "addons")]),
            ]),
            owned: &["addonName", "clusterName", "region"],
            identifying: &["addonName", "clusterName", "region"],
            also_decided_by: &[("tags", "tags")],
            not_adopted: &[
                "preserve",
                "resolveConflictsOnCreate",
                "resolveConflictsOnUpdate",
            ],
            learns_name: true,
            // The provider's add-on has no status, and reads the same when it is CREATE_FAILED.
            hides_failure: true,
            ..kind("eks.aws", "Addon", "v1beta1")
        },
        Kind {
            owned: &["name", "region"],
            identifying: &["name", "region"],
            also_decided_by: &[
                ("diskSizeGb", "blockDeviceMappings.deviceName"),
                ("diskSizeGb", "blockDeviceMappings.ebs.volumeSize"),
                ("diskType", "blockDeviceMappings.deviceName"),
                ("diskType", "blockDeviceMappings.ebs.volumeType"),
                ("encryption.diskKey", "blockDeviceMappings.ebs.encrypted"),
                ("encryption.diskKey", "blockDeviceMappings.ebs.kmsKeyId"),
                ("identity.nodes", "iamInstanceProfile"),
                ("kubelet", "userData"),
                ("reservation", "capacityReservationSpecification"),
                ("sysctls", "userData"),
                ("image", "imageId"),
                ("machineType", "instanceType"),
                ("machineType", "instanceRequirements"),
                ("maxPods", "userData"),
                ("os", "imageId"),
                ("publicIPs", "networkInterfaces.associatePublicIpAddress"),
                ("spot", "instanceMarketOptions"),
                ("subnets", "networkInterfaces.subnetId"),
                ("tags", "tags"),
                ("tags", "tagSpecifications.tags"),
            ],
            learns_name: true,
            is_never_edited: true,
            ..kind("ec2.aws", "LaunchTemplate", "v1beta2")
        },
        Kind {
            fields: fields(&[(Harmless, Keeps, &[("tags", "tags")])]),
            also_decided_by: &[
                ("identity.admins", "kubernetesGroups"),
                ("identity.admins", "userName"),
            ],
            owned: ENTRY,
            identifying: ENTRY,
            learns_name: true,
            extra_provider: Some(("identity", "provider-aws-eks")),
            ..kind("eks.aws", "AccessEntry", "v1beta1")
        },
        Kind {
            owned: ASSOCIATION,
            identifying: ASSOCIATION,
            learns_name: true,
            extra_provider: Some(("identity", "provider-aws-eks")),
            ..kind("eks.aws", "AccessPolicyAssociation", "v1beta1")
        },
    ]
}

fn cluster() -> Kind {
    Kind {
        group: "eks.aws",
        kind: "Cluster",
        schema: Schema::of(TABLE, "Cluster"),
        version: "v1beta2",
        fields: fields(&[
            (Harmless, Clears, &[("tags", "tags")]),
            (
                Harmless,
                Keeps,
                &[
                    ("deletionProtection", "deletionProtection"),
                    ("controlPlaneScalingConfig", "tier"),
                    ("vpcConfig.subnetIds", "network.subnets"),
                    ("vpcConfig.endpointPublicAccess", "network.private"),
                    ("vpcConfig.endpointPrivateAccess", "network.private"),
                    ("vpcConfig.publicAccessCidrs", "network.authorizedRanges"),
                    ("enabledClusterLogTypes", "logging.audit"),
                    ("upgradePolicy", "support"),
                ],
            ),
            // EKS rebuilds the control plane's network interfaces, or restarts the API server.
            (
                Rolling,
                Clears,
                &[("vpcConfig.securityGroupIds", "network.securityGroups")],
            ),
            (
                Rolling,
                Replaces,
                &[("encryptionConfig", "encryption.secretsKey")],
            ),
            (
                Replacing,
                Replaces,
                &[
                    ("region", "location"),
                    ("roleArn", "identity.cluster"),
                    (
                        "kubernetesNetworkConfig.serviceIpv4Cidr",
                        "network.serviceCidr",
                    ),
                ],
            ),
        ]),
        lacks: &[
            (
                "account.resourceGroup",
                "the provider config decides the account",
            ),
            ("account.project", "the provider config decides the account"),
            ("encryption.hosts", "EC2 always encrypts instance storage"),
            ("identity.clusterObjectId", "identity.cluster is enough"),
            ("identity.localAccounts", "a cluster has none"),
            (
                "identity.roleAssignments",
                "identity.admins and viewers are enough",
            ),
            (
                "logging.containers",
                "list the add-on amazon-cloudwatch-observability",
            ),
            ("logging.destination", "logs go to CloudWatch"),
            ("network.egress", "the subnets' route tables decide it"),
            (
                "network.podRange",
                "pods take their addresses from the subnets",
            ),
            ("network.serviceRange", "use network.serviceCidr"),
            (
                "network.podCidr",
                "pods take their addresses from the subnets",
            ),
            ("upgradeChannel", "raise version instead"),
            ("identity.nodesClientId", "identity.nodes is enough"),
            ("identity.nodesObjectId", "identity.nodes is enough"),
            ("windowsAdmin", "Windows pools need none"),
        ],
        version_path: "version",
        also_decided_by: &[("nodePools", "computeConfig")],
        sticky: &["roleArn"],
        ..Kind::default()
    }
}

fn node_group() -> Kind {
    Kind {
        group: "eks.aws",
        kind: "NodeGroup",
        schema: Schema::of(TABLE, "NodeGroup"),
        version: "v1beta2",
        fields: fields(&[
            (
                Harmless,
                Clears,
                &[("labels", "labels"), ("taint", "taints"), ("tags", "tags")],
            ),
            (
                Harmless,
                Keeps,
                &[
                    ("scalingConfig.desiredSize", "count"),
                    ("scalingConfig", "autoscaling"),
                    ("updateConfig", "upgrade.maxUnavailable"),
                    ("nodeRepairConfig", "overrides"),
                    ("forceUpdateVersion", "overrides"),
                ],
            ),
            (Rolling, Keeps, &[("releaseVersion", "imageVersion")]),
            (
                Replacing,
                Replaces,
                &[
                    ("instanceTypes", "machineType"),
                    ("capacityType", "spot"),
                    ("amiType", "image"),
                    ("diskSize", "diskSizeGb"),
                    ("subnetIds", "subnets"),
                    ("nodeRoleArn", "identity.nodes"),
                    ("launchTemplate", "maxPods"),
                ],
            ),
            (Rolling, Replaces, &[(TEMPLATE_VERSION, "overrides")]),
        ]),
        lacks: &[
            ("zones", "the subnets decide them"),
            ("publicIPs", "the subnets decide it"),
            ("gpu.type", "the machine type decides it"),
            ("gpu.count", "the machine type decides it"),
            (
                "upgrade.maxSurge",
                "EKS picks its own surge; use upgrade.maxUnavailable",
            ),
        ],
        version_path: "version",
        // An image release belongs to one minor, so one that stayed in the spec would undo an upgrade.
        owned: &["clusterName", "region", "scalingConfig", "releaseVersion"],
        identifying: &["clusterName", "region"],
        also_decided_by: &[
            ("diskSizeGb", "launchTemplate"),
            ("diskType", "launchTemplate"),
            ("encryption.diskKey", "launchTemplate"),
            ("fallbackMachineTypes", "instanceTypes"),
            ("kubelet", "launchTemplate"),
            ("reservation", "launchTemplate"),
            ("sysctls", "launchTemplate"),
            ("image", "launchTemplate"),
            ("os", "amiType"),
        ],
        indirect: &["diskSize", "launchTemplate"],
        sticky: &["nodeRoleArn", "subnetIds"],
        // The provider sends a version only if it changes, and with none EKS takes the control plane's.
        upgrades_too: Some(TEMPLATE_VERSION),
        ..Kind::default()
    }
}
