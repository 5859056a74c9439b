//! A GKE cluster's settings, and the claim's fields for them.

use serde_json::Value;

use super::is_made_up_range;
use crate::dry_run::items;
use crate::import::Part;
use crate::settings::DottedPath;

pub const TABLE: &str = "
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

/// Each is collected unasked in the clusters of some release.
const DEFAULT_METRICS: &str = "SYSTEM_COMPONENTS CADVISOR DAEMONSET DCGM DEPLOYMENT HPA JOBSET KUBELET POD STATEFULSET STORAGE";

pub fn lift(cluster: &mut Part, project: Option<&str>) {
    network(cluster, project.unwrap_or_default());
    features(cluster);
    if let Some(project) = project {
        cluster.claim.put("account.project", project);
    }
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
    let windows = [
        "maintenancePolicy.dailyMaintenanceWindow",
        "maintenancePolicy.recurringWindow",
    ];
    let has_window = windows.iter().any(|it| cluster.settings.at(it).is_some());
    if !has_window && cluster.settings.take("maintenancePolicy").is_some() {
        cluster.leave_out("maintenanceExclusions, which the provider can send only with a window");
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

/// A cluster is given its secondary ranges by name, or by address.
fn ranges(cluster: &mut Part) {
    let (names, addresses) = (
        ["network.podRange", "network.serviceRange"],
        ["network.podCidr", "network.serviceCidr"],
    );
    let name = cluster.text("ipAllocationPolicy.clusterSecondaryRangeName");
    let (given, implied) = match name.is_empty() || is_made_up_range(name) {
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
