//! The edits and mishaps that the user leaves out, because the function is known to get them wrong.
//! docs/testing.md lists them.

use simulator::claim::{Vendor, Wanted};
use simulator::model::json::Json;
use simulator::model::may;

use super::{OWNER, Player};

impl Player {
    /// Whether the resource is sent the Observe policy alone, as to stop the retries of its creation.
    pub(super) fn is_stopped(&self, key: &str) -> bool {
        let mut owned = self.world.store.owned(OWNER);
        owned.any(|it| it.key == key && it.role.is_some() && !may(it.value(), "Update"))
    }

    pub(super) fn has_rotation_that_may_fail(&self) -> bool {
        let (weather, mut owned) = (self.world.weather, self.world.store.owned(OWNER));
        let witness = "spec.forProvider.defaultNodePool.temporaryNameForRotation";
        weather.broken_pools + weather.failed_operations > 0
            && owned.any(|it| it.value().has(witness))
    }

    pub(super) fn meets_known_fault(&self, new: &Wanted) -> bool {
        let composite = &self.world.composites[OWNER];
        let (vendor, present) = (composite.vendor, composite.memory.wanted());
        let past: Vec<_> = self
            .past
            .iter()
            .chain([self.claim()])
            .map(Wanted::of)
            .collect();
        let is_at_rest = self.world.is_idle()
            && composite.response.holds("RolloutComplete")
            && composite.memory.deleted_by_hand.is_empty();
        let leaves_a_pool_unmanaged = new.spec.has("adopt")
            && self
                .world
                .store
                .owned(OWNER)
                .all(|it| it.role.is_none() || !may(it.value(), "Update"))
            && present.pools.keys().any(|it| !new.pools.contains_key(it));
        leaves_a_pool_unmanaged
            || new.pools.iter().any(|(name, pool)| {
                let was_linux = past
                    .iter()
                    .any(|it| it.pools.get(name).is_some_and(|it| !it.has("os")));
                vendor == Vendor::Aks
                    && pool.has("os")
                    && !present.pool(name).has("os")
                    && was_linux
                    && !is_at_rest
            })
    }
}
