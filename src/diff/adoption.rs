//! How the objects that are being watched differ from the claim, and whether they can be taken over as they are.

use std::collections::BTreeMap;

use serde_json::Value;

use super::field::{FieldChange, claim_field};
use crate::api::{Adopt, Difference, Fatal, POOL_LABEL, PoolName, Version};
use crate::cloud::{Field, IMAGE_VERSION, Impact, Kind, ProviderStatus, openapi};
use crate::desired::{Desired, DesiredResource};
use crate::observe::{Context, Observed, ObservedResource, required, shorten};
use crate::settings::{self, DottedPath, Object, covers, is_zero};
use crate::state::reread_key;
use crate::wire::Raw;

/// A record holds an adopted object's settings twice, and all its annotations must fit in 256 KiB.
const MAX_BYTES: usize = 96 * 1024;

#[derive(Default)]
pub struct Adoption<'a> {
    pub differences: Vec<Difference>,
    /// The settings to manage each watched resource with, by its index. Empty until all can be taken at once.
    pub takeover: BTreeMap<usize, Object>,
    /// A label or a block that was removed while an object was only watched stays in `atProvider` for
    /// good, and the takeover would put it back. So each of these is read afresh under a second key.
    pub rereads: Vec<(String, &'a ObservedResource<'a>)>,
    /// The subjects whose fresh reading has not come yet, and why.
    pub unread: Vec<(String, String)>,
}

pub fn compare<'a>(
    context: &Context,
    observed: &'a Observed<'a>,
    desired: &Desired,
) -> Result<Adoption<'a>, Fatal> {
    let mut adoption = Adoption::default();
    let Some(adopt) = context.claim.spec.adopt else {
        return Ok(adoption);
    };
    let cluster = (desired.placement.existing.is_none()).then_some((
        None,
        &desired.cluster,
        observed.cluster.as_ref(),
    ));
    let pools = (desired.pools.iter())
        .map(|(name, pool)| (Some(name), pool, observed.generations(name).next()));
    let watched: Vec<_> = cluster
        .into_iter()
        .chain(pools)
        .filter(|(_, it, _)| it.observe_only)
        .collect();
    for &(pool, asked, resource) in &watched {
        let Some(resource) = resource else { continue };
        let mut object = Watched {
            context,
            observed,
            desired,
            pool,
            asked,
            resource,
            adoption: &mut adoption,
        };
        object.compare(adopt)?;
    }
    let is_blocked = adoption.differences.iter().any(|it| it.blocking);
    if is_blocked || adopt == Adopt::Observe || adoption.takeover.len() < watched.len() {
        adoption.takeover.clear();
    }
    Ok(adoption)
}

struct Watched<'a, 'b> {
    context: &'b Context<'b>,
    observed: &'a Observed<'a>,
    desired: &'b Desired<'b>,
    pool: Option<&'b PoolName>,
    asked: &'b DesiredResource<'b>,
    resource: &'a ObservedResource<'a>,
    adoption: &'b mut Adoption<'a>,
}

