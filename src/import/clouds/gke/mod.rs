//! From the GKE API's, `gcloud`'s and Terraform's descriptions to a claim.

mod cluster;
mod pool;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::import::{Address, Format, Importer, Loose, Reading, Role};
use crate::settings::DottedPath;

pub static IMPORTER: Importer = Importer {
    commands: "`gcloud container clusters describe`",
    wrappers: &["clusters", "nodePools"],
    cluster: Format {
        role: Role::Cluster,
        kind: "Cluster",
        terraform_type: "google_container_cluster",
        name: "name",
        table: cluster::TABLE,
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
        table: pool::TABLE,
        facts: "status statusMessage conditions etag selfLink cluster location zone region project timeouts
            namePrefix networkConfig.createPodRange
            podIpv4CidrSize updateInfo networkConfig.podIpv4RangeUtilization autoscaling.enabled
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

const LIFTS_CPU_LIMITS: &str = "liftsCpuLimits";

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
    // Only from the API does this false mean anything: the provider shows it for "unset" too.
    if description.find("config.kubeletConfig.cpuCfsQuota") == false {
        description[LIFTS_CPU_LIMITS] = true.into();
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
        "it is an Autopilot cluster, whose nodes Google manages; move its workloads to a Standard cluster"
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
    pool::lift_all(reading);

    // Where this function holds upgrades back, the claim had no channel.
    let policy = reading.cluster.settings.get("maintenancePolicy");
    let is_held = policy.is_some_and(|policy| policy.to_string().contains("held-by-crossplane"));
    if !is_held && !reading.cluster.has("releaseChannel.channel", "UNSPECIFIED") {
        reading.lift_channel("releaseChannel.channel");
    }
    cluster::lift(&mut reading.cluster, reading.account.as_deref());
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

/// Whether GKE chose this name for the pods' secondary range, as it does when it is given none.
fn is_made_up_range(name: &str) -> bool {
    let hash = name.rsplit_once("-pods-").map_or("", |it| it.1);
    name.starts_with("gke-") && hash.len() == 8 && hash.bytes().all(|it| it.is_ascii_hexdigit())
}
