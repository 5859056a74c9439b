//! The difference between one record's settings and the desired ones.

use std::borrow::Cow;
use std::cell::LazyCell;

use serde_json::Value;

use super::release::{ControlPlaneVersions, ReleaseChange};
use super::{ChangeSummary, FieldChange};
use crate::cloud::{IMAGE_VERSION, Impact};
use crate::desired::DesiredResource;
use crate::observe::ObservedResource;
use crate::settings::{self, DottedPath, FieldPath, Object, covers};
use crate::state::Record;

const ZONES: &str = "zones";

pub struct Change<'a> {
    /// The settings that this resource should have.
    pub settings: Cow<'a, Object>,
    pub fields: Vec<FieldChange>,
    /// Claim fields that only a new generation can honour, though no setting shows them.
    pub renewals: Vec<&'static str>,
    pub release: ReleaseChange,
    /// The claim's fields behind the changes to the kind's `indirect` settings.
    pub(super) indirect_causes: Vec<&'static str>,
    /// The claim's own fields are as they were.
    caused_by_input: bool,
}

impl<'a> Change<'a> {
    pub(super) fn between(
        resource: &ObservedResource,
        desired: &'a DesiredResource,
        control_plane: ControlPlaneVersions,
    ) -> Self {
        let (record, recorded) = (&resource.record, &resource.record.spec.settings);
        let mut settings = desired.settings_over(record.spec.adopted.as_ref());
        if desired.kind.is_never_edited && *settings != *recorded {
            settings = Cow::Owned(recorded.clone());
        }
        let at_provider = LazyCell::new(|| resource.at_provider().unwrap_or_default());
        let mut paths = Vec::new();
        if *settings != *recorded {
            (desired.cloud).carry_over(
                record,
                &|| at_provider.clone(),
                &desired.layers.at_birth,
                settings.to_mut(),
            );
            paths = settings::differing(recorded, &settings);
        }
        paths.retain(|path| {
            let stays = stays(desired, record, &settings, &|| &at_provider, path);
            if stays {
                settings::set(settings.to_mut(), path, settings::get(recorded, path));
            }
            !stays
        });
        for key in (record.spec.ignored.iter()).filter(|key| !desired.ignored.contains(key)) {
            let path = vec![key.clone()];
            if paths.iter().all(|other| other[0] != *key)
                && has_drifted(desired, &settings, &at_provider, &path)
            {
                paths.push(path);
            }
        }
        let release = ReleaseChange::between(resource, desired, &settings, control_plane);
        let newest = control_plane.running.max(control_plane.asked);
        let is_pinned = !release.asked.is_empty()
            || (desired.version.zip(newest)).is_some_and(|(pin, it)| pin.minor < it.minor);
        // Only a new pool can take such a change and keep to a version or a release that the claim names.
        let would_unpin = desired.kind.upgrades_too.filter(|_| is_pinned);
        let classed = |path| {
            let mut field = FieldChange::new(desired, recorded, &settings, &at_provider, path);
            if field.impact == Impact::Rolling
                && would_unpin.is_some_and(|it| covers(it, &field.path))
            {
                field.impact = Impact::Replacing;
            }
            field
        };
        Self {
            fields: paths.into_iter().map(classed).collect(),
            renewals: renewals(resource, desired, &settings),
            release,
            indirect_causes: Vec::new(),
            caused_by_input: (record.claim.disruptive_fields)
                .is_none_or(|it| it == desired.disruptive_fields),
            settings,
        }
    }

    pub fn summary(&self) -> ChangeSummary {
        let impacts = (self.fields.iter().map(|field| field.impact)).chain(self.release.impact());
        let renewal = (!self.renewals.is_empty()).then_some(Impact::Replacing);
        ChangeSummary {
            harmless: impacts.clone().any(|impact| impact == Impact::Harmless),
            impact: impacts.chain(renewal).max().unwrap_or_default(),
            keeps_size: self.renewals.contains(&ZONES),
            unknown: self.fields.iter().any(|field| field.is_unknown),
            caused_by_input: self.caused_by_input,
        }
    }

