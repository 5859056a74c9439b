//! Reads an Input and a claim, and lays the claim over its defaults.

use std::rc::Rc;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::shape::{Location, Shape, nearest};
use super::*;
use crate::settings::{DottedPath, Object, is_within};

pub(super) static SPEC: LazyLock<Shape> = LazyLock::new(Shape::of::<ClusterSpec>);
static INPUT: LazyLock<Shape> = LazyLock::new(Shape::of::<Input>);

/// What Crossplane itself keeps in an XR's `spec`.
const CROSSPLANE_FIELDS: [&str; 14] = [
    "claimRef",
    "compositeDeletePolicy",
    "compositionRef",
    "compositionRevisionRef",
    "compositionRevisionSelector",
    "compositionSelector",
    "compositionUpdatePolicy",
    "crossplane",
    "environmentConfigRefs",
    "publishConnectionDetailsTo",
    "resourceRef",
    "resourceRefs",
    "writeConnectionSecretToRef",
    "writeConnectionSecretsToNamespace",
];

/// The one list that a claim adds to, and cannot replace.
const FREEZES: &str = "rollout.freezes";

/// Two ways to say one thing: naming either drops both from what is inherited.
const ALTERNATIVES: [[&str; 2]; 2] = [["machineType", "size"], ["count", "autoscaling"]];

/// A claim with its defaults applied. Values that could not be read are missing from it.
#[derive(Debug, Default)]
pub struct Claim {
    /// Where its fields are in the XR.
    pub root: String,
    /// The cluster's settings; the pools are in `pools`.
    pub spec: ClusterSpec,
    /// `spec` as JSON.
    pub fields: Object,
    /// What the claim itself says about the cluster, without `rollout`.
    pub own: Object,
    /// Sorted by name.
    pub pools: Vec<Pool>,
    /// Whether the pools come from the Input's defaults.
    pub pools_inherited: bool,
    /// Whether every pool that the claim lists is in `pools`.
    pub pools_complete: bool,
    /// The Input that it was laid over.
    pub input: InputDigests,
}

/// [`Input::digest`], before and after the values of `defaultsFrom` are added.
#[derive(Clone, Copy, Debug, Default)]
pub struct InputDigests {
    pub written: Digest,
    pub resolved: Digest,
}

#[derive(Debug)]
pub struct Pool {
    pub name: PoolName,
    pub cloud_name: Option<String>,
    pub default: Option<bool>,
    pub settings: PoolSettings,
    /// `settings` as JSON. It is `own` itself where nothing is inherited.
    pub fields: Rc<Object>,
    /// What the pool itself says.
    pub own: Rc<Object>,
    /// Inherited fields that it cannot have, and so goes without.
    pub skipped: Vec<String>,
}

impl Input {
    pub fn read(mut input: Object, findings: &mut Findings) -> Self {
        input.retain(|key, _| !["apiVersion", "kind", "metadata"].contains(&key.as_str()));
        let mut input = Value::Object(input);
        INPUT.check(&mut input, Location::Root("input"), findings);
        let input = Self::deserialize(input).unwrap_or_default();
        for field in input.policy.allow.iter().filter(|field| *field != "*") {
            let is_path = |guarded| is_within(field, guarded) && SPEC.has(field);
            if !GUARDED_FIELDS.iter().any(|it| it == field || is_path(it)) {
                let cure = format!(
                    "use \"*\", any of {}, or a path within one",
                    GUARDED_FIELDS.join(", ")
                );
                findings.add(
                    "input.policy.allow",
                    format!("{field:?} is not a guarded field; {cure}"),
                );
            }
        }
        for path in &input.policy.locked {
            let message = if path == "nodePoolDefaults" || path.starts_with("nodePools") {
                "cannot be locked; lock fields of every pool, like nodePoolDefaults.maxPods"
            } else if !SPEC.has(path) {
                "is not a field; write a path like network.private"
            } else {
                continue;
            };
            findings.add("input.policy.locked", format!("{path:?} {message}"));
        }
        if let Some(checks) = input.workload_access.as_ref().and_then(|it| it.checks) {
            checks.check(findings);
        }
        for default in &input.defaults_from {
            default.check(findings);
        }
        input
    }

