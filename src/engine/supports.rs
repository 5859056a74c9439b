//! Supporting resources: made when something needs them, and dropped once nothing can.

use std::collections::{BTreeMap, BTreeSet};

use super::apply::{Applier, Target};
use super::change::Difference;
use super::observed::Seen;
use super::wishes::SupportWish;
use crate::cloud::Timing;
use crate::planner::{Action, Class, Order, Plan, Reach, State};
use crate::record::Serial;

/// `needed` is by the observed records: Crossplane deletes first, and a write that ends a need may then fail.
pub fn carry_out<'a>(
    applier: &mut Applier<'a, '_>,
    mut observed: BTreeMap<&'a str, Seen<'a>>,
    needed: &BTreeSet<String>,
    plan: &Plan,
    cluster_runs: bool,
) {
    for support in applier
        .wishes
        .into_iter()
        .flat_map(|wishes| &wishes.supports)
    {
        let (key, seen) = (support.key.as_str(), observed.remove(support.key.as_str()));
        let own = own_action(support, seen.as_ref(), cluster_runs).map(|action| Order {
            generation: Serial::FIRST,
            action,
            turn: None,
        });
        let order = match plan.followers.get(key) {
            Some(decision) => decision.order_for(Serial::FIRST),
            None => own.as_ref(),
        };
        let target = Target {
            key,
            subject: key,
            wish: Some(&support.wish),
            predecessor: None,
        };
        let sent = applier.apply(&target, seen, order, support.cloud_name.clone());
        applier
            .outgoing
            .resources
            .extend(sent.map(|sent| (key.to_owned(), sent)));
    }

    for (key, seen) in observed {
        // A pool that has been dropped may need it until it is gone, which is when its turn ends.
        let may_be_needed = applier.wishes.is_none()
            || applier.job.cloud.rules().lasting_keys.contains(&key)
            || !plan.ledger.turns.is_empty()
            || needed.contains(key)
            || applier
                .outgoing
                .resources
                .values()
                .any(|sent| sent.record.needs.iter().any(|need| need == key));
        let drop = Order {
            generation: Serial::FIRST,
            action: Action::Drop,
            turn: None,
        };
        let is_deletable = !seen.record.undeletable && !seen.record.stopped;
        let order = (!may_be_needed && is_deletable).then_some(&drop);
        let target = Target {
            key,
            subject: key,
            wish: None,
            predecessor: None,
        };
        if let Some(mut sent) = applier.apply(&target, Some(seen), order, None) {
            // It regains the Delete policy first, or it would be orphaned.
            sent.record.undeletable &= may_be_needed;
            applier.outgoing.resources.insert(key.to_owned(), sent);
        }
    }
}

/// For those that the planner does not order.
fn own_action(support: &SupportWish, seen: Option<&Seen>, cluster_runs: bool) -> Option<Action> {
    let Some(seen) = seen.filter(|seen| !seen.unit.blank) else {
        let is_held = seen.is_none_or(|seen| seen.unit.state == State::Paused);
        let paused = is_held && matches!(support.timing, Timing::After) && !cluster_runs;
        return Some(Action::Draft {
            paused,
            version: None,
            floor: 0,
        });
    };
    let differs = Difference::between(seen, &support.wish)
        .leaves
        .iter()
        .any(|leaf| leaf.class == Class::Harmless);
    (differs && (seen.unit.takes_edits() || seen.unit.running)).then_some(Action::Edit {
        settings: Reach::Harmless,
        size: None,
    })
}
