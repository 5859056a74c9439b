//! Carries the plan out on the records. A resource with no action is sent again as it is recorded.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::steps::{self, Step};
use super::{amend, create, retry};
use crate::admit::Accepted;
use crate::api::PoolName;
use crate::cloud::Kind;
use crate::desired::DesiredResource;
use crate::diff::Change;
use crate::observe::{Context, Observed, ObservedResource};
use crate::planner::{Action, Decision, Plan};
use crate::state::{CLUSTER_KEY, Deletion, Record, Serial, object_name, pool_key};

/// A managed resource of the response.
pub struct Managed<'a> {
    pub kind: &'static Kind,
    /// Borrowed for as long as it is the observed one.
    pub record: Cow<'a, Record>,
    pub observed: Option<&'a ObservedResource<'a>>,
    pub is_ready: bool,
    /// It was rendered afresh, though a retry of its creation may be running.
    pub races_retry: bool,
}

#[derive(Default)]
pub struct Records<'a> {
    pub resources: BTreeMap<String, Managed<'a>>,
    pub steps: Vec<Step>,
}

/// One resource, with all that bears on what is sent for it.
pub struct Target<'a, 'b> {
    pub context: &'b Context<'b>,
    pub accepted: Option<&'b Accepted<'b>>,
    pub key: &'b str,
    /// What status and `plan` call it.
    pub subject: &'b str,
    pub generation: Serial,
    pub cloud_name: Option<&'b str>,
    pub observed: Option<&'a ObservedResource<'a>>,
    pub desired: Option<&'b DesiredResource<'b>>,
    pub predecessor: Option<&'b ObservedResource<'b>>,
    /// The cluster's id.
    pub parent: Option<&'b str>,
}

pub fn of<'a>(
    context: &Context,
    observed: &'a Observed<'a>,
    accepted: Option<&Accepted>,
    plan: &Plan,
) -> Records<'a> {
    let placement = accepted.map(|it| &it.desired.placement);
    let cluster = Target {
        context,
        accepted,
        key: CLUSTER_KEY,
        subject: CLUSTER_KEY,
        generation: Serial::FIRST,
        cloud_name: placement.map(|it| it.cluster_name.as_str()),
        observed: observed.cluster.as_ref(),
        desired: accepted.map(|it| &it.desired.cluster),
        predecessor: None,
        parent: observed
            .cluster
            .as_ref()
            .and_then(|it| it.status.id.as_deref()),
    };
    let mut records = Records::default();
    records.add(&cluster, Some(&plan.control_plane));
    if let Some((cluster, placement)) = records.resources.get_mut(CLUSTER_KEY).zip(placement)
        && cluster.record.identity() != Some(&placement.identity)
    {
        (cluster.record.to_mut()).edit_cluster(|it| it.identity = Some(placement.identity.clone()));
    }
    for (name, decision) in &plan.pools {
        records.add_pool(&cluster, observed, name, decision, plan);
    }
    records.add_dependents(&cluster, observed, plan);
    retry::hold_edits(
        context,
        &mut records,
        placement.and_then(|it| it.default_pool.as_ref()),
    );
    records
}

impl<'a> Records<'a> {
    fn add_pool(
        &mut self,
        cluster: &Target,
        observed: &'a Observed<'a>,
        name: &PoolName,
        decision: &Decision,
        plan: &Plan,
    ) {
        let (generations, live) = (observed.generations(name), plan.rollout.pools.get(name));
        let planned = decision.actions.iter().map(|it| it.generation);
        let mut numbers: Vec<_> = planned
            .chain(generations.clone().map(|it| it.generation()))
            .collect();
        numbers.sort();
        numbers.dedup();
        for generation in numbers.into_iter().rev() {
            let target = Target {
                key: &pool_key(name, generation),
                subject: name.as_str(),
                generation,
                cloud_name: live
                    .and_then(|live| live.get(&generation))
                    .map(String::as_str),
                observed: generations.clone().find(|it| it.generation() == generation),
                desired: cluster.accepted.and_then(|it| it.desired.pools.get(name)),
                predecessor: generations.clone().find(|it| it.generation() < generation),
                ..*cluster
            };
            self.add(&target, Some(decision));
        }
    }

    fn add_dependents(&mut self, cluster: &Target, observed: &'a Observed<'a>, plan: &Plan) {
        let mut undesired: BTreeMap<_, _> = observed
            .dependents
            .iter()
            .map(|(key, it)| (*key, it))
            .collect();
        let decision = |key: &str| plan.addons.get(key).or(plan.dependents.get(key));
        for dependent in cluster
            .accepted
            .iter()
            .flat_map(|it| &it.desired.dependents)
        {
            let key = dependent.key.as_str();
            let target = Target {
                key,
                subject: key,
                cloud_name: dependent.cloud_name.as_deref(),
                observed: undesired.remove(key),
                desired: Some(&dependent.resource),
                ..*cluster
            };
            self.add(&target, decision(key));
        }
        for (key, resource) in undesired {
            let target = Target {
                key,
                subject: key,
                cloud_name: None,
                observed: Some(resource),
                desired: None,
                ..*cluster
            };
            self.add(&target, decision(key));
        }
    }

