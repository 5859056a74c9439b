//! Rules for a claim that hold on every cloud, whatever is running.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::shape::nearest;
use super::*;

pub(super) fn check(claim: &Claim, input: &Input, faults: &mut Faults) {
    check_cluster(claim, faults);
    for pair in claim
        .pools
        .windows(2)
        .filter(|pair| pair[0].name == pair[1].name)
    {
        faults.add_unreadable(
            claim.pool_path(&pair[0].name, "name"),
            "is used twice; give each pool its own name",
        );
    }
    for pool in &claim.pools {
        let mut fault = |field: &str, message: String| {
            if !faults.is_unreadable(&claim.path(&format!("nodePoolDefaults.{field}"))) {
                faults.add(claim.pool_path(&pool.name, field), message);
            }
        };
        check_pool(claim, input, pool, &mut fault);
        check_labels_and_taints(&pool.settings, &mut fault);
    }
    check_order(claim, faults);
}

fn check_cluster(claim: &Claim, faults: &mut Faults) {
    let spec = &claim.spec;
    if spec.location.as_deref().is_none_or(str::is_empty) && spec.existing_cluster.is_none() {
        faults.add(claim.path("location"), "is required; name a region or zone");
    }
    if claim.pools.is_empty() && claim.pools_complete && spec.existing_cluster.is_none() {
        faults.add(claim.path("nodePools"), "needs at least one pool; add one");
    }
    if spec.adopt.is_some() && spec.cluster_name.is_none() && spec.existing_cluster.is_none() {
        faults.add(
            claim.path("clusterName"),
            "is required with adopt; name the cluster to adopt",
        );
    }
    let network = &spec.network;
    let ranges = [
        ("network.podCidr", network.pod_cidr.as_slice()),
        ("network.serviceCidr", network.service_cidr.as_slice()),
        ("network.authorizedRanges", &network.authorized_ranges),
    ];
    for (field, ranges) in ranges {
        for range in ranges.iter().filter(|range| parse_cidr(range).is_none()) {
            faults.add(
                claim.path(field),
                format!("{range:?} is not a range; write it like \"10.0.0.0/16\""),
            );
        }
    }
    if let Some((pods, services)) = (network.pod_cidr.as_deref().and_then(parse_cidr))
        .zip(network.service_cidr.as_deref().and_then(parse_cidr))
        && first_address(pods.0, pods.1.min(services.1))
            == first_address(services.0, pods.1.min(services.1))
    {
        faults.add(
            claim.path("network.podCidr"),
            "overlaps serviceCidr; move one of them",
        );
    }
    if network.subnets.iter().collect::<BTreeSet<_>>().len() < network.subnets.len() {
        faults.add(
            claim.path("network.subnets"),
            "lists a subnet twice; keep one",
        );
    }
    for (index, window) in spec.rollout.windows.iter().enumerate() {
        if let Some((field, cure)) = window.fault() {
            faults.add(
                claim.path(&format!("rollout.windows[{index}].{field}")),
                cure,
            );
        }
    }
    for cluster in &spec.rollout.after {
        if cluster.split('/').count() > 2
            || !cluster
                .split('/')
                .all(|part| !part.is_empty() && is_label_value(part))
        {
            faults.add(
                claim.path("rollout.after"),
                format!("{cluster:?} names no cluster; write name or namespace/name"),
            );
        }
    }
    let mut addons = BTreeSet::new();
    for addon in spec
        .addons
        .iter()
        .filter(|addon| !addons.insert(&addon.name))
    {
        faults.add(
            claim.path(&format!("addons[{}]", addon.name)),
            "is listed twice; keep one",
        );
    }
}

fn check_pool(claim: &Claim, input: &Input, pool: &Pool, fault: &mut impl FnMut(&str, String)) {
    let settings = &pool.settings;
    if settings.machine_type.as_deref().is_none_or(str::is_empty) && settings.size.is_none() {
        fault("machineType", "is required; set it, or size".into());
    }
    match (settings.node_count(), &settings.autoscaling) {
        (None, None) => fault("count", "is required; set it, or autoscaling".into()),
        (None, Some(bounds)) => {
            let missing = if bounds.min.is_none() {
                "autoscaling.min"
            } else {
                "autoscaling.max"
            };
            fault(
                missing,
                "is required; autoscaling needs both min and max".into(),
            );
        }
        (Some(size), _) if size.min() > size.max() => {
            fault(
                "autoscaling.min",
                format!(
                    "{} is above max ({}); lower it or raise max",
                    size.min(),
                    size.max()
                ),
            );
        }
        _ => {}
    }
    if settings.version.is_some() && claim.spec.upgrade_channel.is_some() {
        fault(
            "version",
            "cannot be pinned, since upgradeChannel lets the cloud upgrade every pool; remove one"
                .into(),
        );
    }
    if settings.mode == Some(Mode::System) {
        if settings.is_spot() || settings.is_windows() {
            fault(
                "mode",
                "a System pool must be Linux and not spot; make it User".into(),
            );
        }
        if settings.node_count().is_some_and(|size| size.min() == 0) {
            let field = if settings.autoscaling.is_some() {
                "autoscaling.min"
            } else {
                "count"
            };
            fault(field, "a System pool needs a node; set at least 1".into());
        }
    }
    if pool.own.contains_key("retireDeadline") && settings.retire != Some(Retire::WhenEmpty) {
        fault(
            "retireDeadline",
            "only applies to retire: WhenEmpty; set that, or remove it".into(),
        );
    }
    if settings.retire == Some(Retire::WhenEmpty) && input.workload_access.is_none() {
        let cure = "use Manual, or ask the platform team to set workloadAccess in the Input";
        fault("retire", format!("WhenEmpty needs to see the pods; {cure}"));
    }
}

