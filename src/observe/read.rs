//! Picks out the observed resources that are ours, each with its record.

use std::error::Error;

use serde::Deserialize;

use super::conditions::Conditions;
use super::object::{Envelope, Metadata, ObjectStatus};
use super::{Observed, ObservedResource, Progress, Submission, recover};
use crate::api::{Fatal, PoolName};
use crate::cloud::{self, Cloud, Kind};
use crate::state::{self, CLUSTER_KEY, REREAD_PREFIX, Record, Serial, object_name, parse_pool_key};
use crate::wire::{self, Raw, proto::RunFunctionRequest};

const CURE: &str = "restore the annotation, or remove it to have it rebuilt";

/// All that can be expected of another step's resource, whose `spec` and `status` may be anything.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Header<'a> {
    api_version: &'a str,
    kind: &'a str,
    metadata: Metadata<'a>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Spec<'a> {
    #[serde(borrow)]
    init_provider: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Annotations<'a> {
    #[serde(rename = "compute.fn.crossplane.io/record")]
    record: Option<&'a str>,
    #[serde(rename = "compute.fn.crossplane.io/ledger")]
    rollout: Option<&'a str>,
    #[serde(rename = "crossplane.io/external-name")]
    pub external_name: Option<&'a str>,
    #[serde(rename = "crossplane.io/paused")]
    pub paused: Option<&'a str>,
}

pub fn resources<'a>(
    request: &'a RunFunctionRequest,
    submission: &Submission,
) -> Result<Observed<'a>, Fatal> {
    let mut observed = Observed::default();
    let resources = request.observed.iter().flat_map(|state| &state.resources);
    // Index 0 is the default pool's.
    for ((key, resource), index) in resources.zip(1..) {
        let is_earlier_steps =
            (request.desired.iter()).any(|state| state.resources.contains_key(key));
        let candidate = Candidate {
            key,
            submission,
            is_earlier_steps,
        };
        observed
            .add(index, &candidate, &resource.resource)
            .map_err(|why| Fatal::Unreadable(format!("cannot read the observed {key:?}: {why}")))?;
    }
    observed
        .list_default_pool()
        .map_err(Fatal::unreadable("the observed cluster"))?;
    recover::needs(&mut observed);
    for generations in observed.pools.values_mut() {
        generations.sort_by_key(ObservedResource::generation);
    }
    Ok(observed)
}

/// An observed resource that may be ours, or another step's.
struct Candidate<'a, 'b> {
    key: &'a str,
    submission: &'b Submission<'b>,
    is_earlier_steps: bool,
}

impl Candidate<'_, '_> {
    /// Its cloud and kind, if they go with its key.
    fn recognise(
        &self,
        object: &Header,
        has_record: bool,
    ) -> Option<(&'static dyn Cloud, &'static Kind)> {
        let (key, is_pool_key) = (self.key, parse_pool_key(self.key).is_some());
        let mut clouds = cloud::ALL
            .into_iter()
            .filter(|_| has_record || !self.is_earlier_steps);
        clouds.find_map(|cloud| {
            let rules = cloud.rules();
            let kind = rules.kind_of(object.api_version, object.kind)?;
            let is_ours = || {
                has_record
                    || object.metadata.name == object_name(&self.submission.xr.owner, key)
                    || rules.lasting_keys.contains(&key)
                        && rules.name() == self.submission.input.provider
            };
            let fits_key = match kind {
                _ if std::ptr::eq(kind, &rules.cluster) => key == CLUSTER_KEY,
                _ if std::ptr::eq(kind, &rules.pool) => is_pool_key,
                _ if key.starts_with(REREAD_PREFIX) => false,
                _ => key != CLUSTER_KEY && !is_pool_key && is_ours(),
            };
            fits_key.then_some((cloud, kind))
        })
    }

    /// Whether too little is left of it to rule out that it is ours.
    fn is_unidentifiable(&self, object: &Header) -> bool {
        let has_kind_of = |it: &&dyn Cloud| {
            it.rules()
                .kind_of(object.api_version, object.kind)
                .is_some()
        };
        object.metadata.name.is_empty()
            && !self.is_earlier_steps
            && (object.kind.is_empty() || cloud::ALL.iter().any(has_kind_of))
    }
}