    /// Leaves the resource out if it is to be deleted, or if there is nothing to make it from.
    fn add(&mut self, target: &Target<'a, '_>, decision: Option<&Decision>) {
        let planned = decision.and_then(|it| it.action_for(target.generation));
        let action = planned.map(|it| &it.action);
        self.steps
            .extend(action.and_then(|action| steps::describe(target, action)));
        let Some(mut managed) = self.render(target, action) else {
            return;
        };
        if let Some(lease) = planned.and_then(|it| it.lease) {
            managed.record.to_mut().update.lease = lease;
        }
        if target.accepted.is_some() {
            protect(target, action, &mut managed.record);
        }

        match (
            managed.record.pool().filter(|pool| pool.is_default),
            self.resources.get_mut(CLUSTER_KEY),
        ) {
            (Some(pool), Some(cluster)) => {
                if (target.accepted)
                    .is_none_or(|it| it.desired.placement.is_default_pool(&pool.name))
                {
                    cluster.is_ready &= managed.is_ready;
                    (cluster.record.to_mut())
                        .edit_cluster(|it| it.default_pool = Some(managed.record.into_owned()));
                }
            }
            _ => drop(self.resources.insert(target.key.to_owned(), managed)),
        }
    }

    fn render(&mut self, target: &Target<'a, '_>, action: Option<&Action>) -> Option<Managed<'a>> {
        let rendered = match (action, target.desired) {
            (Some(Action::Delete), _) => return None,
            (
                Some(Action::Create {
                    paused,
                    version,
                    floor,
                }),
                Some(desired),
            ) => Some(create::record(
                target,
                desired,
                *paused,
                version.clone(),
                *floor,
            )),
            // To watch a dependent resource needs no decision.
            (None, Some(desired))
                if desired.observe_only
                    && target.observed.is_none()
                    && desired.pool.is_none()
                    && target.key != CLUSTER_KEY =>
            {
                Some(create::record(target, desired, false, None, 0))
            }
            _ => None,
        };
        let Some(observed) = target.observed else {
            return Some(Managed {
                kind: target.desired?.kind,
                record: Cow::Owned(rendered?),
                observed: None,
                is_ready: false,
                races_retry: false,
            });
        };
        let record = match (rendered, action, target.desired) {
            (Some(rendered), ..) => {
                Cow::Owned(create::in_place_of(target.context, observed, rendered))
            }
            // What is only watched follows the claim at once.
            (_, None, Some(desired))
                if desired.observe_only && observed.record.is_observe_only() =>
            {
                let mut record = create::record(target, desired, false, None, 0);
                if create::take_over(target, desired, observed, &mut record) {
                    self.steps.push(steps::takeover(target, &record));
                }
                Cow::Owned(record)
            }
            _ => amend::record(target, observed, action),
        };
        let is_at_rest = matches!(action, None | Some(Action::AllowDeletion));
        // With no action of its own, a cluster still takes its default pool's new record.
        let may_be_new = matches!(action, None | Some(Action::Create { .. }));
        Some(Managed {
            kind: observed.kind,
            is_ready: observed.progress.is_done() && is_at_rest
                || record.is_observe_only() && observed.progress.running,
            races_retry: may_be_new && observed.progress.is_uncreated && observed.may_be_retrying(),
            observed: Some(observed),
            record,
        })
    }
}

/// Follows `deletionProtection`, but for a dependent resource on its way out, which would be orphaned.
fn protect(target: &Target, action: Option<&Action>, record: &mut Cow<Record>) {
    let is_protected = target.context.claim.spec.deletion_protection;
    let is_released = is_protected && action == Some(&Action::AllowDeletion)
        || record.spec.deletion == Deletion::Released && target.desired.is_none();
    let deletion = match (is_released, is_protected) {
        (true, _) => Deletion::Released,
        (false, true) => Deletion::Withheld,
        (false, false) => Deletion::Allowed,
    };
    if record.spec.deletion != deletion {
        record.to_mut().spec.deletion = deletion;
    }
}

impl Target<'_, '_> {
    pub fn change_of(&self, resource: Option<&ObservedResource>) -> Option<&Change<'_>> {
        self.accepted?.diff.changes.of(resource?)
    }
}

impl Managed<'_> {
    pub fn name(&self, context: &Context, key: &str) -> Cow<'_, str> {
        match self.observed.map(|it| it.metadata.name) {
            None | Some("") => object_name(&context.xr.owner, key).into(),
            Some(name) => name.into(),
        }
    }

    pub fn api_version(&self, context: &Context) -> Cow<'_, str> {
        match self.observed {
            Some(observed) => observed.api_version.into(),
            None => self.kind.api_version(context.xr.namespace.is_some()).into(),
        }
    }
}
