//! Named scenarios, to be read as a specification. The judge watches each of them too.
//!
//! Steps are the cloud's operations in the order they began. `web#2` is the second pool that has
//! stood for `web`. Every cluster starts at 1.31 with the System pool `sys`.

mod addons;
mod adopted_eks;
mod adoption;
mod approvals;
mod autoscaling;
mod capacity;
mod checks;
mod cloud_limits;
mod creation;
mod failures;
mod fleet;
mod gates;
mod health;
mod images;
mod judge;
mod locks;
mod losses;
mod outgrown;
mod overrides;
mod ownership;
mod pipeline;
mod policy;
mod providers;
mod publish;
mod refusals;
mod releases;
mod removal;
mod replacement;
mod retries;
mod spelling;
mod spot_only;
mod templates;
mod tenants;
mod upgrades;
mod validation;
mod workload;

use function_kubernetes_cluster::run_function;
use jiff::SignedDuration;
use serde_json::{Value, json};
use simulator::claim::{Claim, Vendor, patch};
use simulator::composite::{Composite, Flavour};
use simulator::model::json::Json;
use simulator::model::{Change, Course, Fate, Pool};
use simulator::world::World;

/// A world, and the claim in it that the scenario is talking about.
struct Story {
    world: World,
    owner: usize,
}

fn fixed(name: &str) -> Value {
    json!({"name": name, "count": 6})
}

fn autoscaled(name: &str, min: u32, max: u32) -> Value {
    json!({"name": name, "autoscaling": {"min": min, "max": max}})
}

fn with(mut value: Value, change: Value) -> Value {
    patch(&mut value, &change);
    value
}

impl Story {
    /// A world with no claim in it yet.
    fn empty() -> Self {
        Self {
            world: World::new(run_function, true),
            owner: 0,
        }
    }

    /// A claim that has just been applied.
    fn new(vendor: Vendor, pools: impl IntoIterator<Item = Value>) -> Self {
        println!("== {vendor:?}");
        let mut story = Self::empty();
        story.apply(vendor, Flavour::Namespaced, "team-a/shop", pools);
        story
    }

    fn settled(vendor: Vendor, pools: impl IntoIterator<Item = Value>) -> Self {
        let mut story = Self::new(vendor, pools);
        story.settle();
        story
    }

    /// Applies one more claim, and turns to it.
    fn apply(
        &mut self,
        vendor: Vendor,
        flavour: Flavour,
        owner: &str,
        pools: impl IntoIterator<Item = Value>,
    ) {
        let (namespace, name) = owner.split_once('/').unwrap();
        let claim = Claim {
            spec: vendor.spec(pools.into_iter().collect()),
            input: vendor.input(),
        };
        self.owner = self.world.composites.len();
        self.world
            .composites
            .push(Composite::new(vendor, flavour, namespace, name, claim));
    }

    fn composite(&self) -> &Composite {
        &self.world.composites[self.owner]
    }

    fn change(&mut self, change: impl FnOnce(&mut Claim)) -> &mut Self {
        self.world.edit(self.owner, change);
        if self.composite().refs.is_empty() {
            let composite = &mut self.world.composites[self.owner];
            composite.memory = simulator::judge::Memory::new(&composite.claim);
        }
        self
    }

    fn edit(&mut self, change: Value) -> &mut Self {
        self.change(|claim| patch(&mut claim.spec, &change))
    }

    fn edit_pool(&mut self, name: &str, change: Value) -> &mut Self {
        self.change(|claim| patch(claim.pool(name).unwrap(), &change))
    }

    fn edit_input(&mut self, change: Value) -> &mut Self {
        self.change(|claim| patch(&mut claim.input, &change))
    }

    fn allow_all(&mut self) -> &mut Self {
        self.edit_input(json!({"policy": {"allow": ["*"]}}))
    }

    fn add(&mut self, pool: Value) -> &mut Self {
        self.change(|claim| claim.pools().push(with(json!({"size": "small"}), pool)))
    }

    fn remove(&mut self, name: &str) -> &mut Self {
        self.change(|claim| claim.pools().retain(|pool| pool["name"] != name))
    }

    /// Changes a field that no cloud can change in place.
    fn replace(&mut self, name: &str) -> &mut Self {
        self.edit_pool(name, json!({"maxPods": 64}))
    }

    /// Releases the one wait that has this reason.
    fn approve(&mut self, reason: &str) -> &mut Self {
        let mut waits = self.world.awaiting(self.owner);
        waits.retain(|wait| wait["reason"] == reason);
        assert_eq!(
            waits.len(),
            1,
            "waits for {reason}: {}",
            self.status()["rollout"]
        );
        self.world.approve(self.owner, &waits[0]);
        self
    }

    fn autoscale(&mut self, name: &str, nodes: u64) -> &mut Self {
        self.world.autoscale(self.owner, name, nodes);
        self.world.poll();
        self
    }

