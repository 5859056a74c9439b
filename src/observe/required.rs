//! Crossplane's answers to the required resources and schemas of the last response.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::composite::CompositionChoice;
use super::conditions::Conditions;
use super::object::{Envelope, ObjectStatus};
use super::{Context, Submission};
use crate::api::{Claim, Input, Owner, PoolName, STALLED, Settled, Status, Version};
use crate::cloud::{Cloud, Kind};
use crate::settings::{DottedPath, Object};
use crate::state::{RolloutState, Serial, pool_key};
use crate::wire::proto::{Resource, RunFunctionRequest};
use crate::wire::{self, Raw};

const DELETION_PREFIX: &str = "dropped-";
const UPSTREAM_PREFIX: &str = "after-";

/// What is left of a retiring generation. Once it is left out of a response, only asking for it as a required resource finds it.
pub struct Deletion<'a> {
    pub generation: Serial,
    pub is_done: bool,
    /// What the provider says of one that hangs.
    pub error: Option<&'a str>,
}

/// A cluster that takes each version first.
#[derive(Clone)]
pub struct Upstream {
    pub name: String,
    pub state: UpstreamState,
    /// What it has settled on, and since when. An older release does not say.
    pub settled: Option<(SettledOn, Timestamp)>,
    /// The clusters that it follows in turn.
    pub follows: Vec<String>,
}

/// How an upstream cluster's Input compares with this one's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SettledOn {
    SameInput,
    /// Of the same Composition, so one of the two has yet to notice an edit.
    OtherRevision,
    /// One that may never be the same: from another Composition, or with other values from `defaultsFrom`.
    OwnInput,
}

#[derive(Clone)]
pub enum UpstreamState {
    Missing,
    /// It waits for this cluster in turn.
    Circular,
    Moving,
    Settled(Version),
}

pub fn deletion_key(resource_key: &str) -> String {
    format!("{DELETION_PREFIX}{resource_key}")
}

pub fn upstream_key(upstream: &Owner) -> String {
    format!("{UPSTREAM_PREFIX}{upstream}")
}

/// Whether it asks for a dropped pool or an upstream cluster, and so has an answer that changes during a rollout.
pub fn follows_the_rollout(key: &str) -> bool {
    key.starts_with(DELETION_PREFIX) || key.starts_with(UPSTREAM_PREFIX)
}

pub fn schema_key(kind: &Kind) -> String {
    format!("schema-{}", kind.kind)
}

pub fn crd_key(crd: &str) -> String {
    format!("crd-{crd}")
}

/// Whether the control plane has the CRD. `None` until Crossplane has answered.
pub fn is_installed(request: &RunFunctionRequest, crd: &str) -> Option<bool> {
    answer(request, &crd_key(crd)).map(|found| !found.is_empty())
}

pub fn upstream_names<'a>(owner: &'a Owner, claim: &'a Claim) -> impl Iterator<Item = Owner> + 'a {
    (claim.spec.rollout.after.iter()).map(|reference| owner.neighbour(reference))
}

/// `None` until Crossplane has answered. Crossplane 1.x knows only the older field.
pub(super) fn answer<'a>(request: &'a RunFunctionRequest, key: &str) -> Option<&'a [Resource]> {
    let found = request
        .required_resources
        .get(key)
        .or(request.extra_resources.get(key));
    Some(&found?.items)
}

pub(super) fn deletions<'a>(
    request: &'a RunFunctionRequest,
    rollout: &RolloutState,
) -> BTreeMap<PoolName, Deletion<'a>> {
    let each = rollout.leases.iter().filter_map(|(name, lease)| {
        let generation = lease.retirement?.generation;
        let found = answer(request, &deletion_key(&pool_key(name, generation)))?;
        let deletion = Deletion {
            generation,
            is_done: found.is_empty(),
            error: found.first().and_then(deletion_error),
        };
        Some((name.clone(), deletion))
    });
    each.collect()
}

