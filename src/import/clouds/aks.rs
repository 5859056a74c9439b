//! From ARM's, `az`'s and azurerm's descriptions to a claim.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::api::Size;
use crate::cloud::aks::{SPOT_KEY, respell_id, split_id};
use crate::cloud::drop_keys;
use crate::import::{Address, Format, Importer, Loose, Part, Reading, Role};
use crate::settings::DottedPath;

pub static IMPORTER: Importer = Importer {
    commands: "`az aks show`",
    wrappers: &["value"],
    cluster: Format {
        role: Role::Cluster,
        kind: "KubernetesCluster",
        terraform_type: "azurerm_kubernetes_cluster",
        name: "name",
        table: CLUSTER,
        facts:
            "type kind etag systemData resourceUID provisioningState powerState maxAgentPools
            resourceGroup resourceGroupName azurePortalFQDN sku.name timeouts aadProfile.managed
            identity.userAssignedIdentities networkProfile.loadBalancerProfile.effectiveOutboundIPs",
    },
    pool: Format {
        role: Role::Pool,
        kind: "KubernetesClusterNodePool",
        terraform_type: "azurerm_kubernetes_cluster_node_pool",
        name: "name",
        table: POOL,
        facts: "etag provisioningState powerState resourceGroup kubernetesClusterId type
            typePropertiesType temporaryNameForRotation timeouts fqdn",
    },
    dependents: &[],
    unshared: &[],
    read_config: |_| None,
    pool_lists: &["defaultNodePool", "agentPoolProfiles", "agentPoolProfile"],
    recognise,
    prepare,
    address,
    lift,
};

