//! Versions that the cloud no longer supports, and that a pool's image cannot follow.

mod releases;

use super::part::Part;
use crate::api::{Findings, PoolName, Version};
use crate::cloud::Journey;
use crate::desired::{Desired, DesiredResource};
use crate::diff::Diff;
use crate::observe::{Context, Observed};

pub fn check(
    context: &Context,
    observed: &Observed,
    desired: &Desired,
    diff: &Diff,
    findings: &mut Findings,
) {
    let (claim, calendar) = (context.claim, context.cloud.rules().calendar);
    let running = observed
        .cluster
        .as_ref()
        .and_then(|it| it.status.version.as_ref());
    // Left to pick, a cloud picks nothing older than this.
    let oldest = calendar
        .oldest_supported(context.today)
        .filter(|_| !desired.cluster.observe_only);
    let known = desired.cluster.version.max(running);
    let Some(target) = known.or(oldest.as_ref()) else {
        return;
    };
    let change = observed.cluster.as_ref().and_then(|it| diff.changes.of(it));
    let is_extended =
        calendar.is_extended(change.map_or(&desired.cluster.settings, |it| &it.settings));
    let cluster = Part::cluster(context, observed, desired);
    let is_version_new = cluster.is_edited(context, &claim.fields, "version");

    if desired.placement.existing.is_none() && known.is_some() {
        let dead_end = running.and_then(|it| calendar.dead_end(it, is_extended, context.today));
        if let Some(message) =
            dead_end.or_else(|| calendar.objection(target, is_extended, context.today))
        {
            let cannot_be_created = running.is_none() && calendar.is_long_gone(target);
            findings.add_if_new(
                cannot_be_created && is_version_new,
                claim.path("version"),
                message,
            );
        }
    }
    for (name, pool) in &desired.pools {
        if let Some(pin) = pool.version.filter(|it| it.minor < target.minor)
            && let Some(message) = calendar.objection(pin, is_extended, context.today)
        {
            findings.warn(claim.pool_path(name, "version"), message);
        }
        let follower = Follower {
            name,
            pool,
            target: pool.version.unwrap_or(target),
            known,
            is_raised: pool.version.is_none() && is_version_new,
        };
        follower.check_image(context, observed, diff, findings);
        follower.check_releases(context, observed, diff, findings);
    }
}

struct Follower<'a> {
    name: &'a PoolName,
    pool: &'a DesiredResource<'a>,
    target: &'a Version,
    /// The cluster's version, unless the cloud has yet to pick it.
    known: Option<&'a Version>,
    /// This edit moves the cluster's version, and the pool with it.
    is_raised: bool,
}

impl Follower<'_> {
    fn check_image(
        &self,
        context: &Context,
        observed: &Observed,
        diff: &Diff,
        findings: &mut Findings,
    ) {
        // What an adopted pool came with counts too.
        let newest = observed.generations(self.name).next_back();
        let change = newest.and_then(|it| diff.changes.of(it));
        let Some(reach) = context
            .cloud
            .image_reach(change.map_or(&self.pool.settings, |it| &it.settings))
        else {
            return;
        };
        let control_plane = observed
            .cluster
            .as_ref()
            .and_then(|it| it.status.version.as_ref());
        let running = newest
            .and_then(|it| it.status.version.as_ref())
            .map(|it| it.minor);
        // A new pool is built at once, and a successor may be after the control plane's next step.
        let built_at = control_plane.map(|it| it.minor + u32::from(running.is_some()));
        let changed = change
            .iter()
            .flat_map(|it| &it.fields)
            .map(|it| &it.path)
            .chain(newest.iter().flat_map(|it| &it.record.update.pending))
            .filter_map(|path| path.first());
        let journey = Journey {
            first: match self.pool.version {
                Some(pin) => Some(pin.minor),
                None => (built_at.into_iter().chain(self.known.map(|it| it.minor))).min(),
            },
            last: self.target.minor,
            running,
            changed: changed.map(String::as_str).collect(),
        };
        let Some((misfit, pool)) = reach.misfit(&journey).zip(self.pool.pool.as_ref()) else {
            return;
        };
        let part = Part::pool(context, observed, self.name, self.pool);
        let is_new = self.is_raised
            || ["image", "version"]
                .iter()
                .any(|it| part.is_edited(context, &pool.source.fields, it));
        findings.add_if_new(
            misfit.is_certain && is_new,
            context.claim.pool_path(self.name, "image"),
            misfit.message,
        );
    }
}
