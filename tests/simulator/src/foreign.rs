//! Clusters that another tool made, and what adoption may do to them.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::claim::Vendor::{Aks, Eks, Gke};
use crate::claim::{POOL_LABEL, Vendor, patch};
use crate::model::json::{Json, is_zero};
use crate::model::{Action, Role};
use crate::world::World;

const ROLE: &str = "arn:aws:iam::111122223333:role/legacy";

/// The provider's fields of the cluster `legacy`. No claim here names more than its place.
pub fn legacy_cluster(vendor: Vendor) -> Value {
    let location = vendor.locations()[0];
    match vendor {
        Aks => json!({
            "location": location, "resourceGroupName": "old", "dnsPrefix": "legacy-dns", "kubernetesVersion": "1.31.4",
            "servicePrincipal": {"clientId": "app"}, "skuTier": "Standard", "azurePolicyEnabled": true,
            "monitorMetrics": {"labelsAllowed": ""}, "tags": {"owner": "ops"},
            "networkProfile": {"networkPlugin": "kubenet", "podCidr": "10.244.0.0/16"},
            "defaultNodePool": {"name": "sys", "vmSize": vendor.machine_types()[0], "nodeCount": 6, "fipsEnabled": true},
        }),
        Gke => json!({
            "location": location, "minMasterVersion": "1.31.4", "initialNodeCount": 3, "removeDefaultNodePool": true,
            "network": "hub", "releaseChannel": {"channel": "STABLE"}, "resourceLabels": {"owner": "ops"},
            "addonsConfig": {"dnsCacheConfig": {"enabled": true}}, "deletionProtection": false,
        }),
        Eks => json!({
            "region": location, "version": "1.31", "roleArn": ROLE, "enabledClusterLogTypes": ["audit"],
            "vpcConfig": {"subnetIds": ["subnet-0b", "subnet-0a"], "endpointPrivateAccess": true}, "tags": {"owner": "ops"},
        }),
    }
}

/// A pool of six small nodes, with settings that no claim here names.
pub fn legacy_pool(vendor: Vendor, bounds: Option<(u64, u64)>) -> Value {
    let (small, (min, max)) = (vendor.machine_types()[0], bounds.unwrap_or((6, 6)));
    match vendor {
        Aks => json!({
            "vmSize": small, "nodeCount": 6, "orchestratorVersion": "1.31.2", "osDiskSizeGb": 77,
            "upgradeSettings": {"maxUnavailable": "2"}, "kubeletConfig": {"podMaxPid": 500}, "tags": {"empty": ""},
            "autoScalingEnabled": bounds.map(|_| true), "minCount": bounds.map(|_| min), "maxCount": bounds.map(|_| max),
        }),
        Gke => json!({
            "nodeCount": 2, "version": "1.31.2",
            "autoscaling": bounds.map(|_| json!({"minNodeCount": min / 3, "maxNodeCount": max / 3, "locationPolicy": "ANY"})),
            "nodeConfig": {
                "machineType": small, "diskSizeGb": 77, "preemptible": true, "tags": ["b", "a"],
                "resourceLabels": {"empty": ""},
            },
        }),
        Eks => json!({
            "instanceTypes": [small], "nodeRoleArn": ROLE, "subnetIds": ["subnet-0c"], "diskSize": 77,
            "amiType": "BOTTLEROCKET_x86_64", "remoteAccess": {"ec2SshKey": "ops"}, "tags": {"empty": ""},
            "updateConfig": {"maxUnavailablePercentage": 50},
            "scalingConfig": {"minSize": min, "maxSize": max, "desiredSize": 6},
        }),
    }
}

impl World {
    /// Puts a cluster in the cloud, and returns its id. `fields` are the provider's.
    pub fn seed_cluster(&mut self, vendor: Vendor, name: &str, fields: Value) -> String {
        self.seed(vendor, Role::Cluster, name, fields)
    }

    pub fn seed_pool(
        &mut self,
        vendor: Vendor,
        cluster: &str,
        name: &str,
        mut fields: Value,
    ) -> String {
        let parent = &self.provider.cloud.objects[cluster];
        match vendor {
            Vendor::Aks => fields.put("kubernetesClusterId", cluster),
            Vendor::Gke => fields.put("cluster", cluster),
            Vendor::Eks => {
                fields.put("clusterName", parent.at.name.as_str());
                fields.put("region", parent.state.fields.text("region"));
            }
        }
        self.seed(vendor, Role::Pool, name, fields)
    }

    fn seed(&mut self, vendor: Vendor, role: Role, name: &str, fields: Value) -> String {
        let (group, kind) = match (vendor, role) {
            (Vendor::Aks, Role::Cluster) => ("containerservice", "KubernetesCluster"),
            (Vendor::Aks, _) => ("containerservice", "KubernetesClusterNodePool"),
            (Vendor::Gke, Role::Cluster) => ("container", "Cluster"),
            (Vendor::Gke, _) => ("container", "NodePool"),
            (Vendor::Eks, Role::Cluster) => ("eks", "Cluster"),
            (Vendor::Eks, _) => ("eks", "NodeGroup"),
        };
        let mut resource = json!({"apiVersion": group, "kind": kind, "metadata": {"name": name}});
        patch(&mut resource, &json!({"spec": {"forProvider": fields}}));
        let seeded = self.provider.seed(&resource);
        seeded.unwrap_or_else(|refusal| panic!("the cloud refuses {name}: {refusal:?}"));
        let id = self.provider.locate(&resource).unwrap();
        // A provider that has only read a cluster knows nothing of how it was made.
        let object = self.provider.cloud.objects.get_mut(&id).unwrap();
        object.state.fields.remove("removeDefaultNodePool");
        object.state.fields.remove("minMasterVersion");
        self.foreign.push(id.clone());
        id
    }

    /// Every cluster and pool, with all its settings, versions and nodes, but without the pool
    /// label and the provider's own tags. A takeover must leave this as it is.
    pub fn inventory(&self) -> BTreeMap<String, Value> {
        let cloud = &self.provider.cloud;
        let objects = cloud.all(Role::Cluster).chain(cloud.all(Role::Pool));
        let describe = |object: &crate::model::Object| {
            assert_ne!(object.action(), Some(Action::Delete), "{}", object.at.id);
            let state = &object.state;
            let mut fields = state.fields.clone();
            normalise(&mut fields);
            fields.remove("releaseVersion");
            let pool = object.kind.pool(cloud, &object.at.name, state);
            let entry = json!({
                "fields": fields,
                "versions": [state.version.to_string(), state.node_version.to_string()],
                "nodes": state.nodes,
                "bounds": pool.and_then(|pool| pool.bounds),
            });
            (object.at.id.clone(), entry)
        };
        objects.map(describe).collect()
    }
}

/// A list's order means nothing, and neither does an unset value's spelling.
fn normalise(value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|key, value| {
            let is_emptied = !is_zero(value) && {
                normalise(value);
                is_zero(value)
            };
            let is_unset = is_emptied || is_zero(value) && *value != "";
            key != POOL_LABEL && !key.starts_with("crossplane-") && !is_unset
        }),
        Value::Array(items) => {
            items.iter_mut().for_each(normalise);
            items.sort_by_key(Value::to_string);
        }
        Value::Number(number) => *value = number.as_f64().into(),
        _ => {}
    }
}
