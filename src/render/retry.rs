//! A creation that failed takes any edit in place, but the provider keeps retrying, and a retry with
//! the old values may be about to succeed. So the edit waits while the provider may only observe:
//! that ends the retries, and makes it say whether the last one left anything.

use std::borrow::Cow;

use super::records::{Managed, Records};
use crate::api::PoolName;
use crate::cloud::ProviderSpec;
use crate::observe::Context;
use crate::state::{CLUSTER_KEY, Phase, Record};

pub const WAIT: &str = "the edit follows once it reports that its last attempt left nothing; \
    do not delete the claim until then, or what that attempt builds stays in the cloud";

pub fn hold_edits(context: &Context, records: &mut Records, default_pool: Option<&PoolName>) {
    for managed in records.resources.values_mut().filter(|it| it.races_retry) {
        hold_edit(context, managed);
    }
    // The default pool waits with its cluster.
    let is_held =
        (records.resources.get(CLUSTER_KEY)).is_some_and(|it| it.record.phase == Phase::Stopped);
    if let Some(pool) = default_pool.filter(|_| is_held) {
        records.steps.retain(|step| step.subject != pool.as_str());
    }
}

/// Sends what a retry is creating once more, in place of a record that asks for anything else.
fn hold_edit(context: &Context, managed: &mut Managed) {
    let Some(retried) = managed.observed.map(|it| &it.record) else {
        return;
    };
    let asks = |record: &Record| {
        let identity = (record.cloud_name.clone(), record.spec.rest.clone());
        (
            ProviderSpec::of(context.cloud, managed.kind, record),
            identity,
            record.spec.access,
        )
    };
    if asks(retried) != asks(&managed.record) {
        let mut stopped = Record {
            phase: Phase::Stopped,
            ..retried.clone()
        };
        stopped.spec.deletion = managed.record.spec.deletion;
        managed.record = Cow::Owned(stopped);
    }
}
