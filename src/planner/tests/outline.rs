//! A plan in a line: its orders, what changes in the ledger, its tasks, and what status will say.

use super::*;
use crate::record::Turn;

impl Case {
    pub fn outline(&self) -> String {
        if self.only_refusals {
            let found = super::super::refusals(&self.world, &self.ledger).into_iter();
            let lines = found.map(|(pool, it)| {
                format!(
                    "{} {}",
                    pool.map_or("cluster", PoolName::as_str),
                    variant(&it)
                )
            });
            return lines.collect::<Vec<_>>().join("; ");
        }
        let plan = plan(&self.world, &self.ledger);
        let (old, new) = (&self.ledger, &plan.ledger);
        let mut lines = describe(
            "cluster",
            &plan.control_plane,
            [&old.control_plane, &new.control_plane].map(Option::as_ref),
        );
        for (name, decision) in &plan.pools {
            lines.extend(describe(
                name.as_str(),
                decision,
                [old.turns.get(name), new.turns.get(name)],
            ));
        }
        for (key, decision) in &plan.followers {
            lines.extend(describe(key, decision, [None, None]));
        }
        lines.extend(plan.tasks.iter().map(|task| match task.work {
            Work::Probe { nodes } | Work::Verify { nodes, .. } => {
                format!("{} {nodes} of {}", task.work.verb(), task.cloud_name)
            }
            _ => format!("{} {}", task.work.verb(), task.cloud_name),
        }));
        lines.extend(
            plan.awaiting
                .iter()
                .map(|it| format!("await {:?}", it.reason)),
        );
        lines.extend(new.foreign.iter().map(|name| format!("foreign {name}")));
        lines.join("; ")
    }
}

fn describe(subject: &str, decision: &Decision, [old, new]: [Option<&Turn>; 2]) -> Vec<String> {
    let mut words: Vec<_> = decision.orders.iter().map(order).collect();
    let exit = |turn: &Turn| {
        turn.exit
            .map(|it| (it.generation, it.drop, it.cordoned.is_some()))
    };
    match (old, new) {
        (Some(_), None) => words.push("ends".into()),
        (_, Some(new)) if old.is_none_or(|old| (old.id, &old.step) != (new.id, &new.step)) => {
            words.push(step(&new.step))
        }
        (Some(old), Some(new)) if exit(old) != exit(new) => {
            words.push(match exit(old).zip(exit(new)) {
                None => {
                    exit(new).map_or("stays".into(), |(number, ..)| format!("exit of {number}"))
                }
                Some(((_, false, _), (_, true, _))) => "may drop".into(),
                Some(((_, true, _), (_, false, _))) => "may not drop".into(),
                Some(_) => "cordons".into(),
            })
        }
        _ => {}
    }
    words.extend(
        decision
            .activity
            .iter()
            .map(|(phase, reason)| format!("{phase:?}/{}", reason.word())),
    );
    Vec::from_iter((!words.is_empty()).then(|| format!("{subject}: {}", words.join(", "))))
}

fn order(order: &Order) -> String {
    let action = match &order.action {
        Action::Draft {
            paused,
            version,
            floor,
        } => {
            let version = version
                .as_ref()
                .map(|it| format!(" at {it}"))
                .unwrap_or_default();
            let floor = if *floor > 0 {
                format!(" from {floor}")
            } else {
                String::new()
            };
            format!(
                "{}{version}{floor}",
                if *paused { "Hold" } else { "Create" }
            )
        }
        Action::Edit {
            settings,
            size: None,
        } => format!("Edit {settings:?}"),
        Action::Edit {
            settings,
            size: Some(size),
        } => format!("Edit {settings:?} {size}"),
        Action::Upgrade(version) => format!("Upgrade {version}"),
        Action::Stage(stage) => format!("{stage:?}"),
        other => variant(other),
    };
    format!("{action}({})", order.generation)
}

fn step(step: &Step) -> String {
    match step {
        Step::Upgrade(version) => format!("granted {version}"),
        Step::Update(_) => "granted roll".into(),
        Step::Refill { floor } => format!("granted refill {floor}"),
        Step::Swap(Swap {
            old,
            new: Some(new),
            floor,
            delete_first,
            ..
        }) => format!(
            "granted {old} to {new} from {floor}{}",
            if *delete_first { " deleting first" } else { "" }
        ),
        Step::Swap(Swap { old, quiet, .. }) => format!(
            "granted {}removal of {old}",
            if *quiet { "quiet " } else { "" }
        ),
    }
}

fn variant(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}")
        .chars()
        .take_while(char::is_ascii_alphabetic)
        .collect()
}