fn deletion_error(resource: &Resource) -> Option<&str> {
    let object: Envelope = wire::read(&resource.resource).ok()?;
    object.metadata.deletion_timestamp?;
    let conditions = Conditions::of(
        &object.status.read::<ObjectStatus>().ok()?.conditions?,
        None,
    );
    conditions
        .failure
        .map(|(_, message)| message)
        .or(conditions.sync_error)
}

pub(super) fn upstreams(request: &RunFunctionRequest, submission: &Submission) -> Vec<Upstream> {
    let Submission {
        xr, input, claim, ..
    } = submission;
    let me = xr.owner.to_string();
    let each = upstream_names(&xr.owner, claim).map(|upstream| {
        let (name, found) = (
            upstream.to_string(),
            answer(request, &upstream_key(&upstream)),
        );
        let object = found.and_then(<[_]>::first);
        let object = object.and_then(|it| wire::read::<Envelope>(&it.resource).ok());
        let status = object.as_ref().and_then(|it| status_of(input, it));
        let rollout = status.unwrap_or_default().rollout;
        let settled = (object.filter(is_reconciled).zip(rollout.settled))
            .map(|(object, it)| (compare(submission, &object, &it), it.since));
        let state = match rollout.settled_version {
            _ if found.is_some_and(<[_]>::is_empty) => UpstreamState::Missing,
            _ if name == me || rollout.follows.contains(&me) => UpstreamState::Circular,
            Some(version) => UpstreamState::Settled(version),
            None => UpstreamState::Moving,
        };
        Upstream {
            name,
            state,
            settled,
            follows: rollout.follows,
        }
    });
    each.collect()
}

/// After a Fatal result, and while Crossplane is paused or failing, the status is an old one.
fn is_reconciled(xr: &Envelope) -> bool {
    let status = xr.status.read::<ObjectStatus>().unwrap_or_default();
    let mut conditions = status.conditions.iter().flatten();
    !conditions.any(|it| {
        matches!(
            (it.r#type, it.status),
            (STALLED, "True") | ("Synced", "False")
        )
    })
}

fn compare(submission: &Submission, upstream: &Envelope, settled: &Settled) -> SettledOn {
    let own = submission.claim.input;
    let shares_composition = || {
        CompositionChoice::of(submission.xr.spec)
            .is_shared_with(&CompositionChoice::of(upstream.spec))
    };
    if settled.resolved_input == own.resolved.to_string() {
        SettledOn::SameInput
    } else if settled.input != own.written.to_string() && shares_composition() {
        SettledOn::OtherRevision
    } else {
        SettledOn::OwnInput
    }
}

fn status_of(input: &Input, xr: &Envelope) -> Option<Status> {
    let status: Object = xr.status.read().ok()?;
    match input.status_to().strip_prefix("status.") {
        Some(path) => Status::deserialize(status.at(path)?).ok(),
        None => Status::deserialize(&status).ok(),
    }
}

/// The `atProvider` of the observe-only resource under `key`, or the provider's error if it shows none.
pub fn reread<'a>(
    request: &'a RunFunctionRequest,
    cloud: &dyn Cloud,
    key: &str,
    kind: &Kind,
) -> Result<Raw<'a>, Option<&'a str>> {
    let observed = (request.observed.iter()).find_map(|state| state.resources.get(key));
    let status = observed.and_then(|it| {
        wire::read::<Envelope>(&it.resource)
            .ok()?
            .status
            .read()
            .ok()
    });
    let ObjectStatus {
        conditions,
        at_provider,
    } = status.unwrap_or_default();
    if cloud
        .observe(kind, at_provider)
        .is_ok_and(|it| it.id.is_some())
    {
        return Ok(at_provider);
    }
    Err(Conditions::of(&conditions.unwrap_or_default(), None).sync_error)
}

