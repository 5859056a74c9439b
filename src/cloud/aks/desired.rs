//! From the claim to Azure's fields.

use ipnet::{IpAdd, IpNet};
use jiff::civil::Weekday;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::kinds::{DependentKind, RESOURCE_GROUP_KEY, RULES};
use super::limits::CALENDAR;
use super::machine::{Gpu, Machine};
use super::{dependents, tuning};
use crate::api::{
    Digest, Effect, Egress, Freeze, Os, Pool, PoolSettings, Size, SupportPlan, Taint, Window,
    parse_cidr,
};
use crate::cloud::Impact;
use crate::cloud::*;
use crate::settings::{DottedPath, Object};
use crate::state::{PoolRecord, Record, Serial, Stage};

pub const CHANNELS: [&str; 4] = ["patch", "stable", "rapid", "node-image"];
pub const TIERS: [&str; 3] = ["Free", "Standard", "Premium"];
pub const DISK_TYPES: [&str; 2] = ["Managed", "Ephemeral"];
/// Azure gives every spot pool a label and a taint with this key.
pub const SPOT_KEY: &str = "kubernetes.azure.com/scalesetpriority";

pub fn cluster(context: &Context) -> DesiredSettings {
    let spec = &context.claim.spec;
    let mut desired = DesiredSettings::default();
    desired.named.put("location", context.location);
    desired.defaults.put("dnsPrefix", context.stem);
    desired.name("tags", map(&spec.tags));
    desired.name(
        "skuTier",
        spec.tier.as_deref().and_then(|tier| spelling(tier, &TIERS)),
    );
    desired.name(
        "automaticUpgradeChannel",
        spec.upgrade_channel
            .as_deref()
            .and_then(|channel| spelling(channel, &CHANNELS)),
    );

    resource_groups(context, &mut desired);
    identities(context, &mut desired);
    network(context, &mut desired);
    baseline(context, &mut desired);
    desired.dependents.extend(dependents::of_cluster(context));
    maintenance(context, &mut desired);
    desired
}

fn maintenance(context: &Context, desired: &mut DesiredSettings) {
    let spec = &context.claim.spec;
    let frozen = not_allowed(&spec.rollout.freezes);
    let (layer, mut window) = match spec.rollout.windows.first().and_then(maintenance_window) {
        Some(window) => (&mut desired.named, window),
        None if frozen.is_empty() => return,
        // Dates need a window around them. As a default, it leaves an adopted cluster its own.
        None => (&mut desired.defaults, daily("00:00", 24)),
    };
    if !frozen.is_empty() {
        window["notAllowed"] = frozen.into();
    }
    if spec.upgrade_channel.is_some() {
        layer.put("maintenanceWindowAutoUpgrade", window.clone());
    }
    layer.put("maintenanceWindowNodeOs", window);
}

/// Azure takes whole days, the last included, and the provider reads each back as its midnight.
fn not_allowed(freezes: &[Freeze]) -> Vec<Value> {
    let day = |time: Timestamp| time.strftime("%Y-%m-%dT00:00:00Z").to_string();
    let spans = Freeze::spans(freezes).into_iter();
    let mut days: Vec<_> = spans
        .map(
            |it| json!({"start": day(it.start), "end": day(it.end - SignedDuration::from_secs(1))}),
        )
        .collect();
    days.dedup();
    days
}

fn daily(start: &str, hours: i64) -> Value {
    json!({"frequency": "Daily", "interval": 1, "startTime": start, "duration": hours, "utcOffset": "+00:00"})
}

fn baseline(context: &Context, desired: &mut DesiredSettings) {
    let spec = &context.claim.spec;
    let plan = |support| match support {
        SupportPlan::Standard => "KubernetesOfficial",
        SupportPlan::Extended => CALENDAR.extended.1,
    };
    desired.name("supportPlan", spec.support.map(plan));
    desired.name(
        "keyManagementService.keyVaultKeyId",
        spec.encryption.secrets_key.as_deref(),
    );
    desired.name("diskEncryptionSetId", spec.encryption.disk_key.as_deref());
    let agent = json!({"logAnalyticsWorkspaceId": spec.logging.destination, "msiAuthForMonitoringEnabled": true});
    desired.name(
        "omsAgent",
        spec.logging
            .containers
            .map(|is_on| if is_on { agent } else { Value::Null }),
    );
}

