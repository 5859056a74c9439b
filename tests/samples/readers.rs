//! A second reading of each sample, in the provider's fields, which owes nothing to `import`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use simulator::model::json::{Json, empty};

use crate::support::root;
use simulator::claim::{Vendor, patch};

pub struct Reading {
    pub name: String,
    pub cluster: Value,
    pub pools: Vec<(String, Value)>,
}

pub fn read(vendor: Vendor, files: &[Value], choice: &str) -> Reading {
    let (cluster, pools) = match vendor {
        _ if files[0].has("planned_values") => terraform(files[0].at("planned_values.root_module")),
        Vendor::Aks => arm(&files[0]),
        Vendor::Gke => {
            let is_chosen = |it: &&Value| choice.split('/').next() == it["location"].as_str();
            gcloud(
                files[0]
                    .list("clusters")
                    .iter()
                    .find(is_chosen)
                    .unwrap_or(&files[0]),
            )
        }
        Vendor::Eks => aws(&files[0]["cluster"], &files[1]["nodegroup"]),
    };
    let (name, cluster) = named(cluster);
    let pools = pools.into_iter().map(named).collect();
    Reading {
        name,
        cluster,
        pools,
    }
}

/// Takes the name out, and the nulls.
fn named(read: Value) -> (String, Value) {
    let mut fields = empty();
    patch(&mut fields, &read);
    fields.remove("name");
    (read.text("name").into(), fields)
}

fn arm(description: &Value) -> (Value, Vec<Value>) {
    let mut reader = Command::new(env!("CARGO"));
    reader
        .args(["run", "--quiet", "--locked"])
        .current_dir(root().join("tests/samples/arm-reader"));
    reader.env(
        "CARGO_TARGET_DIR",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("arm-reader"),
    );
    let mut reader = reader
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    // The provider reads an id in any letter case, and shows it in this one.
    let description = description
        .to_string()
        .replace("/resourcegroups/", "/resourceGroups/");
    write!(reader.stdin.take().unwrap(), "{description}").unwrap();
    let mut cluster: Value =
        serde_json::from_slice(&reader.wait_with_output().unwrap().stdout).unwrap();

    // The provider takes the first System pool for the default one.
    let mut pools = cluster["pools"].take().as_array().unwrap().clone();
    let mut default = pools.remove(pools.iter().position(|it| it["mode"] == "System").unwrap());
    default.remove("mode");
    default.remove("osType");
    cluster["defaultNodePool"] = default;
    for block in ["kubeletIdentity", "servicePrincipal", "windowsProfile"] {
        if cluster[block]
            .as_object()
            .unwrap()
            .values()
            .all(Value::is_null)
        {
            cluster.remove(block);
        }
    }
    (cluster, pools)
}

