//! Every refusal, and every wait for a pin or protection to be lifted, needs a ground in the docs.
//! These are the grounds that a random history can give. A scenario asserts its own refusals.

use std::rc::Rc;

use serde_json::Value;

use super::spelling::{is_ready, parse};
use super::{Memory, ensure};
use crate::claim::{Vendor, Wanted, has_hard_taint, is_reread, most_nodes, pool_of};
use crate::composite::Composite;
use crate::model::json::{Json, same};
use crate::model::{Version, may, role_of};
use crate::store::Snapshot;
use crate::world::World;

/// The fields of a pool whose change rolls or replaces it on some cloud.
const DISRUPTIVE: [&str; 9] = [
    "diskSizeGb",
    "machineType",
    "maxPods",
    "os",
    "overrides",
    "revision",
    "spot",
    "tags",
    "zones",
];

impl World {
    /// Call it after a pass over the present claim.
    pub fn judge_validity(&mut self, owner: usize) {
        let composite = &self.composites[owner];
        let wanted = composite.memory.wanted();
        let mut case = Case::new(composite, &wanted);
        let mut grounds = case.grounds();
        // Until the cluster runs, its default pool may still be the one that the claim implies.
        if case.default_pool.is_some() && !(is_ready(case.cluster) && may(case.cluster, "Update")) {
            case.default_pool = implied_default_pool(&wanted);
            grounds = grounds.or(case.grounds());
        }
        let response = &composite.response;
        if response.holds("SpecValid") {
            let missed = &grounds.certain;
            ensure!(
                self,
                missed.is_empty(),
                "a claim is accepted despite {missed:?}"
            );
            return self.composites[owner].memory.note_accepted();
        }
        for fault in response
            .condition("SpecValid")
            .map_or("", |it| it.message())
            .lines()
        {
            let is_about = |path: &String| {
                (fault.strip_prefix(path)).is_some_and(|rest| rest.starts_with([':', '.']))
            };
            let has_ground = grounds
                .certain
                .iter()
                .chain(&grounds.possible)
                .any(is_about);
            ensure!(
                self,
                has_ground,
                "a claim is refused without ground: {fault}"
            );
        }
    }

    /// The pool and the field that an entry of `status.rollout.waiting` rightly asks to lift, if any.
    pub fn judge_wait(&self, owner: usize, wait: &Value) -> Option<(String, &'static str)> {
        let composite = &self.composites[owner];
        let wanted = composite.memory.wanted();
        let case = Case::new(composite, &wanted);
        let (name, field, has_ground) = match wait.text("reason") {
            "Pinned" => {
                let name = wait.text("message").split(' ').nth(1).unwrap_or_default();
                (name, "version", case.pin_holds_control_plane(name))
            }
            "Protected" => {
                let name = wait.text("subject");
                (name, "protect", case.protection_holds_pool(name))
            }
            _ => return None,
        };
        ensure!(self, has_ground, "the rollout waits without ground: {wait}");
        Some((name.into(), field))
    }

    /// Whether the cloud could not build a new generation at the pool's pin.
    pub fn is_pinned_too_low(&self, owner: usize, name: &str) -> bool {
        let composite = &self.composites[owner];
        Case::new(composite, &composite.memory.wanted()).is_pinned_too_low(name)
    }
}

/// The paths at which a claim is at fault.
#[derive(Default)]
struct Grounds {
    certain: Vec<String>,
    /// It depends on what the function had recorded, which the judge does not read.
    possible: Vec<String>,
}

impl Grounds {
    /// The grounds when either may be the right ones.
    fn or(self, other: Self) -> Self {
        let (certain, rest) = (self.certain.into_iter()).partition(|it| other.certain.contains(it));
        let possible = [rest, self.possible, other.certain, other.possible].concat();
        Self { certain, possible }
    }

    fn must(&mut self, holds: bool, path: &str, field: &str) {
        self.certain.extend(holds.then(|| [path, field].concat()));
    }

    fn may(&mut self, holds: bool, path: &str, field: &str) {
        self.possible.extend(holds.then(|| [path, field].concat()));
    }
}

/// A claim, and what the function observed when it judged that.
struct Case<'a> {
    composite: &'a Composite,
    memory: &'a Memory,
    vendor: Vendor,
    wanted: &'a Wanted,
    cluster: &'a Value,
    /// The minor that the claim asks of the control plane, and the one observed.
    floor: Option<u64>,
    running: Option<u64>,
    is_existing: bool,
    /// The pool inside an AKS cluster.
    default_pool: Option<&'a str>,
}