const CLUSTER: &str = "
    location tags% kubernetesVersion=currentKubernetesVersion skuTier=sku.tier~Free
    dnsPrefix dnsPrefixPrivateCluster=fqdnSubdomain nodeResourceGroup diskEncryptionSetId
    edgeZone=extendedLocation.name supportPlan~KubernetesOfficial
    automaticUpgradeChannel=autoUpgradeProfile.upgradeChannel|automaticChannelUpgrade~none
    nodeOsUpgradeChannel=autoUpgradeProfile.nodeOSUpgradeChannel|nodeOsChannelUpgrade~NodeImage
    upgradeOverride=upgradeSettings.overrideSettings { forceUpgradeEnabled?=forceUpgrade effectiveUntil=until }

    identity { type identityIds[]=userAssignedIdentityId }
    kubeletIdentity=identityProfile.kubeletidentity { clientId objectId userAssignedIdentityId=resourceId }
    servicePrincipal=servicePrincipalProfile { clientId~msi }
    linuxProfile { adminUsername sshKey=ssh.publicKeys { keyData } }
    roleBasedAccessControlEnabled?=enableRBAC|roleBasedAccessControl.enabled~true
    localAccountDisabled?=disableLocalAccounts
    azureActiveDirectoryRoleBasedAccessControl=aadProfile|roleBasedAccessControl.azureActiveDirectory {
        adminGroupObjectIds[] azureRbacEnabled?=enableAzureRBAC tenantId
    }
    oidcIssuerEnabled?=oidcIssuerProfile.enabled
    workloadIdentityEnabled?=securityProfile.workloadIdentity.enabled

    privateClusterEnabled?=apiServerAccessProfile.enablePrivateCluster|privateLinkEnabled
    privateClusterPublicFqdnEnabled?=apiServerAccessProfile.enablePrivateClusterPublicFQDN
    privateDnsZoneId=apiServerAccessProfile.privateDNSZone~system
    runCommandEnabled?~true
    apiServerAccessProfile {
        authorizedIpRanges[] subnetId virtualNetworkIntegrationEnabled?=enableVnetIntegration
    }
    networkProfile {
        networkPlugin networkPluginMode networkMode networkPolicy~none networkDataPlane~azure
        podCidr~10.244.0.0/16 podCidrs[] serviceCidr~10.0.0.0/16 serviceCidrs[] dnsServiceIp ipVersions[]=ipFamilies
        outboundType~loadBalancer loadBalancerSku~standard
        loadBalancerProfile {
            backendPoolType~NodeIPConfiguration idleTimeoutInMinutes#~0|30 outboundPortsAllocated#=allocatedOutboundPorts
            managedOutboundIpCount#=managedOutboundIPs.count~0|1 managedOutboundIpv6Count#=managedOutboundIPs.countIPv6
            outboundIpAddressIds[]=outboundIPs.publicIPs outboundIpPrefixIds[]=outboundIPPrefixes.publicIPPrefixes
        }
        natGatewayProfile { idleTimeoutInMinutes#~0|4 managedOutboundIpCount#=managedOutboundIPProfile.count~0|1 }
        advancedNetworking { if=enabled observabilityEnabled?=observability.enabled securityEnabled?=security.enabled }
    }

    autoScalerProfile {
        balanceSimilarNodeGroups? expander~random scanInterval~10s newPodScaleUpDelay~0s maxGracefulTerminationSec~600
        emptyBulkDeleteMax=maxEmptyBulkDelete~10 maxNodeProvisioningTime=maxNodeProvisionTime~15m
        maxUnreadyNodes#=okTotalUnreadyCount~3 maxUnreadyPercentage#=maxTotalUnreadyPercentage~45
        scaleDownDelayAfterAdd~10m scaleDownDelayAfterDelete~10s scaleDownDelayAfterFailure~3m
        scaleDownUtilizationThreshold~0.5 scaleDownUnneeded=scaleDownUnneededTime~10m scaleDownUnready=scaleDownUnreadyTime~20m
        skipNodesWithLocalStorage? skipNodesWithSystemPods?~true
        daemonsetEvictionForEmptyNodesEnabled?=daemonsetEvictionForEmptyNodes
        daemonsetEvictionForOccupiedNodesEnabled?=daemonsetEvictionForOccupiedNodes~true
        ignoreDaemonsetsUtilizationEnabled?=ignoreDaemonsetsUtilization
    }
    workloadAutoscalerProfile { kedaEnabled?=keda.enabled verticalPodAutoscalerEnabled?=verticalPodAutoscaler.enabled }
    nodeProvisioningProfile { mode~Manual defaultNodePools~Auto }
    bootstrapProfile { artifactSource~Direct containerRegistryId }
    storageProfile {
        blobDriverEnabled?=blobCSIDriver.enabled diskDriverEnabled?=diskCSIDriver.enabled~true
        fileDriverEnabled?=fileCSIDriver.enabled~true snapshotControllerEnabled?=snapshotController.enabled~true
    }
    maintenanceWindowAutoUpgrade {
        frequency interval# duration# dayOfWeek dayOfMonth# weekIndex startDate startTime utcOffset notAllowed[] { start end }
    }
    maintenanceWindowNodeOs {
        frequency interval# duration# dayOfWeek dayOfMonth# weekIndex startDate startTime utcOffset notAllowed[] { start end }
    }

    aiToolchainOperatorEnabled?=aiToolchainOperatorProfile.enabled
    costAnalysisEnabled?=metricsProfile.costAnalysis.enabled
    azurePolicyEnabled?=addonProfiles.azurepolicy.enabled|addonProfile.azurePolicy.enabled
    httpApplicationRoutingEnabled?=addonProfiles.httpApplicationRouting.enabled|addonProfile.httpApplicationRouting.enabled
    openServiceMeshEnabled?=addonProfiles.openServiceMesh.enabled
    imageCleanerEnabled?=securityProfile.imageCleaner.enabled
    imageCleanerIntervalHours#=securityProfile.imageCleaner.intervalHours
    omsAgent=addonProfiles.omsagent|addonProfile.omsAgent {
        if=enabled logAnalyticsWorkspaceId=config.logAnalyticsWorkspaceResourceID msiAuthForMonitoringEnabled?=config.useAADAuth
    }
    ingressApplicationGateway=addonProfiles.ingressApplicationGateway {
        if=enabled gatewayId=config.applicationGatewayId gatewayName=config.applicationGatewayName
        subnetCidr=config.subnetCIDR subnetId=config.subnetId
    }
    keyVaultSecretsProvider=addonProfiles.azureKeyvaultSecretsProvider {
        if=enabled secretRotationEnabled?=config.enableSecretRotation secretRotationInterval=config.rotationPollInterval
    }
    aciConnectorLinux=addonProfiles.aciConnectorLinux { if=enabled subnetName=config.SubnetName }
    microsoftDefender=securityProfile.defender {
        if=securityMonitoring.enabled logAnalyticsWorkspaceId=logAnalyticsWorkspaceResourceId
    }
    keyManagementService=securityProfile.azureKeyVaultKms { if=enabled keyVaultKeyId=keyId keyVaultNetworkAccess~Public }
    monitorMetrics=azureMonitorProfile.metrics {
        if=enabled labelsAllowed=kubeStateMetrics.metricLabelsAllowlist
        annotationsAllowed=kubeStateMetrics.metricAnnotationsAllowList
    }
    webAppRouting=ingressProfile.webAppRouting {
        if=enabled dnsZoneIds[]=dnsZoneResourceIds defaultNginxController=nginx.defaultIngressControllerType
    }
    serviceMeshProfile {
        mode~Disabled revisions[]=istio.revisions internalIngressGatewayEnabled? externalIngressGatewayEnabled?
    }
";

const POOL: &str = "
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

fn recognise(description: &Value) -> Option<&'static Format> {
    let id = description.text_at("id")?;
    split_id(cluster_id(&id))?;
    Some(match cluster_id(&id) == id {
        true => &IMPORTER.cluster,
        false => &IMPORTER.pool,
    })
}

