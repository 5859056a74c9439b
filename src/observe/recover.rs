//! Makes a record for a resource that has none, from its own `spec`. Such a resource was composed
//! by something else before this function, or lost its annotation; either way it stays as it is.

use serde::Deserialize;

use super::object::{Envelope, ObjectStatus};
use super::read::Annotations;
use super::{Observed, ObservedResource};
use crate::api::{PoolName, Retire, Size};
use crate::cloud::{Cloud, Kind, take_retiring_taint};
use crate::settings::{self, DottedPath, Object};
use crate::state::{self, Access, Phase, PoolRecord, Record, Role, Serial, Stage};
use crate::wire::{Error, Raw};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Spec<'a> {
    #[serde(borrow)]
    for_provider: Raw<'a>,
    init_provider: Raw<'a>,
    management_policies: Option<Vec<&'a str>>,
    provider_config_ref: Option<Object>,
    write_connection_secret_to_ref: Option<Object>,
}

pub fn record(
    cloud: &dyn Cloud,
    kind: &Kind,
    pool: Option<(PoolName, Serial)>,
    object: &Envelope,
    annotations: &Annotations,
    has_failed_creation: bool,
) -> Result<Record, Error> {
    let spec: Spec = object.spec.read()?;
    let at_provider = object.status.read::<ObjectStatus>()?.at_provider;
    let mut settings: Object = spec.for_provider.read()?;
    let name = annotations.external_name.unwrap_or(object.metadata.name);
    let mut record = Record {
        cloud_name: (!kind.learns_name).then(|| name.to_owned()),
        // We never pause what is in the cloud, so there the annotation is a person's.
        phase: Phase::new(
            annotations.paused == Some("true") && cloud.observe(kind, at_provider)?.id.is_none(),
            false,
        ),
        spec: spec.recorded(kind, has_failed_creation),
        ..Record::default()
    };
    record.spec.filled_in = kind.take_filled_in(&mut settings, |_| true);
    match pool {
        Some(id) => {
            let mut pool = spec.pool(cloud, kind, id, &settings, at_provider)?;
            if take_retiring_taint(cloud, kind, &mut settings) {
                pool.stage = Stage::Retiring;
            }
            // It may have been protected. The claim corrects this if it still lists the pool.
            pool.traits.retire = Retire::Manual;
            record.role = Role::Pool(pool);
        }
        None => record.spec.init = spec.init_provider.read()?,
    }

    if let Some((key, kind)) = &cloud.rules().default_pool
        && let Some(inner) = settings.get(*key).and_then(|inner| inner.as_object())
        && let Some(name) = inner.get("name").and_then(|name| name.as_str())
    {
        let mut pool = spec.pool(
            cloud,
            kind,
            (name.into(), Serial::FIRST),
            inner,
            at_provider,
        )?;
        (pool.is_default, pool.traits.system) = (true, true);
        let mut pool = Record {
            cloud_name: Some(name.into()),
            role: Role::Pool(pool),
            ..Record::default()
        };
        pool.spec.access = record.spec.access;
        record.spec.init.remove(*key);
        record.edit_cluster(|it| it.default_pool = Some(adopting(pool, kind, inner.clone())));
    }
    Ok(adopting(record, kind, settings))
}

/// Gives each rebuilt pool or cluster the dependent resources that its settings refer to.
pub fn needs(observed: &mut Observed) {
    let users = observed
        .pools
        .values_mut()
        .flatten()
        .chain(&mut observed.cluster);
    for user in users
        .filter(|it| it.record.claim.disruptive_fields.is_none() && it.record.spec.needs.is_empty())
    {
        let spec = &mut user.record.spec;
        let leaves = settings::leaves(&spec.settings);
        let texts: Vec<_> = leaves
            .iter()
            .filter_map(|path| settings::get(&spec.settings, path)?.as_str())
            .collect();
        let is_referred_to = |it: &&ObservedResource| {
            let id = it.status.id.as_deref().filter(|_| it.kind.outlives_users);
            let name = it
                .record
                .spec
                .settings
                .get("name")
                .and_then(|it| it.as_str());
            id.or(name).is_some_and(|it| texts.contains(&it))
        };
        spec.needs = (observed.dependents.values().filter(is_referred_to))
            .map(|it| it.key.into())
            .collect();
        user.stored_record = None;
    }
}

impl Spec<'_> {
    /// All but the settings.
    fn recorded(&self, kind: &Kind, has_failed_creation: bool) -> state::Spec {
        let policies = self.management_policies.as_deref().unwrap_or(&["*"]);
        let rest = [
            ("providerConfigRef", &self.provider_config_ref),
            (
                "writeConnectionSecretToRef",
                &self.write_connection_secret_to_ref,
            ),
        ];
        let rest = rest
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value.clone()?.into())));
        state::Spec {
            rest: rest.collect(),
            // The same policy stops the retries of a creation, and that is no adoption.
            access: match policies == ["Observe"] && !has_failed_creation {
                true => Access::Observe,
                false if kind.learns_name => Access::ManageAndLearn,
                false => Access::Manage,
            },
            deletion: match policies.iter().any(|it| ["*", "Delete"].contains(it)) {
                true => state::Deletion::Allowed,
                false => state::Deletion::Withheld,
            },
            ..state::Spec::default()
        }
    }

    fn pool(
        &self,
        cloud: &dyn Cloud,
        kind: &Kind,
        (name, generation): (PoolName, Serial),
        settings: &Object,
        at_provider: Raw,
    ) -> Result<PoolRecord, Error> {
        // The three have one shape, so the cloud's reader of atProvider finds the size in any of them.
        let (mut size, spread) = (None, cloud.observe(kind, at_provider)?.spread);
        for source in [self.for_provider, at_provider, self.init_provider] {
            let read = cloud.observe(kind, source)?;
            let zones = spread.filter(|_| read.size_is_per_zone).unwrap_or(1);
            size = size.or(read.size.map(|size| times(size, zones)));
        }
        let parent = kind
            .parent_path
            .and_then(|path| settings.at(path)?.as_str());
        Ok(PoolRecord {
            spread: spread.unwrap_or_default(),
            parent: parent.map(str::to_owned),
            ..PoolRecord::new(name, generation, size.unwrap_or(Size::Fixed(0)))
        })
    }
}

fn times(size: Size, zones: u32) -> Size {
    match size {
        Size::Fixed(count) => Size::Fixed(count.saturating_mul(zones)),
        Size::Auto { min, max } => Size::Auto {
            min: min.saturating_mul(zones),
            max: max.saturating_mul(zones),
        },
    }
}

fn adopting(mut record: Record, kind: &Kind, mut found: Object) -> Record {
    for path in kind
        .owned_paths()
        .filter(|path| !kind.identifying.contains(path))
    {
        if found.at(path).is_some() {
            settings::set(&mut found, &settings::path(path), None);
        }
    }
    record.spec.adopted = Some(found.clone());
    record.spec.settings = found;
    record
}
