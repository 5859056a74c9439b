//! Describes what an action starts, for `plan`.

use serde::Serialize;

use super::records::Target;
use crate::api::{Size, Version};
use crate::cloud::{Impact, Occasion, ProviderSpec};
use crate::diff::FieldChange;
use crate::observe::ObservedResource;
use crate::planner::{Action, NodeOperation, Operation, Scope};
use crate::state::{PoolRecord, Record, Serial, Stage};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// A pool's name, `cluster`, or the key of a dependent resource.
    pub subject: String,
    pub action: StepAction,
    pub cloud_name: Option<String>,
    /// The claim's fields that cause it.
    pub fields: Vec<String>,
    pub version: Option<Version>,
    /// The count or the bounds that it sets.
    pub size: Option<Size>,
    /// Nodes whose pods must move.
    pub disrupted_nodes: u32,
    /// Nodes that it adds: for good when it creates or grows a pool, else while it runs.
    pub extra_nodes: u32,
    pub caveat: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum StepAction {
    Create,
    /// In place, with no node renewed.
    Update,
    Roll,
    /// A roll of the default pool, through a temporary copy of it.
    Rotate,
    Upgrade,
    /// Creates a successor.
    Replace,
    Taint,
    Untaint,
    Delete,
    /// Waits for a pool's nodes to run a pod.
    Probe,
    /// Waits for a pool's kubelets to be Ready at a version.
    Verify,
    Drain,
    /// Cordons a pool, and waits for its pods to end.
    AwaitEmpty,
    Uncordon,
    /// Looks for what would hang a pool's disruption.
    Precheck,
    /// Waits for a pool's workloads to be available again.
    Recover,
}

impl Step {
    pub(super) fn new(subject: &str, action: StepAction, cloud_name: Option<&str>) -> Self {
        Self {
            subject: subject.into(),
            action,
            cloud_name: cloud_name.map(str::to_owned),
            fields: Vec::new(),
            version: None,
            size: None,
            disrupted_nodes: 0,
            extra_nodes: 0,
            caveat: None,
        }
    }
}

pub fn describe(target: &Target, action: &Action) -> Option<Step> {
    Some(match action {
        Action::Create {
            paused: false,
            version,
            floor,
        } => target.creation(version.clone(), *floor)?,
        Action::Upgrade(version) => Step {
            fields: vec!["version".into()],
            version: Some(version.clone()),
            ..target.roll(StepAction::Upgrade, Occasion::Upgrade)
        },
        Action::Edit { settings, size } => target.edit(*settings, *size),
        Action::Stage(stage) if !target.changes_taint(*stage) => return None,
        Action::Stage(Stage::Retiring) => target.step(StepAction::Taint),
        Action::Stage(Stage::Serving) => target.step(StepAction::Untaint),
        // What was only watched stays as it is.
        Action::Delete if target.pool().is_none() && target.observed?.record.is_observe_only() => {
            return None;
        }
        Action::Delete if target.pool().is_none() => Step {
            caveat: target.caveat(Occasion::DeleteDependent),
            ..target.step(StepAction::Delete)
        },
        Action::Delete => Step {
            disrupted_nodes: target.nodes(),
            // It is about pods, and a drained pool has none.
            caveat: target
                .caveat(Occasion::Delete)
                .filter(|_| target.context.input.workload_access.is_none()),
            ..target.step(StepAction::Delete)
        },
        _ => return None,
    })
}

/// The claim's own differences follow as steps of their own.
pub fn takeover(target: &Target, record: &Record) -> Step {
    let caveat = "the provider may write its own tags";
    Step {
        fields: vec!["adopt".into()],
        caveat: Some(caveat.into()),
        ..Step::new(
            target.subject,
            StepAction::Update,
            record.cloud_name.as_deref(),
        )
    }
}

pub fn on_nodes(operation: &NodeOperation) -> Step {
    let (action, version) = match &operation.kind {
        Operation::Probe { .. } => (StepAction::Probe, None),
        Operation::Verify { version, .. } => (StepAction::Verify, Some(version.clone())),
        Operation::Drain => (StepAction::Drain, None),
        Operation::AwaitEmpty { .. } => (StepAction::AwaitEmpty, None),
        Operation::Uncordon => (StepAction::Uncordon, None),
        Operation::Precheck { .. } => (StepAction::Precheck, None),
        Operation::Recover { .. } => (StepAction::Recover, None),
    };
    Step {
        version,
        ..Step::new(operation.pool.as_str(), action, Some(&operation.cloud_name))
    }
}

impl Target<'_, '_> {
    fn step(&self, action: StepAction) -> Step {
        Step::new(self.subject, action, self.cloud_name)
    }

    fn pool(&self) -> Option<&PoolRecord> {
        self.observed?.record.pool()
    }

    /// Some pools take no taint.
    fn changes_taint(&self, stage: Stage) -> bool {
        self.observed.is_some_and(|observed| {
            let mut staged = observed.record.clone();
            staged
                .pool_mut()
                .into_iter()
                .for_each(|it| it.stage = stage);
            let sent = |record| ProviderSpec::of(self.context.cloud, observed.kind, record);
            sent(&staged) != sent(&observed.record)
        })
    }

