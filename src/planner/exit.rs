//! A generation's way out: tainted, vouched for, drained, dropped. The ledger leads and the record
//! follows, in both directions, so a stale pass never drops a pool that has been taken back.

use super::{
    Action, Decision, Generation, Outcome, Planner, Pool, Reason, State, Task, TaskId, Work,
};
use crate::api::{AwaitingReason, PoolName, Retire};
use crate::record::{Exit, Serial, Stage, Swap, Turn};

impl Planner<'_> {
    pub(super) fn open_exit(&mut self, name: &PoolName, generation: Serial) {
        let id = self.plan.ledger.counter.advance();
        let exit = Exit {
            id,
            generation,
            since: self.world.now,
            cordoned: None,
            drop: false,
        };
        self.next_turn(name, |turn| turn.exit = Some(exit));
    }

    pub(super) fn carry_on_exit(
        &mut self,
        name: &PoolName,
        pool: &Pool,
        swap: &Swap,
        exit: &Exit,
        decision: &mut Decision,
    ) -> Reason {
        let retiring = Reason::Retiring(self.cloud_name(name, exit.generation));
        let Some(leaving) = pool.generations.get(&exit.generation) else {
            return retiring;
        };
        let has_no_nodes = leaving.unit.blank || leaving.unit.state == State::Observed;

        let wait = if has_no_nodes {
            None
        } else if !leaving.unit.takes_edits() {
            Some(retiring.clone())
        } else if leaving.stage == Stage::Serving {
            decision.order(exit.generation, Action::Stage(Stage::Retiring));
            Some(retiring.clone())
        } else {
            self.unvouched(name, pool, swap, exit, leaving)
                .or_else(|| self.undrained(name, exit, leaving))
        };
        self.next_exit(name, |next| next.drop = wait.is_none());
        match wait {
            None if leaving.stage != Stage::Dropping => {
                decision.order(exit.generation, Action::Stage(Stage::Dropping))
            }
            None if exit.drop => decision.order(exit.generation, Action::Drop),
            Some(_) if leaving.stage == Stage::Dropping && !exit.drop => {
                decision.order(exit.generation, Action::Stage(Stage::Retiring));
            }
            _ => {}
        }
        wait.unwrap_or(retiring)
    }

    /// The wait for a person or for `retireAfter`: under `retire: Manual`, and wherever Ready does
    /// not prove that the pools taking over have working nodes.
    fn unvouched(
        &mut self,
        name: &PoolName,
        pool: &Pool,
        swap: &Swap,
        exit: &Exit,
        leaving: &Generation,
    ) -> Option<Reason> {
        let limits = &self.world.limits;
        let heirs: Vec<String> = match swap.new {
            Some(new) if new == exit.generation || swap.delete_first => Vec::new(),
            Some(new) => vec![self.cloud_name(name, new)],
            None => self
                .plan
                .ledger
                .arrivals
                .iter()
                .map(ToString::to_string)
                .collect(),
        };
        let needs_evidence = !heirs.is_empty() && !limits.ready_means_healthy && !limits.sees_nodes;
        // A successor that never worked holds nothing worth keeping.
        let may_hold_work =
            leaving.unit.running && (exit.generation == swap.old || leaving.unit.is_sound());
        let retire = pool
            .wanted
            .as_ref()
            .map_or(leaving.traits.retire, |wanted| wanted.traits.retire);
        // WhenEmpty was recorded while the nodes could be seen; without that, only a person can tell.
        let is_manual = may_hold_work
            && (retire == Retire::Manual || retire == Retire::WhenEmpty && !limits.sees_nodes);

        let cloud_name = &leaving.cloud_name;
        let reason = match limits.retire_after.map(|period| period.after(exit.since)) {
            _ if is_manual => Reason::RetireApproval(cloud_name.clone()),
            _ if !needs_evidence => return None,
            Some(time) if time <= self.world.now => return None,
            Some(time) => Reason::RetireAfter(time),
            None => Reason::RetireApproval(cloud_name.clone()),
        };
        let message = match needs_evidence {
            true => format!(
                "check that the nodes of {} work, then approve to delete {cloud_name}",
                heirs.join(", ")
            ),
            false => format!("approve to delete {cloud_name}"),
        };
        let token = self
            .world
            .gates
            .tokens
            .outstanding("retire", &(exit.id, &heirs))?;
        self.await_person(token, AwaitingReason::Retire, name.as_str(), message);
        Some(reason)
    }

    fn undrained(&mut self, name: &PoolName, exit: &Exit, leaving: &Generation) -> Option<Reason> {
        if !self.world.limits.sees_nodes
            || !leaving.unit.running
            || leaving.nodes.1 == 0 && !leaving.size.is_autoscaled()
        {
            return None;
        }
        let now = self.world.now;
        let Some(since) = exit.cordoned else {
            self.next_exit(name, |next| next.cordoned = Some(now));
            return Some(Reason::Retiring(leaving.cloud_name.clone()));
        };
        let is_patient = leaving
            .traits
            .retire_deadline
            .is_none_or(|deadline| now < deadline.after(since));
        let work = if leaving.traits.retire == Retire::WhenEmpty && is_patient {
            Work::AwaitEmpty { since }
        } else {
            Work::Drain
        };
        self.ask(name, leaving, exit.id, work)
    }

    /// Puts a generation back into service, one observed step at a time.
    pub(super) fn undo_exit(
        &mut self,
        name: &PoolName,
        pool: &Pool,
        exit: &Exit,
        decision: &mut Decision,
    ) -> Reason {
        let Some(generation) = pool.generations.get(&exit.generation) else {
            return Reason::Restoring;
        };
        if exit.drop {
            self.next_exit(name, |next| next.drop = false);
        } else if generation.stage != Stage::Serving {
            if generation.unit.state != State::Updating {
                decision.order(exit.generation, Action::Stage(Stage::Serving));
            }
        } else if exit.cordoned.is_some()
            && self.world.limits.sees_nodes
            && let Some(wait) = self.ask(name, generation, exit.id, Work::Uncordon)
        {
            return wait;
        } else {
            self.next_turn(name, |turn| turn.exit = None);
        }
        Reason::Restoring
    }

    /// The wait for a new generation's nodes to be seen working. One that is rightly empty has none.
    pub(super) fn probe(
        &mut self,
        name: &PoolName,
        generation: &Generation,
        turn: Serial,
    ) -> Option<Reason> {
        // It is created with that many, so a cloud that reports fewer has fallen short.
        let nodes = generation.size.min();
        if !self.world.limits.sees_nodes || nodes == 0 {
            return None;
        }
        self.ask(name, generation, turn, Work::Probe { nodes })
    }

    pub(super) fn probe_arrivals(&mut self, turn: Serial) -> Option<Reason> {
        let world = self.world;
        let mut first_wait = None;
        for (name, pool) in world.pools.iter() {
            if let Some(newest) = pool.generations.values().next_back()
                && self.plan.ledger.arrivals.contains(name)
            {
                first_wait = first_wait.or(self.probe(name, newest, turn));
            }
        }
        first_wait
    }

    /// Has the workload cluster do some work, and gives the wait until it has passed or a person waives it.
    pub(super) fn ask(
        &mut self,
        name: &PoolName,
        generation: &Generation,
        occasion: Serial,
        work: Work,
    ) -> Option<Reason> {
        let cloud_name = generation.cloud_name.clone();
        let doing = match work {
            Work::Probe { .. } => "checking the nodes of",
            Work::Verify { .. } => "checking the kubelets of",
            Work::Drain => "draining",
            Work::AwaitEmpty { .. } => "waiting for pods to leave",
            Work::Uncordon => "uncordoning",
        };
        let id = TaskId(format!("{}-{cloud_name}.{occasion}", work.verb()));
        let token = self.world.gates.tokens.outstanding("skip", &id)?;
        let task = Task {
            id,
            pool: name.clone(),
            occasion,
            cloud_name: cloud_name.clone(),
            windows: generation.traits.windows,
            work,
        };
        let wait = match (self.world.outcome)(&task) {
            Outcome::Passed => None,
            Outcome::Blocked(why) => {
                let message = format!("{doing} {cloud_name}: {why}");
                self.await_person(
                    token,
                    AwaitingReason::Evidence,
                    name.as_str(),
                    format!("{message}; approve to go on regardless"),
                );
                Some(Reason::Blocked(message))
            }
            Outcome::Pending(progress) => Some(Reason::Checking(format!(
                "{doing} {cloud_name}: {progress}"
            ))),
        };
        self.plan.tasks.push(task);
        wait
    }

    pub(super) fn next_turn(&mut self, name: &PoolName, change: impl FnOnce(&mut Turn)) {
        if let Some(turn) = self.plan.ledger.turns.get_mut(name) {
            change(turn);
        }
    }

    pub(super) fn next_exit(&mut self, name: &PoolName, change: impl FnOnce(&mut Exit)) {
        self.next_turn(name, |turn| turn.exit.as_mut().map_or((), change));
    }
}
