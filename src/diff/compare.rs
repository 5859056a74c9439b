//! Builds the [`Comparison`], with an accepted claim or from the records alone.

use std::collections::{BTreeMap, BTreeSet};

use super::comparison::*;
use super::{Change, Changes};
use crate::api::{Adopt, Digest, FieldDigests, PoolName, Strategy};
use crate::cloud::{ImageReach, Timing, admits_system_pods};
use crate::desired::{Desired, DesiredDependent, DesiredResource};
use crate::observe::{Context, Observed, ObservedResource};
use crate::settings::DottedPath;
use crate::state::{ClusterIdentity, Deletion, Step};

pub fn with_claim(
    context: &Context,
    observed: &Observed,
    desired: &Desired,
    changes: &Changes,
) -> Comparison {
    let comparer = Comparer {
        context,
        observed,
        desired,
        changes,
    };
    let (addons, others) = desired
        .dependents
        .iter()
        .filter(|it| !it.resource.observe_only)
        .partition::<Vec<_>, _>(|it| matches!(it.timing, Timing::Addon(_)));
    let looked_for = desired.dependents.iter().find(|it| {
        it.resource.observe_only && matches!(&it.timing, Timing::Addon(it) if it.precedes_nodes)
    });
    Comparison {
        limits: limits(context, Some(&desired.placement.identity)),
        control_plane: comparer.control_plane(),
        pools: each_pool(observed, desired.pools.keys(), |name| comparer.pool(name)),
        addons: addons
            .into_iter()
            .map(|it| comparer.addon(it, looked_for))
            .collect(),
        dependents: others
            .into_iter()
            .map(|it| comparer.dependent(it))
            .collect(),
        leftovers: comparer.leftovers(),
        is_taking_over: comparer.is_taking_over(),
    }
}

impl Comparison {
    /// While the claim is refused, what is desired is what the records say.
    pub fn of_records(context: &Context, observed: &Observed) -> Self {
        let cluster = observed.cluster.as_ref();
        Self {
            limits: limits(context, cluster.and_then(|it| it.record.identity())),
            control_plane: ControlPlane {
                progress: cluster.map(|it| it.progress.clone()),
                ..ControlPlane::default()
            },
            pools: each_pool(observed, [].into_iter(), |name| {
                recorded_pool(context, observed, name)
            }),
            addons: Vec::new(),
            dependents: Vec::new(),
            leftovers: Vec::new(),
            is_taking_over: false,
        }
    }
}

fn limits(context: &Context, identity: Option<&ClusterIdentity>) -> Limits {
    let (input, rules) = (context.input, context.cloud.rules());
    Limits {
        skew: input.policy.skew.unwrap_or(rules.skew),
        max_concurrent: context.claim.spec.rollout.max_concurrent.unwrap_or(1) as usize,
        ready_means_healthy: rules.ready_means_healthy,
        created_at_control_plane: rules.created_at_control_plane,
        exact_versions: rules.exact_versions,
        bounds_write_size: rules.bounds_write_size,
        is_guest: identity.is_some_and(|it| it.existing.is_some()),
        sees_nodes: input.workload_access.is_some(),
        checks: input.workload_access.as_ref().and_then(|it| it.checks),
        retire_after: input.retire_after,
    }
}

fn each_pool<'a>(
    observed: &'a Observed,
    listed: impl Iterator<Item = &'a PoolName>,
    pool: impl Fn(&PoolName) -> Pool,
) -> BTreeMap<PoolName, Pool> {
    let rollout = &observed.rollout;
    let names = listed
        .chain(observed.pools.keys())
        .chain(rollout.pools.keys())
        .chain(rollout.leases.keys());
    let names: BTreeSet<_> = names.collect();
    names
        .into_iter()
        .map(|name| (name.clone(), pool(name)))
        .collect()
}

