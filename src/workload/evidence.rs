//! From what the provider shows of a run to its operation's outcome.

use super::Workload;
use super::checks::Report;
use super::object::{NAMESPACE_KEY, ObservedObject};
use super::run::{self, NAMESPACE, Run};
use crate::api::Period;
use crate::observe::shorten;
use crate::planner::{NodeOperation, Operation, Outcome};

const DEFAULT_BLOCKED_AFTER: Period = Period::of_minutes(10);

impl Workload<'_> {
    pub fn outcome(&self, operation: &NodeOperation) -> Outcome {
        match self.evidence(operation) {
            Outcome::Blocked(why) => Outcome::Blocked(shorten(&why)),
            outcome => outcome,
        }
    }

    fn evidence(&self, operation: &NodeOperation) -> Outcome {
        let run = Run::of(&self.cluster, operation);
        let worker = self.observed.get(run.worker_key().as_str());
        match worker.filter(|worker| worker.is_in_place()) {
            // What it shows was read before the error, and may no longer hold.
            Some(worker) => worker
                .error()
                .map_or_else(|| self.judge(&run, worker), provider_error),
            None => self.why_unstarted(&run),
        }
    }

    fn judge(&self, run: &Run, worker: &ObservedObject) -> Outcome {
        let count = |field: &str| worker.at_provider()["status"][field].as_u64().unwrap_or(0);
        let (name, selector) = (&run.id.name, run.selector(&self.cluster));
        let logs = format!("see kubectl --namespace {NAMESPACE} logs job/{name}");
        let (progress, advice) = match &run.operation.kind {
            Operation::Probe { nodes } if count("numberReady") >= u64::from(*nodes) => {
                return Outcome::Passed;
            }
            Operation::Probe { nodes } => (
                format!("{} of {nodes} run a pod", count("numberReady")),
                format!(
                    "see kubectl get nodes --selector {selector} and kubectl --namespace {NAMESPACE} describe daemonset/{name}"
                ),
            ),
            _ if worker.has_succeeded() => return Outcome::Passed,
            Operation::Verify { version, .. } => (
                format!("not all nodes are there and Ready at {version}"),
                format!(
                    "see kubectl get nodes --selector {selector} and kubectl --namespace {NAMESPACE} describe job/{name}"
                ),
            ),
            _ if count("ready") == 0 => (
                "its Job is not running".into(),
                format!("see kubectl --namespace {NAMESPACE} describe job/{name}"),
            ),
            Operation::Drain => (
                "pods remain".into(),
                format!("a disruption budget may hold them; {logs}"),
            ),
            // It may rightly take days.
            Operation::AwaitEmpty { since } => {
                return Outcome::Pending(format!("cordoned since {since:.0}; {logs}"));
            }
            Operation::Uncordon => ("its Job is running".into(), logs),
            Operation::Precheck { .. } | Operation::Recover { .. } => {
                match self.judge_report(run, worker, &logs) {
                    Some(outcome) => return outcome,
                    None => ("its Job has not reported lately".into(), logs),
                }
            }
        };
        match self.is_overdue(worker) {
            true => Outcome::Blocked(format!(
                "{progress} after {}; {advice}",
                self.blocked_after()
            )),
            false => Outcome::Pending(progress),
        }
    }

    /// A check fails by its Job's own clock, which stands still while the Job cannot look.
    fn judge_report(&self, run: &Run, worker: &ObservedObject, logs: &str) -> Option<Outcome> {
        let observed = self.observed.get(run.report_key().as_str())?;
        if let Some(error) = observed.error() {
            return Some(provider_error(error));
        }
        let (started, now) = (worker.annotation.since, self.cluster.context.now);
        let report = Report::read(observed.at_provider(), started, now)?;
        let (patience, stable_for) = (self.blocked_after(), self.cluster.checks().stable_for());
        let has_lasted = report.amiss_for >= patience.length();
        let progress = match (report.findings, &run.operation.kind) {
            (Some(findings), _) if has_lasted => return Some(Outcome::Failed(findings)),
            (Some(findings), _) => findings,
            (None, Operation::Recover { .. }) => {
                format!("they are available, and must stay so for {stable_for}")
            }
            (None, _) => "nothing is amiss".into(),
        };
        // One object after another may be amiss, and none for long.
        let limit = stable_for.after(patience.after(patience.after(started)));
        Some(match limit <= now {
            true => Outcome::Blocked(format!("{progress}; {logs}")),
            false => Outcome::Pending(progress),
        })
    }

    fn why_unstarted(&self, run: &Run) -> Outcome {
        let own = (run.stages.iter().flatten())
            .filter_map(|manifest| self.observed.get(run::key(manifest).as_str()));
        let namespace = self.observed.get(NAMESPACE_KEY);
        let mut awaited = (namespace.into_iter().chain(self.in_slot(run)).chain(own))
            .filter(|observed| !observed.is_in_place() && !observed.is_cleared_away());
        if let Some(error) = awaited.clone().find_map(ObservedObject::error) {
            provider_error(error)
        } else if awaited.any(|observed| self.is_overdue(observed)) {
            Outcome::Blocked(format!(
                "provider-kubernetes has not answered in {}; check that it runs",
                self.blocked_after()
            ))
        } else if let Some(error) = self.cluster.context.xr.sync_error() {
            Outcome::Blocked(format!("Crossplane says: {error}"))
        } else {
            Outcome::Pending("starting".into())
        }
    }

    fn is_overdue(&self, observed: &ObservedObject) -> bool {
        self.blocked_after().after(observed.annotation.since) <= self.cluster.context.now
    }

    fn blocked_after(&self) -> Period {
        let asked = self
            .cluster
            .access()
            .and_then(|access| access.blocked_after);
        asked.unwrap_or(DEFAULT_BLOCKED_AFTER)
    }
}

fn provider_error(error: &str) -> Outcome {
    Outcome::Blocked(format!("provider-kubernetes says: {error}"))
}
