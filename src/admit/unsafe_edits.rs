//! Words each [unsafe edit](super::safety) as an error: the field, and the way on.

use super::safety::{UnsafeEdit, unsafe_edits};
use crate::api::Findings;
use crate::cloud::Impact;
use crate::desired::Desired;
use crate::diff::{Change, Diff};
use crate::observe::{Context, Observed};

pub fn check(
    context: &Context,
    observed: &Observed,
    desired: &Desired,
    diff: &Diff,
    findings: &mut Findings,
) {
    check_dependents(context, observed, desired, diff, findings);
    for (pool, edit) in unsafe_edits(&diff.comparison, &observed.rollout) {
        let resource = pool.map_or(observed.cluster.as_ref(), |pool| {
            observed.generations(pool).next()
        });
        let change = resource.and_then(|it| diff.changes.of(it));
        for (field, message) in words(edit, change, context.cloud.rules().title, pool.is_some()) {
            findings.add(context.claim.path_in(pool, &field), message);
        }
    }
}

fn check_dependents(
    context: &Context,
    observed: &Observed,
    desired: &Desired,
    diff: &Diff,
    findings: &mut Findings,
) {
    for dependent in &desired.dependents {
        let resource = observed.dependents.get(dependent.key.as_str());
        let change = resource
            .filter(|it| !it.progress.is_uncreated && !it.record.is_observe_only())
            .and_then(|it| diff.changes.of(it));
        // A resource group serves a cluster in any location, so the claim's own fields may move on.
        let overridden = change
            .iter()
            .flat_map(|it| &it.fields)
            .filter(|it| it.claim_field.starts_with("overrides."));
        for field in overridden.filter(|it| it.impact == Impact::Replacing) {
            let (key, path) = (&dependent.override_key, field.path.join("."));
            findings.add(
                context
                    .claim
                    .path(&format!("resourceOverrides.{key}.{path}")),
                format!(
                    "cannot change once the {} exists; set it back",
                    dependent.resource.kind.kind
                ),
            );
        }
    }
}

/// Each field at fault, with its message.
fn words(
    edit: UnsafeEdit,
    change: Option<&Change>,
    cloud: &str,
    is_of_pool: bool,
) -> Vec<(String, String)> {
    let (field, message) = match edit {
        UnsafeEdit::Immutable => return immutable(change, cloud, is_of_pool),
        UnsafeEdit::ProtectedFromReplacement => {
            let message = "would replace a protected pool; set it back, and set protect: false in an edit of its own first";
            let causes = change
                .iter()
                .flat_map(|it| it.causes(|impact| impact >= Impact::Rolling));
            return causes.map(|field| (field, message.into())).collect();
        }
        UnsafeEdit::Downgrade(running) => (
            "version",
            format!("is below the running {running}, and there is no way down; set it back"),
        ),
        UnsafeEdit::AboveControlPlane(ceiling) => (
            "version",
            format!(
                "is above the control plane's {ceiling}; lower it, or raise the cluster's version"
            ),
        ),
        UnsafeEdit::TooOldToCreate(oldest) => (
            "version",
            format!(
                "this needs a new pool, and {cloud} cannot create one below {oldest} here; raise it or remove it"
            ),
        ),
        UnsafeEdit::ProtectedFromRemoval => {
            let cure = "put it back, set protect: false, and remove it in a later edit";
            ("", format!("is protected and cannot be removed; {cure}"))
        }
        UnsafeEdit::DefaultPoolRemoved => {
            let cure = "put it back; to move work off it, shrink it to one node and taint it CriticalAddonsOnly=true:NoSchedule";
            (
                "",
                format!("is the {cloud} default pool and cannot be removed; {cure}"),
            )
        }
        UnsafeEdit::OnlySystemPoolDeletedFirst => {
            let message = "DeleteFirst would leave the cluster without a system pool; add another, or use Replace";
            ("upgrade.strategy", message.into())
        }
    };
    vec![(field.into(), message)]
}

fn immutable(change: Option<&Change>, cloud: &str, is_of_pool: bool) -> Vec<(String, String)> {
    let (what, other) = match is_of_pool {
        true => (
            format!("the {cloud} default pool"),
            "put it in another pool",
        ),
        false => ("a running cluster".into(), "create another cluster"),
    };
    let fields = change.iter().flat_map(|it| &it.fields);
    let each = fields
        .filter(|it| it.impact == Impact::Replacing)
        .map(|field| {
            let verb = if field.is_removal {
                "be unset"
            } else {
                "change"
            };
            (
                field.claim_field.clone(),
                format!("cannot {verb} on {what}; set it back, or {other}"),
            )
        });
    each.collect()
}
