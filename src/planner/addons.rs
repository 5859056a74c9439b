//! Resources that follow the cluster through an upgrade: one at a time, in order, after the pools.
//! One that has a version for each minor also takes its steps between the control plane's.

use super::gates::Cause;
use super::serve::report;
use super::{Action, Decision, Planner, Reason, Scope};
use crate::api::Phase;
use crate::cloud::Impact;
use crate::diff::{Addon, Pool};
use crate::observe::{Progress, State};
use crate::state::Serial;

impl Planner<'_> {
    pub(super) fn advance_addons(&mut self) {
        let mut unfinished = None;
        for addon in &self.compared.addons {
            let decision = self.advance(addon, unfinished);
            // One that waits for the whole upgrade must not hold back another that the upgrade waits for.
            if !matches!(decision.activity, None | Some((_, Reason::ControlPlane)))
                && addon
                    .progress
                    .as_ref()
                    .is_some_and(|progress| progress.running)
            {
                unfinished = unfinished.or(Some(addon));
            }
            self.plan.addons.insert(addon.key.clone(), decision);
        }
    }

    fn advance(&mut self, addon: &Addon, unfinished: Option<&Addon>) -> Decision {
        let mut decision = Decision::default();
        if let Some(progress) = &addon.progress {
            report(progress, &mut decision);
        }
        let (action, wait) = match addon
            .progress
            .as_ref()
            .filter(|progress| !progress.is_uncreated && progress.state != State::Observed)
        {
            None => {
                // One that was looked for in vain stays watched while it waits.
                let state = addon.progress.as_ref().map(|progress| &progress.state);
                let is_held = matches!(state, None | Some(State::Paused));
                let is_unsent = is_held || state == Some(&State::Observed);
                let wait = self
                    .creation_wait_of(addon)
                    .or_else(|| self.node_version_wait(addon))
                    .or_else(|| is_unsent.then(|| self.takeover_of_addon_wait(addon))?);
                let action = Action::Create {
                    paused: wait.is_some(),
                    version: None,
                    floor: 0,
                };
                ((is_held || wait.is_none()).then_some(action), wait)
            }
            Some(progress) if !progress.takes_edits() => return decision,
            Some(progress) if addon.change.impact > Impact::Harmless => {
                let wait = self.addon_wait(addon, progress, unfinished);
                (
                    wait.is_none().then_some(Action::Edit {
                        settings: Scope::All,
                        size: None,
                    }),
                    wait,
                )
            }
            Some(_) if addon.change.harmless => (
                Some(Action::Edit {
                    settings: Scope::Harmless,
                    size: None,
                }),
                None,
            ),
            Some(_) => return decision,
        };
        match (wait, &action) {
            (Some(wait), _) => decision.say(Phase::Waiting, wait),
            (None, Some(Action::Create { .. })) => decision.say(Phase::Creating, Reason::Creating),
            (None, _) => decision.say(Phase::Updating, Reason::Updating),
        }
        if let Some(action) = action {
            decision.act(Serial::FIRST, action);
        }
        decision
    }

    /// Why a disruptive edit may not start. One that cures the add-on's own failure does not queue.
    fn addon_wait(
        &mut self,
        addon: &Addon,
        progress: &Progress,
        unfinished: Option<&Addon>,
    ) -> Option<Reason> {
        let cause = Cause::input_if(addon.change.caused_by_input);
        let wait = self
            .failure_wait()
            .or_else(|| self.input_order_wait(cause))
            .or_else(|| self.upgrade_wait(addon))
            .or_else(|| unfinished.map(|earlier| Reason::Dependency(earlier.key.clone())))
            .or_else(|| addon.waits_for.clone().map(Reason::Dependency))
            .or_else(|| self.pause_or_window_wait())
            .filter(|_| !progress.has_failed())
            .or_else(|| self.node_version_wait(addon));
        self.approval_wait(cause).or(wait)
    }

    fn creation_wait_of(&self, addon: &Addon) -> Option<Reason> {
        let mut generations = self
            .compared
            .pools
            .values()
            .flat_map(|pool| pool.generations.values());
        if !self.control_plane_takes_pools() {
            return Some(Reason::ControlPlane);
        }
        (!addon.timing.precedes_nodes
            && !generations
                .any(|generation| generation.progress.running && !generation.traits.windows))
        .then_some(Reason::LinuxPool)
    }

    fn takeover_of_addon_wait(&mut self, addon: &Addon) -> Option<Reason> {
        if !addon.timing.takes_over || !self.compared.pools.values().any(Pool::is_up) {
            return None;
        }
        let cause = Cause::input_if(addon.is_listed_by_input);
        let approval_wait = self.approval_wait(cause);
        approval_wait
            .or_else(|| self.input_order_wait(cause))
            .or_else(|| self.pause_or_window_wait())
    }

    fn node_version_wait(&self, addon: &Addon) -> Option<Reason> {
        let needed = addon.timing.needs_nodes_at.as_ref()?;
        let (name, _) = self.compared.pools.iter().find(|(_, pool)| {
            pool.generations.values().any(|g| {
                g.progress
                    .version
                    .as_ref()
                    .is_some_and(|version| !version.satisfies(needed))
            })
        })?;
        Some(Reason::NodeVersion(name.clone(), needed.clone()))
    }

    fn upgrade_wait(&self, addon: &Addon) -> Option<Reason> {
        let has_further_to_go = self.control_plane_need().is_some();
        if has_further_to_go && !addon.timing.keeps_up || !self.control_plane_is_at_rest() {
            return Some(Reason::ControlPlane);
        } else if has_further_to_go {
            return self.busy_pool();
        }
        let waiting = self
            .compared
            .pools
            .iter()
            .find(|(name, pool)| self.need(name, pool).is_some());
        self.busy_pool()
            .or(waiting.map(|(name, _)| Reason::PoolBusy(name.clone())))
    }

    /// One that has yet to reach its version for the running minor.
    pub(super) fn lagging_addon(&self) -> Option<Reason> {
        let lags = |addon: &&Addon| {
            addon.timing.keeps_up
                && (addon.change.impact > Impact::Harmless
                    || addon.progress.as_ref().is_some_and(Progress::halts_rollout))
        };
        let addon = self.compared.addons.iter().find(lags)?;
        Some(Reason::Dependency(addon.key.clone()))
    }

    /// One that a cluster's first nodes wait for.
    pub(super) fn first_nodes_wait(&self) -> Option<Reason> {
        let is_up = |it: &Progress| it.running && !it.halts_rollout();
        let addon = (self.compared.addons.iter())
            .find(|it| it.timing.precedes_nodes && !it.progress.as_ref().is_some_and(is_up))?;
        let has_nodes = self.compared.pools.values().any(Pool::is_up);
        (!has_nodes).then(|| Reason::Dependency(addon.key.clone()))
    }

    pub(super) fn busy_addon(&self) -> Option<Reason> {
        let is_busy = |addon: &&Addon| {
            addon
                .progress
                .as_ref()
                .is_some_and(|progress| progress.state == State::Updating)
        };
        self.compared
            .addons
            .iter()
            .find(is_busy)
            .map(|addon| Reason::Dependency(addon.key.clone()))
    }
}
