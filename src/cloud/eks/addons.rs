//! The add-ons that a claim lists, and those that its other fields call for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::kinds::DependentKind;
use super::limits::SERVICE_ACCOUNTS;
use crate::api::{Addon, Version};
use crate::cloud::{AddonTiming, Context, Dependent, Origin, Timing};
use crate::settings::{DottedPath, Object};

pub const KUBE_PROXY: &str = "kube-proxy";
pub const CNI: &str = "vpc-cni";
/// The key in the CNI's configuration.
pub const POLICY_SWITCH: &str = "enableNetworkPolicy";
const CONFIG: &str = "configurationValues";
const POD_IDENTITY_AGENT: &str = "eks-pod-identity-agent";

pub fn all<'a>(context: &'a Context) -> impl Iterator<Item = Dependent> + 'a {
    let spec = &context.claim.spec;
    let has_roles =
        spec.workload_identity == Some(true) || spec.addons.iter().any(|it| it.role.is_some());
    // To switch it off takes the add-on only where the add-on has switched it on.
    let has_cni = context.dependents.contains_key(&format!("addon-{CNI}"));
    let implied = [
        (
            CNI,
            spec.network.policy.is_some_and(|is_on| is_on || has_cni),
        ),
        (POD_IDENTITY_AGENT, has_roles),
    ];
    let implied = (implied.into_iter())
        .filter(|(name, is_needed)| *is_needed && spec.addons.iter().all(|it| it.name != *name))
        .map(|(name, _)| {
            Cow::Owned(Addon {
                name: name.into(),
                ..Addon::default()
            })
        });
    let listed = spec.addons.iter().map(Cow::Borrowed);
    listed
        .chain(implied)
        .map(|addon| dependent(context, &addon))
}

fn dependent(context: &Context, addon: &Addon) -> Dependent {
    let mut config = addon.config.clone();
    if let Some(is_on) = context
        .claim
        .spec
        .network
        .policy
        .filter(|_| addon.name == CNI)
    {
        config.insert(POLICY_SWITCH.into(), is_on.to_string().into());
    }
    let minor = minor_now(context, addon);
    let listed = by_minor(addon)
        .range(..=minor.unwrap_or(u32::MAX))
        .next_back()
        .map(|it| *it.1);
    // If all are for later minors, it stays as it is, or is created at the cloud's default.
    let version = listed.or(addon.version.as_deref());
    let association = |role| json!([{"roleArn": role, "serviceAccount": service_account(addon)}]);
    let settings = json!({
        "region": context.location,
        "clusterName": context.cluster_name,
        "addonName": addon.name,
        "addonVersion": version,
        CONFIG: (!config.is_empty()).then(|| Value::from(config).to_string()),
        "podIdentityAssociation": addon.role.as_ref().map(association),
        "resolveConflictsOnCreate": "OVERWRITE",
        "resolveConflictsOnUpdate": "PRESERVE",
        // Taking coredns off the list must not take DNS out of the cluster.
        "preserve": true,
    });
    let timing = AddonTiming {
        // A node keeps the addresses that the CNI first gave it, and the CNI may get its role from the agent.
        precedes_nodes: [CNI, POD_IDENTITY_AGENT].contains(&addon.name.as_str()),
        needs_nodes_at: version.and_then(|it| kubernetes_minor(addon, it)),
        is_preinstalled: [CNI, KUBE_PROXY, "coredns"].contains(&addon.name.as_str()),
        takes_over: addon.name == CNI,
        keeps_up: !addon.versions.is_empty(),
        minor,
    };
    let origin = Origin {
        field: format!("addons[{}]", addon.name),
        what: addon.name.clone(),
        parts: &[
            ("addonVersion", "version"),
            (CONFIG, "config"),
            ("podIdentityAssociation", "role"),
        ],
    };
    let kind = DependentKind::Addon.kind();
    Dependent {
        origin: Some(origin),
        ..Dependent::new(&key(addon), kind, None, settings, Timing::Addon(timing))
    }
}

/// An add-on keeps the text of its configuration, JSON or YAML, while that says the same: another would
/// restart its pods. And `network.policy` alone takes no other setting away.
pub fn keep_config(adopted: &Object, merged: &mut Object) {
    let read = |it: &Object| serde_saphyr::from_str::<Object>(it.get(CONFIG)?.as_str()?).ok();
    let Some((own, mut asked)) = read(adopted).zip(read(merged)) else {
        return;
    };
    if asked.keys().eq([POLICY_SWITCH]) {
        asked = own.clone().into_iter().chain(asked).collect();
    }
    match own == asked {
        true => merged.put(CONFIG, adopted.get(CONFIG).cloned()),
        false => merged.put(CONFIG, Value::from(asked).to_string()),
    }
}

pub fn key(addon: &Addon) -> String {
    format!("addon-{}", addon.name)
}

pub fn service_account(addon: &Addon) -> Option<&str> {
    let usual = SERVICE_ACCOUNTS.iter().find(|it| it.0 == addon.name);
    addon.service_account.as_deref().or(usual.map(|it| it.1))
}

/// `versions`, by the minors that could be read.
pub fn by_minor(addon: &Addon) -> BTreeMap<u32, &str> {
    let each = addon
        .versions
        .iter()
        .map(|(minor, version)| Some((minor.parse::<Version>().ok()?.minor, version.trim())));
    each.flatten().collect()
}

fn minor_now(context: &Context, addon: &Addon) -> Option<u32> {
    let running = match addon.name == KUBE_PROXY {
        true => context.oldest_minor,
        false => context.cluster.version.as_ref().map(|it| it.minor),
    };
    running.or(context.claim.spec.version.as_ref().map(|it| it.minor))
}

/// Only kube-proxy is versioned with Kubernetes.
pub fn kubernetes_minor(addon: &Addon, version: &str) -> Option<Version> {
    let version: Version = version.parse().ok().filter(|_| addon.name == KUBE_PROXY)?;
    Some(Version::of_minor(version.minor))
}
