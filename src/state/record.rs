//! What each resource remembers about itself: enough to send it again with no claim and no Input.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::stored::StoredRecord;
use super::{ClusterIdentity, ClusterRecord, PoolRecord, Role, Serial};
use crate::api::{Digest, FieldDigests, Version};
use crate::settings::{FieldPath, Object};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredRecord", into = "StoredRecord")]
pub struct Record {
    pub role: Role,
    pub phase: Phase,
    /// The external name, unless the provider picks it.
    pub cloud_name: Option<String>,
    pub spec: Spec,
    pub update: Update,
    pub claim: LastClaim,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    /// Sent with Crossplane's pause annotation, as a rule because what it needs is not there yet.
    Paused,
    #[default]
    Creating,
    /// Sent with the Observe policy alone, to end the retries of its creation.
    Stopped,
    /// It has been seen in the cloud.
    Created,
}

/// What is sent, but for the size, the version, the release and the retiring taint.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spec {
    /// `forProvider`.
    pub settings: Object,
    /// `initProvider`.
    pub init: Object,
    /// More of `initProvider`, dropped once the object exists.
    pub init_at_creation: Object,
    /// The rest of the resource's `spec`, but for the management policies.
    pub rest: Object,
    pub access: Access,
    pub deletion: Deletion,
    /// Keys of `settings` that are left to other writers.
    pub ignored: Vec<String>,
    /// For an adopted object: the settings that it came with and the claim does not name.
    pub adopted: Option<Object>,
    /// Settings that the cloud filled in, and that the provider must be sent back.
    pub filled_in: Object,
    /// Keys of the dependent resources that it needs.
    pub needs: Vec<String>,
}

/// The last change that was sent, and what of it the cloud has yet to show.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Update {
    /// The version being sent, until the cloud shows it.
    pub version: Option<Version>,
    /// The same for the release of a pool's node image.
    pub release: Option<String>,
    /// Changed fields that the cloud does not show yet.
    pub pending: Vec<FieldPath>,
    /// When it was sent, while it is still running.
    pub since: Option<Timestamp>,
    /// Counts the edits, so that a failure is forgotten with the next one.
    pub edition: Serial,
    /// The failure that was showing at the last edit, and so is not that edit's.
    pub excused: Option<Digest>,
    /// The last lease that was acted on.
    pub lease: Serial,
    /// The last lease whose step took longer than the provider waits.
    pub outlasted: Serial,
}

/// What the last accepted claim said of the resource.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LastClaim {
    pub version: Option<Version>,
    /// The claim's own disruptive fields when nothing disruptive was last outstanding. A record that was rebuilt has none.
    pub disruptive_fields: Option<Digest>,
    /// A tighter policy leaves these alone.
    pub fields: FieldDigests,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Access {
    #[default]
    Manage,
    /// Late initialization is on, since only it saves a name that the cloud picks.
    ManageAndLearn,
    Observe,
}

/// Whether it is sent with the Delete policy.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Deletion {
    #[default]
    Allowed,
    Withheld,
    /// A dependent resource of a protected claim was given the policy back, so that it can go.
    Released,
}

impl Record {
    pub fn pool(&self) -> Option<&PoolRecord> {
        match &self.role {
            Role::Pool(pool) => Some(pool),
            _ => None,
        }
    }

    pub fn pool_mut(&mut self) -> Option<&mut PoolRecord> {
        match &mut self.role {
            Role::Pool(pool) => Some(pool),
            _ => None,
        }
    }

    fn cluster(&self) -> Option<&ClusterRecord> {
        match &self.role {
            Role::Cluster(cluster) => Some(cluster),
            _ => None,
        }
    }

    pub fn identity(&self) -> Option<&ClusterIdentity> {
        self.cluster()?.identity.as_ref()
    }

    pub fn default_pool(&self) -> Option<&Self> {
        self.cluster()?.default_pool.as_ref()
    }

    /// The stored form shows that a record is a cluster's only once there is something to say of it.
    pub fn edit_cluster<T>(&mut self, edit: impl FnOnce(&mut ClusterRecord) -> T) -> T {
        let mut cluster = match std::mem::take(&mut self.role) {
            Role::Cluster(cluster) => cluster,
            _ => Box::default(),
        };
        let result = edit(&mut cluster);
        self.role = Role::Cluster(cluster);
        result
    }

    pub fn is_observe_only(&self) -> bool {
        self.spec.access == Access::Observe
    }
}

impl Phase {
    pub fn new(is_paused: bool, was_created: bool) -> Self {
        match (is_paused, was_created) {
            (_, true) => Self::Created,
            (true, false) => Self::Paused,
            (false, false) => Self::Creating,
        }
    }

    pub fn is_paused(self) -> bool {
        self == Self::Paused
    }

    pub fn was_created(self) -> bool {
        self == Self::Created
    }
}

impl Update {
    pub fn is_running(&self) -> bool {
        !self.pending.is_empty() || self.version.is_some() || self.release.is_some()
    }

    /// Starts a new edition, to which the failure that is showing does not belong.
    pub fn supersede(&mut self, failure: Option<Digest>) {
        self.edition.advance();
        self.excused = failure;
    }
}