fn resource_groups(context: &Context, desired: &mut DesiredSettings) {
    let spec = &context.claim.spec;
    let group = spec.account.resource_group.as_deref();
    desired.name_or("resourceGroupName", group, context.stem);
    let settings = json!({"location": context.location, "tags": map(&spec.tags)});
    let timing = Timing::Before {
        supplies: Some("resourceGroupName"),
    };
    desired.dependents.push(Dependent::new(
        RESOURCE_GROUP_KEY,
        DependentKind::ResourceGroup.kind(),
        Some(context.stem.into()),
        settings,
        timing,
    ));
    // Azure's own name for the nodes' group must fit in 80 characters.
    let nodes_group = format!(
        "MC_{}_{}_{}",
        group.unwrap_or(context.stem),
        context.cluster_name,
        context.location
    );
    if nodes_group.len() > 80 {
        desired
            .defaults
            .put("nodeResourceGroup", format!("{}-nodes", context.stem));
    }
}

fn identities(context: &Context, desired: &mut DesiredSettings) {
    let spec = &context.claim.spec;
    let identity = spec
        .identity
        .cluster
        .as_ref()
        .map(|id| json!({"type": "UserAssigned", "identityIds": [id]}));
    desired.name_or("identity", identity, json!({"type": "SystemAssigned"}));
    desired.name(
        "kubeletIdentity.userAssignedIdentityId",
        spec.identity.nodes.as_deref(),
    );
    desired.name(
        "kubeletIdentity.clientId",
        spec.identity.nodes_client_id.as_deref(),
    );
    desired.name(
        "kubeletIdentity.objectId",
        spec.identity.nodes_object_id.as_deref(),
    );
    desired.name(
        "azureActiveDirectoryRoleBasedAccessControl.adminGroupObjectIds",
        list(&spec.identity.admins),
    );
    desired.name(
        "azureActiveDirectoryRoleBasedAccessControl.azureRbacEnabled",
        spec.identity.role_assignments.access.then_some(true),
    );
    desired.name(
        "localAccountDisabled",
        spec.identity.local_accounts.map(|are_on| !are_on),
    );
    desired.name("workloadIdentityEnabled", spec.workload_identity);
    desired.name(
        "oidcIssuerEnabled",
        spec.workload_identity.filter(|&enabled| enabled),
    );
    if let Some(admin) = &spec.windows_admin {
        desired
            .named
            .put("windowsProfile.adminUsername", admin.username.as_str());
        let secret = &admin.password_secret_ref;
        desired.named.put(
            "windowsProfile.adminPasswordSecretRef",
            json!({"name": secret.name, "key": secret.key}),
        );
        desired.name(
            "windowsProfile.adminPasswordSecretRef.namespace",
            context.secret_namespace,
        );
    }
}

fn network(context: &Context, desired: &mut DesiredSettings) {
    let network = &context.claim.spec.network;
    desired.defaults.put(
        "networkProfile",
        json!({"networkPlugin": "azure", "networkPluginMode": "overlay"}),
    );
    desired.name("networkProfile.podCidr", network.pod_cidr.as_deref());
    desired.name(
        "networkProfile.serviceCidr",
        network.service_cidr.as_deref(),
    );
    if let Some(IpNet::V4(range)) = network.service_cidr.as_deref().and_then(parse_cidr) {
        desired.defaults.put(
            "networkProfile.dnsServiceIp",
            range.network().saturating_add(10).to_string(),
        );
    }
    // Azure's own enforcer is being retired, and Cilium needs its data plane.
    for path in [
        "networkProfile.networkPolicy",
        "networkProfile.networkDataPlane",
    ] {
        desired.name(path, (network.policy == Some(true)).then_some("cilium"));
    }
    let outbound = |egress| match egress {
        Egress::LoadBalancer => "loadBalancer",
        Egress::NatGateway if has_own_network(context) => "userAssignedNATGateway",
        Egress::NatGateway => "managedNATGateway",
        Egress::UserDefinedRouting => "userDefinedRouting",
    };
    desired.name("networkProfile.outboundType", network.egress.map(outbound));
    desired.name_or("privateClusterEnabled", network.private, false);
    desired.name(
        "apiServerAccessProfile.authorizedIpRanges",
        list(&network.authorized_ranges),
    );
}

/// Azure takes one window, daily or on one day of the week, of 4 to 24 hours.
fn maintenance_window(window: &Window) -> Option<Value> {
    let window = window.in_utc()?;
    let start = window.start.strftime("%H:%M").to_string();
    let mut schedule = daily(&start, window.length.as_hours().clamp(4, 24));
    if window.days.len() < 7 {
        schedule["frequency"] = "Weekly".into();
        schedule["dayOfWeek"] = day_name(*window.days.first()?).into();
    }
    Some(schedule)
}

