//! What the model must know about one kind of cloud object.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cloud::{Cloud, Object};
use super::schema::{Diff, Schema};
use super::version::Version;
use super::{aks, eks, gke};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Cluster,
    Pool,
    Addon,
    Support,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// The request is wrong, and will be wrong on every retry.
    Invalid(String),
    /// Another operation is in the way.
    Busy(String),
    /// The same, but the provider waits without a word.
    Queued,
}

/// Refuses with `message` unless the rule `holds`.
pub fn require(holds: bool, message: &str) -> Result<(), Refusal> {
    match holds {
        true => Ok(()),
        false => Err(Refusal::Invalid(message.into())),
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Address {
    pub id: String,
    pub name: String,
    /// The object that this one lives in and is deleted with.
    pub parent: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The configurable fields, spelled as in `forProvider`.
    pub fields: Value,
    /// A cluster's control plane.
    pub version: Version,
    /// The nodes of a pool, or of the pool inside an AKS cluster.
    pub node_version: Version,
    pub nodes: u64,
    /// How many versions a launch template has.
    pub revisions: u64,
}

pub struct Update {
    pub state: State,
    /// Whether running nodes are replaced.
    pub rolls: bool,
}

/// A node pool in terms that hold for every cloud.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pool {
    pub name: String,
    pub version: Version,
    pub nodes: u64,
    pub bounds: Option<(u64, u64)>,
    pub machine_type: String,
    pub disk_size_gb: u64,
    pub max_pods: u64,
    pub spot: bool,
    /// Only AKS knows a pool's mode.
    pub system: Option<bool>,
    pub zones: Vec<String>,
    pub labels: BTreeMap<String, String>,
    /// Each as `key=value:Effect`, in Kubernetes' spelling.
    pub taints: Vec<String>,
}

pub trait Kind: Sync {
    fn role(&self) -> Role;
    fn schema(&self) -> &'static Schema;
    fn address(&self, name: &str, parameters: &Value) -> Result<Address, String>;
    fn create(&self, cloud: &Cloud, at: &Address, fields: Value) -> Result<State, Refusal>;
    /// Adds the read-only fields to `atProvider`.
    fn outputs(&self, cloud: &Cloud, object: &Object, shown: &mut Value);

    fn update(&self, _: &Cloud, object: &Object, diff: &Diff) -> Result<Update, Refusal> {
        let fields = diff.fields.clone();
        Ok(Update {
            state: State {
                fields,
                ..object.state
            },
            rolls: false,
        })
    }
    /// Whether a change that would force a replacement only takes up a failed operation again.
    fn resumes(&self, _path: &str, _: &Object, _: &Diff) -> bool {
        false
    }
    /// Whether the provider implements it without Terraform, and so without management policies.
    fn is_native(&self) -> bool {
        false
    }
    /// Whether the provider only notes this difference, and asks nothing of the cloud.
    fn is_only_noted(&self, _: &Diff) -> bool {
        false
    }
    fn may_delete(&self, _: &Cloud, _: &Object) -> Result<(), Refusal> {
        Ok(())
    }
    /// Whether other operations leave room for one on this object.
    fn admit(&self, cloud: &Cloud, at: &Address) -> Result<(), Refusal> {
        match cloud.is_busy(&at.id) {
            true => Err(Refusal::Queued),
            false => Ok(()),
        }
    }
    /// Whether a read shows an update's target from the moment it is accepted.
    fn shows_goals(&self) -> bool {
        false
    }
    /// The external name, where the cloud picks it.
    fn assigned_name(&self, _: &Address) -> Option<String> {
        None
    }
    /// Whether the provider finds the object by its parameters, with no assigned name.
    fn is_found_unnamed(&self) -> bool {
        false
    }
    /// Whether the provider writes tags of its own into the spec.
    fn is_tagged_by_provider(&self) -> bool {
        false
    }
    /// Side effects of a finished creation or update.
    fn finished(&self, _: &mut Cloud, _id: &str, _before: Option<&State>) {}
    fn connection(&self, _: &Cloud, _: &Object) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
    fn pool(&self, _: &Cloud, _name: &str, _: &State) -> Option<Pool> {
        None
    }
    /// Writes into the fields a size or a version that changed behind the provider's back.
    fn show_drift(&self, _: &mut State, _before: &State) {}
}

/// The kind behind a managed resource of either API flavour.
pub fn of(resource: &Value) -> Option<&'static dyn Kind> {
    let group = resource["apiVersion"].as_str()?.split('.').next()?;
    Some(match (group, resource["kind"].as_str()?) {
        ("azure", "ResourceGroup") => &aks::ResourceGroup,
        ("containerservice", "KubernetesCluster") => &aks::Cluster,
        ("containerservice", "KubernetesClusterNodePool") => &aks::NodePool,
        ("container", "Cluster") => &gke::Cluster,
        ("container", "NodePool") => &gke::NodePool,
        ("eks", "Cluster") => &eks::Cluster,
        ("eks", "NodeGroup") => &eks::NodeGroup,
        ("eks", "ClusterAuth") => &eks::ClusterAuth,
        ("eks", "Addon") => &eks::Addon,
        ("iam", "Role") => &eks::IamRole,
        ("ec2", "LaunchTemplate") => &eks::LaunchTemplate,
        _ => return None,
    })
}

/// A cluster's CA, as the clouds spell it: PEM, in base64.
pub fn authority(cluster: &str) -> String {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let body = BASE64_STANDARD.encode(cluster);
    BASE64_STANDARD.encode(format!(
        "-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n"
    ))
}

pub fn kubeconfig(name: &str, server: &str, user: &str) -> String {
    let authority = authority(name);
    format!(
        "apiVersion: v1\nkind: Config\ncurrent-context: {name}\n\
         clusters:\n- name: {name}\n  cluster:\n    server: {server}\n    certificate-authority-data: {authority}\n\
         contexts:\n- name: {name}\n  context: {{cluster: {name}, user: {name}}}\n\
         users:\n- name: {name}\n  user: {user}\n"
    )
}

/// Google's and Amazon's taint blocks as `key=value:Effect`.
pub fn spell_taints(taints: &[Value]) -> Result<Vec<String>, Refusal> {
    use super::json::Json;
    let spell = |taint: &Value| {
        let effect = match taint.text("effect") {
            "NO_SCHEDULE" => "NoSchedule",
            "PREFER_NO_SCHEDULE" => "PreferNoSchedule",
            "NO_EXECUTE" => "NoExecute",
            other => return Err(Refusal::Invalid(format!("invalid taint effect {other:?}"))),
        };
        let (key, value) = (taint.text("key"), taint.text("value"));
        Ok(format!("{key}={value}:{effect}"))
    };
    taints.iter().map(spell).collect()
}
