//! The Input's `policy`. It judges the result after overrides, and only values that an edit changed,
//! so tightening it never removes or freezes what runs.

use serde_json::Value;

use super::home::is_set;
use super::observed::{Observed, Seen};
use super::wishes::{Wish, Wishes};
use super::{Job, fields};
use crate::api::{
    DottedPath, Faults, GUARDED_FIELDS, Object, Policy, PoolName, Version, is_within,
};

/// Fields of the cluster that a pool could undo, each with the pool's field. A lock binds both.
const POOL_COUNTERPARTS: [(&str, &str); 4] = [
    ("identity.nodes", "identity.nodes"),
    ("network.private", "publicIPs"),
    ("network.subnets", "subnets"),
    ("workloadIdentity", "workloadIdentity"),
];

/// The cluster or one pool, before the policy.
struct Subject<'a> {
    job: &'a Job<'a>,
    pool: Option<&'a PoolName>,
    /// With the defaults applied.
    fields: &'a Object,
    wish: &'a Wish<'a>,
    seen: Option<&'a Seen<'a>>,
}

pub fn check(job: &Job, wishes: &Wishes, observed: &Observed, faults: &mut Faults) {
    let (claim, policy) = (job.claim, &job.input.policy);
    let cluster = Subject {
        job,
        pool: None,
        fields: &claim.fields,
        wish: &wishes.cluster,
        seen: observed.cluster.as_ref(),
    };
    cluster.check_guarded(policy, &[Some(&claim.own)], faults);
    let locks = policy.locked.iter().map(String::as_str);
    cluster.check_locked(
        locks.clone().filter(|lock| !lock.starts_with("nodePool")),
        faults,
    );
    let implied = POOL_COUNTERPARTS
        .into_iter()
        .filter(|(field, _)| locks.clone().any(|lock| is_within(field, lock)));
    let pool_locks: Vec<_> = (locks
        .clone()
        .filter_map(|lock| lock.strip_prefix("nodePoolDefaults.")))
    .chain(implied.map(|(_, field)| field))
    .collect();
    cluster.check_version(policy, faults);
    let location = &wishes.place.home.location;
    if !is_listed(&policy.locations, location) && !location.is_empty() {
        cluster.breach(
            "location",
            &["existingCluster"],
            "locations",
            format!("{location} is not one of {}", policy.locations.join(", ")),
            faults,
        );
    }
    let tags = wishes
        .cluster
        .kind
        .path_of("tags")
        .and_then(|path| wishes.cluster.fresh.at(path));
    for tag in policy
        .required_tags
        .iter()
        .filter(|_| wishes.place.located.is_none())
    {
        if tags
            .and_then(|tags| tags.get(tag))
            .is_none_or(|value| value == "")
        {
            cluster.breach(
                "tags",
                &["overrides"],
                "requiredTags",
                format!("the tag {tag:?} is missing"),
                faults,
            );
        }
    }

    let own_defaults = claim.own.get("nodePoolDefaults").and_then(Value::as_object);
    let (mut asked_nodes, mut recorded_nodes) = (0u64, 0u64);
    for (name, wish) in &wishes.pools {
        let Some(wished) = &wish.pool else { continue };
        let seen = observed.generations(name).next_back();
        let pool = Subject {
            job,
            pool: Some(name),
            fields: &wished.source.fields,
            wish,
            seen,
        };
        pool.check_guarded(policy, &[Some(&wished.source.own), own_defaults], faults);
        let is_skipped = |field| wished.source.skipped.iter().any(|it| is_within(field, it));
        pool.check_locked(
            pool_locks
                .iter()
                .copied()
                .filter(|field| !is_skipped(field)),
            faults,
        );
        pool.check_version(policy, faults);
        pool.check_machine_types(policy, faults);

        let (most, recorded) = (
            wished.size.max(),
            seen.and_then(|seen| seen.record.pool.as_ref())
                .map_or(0, |pool| pool.size.max()),
        );
        if let Some(ceiling) = policy
            .max_nodes_per_pool
            .filter(|&ceiling| most > ceiling && most > recorded)
        {
            let field = if wished.size.is_autoscaled() {
                "autoscaling.max"
            } else {
                "count"
            };
            faults.add(
                claim.pool_path(name, field),
                breach_message("maxNodesPerPool", &format!("{most} is above {ceiling}")),
            );
        }
        asked_nodes += u64::from(most);
        recorded_nodes += u64::from(recorded);
    }
    if let Some(ceiling) = policy
        .max_nodes
        .filter(|&ceiling| asked_nodes > ceiling.into() && asked_nodes > recorded_nodes)
    {
        let what = format!("the pools can reach {asked_nodes} nodes, which is above {ceiling}");
        faults.add(claim.path("nodePools"), breach_message("maxNodes", &what));
    }
}

