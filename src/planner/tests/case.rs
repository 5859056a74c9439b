//! Builds what the planner is told. A subject is `cluster`, a follower, `web`, or its successor `web.1`.

use jiff::Timestamp;

use super::*;
use crate::api::{Period, Version};
use crate::record::{Exit, Serial, Traits, Turn};

const TURN: Serial = Serial(5);

pub struct Case {
    pub world: World<'static>,
    pub ledger: Ledger,
    pub only_refusals: bool,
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

fn running() -> Unit {
    Unit {
        state: State::Done,
        running: true,
        version: Some(version("1.33.5")),
        ..Unit::default()
    }
}

fn floor(text: &str) -> Option<Floor> {
    Some(Floor {
        version: version(text),
        foreign: false,
    })
}

fn split(subject: &str) -> (PoolName, Serial) {
    let (name, number) = subject.split_once('.').unwrap_or((subject, "0"));
    (name.into(), Serial(number.parse().unwrap()))
}

impl Case {
    /// At 1.33.5, with the system pool `sys` and the pool `web`, ten minutes after any exit began.
    pub fn settled() -> Self {
        let world = World {
            now: Timestamp::constant(600, 0),
            limits: Limits {
                skew: 2,
                max_concurrent: 1,
                ready_means_healthy: true,
                born_at_control_plane: false,
                exact_versions: false,
                needs_system_pool: true,
                sees_nodes: false,
                retire_after: None,
            },
            gates: Gates {
                refused: false,
                paused: false,
                schedule: Schedule::Open,
                approve_all: false,
                approve_foreign: true,
                edit: Digest::default(),
                tokens: Tokens {
                    salt: Digest::default(),
                    approved: &[],
                },
            },
            control_plane: ControlPlane {
                unit: Some(running()),
                ..ControlPlane::default()
            },
            pools: Default::default(),
            followers: Vec::new(),
            outcome: &|_| Outcome::Pending(String::new()),
            namer: &|name, number| Some(format!("{name}{number}")),
        };
        let ledger = Ledger {
            counter: Serial(10),
            ..Ledger::default()
        };
        let case = Self {
            world,
            ledger,
            only_refusals: false,
        };
        case.pool("sys")
            .pool("web")
            .traits("sys", |it| it.system = true)
    }

