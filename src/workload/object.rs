//! provider-kubernetes's Objects and ProviderConfig, as they are sent and as they are observed.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Site;
use super::run::{NAMESPACE, Run, RunId};
use crate::api::TextMap;
use crate::cloud::NOT_FOUND;
use crate::record::object_name;
use crate::wire;

pub const KEY_PREFIX: &str = "workload.";
pub const CONFIG_KEY: &str = "workload.config";
pub const NAMESPACE_KEY: &str = "workload.namespace";

const MARK_ANNOTATION: &str = "compute.fn.crossplane.io/task";
/// The provider writes this before it creates something, and not when it finds it there.
const CREATION_ANNOTATION: &str = "crossplane.io/external-create-pending";
/// No object has this UID, so the garbage collector deletes whatever names it as its owner.
const NOBODY: &str = "00000000-0000-0000-0000-000000000000";

pub struct Composed {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub annotations: TextMap,
    pub spec: Value,
}

/// What an Object remembers. It is part of the stored format.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mark {
    /// `None` for what all runs share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    /// When it was first sent, or dismissed.
    pub since: Timestamp,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dismissed: bool,
}

impl Mark {
    pub fn shared(site: &Site) -> Self {
        Self {
            run: None,
            since: site.now,
            dismissed: false,
        }
    }

    fn annotations(&self) -> TextMap {
        TextMap::from([(MARK_ANNOTATION.into(), json!(self).to_string())])
    }
}

pub struct Seen {
    pub mark: Mark,
    resource: Value,
}

impl Seen {
    /// `None` unless it is ours.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let resource: Value = wire::read(bytes).ok()?;
        let mark = resource["metadata"]["annotations"][MARK_ANNOTATION].as_str()?;
        let mark = serde_json::from_str(mark).ok()?;
        Some(Self { mark, resource })
    }

    /// What the provider last saw in the workload cluster, or null.
    pub fn shown(&self) -> &Value {
        &self.resource["status"]["atProvider"]["manifest"]
    }

    /// Why the provider's last attempt failed.
    pub fn error(&self) -> Option<&str> {
        let conditions = self.resource["status"]["conditions"].as_array()?;
        let synced = conditions.iter().find(|it| it["type"] == "Synced")?;
        let message = synced["message"].as_str().or(synced["reason"].as_str());
        (synced["status"] == "False").then(|| message.unwrap_or_default())
    }

    pub fn belongs_to(&self, run: &Run) -> bool {
        self.mark.run.as_ref() == Some(&run.id)
    }

    /// A Job that the provider found, rather than made, may hold the result of an earlier run.
    pub fn is_live(&self) -> bool {
        let is_found = self.shown()["kind"] == "Job" && !self.was_attempted();
        !self.mark.dismissed && !is_found
    }

    pub fn is_in_place(&self) -> bool {
        self.is_live() && self.is_made() && !self.is_ownerless()
    }

    pub fn has_succeeded(&self) -> bool {
        self.is_in_place() && self.shown()["status"]["succeeded"].as_u64() > Some(0)
    }

    /// Whether leaving it out of the response leaves nothing behind.
    pub fn is_cleared_away(&self) -> bool {
        let is_absent =
            !self.was_attempted() || self.error().is_some_and(|it| it.contains(NOT_FOUND));
        self.mark.dismissed && (self.is_ownerless() || !self.is_made() && is_absent)
    }

    pub fn held(&self, site: &Site) -> Composed {
        new(site, self.mark.clone(), self.manifest())
    }

    pub fn dismissed(&self, site: &Site) -> Composed {
        let mut mark = self.mark.clone();
        if !mark.dismissed {
            (mark.dismissed, mark.since) = (true, site.now);
        }
        let owner =
            json!({"apiVersion": "v1", "kind": "Namespace", "name": NAMESPACE, "uid": NOBODY});
        let mut manifest = self.manifest().clone();
        // An update makes again what has gone in the meantime, and that must not start a pod.
        if manifest["kind"] == "Job" {
            json_patch::merge(&mut manifest, &json!({"spec": {"suspend": true}}));
        }
        json_patch::merge(
            &mut manifest,
            &json!({"metadata": {"ownerReferences": [owner]}}),
        );
        let policies = if self.is_made() {
            &["Observe", "Update"][..]
        } else {
            &["Observe"]
        };
        object(site, &mark, &manifest, policies)
    }

    fn manifest(&self) -> &Value {
        &self.resource["spec"]["forProvider"]["manifest"]
    }

    fn is_made(&self) -> bool {
        self.shown()["metadata"].is_object()
    }

    fn is_ownerless(&self) -> bool {
        self.shown()["metadata"]["ownerReferences"][0]["uid"] == NOBODY
    }

    fn was_attempted(&self) -> bool {
        self.resource["metadata"]["annotations"][CREATION_ANNOTATION].is_string()
    }
}

pub fn new(site: &Site, mark: Mark, manifest: &Value) -> Composed {
    object(site, &mark, manifest, &["Observe", "Create", "Update"])
}

fn object(site: &Site, mark: &Mark, manifest: &Value, policies: &[&str]) -> Composed {
    let name = object_name(site.owner, CONFIG_KEY);
    let (api_version, config) = match site.namespace {
        Some(_) => (
            "kubernetes.m.crossplane.io/v1alpha1",
            json!({"kind": "ProviderConfig", "name": name}),
        ),
        None => ("kubernetes.crossplane.io/v1alpha2", json!({"name": name})),
    };
    Composed {
        api_version,
        kind: "Object",
        annotations: mark.annotations(),
        spec: json!({
            "forProvider": {"manifest": manifest},
            "managementPolicies": policies,
            "providerConfigRef": config,
            // Nothing here has a Ready condition, and the provider reads what is not Ready every
            // 30 seconds instead of every 10 minutes.
            "readiness": {"policy": "DeriveFromObject"},
        }),
    }
}

/// It stays as it is while the Input cannot say what it should be, since clearing away needs it too.
pub fn config(site: &Site, seen: Option<&Seen>) -> Composed {
    let spec = match seen.filter(|_| site.access().is_none() || !site.input_is_sound) {
        Some(seen) => seen.resource["spec"].clone(),
        None => {
            let secret = json!({
                "namespace": site.namespace.unwrap_or(site.input.secret_namespace()),
                "name": object_name(site.owner, site.rules.kubeconfig_from),
                "key": "kubeconfig",
            });
            let mut spec = json!({"credentials": {"source": "Secret", "secretRef": secret}});
            let identity = site.access().and_then(|access| access.identity.as_ref());
            // A merge patch leaves out the nulls.
            json_patch::merge(&mut spec, &json!({"identity": identity}));
            spec
        }
    };
    let mark = seen.map_or(Mark::shared(site), |seen| seen.mark.clone());
    Composed {
        api_version: match site.namespace {
            Some(_) => "kubernetes.m.crossplane.io/v1alpha1",
            None => "kubernetes.crossplane.io/v1alpha1",
        },
        kind: "ProviderConfig",
        annotations: mark.annotations(),
        spec,
    }
}

/// If `resource` is an Object, makes it show that its work went well at once, and says so.
pub fn play_ideal_provider(resource: &mut Value) -> bool {
    let mut shown = resource["spec"]["forProvider"]["manifest"].clone();
    if !shown.is_object() {
        return false;
    }
    shown["status"] = json!({"succeeded": 1, "numberReady": u32::MAX});
    resource["status"] = json!({"atProvider": {"manifest": shown}});
    json_patch::merge(
        resource,
        &json!({"metadata": {"annotations": {CREATION_ANNOTATION: ""}}}),
    );
    true
}
