//! The provider's part: whatever is sent happens at once, and nothing fails.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::clouds::Ideal;
use super::crossplane::AtRest;
use super::paths::nest;
use super::{DryRun, EPOCH, items, text};
use crate::api::Version;
use crate::cloud::{self, Cloud};
use crate::reconcile::Reconciled;
use crate::settings::FieldPath;
use crate::settings::{DottedPath, Object, covers};
use crate::state::{self, Access, CLUSTER_KEY, Phase, REREAD_PREFIX, Record};
use crate::{wire, workload};

/// Its CA is an empty certificate.
const KUBECONFIG: &[u8] = b"# The provider writes the real kubeconfig.
clusters:
- cluster:
    certificate-authority-data: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCi0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
";

impl DryRun {
    /// Writes a pass's resources and reconciles each. Says whether anything changed.
    pub(super) fn apply(&mut self, pass: &Reconciled) -> Result<bool> {
        let (Some(cloud), Some(desired)) = (
            cloud::named(text(&self.input["provider"])),
            &pass.response.desired,
        ) else {
            return Ok(false);
        };
        let counts = (self.resources.len(), self.others.len());
        self.resources
            .retain(|key, _| desired.resources.contains_key(key));
        // A second reading follows the first, whatever is sent for it.
        self.at_rest.retain(|key, known| {
            desired
                .resources
                .get(key)
                .is_some_and(|it| it.resource == known.desired)
                && !key.starts_with(REREAD_PREFIX)
        });
        // Deletions under way end too.
        self.others.retain(|other| other["kind"] == self.xr["kind"]);
        let mut has_changed = counts != (self.resources.len(), self.others.len());

        let offered = self.versions_named();
        let others = desired
            .resources
            .iter()
            .filter(|(key, _)| *key != CLUSTER_KEY);
        for (key, sent) in desired
            .resources
            .get_key_value(CLUSTER_KEY)
            .into_iter()
            .chain(others)
        {
            if self.at_rest.contains_key(key) {
                continue;
            }
            let mut resource = self.compose(key, &sent.resource)?;
            self.play(cloud, key, &mut resource, &offered);
            if self.resources.get(key) == Some(&resource) {
                let known = AtRest {
                    desired: sent.resource.clone(),
                    observed: wire::write(&resource)?,
                };
                self.at_rest.insert(key.clone(), known);
            } else {
                self.resources.insert(key.clone(), resource);
                has_changed = true;
            }
        }
        Ok(has_changed)
    }

    /// Gives a resource the status that its provider would.
    fn play(&mut self, cloud: &dyn Cloud, key: &str, resource: &mut Value, offered: &[Version]) {
        let before = self.resources.get(key);
        if let Some(before) = before.filter(|it| it["metadata"]["deletionTimestamp"].is_null()) {
            let kept =
                json!({"metadata": {"uid": before["metadata"]["uid"]}, "status": before["status"]});
            json_patch::merge(resource, &kept);
        }
        let is_paused = resource["metadata"]["annotations"]["crossplane.io/paused"] == "true";
        if is_paused
            || resource["spec"]["forProvider"].is_null()
            || workload::play_ideal_provider(resource)
        {
            return;
        }
        // An ideal cloud leaves nothing over, so a second reading is the same as the first.
        if let Some((_, watched)) =
            (key.strip_prefix(REREAD_PREFIX)).and_then(|it| it.split_once('-'))
        {
            let first = self
                .resources
                .get(watched)
                .map_or(&Value::Null, |it| &it["status"]);
            resource["status"] = if first["atProvider"]["id"].is_null() {
                not_found()
            } else {
                first.clone()
            };
            return;
        }
        let annotation = text(&resource["metadata"]["annotations"][state::RECORD_ANNOTATION]);
        let record: Record = state::decode(annotation).unwrap_or_default();
        if record.phase == Phase::Stopped || self.is_looked_for_in_vain(key, &record, resource) {
            json_patch::merge(&mut resource["status"], &not_found());
            return;
        }
        let cluster =
            (self.resources.get(CLUSTER_KEY)).and_then(|it| it["status"]["atProvider"].as_object());
        let at_provider = reconcile(
            cloud,
            resource,
            &record,
            cluster.unwrap_or(&Object::new()),
            offered,
        );
        if key == cloud.rules().kubeconfig_from {
            let details = BTreeMap::from([("kubeconfig".into(), KUBECONFIG.into())]);
            self.connection_details.insert(key.into(), details);
        }
        let condition = |kind, reason| json!({"type": kind, "status": "True", "reason": reason, "lastTransitionTime": EPOCH});
        resource["status"] = json!({
            "atProvider": at_provider,
            "conditions": [condition("Ready", "Available"), condition("Synced", "ReconcileSuccess")],
        });
    }

