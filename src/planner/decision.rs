//! What the planner answers.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Reason;
use crate::api::{Awaiting, Phase, PoolName, Size, Version};
use crate::record::{Ledger, Serial, Stage};

#[derive(Default)]
pub struct Plan {
    pub ledger: Ledger,
    pub control_plane: Decision,
    pub pools: BTreeMap<PoolName, Decision>,
    /// By key. One that is missing is held.
    pub followers: BTreeMap<String, Decision>,
    pub tasks: Vec<Task>,
    pub awaiting: Vec<Awaiting>,
}

/// What to do with one pool, or with one other resource as its [`Serial::FIRST`] generation.
#[derive(Debug, Default)]
pub struct Decision {
    /// An observed generation with no order is held: its record is sent again.
    pub orders: Vec<Order>,
    /// `None` when it is settled.
    pub activity: Option<(Phase, Reason)>,
}

#[derive(Debug)]
pub struct Order {
    pub generation: Serial,
    pub action: Action,
    /// The turn to write into its record.
    pub turn: Option<Serial>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Changes nothing but the record's turn.
    Decline,
    /// Renders it afresh, since nothing of it is in the cloud.
    Draft {
        paused: bool,
        version: Option<Version>,
        floor: u32,
    },
    /// Lets it be created as it is recorded.
    Release,
    Edit {
        settings: Reach,
        size: Option<Size>,
    },
    Upgrade(Version),
    /// Stops sending a version that failed and is no longer wanted.
    Withdraw,
    Stage(Stage),
    /// Leaves it out of the response, which deletes it.
    Drop,
}

/// Which of the wanted settings an edit takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    Nothing,
    Harmless,
    All,
}

impl Decision {
    pub fn order_for(&self, generation: Serial) -> Option<&Order> {
        self.orders
            .iter()
            .find(|order| order.generation == generation)
    }

    pub(super) fn order(&mut self, generation: Serial, action: Action) {
        self.orders.push(Order {
            generation,
            action,
            turn: None,
        });
    }

    pub(super) fn order_in_turn(&mut self, generation: Serial, action: Action, turn: Serial) {
        self.orders.push(Order {
            generation,
            action,
            turn: Some(turn),
        });
    }

    /// A later call knows more, except that nothing hides a failure.
    pub(super) fn say(&mut self, phase: Phase, reason: Reason) {
        if !matches!(self.activity, Some((Phase::Failed, _))) {
            self.activity = Some((phase, reason));
        }
    }

    /// Names the step under way, and keeps the reason for any wait within it.
    pub(super) fn during(&mut self, phase: Phase, reason: Reason) {
        match self.activity.take() {
            Some((Phase::Failed, failure)) => self.activity = Some((Phase::Failed, failure)),
            Some((_, wait)) if wait.is_wait() => self.activity = Some((phase, wait)),
            _ => self.activity = Some((phase, reason)),
        }
    }
}

/// Something to find out or do in the workload cluster. It is asked for on every pass that needs it.
#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub id: TaskId,
    pub pool: PoolName,
    /// The turn or the exit that it serves.
    pub occasion: Serial,
    /// The cloud's name for the pool whose nodes it concerns.
    pub cloud_name: String,
    pub windows: bool,
    pub work: Work,
}

/// Never repeats, so one task's outcome cannot pass for another's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct TaskId(pub String);

#[derive(Clone, Debug, PartialEq)]
pub enum Work {
    /// Passes once this many of the pool's nodes run a pod.
    Probe {
        nodes: u32,
    },
    /// Passes once the pool has this many nodes, and all are Ready with this kubelet or later.
    Verify {
        nodes: u32,
        version: Version,
    },
    /// Cordons, then evicts within disruption budgets.
    Drain,
    /// Cordons, and passes once only daemon pods are left.
    AwaitEmpty {
        since: Timestamp,
    },
    Uncordon,
}

impl Work {
    pub fn verb(&self) -> &'static str {
        match self {
            Self::Probe { .. } => "probe",
            Self::Verify { .. } => "verify",
            Self::Drain => "drain",
            Self::AwaitEmpty { .. } => "empty",
            Self::Uncordon => "uncordon",
        }
    }
}