fn check_labels_and_taints(settings: &PoolSettings, fault: &mut impl FnMut(&str, String)) {
    let labels = settings
        .labels
        .iter()
        .map(|(key, value)| ("labels", key, value));
    let taints = settings
        .taints
        .iter()
        .map(|taint| ("taints", &taint.key, &taint.value));
    for (field, key, value) in labels.chain(taints) {
        let (prefix, name) = key
            .split_once('/')
            .map_or((None, key.as_str()), |(prefix, name)| (Some(prefix), name));
        let form =
            "at most 63 letters, digits, '-', '_' or '.', with a letter or digit at each end";
        if name.is_empty() || !is_label_value(name) || !prefix.is_none_or(is_dns_name) {
            fault(
                field,
                format!(
                    "the key {key:?} is not valid; after an optional \"example.com/\" use {form}"
                ),
            );
        } else if prefix == Some(GROUP) {
            fault(
                field,
                format!("the key {key:?} belongs to the function; use another prefix"),
            );
        } else if !is_label_value(value) {
            fault(
                field,
                format!("the value {value:?} of {key} is not valid; use {form}"),
            );
        }
    }
    for (index, taint) in settings.taints.iter().enumerate() {
        if settings.taints[..index]
            .iter()
            .any(|other| (&other.key, other.effect) == (&taint.key, taint.effect))
        {
            fault(
                "taints",
                format!(
                    "{:?} is listed twice with the effect {:?}; keep one",
                    taint.key, taint.effect
                ),
            );
        }
    }
}

/// `after` must name pools, and must not go round in a circle.
fn check_order(claim: &Claim, faults: &mut Faults) {
    let mut unordered: Vec<_> = claim
        .pools
        .iter()
        .filter(|pool| !pool.settings.after.is_empty())
        .collect();
    for pool in &unordered {
        for name in pool
            .settings
            .after
            .iter()
            .filter(|name| claim.pools_complete && claim.pool(name).is_none())
        {
            if faults.is_full() {
                return;
            }
            let cure = match nearest(
                name.as_str(),
                claim.pools.iter().map(|pool| pool.name.as_str()),
            ) {
                Some(meant) => format!("did you mean {meant}?"),
                None => "remove it from the list".into(),
            };
            faults.add(
                claim.pool_path(&pool.name, "after"),
                format!("there is no pool {:?}; {cure}", name.as_str()),
            );
        }
    }
    loop {
        let names: BTreeSet<_> = unordered.iter().map(|pool| &pool.name).collect();
        let before = unordered.len();
        unordered.retain(|pool| pool.settings.after.iter().any(|name| names.contains(name)));
        if unordered.len() == before {
            break;
        }
    }
    for pool in unordered {
        faults.add(
            claim.pool_path(&pool.name, "after"),
            "leads round in a circle; remove one of the links",
        );
    }
}

/// An address and a prefix length that fits it.
pub fn parse_cidr(range: &str) -> Option<(IpAddr, u8)> {
    let (address, length) = range.split_once('/')?;
    let (address, length): (IpAddr, u8) = (address.parse().ok()?, length.parse().ok()?);
    (length <= if address.is_ipv4() { 32 } else { 128 }).then_some((address, length))
}

/// Where the range with this address and prefix length starts.
pub fn first_address(address: IpAddr, length: u8) -> IpAddr {
    match address {
        IpAddr::V4(it) => {
            Ipv4Addr::from(it.to_bits() & !u32::MAX.unbounded_shr(length.into())).into()
        }
        IpAddr::V6(it) => {
            Ipv6Addr::from(it.to_bits() & !u128::MAX.unbounded_shr(length.into())).into()
        }
    }
}

fn is_label_value(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric();
    text.is_empty()
        || text.len() <= 63
            && text.starts_with(plain)
            && text.ends_with(plain)
            && text.chars().all(|c| plain(c) || "-_.".contains(c))
}

fn is_dns_name(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && is_label_value(part)
            && !part.contains(|c: char| c == '_' || c.is_uppercase())
    };
    text.len() <= 253 && text.split('.').all(is_part)
}