impl<'a: 'b, 'b> Watched<'a, 'b> {
    fn compare(&mut self, adopt: Adopt) -> Result<(), Fatal> {
        let resource = self.resource;
        let name = self.asked_name();
        if resource.record.phase.is_paused()
            || resource.conditions.is_behind
            || resource.record.cloud_name.as_deref() != Some(name)
        {
            return Ok(());
        }
        let id = resource.status.id.as_deref().unwrap_or_default();
        if let Some(error) = resource.conditions.sync_error {
            self.block(shorten(error));
        } else if !resource.progress.running {
            // It has not been read yet.
        } else if resource.status.id.is_none()
            || !id
                .split(['/', ':'])
                .any(|part| part.eq_ignore_ascii_case(name))
        {
            self.block(id.into());
        } else if let Some(reading) = self.reading(adopt) {
            let status = (self.context.cloud.observe(resource.kind, reading))
                .map_err(Fatal::unreadable(resource.key))?;
            let found = self.compare_settings(&resource.own_part(reading)?);
            if serde_json::to_vec(&found).is_ok_and(|json| json.len() > MAX_BYTES) {
                self.block(format!(
                    "settings of more than {} KiB, too many to record",
                    MAX_BYTES / 1024
                ));
            }
            self.compare_size(&status);
            self.compare_version(&status);
            self.compare_release(&status, &found);
            self.adoption.takeover.insert(resource.index, found);
        }
        Ok(())
    }

    fn asked_name(&self) -> &'b str {
        let pool = self.asked.pool.as_ref();
        pool.map_or(&self.desired.placement.cluster_name, |pool| {
            pool.source.name_to_adopt()
        })
    }

    fn reading(&mut self, adopt: Adopt) -> Option<Raw<'b>> {
        if adopt == Adopt::Observe {
            return Some(self.resource.raw_at_provider);
        }
        // The default pool is read with its cluster.
        let key = reread_key(self.desired.edit, self.resource.key);
        let whole = self
            .observed
            .cluster
            .as_ref()
            .filter(|_| self.resource.is_default_pool());
        let reading = required::reread(
            self.context.request,
            self.context.cloud,
            &key,
            whole.unwrap_or(self.resource).kind,
        );
        self.adoption
            .rereads
            .extend(whole.is_none().then_some((key, self.resource)));
        let wait = |error: Option<&str>| {
            let why = error.unwrap_or("it is being read afresh for the takeover");
            self.adoption
                .unread
                .push((self.resource.subject().into(), shorten(why)))
        };
        reading.map_err(wait).ok()
    }

    fn differ(&mut self, field: &str, claim: String, cloud: String, blocking: bool) {
        let field = self.context.claim.path_in(self.pool, field);
        (self.adoption.differences).push(Difference {
            field,
            claim,
            cloud,
            blocking,
        });
    }

    /// The object as a whole is not one that can be taken over.
    fn block(&mut self, cloud: String) {
        let field = if self.pool.is_some() {
            "cloudName"
        } else {
            "clusterName"
        };
        self.differ(field, self.asked_name().into(), cloud, true);
    }

    /// Returns the settings to take it over with.
    fn compare_settings(&mut self, at_provider: &Object) -> Object {
        let (desired, kind) = (self.asked, self.asked.kind);
        let mut found = sendable(self.context, kind, at_provider);
        let after = desired.settings_over(Some(&found)).into_owned();
        for path in settings::differing(&found, &after) {
            let (asked, actual) = (settings::get(&after, &path), settings::get(&found, &path));
            let is_identity = kind.identifying.iter().any(|it| covers(it, &path));
            let is_same = match kind.field_at(&path).is_some_and(Field::is_label_or_tag) {
                true => asked == actual,
                false => settings::shows(asked, actual.or(settings::get(at_provider, &path))),
            };
            let is_first_label =
                actual.is_none() && path.last().is_some_and(|key| key == POOL_LABEL);
            if is_same || is_identity || kind.schema.is_reference(&path) {
                if actual.is_none() || asked.is_none() {
                    settings::set(&mut found, &path, asked);
                }
            } else if !is_first_label && !desired.ignored.contains(&path[0]) {
                let field = claim_field(kind, desired.overrides, &path);
                let impact = FieldChange::new(desired, &found, &after, &found, path).impact;
                self.differ(
                    &field,
                    words(asked),
                    words(actual),
                    impact > Impact::Harmless,
                );
            }
        }
        // The provider would fill these with its defaults, if they were left out.
        for path in kind.schema.blanks_with_a_default(at_provider) {
            let block = &path[..path.len() - 1];
            if block.is_empty() || settings::get(&found, block).is_some() {
                settings::set(&mut found, &path, Some(&"".into()));
            }
        }
        found
    }

    fn compare_size(&mut self, status: &ProviderStatus) {
        let Some((asked, actual)) = self
            .asked
            .pool
            .as_ref()
            .map(|pool| pool.size)
            .zip(status.size)
        else {
            return;
        };
        let is_alike = self.context.cloud.rules().bounds_write_size
            || asked.is_autoscaled() == actual.is_autoscaled();
        if !is_alike || (asked.min(), asked.max()) != (actual.min(), actual.max()) {
            self.differ(
                asked.claim_field(),
                asked.to_string(),
                actual.to_string(),
                true,
            );
        }
    }

    fn compare_version(&mut self, status: &ProviderStatus) {
        // An unpinned pool would be rolled up to the control plane.
        let control_plane = self
            .observed
            .cluster
            .as_ref()
            .and_then(|it| it.status.version.as_ref());
        let followed = (control_plane.map(|it| Version::of_minor(it.minor)))
            .max(self.desired.cluster.version.cloned());
        let floor = self
            .asked
            .version
            .cloned()
            .or(followed.filter(|_| self.pool.is_some()));
        if let (Some(floor), Some(running)) = (floor, &status.version)
            && !running.satisfies(&floor)
        {
            self.differ("version", floor.to_string(), running.to_string(), true);
        }
    }

    fn compare_release(&mut self, status: &ProviderStatus, found: &Object) {
        let Some((version, name)) = status.version.as_ref().zip(status.image_version.as_ref())
        else {
            return;
        };
        let running = self.context.cloud.release(found, name);
        if let Some(asked) = self.asked.releases(found).at(version.minor)
            && asked.name != *name
        {
            let would_roll = asked.follows(running.as_ref());
            self.differ(IMAGE_VERSION, asked.name.clone(), name.clone(), would_roll);
        }
    }
}

/// Everything that the object has and that can be sent back to it.
pub fn sendable(context: &Context, kind: &Kind, at_provider: &Object) -> Object {
    let mut found = at_provider.clone();
    context.cloud.as_sent(&mut found);
    let owned = kind.owned_paths().filter(|it| !kind.filled_in.contains(it));
    for path in kind.not_adopted.iter().copied().chain(owned) {
        found.take(path);
    }
    kind.schema.keep_settings(&mut found);
    found.retain(|key, value| !(kind.left_alone.contains(&key.as_str()) && is_zero(value)));
    match required::schema(context, kind) {
        Some(schema) => openapi::fitted(&schema, found),
        None => found,
    }
}

pub fn words(value: Option<&Value>) -> String {
    match value {
        None => "unset".into(),
        Some(Value::String(text)) => shorten(text),
        Some(other) => shorten(&other.to_string()),
    }
}