/// The id itself, or the cluster's part of a pool's.
fn cluster_id(id: &str) -> &str {
    let end = id.to_ascii_lowercase().find("/agentpools/");
    end.map_or(id, |end| &id[..end])
}

fn prepare(description: &mut Value) {
    // `az` prints ARM's `properties` at the top.
    if let (Value::Object(inner), Some(top)) =
        (description.pull("properties"), description.as_object_mut())
    {
        top.extend(inner);
    }
    for path in [
        "networkProfile.loadBalancerProfile.outboundIPs.publicIPs",
        "networkProfile.loadBalancerProfile.outboundIPPrefixes.publicIPPrefixes",
    ] {
        let list = description.find_mut(path).and_then(Value::as_array_mut);
        for reference in list.into_iter().flatten() {
            *reference = reference.pull("id");
        }
    }
    for path in [
        "oidcIssuerProfile.issuerURL",
        "ingressProfile.webAppRouting.identity",
        "addonProfiles.ingressApplicationGateway.config.effectiveApplicationGatewayId",
    ] {
        description.pull(path);
    }
    let addons = description.find_mut("addonProfiles");
    for (_, addon) in addons.and_then(Value::as_object_mut).into_iter().flatten() {
        addon.pull("identity");
    }
}

fn address(_: Role, description: &Value) -> Address {
    let id = (description.text_at("kubernetesClusterId")).or(description.text_at("id"));
    let parts = id.as_deref().map(cluster_id).and_then(split_id);
    let group = description.text_at("resourceGroupName");
    Address {
        name: match parts {
            Some((.., name)) => Some(name.into()),
            None => group.as_ref().and(description.text_at("name")),
        },
        account: parts.map(|(_, group, _)| group.into()).or(group),
        location: None,
    }
}

fn lift(reading: &mut Reading) -> Result<()> {
    let description = &reading.cluster.description;
    ensure!(
        !description.says("sku.name", "Automatic"),
        "it is an AKS Automatic cluster, whose nodes Azure manages"
    );
    ensure!(
        !description.says("powerState.code", "Stopped"),
        "it is stopped, so its pools show no size; start it first"
    );
    choose_default_pool(&mut reading.pools)?;
    reading.leave_out_pools(|pool| {
        let kind = other_than_scale_set(pool)?;
        Some(format!(
            "the provider manages scale sets only, and it is of type {kind}"
        ))
    });
    let group = reading.account.clone();
    let group = group.context("the files do not name its resource group; add --account")?;

    if let Some(subnet) = reading.take_shared("vnetSubnetId") {
        reading.cluster.claim.put("network.subnets", vec![subnet]);
    }
    reading.lift_shared("encryption.hosts");
    reading.lift_shared("network.securityGroups");
    reading.lift_channel("automaticUpgradeChannel");
    let max_pods = default_max_pods(&reading.cluster);
    for part in &mut reading.pools {
        part.take_if("maxPods", max_pods);
        pool(part);
    }

    let (cluster, location) = (&mut reading.cluster, reading.location.as_deref());
    identities(cluster);
    let nodes_group = format!(
        "MC_{group}_{}_{}",
        cluster.name,
        location.unwrap_or_default()
    );
    cluster.take_if("nodeResourceGroup", nodes_group);
    cluster.claim.put("account.resourceGroup", group);
    network(cluster);
    features(cluster);
    Ok(())
}

fn default_max_pods(cluster: &Part) -> u32 {
    let plugin = cluster.text("networkProfile.networkPlugin");
    match (plugin, cluster.text("networkProfile.networkPluginMode")) {
        ("kubenet", _) => 110,
        ("azure", "") => 30,
        _ => 250,
    }
}

fn other_than_scale_set(pool: &Part) -> Option<String> {
    // In `az aks nodepool show`, `type` is the resource's.
    let kind = ["typePropertiesType", "type"].map(|key| pool.description.text_at(key));
    let kind = kind.into_iter().flatten().find(|kind| !kind.contains('/'));
    kind.filter(|kind| kind != "VirtualMachineScaleSets")
}

/// As the provider does: the first System pool. Terraform's comes first, and has no mode.
fn choose_default_pool(pools: &mut [Part]) -> Result<()> {
    let is_system = |(index, pool): &(usize, &mut Part)| {
        pool.has("mode", "System") || *index == 0 && !pool.settings.contains_key("mode")
    };
    let Some((_, pool)) = pools.iter_mut().enumerate().find(is_system) else {
        bail!("its description has no System pool");
    };
    if let Some(kind) = other_than_scale_set(pool) {
        bail!(
            "its pool {} is of type {kind}, and only scale sets can be managed as pools; migrate it first",
            pool.name
        );
    }
    pool.settings.put("mode", "System");
    pool.claim.put("default", true);
    Ok(())
}

