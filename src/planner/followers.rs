//! Resources that follow the cluster through an upgrade: one at a time, in order, after the pools.

use super::gates::Cause;
use super::serve::report;
use super::{Action, Class, Decision, Follower, Planner, Reach, Reason, State};
use crate::api::Phase;
use crate::record::Serial;

impl Planner<'_> {
    pub(super) fn advance_followers(&mut self) {
        let mut unfinished = None;
        for follower in &self.world.followers {
            let decision = self.advance(follower, unfinished);
            if decision.activity.is_some()
                && follower.unit.as_ref().is_some_and(|unit| unit.running)
            {
                unfinished = unfinished.or(Some(follower));
            }
            self.plan.followers.insert(follower.key.clone(), decision);
        }
    }

    fn advance(&mut self, follower: &Follower, unfinished: Option<&Follower>) -> Decision {
        let mut decision = Decision::default();
        if let Some(unit) = &follower.unit {
            report(unit, &mut decision);
        }
        let (action, wait) = match follower.unit.as_ref().filter(|unit| !unit.blank) {
            None => {
                let is_held = follower
                    .unit
                    .as_ref()
                    .is_none_or(|unit| unit.state == State::Paused);
                let wait = self
                    .without_nodes()
                    .or_else(|| self.ahead_of_nodes(follower));
                let action = Action::Draft {
                    paused: wait.is_some(),
                    version: None,
                    floor: 0,
                };
                ((is_held || wait.is_none()).then_some(action), wait)
            }
            Some(unit) if !unit.takes_edits() => return decision,
            Some(unit) if unit.change.class > Class::Harmless => {
                let its_turn = || {
                    let earlier =
                        || unfinished.map(|earlier| Reason::Dependency(earlier.key.clone()));
                    self.halted()
                        .or_else(|| self.still_upgrading())
                        .or_else(earlier)
                        .or_else(|| self.untimely())
                };
                let wait = its_turn()
                    .filter(|_| !unit.has_failed())
                    .or_else(|| self.ahead_of_nodes(follower));
                let wait = self
                    .unapproved(Cause::foreign_if(unit.change.foreign))
                    .or(wait);
                (
                    wait.is_none().then_some(Action::Edit {
                        settings: Reach::All,
                        size: None,
                    }),
                    wait,
                )
            }
            Some(unit) if unit.change.harmless => (
                Some(Action::Edit {
                    settings: Reach::Harmless,
                    size: None,
                }),
                None,
            ),
            Some(_) => return decision,
        };
        match (wait, &action) {
            (Some(wait), _) => decision.say(Phase::Waiting, wait),
            (None, Some(Action::Draft { .. })) => decision.say(Phase::Creating, Reason::Creating),
            (None, _) => decision.say(Phase::Updating, Reason::Updating),
        }
        if let Some(action) = action {
            decision.order(Serial::FIRST, action);
        }
        decision
    }

    fn without_nodes(&self) -> Option<Reason> {
        let mut generations = self
            .world
            .pools
            .values()
            .flat_map(|pool| pool.generations.values());
        if !self.control_plane_takes_pools() {
            return Some(Reason::ControlPlane);
        }
        (!generations.any(|generation| generation.unit.running && !generation.traits.windows))
            .then_some(Reason::LinuxPool)
    }

    fn ahead_of_nodes(&self, follower: &Follower) -> Option<Reason> {
        let needed = follower.needs_nodes_at.as_ref()?;
        let (name, _) = self.world.pools.iter().find(|(_, pool)| {
            pool.generations.values().any(|g| {
                g.unit
                    .version
                    .as_ref()
                    .is_some_and(|version| !version.satisfies(needed))
            })
        })?;
        Some(Reason::NodeVersion(name.clone(), needed.clone()))
    }

    fn still_upgrading(&self) -> Option<Reason> {
        if self.control_plane_need().is_some() || !self.control_plane_is_at_rest() {
            return Some(Reason::ControlPlane);
        }
        let waiting = self
            .world
            .pools
            .iter()
            .find(|(name, pool)| self.need(name, pool).is_some());
        self.busy_pool()
            .or(waiting.map(|(name, _)| Reason::PoolBusy(name.clone())))
    }

    pub(super) fn busy_follower(&self) -> Option<Reason> {
        let is_busy = |follower: &&Follower| {
            follower
                .unit
                .as_ref()
                .is_some_and(|unit| unit.state == State::Updating)
        };
        self.world
            .followers
            .iter()
            .find(is_busy)
            .map(|follower| Reason::Dependency(follower.key.clone()))
    }
}