    fn nodes(&self) -> u32 {
        self.observed
            .and_then(|it| it.status.nodes)
            .map_or(0, |(nodes, _)| nodes)
    }

    fn caveat(&self, occasion: Occasion) -> Option<String> {
        self.context.cloud.caveat(occasion, &self.observed?.record)
    }

    fn causes(
        &self,
        resource: Option<&ObservedResource>,
        counts: impl Fn(Impact) -> bool,
    ) -> Vec<String> {
        self.change_of(resource)
            .map(|it| it.causes(counts))
            .unwrap_or_default()
    }

    fn creation(&self, version: Option<Version>, floor: u32) -> Option<Step> {
        let desired = self.desired.filter(|it| !it.observe_only)?;
        if (self.observed).is_some_and(|it| !it.record.phase.is_paused() && it.may_be_retrying()) {
            return None;
        }
        let mut fields = self.causes(self.predecessor, |impact| impact >= Impact::Rolling);
        if fields.is_empty() && self.predecessor.is_some() {
            fields.push("version".into());
        }
        let pool = desired.pool.as_ref();
        let action = if self.generation > Serial::FIRST {
            StepAction::Replace
        } else {
            StepAction::Create
        };
        Some(Step {
            fields,
            version,
            size: pool.map(|it| it.size.held_at(floor)),
            extra_nodes: pool.map_or(0, |it| {
                it.size
                    .clamp(it.source.settings.count.unwrap_or(0).max(floor))
            }),
            ..self.step(action)
        })
    }

    /// A step that renews every node, if it is a pool's.
    fn roll(&self, action: StepAction, occasion: Occasion) -> Step {
        let (nodes, pool) = (self.nodes(), self.desired.and_then(|it| it.pool.as_ref()));
        let surge = pool.map_or(0, |it| {
            self.context
                .cloud
                .surge(&it.source.settings, nodes)
                .min(nodes)
        });
        Step {
            disrupted_nodes: nodes,
            extra_nodes: if action == StepAction::Rotate {
                nodes
            } else {
                surge
            },
            caveat: self.pool().and_then(|_| self.caveat(occasion)),
            ..self.step(action)
        }
    }

    fn edit(&self, scope: Scope, size: Option<Size>) -> Step {
        let size = size.filter(|size| self.pool().is_some_and(|pool| pool.size != *size));
        let mut fields = self.causes(self.observed, |impact| scope.takes(impact));
        fields.extend(size.map(|size| size.claim_field().into()));
        let impact = self.change_of(self.observed).map(|it| it.summary().impact);
        let step = match self.pool().filter(|_| scope == Scope::All) {
            Some(_) if impact == Some(Impact::Evicting) => Step {
                disrupted_nodes: self.nodes(),
                caveat: Some("a NoExecute taint evicts every pod that does not tolerate it, whatever its disruption budget".into()),
                ..self.step(StepAction::Update)
            },
            Some(pool) if pool.is_default => self.roll(StepAction::Rotate, Occasion::Roll),
            Some(_) => self.roll(StepAction::Roll, Occasion::Roll),
            None if scope == Scope::All && self.renews_every_node() => {
                let pools = self.accepted.iter().flat_map(|it| it.diff.comparison.pools.values());
                Step {
                    disrupted_nodes: pools.flat_map(|it| it.generations.values()).map(|it| it.nodes.0).sum(),
                    ..self.step(StepAction::Roll)
                }
            }
            None => {
                let before = self.nodes();
                let after = size.map_or(before, |size| size.clamp(before));
                // An autoscaler takes away only the nodes that it finds idle.
                let is_left_to_autoscaler = size.is_some_and(|it| it.is_autoscaled())
                    && !self.context.cloud.rules().bounds_write_size;
                let after = if is_left_to_autoscaler { after.max(before) } else { after };
                Step {
                    disrupted_nodes: before.saturating_sub(after),
                    extra_nodes: after.saturating_sub(before),
                    caveat: self.lingering(),
                    ..self.step(StepAction::Update)
                }
            }
        };
        Step {
            fields,
            size,
            ..step
        }
    }

    fn renews_every_node(&self) -> bool {
        self.change_of(self.observed)
            .is_some_and(|it| it.fields.iter().any(|field| field.renews_nodes))
    }

    /// Names the fields that are no longer sent, but that the cloud keeps.
    fn lingering(&self) -> Option<String> {
        let (desired, is_adopted) = (self.desired?, self.observed?.record.spec.adopted.is_some());
        let is_left_alone = |field: &FieldChange| {
            let mut keys = desired.kind.keys_left_alone(is_adopted);
            field.is_removal
                && keys.any(|key| key == field.path[0] && !desired.settings.contains_key(key))
        };
        let changed = self.change_of(self.observed)?.fields.iter();
        let mut fields: Vec<_> = changed
            .filter(|it| it.lingers || is_left_alone(it))
            .map(|it| it.claim_field.as_str())
            .collect();
        fields.dedup();
        let fields = fields.join(", ");
        (!fields.is_empty()).then(|| {
            format!("{fields} stays as it is in the cloud; to change it, name another value")
        })
    }
}