fn minor(versioned: &Value) -> Option<u64> {
    parse(versioned.text("version")).map(|it| it.minor)
}

fn path_of(pool: &str) -> String {
    format!("spec.nodePools[{pool}]")
}

impl<'a> Case<'a> {
    fn new(composite: &'a Composite, wanted: &'a Wanted) -> Self {
        let cluster = (composite.observed.get("cluster")).map_or(&Value::Null, |it| &it.value);
        let is_existing = wanted.spec.has("existingCluster");
        let sent = cluster.at("spec.forProvider.defaultNodePool.name").as_str();
        let default_pool = sent.or_else(|| implied_default_pool(wanted));
        Self {
            default_pool: default_pool.filter(|_| composite.vendor == Vendor::Aks && !is_existing),
            composite,
            memory: &composite.memory,
            vendor: composite.vendor,
            wanted,
            cluster,
            floor: minor(&wanted.spec),
            running: composite
                .vendor
                .control_plane_versions(cluster)
                .1
                .map(|it| it.minor),
            is_existing,
        }
    }

    fn grounds(&self) -> Grounds {
        let mut grounds = Grounds::default();
        self.of_cluster(&mut grounds);
        self.of_policy(&mut grounds);
        self.of_adoption(&mut grounds);
        for (name, pool) in &self.wanted.pools {
            self.of_pool(name, pool, &mut grounds);
            self.of_pin(name, pool, &mut grounds);
        }
        let observed = self.composite.observed.keys();
        for (name, _) in observed.filter_map(|key| pool_of(key)) {
            let is_removed = !self.wanted.pools.contains_key(name);
            grounds.may(is_removed && self.was_protected(name), &path_of(name), "");
        }
        grounds
    }

    fn of_cluster(&self, grounds: &mut Grounds) {
        let (spec, pools) = (&self.wanted.spec, &self.wanted.pools);
        let lacks_system = pools.is_empty() || !pools.keys().any(|name| self.is_system(name));
        grounds.must(lacks_system && !self.is_existing, "spec.nodePools", "");
        // Only a cluster that came that way may have nothing but spot nodes.
        let mut system = pools.iter().filter(|(name, _)| self.is_system(name));
        grounds.may(
            system.all(|(_, pool)| pool.flag("spot")),
            "spec.nodePools",
            "",
        );
        let hosts = |(name, pool): (&String, &Value)| {
            self.is_system(name) && !has_hard_taint(pool) && pool["count"] != 0
        };
        grounds.must(
            self.vendor != Vendor::Aks
                && !self.is_existing
                && !spec.has("adopt")
                && !pools.iter().any(hosts),
            "spec.nodePools",
            "",
        );
        grounds.may(
            !self.is_existing && !pools.iter().any(hosts),
            "spec.nodePools",
            "",
        );
        if self.vendor == Vendor::Aks && !self.is_existing {
            match self.default_pool {
                Some(name) => grounds.must(!pools.contains_key(name), &path_of(name), ""),
                None => grounds.must(true, "spec.nodePools", ""),
            }
        }
        let has_moved = self
            .memory
            .ever(|it| it.spec["location"] != spec["location"]);
        grounds.may(has_moved, "spec.location", "");
        let was_lowered = self.memory.ever(|it| minor(&it.spec) > self.floor);
        grounds.may(was_lowered && self.floor < self.running, "spec.version", "");
        for field in [
            "addons",
            "network.authorizedRanges",
            "overrides",
            "tier",
            "upgradeChannel",
        ] {
            grounds.must(self.is_existing && spec.has(field), "spec.", field);
        }
    }

