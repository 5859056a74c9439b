//! Edits that are valid in themselves, but cannot be carried out safely on what is running.

use super::{Class, Pool, State, Unit, Wanted, World};
use crate::api::{PoolName, Strategy, Version};
use crate::record::{Ledger, Stage};

#[derive(Debug, PartialEq)]
pub enum Refusal {
    /// With the version that is running.
    Downgrade(Version),
    /// With the highest version that the control plane has or is asked for.
    AboveControlPlane(Version),
    /// With the oldest minor at which a pool can be created.
    TooOldToCreate(Version),
    /// A field that only a new cluster, or a new pool inside the cluster resource, could have.
    Immutable,
    ProtectedFromRemoval,
    ProtectedFromReplacement,
    InlineRemoved,
    OnlySystemPoolDeletedFirst,
}

/// Each refusal with its pool, or with none for the control plane.
pub fn refusals<'a>(world: &'a World, ledger: &Ledger) -> Vec<(Option<&'a PoolName>, Refusal)> {
    let mut found = Vec::new();
    let control_plane = &world.control_plane;
    let floor = control_plane.floor.as_ref().map(|floor| &floor.version);
    if let Some(unit) = control_plane
        .unit
        .as_ref()
        .filter(|unit| !unit.blank && unit.state != State::Observed)
    {
        found.extend(downgrade(unit, floor).map(|refusal| (None, refusal)));
        if unit.change.class == Class::Replacing {
            found.push((None, Refusal::Immutable));
        }
    }
    let is_system = |pool: &&Pool| {
        pool.wanted
            .as_ref()
            .is_some_and(|wanted| wanted.traits.system)
    };
    let system_pools = world.pools.values().filter(is_system).count();
    for (name, pool) in &world.pools {
        let refusal = match &pool.wanted {
            Some(wanted) => of_wanted(
                world,
                pool,
                wanted,
                ledger.pools.contains_key(name),
                system_pools,
            ),
            None if pool.inline => Some(Refusal::InlineRemoved),
            None => {
                let is_protected = pool
                    .generations
                    .values()
                    .any(|g| g.traits.protect && !g.unit.blank);
                is_protected.then_some(Refusal::ProtectedFromRemoval)
            }
        };
        found.extend(refusal.map(|refusal| (Some(name), refusal)));
    }
    found
}

fn of_wanted(
    world: &World,
    pool: &Pool,
    wanted: &Wanted,
    is_known: bool,
    system_pools: usize,
) -> Option<Refusal> {
    let serving = pool
        .generations
        .values()
        .find(|g| !g.unit.blank && g.stage != Stage::Dropping && g.unit.state != State::Deleting);
    let replaced = serving
        .filter(|g| g.unit.state != State::Observed && wanted.is_replaced_by(g.unit.change.class));
    match replaced {
        Some(_) if pool.inline => return Some(Refusal::Immutable),
        // Protection is lifted in an edit of its own.
        Some(old) if old.traits.protect || wanted.traits.protect => {
            return Some(Refusal::ProtectedFromReplacement);
        }
        _ => {}
    }
    if wanted.strategy == Strategy::DeleteFirst
        && wanted.traits.system
        && system_pools == 1
        && world.limits.needs_system_pool
    {
        return Some(Refusal::OnlySystemPoolDeletedFirst);
    }

    let pin = &wanted.pin.as_ref()?.version;
    if let Some(refusal) = serving.and_then(|generation| downgrade(&generation.unit, Some(pin))) {
        return Some(refusal);
    }
    let asked = world
        .control_plane
        .floor
        .as_ref()
        .map(|floor| &floor.version);
    let ceiling = asked.into_iter().chain(world.version()).max()?;
    // Until the control plane runs, a bare minor may turn out to be any of its patches.
    if ceiling.is_below(pin) {
        return Some(Refusal::AboveControlPlane(ceiling.clone()));
    }
    let (base, reach) = match world.limits.born_at_control_plane {
        true => (ceiling, 0),
        false => (world.version().unwrap_or(ceiling), world.limits.skew),
    };
    let oldest = Version::of_minor(base.minor.saturating_sub(reach));
    // A pool that the control plane has passed since it was accepted is built there, rather than not at all.
    let was_accepted = |unit: &Unit| {
        let cluster = world.control_plane.unit.as_ref();
        world.limits.born_at_control_plane
            && unit.asked.as_ref() == Some(pin)
            && cluster.is_some_and(|cluster| cluster.asked.as_ref() == asked)
    };
    let is_new = match pool.generations.is_empty() {
        true => !is_known,
        false => (pool.generations.values()).all(|g| g.unit.blank && !was_accepted(&g.unit)),
    };
    let running = serving.and_then(|generation| generation.unit.version.as_ref());
    let is_replaced_to_upgrade =
        wanted.is_replaced_by(Class::Rolling) && running.is_some_and(|it| !it.satisfies(pin));
    let born_at = running.map_or(pin, |running| running.max(pin));
    ((is_new || replaced.is_some() || is_replaced_to_upgrade) && born_at.is_below(&oldest))
        .then_some(Refusal::TooOldToCreate(oldest))
}

/// Asking for less than before, and less than what runs. A cloud that has moved ahead by itself is no fault.
fn downgrade(unit: &Unit, floor: Option<&Version>) -> Option<Refusal> {
    let (floor, running) = (floor?, unit.version.as_ref()?);
    let was_lowered = unit
        .asked
        .as_ref()
        .is_none_or(|asked| floor.is_below(asked));
    (was_lowered && floor.is_below(running)).then(|| Refusal::Downgrade(running.clone()))
}
