//! From the EKS API's and Terraform's descriptions to a claim.

mod addons;
mod eksctl;
mod templates;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::api::{PoolSettings, Size};
use crate::cloud::drop_keys;
use crate::cloud::eks::shortest_image_name;
use crate::import::{Address, Format, Importer, Loose, Part, Reading, Role};
use crate::settings::{DottedPath, Object};

pub static IMPORTER: Importer = Importer {
    commands: "`aws eks describe-cluster` with each `aws eks describe-nodegroup`",
    wrappers: &["cluster", "nodegroup", "addon", "LaunchTemplateVersions"],
    cluster: Format {
        role: Role::Cluster,
        kind: "Cluster",
        terraform_type: "aws_eks_cluster",
        name: "name",
        table: CLUSTER,
        facts: "region health clientRequestToken timeouts resourcesVpcConfig.vpcId
            resourcesVpcConfig.clusterSecurityGroupId",
    },
    pool: Format {
        role: Role::Pool,
        kind: "NodeGroup",
        terraform_type: "aws_eks_node_group",
        name: "nodegroupName",
        table: POOL,
        facts: "region health nodegroupArn clusterName createdAt modifiedAt releaseVersion
            nodeGroupNamePrefix timeouts",
    },
    dependents: &[addons::FORMAT, templates::FORMAT],
    pool_lists: &[],
    unshared: &["overrides.launchTemplate"],
    recognise,
    read_config: eksctl::read,
    prepare,
    address,
    lift,
};

const CLUSTER: &str = "
    version roleArn tags% deletionProtection? forceUpdateVersion? bootstrapSelfManagedAddons?~true
    controlPlaneScalingConfig { tier~standard } upgradePolicy { supportType~EXTENDED } zonalShiftConfig { enabled? }
    enabledClusterLogTypes[] encryptionConfig { resources[]~secrets provider { keyArn } }
    accessConfig { authenticationMode~API_AND_CONFIG_MAP bootstrapClusterCreatorAdminPermissions?~true }
    vpcConfig=resourcesVpcConfig {
        subnetIds[] securityGroupIds[] endpointPublicAccess?~true endpointPrivateAccess? publicAccessCidrs[]~0.0.0.0/0
    }
    kubernetesNetworkConfig { serviceIpv4Cidr~10.100.0.0/16|172.20.0.0/16 ipFamily~ipv4 elasticLoadBalancing { enabled? } }
    remoteNetworkConfig { remoteNodeNetworks { cidrs[] } remotePodNetworks { cidrs[] } }
    computeConfig { enabled? nodePools[] nodeRoleArn } storageConfig { blockStorage { enabled? } }
    outpostConfig { outpostArns[] controlPlaneInstanceType controlPlanePlacement { groupName } }
";

