//! A cluster needs a System pool with a node that takes the cloud's own pods, such as DNS.

use crate::api::{Findings, Mode, Size};
use crate::cloud::{Kind, admits_system_pods};
use crate::desired::Desired;
use crate::observe::{Context, Observed, ObservedResource};
use crate::settings::Object;

/// From the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hosting {
    Tainted,
    MayBeEmpty,
    Always,
}

pub fn check(context: &Context, observed: &Observed, desired: &Desired, findings: &mut Findings) {
    let needs_one =
        desired.placement.existing.is_none() && context.cloud.rules().default_pool.is_none();
    if !needs_one || desired.pools.is_empty() || !findings.all_readable() {
        return;
    }
    let hosting = |kind: &Kind, settings: &Object, size: Size| match () {
        _ if !admits_system_pods(context.cloud, kind, settings) => Hosting::Tainted,
        _ if size.min() == 0 => Hosting::MayBeEmpty,
        _ => Hosting::Always,
    };
    let asked = desired.pools.values().filter_map(|it| {
        let pool = it.pool.as_ref().filter(|pool| pool.traits.system)?;
        Some(hosting(it.kind, &it.settings, pool.size))
    });
    let asked = asked.max();
    let path = || context.claim.path("nodePools");
    let mut system = (desired.pools.values().flat_map(|it| &it.pool)).filter(|it| it.traits.system);
    // `mode: System` on a spot pool has an error of its own.
    if system
        .all(|it| it.source.settings.is_spot() && it.source.settings.mode != Some(Mode::System))
    {
        let runs_that_way = asked.is_some()
            && (desired.cluster.observe_only
                || runs_on_spot(observed)
                || is_unedited(observed, desired));
        let cure = "add a Linux pool that is not spot";
        match runs_that_way {
            true => findings.warn(
                path(),
                format!("system pods run on spot nodes, which can all go at once; {cure}"),
            ),
            false => return findings.add(path(), format!("needs a system pool; {cure}")),
        }
    }
    let Some(asked) = asked.filter(|it| *it < Hosting::Always) else {
        return;
    };
    let recorded = observed.all().filter_map(|it| {
        let pool = it.record.pool().filter(|pool| pool.traits.system)?;
        Some(hosting(it.kind, &it.record.spec.settings, pool.size))
    });
    // What is adopted already runs that way.
    let is_worse =
        asked < recorded.max().unwrap_or(Hosting::Always) && !desired.cluster.observe_only;
    let tolerated = context.cloud.rules().system_taints.join(", ");
    findings.add_if_new(
        is_worse && !is_unedited(observed, desired),
        path(),
        format!("no system pool is sure to have a node for system pods; give one a minimum of 1 and no hard taint but {tolerated}"),
    );
}

/// Whether the cluster came with no other Linux nodes, and has got none since.
fn runs_on_spot(observed: &Observed) -> bool {
    let is_linux = |it: &&ObservedResource| {
        it.exists() && it.record.pool().is_some_and(|it| !it.traits.windows)
    };
    let mut linux = observed.all().filter(is_linux);
    observed
        .all()
        .filter(is_linux)
        .any(ObservedResource::came_on_spot)
        && linux.all(ObservedResource::is_spot)
}

/// A successor's minimum is held up for a while, which must not make a running claim look worse.
fn is_unedited(observed: &Observed, desired: &Desired) -> bool {
    desired.is_last_edit(observed)
        && (desired.pools.iter()).all(|(name, pool)| {
            observed
                .generations(name)
                .all(|it| it.record.claim.fields == pool.fields)
        })
}