    /// Stands for the part that decides what a cluster is made of.
    pub fn digest(&self) -> Digest {
        let defaults = self.defaults.iter().filter(|(key, _)| *key != "rollout");
        Digest::of(&(Vec::from_iter(defaults), &self.sizes, &self.launch_template))
    }
}

impl Claim {
    /// `xr_spec` is the XR's whole `spec`, or its weight if that is too much to read it.
    pub fn read(xr_spec: Result<Object, Weight>, input: &Input, findings: &mut Findings) -> Self {
        let root = input.spec_from().to_owned();
        let mut own = match find(xr_spec, &root) {
            Ok(own) => own,
            Err(message) => {
                findings.add_unreadable(&root, message);
                return Self {
                    root,
                    ..Self::default()
                };
            }
        };
        let listed = own["nodePools"].as_array().map(Vec::len);
        SPEC.check(&mut own, Location::Root(&root), findings);
        let mut own = into_object(own);

        let mut fields = input.defaults.clone();
        let inherited_pools = fields.remove("nodePools");
        let own_pools = own.remove("nodePools");
        overlay(&mut fields, &own);
        if let (Some(Value::Array(added)), Some(Value::Array(inherited))) =
            (own.at(FREEZES), input.defaults.at(FREEZES))
        {
            let rest = inherited.iter().filter(|it| !added.contains(it));
            fields.put(FREEZES, Value::from_iter(added.iter().chain(rest).cloned()));
        }
        own.remove("rollout");
        for layer in [&mut own, &mut fields] {
            if let Some(Value::Object(pool_defaults)) = layer.get_mut("nodePoolDefaults") {
                sort_sets(pool_defaults);
            }
        }
        let pool_defaults = fields
            .remove("nodePoolDefaults")
            .map(into_object)
            .unwrap_or_default();

        let mut claim = Self {
            spec: ClusterSpec::deserialize(&fields).unwrap_or_else(|error| {
                findings.add_unreadable(&root, error.to_string());
                ClusterSpec::default()
            }),
            pools_inherited: own_pools.is_none() && inherited_pools.is_some(),
            pools: Vec::new(),
            pools_complete: false,
            input: InputDigests::default(),
            root,
            fields,
            own,
        };
        if let Some(Value::Array(pools)) = own_pools.or(inherited_pools)
            && claim.can_hand_down(&pool_defaults, &pools, findings)
        {
            for own in pools.into_iter().map(into_object) {
                let pool = claim.read_pool(own, &pool_defaults, input, findings);
                claim.pools.extend(pool);
            }
        }
        claim.pools.sort_by_cached_key(|pool| pool.name.clone());
        claim.pools_complete = !findings.is_unreadable(&claim.path("nodePools"))
            && listed.is_none_or(|listed| listed == claim.pools.len());
        claim
    }

    /// Each pool gets a copy of what it inherits, so a small claim could otherwise take gigabytes.
    fn can_hand_down(&self, defaults: &Object, pools: &[Value], findings: &mut Findings) -> bool {
        let of_cluster = ["network.subnets", "tags"]
            .into_iter()
            .filter_map(|it| self.fields.at(it));
        let inherited = weigh(defaults.values().chain(of_cluster));
        let weight = Weight(weigh(pools) + pools.len() * inherited);
        if weight > Weight::MAX {
            let message = format!(
                "with what each inherits from nodePoolDefaults, tags and network.subnets, {}",
                too_heavy(weight)
            );
            findings.add_unreadable(self.path("nodePools"), message);
        }
        weight <= Weight::MAX
    }

