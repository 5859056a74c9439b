//! Reads ARM's description of a cluster with Azure's own SDK, and prints it in the provider's
//! fields. It shares nothing with `import`, so tests can hold one reading against the other.

use std::io;

use azure_mgmt_containerservice::package_preview_2023_01::models::{
    ManagedCluster, ManagedClusterAgentPoolProfile,
};
use serde_json::{Value, json};

fn main() -> serde_json::Result<()> {
    let cluster: ManagedCluster = serde_json::from_reader(io::stdin().lock())?;
    let (resource, properties) = (cluster.tracked_resource, cluster.properties);
    let properties = properties.expect("ARM nests a cluster's fields under `properties`");
    let network = properties.network_profile.unwrap_or_default();
    let identity = cluster.identity.map(|identity| {
        let ids = identity.user_assigned_identities.unwrap_or_default();
        let ids: Vec<_> = ids.as_object().iter().flat_map(|it| it.keys()).collect();
        json!({"type": identity.type_, "identityIds": ids})
    });
    let kubelet = &properties.identity_profile.unwrap_or_default()["kubeletidentity"];
    let principal = properties.service_principal_profile.map(|it| it.client_id);
    let read = json!({
        "name": resource.resource.name,
        "resourceGroupName": resource.resource.id.unwrap_or_default().split('/').nth(4),
        "location": resource.location,
        "tags": resource.tags,
        "kubernetesVersion": properties.current_kubernetes_version.or(properties.kubernetes_version),
        "skuTier": cluster.sku.and_then(|sku| sku.tier),
        "dnsPrefix": properties.dns_prefix,
        "nodeResourceGroup": properties.node_resource_group,
        "identity": identity,
        "kubeletIdentity": {
            "userAssignedIdentityId": kubelet["resourceId"],
            "clientId": kubelet["clientId"],
            "objectId": kubelet["objectId"],
        },
        "servicePrincipal": {"clientId": principal.filter(|id| id != "msi")},
        "linuxProfile": {"adminUsername": properties.linux_profile.map(|it| it.admin_username)},
        "windowsProfile": {"adminUsername": properties.windows_profile.map(|it| it.admin_username)},
        "networkProfile": {
            "networkPlugin": network.network_plugin,
            "podCidr": network.pod_cidr,
            "serviceCidr": network.service_cidr,
            "dnsServiceIp": network.dns_service_ip,
        },
        "pools": properties.agent_pool_profiles.into_iter().map(pool).collect::<Value>(),
    });
    serde_json::to_writer(io::stdout().lock(), &read)
}

fn pool(profile: ManagedClusterAgentPoolProfile) -> Value {
    let pool = profile.managed_cluster_agent_pool_profile_properties;
    json!({
        "name": profile.name,
        "mode": pool.mode,
        "vmSize": pool.vm_size,
        "nodeCount": pool.count,
        "autoScalingEnabled": pool.enable_auto_scaling,
        "minCount": pool.min_count,
        "maxCount": pool.max_count,
        "orchestratorVersion": pool.current_orchestrator_version.or(pool.orchestrator_version),
        "osType": pool.os_type,
        "osSku": pool.os_sku,
        "osDiskSizeGb": pool.os_disk_size_gb,
        "osDiskType": pool.os_disk_type,
        "maxPods": pool.max_pods,
        "zones": pool.availability_zones,
        "vnetSubnetId": pool.vnet_subnet_id,
        "priority": pool.scale_set_priority,
        "evictionPolicy": pool.scale_set_eviction_policy,
        "spotMaxPrice": pool.spot_max_price,
        "nodeLabels": pool.node_labels,
        "nodeTaints": pool.node_taints,
        "tags": pool.tags,
    })
}
