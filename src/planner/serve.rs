//! Looks after a generation that is staying: creates it, and gives it the edits that need no turn.

use super::{
    Action, Class, Decision, Generation, Planner, Pool, Reach, Reason, State, Unit, Wanted,
};
use crate::api::{Phase, PoolName, Strategy};
use crate::record::{Serial, Stage, Step};

impl Planner<'_> {
    /// `floor` holds an autoscaled pool's minimum up.
    pub(super) fn serve(
        &self,
        name: &PoolName,
        pool: &Pool,
        number: Serial,
        floor: u32,
        decision: &mut Decision,
    ) {
        let generation = pool.generations.get(&number);
        if let Some(generation) = generation {
            report(&generation.unit, decision);
        }
        let Some(wanted) = &pool.wanted else { return };
        match generation {
            Some(generation) if generation.stage != Stage::Serving => {
                if generation.unit.takes_edits() || generation.unit.blank {
                    decision.order(number, Action::Stage(Stage::Serving));
                    decision.say(Phase::Updating, Reason::Restoring);
                }
            }
            Some(generation) if !generation.unit.blank => {
                if let Some(action) = self.harmless_edit(pool, wanted, generation, floor) {
                    decision.order(number, action);
                    decision.say(Phase::Updating, Reason::Updating);
                }
            }
            _ => self.create(name, pool, wanted, number, floor, decision),
        }
    }

    fn create(
        &self,
        name: &PoolName,
        pool: &Pool,
        wanted: &Wanted,
        number: Serial,
        floor: u32,
        decision: &mut Decision,
    ) {
        // Once released, a resource is never paused again.
        let is_held = pool
            .generations
            .get(&number)
            .is_none_or(|generation| generation.unit.state == State::Paused);
        let wait = self.creation_wait(name, pool, wanted, number);
        if self.world.gates.refused {
            // A granted turn finishes, with the successor as it was recorded.
            if is_held && wait.is_none() && self.observed.turns.contains_key(name) {
                decision.order(number, Action::Release);
            } else if is_held {
                decision.say(Phase::Waiting, Reason::SpecInvalid);
            }
            return;
        }
        if is_held || wait.is_none() {
            let version = self.world.birth_version(pool);
            decision.order(
                number,
                Action::Draft {
                    paused: wait.is_some(),
                    version,
                    floor,
                },
            );
        }
        match wait {
            Some(wait) if is_held => decision.say(Phase::Waiting, wait),
            None if is_held => decision.say(Phase::Creating, Reason::Creating),
            _ => {}
        }
    }

    fn creation_wait(
        &self,
        name: &PoolName,
        pool: &Pool,
        wanted: &Wanted,
        number: Serial,
    ) -> Option<Reason> {
        let world = self.world;
        if pool.inline {
            return self.control_plane_lacks();
        }
        if !self.control_plane_takes_pools() {
            return Some(Reason::ControlPlane);
        }
        if let Some(key) = &wanted.lacks {
            return Some(Reason::Dependency(key.clone()));
        }
        // A successor cannot wait for the control plane or another pool, which may be waiting for its turn to end.
        if let Some(turn) = self.observed.turns.get(name) {
            let deletes_first = matches!(turn.step, Step::Swap(swap) if swap.delete_first && swap.new == Some(number));
            return deletes_first.then_some(Reason::Predecessor);
        }
        if let Some(pin) = &wanted.pin
            && world
                .version()
                .is_none_or(|running| !running.satisfies(&pin.version))
        {
            return Some(Reason::ControlPlaneVersion(pin.version.clone()));
        }
        let is_up = |pool: &Pool| {
            pool.generations
                .values()
                .any(|generation| generation.unit.is_sound())
        };
        if let Some(first) = wanted
            .traits
            .after
            .iter()
            .find(|first| !world.pools.get(first).is_some_and(is_up))
        {
            return Some(Reason::After(first.clone()));
        }
        let is_linux = |pool: &&Pool| {
            pool.generations
                .values()
                .any(|generation| !generation.traits.windows)
        };
        let lacks_linux = world.limits.needs_system_pool && wanted.traits.windows;
        (lacks_linux && !world.pools.values().filter(is_linux).any(is_up))
            .then_some(Reason::LinuxPool)
    }

    fn harmless_edit(
        &self,
        pool: &Pool,
        wanted: &Wanted,
        generation: &Generation,
        floor: u32,
    ) -> Option<Action> {
        let unit = &generation.unit;
        if self.world.gates.refused || !unit.takes_edits() {
            return None;
        }
        // A lower version is not sent over one that failed, whose retry may be succeeding just now.
        if let Some(sending) = &unit.sending
            && (self.world.pool_target(wanted.pin.as_ref(), generation))
                .is_none_or(|target| target.is_below(sending))
        {
            return Some(Action::Withdraw);
        }
        // Labels and taints written for the next machines must not reach the old ones, and a pool
        // must not shrink to a size that was meant for bigger machines.
        let settings = match unit.change {
            change if change.harmless && !self.settings_replace(pool, wanted, generation) => {
                Reach::Harmless
            }
            _ => Reach::Nothing,
        };
        let size = wanted.size.held_at(floor);
        let shrinks_early =
            unit.change.class > Class::Harmless && size.max() < generation.size.max();
        let size = Some(size)
            .filter(|size| *size != generation.size && !shrinks_early && !unit.change.keeps_size);
        (settings != Reach::Nothing || size.is_some()).then_some(Action::Edit { settings, size })
    }

    /// Whether the wanted settings need a new generation.
    fn settings_replace(&self, pool: &Pool, wanted: &Wanted, generation: &Generation) -> bool {
        !pool.inline && wanted.is_replaced_by(generation.unit.change.class)
    }

    /// Whether the wanted settings or version need a new generation.
    pub(super) fn needs_replacing(
        &self,
        pool: &Pool,
        wanted: &Wanted,
        generation: &Generation,
    ) -> bool {
        let upgrades = self
            .world
            .pool_target(wanted.pin.as_ref(), generation)
            .is_some();
        self.settings_replace(pool, wanted, generation)
            || upgrades && wanted.is_replaced_by(Class::Rolling)
    }
}

impl Wanted {
    pub(super) fn is_replaced_by(&self, class: Class) -> bool {
        class == Class::Replacing || class == Class::Rolling && self.strategy != Strategy::InPlace
    }
}

/// Says what a resource is doing by itself.
pub(super) fn report(unit: &Unit, decision: &mut Decision) {
    match (&unit.state, &unit.sending) {
        (State::Paused | State::Done, _) => {}
        (State::Creating, _) => decision.say(Phase::Creating, Reason::Creating),
        (State::Updating, Some(version)) => {
            decision.say(Phase::Upgrading, Reason::Upgrading(version.clone()))
        }
        (State::Updating, None) => decision.say(Phase::Updating, Reason::Updating),
        (State::Stuck(message), _) => {
            decision.say(Phase::Waiting, Reason::Provider(message.clone()))
        }
        (State::Failed { message, .. }, _) => {
            decision.say(Phase::Failed, Reason::Failed(message.clone()))
        }
        (State::Deleting, _) => decision.say(
            Phase::Deleting,
            Reason::Deleting("its resource is being deleted".into()),
        ),
        (State::Observed, _) => decision.say(Phase::Observed, Reason::Observed),
    }
}
