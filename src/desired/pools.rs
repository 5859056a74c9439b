use std::collections::BTreeMap;

use super::dependents::Collector;
use super::{DesiredPool, DesiredResource, Placement, digests};
use crate::api::{Digest, FieldDigests, Mode, Pool, PoolName, Size};
use crate::cloud::{Impact, Past};
use crate::observe::{Context, Observed, ObservedResource};
use crate::state::{Serial, Traits};

pub fn of<'a>(
    context: &Context<'a>,
    placement: &Placement,
    observed: &Observed,
    adopts_cluster: bool,
    dependents: &mut Collector<'a, '_>,
) -> BTreeMap<PoolName, DesiredResource<'a>> {
    let Context { claim, cloud, .. } = *context;
    let (rules, cloud_context) = (cloud.rules(), placement.cloud_context(claim));
    let shared = [false, true]
        .map(|is_default| digests::shared_by_pools(rules.pool_kind(is_default), claim));
    let names_system = (claim.pools.iter()).any(|pool| pool.settings.mode == Some(Mode::System));
    let is_all_spot = placement.existing.is_none()
        && (claim.pools.iter()).all(|it| it.settings.is_spot() || it.settings.is_windows())
        && (claim.spec.adopt.is_some() || observed.all().any(ObservedResource::came_on_spot));

    let each = claim.pools.iter().map(|source| {
        let (settings, is_default) = (&source.settings, placement.is_default_pool(&source.name));
        let observe_only = is_only_watched(context, observed, source, adopts_cluster);
        let past = Past {
            is_watched: observe_only,
            records: observed
                .generations(&source.name)
                .map(|it| &it.record)
                .collect(),
        };
        let (kind, layers) = (
            rules.pool_kind(is_default),
            cloud.desired_pool(&cloud_context, source, &past),
        );
        let is_adopted = observe_only
            || (observed.generations(&source.name)).any(|it| it.record.spec.adopted.is_some());
        let keeps_layers = is_adopted || !settings.overrides.is_empty();
        let is_linked = !layers.dependents.is_empty();
        let merged = DesiredResource::new(
            cloud,
            kind,
            layers,
            &settings.overrides,
            keeps_layers || is_linked,
        );
        let size = settings.node_count().unwrap_or(Size::Fixed(0));
        let implies_system =
            !names_system && rules.default_pool.is_none() && (is_all_spot || !settings.is_spot());
        let traits = traits(source, is_default, implies_system, claim.pools_inherited);
        let mut pool = DesiredResource {
            target: digests::with_releases(
                Digest::of(&(merged.target, size, &settings.revision)),
                source,
            ),
            ignored: &settings.ignore_changes,
            unlisted: Impact::Replacing,
            version: settings.version.as_ref(),
            disruptive_fields: digests::of_pool(kind, shared[usize::from(is_default)], source),
            fields: FieldDigests::of(&*source.fields),
            pool: Some(DesiredPool {
                source,
                size,
                traits,
                is_default,
            }),
            observe_only,
            ..merged
        };
        dependents.link(&mut pool, observed.generations(&source.name).next());
        if !keeps_layers {
            (pool.layers.defaults, pool.layers.named) = Default::default();
        }
        (source.name.clone(), pool)
    });
    each.collect()
}

fn is_only_watched(
    context: &Context,
    observed: &Observed,
    pool: &Pool,
    adopts_cluster: bool,
) -> bool {
    match observed.generations(&pool.name).next() {
        Some(oldest) if oldest.record.is_observe_only() => true,
        Some(oldest) if !oldest.is_uncreated() => false,
        _ => {
            let live = observed.rollout.pools.get(&pool.name);
            let was_replaced = live.is_some_and(|live| live.keys().any(|it| *it > Serial::FIRST));
            adopts_cluster
                || context.claim.spec.adopt.is_some() && pool.cloud_name.is_some() && !was_replaced
        }
    }
}

/// `implies_system` makes a System pool of any that runs Linux.
fn traits(pool: &Pool, is_default: bool, implies_system: bool, inherited: bool) -> Traits {
    let settings = &pool.settings;
    Traits {
        system: is_default
            || settings.mode == Some(Mode::System)
            || implies_system && !settings.is_windows(),
        windows: settings.is_windows(),
        protect: settings.protect == Some(true),
        retire: settings.retire.unwrap_or_default(),
        retire_deadline: settings.retire_deadline,
        after: settings.after.clone(),
        inherited,
    }
}
