//! What operators hold disruption back with: approval, pause and windows. And failures, which halt it.

use super::{Planner, Reason};
use crate::api::{Awaiting, AwaitingReason, Schedule};
use crate::record::CLUSTER_KEY;

/// Who or what is behind a disruptive step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Claim,
    /// The Input, or a new release of the function.
    Foreign,
    /// A field whose effect no table knows.
    Unknown,
}

impl Cause {
    pub(super) fn foreign_if(foreign: bool) -> Self {
        if foreign { Self::Foreign } else { Self::Claim }
    }
}

impl Planner<'_> {
    /// One token covers all the steps of an edit. It shows as soon as any of them is outstanding.
    pub(super) fn unapproved(&mut self, cause: Cause) -> Option<Reason> {
        let gates = &self.world.gates;
        let message = match cause {
            _ if gates.approve_all => "approve to start the disruptive steps of this edit",
            Cause::Foreign if gates.approve_foreign => {
                "the Input or the function changed, not the claim; approve to start the disruptive steps that follow"
            }
            Cause::Unknown => {
                "the effect of a changed field of the cluster is not known; approve to send it in place"
            }
            _ => return None,
        };
        let token = gates.tokens.outstanding("edit", &self.plan.ledger.edit)?;
        self.await_person(token, AwaitingReason::Approval, CLUSTER_KEY, message.into());
        Some(Reason::Approval)
    }

    /// Once an edit is carried out, its token must not release what a cloud's own upgrade calls for.
    pub(super) fn spend_approval(&mut self) {
        let plan = &mut self.plan;
        let mut decisions =
            (plan.pools.values().chain(plan.followers.values())).chain([&plan.control_plane]);
        if decisions.all(|decision| decision.activity.is_none())
            && self
                .world
                .gates
                .tokens
                .outstanding("edit", &plan.ledger.edit)
                .is_none()
        {
            plan.ledger.edit.1.advance();
        }
    }

    /// Why nothing may start at this time.
    pub(super) fn untimely(&self) -> Option<Reason> {
        match self.world.gates.schedule {
            _ if self.world.gates.paused => Some(Reason::Paused),
            Schedule::ClosedUntil(opening) => Some(Reason::Window(opening)),
            Schedule::Open => None,
        }
    }

    /// A failure halts every step but its own cure.
    pub(super) fn halted(&self) -> Option<Reason> {
        if self
            .world
            .control_plane
            .unit
            .as_ref()
            .is_some_and(|unit| unit.halts_rollout())
        {
            return Some(Reason::Halted("the cluster".into()));
        }
        let mut pools = self.world.pools.iter();
        let (name, _) =
            pools.find(|(_, pool)| pool.generations.values().any(|g| g.unit.halts_rollout()))?;
        Some(Reason::Halted(format!("pool {name}")))
    }

    pub(super) fn await_person(
        &mut self,
        token: String,
        reason: AwaitingReason,
        subject: &str,
        message: String,
    ) {
        if self
            .plan
            .awaiting
            .iter()
            .all(|awaiting| awaiting.token != token)
        {
            self.plan.awaiting.push(Awaiting {
                token,
                reason,
                subject: subject.into(),
                message,
            });
        }
    }
}
