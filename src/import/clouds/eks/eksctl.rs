//! Turns eksctl's ClusterConfig into the descriptions that EKS would give, as far as it says.
//!
//! What eksctl makes for a cluster is not in the file: roles, subnets, and a launch template for each
//! group, which holds its disks and its kubelet's settings. A claim adopts all that without naming it.

use serde_json::{Value, json};

use super::{IMPORTER, addons};
use crate::cloud::{self, drop_keys};
use crate::dry_run::{group, items, text};
use crate::import::{Description, Format, Loose, Part};
use crate::settings::{DottedPath, Object};

const CLUSTER_MOVES: [(&str, &str); 13] = [
    ("metadata.name", "name"),
    ("metadata.region", "region"),
    ("metadata.version", "version"),
    ("metadata.tags", "tags"),
    ("iam.serviceRoleARN", "roleArn"),
    ("autoModeConfig.enabled", "computeConfig.enabled"),
    (
        "cloudWatch.clusterLogging.enableTypes",
        "enabledClusterLogTypes",
    ),
    (
        "secretsEncryption.keyARN",
        "encryptionConfig.provider.keyArn",
    ),
    (
        "vpc.clusterEndpoints.privateAccess",
        "vpcConfig.endpointPrivateAccess",
    ),
    (
        "vpc.clusterEndpoints.publicAccess",
        "vpcConfig.endpointPublicAccess",
    ),
    (
        "vpc.controlPlaneSecurityGroupIDs",
        "vpcConfig.securityGroupIds",
    ),
    ("vpc.controlPlaneSubnetIDs", "vpcConfig.subnetIds"),
    ("vpc.publicAccessCIDRs", "vpcConfig.publicAccessCidrs"),
];
const ALL_LOGS: [&str; 5] = [
    "api",
    "audit",
    "authenticator",
    "controllerManager",
    "scheduler",
];

pub fn read(config: &Value) -> Option<Vec<Description>> {
    if group(config) != "eksctl.io" || config["kind"] != "ClusterConfig" {
        return None;
    }
    let eks = cloud::named("eks")?;
    let mut config = config.clone();
    let [_, _, groups, self_managed, addons] = [
        "apiVersion",
        "kind",
        "managedNodeGroups",
        "nodeGroups",
        "addons",
    ]
    .map(|it| config.pull(it));
    let mut cluster = Description::new(eks, &IMPORTER.cluster, cluster(config));
    let (name, region) = (&cluster.address.name, &cluster.address.location);
    let inside = |format: &'static Format, mut value: Value| {
        json_patch::merge(&mut value, &json!({"clusterName": name, "region": region}));
        Description::new(eks, format, value)
    };
    let tags = cluster.value.find("tags");
    let mut all = Vec::from_iter(
        items(&groups).map(|it| inside(&IMPORTER.pool, node_group(it.clone(), tags))),
    );

    all.extend(items(&addons).map(|it| inside(&addons::FORMAT, addon(it.clone()))));

    let (name, notes) = (name.as_deref().unwrap_or("NAME"), &mut cluster.notes);
    for group in items(&self_managed) {
        let group = text(&group["name"]);
        (notes.left_out).push(format!(
            "the self-managed node group {group}, which is no pool"
        ));
    }
    notes.doubts.push(format!(
        "a ClusterConfig lacks the roles, subnets and launch templates that eksctl made, and any later change; \
         for those add the output of `aws eks describe-cluster --name {name}` and each `aws eks describe-nodegroup`"
    ));
    all.push(cluster);
    Some(all)
}

/// The labels and tags by which eksctl knows its own objects. They stay in the cloud.
pub fn drop_bookkeeping(part: &mut Part) {
    if part.text("tags.Name").starts_with("eksctl-") {
        part.settings.take("tags.Name");
    }
    for map in ["labels", "tags"] {
        drop_keys(&mut part.settings, map, |key| {
            ["alpha.eksctl.io/", "eksctl.io/", "eksctl.cluster.k8s.io/"]
                .iter()
                .any(|prefix| key.starts_with(prefix))
        });
    }
}

fn moved(mut value: Value, moves: &[(&str, &str)]) -> Object {
    let found = Vec::from_iter(moves.iter().map(|(from, to)| (to, value.pull(from))));
    let mut fields: Object = serde_json::from_value(value).unwrap_or_default();
    for (path, value) in found.into_iter().filter(|it| !it.1.is_null()) {
        fields.put(path, value);
    }
    fields
}

