//! Plays Crossplane and an ideal cloud against the engine, to see where a claim leads.
//!
//! It holds no rule of its own about what happens when: every step comes from the engine.

mod paths;
mod provider;
mod waits;
mod world;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;

pub use paths::Paths;
pub use waits::{Wait, WaitsFor};
pub use world::{EPOCH, KEY_ANNOTATION, World, xr_status};

use crate::api::Activity;
use crate::engine::{Pass, Step, StepAction};

/// Ten minors of upgrades and a replacement take a pool less than half of this.
const MAX_PASSES_PER_RESOURCE: usize = 200;

pub struct Forecast {
    /// In order. The events of one stage happen together.
    pub stages: Vec<Vec<Event>>,
    /// The last pass. If it has faults, it is the one that was refused.
    pub pass: Pass,
    /// Waits that nothing will end.
    pub stuck: Vec<Activity>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Event {
    Step(Step),
    Wait(Wait),
}

impl World {
    /// Runs until nothing more happens, passing through the waits that somebody or time will end.
    pub fn settle(&mut self) -> Result<Forecast> {
        let mut stages: Vec<Vec<Event>> = Vec::new();
        let mut known_tokens = None;
        let mut most_resources = 1;
        for passes in 0.. {
            most_resources = most_resources.max(self.resources.len());
            if passes > MAX_PASSES_PER_RESOURCE * most_resources {
                break;
            }
            let mut pass = self.pass()?;
            let rollout = match &pass.status {
                Some(status) if pass.faults.is_empty() => status.rollout.clone(),
                _ => {
                    return Ok(Forecast {
                        stages,
                        pass,
                        stuck: Vec::new(),
                    });
                }
            };
            let known_tokens = known_tokens.get_or_insert_with(|| rollout.awaiting.clone());

            let mut events: Vec<_> = pass.steps.drain(..).map(Event::Step).collect();
            if !self.apply(&pass)? {
                let waits = self.pass_through(&pass, &rollout, known_tokens)?;
                if waits.is_empty() {
                    let stuck = [rollout.waiting, rollout.running].concat();
                    return Ok(Forecast {
                        stages,
                        pass,
                        stuck,
                    });
                }
                events = waits.into_iter().map(Event::Wait).collect();
            }
            stages.extend((!events.is_empty()).then_some(events));
        }
        bail!("the rollout goes round in circles, even in an ideal cloud")
    }
}

impl Forecast {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.stages.iter().flat_map(|stage| steps_of(stage))
    }

    /// The most nodes that exist at once beyond those at the start: what a quota must allow for.
    pub fn peak_extra_nodes(&self) -> u64 {
        let (mut extra, mut peak) = (0_i64, 0);
        for stage in &self.stages {
            let added = steps_of(stage).map(|step| i64::from(step.extra_nodes));
            peak = peak.max(extra + added.sum::<i64>());
            for step in steps_of(stage) {
                if !matches!(
                    step.action,
                    StepAction::Roll | StepAction::Rotate | StepAction::Upgrade
                ) {
                    extra += i64::from(step.extra_nodes) - i64::from(step.disrupted_nodes);
                }
            }
        }
        peak.unsigned_abs()
    }
}

fn steps_of(stage: &[Event]) -> impl Iterator<Item = &Step> {
    stage.iter().filter_map(|event| match event {
        Event::Step(step) => Some(step),
        Event::Wait(_) => None,
    })
}

/// A JSON string, or "" for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A JSON array's items, or none for anything else.
pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
