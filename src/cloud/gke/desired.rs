//! From the claim to Google's fields.

use jiff::SignedDuration;
use jiff::civil::date;
use serde_json::{Value, json};

use super::kinds::{KUBELET, ZONE_BOUNDS};
use super::limits::CALENDAR;
use super::machine::Machine;
use super::{default_spread, exclusions};
use crate::api::{Effect, Pool, PoolSettings, Size, SupportPlan, Taint, Window};
use crate::cloud::*;
use crate::settings::DottedPath;
use crate::state::{PoolRecord, Record, Stage};

pub const CHANNELS: [&str; 4] = ["RAPID", "REGULAR", "STABLE", "EXTENDED"];
pub const TIERS: [&str; 2] = ["STANDARD", "ENTERPRISE"];
const ALL_SCOPES: &str = "https://www.googleapis.com/auth/cloud-platform";
/// What gcloud gives a pool that runs as the project's default account. The API gives it none.
const DEFAULT_SCOPES: [&str; 6] = [
    "https://www.googleapis.com/auth/devstorage.read_only",
    "https://www.googleapis.com/auth/logging.write",
    "https://www.googleapis.com/auth/monitoring",
    "https://www.googleapis.com/auth/service.management.readonly",
    "https://www.googleapis.com/auth/servicecontrol",
    "https://www.googleapis.com/auth/trace.append",
];
/// As a recurrence rule spells them (RFC 5545, `BYDAY`).
const DAYS: [&str; 7] = ["MO", "TU", "WE", "TH", "FR", "SA", "SU"];
pub const DAILY_WINDOW: &str = "maintenancePolicy.dailyMaintenanceWindow.startTime";
pub const DEFAULT_START: &str = "03:00";

pub fn cluster(context: &Context) -> DesiredSettings {
    let spec = &context.claim.spec;
    let mut desired = DesiredSettings::default();
    desired.named.put("location", context.location);
    desired.name("project", spec.account.project.as_deref());
    desired.name("resourceLabels", map(&spec.tags));
    desired.name(
        "enterpriseConfig.desiredTier",
        spec.tier.as_deref().and_then(|tier| spelling(tier, &TIERS)),
    );
    // The provider's default is true.
    desired.name_or(
        "deletionProtection",
        context.claim.fields.get("deletionProtection").cloned(),
        false,
    );
    let has_identity = spec.workload_identity == Some(true);
    let project = spec.account.project.as_ref().filter(|_| has_identity);
    desired.name(
        "workloadIdentityConfig.workloadPool",
        project.map(|project| format!("{project}.svc.id.goog")),
    );

    // A cluster cannot be created without a pool, so it is created with one that is then removed.
    desired.init.put("initialNodeCount", 1);
    desired.init.put("removeDefaultNodePool", true);
    if let Some(account) = &spec.identity.nodes {
        desired.init_at_creation.put(
            "nodeConfig",
            json!({"serviceAccount": account, "oauthScopes": [ALL_SCOPES]}),
        );
    }

    baseline(context, &mut desired);
    network(context, &mut desired);
    automatic_upgrades(context, &mut desired);
    desired
}

fn baseline(context: &Context, desired: &mut DesiredSettings) {
    let spec = &context.claim.spec;
    let key = spec.encryption.secrets_key.as_ref();
    desired.name(
        "databaseEncryption",
        key.map(|key| json!({"state": "ENCRYPTED", "keyName": key})),
    );
    // An organization's policy may refuse even the temporary pool without it.
    if let Some(key) = &spec.encryption.disk_key {
        desired
            .init_at_creation
            .put("nodeConfig.bootDiskKmsKey", key.as_str());
    }
    // Cloud Audit Logs has every write anyway, so all there is to add is the API server's own log.
    let components = |is_audited| match is_audited {
        true => json!(["SYSTEM_COMPONENTS", "APISERVER", "WORKLOADS"]),
        false => json!(["SYSTEM_COMPONENTS", "WORKLOADS"]),
    };
    desired.name(
        "loggingConfig.enableComponents",
        spec.logging.audit.map(components),
    );
}

