//! What the function asks Crossplane to fetch, and what the answers mean.
//!
//! Crossplane calls again until the requirements stop changing, so they never depend on the answers.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::Job;
use super::composite::{Envelope, ObjectStatus};
use super::manifest::RESOURCE_LABEL;
use super::observed::{Observed, Signals};
use crate::api::{DottedPath, Object, Owner, PoolName, Status};
use crate::cloud::Kind;
use crate::planner::{Leader, Standing};
use crate::record::{Ledger, Serial, object_name, pool_key};
use crate::wire::proto::resource_selector::Match;
use crate::wire::proto::{MatchLabels, Requirements, Resource, ResourceSelector, SchemaSelector};
use crate::wire::{self, Raw};

pub fn requirements(job: &Job, observed: &Observed, schemas: Vec<&Kind>) -> Option<Requirements> {
    let xr = job.xr;
    let namespaced = xr.namespace.is_some();
    let by_labels = |labels: &[(&str, &str)]| {
        let labels = labels
            .iter()
            .map(|(key, value)| ((*key).to_owned(), (*value).to_owned()))
            .collect();
        Some(Match::MatchLabels(MatchLabels { labels }))
    };
    let mut requirements = Requirements::default();

    for (name, turn) in &observed.ledger.turns {
        let Some(exit) = turn.exit else { continue };
        let (key, kind) = (pool_key(name, exit.generation), &job.cloud.rules().pool);
        let selector = ResourceSelector {
            api_version: kind.api_version(namespaced),
            kind: kind.kind.into(),
            namespace: xr.namespace.map(str::to_owned),
            r#match: by_labels(&[(RESOURCE_LABEL, &object_name(&xr.owner, &key))]),
        };
        requirements.resources.insert(dropped_key(&key), selector);
    }
    for leader in leader_names(job) {
        let (namespace, r#match) = match &leader.namespace {
            Some(namespace) if !namespaced => (
                None,
                by_labels(&[
                    ("crossplane.io/claim-name", &leader.name),
                    ("crossplane.io/claim-namespace", namespace),
                ]),
            ),
            namespace => (
                namespace.clone(),
                Some(Match::MatchName(leader.name.clone())),
            ),
        };
        let selector = ResourceSelector {
            api_version: xr.api_version.into(),
            kind: xr.kind.into(),
            namespace,
            r#match,
        };
        requirements.resources.insert(leader_key(&leader), selector);
    }
    for kind in schemas {
        let selector = SchemaSelector {
            api_version: kind.api_version(namespaced),
            kind: kind.kind.into(),
        };
        requirements.schemas.insert(schema_key(kind), selector);
    }
    // Crossplane 1.x knows only the older field.
    requirements.extra_resources = requirements.resources.clone();
    Some(requirements).filter(|requirements| *requirements != Requirements::default())
}

fn dropped_key(key: &str) -> String {
    format!("dropped-{key}")
}

fn leader_key(leader: &Owner) -> String {
    format!("after-{leader}")
}

fn schema_key(kind: &Kind) -> String {
    format!("schema-{}", kind.kind)
}

fn leader_names<'a>(job: &'a Job) -> impl Iterator<Item = Owner> + 'a {
    job.claim
        .spec
        .rollout
        .after
        .iter()
        .map(|reference| job.xr.owner.neighbour(reference))
}

/// `None` until Crossplane has answered.
fn answer<'a>(job: &Job<'a>, key: &str) -> Option<&'a [Resource]> {
    Some(
        &job.request
            .required_resources
            .get(key)
            .or(job.request.extra_resources.get(key))?
            .items,
    )
}

/// A pool's leaving generation, and what is left of its resource.
pub fn dropped<'a>(
    job: &Job<'a>,
    ledger: &Ledger,
    pool: &PoolName,
) -> Option<(Serial, &'a [Resource])> {
    let generation = ledger.turns.get(pool)?.exit?.generation;
    Some((
        generation,
        answer(job, &dropped_key(&pool_key(pool, generation)))?,
    ))
}

/// What the provider says of a deletion that hangs.
pub fn deletion_trouble<'a>(job: &Job<'a>, ledger: &Ledger, pool: &PoolName) -> Option<&'a str> {
    let object: Envelope = wire::read(&dropped(job, ledger, pool)?.1.first()?.resource).ok()?;
    object.metadata.deletion_timestamp?;
    let signals = Signals::of(
        &object.status.read::<ObjectStatus>().ok()?.conditions?,
        None,
    );
    signals
        .failure
        .map(|(_, message)| message)
        .or(signals.unsynced)
}

/// The clusters in `rollout.after`, and the names of all that this one follows through them.
pub fn leaders(job: &Job) -> (Vec<Leader>, Vec<String>) {
    let me = job.xr.owner.to_string();
    let mut follows = BTreeSet::new();
    let leaders = leader_names(job).map(|leader| {
        let found = answer(job, &leader_key(&leader));
        let rollout = found
            .and_then(<[_]>::first)
            .and_then(|xr| status_of(job, xr))
            .map(|status| status.rollout)
            .unwrap_or_default();
        let name = leader.to_string();
        let standing = match rollout.settled_version {
            _ if found.is_some_and(<[_]>::is_empty) => Standing::Missing,
            _ if name == me || rollout.follows.contains(&me) => Standing::Circular,
            Some(version) => Standing::Settled(version),
            None => Standing::Moving,
        };
        follows.extend(rollout.follows.into_iter().chain([name.clone()]));
        Leader { name, standing }
    });
    (leaders.collect(), follows.into_iter().collect())
}

fn status_of(job: &Job, xr: &Resource) -> Option<Status> {
    let status: Object = wire::read::<Envelope>(&xr.resource)
        .ok()?
        .status
        .read()
        .ok()?;
    match job.input.status_to().strip_prefix("status.") {
        Some(path) => Status::deserialize(status.at(path)?).ok(),
        None => Status::deserialize(&status).ok(),
    }
}

/// The schema of a kind's `forProvider`, where Crossplane can supply it.
pub fn schema(job: &Job, kind: &Kind) -> Option<serde_json::Value> {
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
    let rules = job.cloud.rules();
    if let Some((key, _)) = rules
        .inline_pool
        .as_ref()
        .filter(|(_, inline)| std::ptr::eq(kind, inline))
    {
        return schema(job, &rules.cluster)?
            .get_mut("properties")?
            .get_mut(key)
            .map(serde_json::Value::take);
    }
    let bytes = job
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
