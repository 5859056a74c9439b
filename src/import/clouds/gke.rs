//! From the GKE API's, `gcloud`'s and Terraform's descriptions to a claim.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::api::Size;
use crate::cloud::gke::is_zone;
use crate::dry_run::items;
use crate::import::{Address, Format, Importer, Loose, Part, Reading, Role};
use crate::settings::DottedPath;

pub static IMPORTER: Importer = Importer {
    commands: "`gcloud container clusters describe`",
    wrappers: &["clusters", "nodePools"],
    cluster: Format {
        role: Role::Cluster,
        kind: "Cluster",
        terraform_type: "google_container_cluster",
        name: "name",
        table: CLUSTER,
        // Its `nodeConfig` and `nodeVersion` repeat its first pool's.
        facts: "status statusMessage conditions createTime etag location zone region project timeouts
            nodeConfig nodeVersion currentNodeVersion currentNodeCount initialClusterVersion instanceGroupUrls
            initialNodeCount removeDefaultNodePool locations nodeLocations additionalZones deletionProtection
            clusterIpv4Cidr nodeIpv4CidrSize privateCluster satisfiesPzi satisfiesPzs clusterTelemetry
            ipAllocationPolicy.clusterIpv4Cidr ipAllocationPolicy.servicesIpv4Cidr
            ipAllocationPolicy.useIpAliases ipAllocationPolicy.defaultPodIpv4RangeUtilization
            databaseEncryption.currentState maintenancePolicy.resourceVersion
            maintenancePolicy.window.dailyMaintenanceWindow.duration addonsConfig.kubernetesDashboard
            workloadIdentityConfig.identityNamespace workloadIdentityConfig.identityProvider
            controlPlaneEndpointsConfig.dnsEndpointConfig.endpoint
            controlPlaneEndpointsConfig.ipEndpointsConfig.publicEndpoint
            controlPlaneEndpointsConfig.ipEndpointsConfig.privateEndpoint
            controlPlaneEndpointsConfig.ipEndpointsConfig.enablePublicEndpoint
            controlPlaneEndpointsConfig.ipEndpointsConfig.authorizedNetworksConfig",
    },
    pool: Format {
        role: Role::Pool,
        kind: "NodePool",
        terraform_type: "google_container_node_pool",
        name: "name",
        table: POOL,
        facts: "status statusMessage conditions etag selfLink cluster location zone region project timeouts
            namePrefix podIpv4CidrSize updateInfo networkConfig.podIpv4RangeUtilization autoscaling.enabled
            config.effectiveCgroupMode config.workloadMetadataConfig.nodeMetadata",
    },
    dependents: &[],
    unshared: &["overrides.nodeConfig.preemptible"],
    read_config: |_| None,
    pool_lists: &["nodePools", "nodePool"],
    recognise,
    prepare,
    address,
    lift,
};

