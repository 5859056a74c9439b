//! Amazon Elastic Kubernetes Service, through provider-upjet-aws 2.x.

mod access;
mod addons;
mod check;
mod dependents;
mod desired;
mod edits;
mod kinds;
mod limits;
mod login;
mod machine;
mod observe;
mod release;
mod template;
mod user_data;

use self::template::foreign;
pub use machine::shortest_image_name;

use super::*;
use crate::settings::{DottedPath, is_zero};

pub struct Eks;

impl Cloud for Eks {
    fn rules(&self) -> &'static Rules {
        &kinds::RULES
    }

    fn locate(&self, id: &str) -> Option<Located> {
        let parts: Vec<_> = id.split(':').collect();
        let ["arn", _, "eks", region, account, resource] = parts[..] else {
            return None;
        };
        let mut settings = Object::new();
        settings.put("region", text(Some(region))?);
        Some(Located {
            name: text(resource.strip_prefix("cluster/"))?,
            location: Some(region.into()),
            account: Some(account.into()),
            settings,
        })
    }

    fn check_cluster(&self, context: &Context, findings: &mut CloudFindings) {
        check::cluster(context, findings);
    }

    fn check_pool(&self, context: &Context, pool: &Pool, findings: &mut CloudFindings) {
        check::pool(context, pool, findings);
        release::check(&pool.settings, findings);
    }

    fn check_adopted(
        &self,
        context: &Context,
        pool: &Pool,
        record: &Record,
        edited: &Object,
        findings: &mut CloudFindings,
    ) {
        check::adopted::check(context, pool, record, edited, findings);
    }

    fn image_reach(&self, pool: &Object) -> Option<ImageReach> {
        machine::image_reach(pool.get("amiType")?.as_str()?)
    }

    fn release(&self, pool: &Object, name: &str) -> Option<Release> {
        release::of(pool.get("amiType")?.as_str()?, name)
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

    /// Two nodes for each zone, or `maxUnavailable` if that is more. Inherited subnets are taken for three zones.
    fn surge(&self, settings: &PoolSettings, nodes: u32) -> u32 {
        let zones = if settings.subnets.is_empty() {
            3
        } else {
            settings.subnets.len() as u32
        };
        settings
            .upgrade
            .max_unavailable
            .map_or(1, |amount| amount.of(nodes))
            .max(2 * zones)
    }

    fn stem_in<'r>(&self, key: &str, record: &'r Record) -> Option<&'r str> {
        dependents::stem_in(key, record)
    }

    fn launch_template(&self) -> Option<&'static Kind> {
        Some(kinds::DependentKind::LaunchTemplate.kind())
    }

    fn indirect_causes(&self, before: &[&Object], after: &[&Object]) -> Vec<&'static str> {
        template::causes::between(before, after)
    }

    /// AWS keeps some tags for itself, and the provider writes three on whatever it manages.
    fn as_sent(&self, at_provider: &mut Object) {
        let providers = [
            "crossplane-kind",
            "crossplane-name",
            "crossplane-providerconfig",
        ];
        drop_keys(at_provider, "tags", |key| {
            key.starts_with("aws:") || providers.contains(&key)
        });
        // The provider shows the unused one of `maxUnavailable` and its percentage as 0, and takes only one.
        if let Some(Value::Object(update)) = at_provider.get_mut("updateConfig") {
            update.retain(|_, value| !is_zero(value));
        }
        foreign::name_once(at_provider);
    }

    fn merge_adopted(&self, adopted: &Object, overrides: &Object, merged: &mut Object) {
        keep_further_logs(adopted, merged, "enabledClusterLogTypes", "audit");
        addons::keep_config(adopted, merged);
        foreign::leave_type(adopted, overrides, merged);
    }

    fn outgrown(&self, adopted: &Object, edited: &Object) -> Vec<&'static str> {
        foreign::outgrown(adopted, edited)
    }

    fn respell(&self, settings: &mut Object) {
        foreign::drop_blank_id(settings);
    }

    fn carry_over(
        &self,
        record: &Record,
        _: &dyn Fn() -> Object,
        at_birth: &Object,
        desired: &mut Object,
    ) {
        edits::carry_over(record, desired);
        template::carry_over(record, at_birth, desired);
    }

    fn impact_by_value(&self, path: &[String], old: &Value, _: &Value) -> Option<Impact> {
        edits::impact_by_value(path, old)
    }

    fn harmful_default(&self, record: &Record) -> Option<(&'static str, &'static str)> {
        let cure = "the pool shares the Linux pools' role, and EKS lets a role serve only one system; change this to replace it";
        edits::shares_linux_role(record).then_some(("revision", cure))
    }

    fn caveat(&self, occasion: Occasion, record: &Record) -> Option<String> {
        let caveat = match occasion {
            Occasion::Delete => {
                "EKS overrides disruption budgets when it deletes a group; retire: Manual keeps the pool until you approve"
            }
            Occasion::DeleteDependent
                if record.spec.settings.get("preserve") == Some(&true.into()) =>
            {
                "the add-on keeps running; EKS only stops managing it"
            }
            _ => return None,
        };
        Some(caveat.into())
    }
}
