//! Squares the ledger with what is observed and wanted. This also rebuilds a ledger that was lost.

use super::{Planner, Pool, State};
use crate::api::PoolName;
use crate::record::{Serial, Step, Swap, Turn};

impl Planner<'_> {
    pub(super) fn take_roll(&mut self) {
        let world = self.world;
        let was_lost = self.observed.pools.is_empty();
        if let Some(unit) = &world.control_plane.unit {
            self.plan.ledger.counter = self.plan.ledger.counter.max(unit.turn);
        }
        for (name, pool) in &world.pools {
            for (&number, generation) in &pool.generations {
                let ledger = &mut self.plan.ledger;
                ledger.counter = ledger.counter.max(number).max(generation.unit.turn);
                let live = ledger.pools.entry(name.clone()).or_default();
                live.entry(number)
                    .or_default()
                    .clone_from(&generation.cloud_name);
            }
        }
        for (name, pool) in &world.pools {
            if !self.observed.turns.contains_key(name) {
                self.resume(name, pool, was_lost);
            }
            if pool.wanted.is_some() && !self.plan.ledger.pools.contains_key(name) {
                self.enrol(name, Some(Serial::FIRST));
            }
        }
        if !world.gates.refused {
            self.note_edit();
            self.note_arrivals();
        }
    }

    /// Gives a turn back to a step that is plainly under way.
    fn resume(&mut self, name: &PoolName, pool: &Pool, ledger_was_lost: bool) {
        let Some(live) = self.plan.ledger.pools.get(name) else {
            return;
        };
        let step = match (live.keys().next(), live.keys().nth(1)) {
            (Some(&old), Some(&new)) => {
                let floor = pool
                    .generations
                    .get(&new)
                    .map_or(0, |successor| successor.size.min());
                Step::Swap(Swap {
                    old,
                    new: Some(new),
                    floor,
                    ..Swap::default()
                })
            }
            _ if ledger_was_lost
                && pool
                    .generations
                    .values()
                    .any(|g| g.unit.state == State::Updating) =>
            {
                Step::Refill { floor: 0 }
            }
            _ => return,
        };
        self.grant(name, step);
    }

    /// Names a new generation, skipping any name that is taken.
    pub(super) fn enrol(&mut self, name: &PoolName, mut preferred: Option<Serial>) -> Serial {
        let ledger = &mut self.plan.ledger;
        loop {
            let number = preferred.take().unwrap_or_else(|| ledger.counter.advance());
            let is_free = |candidate: &String| {
                !ledger
                    .pools
                    .values()
                    .any(|live| live.values().any(|n| n == candidate))
            };
            if let Some(cloud_name) = (self.world.namer)(name, number).filter(is_free) {
                ledger
                    .pools
                    .entry(name.clone())
                    .or_default()
                    .insert(number, cloud_name);
                return number;
            }
        }
    }

    pub(super) fn grant(&mut self, name: &PoolName, step: Step) {
        let turn = Turn {
            id: self.plan.ledger.counter.advance(),
            step,
            exit: None,
        };
        self.plan.ledger.turns.insert(name.clone(), turn);
    }

    /// `None` while a pool has two.
    pub(super) fn only_generation(&self, name: &PoolName) -> Option<Serial> {
        let live = self.plan.ledger.pools.get(name)?;
        live.keys().next().copied().filter(|_| live.len() == 1)
    }

    pub(super) fn cloud_name(&self, name: &PoolName, generation: Serial) -> String {
        let live = self.plan.ledger.pools.get(name);
        live.and_then(|live| live.get(&generation))
            .cloned()
            .unwrap_or_default()
    }

    /// Counts the edits, so that making the same one again needs a new token. Also remembers which
    /// disruption the claim did not cause, so that a later edit to the claim cannot carry it past approval.
    fn note_edit(&mut self) {
        let ledger = &mut self.plan.ledger;
        if ledger.edit.0 != self.world.gates.edit {
            ledger.edit = (self.world.gates.edit, ledger.edit.1.advance());
        }
        let is_foreign = |(name, pool): &(&PoolName, &Pool)| {
            let change = pool
                .generations
                .values()
                .next()
                .map(|oldest| oldest.unit.change)
                .unwrap_or_default();
            change.class > super::Class::Harmless
                && (change.foreign || self.observed.foreign.contains(*name))
        };
        ledger.foreign = self
            .world
            .pools
            .iter()
            .filter(is_foreign)
            .map(|(name, _)| name.clone())
            .collect();
    }

    /// A pool that comes while another goes may be the same pool renamed.
    fn note_arrivals(&mut self) {
        let pools = &self.world.pools;
        let arrives = |(name, pool): &(&PoolName, &Pool)| {
            let is_up = pool
                .generations
                .values()
                .any(|generation| generation.unit.running);
            pool.wanted.is_some() && (!is_up || self.observed.arrivals.contains(*name))
        };
        self.plan.ledger.arrivals = match pools.values().any(|pool| pool.wanted.is_none()) {
            true => pools
                .iter()
                .filter(arrives)
                .map(|(name, _)| name.clone())
                .collect(),
            false => Default::default(),
        };
    }
}