const CLUSTER: &str = "
    minMasterVersion=currentMasterVersion|masterVersion releaseChannel { channel } gkeAutoUpgradeConfig { patchMode }
    description resourceLabels% enterpriseConfig { desiredTier~STANDARD } enableAutopilot?=autopilot.enabled
    enableKubernetesAlpha? enableTpu? enableLegacyAbac?=legacyAbac.enabled enableShieldedNodes?=shieldedNodes.enabled~true
    enableK8SBetaApis { enabledApis[] } fleet { project }

    network=networkConfig.network subnetwork=networkConfig.subnetwork networkingMode~VPC_NATIVE
    datapathProvider=networkConfig.datapathProvider~LEGACY_DATAPATH
    defaultMaxPodsPerNode#=defaultMaxPodsConstraint.maxPodsPerNode~110
    enableIntranodeVisibility?=networkConfig.enableIntraNodeVisibility enableL4IlbSubsetting?=networkConfig.enableL4ilbSubsetting
    enableMultiNetworking?=networkConfig.enableMultiNetworking enableFqdnNetworkPolicy?=networkConfig.enableFqdnNetworkPolicy
    enableCiliumClusterwideNetworkPolicy?=networkConfig.enableCiliumClusterwideNetworkPolicy
    privateIpv6GoogleAccess=networkConfig.privateIpv6GoogleAccess inTransitEncryptionConfig=networkConfig.inTransitEncryptionConfig
    defaultSnatStatus=networkConfig.defaultSnatStatus { disabled? }
    serviceExternalIpsConfig=networkConfig.serviceExternalIpsConfig { enabled? }
    gatewayApiConfig=networkConfig.gatewayApiConfig { channel~CHANNEL_DISABLED }
    dnsConfig=networkConfig.dnsConfig { clusterDns~PLATFORM_DEFAULT|PROVIDER_UNSPECIFIED clusterDnsScope~DNS_SCOPE_UNSPECIFIED
        clusterDnsDomain additiveVpcScopeDnsDomain }
    networkPolicy { enabled? provider~PROVIDER_UNSPECIFIED }
    ipAllocationPolicy {
        clusterIpv4CidrBlock servicesIpv4CidrBlock~34.118.224.0/20
        clusterSecondaryRangeName servicesSecondaryRangeName stackType~IPV4
        additionalPodRangesConfig { podRangeNames[] } podCidrOverprovisionConfig { disabled?=disable }
    }
    privateClusterConfig {
        enablePrivateEndpoint? enablePrivateNodes? masterIpv4CidrBlock privateEndpointSubnetwork
        masterGlobalAccessConfig { enabled? }
    }
    masterAuthorizedNetworksConfig {
        if=enabled cidrBlocks[] { cidrBlock displayName } gcpPublicCidrsAccessEnabled? privateEndpointEnforcementEnabled?
    }
    controlPlaneEndpointsConfig { dnsEndpointConfig { allowExternalTraffic? } ipEndpointsConfig { enabled?~true } }

    workloadIdentityConfig { workloadPool } authenticatorGroupsConfig { if=enabled securityGroup }
    masterAuth { clientCertificateConfig { issueClientCertificate? } }
    identityServiceConfig { enabled? } meshCertificates { enableCertificates? } secretManagerConfig { enabled? }
    anonymousAuthenticationConfig { mode } binaryAuthorization { enabled? evaluationMode~DISABLED }
    databaseEncryption { keyName state~DECRYPTED } confidentialNodes { enabled? confidentialInstanceType }
    securityPostureConfig { mode~BASIC vulnerabilityMode~VULNERABILITY_DISABLED }
    rbacBindingConfig { enableInsecureBindingSystemAuthenticated?~true enableInsecureBindingSystemUnauthenticated?~true }

    maintenancePolicy {
        dailyMaintenanceWindow=window.dailyMaintenanceWindow { startTime }
        recurringWindow=window.recurringWindow { recurrence startTime=window.startTime endTime=window.endTime }
        maintenanceExclusion[]=window.maintenanceExclusions {
            exclusionName startTime endTime exclusionOptions=maintenanceExclusionOptions { scope endTimeBehavior }
        }
    }
    clusterAutoscaling=autoscaling {
        enabled?=enableNodeAutoprovisioning autoscalingProfile~BALANCED autoProvisioningLocations[]
        resourceLimits[] { resourceType minimum# maximum# }
        autoProvisioningDefaults=autoprovisioningNodePoolDefaults {
            serviceAccount~default oauthScopes[] imageType~COS_CONTAINERD diskType diskSize#=diskSizeGb~0|100
            bootDiskKmsKey minCpuPlatform
            management { autoRepair?~true autoUpgrade?~true } upgradeSettings { strategy~SURGE maxSurge#~0|1 maxUnavailable# }
            shieldedInstanceConfig { enableSecureBoot? enableIntegrityMonitoring?~true }
        }
    }
    verticalPodAutoscaling { enabled? } podAutoscaling { hpaProfile }
    nodePoolDefaults {
        nodeConfigDefaults { loggingVariant=loggingConfig.variantConfig.variant~DEFAULT gcfsConfig { enabled? } }
    }
    nodePoolAutoConfig { networkTags { tags[] } }

    loggingService~logging.googleapis.com/kubernetes monitoringService~monitoring.googleapis.com/kubernetes
    loggingConfig { enableComponents[]=componentConfig.enableComponents~SYSTEM_COMPONENTS,WORKLOADS }
    monitoringConfig {
        enableComponents[]=componentConfig.enableComponents
        managedPrometheus=managedPrometheusConfig { enabled?~true }
        advancedDatapathObservabilityConfig { enableMetrics? enableRelay? }
    }
    costManagementConfig { enabled? } notificationConfig { pubsub { enabled? topic filter { eventType[] } } }
    resourceUsageExportConfig {
        bigqueryDestination { datasetId } enableNetworkEgressMetering?
        enableResourceConsumptionMetering?=consumptionMeteringConfig.enabled~true
    }
    addonsConfig {
        horizontalPodAutoscaling { disabled? } httpLoadBalancing { disabled? } networkPolicyConfig { disabled?~true }
        cloudrunConfig { disabled?~true loadBalancerType } configConnectorConfig { enabled? } dnsCacheConfig { enabled? }
        gcePersistentDiskCsiDriverConfig { enabled?~true } gcpFilestoreCsiDriverConfig { enabled? }
        gcsFuseCsiDriverConfig { enabled? } lustreCsiDriverConfig { enabled? } parallelstoreCsiDriverConfig { enabled? }
        gkeBackupAgentConfig { enabled? } statefulHaConfig { enabled? } rayOperatorConfig[] { enabled? }
    }
";

/// Of `metadata` only one key is read, since the others hold scripts and keys.
const POOL: &str = "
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
        subnetwork podRange podIpv4CidrBlock createPodRange? enablePrivateNodes?~unknown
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
/// Each is collected unasked in the clusters of some release.
const DEFAULT_METRICS: &str = "SYSTEM_COMPONENTS CADVISOR DAEMONSET DCGM DEPLOYMENT HPA JOBSET KUBELET POD STATEFULSET STORAGE";
const SCOPE_PREFIX: &str = "https://www.googleapis.com/auth/";

fn recognise(description: &Value) -> Option<&'static Format> {
    let link = description.text_at("selfLink")?;
    let format = match after(&link, "nodePools") {
        Some(_) => &IMPORTER.pool,
        None => &IMPORTER.cluster,
    };
    (link.contains("container.googleapis.com/") && after(&link, "clusters").is_some())
        .then_some(format)
}

/// The name that follows a collection in a path such as `projects/P/locations/L`.
fn after(path: &str, collection: &str) -> Option<String> {
    let parts: Vec<_> = path.split('/').skip_while(|it| *it != "projects").collect();
    let pair = parts.chunks_exact(2).find(|pair| pair[0] == collection)?;
    Some(pair[1].into())
}

fn address(role: Role, description: &Value) -> Address {
    let first = |keys: &[&str]| keys.iter().find_map(|key| description.text_at(key));
    let links = ["selfLink", "id", "cluster"].map(|key| description.text_at(key));
    let linked = |collection| links.iter().flatten().find_map(|it| after(it, collection));
    let name = if role == Role::Pool {
        "cluster"
    } else {
        "name"
    };
    Address {
        account: linked("projects").or(first(&["project"])),
        location: (linked("locations").or(linked("zones")))
            .or(first(&["location", "zone", "region"])),
        name: linked("clusters").or(first(&[name])),
    }
}

fn prepare(description: &mut Value) {
    if let Some(Value::Array(pools)) = description.find_mut("nodePools") {
        pools.iter_mut().for_each(prepare);
    }
    // The API leaves out what is false, even where the provider takes silence for true.
    for (block, flag) in [
        ("masterAuthorizedNetworksConfig", "enabled"),
        ("controlPlaneEndpointsConfig.ipEndpointsConfig", "enabled"),
        ("management", "autoRepair"),
        ("management", "autoUpgrade"),
        ("config.shieldedInstanceConfig", "enableIntegrityMonitoring"),
        ("shieldedNodes", "enabled"),
        ("monitoringConfig.managedPrometheusConfig", "enabled"),
        ("addonsConfig.networkPolicyConfig", "disabled"),
    ] {
        if let Some(Value::Object(block)) = description.find_mut(block) {
            block.entry(flag).or_insert(false.into());
        }
    }
    // The API keys exclusions by name.
    if let Some(exclusions) = description.find_mut("maintenancePolicy.window.maintenanceExclusions")
        && let Value::Object(named) = exclusions
    {
        let list = std::mem::take(named).into_iter().map(|(name, fields)| {
            let mut exclusion = json!({"exclusionName": name});
            json_patch::merge(&mut exclusion, &fields);
            exclusion
        });
        *exclusions = list.collect();
    }
}

fn lift(reading: &mut Reading) -> Result<()> {
    ensure!(
        !reading.cluster.has("enableAutopilot", true),
        "it is an Autopilot cluster, whose nodes Google manages"
    );
    reading.leave_out_pools(|pool| {
        let is_provisioned = pool.description.says("autoscaling.autoprovisioned", "true");
        is_provisioned.then(|| "node auto-provisioning creates and deletes it".into())
    });
    workload_identity(reading);
    for field in [
        "identity.nodes",
        "encryption.diskKey",
        "network.securityGroups",
    ] {
        reading.lift_shared(field);
    }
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
        pool_network(part, &reading.cluster);
        pool(part);
    }

    // Where this function holds upgrades back, the claim had no channel.
    let policy = reading.cluster.settings.get("maintenancePolicy");
    let is_held = policy.is_some_and(|policy| policy.to_string().contains("held-by-crossplane"));
    if !is_held && !reading.cluster.has("releaseChannel.channel", "UNSPECIFIED") {
        reading.lift_channel("releaseChannel.channel");
    }
    let cluster = &mut reading.cluster;
    network(cluster, reading.account.as_deref().unwrap_or_default());
    features(cluster);
    if let Some(project) = &reading.account {
        cluster.claim.put("account.project", project.as_str());
    }
    Ok(())
}