impl<'a> Observed<'a> {
    fn add(
        &mut self,
        index: usize,
        candidate: &Candidate<'a, '_>,
        bytes: &'a [u8],
    ) -> Result<(), Box<dyn Error>> {
        let (key, whole) = (candidate.key, wire::read::<Envelope>(bytes));
        let header = match &whole {
            Ok(it) => Header {
                api_version: it.api_version,
                kind: it.kind,
                metadata: it.metadata,
            },
            Err(_) => wire::read(bytes)?,
        };
        let annotations: Annotations = header.metadata.annotations.read()?;
        let pool = parse_pool_key(key);
        let has_record = annotations.record.is_some();
        let Some((cloud, kind)) = candidate.recognise(&header, has_record) else {
            // Leaving out a resource of ours would delete it.
            if !has_record && candidate.is_unidentifiable(&header) {
                return Err("it has no metadata.name; give the whole resource".into());
            }
            let is_ours =
                has_record || header.kind.is_empty() && (key == CLUSTER_KEY || pool.is_some());
            return match is_ours {
                true => Err("its apiVersion and kind do not go with its key".into()),
                false => Ok(()),
            };
        };
        if (self.cloud.replace(cloud))
            .is_some_and(|other| other.rules().provider != cloud.rules().provider)
        {
            return Err("it belongs to another cloud than the rest".into());
        }

        let object = whole?;
        let ObjectStatus {
            conditions,
            at_provider,
        } = object.status.read()?;
        let status = cloud.observe(kind, at_provider)?;
        let conditions =
            Conditions::of(&conditions.unwrap_or_default(), object.metadata.generation);
        let record: Record = match annotations.record {
            Some(text) => state::decode(text)
                .map_err(|why| format!("its record is unreadable ({why}); {CURE}"))?,
            None => {
                let has_failed_creation = conditions.failure.is_some() && status.id.is_none();
                recover::record(
                    cloud,
                    kind,
                    pool.clone(),
                    &object,
                    &annotations,
                    has_failed_creation,
                )?
            }
        };
        let resource = ObservedResource {
            index,
            key,
            api_version: object.api_version,
            metadata: object.metadata,
            kind,
            record,
            stored_record: annotations.record,
            status,
            conditions,
            is_annotated_paused: annotations.paused == Some("true"),
            raw_at_provider: at_provider,
            init_provider: object.spec.read::<Spec>()?.init_provider,
            progress: Progress::default(),
        };
        self.insert(resource, pool, annotations.rollout)
    }

    fn insert(
        &mut self,
        resource: ObservedResource<'a>,
        pool: Option<(PoolName, Serial)>,
        rollout: Option<&str>,
    ) -> Result<(), Box<dyn Error>> {
        let recorded = resource
            .record
            .pool()
            .map(|it| (&it.name, it.generation, it.is_default));
        if recorded != pool.as_ref().map(|(name, number)| (name, *number, false)) {
            return Err(format!("its record is another resource's; {CURE}").into());
        }
        if let Some((name, number)) = pool {
            let generations = self
                .pools
                .entry(name)
                .or_insert_with(|| Vec::with_capacity(1));
            if generations.iter().any(|other| other.generation() == number) {
                return Err("another key names the same generation".into());
            }
            generations.push(resource);
        } else if resource.key == CLUSTER_KEY {
            if let Some(text) = rollout {
                self.rollout = state::decode(text)
                    .map_err(|why| format!("its ledger is unreadable ({why}); {CURE}"))?;
            }
            self.cluster = Some(resource);
        } else {
            self.dependents.insert(resource.key, resource);
        }
        Ok(())
    }

    /// Lists the default pool with the others, so that the same rules apply to it.
    fn list_default_pool(&mut self) -> Result<(), wire::Error> {
        let (Some(cloud), Some(cluster)) = (self.cloud, &mut self.cluster) else {
            return Ok(());
        };
        let Some((_, kind)) = cloud
            .rules()
            .default_pool
            .as_ref()
            .filter(|_| !cluster.is_uncreated())
        else {
            return Ok(());
        };
        cluster.stored_record = None;
        let record = cluster.record.edit_cluster(|it| it.default_pool.take());
        let Some((name, record)) = record.and_then(|it| Some((it.pool()?.name.clone(), it))) else {
            return Ok(());
        };
        let pool = ObservedResource {
            index: 0,
            kind,
            record,
            status: cloud.observe(kind, cluster.raw_at_provider)?,
            progress: Progress::default(),
            ..*cluster
        };
        let generations = self.pools.entry(name).or_default();
        // An edit that came too late for the cluster may have given it a paused resource of its own.
        let is_first = |it: &ObservedResource| it.generation() == Serial::FIRST;
        generations.retain(|it| !(is_first(it) && it.record.phase.is_paused()));
        if !generations.iter().any(is_first) {
            generations.push(pool);
        }
        Ok(())
    }
}
