//! An AKS cluster's settings, and the claim's fields for them.

use serde_json::{Value, json};

use crate::cloud::aks::respell_id;
use crate::import::{Loose, Part};
use crate::settings::DottedPath;

pub const TABLE: &str = "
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

pub fn lift(cluster: &mut Part, group: &str, location: &str) {
    identities(cluster);
    network(cluster);
    features(cluster);
    let nodes_group = format!("MC_{group}_{}_{location}", cluster.name);
    cluster.take_if("nodeResourceGroup", nodes_group);
    cluster.claim.put("account.resourceGroup", group);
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
