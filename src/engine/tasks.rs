//! Joins the planner's tasks to the workload cluster.

use serde_json::json;

use super::manifest::Plain;
use super::observed::Observed;
use super::progress::shorten;
use super::{Job, Step, StepAction};
use crate::planner::{Outcome, Plan, Task, Tokens, Work};
use crate::workload::{Composed, Site, Workload};

pub fn read<'a>(job: &Job<'a>, observed: &Observed, tokens: Tokens) -> Workload<'a> {
    let version = observed
        .cluster
        .as_ref()
        .and_then(|it| it.facts.version.as_ref());
    let site = Site {
        now: job.now,
        owner: &job.xr.owner,
        namespace: job.xr.namespace,
        input: job.input,
        input_is_sound: job.input_is_sound,
        claim: job.claim,
        rules: job.cloud.rules(),
        minor: version.map(|version| version.minor),
        salt: tokens.salt,
        sync_error: job.xr.sync_error(),
    };
    Workload::read(
        site,
        job.request
            .observed
            .iter()
            .flat_map(|state| &state.resources),
    )
}

pub fn outcome(workload: &Workload, task: &Task) -> Outcome {
    match workload.outcome(task) {
        Outcome::Blocked(why) => Outcome::Blocked(shorten(&why)),
        outcome => outcome,
    }
}

/// The resources that the plan's tasks need, and the steps that they start.
pub fn carry_out(
    job: &Job,
    workload: &Workload,
    plan: &Plan,
    observed: &Observed,
) -> (Vec<Plain>, Vec<Step>) {
    let (composed, started) = workload.compose(&plan.tasks, &observed.ledger);
    let plain = |(key, it): (String, Composed)| Plain {
        annotations: it.annotations,
        ..Plain::new(job, key, it.api_version, it.kind, json!({"spec": it.spec}))
    };
    (
        composed.into_iter().map(plain).collect(),
        started.into_iter().map(step).collect(),
    )
}

fn step(task: &Task) -> Step {
    let (action, version) = match &task.work {
        Work::Probe { .. } => (StepAction::Probe, None),
        Work::Verify { version, .. } => (StepAction::Verify, Some(version.clone())),
        Work::Drain => (StepAction::Drain, None),
        Work::AwaitEmpty { .. } => (StepAction::AwaitEmpty, None),
        Work::Uncordon => (StepAction::Uncordon, None),
    };
    Step {
        subject: task.pool.to_string(),
        action,
        cloud_name: Some(task.cloud_name.clone()),
        fields: Vec::new(),
        version,
        size: None,
        disrupted_nodes: 0,
        extra_nodes: 0,
        caveat: None,
    }
}