    fn of_pool(&self, name: &str, pool: &Value, grounds: &mut Grounds) {
        let path = &path_of(name);
        let (is_empty, is_unfit) = (
            pool["count"] == 0,
            pool.flag("spot") || pool["os"] == "Windows",
        );
        grounds.must(pool["mode"] == "System" && is_unfit, path, ".mode");
        grounds.must(pool["mode"] == "System" && is_empty, path, ".count");
        grounds.must(
            !self.can_be_ordered(name, self.wanted.pools.len()),
            path,
            ".after",
        );
        let mut system_pools = self.wanted.pools.keys().filter(|it| self.is_system(it));
        let is_only_system = self.is_system(name) && system_pools.all(|it| it == name);
        let deletes_first = pool.at("upgrade.strategy") == "DeleteFirst";
        grounds.must(
            deletes_first && is_only_system && !self.is_existing,
            path,
            ".upgrade",
        );
        grounds.must(
            self.vendor == Vendor::Aks && pool["mode"] == "System" && has_hard_taint(pool),
            path,
            ".taints",
        );
        // Under a stale read, a pool that has just been created still seems to wait for its name.
        let is_found = |(key, seen): (&String, &Rc<Snapshot>)| {
            let looked_for = key.splitn(3, '-').nth(2).and_then(pool_of);
            is_reread(key)
                && looked_for.is_some_and(|it| it.0 == name)
                && seen.value.has("status.atProvider.id")
        };
        grounds.may(
            self.is_existing && self.composite.observed.iter().any(is_found),
            path,
            ".name",
        );
        let has_idle_deadline = pool.has("retireDeadline") && pool["retire"] != "WhenEmpty";
        grounds.must(has_idle_deadline, path, ".retireDeadline");
        let limits_pods = pool["os"] == "Windows" && pool.has("maxPods");
        grounds.must(self.vendor == Vendor::Eks && limits_pods, path, ".maxPods");
        // A template of ours would lose what an adopted group came with.
        let came =
            self.vendor == Vendor::Eks && self.composite.memory.ever(|it| it.spec.has("adopt"));
        for field in [".overrides", ".image", ".diskSizeGb"] {
            grounds.may(came && pool.has("maxPods"), path, field);
        }
        let is_elsewhere = |zone: &String| !zone.starts_with(self.wanted.spec.text("location"));
        let has_foreign_zone = pool.texts("zones").iter().any(is_elsewhere);
        grounds.may(
            self.vendor == Vendor::Gke && has_foreign_zone,
            path,
            ".zones",
        );
        grounds.may(
            self.was_protected(name) && self.may_be_replaced(name),
            path,
            "",
        );

        if self.default_pool == Some(name) {
            let cannot_have = is_empty
                || is_unfit
                || !rolls_in_place(pool)
                || ["after", "retire", "revision", "taints"]
                    .iter()
                    .any(|it| pool.has(it));
            let has_changed = |field| self.has_changed(name, field);
            let needs_replacing = ["os", "overrides", "revision", "spot"]
                .into_iter()
                .any(has_changed);
            grounds.may(self.generations(name).count() > 1, path, ".default");
            grounds.may(cannot_have || needs_replacing, path, "");
        }
    }

    fn of_pin(&self, name: &str, pool: &Value, grounds: &mut Grounds) {
        let Some(pin) = minor(pool) else { return };
        let path = &format!("{}.version", path_of(name));
        grounds.must(self.wanted.spec.has("upgradeChannel"), path, "");
        grounds.may(
            self.floor.max(self.running).is_some_and(|it| pin > it),
            path,
            "",
        );
        let was_lowered = self
            .memory
            .ever(|it| minor(it.pool(name)).is_none_or(|it| it > pin));
        grounds.may(
            was_lowered && self.versions(name).any(|it| it.minor > pin),
            path,
            "",
        );
        let needs_creating = !self.generations(name).any(is_ready)
            || self.memory.has_lost(name)
            || self.may_be_replaced(name)
            || !rolls_in_place(pool) && self.versions(name).any(|it| it.minor < pin);
        grounds.may(needs_creating && self.is_pinned_too_low(name), path, "");
    }

