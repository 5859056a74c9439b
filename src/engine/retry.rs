//! A creation that failed takes any edit in place, but the provider keeps retrying, and a retry with
//! the old values may be about to succeed. So the edit waits while the provider may only observe:
//! that ends the retries, and makes it say whether the last one left anything.

use super::Job;
use super::apply::Sent;
use super::manifest;
use super::observed::Seen;
use crate::cloud::NOT_FOUND;
use crate::record::Record;

/// How the provider's error begins while it is still trying.
const CREATION_ERROR: &str = "create failed";

pub const WAIT: &str = "the edit follows once it reports that its last attempt left nothing; \
    do not delete the claim until then, or what that attempt builds stays in the cloud";

pub fn may_be_running(seen: &Seen) -> bool {
    if seen.signals.failure.is_none() {
        return false;
    }
    match seen.signals.unsynced {
        Some(error) if error.contains(NOT_FOUND) => false,
        // The provider cannot look, and the edit may be the cure. Approving the failure lets it through.
        Some(error) if !error.starts_with(CREATION_ERROR) => seen.unit.halts_rollout(),
        _ => true,
    }
}

/// Sends what a retry is creating once more, in place of a record that asks for anything else.
pub fn hold_edit(job: &Job, sent: &mut Sent) {
    let Some(retried) = sent.retried.take() else {
        return;
    };
    let asks = |record: &Record| {
        let spec = manifest::provider_spec(job.cloud, sent.kind, record);
        let place = (record.cloud_name.clone(), record.rest.clone());
        (spec.for_provider, spec.init_provider, place, record.access)
    };
    if asks(&retried) != asks(&sent.record) {
        sent.record = Record {
            stopped: true,
            undeletable: sent.record.undeletable,
            ..*retried
        };
    }
}