fn network(context: &Context, desired: &mut DesiredSettings) {
    let network = &context.claim.spec.network;
    desired.name_or("network", network.vpc.as_deref(), "default");
    desired.name("subnetwork", network.subnets.first().map(String::as_str));
    desired.name(
        "ipAllocationPolicy.clusterIpv4CidrBlock",
        network.pod_cidr.as_deref(),
    );
    desired.name(
        "ipAllocationPolicy.servicesIpv4CidrBlock",
        network.service_cidr.as_deref(),
    );
    desired.name(
        "ipAllocationPolicy.clusterSecondaryRangeName",
        network.pod_range.as_deref(),
    );
    desired.name(
        "ipAllocationPolicy.servicesSecondaryRangeName",
        network.service_range.as_deref(),
    );
    // Dataplane V2 always enforces it.
    desired.name(
        "datapathProvider",
        (network.policy == Some(true)).then_some("ADVANCED_DATAPATH"),
    );
    desired.name_or(
        "privateClusterConfig.enablePrivateEndpoint",
        network.private,
        false,
    );
    desired.name_or(
        "privateClusterConfig.enablePrivateNodes",
        network.private,
        false,
    );
    if network.private == Some(true) {
        desired.defaults.put(
            "masterAuthorizedNetworksConfig.gcpPublicCidrsAccessEnabled",
            false,
        );
    }
    let ranges: Vec<_> = network
        .authorized_ranges
        .iter()
        .map(|range| json!({"cidrBlock": range}))
        .collect();
    desired.name(
        "masterAuthorizedNetworksConfig.cidrBlocks",
        Some(ranges).filter(|ranges| !ranges.is_empty()),
    );
}

fn automatic_upgrades(context: &Context, desired: &mut DesiredSettings) {
    let spec = &context.claim.spec;
    let channel = spec
        .upgrade_channel
        .as_deref()
        .and_then(|channel| spelling(channel, &CHANNELS));
    let extended = (spec.support == Some(SupportPlan::Extended)).then_some(CALENDAR.extended.1);
    desired.name_or("releaseChannel.channel", channel.or(extended), "REGULAR");
    // GKE allows no cluster outside a channel. This is its strongest brake.
    let brake = channel.is_none().then(|| json!({
            "exclusionName": "held-by-crossplane",
            "startTime": "2026-01-01T00:00:00Z",
            "exclusionOptions": {"scope": "NO_MINOR_OR_NODE_UPGRADES", "endTimeBehavior": "UNTIL_END_OF_SUPPORT"},
        }));
    let exclusions = Vec::from_iter(
        brake
            .into_iter()
            .chain(exclusions::of(&spec.rollout.freezes)),
    );
    if !exclusions.is_empty() {
        desired
            .defaults
            .put("maintenancePolicy.maintenanceExclusion", exclusions);
        // An exclusion needs a window beside it.
        desired.defaults.put(DAILY_WINDOW, DEFAULT_START);
    }
    if let Some(window) = spec.rollout.windows.first().and_then(recurring_window) {
        desired
            .named
            .put("maintenancePolicy.recurringWindow", window);
        desired.exclude("maintenancePolicy.dailyMaintenanceWindow");
    }
}

/// GKE takes one weekly pattern, and wants 48 hours of it in any 32 days, at least 4 at a time.
fn recurring_window(window: &Window) -> Option<Value> {
    let window = window.in_utc()?;
    let shortest = SignedDuration::from_hours((12 / window.days.len().max(1) as i64).max(4));
    let first = date(2026, 1, 1)
        .nth_weekday(1, *window.days.first()?)
        .ok()?
        .to_datetime(window.start);
    let last = first.checked_add(window.length.max(shortest)).ok()?;
    let days: Vec<_> = window
        .days
        .iter()
        .map(|day| DAYS[day.to_monday_zero_offset() as usize])
        .collect();
    Some(json!({
        "startTime": format!("{first}Z"),
        "endTime": format!("{last}Z"),
        "recurrence": format!("FREQ=WEEKLY;BYDAY={}", days.join(",")),
    }))
}