    fn read_pool(
        &self,
        mut own: Object,
        defaults: &Object,
        input: &Input,
        findings: &mut Findings,
    ) -> Option<Pool> {
        sort_sets(&mut own);
        let own = Rc::new(own);
        let mut fields = Rc::clone(&own);
        if !defaults.is_empty() {
            let mut both = defaults.clone();
            overlay(&mut both, &own);
            sort_sets(&mut both);
            fields = Rc::new(both);
        }
        let read = PoolIdentity::deserialize(&*fields)
            .and_then(|it| Ok((it, PoolSettings::deserialize(&*fields)?)));
        let (
            PoolIdentity {
                name,
                cloud_name,
                default,
            },
            settings,
        ) = read
            .map_err(|error| findings.add_unreadable(self.path("nodePools"), error.to_string()))
            .ok()?;
        let mut pool = Pool {
            name,
            cloud_name,
            default,
            settings,
            fields,
            own,
            skipped: Vec::new(),
        };
        // Every pool inherits `after`, the pool that it names included.
        if !pool.own.contains_key("after") {
            pool.settings.after.retain(|before| *before != pool.name);
        }
        self.look_up_size(&mut pool, input, findings);
        if pool.settings.mode == Some(Mode::System) {
            for (field, is_unfit) in [
                ("spot", pool.settings.is_spot()),
                ("os", pool.settings.is_windows()),
            ] {
                if is_unfit {
                    pool.disinherit(field);
                }
            }
        }
        Some(pool)
    }

    fn look_up_size(&self, pool: &mut Pool, input: &Input, findings: &mut Findings) {
        let Some(size) = &pool.settings.size else {
            return;
        };
        let path = || self.pool_path(&pool.name, "size");
        match input.sizes.get(size) {
            _ if pool.settings.machine_type.is_some() => {
                findings.add(path(), "cannot go with machineType; keep one")
            }
            Some(machine_type) => {
                Rc::make_mut(&mut pool.fields).put("machineType", machine_type.trim());
                pool.settings.machine_type = Some(machine_type.trim().into());
            }
            None => {
                let known: Vec<_> = input.sizes.keys().map(String::as_str).collect();
                let cure = match nearest(size, known.iter().copied()) {
                    Some(meant) => format!("did you mean {meant}?"),
                    None if known.is_empty() => "it has none, so use machineType".into(),
                    None => format!("use one of {}", known.join(", ")),
                };
                findings.add_unreadable(
                    path(),
                    format!("{size:?} is not one of the Input's sizes; {cure}"),
                );
            }
        }
    }

    pub fn pool(&self, name: &PoolName) -> Option<&Pool> {
        let index = self
            .pools
            .binary_search_by(|pool| pool.name.cmp(name))
            .ok()?;
        self.pools.get(index)
    }

    /// The path of one of the cluster's fields, for an error.
    pub fn path(&self, field: &str) -> String {
        format!("{}.{field}", self.root)
    }

    /// Whether it has a field of its own, and not only from the Input, that could call for an add-on.
    pub fn lists_addons(&self) -> bool {
        (["addons", "network.policy"].iter()).any(|it| self.own.at(it).is_some())
    }

    /// The path of a field of a pool or, with none, of the cluster.
    pub fn path_in(&self, pool: Option<&PoolName>, field: &str) -> String {
        pool.map_or_else(|| self.path(field), |pool| self.pool_path(pool, field))
    }

    /// The path of a pool's field, or with no field of the pool.
    pub fn pool_path(&self, pool: &PoolName, field: &str) -> String {
        let dot = if field.is_empty() { "" } else { "." };
        format!("{}.nodePools[{pool}]{dot}{field}", self.root)
    }
}

impl Pool {
    pub fn name_to_adopt(&self) -> &str {
        self.cloud_name.as_deref().unwrap_or(self.name.as_str())
    }

    /// Drops whatever the pool only inherits of `field`, and says whether there was any.
    pub fn disinherit(&mut self, field: &str) -> bool {
        let own = self.own.at(field);
        if own == self.fields.at(field) {
            return false;
        }
        match own {
            Some(own) => Rc::make_mut(&mut self.fields).put(field, own.clone()),
            None => {
                Rc::make_mut(&mut self.fields).take(field);
                self.skipped.push(field.to_owned());
            }
        }
        if let Ok(settings) = PoolSettings::deserialize(&*self.fields) {
            self.settings = PoolSettings {
                after: std::mem::take(&mut self.settings.after),
                ..settings
            };
        }
        true
    }
}

/// Whether a field says anything: `false` and an empty list or map do not.
pub fn is_set(value: &Value) -> bool {
    value != false
        && value.as_array().is_none_or(|items| !items.is_empty())
        && value.as_object().is_none_or(|map| !map.is_empty())
}

