//! Azure Kubernetes Service, through provider-upjet-azure 2.x.

mod check;
mod dependents;
mod desired;
mod edits;
mod kinds;
mod limits;
mod login;
mod machine;
mod observe;
mod outgrown;
mod spelling;
mod tuning;

pub use desired::SPOT_KEY;
pub use kinds::DEFAULT_POOL;
pub use observe::split_id;
pub use spelling::id as respell_id;
pub use tuning::take_sysctls;

use super::*;
use crate::api::Amount;
use crate::settings::DottedPath;

pub struct Aks;

impl Cloud for Aks {
    fn rules(&self) -> &'static Rules {
        &kinds::RULES
    }

    fn locate(&self, id: &str) -> Option<Located> {
        let (subscription, group, name) = observe::split_id(id)?;
        let mut settings = Object::new();
        settings.put("resourceGroupName", group);
        Some(Located {
            name: name.into(),
            location: None,
            account: Some(subscription.into()),
            settings,
        })
    }

    fn check_cluster(&self, context: &Context, findings: &mut CloudFindings) {
        check::cluster(context, findings);
    }

    fn check_pool(&self, context: &Context, pool: &Pool, findings: &mut CloudFindings) {
        check::pool(context, pool, findings);
    }

    fn image_reach(&self, pool: &Object) -> Option<ImageReach> {
        limits::image_reach(pool.get("osSku")?.as_str()?)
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
        let surges =
            !settings.is_spot() && settings.upgrade.max_unavailable.is_none_or(Amount::is_zero);
        if surges {
            settings
                .upgrade
                .max_surge
                .unwrap_or(Amount::Percent(10))
                .of(nodes)
        } else {
            0
        }
    }

    fn stem_in<'r>(&self, key: &str, record: &'r Record) -> Option<&'r str> {
        match key {
            kinds::RESOURCE_GROUP_KEY => record.cloud_name.as_deref(),
            _ if record.spec.needs.is_empty() => None,
            _ => record.spec.settings.get("resourceGroupName")?.as_str(),
        }
    }

    fn read_taint(&self, sent: &Value) -> Option<Taint> {
        let (pair, effect) = sent.as_str()?.rsplit_once(':')?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Some(Taint {
            key: key.into(),
            value: value.into(),
            effect: effect.parse().ok()?,
        })
    }

    fn raises_minor(&self, cluster: &Object) -> bool {
        let channel = cluster
            .get("automaticUpgradeChannel")
            .and_then(Value::as_str);
        channel.is_some_and(|it| super::spelling(it, &["stable", "rapid"]).is_some())
    }

    fn outgrown(&self, adopted: &Object, edited: &Object) -> Vec<&'static str> {
        outgrown::paths(&Edit { adopted, edited })
    }

    fn respell(&self, settings: &mut Object) {
        spelling::respell(settings);
    }

    fn carry_over(
        &self,
        record: &Record,
        _: &dyn Fn() -> Object,
        _: &Object,
        desired: &mut Object,
    ) {
        edits::carry_over(record, desired);
    }

    fn impact_by_value(&self, path: &[String], old: &Value, new: &Value) -> Option<Impact> {
        edits::impact_by_value(path, old, new)
    }

    fn harmful_default(&self, record: &Record) -> Option<(&'static str, &'static str)> {
        let cure = "the pool has NVIDIA's driver on AMD's GPUs; change this to replace it";
        edits::has_wrong_driver(record).then_some(("revision", cure))
    }

    fn caveat(&self, occasion: Occasion, record: &Record) -> Option<String> {
        let temporary = desired::temporary_name(record);
        match occasion {
            Occasion::Roll => Some(format!(
                "AKS rotates the default pool through the temporary pool {temporary}: pods move twice, and are not drained first"
            )),
            Occasion::FailedRoll => Some(format!(
                "pods may be on the temporary pool {temporary}; lift the budget or quota that blocks the rotation and the \
                 provider resumes it, or revert the edit"
            )),
            Occasion::Upgrade
                if record
                    .spec
                    .settings
                    .at("priority")
                    .is_some_and(|priority| priority == "Spot") =>
            {
                Some("AKS evicts the pods of a spot pool without draining".into())
            }
            _ => None,
        }
    }
}
