//! From ARM's, `az`'s and azurerm's descriptions to a claim.

mod cluster;
mod pool;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::cloud::aks::split_id;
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
        table: cluster::TABLE,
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
        table: pool::TABLE,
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

fn address(role: Role, description: &Value) -> Address {
    let id = (description.text_at("kubernetesClusterId")).or(description.text_at("id"));
    let parts = id.as_deref().map(cluster_id).and_then(split_id);
    let group = description.text_at("resourceGroupName");
    Address {
        name: match parts {
            Some((.., name)) => Some(name.into()),
            None => description
                .text_at("name")
                .filter(|_| role == Role::Cluster),
        },
        account: parts.map(|(_, group, _)| group.into()).or(group),
        location: None,
    }
}

fn lift(reading: &mut Reading) -> Result<()> {
    let description = &reading.cluster.description;
    ensure!(
        !description.says("sku.name", "Automatic"),
        "it is an AKS Automatic cluster, whose nodes Azure manages; change its SKU to Base first"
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
    for part in &mut reading.pools {
        pool::lift(part, &reading.cluster);
    }
    // Older versions of azurerm keep "West Europe" as it was typed.
    reading.location = (reading.location.take()).map(|it| it.replace(' ', "").to_lowercase());
    let location = reading.location.as_deref().unwrap_or_default();
    cluster::lift(&mut reading.cluster, &group, location);
    Ok(())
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
        bail!("its description has no System pool; give the output of `az aks show`");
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