/// The schema of a kind's `forProvider`, where Crossplane can supply it.
pub fn schema(context: &Context, kind: &Kind) -> Option<serde_json::Value> {
    #[derive(Deserialize)]
    struct Node<T> {
        properties: T,
    }
    #[derive(Deserialize)]
    struct Root<'a> {
        #[serde(borrow)]
        spec: Node<Spec<'a>>,
    }
    #[derive(Deserialize)]
    struct Spec<'a> {
        #[serde(borrow, rename = "forProvider")]
        for_provider: Raw<'a>,
    }
    let rules = context.cloud.rules();
    if let Some((key, _)) = rules
        .default_pool
        .as_ref()
        .filter(|(_, default_pool)| std::ptr::eq(kind, default_pool))
    {
        return schema(context, &rules.cluster)?
            .get_mut("properties")?
            .get_mut(key)
            .map(serde_json::Value::take);
    }
    let bytes = context
        .request
        .required_schemas
        .get(&schema_key(kind))?
        .openapi_v3
        .as_ref()?;
    wire::read::<Node<Root>>(bytes)
        .ok()?
        .properties
        .spec
        .properties
        .for_provider
        .read()
        .ok()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::SettledOn::*;
    use super::*;
    use crate::wire::proto::{Resources, State};

    fn encoded(value: &Value) -> Resource {
        Resource {
            resource: wire::write(value).unwrap(),
            ..Resource::default()
        }
    }

    /// A cluster whose Input has this size, and whose environment has this revision.
    fn request(crossplane: &Value, size: &str, revision: &str) -> RunFunctionRequest {
        let spec = json!({"crossplane": crossplane, "rollout": {"after": ["staging"]}});
        let xr = json!({"metadata": {"namespace": "a", "name": "production"}, "spec": spec});
        let from =
            json!([{"toFieldPath": "nodePoolDefaults.revision", "fromFieldPath": "revision"}]);
        let input = json!({"provider": "eks", "sizes": {"small": size}, "defaultsFrom": from});
        let context = json!({"apiextensions.crossplane.io/environment": {"revision": revision}});
        RunFunctionRequest {
            observed: Some(State {
                composite: Some(encoded(&xr)),
                ..State::default()
            }),
            input: Some(encoded(&input).resource),
            context: Some(encoded(&context).resource),
            ..RunFunctionRequest::default()
        }
    }

    /// What a cluster makes of staging, which has settled on the size `m5` and the revision `1`.
    fn seen_by(mut request: RunFunctionRequest, conditions: Value) -> Option<SettledOn> {
        let fleet = json!({"compositionRef": {"name": "fleet"}});
        let input = Submission::read(&self::request(&fleet, "m5", "1"))
            .ok()
            .unwrap()
            .claim
            .input;
        let staging = json!({"spec": {"crossplane": fleet}, "status": {
            "conditions": conditions,
            "rollout": {"settled": {
                "input": input.written.to_string(),
                "resolvedInput": input.resolved.to_string(),
                "since": "2027-01-01T00:00:00Z",
            }},
        }});
        let items = vec![encoded(&staging)];
        (request.required_resources).insert("after-a/staging".into(), Resources { items });
        let upstreams = upstreams(&request, &Submission::read(&request).ok().unwrap());
        upstreams[0].settled.map(|(on, _)| on)
    }

    #[test]
    fn only_an_input_that_must_come_to_be_the_same_is_waited_for() {
        let fleet = json!({"compositionRef": {"name": "fleet"}});
        let other = json!({"compositionRef": {"name": "other"}});
        let pinned =
            json!({"compositionRef": {"name": "fleet"}, "compositionUpdatePolicy": "Manual"});
        for (crossplane, size, revision, expected) in [
            (&fleet, "m5", "1", SameInput),
            (&other, "m5", "1", SameInput),
            (&fleet, "m6", "1", OtherRevision),
            (&fleet, "m5", "2", OwnInput),
            (&other, "m6", "1", OwnInput),
            (&pinned, "m6", "1", OwnInput),
        ] {
            let seen = seen_by(request(crossplane, size, revision), json!([]));
            assert_eq!(seen, Some(expected), "{crossplane} {size} {revision}");
        }
    }

    #[test]
    fn a_status_that_crossplane_no_longer_writes_does_not_count() {
        for (kind, status) in [("Synced", "False"), (STALLED, "True")] {
            let conditions = json!([{"type": kind, "status": status}]);
            assert_eq!(seen_by(request(&json!({}), "m5", "1"), conditions), None);
        }
    }
}