const POOL: &str = "
    version instanceTypes[] capacityType~ON_DEMAND amiType diskSize# subnetIds[]=subnets nodeRoleArn=nodeRole
    labels% tags% taint[]=taints { key value effect } forceUpdateVersion?
    scalingConfig { minSize# maxSize# desiredSize# }
    updateConfig { maxUnavailable#~0|1 maxUnavailablePercentage# updateStrategy~DEFAULT }
    launchTemplate { id name version } remoteAccess { ec2SshKey sourceSecurityGroupIds[]=sourceSecurityGroups }
    nodeRepairConfig {
        enabled? maxParallelNodesRepairedCount# maxParallelNodesRepairedPercentage#
        maxUnhealthyNodeThresholdCount# maxUnhealthyNodeThresholdPercentage#
        nodeRepairConfigOverrides[] { nodeMonitoringCondition nodeUnhealthyReason minRepairWaitTimeMins# repairAction }
    }
";

fn recognise(description: &Value) -> Option<&'static Format> {
    if description.get("LaunchTemplateData").is_some() {
        return Some(&templates::FORMAT);
    }
    let arn = arn(description)?;
    match arn.split([':', '/']).collect::<Vec<_>>()[..] {
        ["arn", _, "eks", _, _, "cluster", _] => Some(&IMPORTER.cluster),
        ["arn", _, "eks", _, _, "nodegroup", ..] => Some(&IMPORTER.pool),
        ["arn", _, "eks", _, _, "addon", ..] => Some(&addons::FORMAT),
        _ => None,
    }
}

fn arn(description: &Value) -> Option<String> {
    let mut keys = ["arn", "nodegroupArn", "addonArn"].into_iter();
    keys.find_map(|key| description.text_at(key))
}

fn address(role: Role, description: &Value) -> Address {
    let arn = arn(description).unwrap_or_default();
    let part = |index| arn.split(':').nth(index).map(String::from);
    Address {
        account: part(4),
        location: part(3).or(description.text_at("region")),
        name: description.text_at(match role {
            Role::Cluster => "name",
            _ => "clusterName",
        }),
    }
}

/// The API lists the log types that are on and those that are off.
fn prepare(description: &mut Value) {
    if let Some(Value::Array(setups)) = description.find_mut("logging.clusterLogging") {
        let mut enabled = Vec::new();
        for setup in setups {
            if let (Value::Bool(true), Value::Array(types)) =
                (setup.pull("enabled"), setup.pull("types"))
            {
                enabled.extend(types);
            }
        }
        description["enabledClusterLogTypes"] = enabled.into();
    }
}

fn lift(reading: &mut Reading) -> Result<()> {
    if reading.pools.is_empty() {
        ensure!(
            !reading.cluster.has("computeConfig.enabled", true),
            "it runs in Auto Mode and no node group is described, but a claim needs a pool; add a managed node group"
        );
        bail!(
            "no managed node group of it is described; add the output of `aws eks describe-nodegroup` for each or, if it has none, add one"
        );
    }
    templates::supply_instance_types(reading)?;
    reading.lift_shared("identity.nodes");
    tags(reading);
    let subnets = reading.cluster.settings.at("vpcConfig.subnetIds");
    for part in &mut reading.pools {
        part.take_if("subnetIds", subnets.cloned());
        pool(part);
    }
    addons::lift(reading);
    cluster(&mut reading.cluster);
    Ok(())
}

/// The claim's `tags` go on every group too. Those that only the cluster has stay overrides.
fn tags(reading: &mut Reading) {
    for part in reading.pools.iter_mut().chain([&mut reading.cluster]) {
        eksctl::drop_bookkeeping(part);
    }
    let tags = (reading.cluster.settings.get("tags")).and_then(Value::as_object);
    let mut shared: Object = tags.cloned().unwrap_or_default();
    shared.retain(|key, value| {
        let mut all = reading.pools.iter().map(|pool| pool.settings.get("tags"));
        all.all(|tags| tags.is_some_and(|tags| tags[key] == *value))
    });
    for part in reading.pools.iter_mut().chain([&mut reading.cluster]) {
        drop_keys(&mut part.settings, "tags", |key| shared.contains_key(key));
    }
    reading.cluster.claim.put("tags", shared);
}

fn cluster(cluster: &mut Part) {
    cluster.expect_state("status", "ACTIVE");
    if cluster.take_if("vpcConfig.endpointPublicAccess", false) {
        cluster.claim.put("network.private", true);
    } else {
        cluster.lift(&["network.authorizedRanges"]);
    }
    // Either brings the private endpoint with it.
    if cluster
        .claim
        .at("network.private")
        .or(cluster.claim.at("network.authorizedRanges"))
        .is_some()
    {
        cluster.settings.take("vpcConfig.endpointPrivateAccess");
    }
    if cluster.take_if("upgradePolicy.supportType", "STANDARD") {
        cluster.claim.put("support", "Standard");
    }
    cluster.lift_audit("enabledClusterLogTypes", &["api", "audit", "authenticator"]);
    cluster.lift_from("encryptionConfig.provider.keyArn", "encryption.secretsKey");
    cluster.lift_from("controlPlaneScalingConfig.tier", "tier");
    cluster.lift(&[
        "deletionProtection",
        "identity.cluster",
        "network.subnets",
        "network.securityGroups",
        "network.serviceCidr",
    ]);
}

fn pool(pool: &mut Part) {
    pool.expect_state("status", "ACTIVE");
    let [min, max, _] =
        ["min", "max", "desired"].map(|it| pool.take_count(&format!("scalingConfig.{it}Size")));
    pool.set_size(match min == max && max > 0 {
        true => Size::Fixed(min),
        false => Size::Auto { min, max },
    });
    if let Some(Value::Array(types)) = pool.settings.take("instanceTypes")
        && let [first, others @ ..] = &types[..]
    {
        pool.claim.put("machineType", first.clone());
        if !others.is_empty() {
            pool.claim.put("fallbackMachineTypes", others);
        }
    }
    if pool.take_if("capacityType", "SPOT") {
        pool.claim.put("spot", true);
    }
    let is_windows = pool.text("amiType").starts_with("WINDOWS");
    if is_windows {
        pool.claim.put("os", "Windows");
    }
    let machines = PoolSettings::deserialize(&pool.claim).unwrap_or_default();
    let ami_type = pool.take_text("amiType");
    if let Some(image) = ami_type
        .as_ref()
        .and_then(|it| shortest_image_name(&machines, it))
    {
        pool.claim.put("image", image);
    }
    pool.take_if("diskSize", if is_windows { 50 } else { 20 });
    if let Some(share) = pool.settings.take("updateConfig.maxUnavailablePercentage") {
        (pool.claim).put("upgrade.maxUnavailable", format!("{share}%"));
    }
    pool.lift_from("updateConfig.maxUnavailable", "upgrade.maxUnavailable");

    if templates::reference(pool).is_none() && pool.settings.take("launchTemplate").is_some() {
        pool.leave_out("launchTemplate, which has no id yet");
    }
    // The provider would send `$Latest` or `$Default` for ever. Unnamed, the number that runs stays.
    if pool.text("launchTemplate.version").starts_with('$') {
        pool.settings.take("launchTemplate");
        pool.leave_out(
            "launchTemplate, whose version is no number; `aws eks describe-nodegroup` prints that",
        );
    }
    pool.lift_taint_blocks("taint");
    pool.lift(&["diskSizeGb", "subnets", "labels", "tags"]);
}
