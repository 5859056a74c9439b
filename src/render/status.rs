//! Turns the plan into the XR's status.

mod cures;
mod kubectl;
mod settled;

use std::collections::BTreeSet;

pub use kubectl::Kubectl;

use super::retry;
use crate::admit::Admission;
use crate::api::{
    Activity, Awaiting, AwaitingReason, Phase, PoolName, PoolStatus, Status, Warning,
};
use crate::desired::Desired;
use crate::diff::Pool;
use crate::observe::{Context, Observed, ObservedResource, State, Tokens, shorten};
use crate::planner::{Decision, Plan, Reason};
use crate::state::{CLUSTER_KEY, Deletion, Stage, Step};

/// In each list, the messages after these are cut, so that the status stays small when every pool fails.
const FULL_MESSAGES: usize = 20;
const CUT_MESSAGE_BYTES: usize = 56;
const MAX_DIFFERENCES: usize = 100;
const MAX_TOKEN_WARNINGS: usize = 5;
/// Each is compared with every listed token.
const MAX_COMPARED_TOKENS: usize = 20;

#[derive(Default)]
pub struct Report {
    pub status: Status,
    pub failures: Vec<Activity>,
    /// The waits that only a person can end.
    pub for_people: Vec<Activity>,
    /// The next free time, while a step waits for a window or a freeze.
    pub next_window: Option<jiff::Timestamp>,
}

pub fn report(
    context: &Context,
    observed: &Observed,
    admission: &Admission,
    plan: &Plan,
) -> Report {
    let (accepted, pools) = (
        admission.verdict.accepted(),
        &admission.verdict.comparison().pools,
    );
    let desired = accepted.map(|it| it.desired);
    let mut report = Report::default();
    report.note_cluster(observed, desired, plan);
    for (name, pool) in pools {
        report.note_pool(observed, desired, plan, name, pool);
    }
    for key in desired
        .iter()
        .flat_map(|it| &it.dependents)
        .map(|it| &it.key)
    {
        report.note_decision(key, plan.addons.get(key).or(plan.dependents.get(key)));
    }
    for resource in observed.all().filter(|it| it.progress.is_stopped) {
        report.note(resource.subject(), &Reason::Provider(retry::WAIT.into()));
    }
    if let Some(adoption) = accepted.map(|it| &it.diff.adoption) {
        let differences = &mut report.status.differences;
        differences.clone_from(&adoption.differences);
        if differences.len() > MAX_DIFFERENCES {
            differences.sort_by_key(|it| !it.blocking);
            differences.truncate(MAX_DIFFERENCES);
        }
        for (subject, why) in &adoption.unread {
            report.note(subject, &Reason::Provider(why.clone()));
        }
    }
    report.sum_up_rollout(context, observed, plan);
    report.status.rollout.settled =
        accepted.and_then(|_| settled::of(context, observed, plan, &report));

    let status = &mut report.status;
    let wanted = pools.values().filter(|pool| pool.desired.is_some());
    status.ready_pools = format!(
        "{}/{}",
        wanted.clone().filter(|pool| pool.is_up()).count(),
        wanted.count()
    );
    status.deletion_protection = context.claim.spec.deletion_protection && accepted.is_some()
        || (observed.all()).any(|it| {
            it.record.spec.deletion == Deletion::Withheld && !it.record.is_observe_only()
        });
    status.warnings.clone_from(&admission.warnings);
    warn_of_mistyped_tokens(context, observed, status);
    if let Some(cluster) = &observed.cluster {
        status.version.clone_from(&cluster.status.version);
        let calendar = context.cloud.rules().calendar;
        status.support = status.version.as_ref().and_then(|it| calendar.support(it));
        status.endpoint.clone_from(&cluster.status.endpoint);
        let mut pools = observed.pools.values().flatten();
        let linux = pools.find(|it| it.record.pool().is_some_and(|it| !it.traits.windows));
        let sources = linux
            .or(observed.pools.values().flatten().next())
            .into_iter()
            .chain([cluster]);
        status.outputs = sources.flat_map(|it| it.status.outputs.clone()).collect();
        let name = cluster
            .record
            .cloud_name
            .clone()
            .filter(|_| cluster.exists());
        status
            .outputs
            .extend(name.map(|it| ("clusterName".into(), it)));
    }
    cut_messages(status);
    report
}

