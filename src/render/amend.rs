//! Changes to the record of a resource that is in the cloud. One that needs none is never copied.

use std::borrow::Cow;

use super::records::Target;
use crate::api::Size;
use crate::cloud::{Field, Impact, Kind, ProviderSpec, Response, Unset, await_witness};
use crate::desired::DesiredResource;
use crate::diff::{Change, ReleaseStep};
use crate::observe::{Context, ObservedResource};
use crate::planner::{Action, Scope};
use crate::settings::{self, Object, covers};
use crate::state::{Access, Phase, Record, Stage, Traits};

/// Writes a field of a `Cow` only if it differs.
macro_rules! update {
    ($record:ident . $($field:ident).+, $value:expr) => {
        if $record.$($field).+ != *$value {
            $record.to_mut().$($field).+.clone_from($value);
        }
    };
}

pub fn record<'a>(
    target: &Target,
    observed: &'a ObservedResource,
    action: Option<&Action>,
) -> Cow<'a, Record> {
    let change = target.change_of(Some(observed));
    let mut record = Cow::Borrowed(&observed.record);
    if let Some(action) = action {
        act(target.context, observed, record.to_mut(), action, change);
    }
    if let Some((desired, change)) = target.desired.zip(change) {
        let taken = match action {
            Some(Action::Edit { settings, .. }) => *settings,
            _ => Scope::Nothing,
        };
        note_claim(&mut record, desired, change, taken);
    }
    record
}

fn act(
    context: &Context,
    observed: &ObservedResource,
    record: &mut Record,
    action: &Action,
    change: Option<&Change>,
) {
    match action {
        Action::Unpause => record.phase = Phase::Creating,
        Action::Upgrade(version) => retarget(context, observed, record, |it| {
            it.update.version = Some(version.clone());
            it.update.release = change.and_then(|it| it.release.for_minor(version.minor));
        }),
        Action::WithdrawVersion => retarget(context, observed, record, |it| {
            (it.update.version, it.update.release) = (None, None)
        }),
        Action::Edit { settings, size } => retarget(context, observed, record, |it| {
            edit(it, change, *settings, *size)
        }),
        Action::Stage(stage) => {
            let set = |it: &mut Record| {
                it.pool_mut()
                    .into_iter()
                    .for_each(|pool| pool.stage = *stage)
            };
            let taint_changes = (record.pool())
                .is_some_and(|pool| (pool.stage == Stage::Serving) != (*stage == Stage::Serving));
            // Only the taint is a change in the cloud, and a resource with nothing there has none to wait for.
            match taint_changes && record.phase.was_created() {
                true => retarget(context, observed, record, set),
                false => set(record),
            }
        }
        Action::Skip | Action::Create { .. } | Action::AllowDeletion | Action::Delete => {}
    }
}

fn edit(record: &mut Record, change: Option<&Change>, scope: Scope, size: Option<Size>) {
    if let Some(change) = change {
        for field in change.fields.iter().filter(|it| scope.takes(it.impact)) {
            settings::set(
                &mut record.spec.settings,
                &field.path,
                settings::get(&change.settings, &field.path),
            );
            record.spec.ignored.retain(|key| *key != field.path[0]);
            // Late initialization would put it back, and has saved the name by now.
            if field.is_removal && record.spec.access == Access::ManageAndLearn {
                record.spec.access = Access::Manage;
            }
        }
        if change.release.impact().is_some_and(|it| scope.takes(it)) {
            record.update.release = match &change.release.step {
                Some(ReleaseStep::Raise(release)) => Some(release.clone()),
                _ => None,
            };
        }
    }
    if let Some((pool, size)) = record
        .pool_mut()
        .zip(size)
        .filter(|(pool, size)| pool.size != *size)
    {
        (pool.size, pool.seed) = (size, None);
    }
}

/// Changes what is asked of the cloud, and notes what must show before that is done.
pub fn retarget(
    context: &Context,
    observed: &ObservedResource,
    record: &mut Record,
    change: impl FnOnce(&mut Record),
) {
    let (cloud, kind) = (context.cloud, observed.kind);
    let before = ProviderSpec::of(cloud, kind, record).for_provider;
    change(record);
    let after = ProviderSpec::of(cloud, kind, record).for_provider;
    for path in settings::differing(&before, &after) {
        let pending = &mut record.update.pending;
        pending.retain(|other| *other != path);
        pending.extend(will_show(kind, &path, &before, &after).then_some(path));
    }
    await_witness(cloud, kind, record, &before);
    record.update.supersede(observed.conditions.failure_id());
    record.update.since = record.phase.was_created().then_some(context.now);
}