/// A digest of what a user wrote in `spec`. It is the same on a claim and on its XR, and in any order of pools.
pub fn spec_digest(spec: &Object) -> Digest {
    let of_pool = |pool: &Value| {
        let mut pool = pool.clone();
        pool.as_object_mut().map(sort_sets);
        Digest::of(&pool)
    };
    let own = (spec.iter()).filter(|(key, _)| !CROSSPLANE_FIELDS.contains(&key.as_str()));
    let digests = own.map(|(key, value)| match (key.as_str(), value) {
        ("nodePools", Value::Array(pools)) => {
            let mut pools: Vec<_> = pools.iter().map(of_pool).collect();
            pools.sort();
            (key, Digest::of(&pools))
        }
        ("nodePoolDefaults", _) => (key, of_pool(value)),
        _ => (key, Digest::of(value)),
    });
    Digest::of(&digests.collect::<Vec<_>>())
}

/// The claim's own fields in the XR's `spec`.
fn find(xr_spec: Result<Object, Weight>, root: &str) -> Result<Value, String> {
    let mut xr_spec = xr_spec.map_err(too_heavy)?;
    xr_spec.retain(|key, _| !CROSSPLANE_FIELDS.contains(&key.as_str()));
    match root.strip_prefix("spec.") {
        Some(path) => xr_spec.take(path).ok_or(
            "is missing, and the Input's specFrom points at it; add it, or correct specFrom".into(),
        ),
        None => Ok(xr_spec.into()),
    }
}

fn weigh<'a>(values: impl IntoIterator<Item = &'a Value>) -> usize {
    values
        .into_iter()
        .map(|it| Weight::deserialize(it).unwrap_or_default().0)
        .sum()
}

fn too_heavy(Weight(weight): Weight) -> String {
    format!(
        "that is {weight} values, and the limit is {}; use fewer pools or smaller defaults",
        Weight::MAX.0
    )
}

fn into_object(value: Value) -> Object {
    match value {
        Value::Object(object) => object,
        _ => Object::new(),
    }
}

/// Maps merge by key and taints by key and effect. Any other value replaces the inherited one.
pub(super) fn overlay(inherited: &mut Object, own: &Object) {
    for pair in ALTERNATIVES {
        for (named, other) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            if own.contains_key(named) && !own.contains_key(other) {
                inherited.remove(other);
            }
        }
    }
    for (key, value) in own {
        match (key.as_str(), inherited.get_mut(key), value) {
            ("nodePoolDefaults", Some(Value::Object(below)), Value::Object(above)) => {
                overlay(below, above)
            }
            ("taints", Some(Value::Array(below)), Value::Array(above)) => {
                below.retain(|taint| {
                    !above
                        .iter()
                        .any(|other| taint_identity(other) == taint_identity(taint))
                });
                below.extend(above.iter().cloned());
            }
            (_, Some(below), _) => merge_maps(below, value),
            (_, None, _) => drop(inherited.insert(key.clone(), value.clone())),
        }
    }
}

/// Unlike a merge patch this keeps nulls, which `overrides` needs for later.
fn merge_maps(inherited: &mut Value, own: &Value) {
    match (inherited, own) {
        (Value::Object(below), Value::Object(above)) => {
            for (key, value) in above {
                merge_maps(below.entry(key).or_insert(Value::Null), value);
            }
        }
        (inherited, _) => *inherited = own.clone(),
    }
}

fn taint_identity(taint: &Value) -> (Option<&str>, Option<&str>) {
    (taint["key"].as_str(), taint["effect"].as_str())
}

/// Puts a pool's unordered lists in one order, so that reordering them changes nothing.
fn sort_sets(pool: &mut Object) {
    for (key, value) in pool {
        match (key.as_str(), value) {
            ("taints", Value::Array(taints)) => {
                taints.sort_by(|a, b| taint_identity(a).cmp(&taint_identity(b)))
            }
            ("kubelet", Value::Object(kubelet)) => sort_sets(kubelet),
            (
                "zones" | "subnets" | "after" | "ignoreChanges" | "allowedUnsafeSysctls",
                Value::Array(texts),
            ) => {
                texts.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
                texts.dedup();
            }
            _ => {}
        }
    }
}
