//! What the function knows of each cloud. docs/architecture.md lists what a new one needs.

pub mod aks;
mod calendar;
mod clients;
mod desired;
mod edit;
pub mod eks;
mod findings;
pub mod gke;
mod image;
mod kind;
mod login;
pub mod openapi;
mod provider_spec;
mod provider_status;
mod ranges;
mod release;
mod rules;
mod schema;
mod taints;
pub mod upjet;

pub use calendar::Calendar;
pub use clients::ClientKind;
pub use desired::*;
use edit::Edit;
pub use findings::*;
pub use image::*;
pub use kind::*;
pub use login::*;
pub use provider_spec::*;
pub use provider_status::*;
pub use ranges::*;
pub use release::*;
pub use rules::*;
pub use schema::{Response, Schema};
pub use taints::*;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::api::{Claim, Mode, Pool, PoolSettings, Taint, Version};
use crate::settings::Object;
use crate::state::{PoolRecord, Record};
use crate::wire::{self, Raw};

pub static ALL: [&dyn Cloud; 3] = [&aks::Aks, &gke::Gke, &eks::Eks];

/// The cloud that the Input's `provider` names.
pub fn named(provider: &str) -> Option<&'static dyn Cloud> {
    ALL.into_iter()
        .find(|cloud| cloud.rules().name() == provider)
}

pub trait Cloud: Sync {
    fn rules(&self) -> &'static Rules;

    /// Takes an `existingCluster.id` apart.
    fn locate(&self, id: &str) -> Option<Located>;

    /// Reports what the cloud would refuse, beyond the fields that a [`Kind`] lacks.
    fn check_cluster(&self, context: &Context, findings: &mut CloudFindings);
    fn check_pool(&self, context: &Context, pool: &Pool, findings: &mut CloudFindings);

    /// The same for an adopted pool, where the claim does not tell all. `edited` is what it would give the pool of this `record`.
    fn check_adopted(
        &self,
        _context: &Context,
        _pool: &Pool,
        _record: &Record,
        _edited: &Object,
        _findings: &mut CloudFindings,
    ) {
    }

    /// The versions that the image in a pool's settings runs, if that is known.
    fn image_reach(&self, pool: &Object) -> Option<ImageReach>;

    fn desired_cluster(&self, context: &Context) -> DesiredSettings;
    fn desired_pool(&self, context: &Context, pool: &Pool, past: &Past) -> DesiredSettings;

    /// Writes what the planner owns and each cloud spells in its own way: size and retiring taint.
    fn finish_pool(&self, record: &Record, pool: &PoolRecord, spec: &mut ProviderSpec);

    /// Reads `atProvider`. For the default pool, it is the cluster's.
    fn observe(&self, kind: &Kind, at_provider: Raw) -> Result<ProviderStatus, wire::Error>;

    /// The most extra nodes that rolling a pool of this many takes.
    fn surge(&self, settings: &PoolSettings, nodes: u32) -> u32;

