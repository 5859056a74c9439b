//! Carries out the planner's tasks in the workload cluster, through provider-kubernetes.
//!
//! A task becomes a [`Run`]: a DaemonSet or a Job, and the rights that it needs, each in an Object.
//! - A run is named by a hash of the task and of the pod that it runs, so it answers no other task.
//! - One occasion has one run at a time on a pool's nodes, so a drain and an uncordon never overlap,
//!   and the result of the first is gone before the second starts.
//! - No Object has the Delete policy, under which it would wait for a cluster that is gone. What it
//!   made is *dismissed* instead, to the workload cluster's garbage collector.

mod commands;
mod evidence;
mod object;
mod run;

use std::collections::BTreeMap;

use jiff::Timestamp;

pub use object::{Composed, play_ideal_provider};

use self::object::{CONFIG_KEY, KEY_PREFIX, Mark, NAMESPACE_KEY, Seen};
use self::run::Run;
use crate::api::{Claim, Digest, Input, Owner, WorkloadAccess};
use crate::cloud::Rules;
use crate::planner::Task;
use crate::record::Ledger;
use crate::wire::proto::Resource;

/// The cluster that tasks run in.
pub struct Site<'a> {
    pub now: Timestamp,
    pub owner: &'a Owner,
    /// The XR's namespace, which picks the API flavour.
    pub namespace: Option<&'a str>,
    pub input: &'a Input,
    pub input_is_sound: bool,
    pub claim: &'a Claim,
    pub rules: &'static Rules,
    /// The control plane's.
    pub minor: Option<u32>,
    /// Differs for a claim that is made anew, whose tasks are numbered from the start.
    pub salt: Digest,
    /// Why Crossplane could not apply the last response.
    pub sync_error: Option<&'a str>,
}

pub struct Workload<'a> {
    site: Site<'a>,
    /// By key.
    seen: BTreeMap<&'a str, Seen>,
}

impl Site<'_> {
    fn access(&self) -> Option<&WorkloadAccess> {
        self.input.workload_access.as_ref()
    }
}

impl<'a> Workload<'a> {
    pub fn read(
        site: Site<'a>,
        observed: impl Iterator<Item = (&'a String, &'a Resource)>,
    ) -> Self {
        let seen = observed
            .filter(|(key, _)| key.starts_with(KEY_PREFIX))
            .filter_map(|(key, resource)| Some((key.as_str(), Seen::read(&resource.resource)?)))
            .collect();
        Self { site, seen }
    }

    /// The resources to send, by key, and the tasks that they set going.
    pub fn compose<'t>(
        &self,
        tasks: &'t [Task],
        ledger: &Ledger,
    ) -> (BTreeMap<String, Composed>, Vec<&'t Task>) {
        let site = &self.site;
        let runs: Vec<_> = tasks.iter().map(|task| Run::of(site, task)).collect();
        let (mut composed, mut started) = (BTreeMap::new(), Vec::new());

        for (key, seen) in self.pieces().filter(|(_, seen)| !seen.is_cleared_away()) {
            let object = match seen.is_live() && self.is_needed(&seen.mark, &runs, ledger) {
                true => seen.held(site),
                false => seen.dismissed(site),
            };
            composed.insert(key.to_owned(), object);
        }
        for run in &runs {
            for (key, manifest) in self.next_pieces(run) {
                started.extend((key == run.worker_key()).then_some(run.task));
                composed.insert(key, object::new(site, run.mark(site), manifest));
            }
        }

        if !runs.is_empty() || !composed.is_empty() {
            let config = self.seen.get(CONFIG_KEY);
            composed.insert(CONFIG_KEY.into(), object::config(site, config));
            let namespace = match self.seen.get(NAMESPACE_KEY) {
                Some(seen) => Some(seen.held(site)),
                None => config.map(|_| object::new(site, Mark::shared(site), &run::namespace())),
            };
            composed.extend(namespace.map(|object| (NAMESPACE_KEY.into(), object)));
        }
        (composed, started)
    }

    /// The Objects that belong to a run.
    fn pieces(&self) -> impl Iterator<Item = (&'a str, &Seen)> {
        let all = self.seen.iter().map(|(key, seen)| (*key, seen));
        all.filter(|(_, seen)| seen.mark.run.is_some())
    }

    /// The planner may stop asking for a pass or two, and must not have to wait for a finished Job
    /// again. One that is unfinished stops at once.
    fn is_needed(&self, mark: &Mark, runs: &[Run], ledger: &Ledger) -> bool {
        let Some(own) = &mark.run else {
            return false;
        };
        if let Some(asked) = runs.iter().find(|run| run.id.shares_slot(own)) {
            return asked.id == *own;
        }
        let has_finished =
            |(_, seen): (_, &Seen)| seen.mark.run == mark.run && seen.has_succeeded();
        let is_current = ledger.turns.values().any(|turn| {
            turn.id == own.occasion || turn.exit.is_some_and(|exit| exit.id == own.occasion)
        });
        is_current && self.pieces().any(has_finished)
    }

    /// What a run lacks and can have now. Each stage waits for the one before, since the provider
    /// would report the wait as an error.
    fn next_pieces<'r>(&self, run: &'r Run) -> Vec<(String, &'r serde_json::Value)> {
        let is_made = |key: &str| self.seen.get(key).is_some_and(Seen::is_in_place);
        let has_rival = self.in_slot(run).any(|seen| !seen.belongs_to(run));
        if has_rival || !is_made(NAMESPACE_KEY) {
            return Vec::new();
        }
        let stages = run.stages.iter().map(|stage| {
            let keyed = stage.iter().map(|manifest| (run.key(manifest), manifest));
            keyed.filter(|(key, _)| !is_made(key)).collect::<Vec<_>>()
        });
        let mut unmade = stages
            .into_iter()
            .find(|it| !it.is_empty())
            .unwrap_or_default();
        unmade.retain(|(key, _)| !self.seen.contains_key(key.as_str()));
        unmade
    }

    /// The Objects of this run, and of any other for the same nodes and occasion.
    fn in_slot(&self, run: &Run) -> impl Iterator<Item = &Seen> + Clone {
        let shares = |seen: &&Seen| {
            seen.mark
                .run
                .as_ref()
                .is_some_and(|id| id.shares_slot(&run.id))
        };
        self.seen.values().filter(shares)
    }
}