fn day_name(day: Weekday) -> &'static str {
    match day {
        Weekday::Monday => "Monday",
        Weekday::Tuesday => "Tuesday",
        Weekday::Wednesday => "Wednesday",
        Weekday::Thursday => "Thursday",
        Weekday::Friday => "Friday",
        Weekday::Saturday => "Saturday",
        Weekday::Sunday => "Sunday",
    }
}

pub fn pool(context: &Context, pool: &Pool, past: &Past) -> DesiredSettings {
    let settings = &pool.settings;
    let mut desired = DesiredSettings::default();
    machine(settings, &mut desired);
    tuning::add(pool, &mut desired);
    let spec = &context.claim.spec;
    desired.name(
        "hostEncryptionEnabled",
        spec.encryption.hosts.filter(|is_on| *is_on),
    );
    desired.name(
        "nodeNetworkProfile.applicationSecurityGroupIds",
        set(&spec.network.security_groups),
    );
    desired.name(
        "capacityReservationGroupId",
        settings.reservation.as_deref(),
    );
    desired.name("zones", list(&settings.zones));
    desired.name("tags", map(&settings.tags));
    desired.name_or("nodePublicIpEnabled", settings.public_ips, false);
    // Azure copies the default pool's subnet into every pool, and the provider would then see a difference.
    if let Some(subnet) = subnet_of(context, pool) {
        desired.name_or(
            "vnetSubnetId",
            settings.subnets.first().map(String::as_str),
            subnet,
        );
    }

    let mut labels = node_labels(pool);
    if settings.is_spot() {
        labels.insert(SPOT_KEY.into(), "spot".into());
        desired.defaults.put("evictionPolicy", "Delete");
    }
    desired.named.put("nodeLabels", labels);
    upgrade_settings(settings, &mut desired);

    if context.is_default_pool(pool) {
        desired.defaults.put("type", "VirtualMachineScaleSets");
        desired.name_or(
            "onlyCriticalAddonsEnabled",
            settings.taints.first().map(is_critical_addons_only),
            false,
        );
        return desired;
    }
    desired.name_or("mode", settings.mode.map(|mode| mode.to_string()), "User");
    let os = (settings.os).or(past.leaves_adopted_os(pool).then_some(Os::Linux));
    desired.name_or("osType", os.map(|os| os.to_string()), "Linux");
    desired.name_or(
        "priority",
        settings
            .spot
            .map(|spot| if spot { "Spot" } else { "Regular" }),
        "Regular",
    );
    taints(settings, &mut desired);
    desired
}

fn machine(settings: &PoolSettings, desired: &mut DesiredSettings) {
    desired.name("vmSize", settings.machine_type.as_deref());
    desired.name("osDiskSizeGb", settings.disk_size_gb);
    desired.name_or(
        "osDiskType",
        settings
            .disk_type
            .as_deref()
            .and_then(|kind| spelling(kind, &DISK_TYPES)),
        "Managed",
    );
    desired.name("osSku", settings.image.as_deref());
    desired.name("maxPods", settings.max_pods);
    // Azure offers this image only with FIPS.
    if (settings.image.as_ref()).is_some_and(|image| image.eq_ignore_ascii_case("Windows2025")) {
        desired.named.put("fipsEnabled", true);
    }
    // The driver that AKS installs is NVIDIA's.
    if let Some(gpu) = gpu_of(settings) {
        desired.defaults.put(
            "gpuDriver",
            if gpu == Gpu::Nvidia {
                "Install"
            } else {
                "None"
            },
        );
    }
}

fn upgrade_settings(settings: &PoolSettings, desired: &mut DesiredSettings) {
    if settings.is_spot() {
        desired.exclude("upgradeSettings");
    } else if let Some(unavailable) = settings
        .upgrade
        .max_unavailable
        .filter(|amount| !amount.is_zero())
    {
        desired.named.put(
            "upgradeSettings",
            json!({"maxUnavailable": unavailable, "maxSurge": null}),
        );
    } else {
        // Azure fills in a surge, and the provider would then see a difference.
        let surge = settings
            .upgrade
            .max_surge
            .map(|surge| json!({"maxSurge": surge, "maxUnavailable": null}));
        desired.name_or("upgradeSettings", surge, json!({"maxSurge": "10%"}));
    }
}