    /// The stem that the cloud's names were made from, if the record of the resource under `key` shows it.
    fn stem_in<'r>(&self, key: &str, record: &'r Record) -> Option<&'r str>;

    /// The kind that the Input's `launchTemplate` patches.
    fn launch_template(&self) -> Option<&'static Kind> {
        None
    }

    /// The release of this name, if the image in a pool's settings can have such a one.
    fn release(&self, _pool: &Object, _name: &str) -> Option<Release> {
        None
    }

    /// Reads one entry of a pool's list of taints.
    fn read_taint(&self, sent: &Value) -> Option<Taint> {
        read_taint_block(sent)
    }

    /// Whether the cloud may move a cluster with these settings to a later minor unasked.
    fn raises_minor(&self, _cluster: &Object) -> bool {
        false
    }

    /// The claim's fields behind a change of a pool's [`Kind::indirect`] settings. Each side is the
    /// pool's settings, and then those of the dependent resources that it needs.
    fn indirect_causes(&self, _before: &[&Object], _after: &[&Object]) -> Vec<&'static str> {
        Vec::new()
    }

    /// Makes the settings that an object shows into those that could have been sent for it.
    fn as_sent(&self, _at_provider: &mut Object) {}

    /// Mends `merged`, which is what the claim names laid over what an object came with, where the two
    /// do not simply add up. The `overrides` go on top afterwards.
    fn merge_adopted(&self, _adopted: &Object, _overrides: &Object, _merged: &mut Object) {}

    /// The paths of what an object came with that do not go with the way in which it is being edited.
    /// They become what a new object would have.
    fn outgrown(&self, _adopted: &Object, _edited: &Object) -> Vec<&'static str> {
        Vec::new()
    }

    /// Gives values the letter case that the provider insists on.
    fn respell(&self, _settings: &mut Object) {}

    /// Adds to the desired settings of an object that exists whatever it needs only because of its past:
    /// some fields cannot simply be left out once they have been sent. `at_provider` reads what it shows,
    /// and `at_birth` is what a new object would get on top.
    fn carry_over(
        &self,
        _record: &Record,
        _at_provider: &dyn Fn() -> Object,
        _at_birth: &Object,
        _desired: &mut Object,
    ) {
    }

    /// The cost of a change that depends on its two values, where the provider's table cannot tell it.
    fn impact_by_value(&self, _path: &[String], _old: &Value, _new: &Value) -> Option<Impact> {
        None
    }

    /// What is harmful in a running pool, though a new one would be free of it: a field of the claim, and the cure.
    fn harmful_default(&self, _record: &Record) -> Option<(&'static str, &'static str)> {
        None
    }

    /// What a user should know before or after such a step on this pool.
    fn caveat(&self, _occasion: Occasion, _record: &Record) -> Option<String> {
        None
    }
}

/// What checking and building may look at.
pub struct Context<'a> {
    pub claim: &'a Claim,
    /// What the names of the owner's cloud objects start with.
    pub stem: &'a str,
    pub cluster_name: &'a str,
    pub location: &'a str,
    /// What the cloud says of the cluster; empty until it exists.
    pub cluster: &'a ProviderStatus,
    /// The keys of the dependent resources that exist, each with its Kubernetes version if it has one.
    pub dependents: &'a BTreeMap<String, Option<Version>>,
    pub default_pool: Option<&'a Pool>,
    /// The cluster was made by someone else, so the claim need not describe all of it.
    pub preexisting: bool,
    /// Whether a Windows pool exists, which the claim may no longer list.
    pub runs_windows: bool,
    /// The lowest minor that the control plane or any pool runs.
    pub oldest_minor: Option<u32>,
    /// The subnets of the pools that exist, which the claim may no longer list.
    pub used_subnets: &'a [String],
    /// The Input's.
    pub launch_template: &'a Object,
    /// Where the claim's Secrets are, if a reference must say so.
    pub secret_namespace: Option<&'a str>,
}

impl Context<'_> {
    /// Whether the cloud's own pods are sure to depend on it.
    pub fn is_system(&self, pool: &Pool) -> bool {
        let is_alone = self.claim.pools.len() == 1 && self.claim.spec.existing_cluster.is_none();
        pool.settings.mode == Some(Mode::System) || self.is_default_pool(pool) || is_alone
    }

    pub fn is_default_pool(&self, pool: &Pool) -> bool {
        self.default_pool
            .is_some_and(|default| default.name == pool.name)
    }
}

/// What exists of one pool.
pub struct Past<'a> {
    /// It is only to be watched, for now.
    pub is_watched: bool,
    /// Those of its generations.
    pub records: Vec<&'a Record>,
}

impl Past<'_> {
    /// Whether the claim moves an adopted pool to another system. That need not show in what it names.
    pub fn leaves_adopted_os(&self, pool: &Pool) -> bool {
        self.records.first().is_some_and(|it| {
            // A record that was rebuilt does not know its system.
            let is_known = it.spec.adopted.is_some() && it.claim.disruptive_fields.is_some();
            let was_windows = it.pool().is_some_and(|it| it.traits.windows);
            is_known && was_windows != pool.settings.is_windows()
        })
    }
}

/// A cluster that is only observed.
pub struct Located {
    pub name: String,
    pub location: Option<String>,
    /// The subscription or account in its id, if only the provider config can choose that.
    pub account: Option<String>,
    /// The `forProvider` fields that identify it.
    pub settings: Object,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    Roll,
    FailedRoll,
    Upgrade,
    Delete,
    DeleteDependent,
}
