//! A record as it is stored: flat, and with a flag for each phase.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::*;
use crate::api::{Digest, FieldDigests, Version};
use crate::settings::{FieldPath, Object};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredRecord {
    v: Format,
    #[serde(default, skip_serializing_if = "is_default")]
    cloud_name: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    settings: Object,
    #[serde(default, skip_serializing_if = "is_default")]
    init: Object,
    #[serde(default, skip_serializing_if = "is_default")]
    birth: Object,
    #[serde(default, skip_serializing_if = "is_default")]
    rest: Object,
    #[serde(default, skip_serializing_if = "is_default")]
    access: Access,
    #[serde(default, skip_serializing_if = "is_default")]
    undeletable: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    released: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    paused: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    stopped: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    born: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    ignored: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    kept: Option<Object>,
    #[serde(default, skip_serializing_if = "is_default")]
    filled: Object,
    #[serde(default, skip_serializing_if = "is_default")]
    needs: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    version: Option<Version>,
    #[serde(default, skip_serializing_if = "is_default")]
    release: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pending: Vec<FieldPath>,
    #[serde(default, skip_serializing_if = "is_default")]
    since: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "is_default")]
    edition: Serial,
    #[serde(default, skip_serializing_if = "is_default")]
    excused: Option<Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    turn: Serial,
    #[serde(default, skip_serializing_if = "is_default")]
    outlasted: Serial,
    #[serde(default, skip_serializing_if = "is_default")]
    asked: Option<Version>,
    #[serde(default, skip_serializing_if = "is_default")]
    claim: Option<Digest>,
    #[serde(default, skip_serializing_if = "is_default")]
    accepted: FieldDigests,
    #[serde(default, skip_serializing_if = "is_default")]
    pool: Option<PoolRecord>,
    #[serde(default, skip_serializing_if = "is_default")]
    home: Option<Box<ClusterIdentity>>,
    #[serde(default, skip_serializing_if = "is_default")]
    inline: Option<Box<Record>>,
}

impl From<StoredRecord> for Record {
    fn from(stored: StoredRecord) -> Self {
        Self {
            role: match (stored.pool, stored.home, stored.inline) {
                (Some(pool), ..) => Role::Pool(pool),
                (None, None, None) => Role::Dependent,
                (None, identity, default_pool) => Role::Cluster(Box::new(ClusterRecord {
                    identity: identity.map(|it| *it),
                    default_pool: default_pool.map(|it| *it),
                })),
            },
            phase: match stored.stopped && !stored.born {
                true => Phase::Stopped,
                false => Phase::new(stored.paused, stored.born),
            },
            cloud_name: stored.cloud_name,
            spec: Spec {
                settings: stored.settings,
                init: stored.init,
                init_at_creation: stored.birth,
                rest: stored.rest,
                access: stored.access,
                deletion: match (stored.undeletable, stored.released) {
                    (true, _) => Deletion::Withheld,
                    (false, true) => Deletion::Released,
                    (false, false) => Deletion::Allowed,
                },
                ignored: stored.ignored,
                adopted: stored.kept,
                filled_in: stored.filled,
                needs: stored.needs,
            },
            update: Update {
                version: stored.version,
                release: stored.release,
                pending: stored.pending,
                since: stored.since,
                edition: stored.edition,
                excused: stored.excused,
                lease: stored.turn,
                outlasted: stored.outlasted,
            },
            claim: LastClaim {
                version: stored.asked,
                disruptive_fields: stored.claim,
                fields: stored.accepted,
            },
        }
    }
}

impl From<Record> for StoredRecord {
    fn from(record: Record) -> Self {
        let (pool, cluster) = match record.role {
            Role::Cluster(cluster) => (None, *cluster),
            Role::Pool(pool) => (Some(pool), ClusterRecord::default()),
            Role::Dependent => (None, ClusterRecord::default()),
        };
        Self {
            v: Format,
            paused: record.phase.is_paused(),
            stopped: record.phase == Phase::Stopped,
            born: record.phase.was_created(),
            pool,
            home: cluster.identity.map(Box::new),
            inline: cluster.default_pool.map(Box::new),
            cloud_name: record.cloud_name,
            settings: record.spec.settings,
            init: record.spec.init,
            birth: record.spec.init_at_creation,
            rest: record.spec.rest,
            access: record.spec.access,
            undeletable: record.spec.deletion == Deletion::Withheld,
            released: record.spec.deletion == Deletion::Released,
            ignored: record.spec.ignored,
            kept: record.spec.adopted,
            filled: record.spec.filled_in,
            needs: record.spec.needs,
            version: record.update.version,
            release: record.update.release,
            pending: record.update.pending,
            since: record.update.since,
            edition: record.update.edition,
            excused: record.update.excused,
            turn: record.update.lease,
            outlasted: record.update.outlasted,
            asked: record.claim.version,
            claim: record.claim.disruptive_fields,
            accepted: record.claim.fields,
        }
    }
}
