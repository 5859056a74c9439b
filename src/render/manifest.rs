//! From a record to the resource that is sent. It needs neither the claim nor the Input.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bytes::Bytes;
use serde::Serialize;

use super::records::Managed;
use crate::api::Fatal;
use crate::cloud::{Kind, ProviderSpec};
use crate::observe::{Context, ObservedResource};
use crate::settings::{DottedPath, Object};
use crate::state::{
    self, Access, Deletion, Phase, RECORD_ANNOTATION, RESOURCE_LABEL, ROLLOUT_STATE_ANNOTATION,
    Record, RolloutState, Stage, object_name,
};
use crate::wire;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest<'a, T> {
    pub api_version: &'a str,
    pub kind: &'a str,
    pub metadata: Metadata<'a>,
    #[serde(flatten)]
    pub body: T,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Metadata<'a> {
    pub name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<&'a str>,
    /// Makes the write conditional, so that a stale pass overwrites nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<&'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<&'a str, &'a str>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<&'a str, &'a str>,
}

#[derive(Serialize)]
struct Body<'a> {
    spec: ManagedSpec<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ManagedSpec<'a> {
    for_provider: Object,
    #[serde(skip_serializing_if = "Object::is_empty")]
    init_provider: Object,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    management_policies: Vec<&'static str>,
    #[serde(flatten)]
    rest: &'a Object,
}

pub fn write(
    context: &Context,
    key: &str,
    managed: &Managed,
    rollout: Option<&RolloutState>,
) -> Result<Bytes, Fatal> {
    let record = &*managed.record;
    let stored = match (
        &managed.record,
        managed.observed.and_then(|it| it.stored_record),
    ) {
        (Cow::Borrowed(_), Some(unchanged)) => Cow::Borrowed(unchanged),
        _ => state::encode(record).map_err(Fatal::unwritable)?.into(),
    };
    let rollout = rollout
        .map(state::encode)
        .transpose()
        .map_err(Fatal::unwritable)?;
    let annotations = [
        (RECORD_ANNOTATION, Some(&*stored)),
        (ROLLOUT_STATE_ANNOTATION, rollout.as_deref()),
        ("crossplane.io/external-name", record.cloud_name.as_deref()),
        (
            "crossplane.io/paused",
            record.phase.is_paused().then_some("true"),
        ),
    ];
    let label = record.pool().map(|_| object_name(&context.xr.owner, key));
    let manifest = Manifest {
        api_version: &managed.api_version(context),
        kind: managed.kind.kind,
        metadata: Metadata {
            name: &managed.name(context, key),
            namespace: context.xr.namespace,
            resource_version: managed.observed.and_then(|it| it.metadata.resource_version),
            labels: label
                .iter()
                .map(|name| (RESOURCE_LABEL, name.as_str()))
                .collect(),
            annotations: annotations
                .into_iter()
                .filter_map(|(key, value)| Some((key, value?)))
                .collect(),
        },
        body: Body {
            spec: spec(context, managed),
        },
    };
    wire::write(&manifest).map_err(Fatal::unwritable)
}

fn spec<'a>(context: &Context, managed: &'a Managed) -> ManagedSpec<'a> {
    let (kind, record) = (managed.kind, &*managed.record);
    let ProviderSpec {
        for_provider,
        mut init_provider,
    } = ProviderSpec::of(context.cloud, kind, record);
    // A provider's first pass loses what it read, and only by adding an empty initProvider does
    // it cause a second one before the next poll.
    if record.is_observe_only() {
        init_provider.clear();
    }
    if init_provider.is_empty()
        && let Some(key) = managed.observed.and_then(filler)
    {
        init_provider.put(key, kind.schema.zero(key));
    }
    ManagedSpec {
        for_provider,
        init_provider,
        management_policies: policies(kind, record),
        rest: &record.spec.rest,
    }
}

/// The provider comes to co-own `initProvider`. Server-side apply turns such a map to null when it loses
/// its last entry, and the API server then refuses the whole write (`rig_cases/test_store.py`). So one
/// empty field stays, which for the same reason cannot be one that holds anything now.
fn filler(observed: &ObservedResource) -> Option<&'static str> {
    let before = observed
        .init_provider
        .read::<Object>()
        .ok()
        .filter(|it| !it.is_empty())?;
    let schema = &observed.kind.schema;
    schema
        .collections()
        .find(|key| before.get(*key).is_none_or(|it| *it == schema.zero(key)))
}

/// Late initialization would copy a removed taint or bound back into the spec, so it is off where it can be.
fn policies(kind: &Kind, record: &Record) -> Vec<&'static str> {
    let may_write = !record.is_observe_only() && record.phase != Phase::Stopped;
    let is_dropping = record
        .pool()
        .is_some_and(|pool| pool.stage == Stage::Dropping);
    let policies = [
        ("Observe", true),
        ("Create", may_write),
        // The provider's first read would find what the cloud filled in, before that can be sent back.
        (
            "Update",
            may_write && (record.phase.was_created() || kind.filled_in.is_empty()),
        ),
        (
            "Delete",
            may_write && (record.spec.deletion != Deletion::Withheld || is_dropping),
        ),
        (
            "LateInitialize",
            may_write && record.spec.access == Access::ManageAndLearn,
        ),
    ];
    let given = policies
        .into_iter()
        .filter(|(_, is_given)| *is_given && !kind.is_native);
    given.map(|(policy, _)| policy).collect()
}
