//! A GKE pool's settings, and the claim's fields for them.

use serde_json::{Value, json};

use super::{LIFTS_CPU_LIMITS, is_made_up_range};
use crate::api::Size;
use crate::cloud::gke::is_zone;
use crate::dry_run::items;
use crate::import::{Loose, Part, Reading};
use crate::settings::DottedPath;

/// Of `metadata` only one key is read, since the others hold scripts and keys.
pub const TABLE: &str = "
    version nodeLocations[]=locations maxPodsPerNode#=maxPodsConstraint.maxPodsPerNode
    nodeCount#~unknown initialNodeCount#
    autoscaling { minNodeCount# maxNodeCount# totalMinNodeCount# totalMaxNodeCount# locationPolicy~BALANCED }
    management { autoRepair?~true autoUpgrade?~true }
    upgradeSettings {
        maxSurge# maxUnavailable# strategy~SURGE
        blueGreenSettings { nodePoolSoakDuration standardRolloutPolicy { batchNodeCount# batchPercentage# batchSoakDuration } }
    }
    nodeDrainConfig[] { respectPdbDuringNodePoolDeletion? graceTerminationDuration pdbTimeoutDuration }
    placementPolicy { type policyName tpuTopology } queuedProvisioning { enabled? }
    networkConfig {
        subnetwork podRange podIpv4CidrBlock enablePrivateNodes?~unknown
        networkPerformanceConfig { totalEgressBandwidthTier } podCidrOverprovisionConfig { disabled?=disable }
        additionalNodeNetworkConfigs[] { network subnetwork }
        additionalPodNetworkConfigs[] { subnetwork secondaryPodRange maxPodsPerNode#=maxPodsPerNode.maxPodsPerNode }
    }
    nodeConfig=config {
        machineType imageType~COS_CONTAINERD diskSizeGb#~0|100 diskType~pd-balanced
        spot? preemptible? flexStart? maxRunDuration minCpuPlatform nodeGroup
        labels% resourceLabels% tags[] resourceManagerTags%=resourceManagerTags.tags taint[]=taints|effectiveTaints { key value effect }
        serviceAccount~default oauthScopes[] workloadMetadataConfig { mode }
        metadata { disable-legacy-endpoints~true }
        bootDisk { sizeGb# diskType provisionedIops# provisionedThroughput# }
        bootDiskKmsKey enableConfidentialStorage? storagePools[] localSsdCount# localSsdEncryptionMode
        ephemeralStorageLocalSsdConfig { localSsdCount# dataCacheCount# } localNvmeSsdBlockConfig { localSsdCount# }
        secondaryBootDisks[] { diskImage mode }
        guestAccelerator[]=accelerators {
            type=acceleratorType count#=acceleratorCount gpuPartitionSize gpuDriverInstallationConfig { gpuDriverVersion }
            gpuSharingConfig { gpuSharingStrategy maxSharedClientsPerGpu# }
        }
        advancedMachineFeatures { threadsPerCore# enableNestedVirtualization? performanceMonitoringUnit }
        shieldedInstanceConfig { enableSecureBoot? enableIntegrityMonitoring?~true }
        confidentialNodes { enabled? confidentialInstanceType } sandboxConfig { type }
        gcfsConfig { enabled? } gvnic { enabled? } fastSocket { enabled? }
        loggingVariant=loggingConfig.variantConfig.variant~DEFAULT
        reservationAffinity { consumeReservationType~ANY_RESERVATION key values[] }
        soleTenantConfig { nodeAffinity[]=nodeAffinities { key operator values[] } }
        windowsNodeConfig { osversion }
        kubeletConfig {
            cpuManagerPolicy~none cpuCfsQuota? cpuCfsQuotaPeriod podPidsLimit# insecureKubeletReadonlyPortEnabled~false
            allowedUnsafeSysctls[] containerLogMaxFiles# containerLogMaxSize maxParallelImagePulls# singleProcessOomKill?
            imageGcHighThresholdPercent# imageGcLowThresholdPercent# imageMaximumGcAge imageMinimumGcAge
            memoryManager { policy } topologyManager { policy scope }
        }
        linuxNodeConfig {
            sysctls% cgroupMode~CGROUP_MODE_UNSPECIFIED transparentHugepageEnabled transparentHugepageDefrag
            hugepagesConfig=hugepages { hugepageSize2M# hugepageSize1G# }
        }
    }
";

/// What gcloud gives a pool that runs as the project's default account, each after [`SCOPE_PREFIX`].
const DEFAULT_SCOPES: &str = "devstorage.read_only logging.write monitoring service.management.readonly servicecontrol trace.append";
const SCOPE_PREFIX: &str = "https://www.googleapis.com/auth/";

pub fn lift_all(reading: &mut Reading) {
    let scopes = match reading.cluster.claim.at("identity.nodes") {
        Some(_) => "cloud-platform",
        None => DEFAULT_SCOPES,
    };
    let scopes = Vec::from_iter(scopes.split(' ').map(|it| [SCOPE_PREFIX, it].concat()));

    let description = &reading.cluster.description;
    let total = description.find("currentNodeCount").as_u64();
    let total = total.filter(|_| reading.pools.len() == 1);
    let zones = default_zones(description, reading.location.as_deref().unwrap_or_default());
    let max_pods = reading.cluster.settings.get("defaultMaxPodsPerNode");
    for part in &mut reading.pools {
        size(part, zones.as_ref().map_or(3, Vec::len) as u32, total);
        part.take_if("nodeLocations", zones.clone());
        part.take_if("maxPodsPerNode", max_pods.cloned().unwrap_or(110.into()));
        part.take_if("nodeConfig.oauthScopes", scopes.clone());
        network(part, &reading.cluster);
        nodes(part);
    }
}

/// The zones that a pool has if it names none. Unless the cluster lists them, GKE picks three.
fn default_zones(cluster: &Value, location: &str) -> Option<Vec<Value>> {
    let mut zones = Vec::from_iter(is_zone(location).then(|| Value::from(location)));
    for zone in ["locations", "nodeLocations"]
        .into_iter()
        .flat_map(|key| items(cluster.find(key)))
    {
        zones.extend((!zones.contains(zone)).then(|| zone.clone()));
    }
    (!zones.is_empty()).then_some(zones)
}

/// `total` is the cluster's number of nodes, if this is its only pool.
fn size(pool: &mut Part, default_zones: u32, total: Option<u64>) {
    let named = pool.settings.get("nodeLocations").and_then(Value::as_array);
    let zones = named.map_or(default_zones, |zones| zones.len() as u32);
    let is_counted = pool.settings.contains_key("nodeCount");
    let [count, initial, min, max, total_min, total_max] = [
        "nodeCount",
        "initialNodeCount",
        "autoscaling.minNodeCount",
        "autoscaling.maxNodeCount",
        "autoscaling.totalMinNodeCount",
        "autoscaling.totalMaxNodeCount",
    ]
    .map(|path| pool.take_count(path));
    let in_all_zones = |per_zone: u32| per_zone.saturating_mul(zones);

    let size = if total_max > 0 {
        let (min, max) = (total_min, total_max);
        Size::Auto { min, max }
    } else if max > 0 {
        let (min, max) = (in_all_zones(min), in_all_zones(max));
        Size::Auto { min, max }
    } else if is_counted {
        Size::Fixed(in_all_zones(count))
    } else if let Some(total) = total.and_then(|total| u32::try_from(total).ok())
        && total.is_multiple_of(zones)
    {
        Size::Fixed(total)
    } else {
        pool.doubt(
            "count is its size at creation, the only one that GKE describes; status.differences shows the real one",
        );
        Size::Fixed(in_all_zones(initial))
    };
    if !size.is_autoscaled() {
        pool.settings.take("autoscaling");
    }
    pool.set_size(size);
}

/// A pool's description repeats what it inherits from the cluster's network.
fn network(pool: &mut Part, cluster: &Part) {
    let is_private = cluster.has("privateClusterConfig.enablePrivateNodes", true);
    if let Some(own) = pool.settings.take("networkConfig.enablePrivateNodes")
        && own != is_private
    {
        pool.claim.put("publicIPs", is_private);
    }
    if pool.settings.at("networkConfig.podRange").is_some() {
        pool.settings.take("networkConfig.podIpv4CidrBlock");
    }
    if is_made_up_range(pool.text("networkConfig.podRange")) {
        pool.settings.take("networkConfig.podRange");
    }
    for (own, inherited) in [
        ("networkConfig.subnetwork", "subnetwork"),
        (
            "networkConfig.podRange",
            "ipAllocationPolicy.clusterSecondaryRangeName",
        ),
    ] {
        if pool.settings.at(own) == cluster.settings.at(inherited) {
            pool.settings.take(own);
        }
    }
}

fn nodes(pool: &mut Part) {
    pool.expect_state("status", "RUNNING");
    pool.lift_taint_blocks("nodeConfig.taint");
    pool.rewrite(
        "nodeConfig.kubeletConfig.insecureKubeletReadonlyPortEnabled",
        str::to_uppercase,
    );

    if pool
        .text("nodeConfig.imageType")
        .to_uppercase()
        .starts_with("WINDOWS")
    {
        pool.claim.put("os", "Windows");
        pool.take_if("nodeConfig.imageType", "WINDOWS_LTSC_CONTAINERD");
    }
    if pool.has("nodeConfig.spot", true) {
        pool.take_if("autoscaling.locationPolicy", "ANY");
    }
    if let Some(affinity) = pool.settings.at("nodeConfig.reservationAffinity")
        && affinity["consumeReservationType"] == "SPECIFIC_RESERVATION"
        && let [name] = Vec::from_iter(items(&affinity["values"]))[..]
    {
        pool.claim.put("reservation", name.clone());
        pool.settings.take("nodeConfig.reservationAffinity");
    }
    pool.lift_kubelet();
    if pool.description.pull(LIFTS_CPU_LIMITS) == true {
        pool.claim.put("kubelet.cpuCFSQuota", false);
    }
    // The claim's `gpu` has no place for a driver or for sharing.
    const GPUS: &str = "nodeConfig.guestAccelerator";
    if let Some(Value::Array(gpus)) = pool.settings.at(GPUS)
        && let [gpu] = &gpus[..]
        && *gpu == json!({"type": gpu["type"], "count": gpu["count"]})
    {
        pool.claim.put("gpu", gpu.clone());
        pool.settings.take(GPUS);
    }
    if pool.settings.at("upgradeSettings.maxUnavailable").is_some() {
        pool.claim.put("upgrade.maxSurge", 0);
    } else {
        pool.take_if("upgradeSettings.maxSurge", 1);
    }
    pool.lift(&[
        "machineType",
        "image",
        "zones",
        "subnets",
        "spot",
        "labels",
        "tags",
        "diskSizeGb",
        "diskType",
        "maxPods",
        "sysctls",
        "upgrade.maxSurge",
        "upgrade.maxUnavailable",
    ]);
}