/// A pool with nothing desired of it yet.
fn observed_pool<'a>(
    context: &Context,
    observed: &Observed,
    name: &PoolName,
    resources: impl Iterator<Item = (&'a ObservedResource<'a>, ChangeSummary)>,
) -> Pool {
    let deletion = observed.deletions.get(name).filter(|it| it.is_done);
    let mut pool = Pool {
        gone: deletion.map(|it| it.generation).into_iter().collect(),
        ..Pool::default()
    };
    for (resource, change) in resources {
        let Some(recorded) = resource.record.pool() else {
            continue;
        };
        let generation = Generation {
            progress: resource.progress.clone(),
            change,
            cloud_name: resource.record.cloud_name.clone().unwrap_or_default(),
            traits: recorded.traits.clone(),
            stage: recorded.stage,
            size: recorded.size,
            nodes: (resource.status.nodes).unwrap_or((recorded.size.min(), recorded.size.min())),
            nodes_like: node_kind(&resource.record.claim.fields),
            has_own_image: matches!(
                context.cloud.image_reach(&resource.record.spec.settings),
                Some(ImageReach::Fixed { .. })
            ),
            admits_system_pods: admits_system_pods(
                context.cloud,
                resource.kind,
                &resource.record.spec.settings,
            ),
        };
        pool.generations.insert(recorded.generation, generation);
        pool.is_default |= recorded.is_default;
    }
    pool
}

fn node_kind(fields: &FieldDigests) -> NodeKind {
    ["machineType", "os", "taints"].map(|field| fields.get(field))
}

fn recorded_pool(context: &Context, observed: &Observed, name: &PoolName) -> Pool {
    let unchanged = observed
        .generations(name)
        .map(|it| (it, ChangeSummary::default()));
    let mut pool = observed_pool(context, observed, name, unchanged);
    let step = observed.rollout.leases.get(name).map(|lease| &lease.step);
    let is_being_removed = matches!(step, Some(Step::Replacement(it)) if it.new.is_none());
    let listed = context.claim.pool(name);
    pool.in_doubt = !context.input_is_valid
        || !context.claim.pools_complete
        || listed.is_some_and(|listed| is_being_removed || listed.settings.protect == Some(true));
    let newest = pool
        .generations
        .values()
        .next_back()
        .filter(|_| !is_being_removed);
    pool.desired = newest.map(|newest| PoolTarget {
        target: Digest::default(),
        size: newest.size,
        is_sized_by_input: false,
        nodes_like: newest.nodes_like,
        hosts_system_pods: newest.traits.system
            && newest.size.min() > 0
            && newest.admits_system_pods,
        pin: None,
        strategy: Strategy::InPlace,
        traits: newest.traits.clone(),
        waits_for: (observed.generations(name).next_back())
            .and_then(|it| awaited_by_record(it, observed)),
        is_watched: false,
    });
    pool
}

/// What a pool needs before it can be created as recorded. A role that was not up then is not in the record.
fn awaited_by_record(resource: &ObservedResource, observed: &Observed) -> Option<String> {
    let spec = &resource.record.spec;
    let role = resource.kind.path_of("identity.nodes");
    let lacks_role = role.is_some_and(|path| spec.settings.at(path).is_none());
    let mut needs = spec.needs.iter();
    needs
        .find(|key| lacks_role || !is_up(observed, key))
        .cloned()
}

fn is_up(observed: &Observed, dependent: &str) -> bool {
    (observed.dependents.get(dependent)).is_some_and(|it| it.progress.running)
}

struct Comparer<'a> {
    context: &'a Context<'a>,
    observed: &'a Observed<'a>,
    desired: &'a Desired<'a>,
    changes: &'a Changes<'a>,
}

