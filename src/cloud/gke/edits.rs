//! Edits that the provider does not carry out as one would expect. Ordinary costs are in `kinds.rs`.

use serde_json::{Value, json};

use super::desired::{DAILY_WINDOW, DEFAULT_START};
use super::machine::Machine;
use crate::api::Digest;
use crate::cloud::Impact;
use crate::cloud::reset_when_unset;
use crate::settings::{DottedPath, Object, is_zero};
use crate::state::Record;

const AUTHORIZED_NETWORKS: &str = "masterAuthorizedNetworksConfig";
const AUTHORIZED_RANGES: &str = "masterAuthorizedNetworksConfig.cidrBlocks";
const POOL_TAGS: &str = "nodeConfig.resourceLabels";
const TAGS_DIGEST: &str = "crossplane-tags";
const TAINTS: &str = "nodeConfig.taint";

pub fn carry_over(record: &Record, at_provider: &dyn Fn() -> Object, desired: &mut Object) {
    let recorded = &record.spec.settings;
    reset_when_unset(
        recorded,
        desired,
        "enterpriseConfig.desiredTier",
        "STANDARD",
    );
    keep_a_window(recorded, desired);
    keep_scopes_of_a_blank_account(recorded, desired);
    keep_the_endpoint_open(recorded, desired);
    mark_removed_tags(recorded, desired);
    leave_gkes_gpu_taint(recorded, at_provider, desired);
}

/// Format 1 took an empty `identity.nodes` for an account, and gave the pool an account's scopes.
fn keep_scopes_of_a_blank_account(recorded: &Object, desired: &mut Object) {
    let (account, scopes) = ("nodeConfig.serviceAccount", "nodeConfig.oauthScopes");
    if recorded.at(account).is_some_and(|it| it == "")
        && desired.at(account).is_none()
        && let Some(sent) = recorded.at(scopes)
    {
        desired.put(scopes, sent.clone());
    }
}

/// With no `maintenancePolicy`, the provider sends back the exclusions that the cluster has
/// (`expandMaintenancePolicy`), and then reads the policy as empty.
fn keep_a_window(recorded: &Object, desired: &mut Object) {
    if has_window(recorded) && !has_window(desired) {
        desired.put(DAILY_WINDOW, DEFAULT_START);
    }
}

/// The provider shows no exclusion without a window, and would send it for ever.
pub fn give_exclusions_a_window(overrides: &Object, merged: &mut Object) {
    let exclusions = overrides.at("maintenancePolicy.maintenanceExclusion");
    if exclusions.is_some_and(|it| !is_zero(it)) && !has_window(overrides) && !has_window(merged) {
        merged.put(DAILY_WINDOW, DEFAULT_START);
    }
}

fn has_window(settings: &Object) -> bool {
    (settings.at(DAILY_WINDOW))
        .or(settings.at("maintenancePolicy.recurringWindow"))
        .is_some()
}

/// The provider cannot switch authorized networks off, and with no range they admit nobody.
fn keep_the_endpoint_open(recorded: &Object, desired: &mut Object) {
    let is_private = |settings: &Object| {
        settings.at("privateClusterConfig.enablePrivateEndpoint") == Some(&true.into())
    };
    // A private endpoint needs them on, and an adopted cluster does not get that default.
    let is_needed = !is_private(recorded) || recorded.at(AUTHORIZED_NETWORKS).is_some();
    if is_private(desired) && is_needed && desired.at(AUTHORIZED_NETWORKS).is_none() {
        desired.put(
            AUTHORIZED_NETWORKS,
            json!({"gcpPublicCidrsAccessEnabled": false}),
        );
    }
    let was_restricted = is_private(recorded) || recorded.at(AUTHORIZED_RANGES).is_some();
    if was_restricted && !is_private(desired) && desired.at(AUTHORIZED_RANGES).is_none() {
        desired.put(AUTHORIZED_RANGES, json!([{"cidrBlock": "0.0.0.0/0"}]));
    }
}

/// Removing a tag rolls the nodes, but never shows in `atProvider`, and the provider cannot send an
/// empty set of them (`nodePoolNodeConfigUpdate`). One more tag, a digest of the rest, cures both.
fn mark_removed_tags(recorded: &Object, desired: &mut Object) {
    let Some(Value::Object(before)) = recorded.at(POOL_TAGS) else {
        return;
    };
    let mut tags = (desired.at(POOL_TAGS).and_then(Value::as_object).cloned()).unwrap_or_default();
    tags.remove(TAGS_DIGEST);
    if before.keys().any(|key| !tags.contains_key(key)) {
        tags.insert(TAGS_DIGEST.into(), Digest::of(&tags).short(8).into());
        desired.put(POOL_TAGS, tags);
    }
}

/// A running pool that GKE tainted by itself needs no update for declaring the same.
fn leave_gkes_gpu_taint(recorded: &Object, at_provider: &dyn Fn() -> Object, desired: &mut Object) {
    let gpu_taint = |settings: &Object, path| {
        let mut taints = settings.at(path)?.as_array()?.iter();
        taints.find(|it| it["key"] == "nvidia.com/gpu").cloned()
    };
    if let (None, Some(declared)) = (gpu_taint(recorded, TAINTS), gpu_taint(desired, TAINTS))
        && gpu_taint(&at_provider(), "nodeConfig.effectiveTaints").as_ref() == Some(&declared)
        && let Some(Value::Array(mut taints)) = desired.take(TAINTS)
    {
        taints.retain(|taint| *taint != declared);
        if !taints.is_empty() {
            desired.put(TAINTS, taints);
        }
    }
}

/// A roll keeps the pool's disk type, local SSDs and GPUs, which another machine family may not take.
pub fn impact_by_value(path: &[String], old: &Value, new: &Value) -> Option<Impact> {
    let is_other = Machine::of(old.as_str()?).hardware() != Machine::of(new.as_str()?).hardware();
    (is_other && path == ["nodeConfig", "machineType"]).then_some(Impact::Replacing)
}
