//! Dependent resources other than add-ons: made when something needs them, and deleted once nothing can.

use super::{Action, Decision, Planner, Reason, Scope};
use crate::api::Phase;
use crate::cloud::Impact;
use crate::diff::Dependent;
use crate::observe::State;
use crate::state::{ACCESS_PREFIX, Serial};

impl Planner<'_> {
    pub(super) fn advance_dependents(&mut self) {
        let compared = self.compared;
        let cluster_runs = (compared.control_plane.progress.as_ref()).is_some_and(|it| it.running);
        for dependent in &compared.dependents {
            if !self.is_called_for(dependent) {
                continue;
            }
            let wait = (dependent.waits_for_cluster && !cluster_runs)
                .then_some(Reason::ControlPlane)
                .or(dependent.waits_for.clone().map(Reason::Dependency));
            let mut decision = Decision::default();
            if let Some(action) = action(dependent, wait.is_some()) {
                decision.act(Serial::FIRST, action);
            }
            decision.activity = activity(dependent, wait);
            self.plan.dependents.insert(dependent.key.clone(), decision);
        }
        // A pool that has been left out may need one until it is gone, which is when its lease ends, and
        // the cluster until it has its new settings. Taking someone's access away waits for neither.
        let rollout = &self.plan.rollout;
        let is_at_rest = rollout.leases.is_empty()
            && rollout.control_plane.is_none()
            && compared.control_plane.change.impact == Impact::Harmless;
        for leftover in
            (compared.leftovers.iter()).filter(|it| is_at_rest || it.key.starts_with(ACCESS_PREFIX))
        {
            let mut decision = Decision::default();
            // It regains the Delete policy first, or it would be orphaned.
            let action = if leftover.is_deletable {
                Action::Delete
            } else {
                Action::AllowDeletion
            };
            decision.act(Serial::FIRST, action);
            self.plan.dependents.insert(leftover.key.clone(), decision);
        }
    }

    fn is_called_for(&self, dependent: &Dependent) -> bool {
        let Some(pool) = dependent
            .for_next
            .as_ref()
            .filter(|_| dependent.progress.is_none())
        else {
            return true;
        };
        let mut planned = self
            .plan
            .pools
            .get(pool)
            .into_iter()
            .flat_map(|it| &it.actions);
        let mut generations = self
            .compared
            .pools
            .get(pool)
            .into_iter()
            .flat_map(|it| it.generations.values());
        planned.any(|it| matches!(it.action, Action::Create { .. }))
            || generations.any(|it| it.progress.is_uncreated)
    }
}

fn action(dependent: &Dependent, is_early: bool) -> Option<Action> {
    let progress = dependent.progress.as_ref();
    // One that was looked for in vain stays watched while it waits.
    let is_watched = progress.is_some_and(|it| it.state == State::Observed);
    let Some(created) = progress.filter(|it| !it.is_uncreated && !is_watched) else {
        let is_held = progress.is_none_or(|it| it.state == State::Paused);
        return (!is_watched || !is_early).then_some(Action::Create {
            paused: is_held && is_early,
            version: None,
            floor: 0,
        });
    };
    let is_due = dependent.has_harmless_change && (created.takes_edits() || created.running);
    is_due.then_some(Action::Edit {
        settings: Scope::Harmless,
        size: None,
    })
}

/// Its failure halts no rollout, so it is only a wait.
fn activity(dependent: &Dependent, wait: Option<Reason>) -> Option<(Phase, Reason)> {
    Some(
        match (dependent.progress.as_ref().map(|it| &it.state), wait) {
            (Some(State::Done), _) => return None,
            (Some(State::Failed { message, .. } | State::Stuck(message)), _) => {
                (Phase::Waiting, Reason::Provider(message.clone()))
            }
            (_, Some(wait)) => (Phase::Waiting, wait),
            (Some(State::Updating), _) => (Phase::Updating, Reason::Updating),
            _ => (Phase::Creating, Reason::Creating),
        },
    )
}
