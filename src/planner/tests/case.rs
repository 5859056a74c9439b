//! Builds what the planner is told. A subject is `cluster`, an add-on, `web`, or its successor `web.1`.

use jiff::Timestamp;

use super::super::input::Gates;
use super::*;
use crate::api::{Period, Version};
use crate::state::{Lease, Retirement, Serial, Traits};

const LEASE: Serial = Serial(5);

pub struct Case {
    pub input: Input<'static>,
    pub compared: Comparison,
    pub rollout: RolloutState,
    pub only_unsafe_edits: bool,
}

pub fn version(text: &str) -> Version {
    text.parse().unwrap()
}

pub fn upgrade(to: &str) -> Step {
    Step::Upgrade(version(to))
}

pub fn roll() -> Step {
    Step::Update(Digest::default())
}

pub fn failed() -> State {
    State::Failed {
        message: String::new(),
        token: Some(String::new()),
    }
}

pub fn excused() -> State {
    State::Failed {
        message: String::new(),
        token: None,
    }
}

pub fn stuck() -> State {
    State::Stuck(String::new())
}

pub fn minutes(count: u32) -> Option<Period> {
    format!("{count}m").parse().ok()
}

fn running() -> Progress {
    Progress {
        state: State::Done,
        running: true,
        version: Some(version("1.33.5")),
        ..Progress::default()
    }
}

fn floor(text: &str) -> Option<Floor> {
    Some(Floor {
        version: version(text),
        caused_by_input: false,
    })
}

fn split(subject: &str) -> (PoolName, Serial) {
    let (name, number) = subject.split_once('.').unwrap_or((subject, "0"));
    (name.into(), Serial(number.parse().unwrap()))
}

impl Case {
    /// At 1.33.5, with the system pool `sys` and the pool `web`, ten minutes after any retirement began.
    pub fn settled() -> Self {
        let input = Input {
            now: Timestamp::constant(600, 0),
            gates: Gates {
                refused: false,
                paused: false,
                schedule: Schedule::Open,
                soak: None,
                input: Digest::default(),
                approve_all: false,
                approve_input_changes: true,
                edit: Digest::default(),
                disruption: Box::new(Digest::default),
                tokens: Tokens {
                    salt: Digest::default(),
                    approved: &[],
                },
            },
            failures: Default::default(),
            overrides: None,
            rejected: None,
            nodes: None,
            outcome: &|_| Outcome::Pending(String::new()),
            namer: Box::new(|name, number| Some(format!("{name}{number}"))),
        };
        let compared = Comparison {
            limits: Limits {
                skew: 2,
                max_concurrent: 1,
                ready_means_healthy: true,
                created_at_control_plane: false,
                exact_versions: false,
                bounds_write_size: false,
                is_guest: false,
                sees_nodes: false,
                checks: None,
                retire_after: None,
            },
            control_plane: ControlPlane {
                progress: Some(running()),
                ..ControlPlane::default()
            },
            pools: Default::default(),
            addons: Vec::new(),
            dependents: Vec::new(),
            leftovers: Vec::new(),
            is_taking_over: false,
        };
        let rollout = RolloutState {
            counter: Serial(10),
            ..RolloutState::default()
        };
        let case = Self {
            input,
            compared,
            rollout,
            only_unsafe_edits: false,
        };
        case.pool("sys")
            .pool("web")
            .traits("sys", |it| it.system = true)
    }

    pub fn with(mut self, change: impl FnOnce(&mut Comparison)) -> Self {
        change(&mut self.compared);
        self
    }

