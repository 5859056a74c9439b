//! Google Kubernetes Engine, through provider-upjet-gcp 3.x.

mod as_sent;
mod check;
mod desired;
mod edits;
mod exclusions;
mod kinds;
mod limits;
mod login;
mod machine;
mod observe;
mod outgrown;

use super::*;
use crate::settings::DottedPath;

pub struct Gke;

impl Cloud for Gke {
    fn rules(&self) -> &'static Rules {
        &kinds::RULES
    }

    fn locate(&self, id: &str) -> Option<Located> {
        let parts: Vec<_> = id.split('/').filter(|part| !part.is_empty()).collect();
        let [
            "projects",
            project,
            "locations" | "zones",
            location,
            "clusters",
            name,
        ] = parts[..]
        else {
            return None;
        };
        let mut settings = Object::new();
        settings.put("project", project);
        settings.put("location", location);
        Some(Located {
            name: name.into(),
            location: Some(location.into()),
            account: None,
            settings,
        })
    }

    fn check_cluster(&self, context: &Context, findings: &mut CloudFindings) {
        check::cluster(context, findings);
        exclusions::check(&context.claim.spec.rollout.freezes, findings);
    }

    fn check_pool(&self, context: &Context, pool: &Pool, findings: &mut CloudFindings) {
        check::pool(context, pool, findings);
    }

    fn image_reach(&self, pool: &Object) -> Option<ImageReach> {
        limits::image_reach(pool)
    }

    fn desired_cluster(&self, context: &Context) -> DesiredSettings {
        desired::cluster(context)
    }

    fn desired_pool(&self, context: &Context, pool: &Pool, past: &Past) -> DesiredSettings {
        desired::pool(context, pool, past)
    }

    fn finish_pool(&self, record: &Record, pool: &PoolRecord, spec: &mut ProviderSpec) {
        desired::finish_pool(record, pool, spec);
    }

    fn observe(&self, kind: &Kind, at_provider: Raw) -> Result<ProviderStatus, wire::Error> {
        observe::status(kind, at_provider)
    }

    fn surge(&self, settings: &PoolSettings, nodes: u32) -> u32 {
        settings
            .upgrade
            .max_surge
            .map_or(1, |surge| surge.of(nodes))
    }

    /// Only the cluster is named after it.
    fn stem_in<'r>(&self, _: &str, record: &'r Record) -> Option<&'r str> {
        record.pool()?.parent.as_ref()?.rsplit('/').next()
    }

    fn raises_minor(&self, cluster: &Object) -> bool {
        let exclusions = cluster
            .at("maintenancePolicy.maintenanceExclusion")
            .and_then(Value::as_array);
        !(exclusions.into_iter().flatten())
            .any(|it| it["exclusionOptions"]["endTimeBehavior"] == "UNTIL_END_OF_SUPPORT")
    }

    fn as_sent(&self, at_provider: &mut Object) {
        as_sent::strip_additions(at_provider);
    }

    fn merge_adopted(&self, adopted: &Object, overrides: &Object, merged: &mut Object) {
        let logs = "loggingConfig.enableComponents";
        keep_further_logs(adopted, merged, logs, "APISERVER");
        edits::give_exclusions_a_window(overrides, merged);
    }

    fn outgrown(&self, adopted: &Object, edited: &Object) -> Vec<&'static str> {
        outgrown::paths(&Edit { adopted, edited })
    }

    fn carry_over(
        &self,
        record: &Record,
        at_provider: &dyn Fn() -> Object,
        _: &Object,
        desired: &mut Object,
    ) {
        edits::carry_over(record, at_provider, desired);
    }

    fn impact_by_value(&self, path: &[String], old: &Value, new: &Value) -> Option<Impact> {
        edits::impact_by_value(path, old, new)
    }

    fn harmful_default(&self, record: &Record) -> Option<(&'static str, &'static str)> {
        let cure = "the pool has no OAuth scopes, so it cannot pull from Artifact Registry; change this to replace it";
        let lacks_scopes = record.spec.settings.at("nodeConfig.oauthScopes").is_none();
        lacks_scopes.then_some(("revision", cure))
    }

    fn caveat(&self, occasion: Occasion, _: &Record) -> Option<String> {
        (occasion != Occasion::FailedRoll)
            .then(|| "GKE honours disruption budgets for an hour at most".into())
    }
}

/// `us-central1-a` or `us-central1-ai1a`, rather than `us-central1`.
pub fn is_zone(location: &str) -> bool {
    location
        .rsplit_once('-')
        .is_some_and(|(_, last)| last.len() == 1 || last.starts_with("ai"))
}

/// How many zones a pool gets when it names none.
fn default_spread(context: &Context) -> u32 {
    context
        .cluster
        .spread
        .unwrap_or(if is_zone(context.location) { 1 } else { 3 })
}