/// The claim's field sets the cluster's identity pool and every pool's metadata server.
fn workload_identity(reading: &mut Reading) {
    const POOL: &str = "workloadIdentityConfig.workloadPool";
    const MODE: &str = "nodeConfig.workloadMetadataConfig.mode";
    let project = reading.account.as_deref().unwrap_or_default();
    if reading.cluster.has(POOL, format!("{project}.svc.id.goog"))
        && (reading.pools.iter()).all(|pool| pool.has(MODE, "GKE_METADATA"))
    {
        reading.cluster.settings.take(POOL);
        reading.cluster.claim.put("workloadIdentity", true);
        for pool in &mut reading.pools {
            pool.settings.take(MODE);
        }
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

fn features(cluster: &mut Part) {
    cluster.expect_state("status", "RUNNING");
    let logs = ["SYSTEM_COMPONENTS", "APISERVER", "WORKLOADS"];
    cluster.lift_audit("loggingConfig.enableComponents", &logs);
    const METRICS: &str = "monitoringConfig.enableComponents";
    let is_default = |metric: &Value| DEFAULT_METRICS.split(' ').any(|it| metric == it);
    if (cluster.settings.at(METRICS)).is_some_and(|all| items(all).all(is_default)) {
        cluster.settings.take(METRICS);
    }
    if cluster.take_if("databaseEncryption.state", "ENCRYPTED") {
        cluster.lift_from("databaseEncryption.keyName", "encryption.secretsKey");
    }
    if !cluster.has("clusterAutoscaling.enabled", true) {
        cluster
            .settings
            .take("clusterAutoscaling.autoProvisioningDefaults");
    }
    cluster.lift_from("enterpriseConfig.desiredTier", "tier");
    cluster.lift(&["tags"]);
}

fn network(cluster: &mut Part, project: &str) {
    let private = ["Endpoint", "Nodes"].map(|it| format!("privateClusterConfig.enablePrivate{it}"));
    if private.iter().all(|path| cluster.has(path, true)) {
        cluster.claim.put("network.private", true);
        for path in private {
            cluster.settings.take(&path);
        }
    }
    // The claim has no place for a range's name.
    const RANGES: &str = "masterAuthorizedNetworksConfig.cidrBlocks";
    if let Some(Value::Array(blocks)) = cluster.settings.at(RANGES)
        && blocks.iter().all(|it| it.get("displayName").is_none())
    {
        let ranges: Value = blocks.iter().map(|it| it["cidrBlock"].clone()).collect();
        cluster.claim.put("network.authorizedRanges", ranges);
        cluster.settings.take(RANGES);
    }
    if cluster.take_if("datapathProvider", "ADVANCED_DATAPATH") {
        cluster.claim.put("network.policy", true);
    }
    ranges(cluster);
    for path in ["network", "subnetwork"] {
        let id = cluster.text(path);
        if id == "default"
            || id.starts_with(&format!("projects/{project}/")) && id.ends_with("/default")
        {
            cluster.settings.take(path);
        }
    }
    cluster.lift(&["network.vpc", "network.subnets"]);
}

/// A cluster is given its secondary ranges by name, or by address. In that case GKE makes up the names.
fn ranges(cluster: &mut Part) {
    let (names, addresses) = (
        ["network.podRange", "network.serviceRange"],
        ["network.podCidr", "network.serviceCidr"],
    );
    let name = cluster.text("ipAllocationPolicy.clusterSecondaryRangeName");
    let hash = name.rsplit_once("-pods-").map_or("", |it| it.1);
    let is_made_up = name.starts_with("gke-")
        && hash.len() == 8
        && hash.bytes().all(|it| it.is_ascii_hexdigit());
    let (given, implied) = match name.is_empty() || is_made_up {
        true => (addresses, names),
        false => (names, addresses),
    };
    cluster.lift(&given);
    for path in implied
        .map(|field| cluster.path_of(field))
        .into_iter()
        .flatten()
    {
        cluster.settings.take(path);
    }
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
        if zones > 1 {
            pool.doubt("its bounds are per zone, and the takeover makes them totals");
        }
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
fn pool_network(pool: &mut Part, cluster: &Part) {
    let is_private = cluster.has("privateClusterConfig.enablePrivateNodes", true);
    if let Some(own) = pool.settings.take("networkConfig.enablePrivateNodes")
        && own != is_private
    {
        pool.claim.put("publicIPs", is_private);
    }
    if pool.settings.at("networkConfig.podRange").is_some() {
        pool.settings.take("networkConfig.podIpv4CidrBlock");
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

fn pool(pool: &mut Part) {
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