    fn of_policy(&self, grounds: &mut Grounds) {
        let (spec, policy) = (&self.wanted.spec, &self.wanted.input["policy"]);
        // A rule binds only a value that an edit changed.
        let mut rule = |is_broken: bool, path: &str, field, is_new: &dyn Fn(&Wanted) -> bool| {
            let memory = self.memory;
            grounds.must(
                is_broken && memory.accepted.iter().all(|it| is_new(it)),
                path,
                field,
            );
            grounds.may(
                is_broken && (!memory.has_stood_still || memory.ever(is_new)),
                path,
                field,
            );
        };
        let forbids = |list, value: &Value| {
            policy.has(list) && !value.is_null() && !policy.list(list).contains(value)
        };
        let is_guarded = !policy.has("allow");
        let lacks_tag = (policy.texts("requiredTags").iter()).any(|it| !spec["tags"].has(it));
        for (field, is_broken) in [
            ("version", forbids("versions", &spec["version"])),
            ("tags", lacks_tag && !self.is_existing),
            ("overrides", is_guarded && spec.has("overrides")),
            (
                "resourceOverrides",
                is_guarded && spec.has("resourceOverrides"),
            ),
        ] {
            rule(is_broken, "spec.", field, &|it| {
                it.spec[field] != spec[field]
            });
        }
        let is_locked = policy.texts("locked") == ["nodePoolDefaults.diskSizeGb"];
        let total = |wanted: &Wanted| wanted.pools.values().map(most_nodes).sum::<u64>();
        let is_too_many = policy["maxNodes"]
            .as_u64()
            .is_some_and(|it| total(self.wanted) > it);
        // An adopted cluster that already follows a channel gets no worse.
        let picks_minor = policy.has("versions") && spec.has("upgradeChannel");
        let may_follow_one = picks_minor && spec.has("adopt");
        rule(
            picks_minor && !may_follow_one,
            "spec.",
            "upgradeChannel",
            &|it| !it.spec.has("upgradeChannel"),
        );
        for (name, pool) in &self.wanted.pools {
            let path = &format!("{}.", path_of(name));
            // Only on EKS do the cluster's tags go on its pools.
            let inherits = self.vendor == Vendor::Eks;
            let is_untagged = if inherits {
                lacks_tag
            } else {
                policy.has("requiredTags")
            };
            rule(is_untagged && self.is_existing, path, "tags", &|it| {
                inherits && it.spec["tags"].has("team") || !it.pools.contains_key(name)
            });
            for (field, is_broken) in [
                ("version", forbids("versions", &pool["version"])),
                ("machineType", forbids("machineTypes", &pool["machineType"])),
                ("overrides", is_guarded && pool.has("overrides")),
                ("diskSizeGb", is_locked && pool.has("diskSizeGb")),
            ] {
                rule(is_broken, path, field, &|it| {
                    it.pool(name)[field] != pool[field]
                });
            }
            let is_too_big =
                (policy["maxNodesPerPool"].as_u64()).is_some_and(|it| most_nodes(pool) > it);
            let field = if pool.has("autoscaling") {
                "autoscaling"
            } else {
                "count"
            };
            rule(is_too_big, path, field, &|it| {
                most_nodes(it.pool(name)) < most_nodes(pool)
            });
        }
        grounds.may(may_follow_one, "spec.", "upgradeChannel");
        let (memory, asked) = (self.memory, total(self.wanted));
        let is_new_rule = memory.ever(|it| !it.input.has("policy.maxNodes"));
        grounds.must(
            is_too_many && !is_new_rule && memory.accepted.iter().all(|it| total(it) < asked),
            "spec.nodePools",
            "",
        );
        let has_grown =
            |it: &Wanted| total(it) < asked || is_new_rule && it.pools != self.wanted.pools;
        grounds.may(
            is_too_many && (!memory.has_stood_still || memory.ever(has_grown)),
            "spec.nodePools",
            "",
        );
    }

    /// The first claim describes the cluster that is to be adopted.
    fn of_adoption(&self, grounds: &mut Grounds) {
        let (spec, first) = (&self.wanted.spec, &self.memory.claims[0]);
        let is_managed = !self.cluster.is_null() && may(self.cluster, "Update");
        grounds.must(spec["adopt"] == "Observe" && is_managed, "spec.adopt", "");
        if spec["adopt"] != "Manage" || is_managed {
            return;
        }
        grounds.may(spec["location"] != first.spec["location"], "spec", "");
        // The cluster comes with no add-on, and to make a core one would restart its pods.
        for name in spec.list("addons").iter().map(|it| it.text("name")) {
            let is_core = ["coredns", "kube-proxy", "vpc-cni"].contains(&name);
            grounds.may(is_core, &format!("spec.addons[{name}]"), "");
        }
        for field in ["version", "network", "overrides"] {
            grounds.may(!same(&spec[field], &first.spec[field]), "spec.", field);
        }
        for (name, pool) in &self.wanted.pools {
            let mut fields =
                (DISRUPTIVE.iter()).chain(&["autoscaling", "count", "taints", "version"]);
            let differs = fields.any(|it| !same(&pool[it], &first.pool(name)[it]));
            let is_misplaced = self.default_pool == Some(name) && !first.is_system(name);
            grounds.may(
                differs || is_misplaced || self.floor > self.running,
                &path_of(name),
                "",
            );
        }
    }