fn taints(settings: &PoolSettings, desired: &mut DesiredSettings) {
    let own_taints = settings
        .taints
        .iter()
        .filter(|taint| !settings.is_spot() || taint.key != SPOT_KEY);
    let mut taints: Vec<_> = own_taints.map(taint_text).collect();
    let names_taints = !taints.is_empty();
    if settings.is_spot() {
        taints.push(spot_taint());
    }
    if let Some(taints) = list(&taints) {
        desired.name_or("nodeTaints", names_taints.then(|| taints.clone()), taints);
    }
}

pub fn finish_pool(record: &Record, pool: &PoolRecord, spec: &mut ProviderSpec) {
    let settings = &mut spec.for_provider;
    settings.put("autoScalingEnabled", pool.size.is_autoscaled());
    match pool.size {
        Size::Fixed(count) => settings.put("nodeCount", count),
        Size::Auto { min, max } => {
            settings.put("minCount", min);
            settings.put("maxCount", max);
            // The default pool starts at its minimum anyway, and there even an initial count is
            // compared with the autoscaler's.
            if let Some(seed) = pool.seed.filter(|seed| !pool.is_default || *seed > min) {
                spec.init_provider.put("nodeCount", seed);
            }
        }
    }
    if record.spec.adopted.is_some() && !pool.is_default {
        follow_priority(settings, pool.generation);
    }
    // A System pool takes no such taint.
    if pool.stage != Stage::Serving && settings.get("mode").is_none_or(|mode| mode != "System") {
        prepend(settings, "nodeTaints", taint_text(&retiring_taint()).into());
    }
    if pool.is_default {
        settings.put("name", record.cloud_name.as_deref());
        // Sent only for a rotation that was acquired, so that no drift can start one.
        let kind = RULES.pool_kind(true);
        if record.update.pending.iter().any(|path| {
            kind.field_at(path)
                .is_some_and(|field| field.impact == Impact::Rolling)
        }) {
            settings.put("temporaryNameForRotation", temporary_name(record));
        }
    }
}

fn spot_taint() -> String {
    format!("{SPOT_KEY}=spot:NoSchedule")
}

/// An adopted pool hands its settings on, and its successor may be spot where it was not, or the reverse.
fn follow_priority(settings: &mut Object, generation: Serial) {
    let is_spot = settings.get("priority").is_some_and(|it| it == "Spot");
    let spot_taint = Value::from(spot_taint());
    let mut taints = match settings.remove("nodeTaints") {
        Some(Value::Array(taints)) => taints,
        _ => Vec::new(),
    };
    if !is_spot {
        taints.retain(|taint| *taint != spot_taint);
        drop_keys(settings, "nodeLabels", |key| key == SPOT_KEY);
        settings.remove("evictionPolicy");
        settings.remove("spotMaxPrice");
    } else {
        taints.extend((!taints.contains(&spot_taint)).then_some(spot_taint));
        if let Some(Value::Object(labels)) = settings.get_mut("nodeLabels") {
            labels.insert(SPOT_KEY.into(), "spot".into());
        }
        // The default surge, if the claim does not say that the pool is spot.
        if generation != Serial::FIRST {
            settings.remove("upgradeSettings");
        }
    }
    if !taints.is_empty() {
        settings.put("nodeTaints", taints);
    }
}

pub fn temporary_name(record: &Record) -> String {
    format!("tmp{}", Digest::of(&record.cloud_name).short(6))
}

pub fn subnet_of<'a>(context: &Context<'a>, pool: &'a Pool) -> Option<&'a str> {
    let own = pool.settings.subnets.first();
    let default_pools = context
        .default_pool
        .and_then(|default| default.settings.subnets.first());
    let observed = context
        .cluster
        .subnets
        .first()
        .filter(|_| context.preexisting);
    own.or(default_pools)
        .or(context.claim.spec.network.subnets.first())
        .or(observed)
        .map(String::as_str)
}

pub fn has_own_network(context: &Context) -> bool {
    context
        .default_pool
        .is_some_and(|pool| subnet_of(context, pool).is_some())
}

pub fn gpu_of(settings: &PoolSettings) -> Option<Gpu> {
    Machine::of(settings.machine_type.as_deref()?)?.gpu()
}

pub fn is_critical_addons_only(taint: &Taint) -> bool {
    (taint.key.as_str(), taint.value.as_str(), taint.effect)
        == ("CriticalAddonsOnly", "true", Effect::NoSchedule)
}

fn taint_text(taint: &Taint) -> String {
    format!("{}={}:{}", taint.key, taint.value, taint.effect)
}