    /// From now on, the operations that match end this way. Others succeed in a minute.
    fn doom(
        &mut self,
        matches: impl Fn(&Change) -> bool + Send + 'static,
        ticks: u32,
        fate: Fate,
    ) -> &mut Self {
        self.world.provider.cloud.course = Box::new(move |change| match matches(change) {
            true => Course {
                ticks,
                fate: fate.clone(),
            },
            false => Course::succeeds_in(1),
        });
        self
    }

    fn recover(&mut self) -> &mut Self {
        self.doom(|_| false, 1, Fate::Succeeds)
    }

    /// The steps since the last look, with a retried one shown once.
    fn steps(&mut self) -> Vec<String> {
        let mut steps = std::mem::take(&mut self.world.journal);
        steps.dedup();
        steps
    }

    fn wait(&mut self, minutes: u32) -> Vec<String> {
        (0..minutes).for_each(|_| self.world.tick());
        self.steps()
    }

    fn run_until(&mut self, step: &str) -> Vec<String> {
        for _ in 0..100 {
            if self.world.journal.iter().any(|entry| entry == step) {
                return self.steps();
            }
            self.world.tick();
        }
        panic!("{step:?} never began: {:?}", self.steps());
    }

    /// Runs until nothing more happens, or for long enough to see that something never ends.
    fn run(&mut self) -> Vec<String> {
        for _ in 0..80 {
            self.world.tick();
            if self.world.is_idle() {
                break;
            }
        }
        self.steps()
    }

    /// Runs with nobody's help, and checks that the cloud then is exactly the claim.
    fn settle(&mut self) -> Vec<String> {
        let mut steps = self.run();
        // What the first poll sets off, other resources see only at the second.
        for _ in 0..2 {
            self.world.poll();
            steps.extend(self.run());
        }
        let is_complete = self.composite().response.holds("RolloutComplete");
        assert!(
            is_complete,
            "after {steps:?}: {} {}",
            self.status()["rollout"],
            self.faults()
        );
        self.world.judge_settled(self.owner);
        steps
    }

    /// The same, vouching for every successor.
    fn see_through(&mut self) -> Vec<String> {
        let mut steps = self.run();
        while let Some(wait) = self.world.awaiting(self.owner).first() {
            assert_eq!(wait["reason"], "Retire", "{wait}");
            assert!(
                !self
                    .composite()
                    .claim
                    .spec
                    .list("rollout.approved")
                    .contains(&wait["token"]),
                "approving {wait} released nothing"
            );
            self.world.approve(self.owner, wait);
            steps.extend(self.run());
        }
        steps.extend(self.settle());
        steps
    }

    /// Sleeps until Crossplane's timer fires, as it does when no event wakes it.
    fn sleep(&mut self) {
        self.world.now = self.composite().wakes_at - SignedDuration::from_mins(1);
        self.world.tick();
    }

    fn status(&self) -> &Value {
        &self.composite().status
    }

    fn entry(&self, name: &str) -> &Value {
        let mut pools = self.status().list("nodePools").iter();
        pools
            .find(|pool| pool["name"] == name)
            .unwrap_or(&Value::Null)
    }

    fn phase(&self, name: &str) -> &str {
        self.entry(name).text("phase")
    }

    /// `running`, `waiting` or `awaiting`, each entry as `subject: reason`.
    fn rollout(&self, list: &str) -> Vec<String> {
        let entries = self.status()["rollout"].list(list).iter();
        entries
            .map(|entry| format!("{}: {}", entry.text("subject"), entry.text("reason")))
            .collect()
    }

    #[track_caller]
    fn assert_says(&self, text: &str) {
        let rollout = self.status()["rollout"].to_string();
        assert!(rollout.contains(text), "{text:?} is not in {rollout}");
    }

    fn faults(&self) -> &str {
        let response = &self.composite().response;
        let refusal = response
            .condition("SpecValid")
            .filter(|_| !response.holds("SpecValid"));
        refusal.map_or("", |condition| condition.message())
    }

    /// Nothing happens in the cloud, and the refusal holds all these words.
    #[track_caller]
    fn assert_refused(&mut self, words: &[&str]) {
        assert_eq!(self.run(), NOTHING);
        let faults = self.faults();
        assert!(
            words.iter().all(|word| faults.contains(word)),
            "{words:?} are not all in {faults:?}"
        );
    }

    /// The newest generation of a pool, as the cloud has it.
    fn pool(&self, name: &str) -> Pool {
        let pools = self.world.pools(self.owner);
        pools
            .into_iter()
            .rfind(|live| live.name == name)
            .unwrap()
            .pool
    }

    fn resource(&self, key: &str) -> &Value {
        self.world.store.objects[&self.composite().refs[key]].value()
    }
}

const NOTHING: [&str; 0] = [];

#[track_caller]
fn assert_only_updates(steps: &[String]) {
    assert!(
        steps.iter().all(|it| it.starts_with("update ")),
        "{steps:?}"
    );
}