    fn generations(&self, name: &str) -> impl Iterator<Item = &Value> {
        let observed = self.composite.observed.iter();
        let own = observed.filter(move |(key, _)| pool_of(key).is_some_and(|it| it.0 == name));
        let inside = (self.default_pool == Some(name)).then_some(self.cluster);
        own.map(|(_, it)| &it.value).chain(inside)
    }

    fn versions(&self, name: &str) -> impl Iterator<Item = Version> {
        self.generations(name).filter_map(|it| {
            let role = role_of(it);
            parse((self.vendor).pool_version(self.vendor.pool_block(role, it, "status.atProvider")))
        })
    }

    fn is_system(&self, name: &str) -> bool {
        match self.vendor {
            Vendor::Aks => {
                self.wanted.pool(name)["mode"] == "System" || self.default_pool == Some(name)
            }
            _ => self.wanted.is_system(name),
        }
    }

    /// Whether `after` names only pools, and leads into no circle.
    fn can_be_ordered(&self, name: &str, depth: usize) -> bool {
        let is_listed = |it: &String| self.wanted.pools.contains_key(it);
        let after = self.wanted.pool(name).texts("after");
        depth > 0
            && after
                .iter()
                .all(|it| is_listed(it) && self.can_be_ordered(it, depth - 1))
    }

    fn was_protected(&self, name: &str) -> bool {
        self.memory.ever(|it| it.pool(name).flag("protect"))
    }

    fn has_changed(&self, name: &str, field: &str) -> bool {
        let now = &self.wanted.pool(name)[field];
        (self.memory).ever(|it| it.pools.get(name).is_some_and(|it| !same(&it[field], now)))
    }

    /// Follows the table in docs/changes.md.
    fn may_be_replaced(&self, name: &str) -> bool {
        let pool = self.wanted.pool(name);
        let family = |pool: &Value| {
            let machine = pool.text("machineType");
            machine.split('-').next().map(String::from)
        };
        let keeps_family = || {
            (self.memory).always(|it| {
                it.pools
                    .get(name)
                    .is_none_or(|it| family(it) == family(pool))
            })
        };
        let rolls = self.vendor == Vendor::Gke && rolls_in_place(pool);
        let replaces = |field| match field {
            "tags" => self.vendor == Vendor::Gke && !rolls,
            "machineType" => !rolls || !keeps_family(),
            "diskSizeGb" => !rolls || !pool.has(field),
            _ => true,
        };
        self.generations(name).next().is_some()
            && DISRUPTIVE
                .into_iter()
                .any(|it| self.has_changed(name, it) && replaces(it))
    }

    fn is_pinned_too_low(&self, name: &str) -> bool {
        let oldest = match self.vendor {
            Vendor::Eks => self.floor.max(self.running),
            _ => self
                .running
                .or(self.floor)
                .map(|it| it - self.wanted.skew(self.vendor)),
        };
        minor(self.wanted.pool(name)).is_some_and(|pin| Some(pin) < oldest)
    }

    fn pin_holds_control_plane(&self, name: &str) -> bool {
        let reach = minor(self.wanted.pool(name)).map(|pin| pin + self.wanted.skew(self.vendor));
        reach.is_some() && reach <= self.running && self.running < self.floor
    }

    fn protection_holds_pool(&self, name: &str) -> bool {
        let pool = self.wanted.pool(name);
        let target = minor(pool).or(self.running);
        let lags = self.versions(name).any(|it| Some(it.minor) < target);
        pool.flag("protect") && (self.may_be_replaced(name) || lags && !rolls_in_place(pool))
    }
}

/// The only System pool, or the only pool.
fn implied_default_pool(wanted: &Wanted) -> Option<&str> {
    let only = |counts: fn(&Value) -> bool| {
        let mut pools = wanted.pools.iter().filter(|(_, it)| counts(it));
        let (name, _) = pools.next().filter(|_| pools.next().is_none())?;
        Some(name.as_str())
    };
    only(|it| it["mode"] == "System").or_else(|| only(|_| true))
}

fn rolls_in_place(pool: &Value) -> bool {
    ["", "InPlace"].contains(&pool.text("upgrade.strategy"))
}