pub fn pool(context: &Context, pool: &Pool, past: &Past) -> DesiredSettings {
    let (spec, settings) = (&context.claim.spec, &pool.settings);
    let mut desired = DesiredSettings {
        spread: default_spread(context),
        ..DesiredSettings::default()
    };
    desired.name("nodeLocations", list(&settings.zones));
    desired.name("maxPodsPerNode", settings.max_pods);
    let lower = |text: &Option<String>| text.as_deref().map(str::to_lowercase);
    desired.name("nodeConfig.machineType", lower(&settings.machine_type));
    desired.name_or("nodeConfig.diskSizeGb", settings.disk_size_gb, 100);
    desired.name("nodeConfig.diskType", lower(&settings.disk_type));
    let image = if settings.is_windows() {
        "WINDOWS_LTSC_CONTAINERD"
    } else {
        "COS_CONTAINERD"
    };
    let named = settings.image.as_ref().map(|image| image.to_uppercase());
    let implied = past.leaves_adopted_os(pool).then(|| image.into());
    desired.name_or("nodeConfig.imageType", named.or(implied), image);
    desired.name_or("nodeConfig.spot", settings.spot, false);
    desired.name("nodeConfig.resourceLabels", map(&settings.tags));
    desired.named.put("nodeConfig.labels", node_labels(pool));
    let taints: Vec<_> = settings
        .taints
        .iter()
        .filter(|taint| !is_added_by_gke(settings, taint))
        .map(taint_block)
        .collect();
    desired.name(
        "nodeConfig.taint",
        Some(taints).filter(|taints| !taints.is_empty()),
    );
    if let Some(gpu) = &settings.gpu {
        desired.named.put(
            "nodeConfig.guestAccelerator",
            json!([{"type": lower(&gpu.r#type), "count": gpu.count.unwrap_or(1)}]),
        );
    }
    desired.name("nodeConfig.serviceAccount", spec.identity.nodes.as_deref());
    let scopes = match spec.identity.nodes {
        Some(_) => &[ALL_SCOPES][..],
        None => &DEFAULT_SCOPES,
    };
    desired.defaults.put("nodeConfig.oauthScopes", scopes);
    if spec.workload_identity == Some(true) {
        desired
            .named
            .put("nodeConfig.workloadMetadataConfig.mode", "GKE_METADATA");
    }

    hardening(context, settings, &mut desired);
    tuning(pool, &mut desired);
    pool_network(context, settings, &mut desired);
    upgrade_and_drain(settings, &mut desired);
    desired
}

fn hardening(context: &Context, settings: &PoolSettings, desired: &mut DesiredSettings) {
    let spec = &context.claim.spec;
    desired.name(
        "nodeConfig.bootDiskKmsKey",
        spec.encryption.disk_key.as_deref(),
    );
    desired.name("nodeConfig.tags", set(&spec.network.security_groups));
    // Secure Boot loads only signed modules, which Ubuntu's GPU driver is not (docs, `shielded-gke-nodes`).
    let has_gpu = settings.gpu.is_some()
        || Machine::of(settings.machine_type.as_deref().unwrap_or_default())
            .built_in_gpus()
            .is_some();
    let is_ubuntu = settings
        .image
        .as_ref()
        .is_some_and(|it| it.to_uppercase().starts_with("UBUNTU"));
    let boots_securely = !(settings.is_windows() || has_gpu && is_ubuntu);
    if boots_securely {
        let shields = json!({"enableSecureBoot": true, "enableIntegrityMonitoring": true});
        desired
            .defaults
            .put("nodeConfig.shieldedInstanceConfig", shields);
    }
}

fn tuning(pool: &Pool, desired: &mut DesiredSettings) {
    let settings = &pool.settings;
    if settings.kubelet.is_some() {
        desired.name_each(KUBELET, pool);
    }
    let sysctls = settings
        .tidy_sysctls()
        .map(|(name, value)| (name.into(), value));
    desired.name(
        "nodeConfig.linuxNodeConfig.sysctls",
        map(&sysctls.collect()),
    );
    let affinity = |name| json!({"consumeReservationType": "SPECIFIC_RESERVATION", "key": "compute.googleapis.com/reservation-name", "values": [name]});
    desired.name(
        "nodeConfig.reservationAffinity",
        settings.reservation.as_ref().map(affinity),
    );
}

fn pool_network(context: &Context, settings: &PoolSettings, desired: &mut DesiredSettings) {
    let spec = &context.claim.spec;
    let subnet = settings
        .subnets
        .first()
        .filter(|subnet| spec.network.subnets.first() != Some(subnet));
    desired.name("networkConfig.subnetwork", subnet.map(String::as_str));
    if subnet.is_some()
        || settings.public_ips.is_some()
        || settings.overrides.contains_key("networkConfig")
    {
        let private = settings.public_ips.map(|public| !public);
        // Once the block is sent, the pool no longer takes this from the cluster.
        let overridden = spec.overrides.at("privateClusterConfig.enablePrivateNodes");
        let clusters = (overridden.and_then(Value::as_bool).or(spec.network.private))
            .unwrap_or(context.preexisting && context.cluster.has_private_nodes);
        desired.name_or("networkConfig.enablePrivateNodes", private, clusters);
    }
}

fn upgrade_and_drain(settings: &PoolSettings, desired: &mut DesiredSettings) {
    if surges(settings) {
        desired.name_or(
            "upgradeSettings.maxSurge",
            settings.upgrade.max_surge.map(|surge| surge.of(0)),
            1,
        );
        desired.name_or(
            "upgradeSettings.maxUnavailable",
            settings.upgrade.max_unavailable.map(|down| down.of(0)),
            0,
        );
    } else {
        desired.exclude("upgradeSettings.maxSurge");
        desired.exclude("upgradeSettings.maxUnavailable");
    }
    // Without this, deleting a pool ignores disruption budgets.
    desired.defaults.put(
        "nodeDrainConfig",
        json!([{"respectPdbDuringNodePoolDeletion": true}]),
    );
}

/// The provider refuses a surge beside any other strategy (`expandNodePool`).
pub fn surges(settings: &PoolSettings) -> bool {
    (settings.overrides.at("upgradeSettings.strategy")).is_none_or(|strategy| strategy == "SURGE")
}

/// Sending one of these as well would list it twice. `nvidia.com/gpu` is not among them, since GKE
/// adds it only if the cluster already has a pool without GPUs.
fn is_added_by_gke(settings: &PoolSettings, taint: &Taint) -> bool {
    let machine = Machine::of(settings.machine_type.as_deref().unwrap_or_default());
    taint.effect == Effect::NoSchedule
        && match taint.key.as_str() {
            "kubernetes.io/arch" => machine.is_arm(),
            "node.kubernetes.io/os" => settings.is_windows(),
            "sandbox.gke.io/runtime" => settings.overrides.at("nodeConfig.sandboxConfig").is_some(),
            "cloud.google.com/gke-queued" => settings.overrides.contains_key("queuedProvisioning"),
            _ => false,
        }
}

/// GKE counts nodes per zone. Bounds are totals, unless an adopted pool's own per zone say the same.
pub fn finish_pool(record: &Record, pool: &PoolRecord, spec: &mut ProviderSpec) {
    let settings = &mut spec.for_provider;
    let named_zones = settings
        .get("nodeLocations")
        .and_then(Value::as_array)
        .map(|zones| zones.len() as u32);
    let zones = named_zones.unwrap_or(pool.spread).max(1);
    match pool.size {
        Size::Fixed(count) => {
            settings.remove("autoscaling");
            settings.put("nodeCount", count.div_ceil(zones));
        }
        Size::Auto { min, max } => {
            let in_total = |path| {
                let each = settings.at(path).and_then(Value::as_u64).unwrap_or(0);
                each.saturating_mul(zones.into())
            };
            if ZONE_BOUNDS.map(in_total) != [min, max].map(u64::from) {
                ZONE_BOUNDS
                    .iter()
                    .for_each(|path| drop(settings.take(path)));
                settings.put("autoscaling.totalMinNodeCount", min);
                settings.put("autoscaling.totalMaxNodeCount", max);
            }
            if let Some(seed) = pool.seed {
                let within_max = (max / zones).max(min.div_ceil(zones)).max(1);
                spec.init_provider
                    .put("initialNodeCount", seed.div_ceil(zones).min(within_max));
            }
        }
    }
    // In forProvider, a version that is only a minor would never stop differing.
    if let Some(version) = (!record.phase.was_created())
        .then(|| settings.remove("version"))
        .flatten()
    {
        spec.init_provider.put("version", version);
    }
    // GKE chooses it for queued and flex-start nodes, and the provider does not list it.
    if !record.phase.was_created()
        && settings
            .at("upgradeSettings.strategy")
            .is_some_and(|it| it == "SHORT_LIVED")
    {
        settings.remove("upgradeSettings");
    }
    if pool.stage != Stage::Serving {
        prepend(settings, "nodeConfig.taint", taint_block(&retiring_taint()));
        // An adopted pool may lack it.
        settings
            .entry("nodeDrainConfig")
            .or_insert_with(|| json!([{"respectPdbDuringNodePoolDeletion": true}]));
    }
}
