//! Edits that the provider does not carry out as one would expect. Ordinary costs are in `kinds.rs`.

use serde_json::{Value, json};

use super::machine::{Gpu, Machine};
use crate::api::POOL_LABEL;
use crate::cloud::Impact;
use crate::cloud::reset_when_unset;
use crate::settings::{Object, covers, differing, get, set};
use crate::state::Record;

const RANGES: &str = "apiServerAccessProfile.authorizedIpRanges";

/// The provider never sends an empty list of ranges (`expandKubernetesClusterAPIAccessProfile`), and
/// Azure keeps those that a request leaves out.
pub fn carry_over(record: &Record, desired: &mut Object) {
    reset_when_unset(&record.spec.settings, desired, RANGES, json!(["0.0.0.0/0"]));
    // A running pool is not replaced for a default.
    if has_wrong_driver(record) && desired.get("vmSize") == record.spec.settings.get("vmSize") {
        desired.insert("gpuDriver".into(), "Install".into());
    }
    spare_a_tuned_default_pool(record, desired);
}

/// With any update of the default pool the provider sends its tuning again, and what was unset as false
/// (`ExpandDefaultNodePool`). That is a change to a pool that it did not make, so ours waits for another label.
fn spare_a_tuned_default_pool(record: &Record, desired: &mut Object) {
    let recorded = &record.spec.settings;
    let is_tuned = recorded.contains_key("kubeletConfig") || recorded.contains_key("linuxOsConfig");
    if !is_tuned || record.pool().is_none_or(|pool| !pool.is_default) {
        return;
    }
    let mut labels = differing(recorded, desired);
    labels.retain(|path| covers("nodeLabels", path));
    if let [path] = &labels[..]
        && *path == ["nodeLabels", POOL_LABEL]
    {
        set(desired, path, get(recorded, path));
    }
}

/// Format 1 asked for NVIDIA's driver on every GPU.
pub fn has_wrong_driver(record: &Record) -> bool {
    let text = |key| record.spec.settings.get(key).and_then(Value::as_str);
    text("gpuDriver") == Some("Install")
        && text("vmSize").and_then(|it| Machine::of(it)?.gpu()) == Some(Gpu::Amd)
}

/// Azure migrates a running cluster's network in these directions only, and renews every node for
/// it (the cluster resource's `CustomizeDiff`).
pub fn impact_by_value(path: &[String], old: &Value, new: &Value) -> Option<Impact> {
    let [block, field] = path else { return None };
    let is_migration = matches!(
        (field.as_str(), old.as_str()?, new.as_str()?),
        ("networkPlugin", "kubenet", "azure")
            | ("networkPluginMode", "", "overlay")
            | ("networkDataPlane", "azure", "cilium")
            | ("networkPolicy", "azure" | "calico", "cilium")
    );
    (block == "networkProfile" && is_migration).then_some(Impact::Rolling)
}