fn gcloud(cluster: &Value) -> (Value, Vec<Value>) {
    let pool = |pool: &Value| {
        let (config, scaling) = (&pool["config"], &pool["autoscaling"]);
        let bounds = json!({"minNodeCount": scaling["minNodeCount"], "maxNodeCount": scaling["maxNodeCount"]});
        let mut taints = config.list("taints").to_vec();
        let mut labels = config.map("labels");
        // GKE adds those with a prefix by itself, and so does the model.
        taints.retain(|taint| !taint.text("key").contains('/'));
        labels.retain(|key, _| !key.contains('/'));
        json!({
            "name": pool["name"],
            "version": pool["version"],
            "nodeCount": pool["initialNodeCount"],
            "nodeLocations": pool["locations"],
            "maxPodsPerNode": pool.text("maxPodsConstraint.maxPodsPerNode").parse::<u32>().ok(),
            "autoscaling": scaling.flag("enabled").then_some(bounds),
            "upgradeSettings": {"maxSurge": pool.at("upgradeSettings.maxSurge"), "maxUnavailable": pool.number("upgradeSettings.maxUnavailable")},
            "nodeConfig": {
                "machineType": config["machineType"], "imageType": config["imageType"],
                "diskSizeGb": config["diskSizeGb"], "diskType": config["diskType"],
                "serviceAccount": config["serviceAccount"], "oauthScopes": config["oauthScopes"],
                "labels": labels, "metadata": config["metadata"], "tags": config["tags"],
                "taint": taints, "spot": config["spot"], "preemptible": config["preemptible"],
                "workloadMetadataConfig": {"mode": config.at("workloadMetadataConfig.mode")},
                "linuxNodeConfig": {"sysctls": config.at("linuxNodeConfig.sysctls")},
                "kubeletConfig": {
                    "cpuManagerPolicy": config.at("kubeletConfig.cpuManagerPolicy"),
                    "cpuCfsQuota": config.at("kubeletConfig.cpuCfsQuota"),
                    "podPidsLimit": config.text("kubeletConfig.podPidsLimit").parse::<u32>().ok(),
                },
            },
        })
    };
    let private = &cluster["privateClusterConfig"];
    let read = json!({
        "name": cluster["name"],
        "project": cluster.text("selfLink").split('/').nth(5),
        "location": cluster["location"],
        "minMasterVersion": cluster["currentMasterVersion"],
        "network": cluster.at("networkConfig.network"),
        "subnetwork": cluster.at("networkConfig.subnetwork"),
        "releaseChannel": {"channel": cluster.at("releaseChannel.channel").as_str().unwrap_or("UNSPECIFIED")},
        "workloadIdentityConfig": {"workloadPool": cluster.at("workloadIdentityConfig.workloadPool")},
        "ipAllocationPolicy": {
            "clusterIpv4CidrBlock": cluster["clusterIpv4Cidr"], "servicesIpv4CidrBlock": cluster["servicesIpv4Cidr"],
            "clusterSecondaryRangeName": cluster.at("ipAllocationPolicy.clusterSecondaryRangeName"),
            "servicesSecondaryRangeName": cluster.at("ipAllocationPolicy.servicesSecondaryRangeName"),
        },
        "loggingConfig": {"enableComponents": cluster.at("loggingConfig.componentConfig.enableComponents")},
        "privateClusterConfig": {
            "enablePrivateNodes": private.flag("enablePrivateNodes"),
            "enablePrivateEndpoint": private.flag("enablePrivateEndpoint"),
        },
        // The model then makes no pool of its own.
        "initialNodeCount": 1, "removeDefaultNodePool": true,
    });
    (read, cluster.list("nodePools").iter().map(pool).collect())
}

fn aws(cluster: &Value, group: &Value) -> (Value, Vec<Value>) {
    let mut read = json!({"region": cluster.text("arn").split(':').nth(3), "vpcConfig": cluster["resourcesVpcConfig"]});
    read.remove("vpcConfig.vpcId");
    read.remove("vpcConfig.clusterSecurityGroupId");
    for field in [
        "name",
        "version",
        "roleArn",
        "kubernetesNetworkConfig",
        "accessConfig",
    ] {
        read[field] = cluster[field].clone();
    }
    let mut logs = cluster.list("logging.clusterLogging").iter();
    read["enabledClusterLogTypes"] =
        json!(logs.find(|it| it.flag("enabled")).map(|it| &it["types"]));
    let mut pool = json!({"name": group["nodegroupName"], "subnetIds": group["subnets"], "nodeRoleArn": group["nodeRole"]});
    for field in
        "version instanceTypes capacityType amiType diskSize scalingConfig updateConfig labels tags"
            .split(' ')
    {
        pool[field] = group[field].clone();
    }
    pool["taint"] = group["taints"].clone();
    (read, vec![pool])
}

/// The provider's fields are Terraform's own, in camel case.
fn terraform(module: &Value) -> (Value, Vec<Value>) {
    let modules = module.list("child_modules").iter().chain([module]);
    let resources: Vec<_> = modules.flat_map(|it| it.list("resources")).collect();
    let find = |ends: &[&str]| {
        let is_it = |it: &&&Value| ends.iter().any(|end| it.text("type").ends_with(end));
        camel_case(&resources.iter().find(is_it).unwrap()["values"])
    };
    let (mut cluster, mut pool) = (find(&["_cluster"]), find(&["_node_pool", "_node_group"]));
    if pool.has("nodeGroupName") {
        // A plan has the region in its provider's block, and no id for the template yet.
        cluster["region"] = json!("eu-west-1");
        pool["name"] = pool["nodeGroupName"].take();
        pool.remove("launchTemplate");
    }
    (cluster, vec![pool])
}

fn camel_case(value: &Value) -> Value {
    let spell = |key: &String| {
        let mut words = key.split('_');
        let first = words.next().unwrap().to_owned();
        words.fold(first, |all, word| {
            all + &word[..1].to_uppercase() + &word[1..]
        })
    };
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, it)| (spell(key), camel_case(it)))
            .collect(),
        Value::Array(blocks) if blocks.first().is_none_or(Value::is_object) => {
            blocks.first().map_or(Value::Null, camel_case)
        }
        other => other.clone(),
    }
}
