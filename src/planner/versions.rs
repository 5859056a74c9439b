//! Which version each thing goes to next.

use super::Planner;
use crate::api::{PoolName, Version};
use crate::diff::{Comparison, Floor, Generation, Pool};

impl Comparison {
    /// The control plane moves one minor at a time.
    pub(super) fn control_plane_target(&self) -> Option<Version> {
        let (running, floor) = (self.version()?, &self.control_plane.floor.as_ref()?.version);
        if running.satisfies(floor) {
            None
        } else if floor.minor > running.minor + 1 {
            Some(Version::of_minor(running.minor + 1))
        } else {
            Some(floor.clone())
        }
    }

    /// The version to send so that a pool meets `pin`, as far as the control plane allows.
    fn towards(&self, pin: &Version) -> Version {
        let names_a_patch = pin.patch.is_some() && !self.limits.exact_versions;
        match self.version() {
            Some(ceiling) if !ceiling.satisfies(pin) => ceiling.clone(),
            Some(ceiling) if ceiling.minor == pin.minor && !names_a_patch => ceiling.clone(),
            _ => pin.clone(),
        }
    }

    /// The version that a running generation should go to now, if any. An unpinned pool follows the
    /// control plane's minor, but a patch only when the claim names it.
    pub(super) fn pool_target(
        &self,
        pin: Option<&Floor>,
        generation: &Generation,
    ) -> Option<Version> {
        let (ceiling, running) = (self.version()?, generation.progress.version.as_ref()?);
        if generation.has_own_image {
            return None;
        }
        let meets = |floor: &Version| running.satisfies(floor);
        // While the control plane is short of a floor, only its minor is worth a roll.
        let can_gain = |floor: &Version| {
            !meets(floor) && (ceiling.satisfies(floor) || running.minor < ceiling.minor)
        };
        match (pin, &self.control_plane.floor) {
            // A pool that shows only its minor may run any patch up to the control plane's.
            (Some(pin), _) if running.patch.is_none() && running.minor == ceiling.minor => {
                can_gain(&pin.version).then(|| ceiling.clone())
            }
            (Some(pin), _) => can_gain(&pin.version).then(|| self.towards(&pin.version)),
            (None, Some(floor)) if can_gain(&floor.version) => Some(ceiling.clone()),
            (None, _) => (running.minor < ceiling.minor).then(|| ceiling.clone()),
        }
    }

    /// The version for a new generation; with none it takes the control plane's. A successor is
    /// never older than the generation that it replaces.
    pub(super) fn creation_version(&self, pool: &Pool) -> Option<Version> {
        let pin = &pool
            .desired
            .as_ref()?
            .pin
            .as_ref()
            .filter(|_| !self.limits.created_at_control_plane)?
            .version;
        let running = pool
            .generations
            .values()
            .filter_map(|generation| generation.progress.version.as_ref());
        let version = self.towards(running.fold(pin, Ord::max));
        // The cloud may have withdrawn the control plane's patch, and refuse a pool that names it.
        Some(version).filter(|it| self.limits.exact_versions || Some(it) != self.version())
    }

    pub(super) fn is_outside_skew(&self, pool: &Version, control_plane: &Version) -> bool {
        pool.minor + self.limits.skew < control_plane.minor
    }
}

impl Planner<'_> {
    /// Pools that would fall outside the skew if the control plane went to `next`.
    pub(super) fn lagging(&self, next: &Version) -> Vec<&PoolName> {
        let compared = self.compared;
        let lags = |pool: &Pool| {
            let mut running = pool
                .generations
                .values()
                .filter_map(|generation| generation.progress.version.as_ref());
            running.any(|version| compared.is_outside_skew(version, next))
                || self.is_pinned_outside(pool, next)
        };
        compared
            .pools
            .iter()
            .filter(|(_, pool)| lags(pool))
            .map(|(name, _)| name)
            .collect()
    }

    /// Whether a pool would be outside the skew even after reaching its pin.
    pub(super) fn is_pinned_outside(&self, pool: &Pool, next: &Version) -> bool {
        let Some(pin) = pool
            .desired
            .as_ref()
            .and_then(|desired| desired.pin.as_ref())
        else {
            return false;
        };
        let running = pool
            .generations
            .values()
            .filter_map(|generation| generation.progress.version.as_ref());
        self.compared
            .is_outside_skew(running.fold(&pin.version, Ord::max), next)
    }
}