    pub fn input(mut self, change: impl FnOnce(&mut Input<'static>)) -> Self {
        change(&mut self.input);
        self
    }

    pub fn plan(&self) -> Plan {
        plan(&self.input, &self.compared, &self.rollout)
    }

    pub fn rollout(mut self, change: impl FnOnce(&mut RolloutState)) -> Self {
        change(&mut self.rollout);
        self
    }

    pub fn unsafe_edits(self) -> Self {
        Self {
            only_unsafe_edits: true,
            ..self
        }
    }

    pub fn refused(self) -> Self {
        self.input(|it| it.gates.refused = true)
    }

    pub fn paused(self) -> Self {
        self.input(|it| it.gates.paused = true)
    }

    pub fn sees_nodes(self) -> Self {
        self.with(|it| it.limits.sees_nodes = true)
    }

    /// As on AKS and GKE.
    pub fn ready_proves_nothing(self) -> Self {
        self.with(|it| it.limits.ready_means_healthy = false)
    }

    pub fn slots(self, count: usize) -> Self {
        self.with(|it| it.limits.max_concurrent = count)
    }

    // What the claim says.

    pub fn asks(self, version: &str) -> Self {
        self.with(|it| it.control_plane.floor = floor(version))
    }

    /// A pool that is desired, and not there yet.
    pub fn add(self, name: &str) -> Self {
        let desired = PoolTarget {
            target: Digest::default(),
            size: Size::Fixed(3),
            pin: None,
            strategy: Strategy::InPlace,
            traits: Traits::default(),
            waits_for: None,
            is_watched: false,
            is_sized_by_input: false,
            nodes_like: [None; 3],
            hosts_system_pods: false,
        };
        self.entry(name, |pool| pool.desired = Some(desired))
    }

    pub fn remove(self, name: &str) -> Self {
        self.entry(name, |pool| pool.desired = None)
    }

    pub fn desired(self, name: &str, change: impl FnOnce(&mut PoolTarget)) -> Self {
        self.entry(name, |pool| change(pool.desired.as_mut().unwrap()))
    }

    pub fn pin(self, name: &str, version: &str) -> Self {
        self.desired(name, |it| it.pin = floor(version))
    }

    pub fn strategy(self, name: &str, strategy: Strategy) -> Self {
        self.desired(name, |it| it.strategy = strategy)
    }

    /// In the claim and in the records alike.
    pub fn traits(self, name: &str, change: impl Fn(&mut Traits)) -> Self {
        self.entry(name, |pool| {
            pool.desired
                .iter_mut()
                .for_each(|it| change(&mut it.traits));
            pool.generations
                .values_mut()
                .for_each(|it| change(&mut it.traits));
        })
    }

    pub fn after(self, name: &str, first: &str) -> Self {
        self.traits(name, |it| it.after.push(first.into()))
    }

    pub fn change(self, subject: &str, impact: Impact) -> Self {
        self.summary(subject, |it| {
            it.impact = it.impact.max(impact);
            it.harmless |= impact == Impact::Harmless;
        })
    }

    // What is observed.

    pub fn entry(self, name: &str, change: impl FnOnce(&mut Pool)) -> Self {
        self.with(|it| change(it.pools.entry(name.into()).or_default()))
    }

    pub fn pool(self, name: &str) -> Self {
        self.add(name).exists(name)
    }

    pub fn exists(mut self, subject: &str) -> Self {
        let (name, number) = split(subject);
        let cloud_name = format!("{name}{number}");
        self.rollout
            .pools
            .entry(name.clone())
            .or_default()
            .insert(number, cloud_name.clone());
        let generation = Generation {
            progress: running(),
            change: ChangeSummary::default(),
            cloud_name,
            traits: Traits::default(),
            stage: Stage::Serving,
            nodes_like: [None; 3],
            admits_system_pods: true,
            has_own_image: false,
            size: Size::Fixed(3),
            nodes: (3, 3),
        };
        self.entry(name.as_str(), |pool| {
            drop(pool.generations.insert(number, generation))
        })
    }

    /// `web` has been replaced before, and is now `web.3`.
    pub fn later_generation(self) -> Self {
        let without = self
            .missing("web")
            .rollout(|it| drop(it.pools.remove(&"web".into())));
        without.exists("web.3")
    }

    /// The rollout state still lists it.
    pub fn missing(self, subject: &str) -> Self {
        let (name, number) = split(subject);
        self.entry(name.as_str(), |pool| drop(pool.generations.remove(&number)))
    }

    /// A look-up has confirmed it.
    pub fn gone(self, subject: &str) -> Self {
        let (name, number) = split(subject);
        self.entry(name.as_str(), |pool| pool.gone = [number].into())
    }

    pub fn addon(self, key: &str) -> Self {
        let addon = Addon {
            key: key.into(),
            progress: Some(running()),
            change: ChangeSummary::default(),
            timing: Default::default(),
            is_listed_by_input: false,
            waits_for: None,
        };
        self.with(|it| it.addons.push(addon))
    }

    pub fn generation(self, subject: &str, change: impl FnOnce(&mut Generation)) -> Self {
        let (name, number) = split(subject);
        self.entry(name.as_str(), |pool| {
            change(pool.generations.get_mut(&number).unwrap())
        })
    }

    pub fn progress(mut self, subject: &str, change: impl FnOnce(&mut Progress)) -> Self {
        let mut addons = self.compared.addons.iter_mut();
        let progress = match addons.find(|it| it.key == subject) {
            Some(addon) => &mut addon.progress,
            None if subject == "cluster" => &mut self.compared.control_plane.progress,
            None => return self.generation(subject, |it| change(&mut it.progress)),
        };
        change(progress.as_mut().unwrap());
        self
    }

    pub fn summary(mut self, subject: &str, change: impl FnOnce(&mut ChangeSummary)) -> Self {
        match self.compared.addons.iter_mut().find(|it| it.key == subject) {
            Some(addon) => change(&mut addon.change),
            None if subject == "cluster" => change(&mut self.compared.control_plane.change),
            None => return self.generation(subject, |it| change(&mut it.change)),
        }
        self
    }

    pub fn is(self, subject: &str, state: State) -> Self {
        self.progress(subject, |it| {
            it.running = !matches!(state, State::Paused | State::Creating | State::Deleting);
            it.is_uncreated = state == State::Paused;
            it.state = state;
        })
    }

    /// Its creation failed, and left nothing.
    pub fn failed_creation(self, subject: &str) -> Self {
        self.broken(subject)
            .progress(subject, |it| it.is_uncreated = true)
    }

    pub fn broken(self, subject: &str) -> Self {
        self.is(subject, failed())
            .progress(subject, |it| it.running = false)
    }

    pub fn at(self, subject: &str, text: &str) -> Self {
        self.progress(subject, |it| it.version = Some(version(text)))
    }

    pub fn sending(self, subject: &str, text: &str) -> Self {
        self.progress(subject, |it| it.sending = Some(version(text)))
    }

    // What the rollout state says.

    pub fn lease(mut self, subject: &str, step: Step) -> Self {
        let lease = Lease {
            baseline: None,
            id: LEASE,
            step,
            retirement: None,
        };
        match subject {
            "cluster" => self.rollout.control_plane = Some(lease),
            _ => drop(self.rollout.leases.insert(subject.into(), lease)),
        }
        self
    }

    /// The record shows that the lease's step was sent.
    pub fn began(self, subject: &str, step: Step) -> Self {
        self.lease(subject, step)
            .progress(subject, |it| it.lease = LEASE)
    }

    pub fn replacement(self, name: &str, replacement: Replacement) -> Self {
        let replacement = Replacement {
            new: Some(Serial(1)),
            ..replacement
        };
        self.change(name, Impact::Replacing)
            .exists(&format!("{name}.1"))
            .lease(name, Step::Replacement(replacement))
    }

    /// A replacement whose successor is done.
    pub fn replacing(self, name: &str) -> Self {
        self.replacement(name, Replacement::default())
    }

    pub fn deleting_first(self, name: &str) -> Self {
        let replacement = Replacement {
            delete_first: true,
            ..Replacement::default()
        };
        self.strategy(name, Strategy::DeleteFirst)
            .replacement(name, replacement)
    }

    pub fn reverted(self, name: &str) -> Self {
        self.summary(name, |it| *it = ChangeSummary::default())
            .change(&format!("{name}.1"), Impact::Replacing)
    }

    pub fn removing(self, name: &str) -> Self {
        self.remove(name)
            .lease(name, Step::Replacement(Replacement::default()))
    }

    pub fn added(self, name: &str) -> Self {
        self.pool(name)
            .rollout(|it| it.added_pools = [name.into()].into())
    }

    pub fn leaving(mut self, subject: &str, stage: Stage) -> Self {
        let (name, generation) = split(subject);
        let retirement = Retirement {
            id: Serial(6),
            generation,
            since: Timestamp::UNIX_EPOCH,
            cordoned: None,
            drop: false,
        };
        self.rollout.leases.get_mut(&name).unwrap().retirement = Some(retirement);
        self.generation(subject, |it| it.stage = stage)
    }

    pub fn may_drop(self) -> Self {
        self.retirement(|it| it.drop = true)
    }

    pub fn cordoned(self) -> Self {
        self.retirement(|it| it.cordoned = Some(it.since))
    }

    fn retirement(mut self, change: impl Fn(&mut Retirement)) -> Self {
        self.rollout
            .leases
            .values_mut()
            .flat_map(|it| &mut it.retirement)
            .for_each(change);
        self
    }
}
