//! The invariants, judged by the responses and by what happens in the cloud.
//!
//! An edit may land at any moment, and a step granted under one claim may run under the next. So
//! a step is legal if any claim since the cluster last stood still allows it.

mod disruption;
mod drops;
mod operations;
mod response;
mod settled;
mod spelling;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use jiff::Timestamp;
use serde_json::Value;

use crate::claim::{Claim, Wanted};
use crate::model::json::Json;

/// Ends the history unless the condition holds.
macro_rules! ensure {
    ($world:expr, $holds:expr, $($violation:tt)*) => {
        if !$holds {
            $world.fail(format!($($violation)*))
        }
    };
}
pub(crate) use ensure;

/// Ends a history without failing it: nothing is promised from there on.
pub const LOST_RACE: &str = "an edit met the retry of a failed creation";

/// What has happened to one claim since its cluster last stood still.
#[derive(Default)]
pub struct Memory {
    /// The claim of that moment, then each edit.
    claims: Vec<Rc<Wanted>>,
    /// Whether there was such a moment. If not, the first claim is the one at creation.
    has_stood_still: bool,
    /// The reason and subject of each wait that a person released.
    approvals: BTreeSet<(String, String)>,
    /// The sizes that autoscaled pools have had, by id in the cloud.
    sizes: BTreeMap<String, BTreeSet<u64>>,
    /// When each pool's creation began, by key.
    created: BTreeMap<String, Timestamp>,
    /// Keys that were edited after their creation failed, while the provider's retry may just succeed.
    raced: BTreeSet<String>,
    was_in_window: bool,
    was_ready: bool,
    pub saw_failure: bool,
    pub saw_busy_cloud: bool,
    pub saw_restart: bool,
    pub saw_tampering: bool,
    pub saw_auto_upgrade: bool,
}

impl Memory {
    pub fn new(claim: &Claim) -> Self {
        Self {
            claims: vec![Rc::new(Wanted::of(claim))],
            ..Self::default()
        }
    }

    pub fn note_claim(&mut self, claim: &Claim) {
        let wanted = Wanted::of(claim);
        if *self.wanted() != wanted {
            self.claims.push(Rc::new(wanted));
        }
    }

    pub fn note_approval(&mut self, wait: &Value) {
        self.approvals
            .insert((wait.text("reason").into(), wait.text("subject").into()));
    }

    pub fn note_size(&mut self, id: &str, nodes: u64) {
        self.sizes.entry(id.into()).or_default().insert(nodes);
    }

    pub fn wanted(&self) -> Rc<Wanted> {
        self.claims.last().expect("there is always a claim").clone()
    }

    fn stand_still(&mut self) {
        *self = Self {
            claims: vec![self.wanted()],
            has_stood_still: true,
            was_ready: true,
            ..Self::default()
        };
    }

    fn ever(&self, holds: impl Fn(&Wanted) -> bool) -> bool {
        self.claims.iter().any(|wanted| holds(wanted))
    }

    fn always(&self, holds: impl Fn(&Wanted) -> bool) -> bool {
        !self.ever(|wanted| !holds(wanted))
    }

    /// Whether exactly one edit, and nothing else, explains all that is going on.
    fn is_single_edit(&self) -> bool {
        self.has_stood_still
            && self.claims.len() == 2
            && !self.saw_tampering
            && !self.saw_auto_upgrade
    }

    pub fn has_always_seen_nodes(&self) -> bool {
        self.always(|wanted| wanted.input["workloadAccess"].is_object())
    }

    pub fn has_approved(&self, reason: &str, subject: Option<&str>) -> bool {
        let mut approvals = self.approvals.iter();
        approvals.any(|(r, s)| r == reason && subject.is_none_or(|subject| s == subject))
    }
}