impl Subject<'_> {
    fn check_guarded(&self, policy: &Policy, own: &[Option<&Object>], faults: &mut Faults) {
        let is_allowed = |field: &str| {
            policy
                .allow
                .iter()
                .any(|allowed| allowed == "*" || allowed == field)
        };
        for field in GUARDED_FIELDS
            .into_iter()
            .filter(|field| !is_allowed(field))
        {
            if own
                .iter()
                .flatten()
                .any(|own| own.get(field).is_some_and(is_set))
            {
                self.breach(
                    field,
                    &[],
                    "allow",
                    "it reaches outside the claim and is not allowed".into(),
                    faults,
                );
            }
        }
    }

    fn check_locked<'p>(&self, locks: impl Iterator<Item = &'p str>, faults: &mut Faults) {
        let level = if self.pool.is_some() {
            "nodePoolDefaults."
        } else {
            ""
        };
        let default = |field: &str| self.job.input.defaults.at(&[level, field].concat());
        for field in locks {
            let locked = default(field);
            if !is_same(locked, self.fields.at(field)) {
                let what = locked.map_or("it must stay unset".into(), |value| {
                    format!("it must stay {value}")
                });
                self.breach(field, &[], "locked", what, faults);
            }
            let by_input = default("overrides");
            let field = if field == "size" {
                "machineType"
            } else {
                field
            };
            for leaf in fields::leaves(self.wish.overrides) {
                let is_the_inputs = by_input
                    .and_then(Value::as_object)
                    .and_then(|own| fields::get(own, &leaf))
                    == fields::get(self.wish.overrides, &leaf);
                // An override reaches a field if it sets it, something in it, or something that holds it.
                let reaches = |path: &str| {
                    crate::cloud::covers(path, &leaf)
                        || path.starts_with(&format!("{}.", leaf.join(".")))
                };
                let is_locked = |claim: &str| is_within(claim, field) || is_within(field, claim);
                if !is_the_inputs
                    && self
                        .wish
                        .kind
                        .fields
                        .iter()
                        .any(|known| reaches(known.path) && is_locked(known.claim))
                {
                    self.breach(
                        &format!("overrides.{}", leaf.join(".")),
                        &[],
                        "locked",
                        format!("it would change {field}"),
                        faults,
                    );
                }
            }
        }
    }

    fn check_version(&self, policy: &Policy, faults: &mut Faults) {
        let covers = |allowed: &Version, version: &Version| {
            allowed == version || allowed.patch.is_none() && allowed.minor == version.minor
        };
        let what = match self.wish.version {
            _ if policy.versions.is_empty() => return,
            Some(version) if policy.versions.iter().any(|it| covers(it, version)) => return,
            Some(version) => format!("{version} is not"),
            None if self.pool.is_some() || self.wish.observes => return,
            None => "it must be set to".into(),
        };
        let allowed: Vec<_> = policy.versions.iter().map(ToString::to_string).collect();
        let what = format!("{what} one of {}", allowed.join(", "));
        self.breach("version", &[], "versions", what, faults);
    }

    fn check_machine_types(&self, policy: &Policy, faults: &mut Faults) {
        if policy.machine_types.is_empty() {
            return;
        }
        let types = match self
            .wish
            .kind
            .path_of("machineType")
            .and_then(|path| self.wish.fresh.at(path))
        {
            Some(Value::Array(types)) => types.iter().map(Value::as_str).collect(),
            one => vec![one.and_then(Value::as_str)],
        };
        for name in types
            .into_iter()
            .map(|name| name.unwrap_or("the cloud's default"))
            .filter(|name| !is_listed(&policy.machine_types, name))
        {
            let what = format!("{name} is not one of {}", policy.machine_types.join(", "));
            self.breach(
                "machineType",
                &["fallbackMachineTypes", "overrides"],
                "machineTypes",
                what,
                faults,
            );
        }
    }

    /// A fault, unless `field` and the others that bear on it are as the last valid claim had them.
    fn breach(&self, field: &str, others: &[&str], rule: &str, what: String, faults: &mut Faults) {
        let mut bearing = field.split('.').take(1).chain(others.iter().copied());
        if !self.seen.is_some_and(|seen| {
            bearing.all(|field| seen.record.accepted.has_same(field, self.fields))
        }) {
            let claim = self.job.claim;
            let path = self
                .pool
                .map_or_else(|| claim.path(field), |pool| claim.pool_path(pool, field));
            faults.add(path, breach_message(rule, &what));
        }
    }
}

fn breach_message(rule: &str, what: &str) -> String {
    format!(
        "{what} (policy.{rule}); change it, or ask the platform team, who can lift that rule in the Composition's Input"
    )
}

/// Lists of a pool are sorted when it is read, so their order cannot count.
fn is_same(locked: Option<&Value>, value: Option<&Value>) -> bool {
    match (locked, value) {
        (Some(Value::Array(locked)), Some(Value::Array(items))) => {
            locked.len() == items.len() && locked.iter().all(|item| items.contains(item))
        }
        _ => locked == value,
    }
}

/// An empty list allows everything. Letter case does not count, and `*` matches any text.
fn is_listed(patterns: &[String], name: &str) -> bool {
    let name = name.to_lowercase();
    let matches = |pattern: &String| {
        let pattern = pattern.to_lowercase();
        let mut parts = pattern.split('*');
        let rest = parts.next().and_then(|first| name.strip_prefix(first));
        match parts.next_back() {
            None => rest == Some(""),
            Some(last) => {
                let middle = rest.and_then(|rest| rest.strip_suffix(last));
                middle
                    .and_then(|middle| {
                        parts.try_fold(middle, |rest, part| Some(rest.split_once(part)?.1))
                    })
                    .is_some()
            }
        }
    };
    patterns.is_empty() || patterns.iter().any(matches)
}

#[cfg(test)]
mod tests {
    use super::is_listed;

    #[test]
    fn a_star_matches_any_text_and_nothing_else_does() {
        let patterns = ["Standard_D*s_v5".to_owned(), "e2-medium".to_owned()];
        for name in ["standard_d16s_v5", "Standard_Ds_v5", "e2-medium"] {
            assert!(is_listed(&patterns, name), "{name}");
        }
        for name in ["Standard_D16s_v4", "e2-medium2", "xe2-medium", "Standard_"] {
            assert!(!is_listed(&patterns, name), "{name}");
        }
    }
}
