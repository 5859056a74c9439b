//! Records that are made from the claim alone: for what is not in the cloud yet, or is only watched.

use super::amend::retarget;
use super::records::Target;
use crate::api::Version;
use crate::desired::{DesiredPool, DesiredResource};
use crate::observe::{Context, ObservedResource};
use crate::settings::{self, DottedPath, Object};
use crate::state::{Access, LastClaim, Phase, PoolRecord, Record, Role, Serial, Spec, Update};

pub fn record(
    target: &Target,
    desired: &DesiredResource,
    paused: bool,
    version: Option<Version>,
    floor: u32,
) -> Record {
    let adopted = (target
        .predecessor
        .and_then(|old| old.record.spec.adopted.as_ref()))
    .map(|it| handed_on(desired, it));
    let rest = (target.accepted).map(|it| {
        it.desired
            .rest_of_spec(target.context, target.key, desired.observe_only)
    });
    let mut record = Record {
        role: (desired.pool.as_ref()).map_or(Role::Dependent, |it| {
            Role::Pool(pool(target, desired, it, floor))
        }),
        phase: Phase::new(paused, false),
        cloud_name: target.cloud_name.map(str::to_owned),
        spec: Spec {
            settings: desired.settings_over(adopted.as_ref()).into_owned(),
            rest: rest.unwrap_or_default(),
            access: Access::Observe,
            ignored: desired.ignored.to_vec(),
            needs: desired.needs.clone(),
            adopted,
            ..Spec::default()
        },
        update: Update::default(),
        claim: LastClaim {
            version: desired.version.cloned(),
            disruptive_fields: Some(desired.disruptive_fields),
            fields: desired.fields.clone(),
        },
    };
    if !desired.observe_only {
        record.spec.access = if desired.kind.learns_name {
            Access::ManageAndLearn
        } else {
            Access::Manage
        };
        settings::patch(&mut record.spec.settings, &desired.layers.at_birth);
        record.spec.init = desired.layers.init.clone();
        record.spec.init_at_creation = desired.layers.init_at_creation.clone();
        record.update.release = release(target, desired, &record, version.as_ref());
        record.update.version = version;
    } else if let Some(pool) = &desired.pool {
        record.cloud_name = Some(pool.source.name_to_adopt().into());
    }
    record
}

/// With no version of its own a pool is built at the control plane's, and until that runs it is paused.
fn release(
    target: &Target,
    desired: &DesiredResource,
    record: &Record,
    version: Option<&Version>,
) -> Option<String> {
    let accepted = target.accepted?;
    let control_plane = (accepted.diff.comparison.version()).or(accepted.desired.cluster.version);
    let releases = desired.releases(&record.spec.settings);
    Some(releases.at(version.or(control_plane)?.minor)?.name.clone())
}

fn pool(target: &Target, desired: &DesiredResource, pool: &DesiredPool, floor: u32) -> PoolRecord {
    let (settings, size) = (&pool.source.settings, pool.size.held_at(floor));
    let count = settings
        .count
        .filter(|_| target.generation == Serial::FIRST);
    PoolRecord {
        is_default: pool.is_default,
        traits: pool.traits.clone(),
        revision: settings.revision.clone(),
        parent: desired
            .kind
            .parent_path
            .and(target.parent)
            .map(str::to_owned),
        seed: (size.is_autoscaled() && !desired.observe_only)
            .then(|| size.clamp(count.unwrap_or(0))),
        spread: desired.layers.spread,
        ..PoolRecord::new(pool.source.name.clone(), target.generation, size)
    }
}

/// The successor of an adopted pool has whatever that came with. A default inside one of its blocks
/// could contradict the rest, so only the ones that cure a harm go there.
fn handed_on(desired: &DesiredResource, adopted: &Object) -> Object {
    let mut both = desired.layers.defaults.clone();
    both.extend(adopted.clone());
    let zeros = settings::leaves(adopted).into_iter().filter(|path| {
        (desired.kind.unset_when_zero.iter()).any(|it| settings::covers(it, path))
            && settings::get(adopted, path).is_some_and(settings::is_zero)
    });
    for path in zeros.chain(desired.kind.schema.blanks_with_a_default(adopted)) {
        settings::set(&mut both, &path, None);
    }
    for path in desired.kind.curing_defaults {
        if let (None, Some(default)) = (both.at(path), desired.layers.defaults.at(path)) {
            both.put(path, default.clone());
        }
    }
    both
}

/// Replaces the record of a resource that is not in the cloud. Should an earlier attempt turn out to have
/// left something behind after all, the changed fields will not show, and it is never taken for done.
pub fn in_place_of(context: &Context, observed: &ObservedResource, mut new: Record) -> Record {
    let old = &observed.record;
    new.update = Update {
        version: new.update.version,
        release: new.update.release,
        pending: old.update.pending.clone(),
        edition: old.update.edition,
        excused: old.update.excused,
        lease: old.update.lease,
        ..Update::default()
    };
    let is_same = (&old.spec.settings, &old.update.version, old.pool())
        == (&new.spec.settings, &new.update.version, new.pool())
        && old.update.release == new.update.release;
    if old.phase.is_paused() || is_same || old.is_observe_only() {
        return new;
    }
    let mut record = old.clone();
    retarget(context, observed, &mut record, |record| *record = new);
    record
}

/// If the time has come, turns the record of a watched object into one that manages it exactly as it is.
pub fn take_over(
    target: &Target,
    desired: &DesiredResource,
    observed: &ObservedResource,
    record: &mut Record,
) -> bool {
    let Some(accepted) = target.accepted else {
        return false;
    };
    let Some(mut found) = accepted
        .diff
        .adoption
        .takeover
        .get(&observed.index)
        .cloned()
    else {
        return false;
    };
    let spec = &mut record.spec;
    // What only creation reads would differ for ever if it were left out.
    spec.init = observed.at_provider().unwrap_or_default();
    spec.init
        .retain(|key, _| desired.layers.init.contains_key(key));
    // The rest may be somebody's choice, and is handed on.
    let kind = desired.kind;
    spec.filled_in = kind.take_filled_in(&mut found, |path| kind.owned.contains(&path));
    spec.adopted = Some(found.clone());
    spec.settings = found;
    spec.access = Access::Manage;
    spec.rest = accepted
        .desired
        .rest_of_spec(target.context, target.key, false);
    record.phase = Phase::Created;
    true
}