fn will_show(kind: &Kind, path: &[String], before: &Object, after: &Object) -> bool {
    match (settings::get(after, path), kind.field_at(path)) {
        _ if kind.is_native || kind.schema.is_reference(path) => false,
        (Some(_), field) => field.is_some() || !kind.owned_paths().any(|owned| covers(owned, path)),
        (None, Some(field)) => field.unset == Unset::Clears,
        (None, None) => kind.schema.response(path, before, after) == Response::Updates,
    }
}

/// Notes what the claim says about a resource without asking anything of the cloud.
fn note_claim(record: &mut Cow<Record>, desired: &DesiredResource, change: &Change, taken: Scope) {
    let mut outstanding = change.fields.iter().filter(|it| !taken.takes(it.impact));
    let is_undisrupted = change.renewals.is_empty()
        && (change.release.impact()).is_none_or(|it| it == Impact::Harmless || taken.takes(it))
        && outstanding.clone().all(|it| it.impact == Impact::Harmless);
    if is_undisrupted {
        update!(
            record.claim.disruptive_fields,
            &Some(desired.disruptive_fields)
        );
        // What only a new object would need is not this one's.
        if record.spec.needs.is_empty() && desired.layers.at_birth.is_empty() {
            update!(record.spec.needs, &desired.needs);
        }
    }
    update!(record.claim.version, &desired.version.cloned());
    update!(record.claim.fields, &desired.fields);
    note_pool(record, desired, is_undisrupted);

    // A field stays ignored until the step that takes it back.
    let still_ignored = (record.spec.ignored.iter())
        .filter(|key| outstanding.clone().any(|it| it.path[0] == **key));
    let ignored: Vec<_> = desired
        .ignored
        .iter()
        .chain(still_ignored)
        .cloned()
        .collect();
    update!(record.spec.ignored, &ignored);
    if outstanding.next().is_none() {
        note_named(record, desired);
    }
}

/// A record that was rebuilt learns its system and its revision once nothing disruptive is outstanding.
fn note_pool(record: &mut Cow<Record>, desired: &DesiredResource, is_undisrupted: bool) {
    let Some((recorded, pool)) = record.pool().zip(desired.pool.as_ref()) else {
        return;
    };
    let (windows, revision) = match is_undisrupted {
        true => (pool.traits.windows, pool.source.settings.revision.clone()),
        false => (recorded.traits.windows, recorded.revision.clone()),
    };
    let traits = Traits {
        windows,
        ..pool.traits.clone()
    };
    if (&recorded.traits, &recorded.revision) != (&traits, &revision)
        && let Some(recorded) = record.to_mut().pool_mut()
    {
        (recorded.traits, recorded.revision) = (traits, revision);
    }
}

/// Keeps what an object was adopted with in step with what the claim has named. A label or taint is then
/// the claim's, and goes when the claim drops it; any other setting stays at its last value.
fn note_named(record: &mut Cow<Record>, desired: &DesiredResource) {
    let Some(mut adopted) = record.spec.adopted.clone() else {
        return;
    };
    // What an edit has outgrown must not come back once that edit is the past.
    let outgrown = settings::differing(&adopted, &desired.settings_over(Some(&adopted)));
    for path in [&desired.layers.named, desired.overrides]
        .into_iter()
        .flat_map(settings::leaves)
        .chain(outgrown)
    {
        let is_the_claims = desired
            .kind
            .field_at(&path)
            .is_some_and(Field::goes_with_the_claim);
        let value = settings::get(&record.spec.settings, &path).filter(|_| !is_the_claims);
        settings::set(&mut adopted, &path, value);
    }
    // A rebuilt record counts as adopted only until it turns out to be what the claim alone gives.
    let adopted = Some(adopted).filter(|_| record.spec.settings != desired.settings);
    update!(record.spec.adopted, &adopted);
}