fn warn_of_mistyped_tokens(context: &Context, observed: &Observed, status: &mut Status) {
    let awaited = status.rollout.awaiting.iter().map(|it| it.token.as_str());
    let awaited = awaited.filter(|it| !Tokens::is_joint(it));
    let awaited = Vec::from_iter(awaited.take(MAX_COMPARED_TOKENS));
    let tokens = observed.tokens(context.claim);
    for (index, message) in tokens.mistyped(&awaited).take(MAX_TOKEN_WARNINGS) {
        let field = format!("{}.rollout.approved[{index}]", context.claim.root);
        status.warnings.push(Warning { field, message });
    }
}

fn cut_messages(status: &mut Status) {
    fn cut<'a>(messages: impl Iterator<Item = &'a mut String>) {
        for message in messages
            .filter(|it| it.len() > CUT_MESSAGE_BYTES)
            .skip(FULL_MESSAGES)
        {
            message.truncate(message.floor_char_boundary(CUT_MESSAGE_BYTES - 3));
            message.push_str("...");
        }
    }
    let rollout = &mut status.rollout;
    cut(rollout.running.iter_mut().map(|it| &mut it.message));
    cut(rollout.waiting.iter_mut().map(|it| &mut it.message));
    cut(rollout.awaiting.iter_mut().map(|it| &mut it.message));
    cut(status.node_pools.iter_mut().flat_map(|it| &mut it.message));
}

impl Report {
    pub fn is_complete(&self) -> bool {
        self.status.rollout.running.is_empty() && self.status.rollout.waiting.is_empty()
    }

    fn note_cluster(&mut self, observed: &Observed, desired: Option<&Desired>, plan: &Plan) {
        let is_watched = match &observed.cluster {
            Some(cluster) => cluster.progress.state == State::Observed,
            None => desired.is_some_and(|it| it.cluster.observe_only),
        };
        match is_watched && !observed.cluster_runs() {
            true => self.note(CLUSTER_KEY, &unread(observed.cluster.as_ref())),
            false => self.note_decision(CLUSTER_KEY, Some(&plan.control_plane)),
        }
    }

    fn note_pool(
        &mut self,
        observed: &Observed,
        desired: Option<&Desired>,
        plan: &Plan,
        name: &PoolName,
        pool: &Pool,
    ) {
        let is_watched = || {
            desired
                .and_then(|it| it.pools.get(name))
                .is_some_and(|it| it.observe_only)
        };
        let activity = plan.pools.get(name).and_then(|it| it.activity.clone());
        let activity = activity.map(|(phase, reason)| match reason {
            Reason::Creating if is_watched() => (Phase::Waiting, unread(None)),
            Reason::Observed if !pool.is_up() => {
                (Phase::Waiting, unread(observed.generations(name).next()))
            }
            reason => (phase, explain(observed, name, reason)),
        });
        if let Some((_, reason)) = &activity {
            self.note(name.as_str(), reason);
        }
        if let Some(wait) = plan.pools.get(name).and_then(|it| it.cure_wait.as_ref()) {
            self.note(name.as_str(), wait);
        }
        self.status
            .node_pools
            .extend(pool_status(observed, plan, name, pool, activity));
    }

    fn note_decision(&mut self, subject: &str, decision: Option<&Decision>) {
        if let Some((_, reason)) = decision.and_then(|it| it.activity.as_ref()) {
            self.note(subject, reason);
        }
    }

    fn note(&mut self, subject: &str, reason: &Reason) {
        let activity = Activity {
            subject: subject.into(),
            reason: reason.word().into(),
            message: reason.to_string(),
        };
        if reason.needs_person() {
            self.for_people.push(activity.clone());
        }
        let rollout = &mut self.status.rollout;
        match reason {
            Reason::Observed => {}
            Reason::Failed(_) | Reason::RolledBack(_) => {
                self.failures.push(activity.clone());
                rollout.waiting.insert(0, activity);
            }
            _ if reason.is_wait() => rollout.waiting.push(activity),
            _ => rollout.running.push(activity),
        }
        match reason {
            Reason::Window(free) | Reason::Freeze(free) => self.next_window = Some(*free),
            Reason::Soak(_, end) => rollout.soak_ends = rollout.soak_ends.max(Some(*end)),
            _ => {}
        }
    }

