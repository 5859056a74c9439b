//! What Amazon would refuse.

mod addons;
pub mod adopted;
mod network;
mod nodes;
mod template;

use ipnet::IpNet;

use super::access::is_principal;
use super::limits::{LONGEST_TAINT_KEY, TAGS};
use crate::api::{Amount, Pool, TextMap, Version, parse_cidr};
use crate::cloud::{CloudFindings, Context, has_domain, is_name};
use crate::settings::DottedPath;

pub const TIERS: [&str; 5] = ["standard", "tier-xl", "tier-2xl", "tier-4xl", "tier-8xl"];

pub fn cluster(context: &Context, findings: &mut CloudFindings) {
    let (spec, network) = (&context.claim.spec, &context.claim.spec.network);
    name("clusterName", context.cluster_name, 100, findings);
    minor_only(spec.version.as_ref(), findings);
    findings.location(context.location, |last| last.is_ascii_digit(), "eu-west-1");
    findings.one_of("tier", spec.tier.as_deref(), &TIERS);
    tags(&spec.tags, 0, findings);
    if network.subnets.len() < 2 && !context.preexisting {
        findings.wrong(
            "network.subnets",
            "EKS needs subnets in at least two zones; list them",
        );
    }
    if let (Some(asked), Some(actual)) = (&network.vpc, context.cluster.outputs.get("vpc"))
        && asked != actual
    {
        findings.wrong(
            "network.vpc",
            format!("the subnets put the cluster in {actual}; correct it or remove it"),
        );
    }
    if network.private == Some(true) && !network.authorized_ranges.is_empty() {
        findings.wrong(
            "network.authorizedRanges",
            "EKS has none on a private cluster; remove them, or network.private",
        );
    }
    if let Some(range) = network.service_cidr.as_deref().and_then(parse_cidr)
        && !(matches!(range, IpNet::V4(range) if range.addr().is_private())
            && (12..=24).contains(&range.prefix_len()))
    {
        findings.wrong(
            "network.serviceCidr",
            "EKS takes a private IPv4 range from /12 to /24",
        );
    }
    let has = |windows| (context.claim.pools.iter()).any(|it| it.settings.is_windows() == windows);
    if spec.identity.nodes.is_some() && has(true) && has(false) {
        findings.warn(
            "identity.nodes",
            "EKS lets a role serve either Linux or Windows nodes; give the Windows pools another in overrides.nodeRoleArn",
        );
    }
    network::check(context, findings);
    addons::check(context, findings);
    baseline(context, findings);
}

fn baseline(context: &Context, findings: &mut CloudFindings) {
    let spec = &context.claim.spec;
    for (field, key) in [
        ("encryption.secretsKey", &spec.encryption.secrets_key),
        ("encryption.diskKey", &spec.encryption.disk_key),
    ] {
        match key.as_ref().map(|it| Vec::from_iter(it.split(':'))).as_deref() {
            None => {}
            Some(["arn", _, "kms", region, _, _]) if *region == context.location => {}
            Some(_) => findings.refuse(
                field,
                format!("is not a key in the cluster's region; write it like arn:aws:kms:{}:ACCOUNT:key/ID", context.location),
            ),
        }
    }
    let takes_no_entries = spec
        .overrides
        .at("accessConfig.authenticationMode")
        .is_some_and(|it| it == "CONFIG_MAP");
    for (field, principals) in [
        ("identity.admins", &spec.identity.admins),
        ("identity.viewers", &spec.identity.viewers),
    ] {
        if let Some(other) = principals.iter().find(|it| !is_principal(it)) {
            findings.refuse(field, format!("{other:?} is not a role's or a user's ARN; write it like arn:aws:iam::ACCOUNT:role/NAME"));
        } else if takes_no_entries && !principals.is_empty() {
            findings.refuse_with(
                field,
                &["overrides.accessConfig"],
                "needs access entries; set overrides.accessConfig.authenticationMode to API_AND_CONFIG_MAP",
            );
        }
    }
}

pub fn pool(context: &Context, pool: &Pool, findings: &mut CloudFindings) {
    let settings = &pool.settings;
    name("name", pool.name.as_str(), 63, findings);
    minor_only(settings.version.as_ref(), findings);
    tags(&settings.tags, context.claim.spec.tags.len(), findings);
    if settings.public_ips == Some(false) {
        findings.cannot("publicIPs", "EKS cannot honour it: the subnets decide it");
    }
    if settings
        .upgrade
        .max_unavailable
        .is_some_and(|amount| amount.is_zero() || matches!(amount, Amount::Nodes(101..)))
    {
        findings.cannot(
            "upgrade.maxUnavailable",
            "EKS takes 1 to 100, as nodes or as a percentage",
        );
    }
    findings.reserved_labels(&settings.labels, |key, _| {
        key.starts_with("kubernetes.io/")
            || key.starts_with("k8s.io/")
            || has_domain(key, "eks.amazonaws.com")
    });
    for (key, _) in settings
        .labels
        .iter()
        .filter(|(key, value)| key.len() > 63 || value.is_empty())
    {
        findings.wrong_entry(
            "labels",
            key,
            format!("on EKS the key {key:?} and its value must each have 1 to 63 characters"),
        );
    }

    findings.kubelet_labels(&settings.labels);
    for taint in settings
        .taints
        .iter()
        .filter(|it| it.key.len() > LONGEST_TAINT_KEY)
    {
        findings.refuse("taints", format!("the key {:?} is too long for EKS; use {LONGEST_TAINT_KEY} characters, its prefix included", taint.key));
    }
    network::subnets("subnets", &settings.subnets, findings);
    nodes::check(context, pool, findings);
}

fn name(field: &str, name: &str, limit: usize, findings: &mut CloudFindings) {
    if !is_name(name, limit, u8::is_ascii_alphanumeric, |c| {
        c.is_ascii_alphanumeric() || b"-_".contains(c)
    }) {
        findings.wrong(field, format!("EKS takes at most {limit} letters, digits, '-' and '_', with a letter or digit at each end"));
    }
}

fn minor_only(version: Option<&Version>, findings: &mut CloudFindings) {
    if let Some(version) = version.filter(|version| version.patch.is_some()) {
        findings.wrong(
            "version",
            format!("EKS picks the patch itself; write \"1.{}\"", version.minor),
        );
    }
}

fn tags(tags: &TextMap, inherited: usize, findings: &mut CloudFindings) {
    // The provider adds three of its own.
    if tags.len() + inherited > TAGS.count - 3 {
        findings.wrong(
            "tags",
            "EKS has room for 47 tags on a resource, the cluster's included; remove some",
        );
    }
    for key in tags.keys().filter(|key| key.starts_with("aws:")) {
        findings.wrong_entry(
            "tags",
            key,
            format!("the key {key:?} has a prefix that AWS reserves; remove it"),
        );
    }
    let is_reserved = |text: &str| {
        text.get(..4)
            .is_some_and(|it| it.eq_ignore_ascii_case("aws:"))
    };
    for (key, _) in tags
        .iter()
        .filter(|(key, value)| !key.starts_with("aws:") && (is_reserved(key) || is_reserved(value)))
    {
        findings.refuse_entry(
            "tags",
            key,
            format!(
                "the key or the value of {key:?} starts with aws:, which AWS reserves; change it"
            ),
        );
    }
    findings.tag_limits(tags, &TAGS);
}
