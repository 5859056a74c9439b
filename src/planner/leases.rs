//! Which pools get a lease. Each guard in [`Planner::lease_wait`] is one rule.

use std::collections::BTreeMap;

use super::control_plane::Precedence;
use super::gates::Cause;
use super::queue::Queue;
use super::{Planner, Reason};
use crate::api::{Phase, PoolName};
use crate::cloud::Impact;
use crate::diff::{Generation, Pool};
use crate::observe::State;
use crate::state::{Replacement, Step};

/// The next disruptive step of one pool.
pub(super) struct Need {
    /// A replacement's generation is only numbered when it is acquired.
    pub step: Step,
    cause: Cause,
}

impl<'a> Planner<'a> {
    /// Settings change before the version does.
    pub(super) fn need(&self, name: &PoolName, pool: &Pool) -> Option<Need> {
        let old = self.only_generation(name)?;
        let generation = pool.generations.get(&old);
        let live = generation.filter(|g| {
            !g.progress.is_uncreated
                && !matches!(g.progress.state, State::Observed | State::Deleting)
        });
        let Some(desired) = &pool.desired else {
            let cause =
                Cause::input_if(generation.is_some_and(|generation| generation.traits.inherited));
            let step = live.and_then(|live| self.upgrade_before_removal(name, live));
            return Some(Need {
                step: step.unwrap_or(Step::Replacement(Replacement {
                    old,
                    quiet: live.is_none(),
                    ..Replacement::default()
                })),
                cause,
            });
        };
        let generation = live?;
        let changes_settings = generation.change.impact > Impact::Harmless;
        let step = if self.needs_replacing(pool, desired, generation) {
            let delete_first = self.deletes_first(name, desired);
            Step::Replacement(Replacement {
                old,
                new: None,
                floor: generation.load(),
                delete_first,
                ..Replacement::default()
            })
        } else if changes_settings {
            Step::Update(desired.target)
        } else {
            Step::Upgrade(
                self.compared
                    .pool_target(desired.pin.as_ref(), generation)?,
            )
        };
        let floor = desired
            .pin
            .as_ref()
            .or(self.compared.control_plane.floor.as_ref());
        let caused_by_input = match changes_settings {
            true => self.plan.rollout.caused_by_input.contains(name),
            false => floor.is_some_and(|floor| floor.caused_by_input),
        };
        // The step would carry a smaller size along.
        let is_shrunk_by_input = desired.is_sized_by_input
            && changes_settings
            && desired.size.max() < self.running_nodes(generation);
        Some(Need {
            step,
            cause: Cause::input_if(caused_by_input || is_shrunk_by_input),
        })
    }

    /// A removed pool is upgraded after all when it holds the control plane back from a version
    /// that one of its successors is waiting for.
    fn upgrade_before_removal(&self, name: &PoolName, generation: &Generation) -> Option<Step> {
        let compared = self.compared;
        let waits_for_version = |added: &PoolName| {
            let pin = compared
                .pools
                .get(added)
                .and_then(|pool| pool.desired.as_ref()?.pin.as_ref());
            pin.is_some_and(|pin| {
                compared
                    .version()
                    .is_some_and(|running| !running.satisfies(&pin.version))
            })
        };
        let holds_back = self
            .lagging(&compared.control_plane_target()?)
            .contains(&name);
        let version = compared.pool_target(None, generation)?;
        (holds_back && self.plan.rollout.added_pools.iter().any(waits_for_version))
            .then_some(Step::Upgrade(version))
    }

    pub(super) fn acquire_pool_leases(&mut self, precedence: Precedence) {
        let pools = &self.compared.pools;
        let needs: BTreeMap<_, _> = pools
            .iter()
            .filter_map(|(name, pool)| Some((name, self.need(name, pool)?)))
            .collect();
        if needs.is_empty() {
            return;
        }
        let queue = self.queue(needs, precedence);
        for (&name, need) in &queue.needs {
            let pool = &pools[name];
            if !self.may_acquire(name, pool, need) {
                continue;
            }
            let wait = self.lease_wait(name, pool, need, &queue);
            if wait.is_none() {
                let step = match need.step {
                    Step::Replacement(replacement) if pool.desired.is_some() => {
                        Step::Replacement(Replacement {
                            new: Some(self.name_generation(name, None)),
                            ..replacement
                        })
                    }
                    ref step => step.clone(),
                };
                self.acquire(name, step);
            }
            let Some(decision) = self.plan.pools.get_mut(name) else {
                continue;
            };
            // What the pool is doing by itself is the better news.
            if matches!(decision.activity, Some((Phase::Failed, _))) {
                decision.cure_wait = wait.filter(Reason::is_gate);
            } else if decision.activity.is_none() {
                let starting = if pool.desired.is_some() {
                    Phase::Updating
                } else {
                    Phase::Retiring
                };
                decision.activity =
                    Some(wait.map_or((starting, Reason::Starting), |wait| (Phase::Waiting, wait)));
            }
        }
    }