    /// The claim's fields behind the changes whose impact `counts`.
    pub fn causes(&self, counts: impl Fn(Impact) -> bool) -> Vec<String> {
        let fields = self
            .fields
            .iter()
            .filter(|it| counts(it.impact) && !it.is_indirect)
            .map(|it| it.claim_field.as_str());
        let renewals = self
            .renewals
            .iter()
            .chain(&self.indirect_causes)
            .copied()
            .filter(|_| counts(Impact::Replacing));
        let release = self
            .release
            .impact()
            .is_some_and(&counts)
            .then_some(IMAGE_VERSION);
        let mut causes: Vec<_> = fields
            .chain(renewals)
            .chain(release)
            .map(String::from)
            .collect();
        causes.sort();
        causes.dedup();
        causes
    }
}

fn renewals(
    resource: &ObservedResource,
    desired: &DesiredResource,
    settings: &Object,
) -> Vec<&'static str> {
    let record = &resource.record;
    let (Some(recorded), Some(pool)) = (record.pool(), &desired.pool) else {
        return Vec::new();
    };
    // Where the cloud counts per zone, the provider would first give the old zones the new count each.
    let zones = |settings: &Object| {
        let named = desired
            .kind
            .path_of(ZONES)
            .and_then(|path| settings.at(path)?.as_array());
        named.map_or(recorded.spread, |zones| zones.len() as u32)
    };
    let is_respread = desired.layers.spread > 0
        && !pool.size.is_autoscaled()
        && zones(&record.spec.settings) != zones(settings);
    let mut renewals = Vec::from_iter(is_respread.then_some(ZONES));
    // A record that was rebuilt knows neither.
    if record.claim.disruptive_fields.is_some() {
        // Format 1 recorded it as it was typed.
        let revision = recorded
            .revision
            .as_deref()
            .map(str::trim)
            .filter(|it| !it.is_empty());
        renewals
            .extend((revision != pool.source.settings.revision.as_deref()).then_some("revision"));
        renewals.extend((recorded.traits.windows != pool.traits.windows).then_some("os"));
    }
    // It seemed to have left nothing in the cloud and was edited in place, but it had.
    if resource.exists() && !recorded.is_default {
        let pending = (record.update.pending.iter()).filter_map(|path| desired.kind.field_at(path));
        renewals.extend(
            pending
                .filter(|it| it.impact == Impact::Replacing)
                .map(|it| it.claim),
        );
    }
    renewals
}

/// Whether other writers have changed a field that was left to them, which the provider will undo.
fn has_drifted(
    desired: &DesiredResource,
    settings: &Object,
    at_provider: &Object,
    path: &[String],
) -> bool {
    let (asked, actual) = (
        settings::get(settings, path),
        settings::get(at_provider, path),
    );
    let is_tags = desired
        .kind
        .field_at(path)
        .is_some_and(|it| it.claim == "tags");
    !settings::shows(asked, actual) || is_tags && asked != actual
}

/// Whether a field keeps its recorded value although `settings` has another.
fn stays<'a>(
    desired: &DesiredResource,
    record: &Record,
    settings: &Object,
    at_provider: &dyn Fn() -> &'a Object,
    path: &FieldPath,
) -> bool {
    let kind = desired.kind;
    let (recorded, asked) = (
        settings::get(&record.spec.settings, path),
        settings::get(settings, path),
    );
    let is_sticky = |sticky: &&str| settings.at(sticky).is_none() && covers(sticky, path);
    let is_in = |paths: &[&str]| paths.iter().any(|it| covers(it, path));
    let keeps_first_default = settings::get(desired.overrides, path).is_none()
        && (is_in(kind.named_defaults) || recorded.is_none() && is_in(kind.later_defaults));
    // No node is disrupted for a blank, a name's letter case or a list's order.
    let is_costly = kind
        .field_at(path)
        .is_some_and(|field| field.impact > Impact::Harmless && field.claim != "tags");
    let is_only_our_spelling = || {
        let mut respelled = record.spec.settings.clone();
        desired.cloud.respell(&mut respelled);
        settings::get(&respelled, path) == asked
    };
    let is_respelling = recorded.is_some()
        && asked.is_some()
        && settings::shows(recorded, asked)
        && settings::shows(asked, recorded)
        && (is_costly || is_only_our_spelling());
    path.first().is_some_and(|first| desired.ignored.contains(first))
        || kind.sticky.iter().any(is_sticky)
        || keeps_first_default
        || is_costly && [recorded, asked].into_iter().flatten().all(is_blank)
        // The spelling that the provider shows is taken, or it would never stop updating.
        || is_respelling && settings::get(at_provider(), path) != asked
}

fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
}
