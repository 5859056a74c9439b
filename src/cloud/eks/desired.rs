//! From the claim to Amazon's fields.

use serde_json::json;

use super::check::TIERS;
use super::machine::{family_of, image_of, variant};
use super::{dependents, template};
use crate::api::{Amount, Pool, PoolSettings, Size, SupportPlan};
use crate::cloud::*;
use crate::settings::DottedPath;
use crate::state::{PoolRecord, Record, Stage};

pub fn cluster(context: &Context) -> DesiredSettings {
    let (spec, network) = (&context.claim.spec, &context.claim.spec.network);
    let mut desired = DesiredSettings {
        dependents: dependents::of_cluster(context),
        ..DesiredSettings::default()
    };
    desired.named.put("region", context.location);
    desired.name("roleArn", spec.identity.cluster.as_deref());
    desired.name("tags", map(&spec.tags));
    desired.name(
        "controlPlaneScalingConfig.tier",
        spec.tier.as_deref().and_then(|tier| spelling(tier, &TIERS)),
    );
    desired.name_or(
        "deletionProtection",
        context.claim.fields.get("deletionProtection").cloned(),
        false,
    );
    desired.defaults.put("bootstrapSelfManagedAddons", true);
    // The provider's identity must be an admin, since the kubeconfig carries its token.
    desired
        .defaults
        .put("accessConfig.authenticationMode", "API_AND_CONFIG_MAP");
    desired
        .defaults
        .put("accessConfig.bootstrapClusterCreatorAdminPermissions", true);

    desired.name("vpcConfig.subnetIds", set(&ids(&network.subnets)));
    desired.name(
        "kubernetesNetworkConfig.serviceIpv4Cidr",
        network.service_cidr.as_deref(),
    );
    desired.name_or(
        "vpcConfig.endpointPublicAccess",
        network.private.map(|private| !private),
        true,
    );
    // Nodes outside the authorized ranges can only join through the private endpoint.
    let private = network.private.filter(|&private| private);
    desired.name_or(
        "vpcConfig.endpointPrivateAccess",
        private,
        !network.authorized_ranges.is_empty(),
    );
    if private.is_none() {
        desired.name_or(
            "vpcConfig.publicAccessCidrs",
            list(&network.authorized_ranges),
            vec!["0.0.0.0/0"],
        );
    }
    desired.name(
        "vpcConfig.securityGroupIds",
        set(&ids(&network.security_groups)),
    );
    baseline(context, &mut desired);
    desired
}

fn baseline(context: &Context, desired: &mut DesiredSettings) {
    let spec = &context.claim.spec;
    let support_type = |support| match support {
        SupportPlan::Standard => "STANDARD",
        SupportPlan::Extended => "EXTENDED",
    };
    desired.name("upgradePolicy.supportType", spec.support.map(support_type));
    let key = spec.encryption.secrets_key.as_ref();
    desired.name(
        "encryptionConfig",
        key.map(|key| json!({"resources": ["secrets"], "provider": {"keyArn": key}})),
    );
    let logs = |is_on: bool| is_on.then_some(vec!["api", "audit", "authenticator"]);
    desired.name("enabledClusterLogTypes", spec.logging.audit.map(logs));
}

pub fn pool(context: &Context, pool: &Pool, past: &Past) -> DesiredSettings {
    let (spec, settings) = (&context.claim.spec, &pool.settings);
    let mut desired = DesiredSettings::default();
    desired.named.put("region", context.location);
    desired.named.put("clusterName", context.cluster_name);
    match &spec.identity.nodes {
        Some(role) => desired.named.put("nodeRoleArn", role.as_str()),
        None => desired
            .dependents
            .push(dependents::node_role(context, settings.is_windows())),
    }
    let inherited = if spec.network.subnets.is_empty() {
        &context.cluster.subnets
    } else {
        &spec.network.subnets
    };
    desired.name("subnetIds", list(&ids(&settings.subnets)));
    if let Some(subnets) = set(&ids(inherited)) {
        desired.defaults.put("subnetIds", subnets);
    }

    let (image, mut tags) = (image_of(settings), spec.tags.clone());
    tags.extend(settings.tags.clone());
    machine(settings, &image, &mut desired);
    refit(pool, past, &image, &mut desired);
    template::add(context, pool, past, &image, &tags, &mut desired);

    desired.named.put("labels", node_labels(pool));
    let taints: Vec<_> = settings.taints.iter().map(taint_block).collect();
    desired.name("taint", Some(taints).filter(|taints| !taints.is_empty()));
    desired.name("tags", map(&tags));
    let update = settings.upgrade.max_unavailable.map(|amount| match amount {
        Amount::Nodes(nodes) => json!({"maxUnavailable": nodes, "maxUnavailablePercentage": null}),
        Amount::Percent(share) => {
            json!({"maxUnavailablePercentage": share, "maxUnavailable": null})
        }
    });
    desired.name_or("updateConfig", update, json!({"maxUnavailable": 1}));
    desired
}

fn machine(settings: &PoolSettings, image: &str, desired: &mut DesiredSettings) {
    let types: Vec<_> = settings
        .machine_type
        .iter()
        .chain(&settings.fallback_machine_types)
        .map(|name| name.to_lowercase())
        .collect();
    desired.named.put("instanceTypes", types);
    desired.name_or(
        "capacityType",
        settings
            .spot
            .map(|spot| if spot { "SPOT" } else { "ON_DEMAND" }),
        "ON_DEMAND",
    );
    desired.name_or("amiType", settings.image.is_some().then_some(image), image);
}

/// The image that a pool came with suits only its system and its kind of machine.
fn refit(pool: &Pool, past: &Past, image: &str, desired: &mut DesiredSettings) {
    let settings = &pool.settings;
    if past.leaves_adopted_os(pool) {
        desired.named.put("amiType", image);
        return desired.exclude("diskSize");
    }
    let decides_type = !settings.overrides.contains_key("instanceTypes")
        && settings
            .ignore_changes
            .iter()
            .all(|it| it != "instanceTypes");
    let refitted = || {
        let adopted = past.records.first()?.spec.adopted.as_ref()?;
        let family = family_of(adopted.get("amiType")?.as_str()?)?;
        let old = variant(family, adopted.get("instanceTypes")?[0].as_str()?);
        Some(variant(family, settings.machine_type.as_ref()?)).filter(|new| *new != old)
    };
    if settings.image.is_none() && decides_type {
        desired.name("amiType", refitted());
    }
}

/// Any change in `scalingConfig` sends all three numbers. So an autoscaled group keeps the whole block
/// in `initProvider`, where the provider ignores it, and has it in `forProvider` only to move its bounds.
pub fn finish_pool(record: &Record, pool: &PoolRecord, spec: &mut ProviderSpec) {
    let (min, max) = (pool.size.min(), pool.size.max().max(1));
    let scaling = json!({"minSize": min, "maxSize": max, "desiredSize": pool.seed.unwrap_or(min)});
    if let Size::Auto { .. } = pool.size {
        spec.init_provider.put("scalingConfig", scaling.clone());
    }
    if !pool.size.is_autoscaled() || record.phase.was_created() && pool.seed.is_some() {
        spec.for_provider.put("scalingConfig", scaling);
    }
    template::foreign::name_once(&mut spec.for_provider);
    if pool.stage != Stage::Serving {
        prepend(
            &mut spec.for_provider,
            "taint",
            taint_block(&retiring_taint()),
        );
    }
}

/// AWS writes its ids in lower case.
fn ids(typed: &[String]) -> Vec<String> {
    typed.iter().map(|it| it.to_lowercase()).collect()
}