    pub fn with(mut self, change: impl FnOnce(&mut World<'static>)) -> Self {
        change(&mut self.world);
        self
    }

    pub fn ledger(mut self, change: impl FnOnce(&mut Ledger)) -> Self {
        change(&mut self.ledger);
        self
    }

    pub fn refusals(self) -> Self {
        Self {
            only_refusals: true,
            ..self
        }
    }

    pub fn refused(self) -> Self {
        self.with(|it| it.gates.refused = true)
    }

    pub fn paused(self) -> Self {
        self.with(|it| it.gates.paused = true)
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

    /// A pool that is wanted, and not there yet.
    pub fn add(self, name: &str) -> Self {
        let wanted = Wanted {
            target: Digest::default(),
            size: Size::Fixed(3),
            pin: None,
            strategy: Strategy::InPlace,
            traits: Traits::default(),
            lacks: None,
        };
        self.entry(name, |pool| pool.wanted = Some(wanted))
    }

    pub fn remove(self, name: &str) -> Self {
        self.entry(name, |pool| pool.wanted = None)
    }

    pub fn wanted(self, name: &str, change: impl FnOnce(&mut Wanted)) -> Self {
        self.entry(name, |pool| change(pool.wanted.as_mut().unwrap()))
    }

    pub fn pin(self, name: &str, version: &str) -> Self {
        self.wanted(name, |it| it.pin = floor(version))
    }

    pub fn strategy(self, name: &str, strategy: Strategy) -> Self {
        self.wanted(name, |it| it.strategy = strategy)
    }

    /// In the claim and in the records alike.
    pub fn traits(self, name: &str, change: impl Fn(&mut Traits)) -> Self {
        self.entry(name, |pool| {
            pool.wanted.iter_mut().for_each(|it| change(&mut it.traits));
            pool.generations
                .values_mut()
                .for_each(|it| change(&mut it.traits));
        })
    }

    pub fn after(self, name: &str, first: &str) -> Self {
        self.traits(name, |it| it.after.push(first.into()))
    }

    pub fn change(self, subject: &str, class: Class) -> Self {
        self.unit(subject, |it| {
            it.change.class = it.change.class.max(class);
            it.change.harmless |= class == Class::Harmless;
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
        self.ledger
            .pools
            .entry(name.clone())
            .or_default()
            .insert(number, cloud_name.clone());
        let generation = Generation {
            unit: running(),
            cloud_name,
            traits: Traits::default(),
            stage: Stage::Serving,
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
            .ledger(|it| drop(it.pools.remove(&"web".into())));
        without.exists("web.3")
    }

    /// The ledger still lists it.
    pub fn missing(self, subject: &str) -> Self {
        let (name, number) = split(subject);
        self.entry(name.as_str(), |pool| drop(pool.generations.remove(&number)))
    }

    /// A look-up has confirmed it.
    pub fn gone(self, subject: &str) -> Self {
        let (name, number) = split(subject);
        self.entry(name.as_str(), |pool| pool.gone = [number].into())
    }

    pub fn follower(self, key: &str) -> Self {
        let follower = Follower {
            key: key.into(),
            unit: Some(running()),
            needs_nodes_at: None,
        };
        self.with(|it| it.followers.push(follower))
    }

    pub fn generation(self, subject: &str, change: impl FnOnce(&mut Generation)) -> Self {
        let (name, number) = split(subject);
        self.entry(name.as_str(), |pool| {
            change(pool.generations.get_mut(&number).unwrap())
        })
    }

    pub fn unit(mut self, subject: &str, change: impl FnOnce(&mut Unit)) -> Self {
        let mut followers = self.world.followers.iter_mut();
        let unit = match followers.find(|it| it.key == subject) {
            Some(follower) => &mut follower.unit,
            None if subject == "cluster" => &mut self.world.control_plane.unit,
            None => return self.generation(subject, |it| change(&mut it.unit)),
        };
        change(unit.as_mut().unwrap());
        self
    }

    pub fn is(self, subject: &str, state: State) -> Self {
        self.unit(subject, |it| {
            it.running = !matches!(state, State::Paused | State::Creating | State::Deleting);
            it.blank = state == State::Paused;
            it.state = state;
        })
    }

    /// Its creation failed, and left nothing.
    pub fn stillborn(self, subject: &str) -> Self {
        self.broken(subject).unit(subject, |it| it.blank = true)
    }

    pub fn broken(self, subject: &str) -> Self {
        self.is(subject, failed())
            .unit(subject, |it| it.running = false)
    }

    pub fn at(self, subject: &str, text: &str) -> Self {
        self.unit(subject, |it| it.version = Some(version(text)))
    }

    pub fn sending(self, subject: &str, text: &str) -> Self {
        self.unit(subject, |it| it.sending = Some(version(text)))
    }

    // What the ledger says.

    pub fn turn(mut self, subject: &str, step: Step) -> Self {
        let turn = Turn {
            id: TURN,
            step,
            exit: None,
        };
        match subject {
            "cluster" => self.ledger.control_plane = Some(turn),
            _ => drop(self.ledger.turns.insert(subject.into(), turn)),
        }
        self
    }

    /// The record shows that the turn's step was sent.
    pub fn began(self, subject: &str, step: Step) -> Self {
        self.turn(subject, step).unit(subject, |it| it.turn = TURN)
    }

    pub fn swap(self, name: &str, swap: Swap) -> Self {
        let swap = Swap {
            new: Some(Serial(1)),
            ..swap
        };
        self.change(name, Class::Replacing)
            .exists(&format!("{name}.1"))
            .turn(name, Step::Swap(swap))
    }

    /// A replacement whose successor is done.
    pub fn replacing(self, name: &str) -> Self {
        self.swap(name, Swap::default())
    }

    pub fn deleting_first(self, name: &str) -> Self {
        let swap = Swap {
            delete_first: true,
            ..Swap::default()
        };
        self.strategy(name, Strategy::DeleteFirst).swap(name, swap)
    }

    pub fn reverted(self, name: &str) -> Self {
        self.unit(name, |it| it.change = Change::default())
            .change(&format!("{name}.1"), Class::Replacing)
    }

    pub fn removing(self, name: &str) -> Self {
        self.remove(name).turn(name, Step::Swap(Swap::default()))
    }

    pub fn arriving(self, name: &str) -> Self {
        self.pool(name)
            .ledger(|it| it.arrivals = [name.into()].into())
    }

    pub fn leaving(mut self, subject: &str, stage: Stage) -> Self {
        let (name, generation) = split(subject);
        let exit = Exit {
            id: Serial(6),
            generation,
            since: Timestamp::UNIX_EPOCH,
            cordoned: None,
            drop: false,
        };
        self.ledger.turns.get_mut(&name).unwrap().exit = Some(exit);
        self.generation(subject, |it| it.stage = stage)
    }

    pub fn may_drop(self) -> Self {
        self.exit(|it| it.drop = true)
    }

    pub fn cordoned(self) -> Self {
        self.exit(|it| it.cordoned = Some(it.since))
    }

    fn exit(mut self, change: impl Fn(&mut Exit)) -> Self {
        self.ledger
            .turns
            .values_mut()
            .flat_map(|it| &mut it.exit)
            .for_each(change);
        self
    }
}