fn cluster(mut config: Value) -> Value {
    let is_private = config.pull("privateCluster.enabled") == true;
    let mut cluster = moved(config, &CLUSTER_MOVES);
    if is_private {
        cluster.put("vpcConfig.endpointPublicAccess", false);
    }
    if let Some(logs) = cluster.get_mut("enabledClusterLogTypes")
        && items(logs).any(|it| it == "*" || it == "all")
    {
        *logs = json!(ALL_LOGS);
    }
    cluster.into()
}

fn node_group(mut config: Value, clusters_tags: &Value) -> Value {
    let (scaling, ami_type) = (scaling(&mut config), ami_type(&mut config));
    let decides_type = ["instanceTypes", "instanceSelector", "launchTemplate"];
    let types = match config.pull("instanceType") {
        Value::Null if decides_type.iter().any(|it| !config.find(it).is_null()) => {
            config.pull("instanceTypes")
        }
        Value::Null => json!(["m5.large"]),
        one => json!([one]),
    };
    let capacity = config.says("spot", "true").then_some("SPOT");
    config.pull("spot");
    let mut tags = clusters_tags.as_object().cloned().unwrap_or_default();
    tags.extend(config.pull("tags").as_object().cloned().unwrap_or_default());
    // They may be the file's own names for subnets.
    let subnets = config.pull("subnets");
    let subnets = Some(&subnets).filter(|all| items(all).all(|it| text(it).starts_with("subnet-")));
    let taints = taints(config.pull("taints"));

    let moves = [
        ("name", "nodegroupName"),
        ("iam.instanceRoleARN", "nodeRole"),
    ];
    let mut group = Value::from(moved(config, &moves));
    let own = json!({
        "scalingConfig": scaling, "amiType": ami_type, "instanceTypes": types, "capacityType": capacity,
        "tags": tags, "subnets": subnets, "taints": taints,
    });
    json_patch::merge(&mut group, &own);
    group
}

/// As eksctl's `ValidateManagedNodeGroup` completes it.
fn scaling(config: &mut Value) -> Value {
    let [min, max, desired] = ["minSize", "maxSize", "desiredCapacity"]
        .map(|key| Some(config.pull(key)).filter(|it| !it.is_null()));
    let min = min.or(desired.clone()).unwrap_or(2.into());
    let implied = Some(desired.unwrap_or(min.clone())).filter(|it| *it != 0);
    json!({"minSize": min, "maxSize": max.or(implied).unwrap_or(1.into())})
}

/// An image of the user's own, or of a family that EKS lacks, is in the group's launch template.
fn ami_type(config: &mut Value) -> Option<String> {
    let family = config.text_at("amiFamily")?.to_uppercase();
    let windows = family
        .strip_prefix("WINDOWSSERVER")
        .and_then(|it| it.split_at_checked(4));
    let image = match (family.as_str(), windows) {
        _ if config
            .text_at("ami")
            .is_some_and(|it| it.starts_with("ami-")) =>
        {
            return None;
        }
        ("AMAZONLINUX2023", _) => "AL2023".into(),
        ("AMAZONLINUX2", _) => "AL2".into(),
        ("BOTTLEROCKET", _) => "Bottlerocket".into(),
        ("BOTTLEROCKETFIPS", _) => "BottlerocketFIPS".into(),
        (_, Some((year, edition))) => format!(
            "WINDOWS_{}_{year}_x86_64",
            edition.strip_suffix("CONTAINER")?
        ),
        _ => return None,
    };
    config.pull("amiFamily");
    Some(image)
}

/// They may also be a map from each key to `value:Effect`.
fn taints(taints: Value) -> Value {
    let Value::Object(by_key) = taints else {
        return taints;
    };
    let each = by_key.iter().map(|(key, rest)| {
        let (value, effect) = text(rest).split_once(':').unwrap_or(("", text(rest)));
        json!({"key": key, "value": value, "effect": effect})
    });
    each.collect()
}

/// Its version may be `latest`, or only the start of one.
fn addon(config: Value) -> Value {
    let is_exact = config
        .text_at("version")
        .is_some_and(|it| it.starts_with('v') && it.contains("-eksbuild."));
    let moves = [
        ("name", "addonName"),
        ("version", if is_exact { "addonVersion" } else { "version" }),
    ];
    moved(config, &moves).into()
}
