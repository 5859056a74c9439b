//! Reports what the cloud cannot honour. Each cloud's own rules are in its `check` folder.

use super::part::Part;
use crate::api::{Findings, PoolName};
use crate::cloud::CloudFindings;
use crate::desired::Desired;
use crate::diff::Diff;
use crate::observe::{Context, Observed};
use crate::state::Stage;

pub fn check(
    context: &Context,
    observed: &Observed,
    desired: &Desired,
    diff: &Diff,
    unfit: Vec<(Option<PoolName>, CloudFindings)>,
    findings: &mut Findings,
) {
    let claim = context.claim;
    for (pool, found) in unfit
        .into_iter()
        .chain(of_adopted(context, observed, desired, diff))
    {
        for error in found.errors {
            let path = claim.path_in(pool.as_ref(), &error.field);
            findings.add_with_key(path, error.key.as_deref(), error.message);
        }
        let resource = pool
            .as_ref()
            .and_then(|name| Some((name, desired.pools.get(name)?, claim.pool(name)?)));
        let (part, fields) = match resource {
            Some((name, resource, pool)) => {
                (Part::pool(context, observed, name, resource), &*pool.fields)
            }
            None => (Part::cluster(context, observed, desired), &claim.fields),
        };
        for refusal in found.refusals {
            let is_new = refusal
                .causes
                .iter()
                .any(|it| part.is_edited(context, fields, it));
            findings.add_if_new(
                is_new,
                claim.path_in(pool.as_ref(), &refusal.field),
                refusal.message,
            );
        }
        for (field, message) in found.warnings {
            findings.warn(claim.path_in(pool.as_ref(), field), message);
        }
    }
    for record in observed.all().map(|it| &it.record) {
        if let Some(pool) = record.pool().filter(|pool| pool.stage == Stage::Serving)
            && record.phase.was_created()
            && !record.is_observe_only()
            && let Some((field, cure)) = context.cloud.harmful_default(record)
        {
            findings.warn(claim.pool_path(&pool.name, field), cure);
        }
    }
}

/// What the cloud has against an edit together with what a pool came with.
fn of_adopted(
    context: &Context,
    observed: &Observed,
    desired: &Desired,
    diff: &Diff,
) -> Vec<(Option<PoolName>, CloudFindings)> {
    let each = desired.pools.iter().filter_map(|(name, asked)| {
        let newest = observed.generations(name).next_back()?;
        let (record, pool) = (&newest.record, asked.pool.as_ref()?.source);
        record.spec.adopted.as_ref()?;
        // An edit that still waits can always be taken back.
        let is_taken_back = record.claim.disruptive_fields? == asked.disruptive_fields
            && !record.claim.fields.has_same("overrides", &pool.fields);
        let edited = &diff.changes.of(newest).filter(|_| !is_taken_back)?.settings;
        let (mut found, cloud_context) = (
            CloudFindings::default(),
            desired.placement.cloud_context(context.claim),
        );
        (context.cloud).check_adopted(&cloud_context, pool, record, edited, &mut found);
        Some((Some(name.clone()), found))
    });
    each.collect()
}
