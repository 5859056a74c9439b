//! Decides what happens next: a pure function from what is wanted, what is observed, the ledger and
//! the time to one decision per pool and the next ledger. It knows no cloud and no JSON.
//!
//! # Guarantees
//! - Every observed generation gets an order, and only [`Action::Drop`] leaves one out.
//! - A disruptive step runs under a turn that was *observed* in the ledger. The turn ends only once
//!   the resource is seen to carry its id, so a stale read can neither start a step nor free a slot.
//! - While the claim is refused, nothing is granted and nothing is rendered.
//!
//! # Assumptions
//! - What is observed of each resource may lag, but never goes backwards.
//! - A write to an observed resource lands only if the observation was current.
//! - Any of a pass's writes may be lost.
//!
//! The rules, in the order they run: `roster` squares the ledger with what is observed; `serve`,
//! `in_place` and `swap` (with `exit`) carry on what has begun; `control_plane`, `grants` and
//! `followers` start what may begin, past the `gates`.

mod control_plane;
mod decision;
mod exit;
mod followers;
mod gates;
mod grants;
mod in_place;
mod reason;
mod refusals;
mod roster;
mod serve;
mod swap;
#[cfg(test)]
mod tests;
mod versions;
mod world;

pub use decision::*;
pub use reason::Reason;
pub use refusals::{Refusal, refusals};
pub use world::*;

use crate::api::PoolName;
use crate::record::{Ledger, Step};

pub fn plan(world: &World, ledger: &Ledger) -> Plan {
    let plan = Plan {
        ledger: ledger.clone(),
        ..Plan::default()
    };
    let mut planner = Planner {
        world,
        observed: ledger,
        plan,
    };
    planner.take_roll();
    for (name, pool) in &world.pools {
        let decision = planner.carry_on(name, pool);
        planner.plan.pools.insert(name.clone(), decision);
    }
    planner.plan.control_plane = planner.carry_on_control_plane();
    if !world.gates.refused {
        let control_plane_is_next = planner.grant_control_plane();
        planner.grant_pools(control_plane_is_next);
        planner.advance_followers();
        planner.spend_approval();
    }
    planner.plan
}

struct Planner<'a> {
    world: &'a World<'a>,
    /// The ledger as it was read. Only this may be acted on; `plan.ledger` is the next one.
    observed: &'a Ledger,
    plan: Plan,
}

impl Planner<'_> {
    fn carry_on(&mut self, name: &PoolName, pool: &Pool) -> Decision {
        let mut decision = Decision::default();
        match self.observed.turns.get(name).map(|turn| (turn, &turn.step)) {
            Some((turn, Step::Swap(swap))) => {
                self.carry_on_swap(name, pool, turn, swap, &mut decision)
            }
            Some((turn, _)) => self.carry_on_in_place(name, pool, turn, &mut decision),
            None => {
                if let Some(generation) = self.only_generation(name) {
                    self.serve(name, pool, generation, 0, &mut decision);
                }
            }
        }
        decision
    }
}