fn network(cluster: &mut Part) {
    if let ranges @ Value::Array(_) = cluster.description.pull("apiServerAuthorizedIpRanges")
        && ranges != json!([])
    {
        cluster.claim.put("network.authorizedRanges", ranges);
    }
    cluster.rewrite("networkProfile.loadBalancerSku", str::to_lowercase);
    cluster.rewrite("privateDnsZoneId", |zone| {
        if zone == "none" { "None" } else { zone }.into()
    });
    for dual_stack in ["podCidrs", "serviceCidrs", "ipVersions"] {
        let path = format!("networkProfile.{dual_stack}");
        if (cluster.settings.at(&path)).is_some_and(|it| it.get(1).is_none()) {
            cluster.settings.take(&path);
        }
    }
    // What a new cluster gets anyway.
    if cluster.take_if("networkProfile.networkPluginMode", "overlay") {
        cluster.take_if("networkProfile.networkPlugin", "azure");
    }
    if cluster.text("networkProfile.dnsServiceIp").ends_with(".10") {
        cluster.settings.take("networkProfile.dnsServiceIp");
    }
    if cluster.take_if("networkProfile.networkPolicy", "cilium") {
        cluster.settings.take("networkProfile.networkDataPlane");
        cluster.claim.put("network.policy", true);
    }
    for (outbound, egress) in [
        ("userDefinedRouting", "UserDefinedRouting"),
        ("managedNATGateway", "NatGateway"),
        ("userAssignedNATGateway", "NatGateway"),
    ] {
        if cluster.take_if("networkProfile.outboundType", outbound) {
            cluster.claim.put("network.egress", egress);
        }
    }
    cluster.lift(&[
        "network.podCidr",
        "network.serviceCidr",
        "network.private",
        "network.authorizedRanges",
    ]);
}

fn features(cluster: &mut Part) {
    cluster.expect_state("provisioningState", "Succeeded");
    if cluster
        .description
        .pull("apiServerAccessProfile.disableRunCommand")
        == true
    {
        cluster.settings.put("runCommandEnabled", false);
    }
    cluster.rewrite("skuTier", |tier| tier.replace("Paid", "Standard"));
    if cluster.has("workloadIdentityEnabled", true) {
        cluster.settings.take("oidcIssuerEnabled");
    }
    if cluster.take_if("supportPlan", "AKSLongTermSupport") {
        cluster.claim.put("support", "Extended");
    }
    // The claim's field is the agent that signs in with a managed identity.
    if cluster.take_if("omsAgent.msiAuthForMonitoringEnabled", true) {
        cluster.claim.put("logging.containers", true);
        cluster.lift_from("omsAgent.logAnalyticsWorkspaceId", "logging.destination");
    }
    cluster.lift(&[
        "tags",
        "tier",
        "workloadIdentity",
        "encryption.secretsKey",
        "encryption.diskKey",
    ]);
}

fn identities(cluster: &mut Part) {
    cluster.lift(&["identity.admins"]);
    if cluster.take_if("localAccountDisabled", true) {
        cluster.claim.put("identity.localAccounts", false);
    }
    if cluster.settings.take("servicePrincipal").is_some() {
        cluster.leave_out("servicePrincipal (it goes with a secret)");
    }
    let assigned = cluster.description.find("identity.userAssignedIdentities");
    let in_arm = assigned
        .as_object()
        .and_then(|ids| ids.keys().next().cloned());
    let identity = cluster.settings.take("identity").unwrap_or_default();
    let own = in_arm.or(identity["identityIds"][0].as_str().map(String::from));
    let kubelet = cluster.settings.take("kubeletIdentity").unwrap_or_default();
    let Some(own) = own else { return };

    cluster.claim.put("identity.cluster", respell_id(&own));
    // AKS makes one in the nodes' group when it is given none.
    let nodes_group = cluster.text("nodeResourceGroup");
    let is_given = |id: &String| {
        let group = id.split('/').nth(4).unwrap_or_default();
        !nodes_group.eq_ignore_ascii_case(group)
    };
    if let Some(id) = kubelet.text_at("userAssignedIdentityId").filter(is_given) {
        cluster.claim.put("identity.nodes", respell_id(&id));
        for (key, field) in [("clientId", "nodesClientId"), ("objectId", "nodesObjectId")] {
            if let Some(id) = kubelet.text_at(key) {
                cluster.claim.put(&format!("identity.{field}"), id);
            }
        }
    }
}

fn pool(pool: &mut Part) {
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
