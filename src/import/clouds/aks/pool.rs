//! An AKS pool's settings, and the claim's fields for them.

use serde_json::{Value, json};

use crate::api::Size;
use crate::cloud::aks::{SPOT_KEY, take_sysctls};
use crate::cloud::drop_keys;
use crate::import::Part;
use crate::settings::DottedPath;

pub const TABLE: &str = "
    vmSize mode osType~Linux osSku~Ubuntu orchestratorVersion=currentOrchestratorVersion
    nodeCount#=count autoScalingEnabled?=enableAutoScaling minCount# maxCount# scaleDownMode~Delete
    zones[]=availabilityZones vnetSubnetId podSubnetId maxPods#
    nodePublicIpEnabled?=enableNodePublicIP nodePublicIpPrefixId
    nodeLabels% nodeTaints[] onlyCriticalAddonsEnabled? tags%
    priority=scaleSetPriority~Regular evictionPolicy=scaleSetEvictionPolicy~Delete spotMaxPrice#~-1
    osDiskSizeGb#~0|128 osDiskType~Managed kubeletDiskType~OS ultraSsdEnabled?=enableUltraSSD
    fipsEnabled?=enableFIPS hostEncryptionEnabled?=enableEncryptionAtHost|enableHostEncryption
    gpuInstance=gpuInstanceProfile gpuDriver=gpuProfile.driver~Install workloadRuntime~OCIContainer
    capacityReservationGroupId hostGroupId proximityPlacementGroupId snapshotId=creationData.sourceResourceId
    upgradeSettings {
        maxSurge~0|10% maxUnavailable~0 drainTimeoutInMinutes#~0|30 nodeSoakDurationInMinutes# undrainableNodeBehavior
    }
    nodeNetworkProfile=networkProfile {
        allowedHostPorts[] { portStart# portEnd# protocol } applicationSecurityGroupIds[]=applicationSecurityGroups
    }
    kubeletConfig {
        allowedUnsafeSysctls[] containerLogMaxFiles#=containerLogMaxLine containerLogMaxSizeMb#
        cpuCfsQuotaEnabled?=cpuCfsQuota~true cpuCfsQuotaPeriod~100ms cpuManagerPolicy~none topologyManagerPolicy~none
        imageGcHighThreshold# imageGcLowThreshold# podMaxPid#=podMaxPids
    }
    linuxOsConfig {
        swapFileSizeMb# transparentHugePage=transparentHugePageEnabled transparentHugePageDefrag
        sysctlConfig=sysctls {
            fsAioMaxNr# fsFileMax# fsInotifyMaxUserWatches# fsNrOpen# kernelThreadsMax#
            netCoreNetdevMaxBacklog# netCoreOptmemMax# netCoreSomaxconn#
            netCoreRmemDefault# netCoreRmemMax# netCoreWmemDefault# netCoreWmemMax#
            netIpv4IpLocalPortRangeMin# netIpv4IpLocalPortRangeMax#
            netIpv4NeighDefaultGcThresh1# netIpv4NeighDefaultGcThresh2# netIpv4NeighDefaultGcThresh3#
            netIpv4TcpFinTimeout# netIpv4TcpKeepaliveIntvl# netIpv4TcpKeepaliveProbes# netIpv4TcpKeepaliveTime#
            netIpv4TcpMaxSynBacklog# netIpv4TcpMaxTwBuckets# netIpv4TcpTwReuse?
            netNetfilterNfConntrackBuckets# netNetfilterNfConntrackMax# vmMaxMapCount# vmSwappiness# vmVfsCachePressure#
        }
    }
";

fn default_max_pods(cluster: &Part) -> u32 {
    let plugin = cluster.text("networkProfile.networkPlugin");
    match (plugin, cluster.text("networkProfile.networkPluginMode")) {
        ("kubenet", _) => 110,
        ("azure", "") => 30,
        _ => 250,
    }
}

pub fn lift(pool: &mut Part, cluster: &Part) {
    pool.take_if("maxPods", default_max_pods(cluster));
    pool.expect_state("provisioningState", "Succeeded");
    let [count, min, max] = ["nodeCount", "minCount", "maxCount"].map(|it| pool.take_count(it));
    let size = match pool.settings.take("autoScalingEnabled") {
        Some(_) => Size::Auto { min, max },
        None => Size::Fixed(count),
    };
    pool.set_size(size);
    if pool.settings.take("priority").is_some() {
        pool.claim.put("spot", true);
    }
    pool.take_if("mode", "User");
    pool.claim.put("sysctls", take_sysctls(&mut pool.settings));
    pool.lift_kubelet();
    if let Some(size) = pool.claim.take("kubelet.containerLogMaxSize") {
        (pool.claim).put("kubelet.containerLogMaxSize", format!("{size}Mi"));
    }

    let is_azures = |key: &str| key.starts_with("kubernetes.azure.com/");
    drop_keys(&mut pool.settings, "nodeLabels", is_azures);
    let listed = pool.settings.take("nodeTaints").unwrap_or_default();
    let listed = listed.as_array().into_iter().flatten();
    let mut taints: Vec<_> = listed.filter_map(Value::as_str).collect();
    taints.retain(|taint| !taint.starts_with(SPOT_KEY));
    if pool.settings.take("onlyCriticalAddonsEnabled").is_some() && taints.is_empty() {
        taints.push("CriticalAddonsOnly=true:NoSchedule");
    }
    if !taints.is_empty() {
        (pool.claim).put("taints", taints.into_iter().map(taint).collect::<Value>());
    }

    for field in ["upgrade.maxSurge", "upgrade.maxUnavailable"] {
        pool.lift(&[field]);
        let text = pool.claim.at(field).and_then(Value::as_str);
        if let Some(nodes) = text.and_then(|text| text.parse::<u32>().ok()) {
            pool.claim.put(field, nodes);
        }
    }
    pool.lift(&[
        "machineType",
        "mode",
        "os",
        "image",
        "zones",
        "subnets",
        "publicIPs",
        "labels",
        "tags",
        "diskSizeGb",
        "diskType",
        "maxPods",
        "reservation",
    ]);
}

/// From `key=value:Effect` or `key:Effect`.
fn taint(text: &str) -> Value {
    let (pair, effect) = text.rsplit_once(':').unwrap_or((text, ""));
    match pair.split_once('=') {
        Some((key, value)) => json!({"key": key, "value": value, "effect": effect}),
        None => json!({"key": pair, "effect": effect}),
    }
}