    /// Unless it has been seen, a dependent resource is taken to be there only if its cluster is watched too.
    fn is_looked_for_in_vain(&self, key: &str, record: &Record, resource: &Value) -> bool {
        let status = &resource["status"];
        let is_missing = || {
            let cluster = self.resources.get(CLUSTER_KEY);
            cluster.is_some_and(|it| it["spec"]["managementPolicies"] != json!(["Observe"]))
                || items(&status["conditions"])
                    .any(|it| text(&it["message"]).contains(cloud::upjet::NOT_FOUND))
        };
        record.is_observe_only()
            && key != CLUSTER_KEY
            && record.pool().is_none()
            && status["atProvider"]["id"].is_null()
            && is_missing()
    }

    fn versions_named(&self) -> Vec<Version> {
        let paths = self.paths();
        let specs = [paths.spec(&self.xr), &self.input["defaults"]];
        let pools = specs
            .iter()
            .flat_map(|spec| items(&spec["nodePools"]).chain([&spec["nodePoolDefaults"]]));
        (pools.filter_map(|pool| text(&pool["version"]).parse().ok())).collect()
    }
}

fn not_found() -> Value {
    json!({"conditions": [{"type": "Synced", "status": "False", "message": cloud::upjet::NOT_FOUND}]})
}

/// The resource's next `atProvider`.
fn reconcile(
    cloud: &dyn Cloud,
    resource: &Value,
    record: &Record,
    cluster: &Object,
    offered: &[Version],
) -> Object {
    let (metadata, spec) = (&resource["metadata"], &resource["spec"]);
    let mut at_provider = resource["status"]["atProvider"].clone();
    if at_provider["id"].is_null() {
        at_provider = spec["initProvider"].clone();
    } else if record.spec.access == Access::Observe {
        return serde_json::from_value(at_provider).unwrap_or_default();
    }
    let pool = &cloud.rules().pool;
    for path in pending(cloud, record) {
        if pool.upgrades_too.is_some_and(|it| covers(it, &path)) {
            at_provider[pool.version_path] = Value::Null;
        }
        if path.iter().fold(&at_provider, |value, key| &value[key]) != &Value::Null {
            json_patch::merge(&mut at_provider, &nest(&path, Value::Null));
        }
    }
    json_patch::merge(&mut at_provider, &spec["forProvider"]);
    drop_secret_references(&mut at_provider);

    let name = metadata["annotations"].get("crossplane.io/external-name");
    let mut ideal = Ideal {
        kind: text(&resource["kind"]),
        name: text(name.unwrap_or(&metadata["name"])),
        at_provider: serde_json::from_value(at_provider).unwrap_or_default(),
        existing: record.identity().and_then(|it| it.existing.as_deref()),
        cluster,
        offered,
    };
    // What is to be adopted is taken to run the version that the claim names.
    let kind = cloud
        .rules()
        .kind_of(text(&resource["apiVersion"]), ideal.kind);
    if let (Access::Observe, Some(kind), Some(version)) =
        (record.spec.access, kind, &record.claim.version)
    {
        ideal
            .at_provider
            .put(kind.version_path, version.to_string());
    }
    ideal.complete(cloud.rules().provider);
    ideal.at_provider
}

/// The fields that the function waits to see changed, or gone.
fn pending(cloud: &dyn Cloud, record: &Record) -> Vec<FieldPath> {
    let mut paths = record.update.pending.clone();
    if let Some(((key, _), pool)) = cloud
        .rules()
        .default_pool
        .as_ref()
        .zip(record.default_pool())
    {
        let within = |path: FieldPath| [vec![key.to_string()], path].concat();
        paths.extend(pool.update.pending.iter().cloned().map(within));
    }
    paths
}

fn drop_secret_references(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|name, _| !name.ends_with("SecretRef"));
        fields.values_mut().for_each(drop_secret_references);
    }
}