    fn sum_up_rollout(&mut self, context: &Context, observed: &Observed, plan: &Plan) {
        let is_complete = self.is_complete();
        let rollout = &mut self.status.rollout;
        rollout.awaiting.clone_from(&plan.awaiting);
        let failures = observed
            .all()
            .filter_map(|it| Some((it, failure_token(it, plan)?)));
        let mut failures = Vec::from_iter(failures);
        cures::offer(context, observed, &mut failures);
        rollout
            .awaiting
            .extend(failures.into_iter().map(|(_, wait)| wait));
        rollout.next_window = self.next_window.map(|opening| opening.to_string());
        let followed = observed
            .upstreams
            .iter()
            .flat_map(|it| it.follows.iter().chain([&it.name]));
        rollout.follows = BTreeSet::from_iter(followed).into_iter().cloned().collect();
        if is_complete {
            rollout.settled_version = settled::version(observed).cloned();
        }
    }
}

/// The wait for something that is only watched, and so is never said to be created.
fn unread(resource: Option<&ObservedResource>) -> Reason {
    let error = resource.and_then(|it| it.conditions.sync_error);
    Reason::Provider(shorten(error.unwrap_or("it has not been read yet")))
}

/// Adds the provider's words on a deletion, and the cures for a failed successor.
fn explain(observed: &Observed, name: &PoolName, reason: Reason) -> Reason {
    let has_successor_failed = || match observed.rollout.leases.get(name).map(|lease| &lease.step) {
        Some(Step::Replacement(it)) if !it.delete_first => {
            let successor = it.new.and_then(|number| observed.generation(name, number));
            successor.is_some_and(|it| it.progress.has_failed())
        }
        _ => false,
    };
    match (reason, observed.deletions.get(name).and_then(|it| it.error)) {
        (Reason::Deleting(what), Some(error)) => {
            Reason::Provider(format!("{what}: {}", shorten(error)))
        }
        (Reason::Failed(message), _) if has_successor_failed() => {
            let cures = "change revision to try again or, if there is no capacity for both, set upgrade.strategy: DeleteFirst";
            Reason::Failed(format!(
                "its successor failed, and the old pool stays: {message}; {cures}"
            ))
        }
        (reason, _) => reason,
    }
}

fn pool_status(
    observed: &Observed,
    plan: &Plan,
    name: &PoolName,
    pool: &Pool,
    activity: Option<(Phase, Reason)>,
) -> Option<PoolStatus> {
    let serves = |it: &&ObservedResource| {
        it.progress.running
            && it
                .record
                .pool()
                .is_some_and(|pool| pool.stage == Stage::Serving)
    };
    let mut generations = observed.generations(name);
    let shown = generations.clone().find(serves).or(generations.next_back());
    let planned_name = || plan.rollout.pools.get(name)?.values().next_back();
    let idle = if pool.is_up() {
        Phase::Ready
    } else {
        Phase::Waiting
    };
    Some(PoolStatus {
        name: name.clone(),
        cloud_name: (shown.and_then(|it| it.record.cloud_name.as_ref()))
            .or_else(planned_name)?
            .clone(),
        id: shown.and_then(|it| it.status.id.clone()),
        phase: activity.as_ref().map_or(idle, |(phase, _)| *phase),
        version: shown.and_then(|it| it.status.version.clone()),
        image_version: shown.and_then(|it| it.status.image_version.clone()),
        count: shown.and_then(|it| it.status.nodes).map(|(nodes, _)| nodes),
        message: activity.map(|(_, reason)| reason.to_string()),
    })
}

fn failure_token(resource: &ObservedResource, plan: &Plan) -> Option<Awaiting> {
    let State::Failed {
        message,
        token: Some(token),
    } = &resource.progress.state
    else {
        return None;
    };
    let halts_anything = resource.record.pool().is_some()
        || resource.key == CLUSTER_KEY
        || resource.progress.is_stopped
        || plan.addons.contains_key(resource.key);
    halts_anything.then(|| Awaiting {
        token: token.clone(),
        reason: AwaitingReason::Failure,
        subject: resource.subject().into(),
        message: format!("{message}; approve once you have checked it, to let the rollout go on"),
        cures: Vec::new(),
    })
}
