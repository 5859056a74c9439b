//! The observed beside the desired, each resource reduced to the few facts that decisions rest on.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::{Checks, Digest, Period, PoolName, Size, Strategy, Version};
use crate::cloud::{AddonTiming, Impact};
use crate::observe::{Progress, Upstream};
use crate::state::{Serial, Stage, Traits};

pub struct Comparison {
    pub limits: Limits,
    pub control_plane: ControlPlane,
    /// Every pool that is desired, observed or in the rollout state.
    pub pools: BTreeMap<PoolName, Pool>,
    /// In the order in which they are upgraded.
    pub addons: Vec<Addon>,
    /// The other dependent resources that are desired.
    pub dependents: Vec<Dependent>,
    /// Those that are no longer desired, and that no record needs.
    pub leftovers: Vec<Leftover>,
    /// The claim asks to manage something that is still only watched.
    pub is_taking_over: bool,
}

/// What the cloud and the platform allow.
pub struct Limits {
    /// How many minors a pool may be behind the control plane.
    pub skew: u32,
    pub max_concurrent: usize,
    /// Whether a pool that reads Ready has working nodes.
    pub ready_means_healthy: bool,
    /// Whether a new pool can only have the control plane's version.
    pub created_at_control_plane: bool,
    /// Whether a pool takes the control plane's exact version, rather than the patch that it pins.
    pub exact_versions: bool,
    /// Whether new bounds come with a number of nodes, so that a lower maximum takes nodes away.
    pub bounds_write_size: bool,
    /// The cluster is someone else's: it has its own System pool, and may have a pool of any name.
    pub is_guest: bool,
    pub sees_nodes: bool,
    pub checks: Option<Checks>,
    pub retire_after: Option<Period>,
}

/// How a resource's settings differ from the desired ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct ChangeSummary {
    /// Whether some of the difference is harmless.
    pub harmless: bool,
    /// The costliest part of it.
    pub impact: Impact,
    /// The desired size has a meaning only together with the desired settings.
    pub keeps_size: bool,
    /// Its effect is unknown, so a person must approve it.
    pub unknown: bool,
    /// The claim's own fields are as they were, so something else caused it.
    pub caused_by_input: bool,
}

#[derive(Default)]
pub struct ControlPlane {
    pub progress: Option<Progress>,
    pub change: ChangeSummary,
    pub target: Digest,
    pub floor: Option<Floor>,
    /// The first dependent resource that it still waits for.
    pub waits_for: Option<String>,
    /// The clusters that take each version first.
    pub upstreams: Vec<Upstream>,
}

/// A version to reach.
#[derive(Clone, Debug)]
pub struct Floor {
    pub version: Version,
    /// It comes from the Input rather than the claim.
    pub caused_by_input: bool,
}

#[derive(Default)]
pub struct Pool {
    /// `None` once the claim no longer lists it.
    pub desired: Option<PoolTarget>,
    pub generations: BTreeMap<Serial, Generation>,
    /// Generations that a look-up no longer finds.
    pub gone: BTreeSet<Serial>,
    /// It lives inside the cluster resource: it cannot be replaced, and it changes alone.
    pub is_default: bool,
    /// A refused claim may be trying to save it, so none of its generations moves nearer to deletion.
    pub in_doubt: bool,
}

#[derive(Clone)]
pub struct PoolTarget {
    pub target: Digest,
    pub size: Size,
    /// The most nodes that it may have comes from the Input rather than the claim.
    pub is_sized_by_input: bool,
    pub nodes_like: NodeKind,
    /// It is a System pool that always has a node, and no taint that keeps system pods off.
    pub hosts_system_pods: bool,
    pub pin: Option<Floor>,
    pub strategy: Strategy,
    pub traits: Traits,
    /// The first dependent resource that a new generation would wait for.
    pub waits_for: Option<String>,
    /// It is only to be watched, for now.
    pub is_watched: bool,
}

pub struct Generation {
    pub progress: Progress,
    pub change: ChangeSummary,
    pub cloud_name: String,
    pub traits: Traits,
    pub stage: Stage,
    /// As it was last sent.
    pub size: Size,
    /// The fewest and the most nodes that the cloud's report can mean.
    pub nodes: (u32, u32),
    pub nodes_like: NodeKind,
    pub admits_system_pods: bool,
    /// Its image holds its version, so it moves only with its settings.
    pub has_own_image: bool,
}

/// Equal for two pools whose nodes run the same pods, and as many.
pub type NodeKind = [Option<Digest>; 3];

/// A resource that follows the cluster through an upgrade, such as an add-on.
pub struct Addon {
    pub key: String,
    pub progress: Option<Progress>,
    pub change: ChangeSummary,
    pub timing: AddonTiming,
    /// The claim itself has no field that could call for it.
    pub is_listed_by_input: bool,
    /// Another that nodes rely on, and that is still being looked for in the cloud. It may supply this one's role.
    pub waits_for: Option<String>,
}

/// A dependent resource that takes no part in a rollout, such as a role.
pub struct Dependent {
    pub key: String,
    pub progress: Option<Progress>,
    pub has_harmless_change: bool,
    pub waits_for_cluster: bool,
    /// Another dependent resource that it still waits for.
    pub waits_for: Option<String>,
    /// The pool whose next generation alone would use it.
    pub for_next: Option<PoolName>,
}

pub struct Leftover {
    pub key: String,
    /// It was last sent with the Delete policy.
    pub is_deletable: bool,
}

impl Comparison {
    /// The control plane's observed version.
    pub fn version(&self) -> Option<&Version> {
        self.control_plane.progress.as_ref()?.version.as_ref()
    }
}

impl Pool {
    /// From the claim while it lists the pool, else from the record.
    pub fn traits(&self) -> Option<&Traits> {
        let recorded = self.generations.values().next().map(|it| &it.traits);
        self.desired.as_ref().map(|it| &it.traits).or(recorded)
    }

    pub fn is_up(&self) -> bool {
        self.generations.values().any(|it| it.progress.running)
    }

    pub fn has_failed(&self) -> bool {
        self.generations.values().any(|it| it.progress.has_failed())
    }
}

impl PoolTarget {
    pub fn is_replaced_by(&self, impact: Impact) -> bool {
        impact == Impact::Replacing
            || impact == Impact::Rolling && self.strategy != Strategy::InPlace
    }
}
