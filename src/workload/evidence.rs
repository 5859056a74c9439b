//! From what the provider shows of a run to its task's outcome.

use super::Workload;
use super::object::{NAMESPACE_KEY, Seen};
use super::run::{NAMESPACE, Run};
use crate::api::Period;
use crate::planner::{Outcome, Task, Work};

const DEFAULT_BLOCKED_AFTER: Period = Period::of_minutes(10);

impl Workload<'_> {
    pub fn outcome(&self, task: &Task) -> Outcome {
        let run = Run::of(&self.site, task);
        let worker = self.seen.get(run.worker_key().as_str());
        match worker.filter(|worker| worker.is_in_place()) {
            // What it shows was read before the error, and may no longer hold.
            Some(worker) => worker
                .error()
                .map_or_else(|| self.judge(&run, worker), provider_error),
            None => self.why_unstarted(&run),
        }
    }

    fn judge(&self, run: &Run, worker: &Seen) -> Outcome {
        let count = |field: &str| worker.shown()["status"][field].as_u64().unwrap_or(0);
        let (name, selector) = (&run.id.name, run.selector(&self.site));
        let logs = format!("see kubectl --namespace {NAMESPACE} logs job/{name}");
        let (progress, advice) = match &run.task.work {
            Work::Probe { nodes } if count("numberReady") >= u64::from(*nodes) => {
                return Outcome::Passed;
            }
            Work::Probe { nodes } => (
                format!("{} of {nodes} run a pod", count("numberReady")),
                format!(
                    "see kubectl get nodes --selector {selector} and kubectl --namespace {NAMESPACE} describe daemonset/{name}"
                ),
            ),
            _ if worker.has_succeeded() => return Outcome::Passed,
            Work::Verify { version, .. } => (
                format!("not all nodes are there and Ready at {version}"),
                format!(
                    "see kubectl get nodes --selector {selector} and kubectl --namespace {NAMESPACE} describe job/{name}"
                ),
            ),
            _ if count("ready") == 0 => (
                "its Job is not running".into(),
                format!("see kubectl --namespace {NAMESPACE} describe job/{name}"),
            ),
            Work::Drain => (
                "pods remain".into(),
                format!("a disruption budget may hold them; {logs}"),
            ),
            // It may rightly take days.
            Work::AwaitEmpty { since } => {
                return Outcome::Pending(format!("cordoned since {since:.0}; {logs}"));
            }
            Work::Uncordon => ("its Job is running".into(), logs),
        };
        match self.is_overdue(worker) {
            true => Outcome::Blocked(format!(
                "{progress} after {}; {advice}",
                self.blocked_after()
            )),
            false => Outcome::Pending(progress),
        }
    }

    fn why_unstarted(&self, run: &Run) -> Outcome {
        let namespace = self.seen.get(NAMESPACE_KEY);
        let mut awaited = (namespace.into_iter().chain(self.in_slot(run)))
            .filter(|seen| !seen.is_in_place() && !seen.is_cleared_away());
        if let Some(error) = awaited.clone().find_map(Seen::error) {
            provider_error(error)
        } else if awaited.any(|seen| self.is_overdue(seen)) {
            Outcome::Blocked(format!(
                "provider-kubernetes has not answered in {}; check that it runs",
                self.blocked_after()
            ))
        } else if let Some(error) = self.site.sync_error {
            Outcome::Blocked(format!("Crossplane says: {error}"))
        } else {
            Outcome::Pending("starting".into())
        }
    }

    fn is_overdue(&self, seen: &Seen) -> bool {
        self.blocked_after().after(seen.mark.since) <= self.site.now
    }

    fn blocked_after(&self) -> Period {
        let asked = self.site.access().and_then(|access| access.blocked_after);
        asked.unwrap_or(DEFAULT_BLOCKED_AFTER)
    }
}

fn provider_error(error: &str) -> Outcome {
    Outcome::Blocked(format!("provider-kubernetes says: {error}"))
}