impl Comparer<'_> {
    /// What is only watched, or not in the cloud yet, follows the claim at no cost.
    fn summary(&self, resource: Option<&ObservedResource>) -> ChangeSummary {
        let managed =
            resource.filter(|it| !it.record.is_observe_only() && !it.progress.is_uncreated);
        managed
            .and_then(|it| self.changes.of(it))
            .map(Change::summary)
            .unwrap_or_default()
    }

    /// The first dependent resource that `user` needs and that is not up yet.
    fn awaited_by(&self, user: &DesiredResource) -> Option<String> {
        if self.context.claim.spec.adopt == Some(Adopt::Observe) && !user.observe_only {
            return Some("adopt: Manage".into());
        }
        let mut needs = user.needs.iter();
        needs.find(|key| !is_up(self.observed, key)).cloned()
    }

    fn is_taking_over(&self) -> bool {
        let desired = self.desired;
        self.context.claim.spec.adopt == Some(Adopt::Manage)
            && (desired.cluster.observe_only && desired.placement.existing.is_none()
                || desired.pools.values().any(|it| it.observe_only))
    }

    fn control_plane(&self) -> ControlPlane {
        let (cluster, desired) = (self.observed.cluster.as_ref(), &self.desired.cluster);
        let caused_by_input = !self.context.claim.own.contains_key("version");
        ControlPlane {
            progress: cluster.map(|it| it.progress.clone()),
            change: self.summary(cluster),
            target: desired.target,
            floor: desired.version.cloned().map(|version| Floor {
                version,
                caused_by_input,
            }),
            waits_for: self.awaited_by(desired),
            upstreams: self.observed.upstreams.clone(),
        }
    }

    fn pool(&self, name: &PoolName) -> Pool {
        let is_default = self.desired.placement.is_default_pool(name);
        // A watched cluster's default pool is whichever the claim now says.
        let is_current = |it: &&ObservedResource| {
            is_default || !it.is_default_pool() || !it.record.is_observe_only()
        };
        let current = self.observed.generations(name).filter(is_current);
        let mut pool = observed_pool(
            self.context,
            self.observed,
            name,
            current.map(|it| (it, self.summary(Some(it)))),
        );
        pool.is_default |= is_default;
        pool.desired = self.desired.pools.get(name).and_then(|it| self.target(it));
        pool
    }

    fn target(&self, desired: &DesiredResource) -> Option<PoolTarget> {
        let pool = desired.pool.as_ref()?;
        let pin = desired.version.cloned().map(|version| {
            let own = pool.source.own.get("version").or(self
                .context
                .claim
                .own
                .at("nodePoolDefaults.version"));
            Floor {
                version,
                caused_by_input: own.is_none(),
            }
        });
        let (claim, limit) = (
            self.context.claim,
            if pool.size.is_autoscaled() {
                "autoscaling.max"
            } else {
                "count"
            },
        );
        let own_defaults = claim
            .own
            .get("nodePoolDefaults")
            .and_then(|it| it.as_object()?.at(limit));
        let own = pool.source.own.at(limit).filter(|_| !claim.pools_inherited);
        Some(PoolTarget {
            target: desired.target,
            size: pool.size,
            is_sized_by_input: own.or(own_defaults).is_none(),
            nodes_like: node_kind(&desired.fields),
            hosts_system_pods: pool.traits.system
                && pool.size.min() > 0
                && admits_system_pods(desired.cloud, desired.kind, &desired.settings),
            pin,
            strategy: pool.source.settings.upgrade.strategy.unwrap_or_default(),
            traits: pool.traits.clone(),
            waits_for: self.awaited_by(desired),
            is_watched: desired.observe_only,
        })
    }

    fn addon(&self, desired: &DesiredDependent, looked_for: Option<&DesiredDependent>) -> Addon {
        let resource = self.observed.dependents.get(desired.key.as_str());
        Addon {
            key: desired.key.clone(),
            waits_for: looked_for.map(|it| it.key.clone()),
            progress: resource.map(|it| it.progress.clone()),
            change: self.summary(resource),
            is_listed_by_input: !self.context.claim.lists_addons(),
            timing: match &desired.timing {
                Timing::Addon(timing) => timing.clone(),
                _ => Default::default(),
            },
        }
    }

    fn dependent(&self, desired: &DesiredDependent) -> Dependent {
        let resource = self.observed.dependents.get(desired.key.as_str());
        let change = resource.and_then(|it| self.changes.of(it));
        Dependent {
            key: desired.key.clone(),
            progress: resource.map(|it| it.progress.clone()),
            has_harmless_change: change.is_some_and(|it| it.summary().harmless),
            waits_for_cluster: matches!(desired.timing, Timing::After),
            waits_for: self.awaited_by(&desired.resource),
            for_next: match &desired.timing {
                Timing::BeforeNext(pool) => Some(pool.clone()),
                _ => None,
            },
        }
    }

    /// Needs are by the observed records: Crossplane deletes first, and a write that ends a need may then fail.
    fn leftovers(&self) -> Vec<Leftover> {
        let needed: BTreeSet<_> = (self.observed.all().flat_map(|it| &it.record.spec.needs))
            .map(String::as_str)
            .collect();
        let lasting = self.context.cloud.rules().lasting_keys;
        let unused = (self.observed.dependents.values()).filter(|it| {
            self.changes.of(it).is_none() && !needed.contains(it.key) && !lasting.contains(&it.key)
        });
        // A stale read can show the Delete policy that protection has since taken away.
        let is_protected = self.context.claim.spec.deletion_protection;
        let leftover = |it: &ObservedResource| Leftover {
            key: it.key.into(),
            is_deletable: !it.progress.is_stopped
                && match it.record.spec.deletion {
                    Deletion::Allowed => !is_protected,
                    Deletion::Withheld => false,
                    Deletion::Released => true,
                },
        };
        unused.map(leftover).collect()
    }
}