    /// A pool that holds a lease takes another only when that one cannot succeed and the claim has moved on.
    fn may_acquire(&self, name: &PoolName, pool: &Pool, need: &Need) -> bool {
        let Some(lease) = self.plan.rollout.leases.get(name) else {
            return true;
        };
        let generation = pool.generations.values().next();
        let is_stalled = generation.is_none_or(|generation| {
            generation.progress.is_in_trouble() || generation.progress.is_uncreated
        }) || self.failed_checks.contains_key(name)
            && !matches!(need.step, Step::Upgrade(_));
        match lease.step {
            _ if self.observed.leases.get(name) != Some(lease) => false,
            Step::Replacement(_) => false,
            Step::Refill { .. } => is_stalled,
            // A step that is done, but whose nodes never proved it, is stalled too.
            _ => {
                let is_spent = generation
                    .is_some_and(|g| g.progress.lease == lease.id && g.progress.takes_edits());
                is_spent
                    && lease.step != need.step
                    && (is_stalled || matches!(need.step, Step::Replacement(_)))
            }
        }
    }

    fn lease_wait(
        &mut self,
        name: &PoolName,
        pool: &Pool,
        need: &Need,
        queue: &Queue,
    ) -> Option<Reason> {
        let replacement = if let Step::Replacement(replacement) = need.step {
            Some(replacement)
        } else {
            None
        };
        let generation = pool.generations.values().next();
        let Some(generation) =
            generation.filter(|_| !replacement.is_some_and(|replacement| replacement.quiet))
        else {
            return self
                .plan
                .rollout
                .control_plane
                .is_some()
                .then_some(Reason::ControlPlane);
        };
        let holds_lease = self.plan.rollout.leases.contains_key(name);
        let is_cure = holds_lease || generation.progress.has_failed();

        if let Some(rollback) = self.plan.rollout.rollbacks.get(name) {
            return Some(Reason::RolledBack(rollback.cause.clone()));
        }
        if self.is_protected(pool, need) {
            return Some(Reason::Protected);
        }
        // A step in trouble is mended at any time. After one that is only unproven, a new one starts.
        let is_mending = holds_lease && generation.progress.is_in_trouble();
        let approval_wait = self.approval_wait(need.cause);
        let order_wait = self.input_order_wait(need.cause).filter(|_| !is_mending);
        if let Some(wait) = order_wait.or(approval_wait).or(self.takeover_wait()) {
            return Some(wait);
        }
        if let Some(wait) = queue.failure_wait.clone().filter(|_| !is_cure) {
            return Some(wait);
        }
        // The next image may be for a version that the control plane is still held back from.
        let is_early = generation.has_own_image
            && pool.desired.is_some()
            && (self.compared.control_plane_target())
                .is_some_and(|next| self.lagging(&next).is_empty());
        if !self.control_plane_is_at_rest() || !is_cure && (is_early || !queue.may_go(name)) {
            return Some(Reason::ControlPlane);
        }
        if let Some(wait) = self
            .removal_wait(name, generation)
            .filter(|_| pool.desired.is_none() && replacement.is_some())
        {
            return Some(wait);
        }
        if let Some(wait) = self.displacement_wait(name, pool, need) {
            return Some(wait);
        }
        if let Some(wait) = self.ordering_wait(name, pool, queue).filter(|_| !is_cure) {
            return Some(wait);
        }
        // An edit in this pass, or a provider that cannot read the pool, would muddle the step's outcome.
        let is_free = generation.progress.is_done()
            || generation.progress.is_in_trouble() && (is_cure || replacement.is_some());
        if !is_free
            || self
                .plan
                .pools
                .get(name)
                .is_some_and(|decision| !decision.actions.is_empty())
        {
            return Some(Reason::PoolBusy(name.clone()));
        }
        if holds_lease {
            return self.pause_or_window_wait().filter(|_| !is_mending);
        }
        // The pool that holds the slot may be waiting for a system pool to run.
        let is_rescue = !generation.progress.running
            && generation.progress.has_failed()
            && generation.traits.system
            && replacement.is_some_and(|_| pool.desired.is_some());
        self.pause_or_window_wait()
            .or_else(|| (!is_rescue && self.has_no_slot(pool)).then_some(Reason::Slot))
    }

    /// A step after which the pool takes no system pods waits for another that does.
    fn displacement_wait(&self, name: &PoolName, pool: &Pool, need: &Need) -> Option<Reason> {
        let (desired, (number, generation)) =
            (pool.desired.as_ref()?, pool.generations.first_key_value()?);
        let displaces = match need.step {
            Step::Update(_) => {
                generation.change.impact == Impact::Evicting || desired.size.max() == 0
            }
            // With a lease, it would hold the slot that the next host of system pods may need.
            Step::Replacement(_) => generation.progress.running && generation.traits.system,
            _ => false,
        };
        displaces.then(|| self.system_pods_wait(name, desired, *number))?
    }

    pub(super) fn is_protected(&self, pool: &Pool, need: &Need) -> bool {
        matches!(need.step, Step::Replacement(_))
            && pool.traits().is_some_and(|traits| traits.protect)
    }

    /// A step on the default pool is an operation on the cluster, and so runs alone.
    fn has_no_slot(&self, pool: &Pool) -> bool {
        let leases = self.plan.rollout.leases.iter();
        let disrupted: Vec<_> = leases
            .filter(|(_, lease)| {
                !matches!(
                    lease.step,
                    Step::Replacement(Replacement { quiet: true, .. })
                )
            })
            .collect();
        let default_pool_has_lease = disrupted.iter().any(|(name, _)| {
            self.compared
                .pools
                .get(name)
                .is_some_and(|pool| pool.is_default)
        });
        let slots = if pool.is_default || default_pool_has_lease {
            1
        } else {
            self.compared.limits.max_concurrent
        };
        disrupted.len() >= slots
    }
}
