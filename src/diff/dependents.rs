//! Dependent resources that an adopted cluster may have already, such as add-ons: how each differs from the
//! claim, and whether it can be taken over as it is.

use super::adoption::{Adoption, sendable, words};
use super::field::FieldChange;
use crate::api::{Adopt, Difference, Fatal};
use crate::cloud::{Impact, Origin, Timing};
use crate::desired::{Desired, DesiredDependent};
use crate::observe::{Context, Observed, ObservedResource, required, shorten};
use crate::settings::{self, DottedPath, Object};
use crate::state::reread_key;

/// Adds them to the `adoption` of the cluster and its pools. They go with the cluster, all or none. One that is
/// listed later is taken over as it is, and what differs is then an edit like any other.
pub fn compare<'a>(
    context: &Context,
    observed: &'a Observed<'a>,
    desired: &Desired,
    adoption: &mut Adoption<'a>,
) -> Result<(), Fatal> {
    let is_asked_for = context.claim.spec.adopt == Some(Adopt::Manage);
    let (mut taken, mut differences, mut are_all_read) = (Vec::new(), Vec::new(), true);
    for asked in (desired.dependents.iter()).filter(|it| it.resource.observe_only) {
        let Some(origin) = &asked.origin else {
            continue;
        };
        let resource = observed.dependents.get(asked.key.as_str());
        if resource.is_some_and(ObservedResource::is_not_found) {
            differences.extend(
                observed
                    .cluster_runs()
                    .then(|| absence(context, asked, origin)),
            );
            continue;
        }
        let reading = resource.ok_or(None).and_then(|it| {
            if !it.progress.running || it.conditions.sync_error.is_some() {
                return Err(it.conditions.sync_error);
            } else if !is_asked_for {
                return Ok((it, it.raw_at_provider));
            }
            let key = reread_key(desired.edit, it.key);
            adoption.rereads.push((key.clone(), it));
            Ok((
                it,
                required::reread(context.request, context.cloud, &key, it.kind)?,
            ))
        });
        match reading {
            Ok((resource, reading)) => {
                let found = found(context, asked, &resource.own_part(reading)?);
                differences.extend(between(context, asked, origin, &found));
                taken.push((resource.index, found));
            }
            Err(error) => {
                let why = shorten(error.unwrap_or("it is being looked for in the cloud"));
                adoption.unread.push((asked.key.clone(), why));
                are_all_read = false;
            }
        }
    }

    if desired.cluster.observe_only {
        if !are_all_read || differences.iter().any(|it| it.blocking) {
            adoption.takeover.clear();
        }
        adoption.differences.extend(differences);
    }
    let mut others = desired.pools.values().chain([&desired.cluster]);
    if is_asked_for && !(adoption.takeover.is_empty() && others.any(|it| it.observe_only)) {
        adoption.takeover.extend(taken);
    }
    Ok(())
}

/// The settings to take it over with. What only steers the provider is the claim's from the start.
fn found(context: &Context, asked: &DesiredDependent, at_provider: &Object) -> Object {
    let (kind, settings) = (asked.resource.kind, &asked.resource.settings);
    let mut found = sendable(context, kind, at_provider);
    for path in kind.identifying.iter().chain(kind.not_adopted) {
        settings::set(&mut found, &settings::path(path), settings.at(path));
    }
    found
}

fn between(
    context: &Context,
    asked: &DesiredDependent,
    origin: &Origin,
    found: &Object,
) -> Vec<Difference> {
    let resource = &asked.resource;
    let after = resource.settings_over(Some(found));
    let each = settings::differing(found, &after).into_iter().map(|path| {
        let field = match origin.parts.iter().find(|it| it.0 == path[0]) {
            _ if settings::get(resource.overrides, &path).is_some() => {
                format!(
                    "resourceOverrides.{}.{}",
                    asked.override_key,
                    path.join(".")
                )
            }
            Some((_, part)) => format!("{}.{part}", origin.field),
            None => origin.field.clone(),
        };
        Difference {
            field: context.claim.path(&field),
            claim: words(settings::get(&after, &path)),
            cloud: words(settings::get(found, &path)),
            blocking: FieldChange::new(resource, found, &after, found, path).impact
                > Impact::Harmless,
        }
    });
    each.collect()
}

fn absence(context: &Context, asked: &DesiredDependent, origin: &Origin) -> Difference {
    let blocking = matches!(&asked.timing, Timing::Addon(it) if it.is_preinstalled);
    let cloud = match blocking {
        true => "no such add-on, and to make it would restart the pods that run without one",
        false => "none, so it will be made",
    };
    Difference {
        field: context.claim.path(&origin.field),
        claim: origin.what.clone(),
        cloud: cloud.into(),
        blocking,
    }
}
