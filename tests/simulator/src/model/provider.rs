//! An upjet provider: each pass reads the cloud, diffs, and starts at most one operation.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::cloud::{Action, Cloud, Event, Fate};
use super::json::{Json, empty, is_zero, overlay};
use super::kind::{self, Address, Kind, Refusal, Role};

pub const FINALIZER: &str = "finalizer.managedresource.crossplane.io";
/// Upjet's limit on an operation, at a minute a tick.
const TIMEOUT_TICKS: u32 = 60;
const EXTERNAL_NAME: &str = "crossplane.io/external-name";

/// What one pass writes back.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// The whole of `status`.
    pub status: Value,
    /// A merge patch for `spec.forProvider`, with the fields that the provider now owns.
    pub late_initialized: Option<Value>,
    /// A new value for the external-name annotation.
    pub external_name: Option<String>,
    /// Empty unless the pass read the object and the spec names a Secret.
    pub connection: BTreeMap<String, String>,
    /// Whether the resource carries [`FINALIZER`] from now on.
    pub finalizer: bool,
    /// Whether another pass is due without waiting for an edit or the poll.
    pub requeue: bool,
}

impl Pass {
    pub fn write_to(&self, resource: &mut Value) {
        resource["status"] = self.status.clone();
        if let Some(fields) = &self.late_initialized {
            overlay(&mut resource["spec"]["forProvider"], fields);
        }
        if let Some(name) = &self.external_name {
            resource["metadata"]["annotations"][EXTERNAL_NAME] = json!(name);
        }
        match self.finalizer {
            true => resource.put("metadata.finalizers", json!([FINALIZER])),
            false => resource.remove("metadata.finalizers"),
        }
    }

    fn set(&mut self, now: Timestamp, kind: &str, holds: bool, reason: &str, message: &str) {
        let status = if holds { "True" } else { "False" };
        let conditions = self.status["conditions"].as_array_mut().expect("a list");
        let index = conditions.iter().position(|old| old["type"] == kind);
        if index.map(|index| &conditions[index]).is_some_and(|old| {
            old["status"] == status && old["reason"] == reason && old.text("message") == message
        }) {
            return;
        }
        let mut condition = json!({
            "type": kind, "status": status, "reason": reason, "lastTransitionTime": now,
        });
        if !message.is_empty() {
            condition["message"] = json!(message);
        }
        match index {
            Some(index) => conditions[index] = condition,
            None => conditions.push(condition),
        }
    }

    fn synced(&mut self, now: Timestamp) {
        self.set(now, "Synced", true, "ReconcileSuccess", "");
    }

    fn error(&mut self, now: Timestamp, message: &str) {
        self.set(now, "Synced", false, "ReconcileError", message);
        self.requeue = true;
    }

    fn failure(&mut self, now: Timestamp, action: Action, cause: &str) {
        let verb = verb(action);
        let message = match cause.starts_with("refuse to update") {
            true => format!("async {verb} failed: {cause}"),
            false => format!("async {verb} failed: failed to {verb} the resource: {cause}"),
        };
        let reason = format!("Async{action:?}Failure");
        self.set(now, "LastAsyncOperation", false, &reason, &message);
        self.error(now, &format!("{verb} failed: {message}"));
    }

    fn last_failure(&self) -> Option<String> {
        let mut conditions = self.status.list("conditions").iter();
        let last = conditions.find(|c| c["type"] == "LastAsyncOperation" && c["status"] == "False");
        Some(last?.text("message").into())
    }
}

fn verb(action: Action) -> String {
    format!("{action:?}").to_lowercase()
}

/// A background operation, which lives only in the provider's memory.
struct Task {
    action: Action,
    at: Address,
    progress: Progress,
}

enum Progress {
    /// Waiting for room in the cloud, with the spec that it began with.
    Queued(Value),
    Running,
    Refused(String),
}

#[derive(Default)]
pub struct Provider {
    pub cloud: Cloud,
    /// Dates the conditions.
    pub now: Timestamp,
    /// While set, every read fails with this message.
    pub read_error: Option<String>,
    tasks: BTreeMap<String, Task>,
    /// Where the objects are that the cloud named, by resource.
    assigned: BTreeMap<String, String>,
}

impl Provider {
    /// Operations end at once and never fail; what a cloud refuses is still refused.
    pub fn instant() -> Self {
        Self::default()
    }

    /// Puts into the cloud what a managed resource describes, as another tool would have, and
    /// returns it as `atProvider` shows it. Seed a parent before what lives in it.
    pub fn seed(&mut self, resource: &Value) -> Result<Value, Refusal> {
        let kind = kind::of(resource).expect("a kind that the model knows");
        let parameters = kind.schema().parameters(&resource["spec"]);
        let at = kind.address(external_name(resource), &parameters);
        let at = at.map_err(Refusal::Invalid)?;
        let state = kind.create(&self.cloud, &at, parameters)?;
        self.cloud.insert(kind, at.clone(), state);
        kind.finished(&mut self.cloud, &at.id, None);
        Ok(self.cloud.read(&self.cloud.objects[&at.id]))
    }

    /// Puts a resource's object into the cloud exactly as it once was.
    pub fn put(&mut self, resource: &Value, at: Address, state: kind::State) {
        self.cloud.insert(
            kind::of(resource).expect("a kind that the model knows"),
            at,
            state,
        );
    }

    /// Forgets the operations, which carry on in the cloud.
    pub fn restart(&mut self) {
        self.tasks.clear();
        let objects = self.cloud.objects.values_mut();
        for operation in objects.filter_map(|object| object.operation.as_mut()) {
            operation.unattended = true;
        }
    }

    /// Runs passes on a resource until one has nothing left to do or stops making progress.
    pub fn settle(&mut self, resource: &mut Value) -> Option<Pass> {
        let mut last = None;
        for _ in 0..4 {
            let pass = self.reconcile(resource)?;
            pass.write_to(resource);
            if !last.insert(pass).requeue {
                break;
            }
        }
        last
    }

    /// The id in [`Cloud::objects`] that a resource points at.
    pub fn locate(&self, resource: &Value) -> Option<String> {
        let at = self.address(kind::of(resource)?, resource);
        at.ok().map(|at| at.id)
    }

    /// One pass, or `None` for a kind that has no provider, such as a Usage or a Secret.
    pub fn reconcile(&mut self, resource: &Value) -> Option<Pass> {
        let kind = kind::of(resource)?;
        let mut pass = Pass {
            status: json!({"atProvider": {}, "conditions": []}),
            late_initialized: None,
            external_name: None,
            connection: BTreeMap::new(),
            finalizer: resource.has("metadata.finalizers"),
            requeue: false,
        };
        overlay(&mut pass.status, &resource["status"]);
        let is_orphaned = resource.has("metadata.deletionTimestamp") && !may(resource, "Delete");
        if is_paused(resource) {
            pass.set(self.now, "Synced", false, "ReconcilePaused", "");
        } else if !has_valid_policies(kind, resource) {
            pass.error(self.now, "`spec.managementPolicies` is not supported");
        } else if is_orphaned {
            self.release(resource, &mut pass);
        } else if !self.follow_task(kind, resource, &mut pass)
            && let Err(message) = self.observe(kind, resource, &mut pass)
        {
            pass.error(self.now, &format!("observe failed: {message}"));
        }
        Some(pass)
    }

    fn release(&mut self, resource: &Value, pass: &mut Pass) {
        let key = key(resource);
        self.tasks.remove(&key);
        self.assigned.remove(&key);
        pass.finalizer = false;
    }

    /// Whether a background operation takes up this pass, which then reads nothing.
    fn follow_task(&mut self, kind: &'static dyn Kind, resource: &Value, pass: &mut Pass) -> bool {
        let key = key(resource);
        let Some(mut task) = self.tasks.remove(&key) else {
            return false;
        };
        if let Progress::Queued(spec) = &task.progress {
            task.progress = self.begin(kind, task.action, &task.at, spec);
        }
        // Past its deadline upjet cannot even write the failure. It reads again, and the cloud carries on.
        let running = self
            .cloud
            .objects
            .get(&task.at.id)
            .and_then(|it| it.operation.as_ref());
        if matches!(task.progress, Progress::Running)
            && running.is_some_and(|it| it.age >= TIMEOUT_TICKS)
        {
            return false;
        }
        let fate = match &task.progress {
            Progress::Queued(_) => None,
            Progress::Running => self.cloud.outcome(&task.at.id),
            Progress::Refused(message) => Some(Fate::Fails(message.clone())),
        };
        match fate {
            Some(Fate::Succeeds) => {
                pass.set(self.now, "LastAsyncOperation", true, "Success", "");
                return false;
            }
            Some(Fate::Fails(cause) | Fate::Breaks(cause)) => {
                pass.failure(self.now, task.action, &cause);
            }
            None => {
                self.tasks.insert(key, task);
                pass.synced(self.now);
                pass.requeue = true;
            }
        }
        true
    }

    fn address(&self, kind: &dyn Kind, resource: &Value) -> Result<Address, String> {
        let mut parameters = empty();
        overlay(&mut parameters, resource.at("spec.initProvider"));
        overlay(&mut parameters, resource.at("spec.forProvider"));
        kind.address(external_name(resource), &parameters)
    }

    fn observe(
        &mut self,
        kind: &'static dyn Kind,
        resource: &Value,
        pass: &mut Pass,
    ) -> Result<(), String> {
        if let Some(message) = &self.read_error {
            return Err(message.clone());
        }
        let (spec, key) = (&resource["spec"], key(resource));
        let at = self.address(kind, resource)?;
        let assigned = kind.assigned_name(&at);
        let is_saved = assigned.as_deref() == Some(external_name(resource));
        // Under a name of the user's choosing, whatever exists is adopted without a word.
        let is_known = assigned.is_none()
            || kind.is_found_unnamed()
            || is_saved
            || self.assigned.get(&key) == Some(&at.id);
        let object = self.cloud.objects.get(&at.id).filter(|_| is_known);
        let is_deleted = resource.has("metadata.deletionTimestamp");

        if let Some(object) = object {
            // Adding the finalizer discards the status just read. Only if that write changes the
            // spec, by spelling out an empty initProvider, does another pass follow before the poll.
            if !pass.finalizer && !is_deleted && !kind.is_native() && !may(resource, "Update") {
                (pass.finalizer, pass.requeue) = (true, spec["initProvider"].is_null());
                pass.synced(self.now);
                return Ok(());
            }
            let mut read = self.cloud.read(object);
            kind.schema()
                .keep_leftovers("", &pass.status["atProvider"], &mut read);
            pass.status["atProvider"] = read;
            if spec.has("writeConnectionSecretToRef") {
                pass.connection = kind.connection(&self.cloud, object);
            }
        }
        let action = match object {
            None if is_deleted => {
                self.release(resource, pass);
                return Ok(());
            }
            None if resource.texts("spec.managementPolicies") == ["Observe"] => {
                return Err("external resource does not exist".into());
            }
            None if !may(resource, "Create") => None,
            None => {
                pass.set(self.now, "Ready", false, "Creating", "");
                Some(Action::Create)
            }
            Some(_) if is_deleted => {
                pass.set(self.now, "Ready", false, "Deleting", "");
                Some(Action::Delete)
            }
            Some(object) => {
                pass.set(self.now, "Ready", true, "Available", "");
                if may(resource, "LateInitialize") {
                    let late = kind.schema().late_initialized(spec, &object.state.fields);
                    pass.late_initialized = (!late.is_empty()).then_some(late.into());
                    pass.external_name = assigned.clone().filter(|_| !is_saved);
                }
                let differs = || {
                    let spec = with_provider_tags(kind, resource);
                    let diff = kind.schema().diff(&spec, &object.state.fields);
                    !diff.changed.is_empty()
                };
                (may(resource, "Update") && differs()).then_some(Action::Update)
            }
        };
        pass.finalizer = true;
        if let Some(tags) = missing_provider_tags(kind, resource) {
            overlay(pass.late_initialized.get_or_insert_with(empty), &tags);
        }

        let Some(action) = action else {
            // A read that finds no diff clears the failure, even of a pool that is broken.
            if pass.last_failure().is_some() {
                pass.set(self.now, "LastAsyncOperation", true, "Success", "");
            }
            pass.synced(self.now);
            return Ok(());
        };
        // Starting an operation returns the last one's error.
        match pass.last_failure() {
            Some(message) => pass.error(self.now, &format!("{} failed: {message}", verb(action))),
            None => pass.synced(self.now),
        }
        let progress = self.begin(kind, action, &at, &with_provider_tags(kind, resource));
        if assigned.is_some() && matches!(progress, Progress::Running) {
            self.assigned.insert(key.clone(), at.id.clone());
        }
        let task = Task {
            action,
            at,
            progress,
        };
        self.tasks.insert(key, task);
        pass.requeue = true;
        Ok(())
    }

    fn begin(
        &mut self,
        kind: &'static dyn Kind,
        action: Action,
        at: &Address,
        spec: &Value,
    ) -> Progress {
        let schema = kind.schema();
        let started = match (action, self.cloud.objects.get(&at.id)) {
            (Action::Create, _) => self.cloud.create(kind, at, schema.parameters(spec)),
            (_, None) => return Progress::Refused("ResourceNotFound".into()),
            (Action::Delete, _) => self.cloud.delete(&at.id),
            (Action::Update, Some(object)) => {
                let diff = schema.diff(spec, &object.state.fields);
                self.cloud.update(&at.id, &diff)
            }
        };
        let Err(refusal) = started else {
            return Progress::Running;
        };
        let (Refusal::Invalid(message) | Refusal::Busy(message)) = refusal.clone() else {
            return Progress::Queued(spec.clone());
        };
        let refused = Event::Refused(action, at.clone(), refusal);
        self.cloud.events.push(refused);
        Progress::Refused(message)
    }
}

pub fn role_of(resource: &Value) -> Option<Role> {
    kind::of(resource).map(Kind::role)
}

pub fn is_paused(resource: &Value) -> bool {
    resource["metadata"]["annotations"]["crossplane.io/paused"] == "true"
        || resource["spec"]["managementPolicies"]
            .as_array()
            .is_some_and(Vec::is_empty)
}

/// Whether the management and deletion policies allow an action, such as `Delete`.
pub fn may(resource: &Value, action: &str) -> bool {
    let policies = resource.list("spec.managementPolicies");
    let allows_all = policies.is_empty() || policies.iter().any(|policy| policy == "*");
    let is_orphan = action == "Delete" && resource["spec"]["deletionPolicy"] == "Orphan";
    policies.iter().any(|policy| policy == action) || allows_all && !is_orphan
}

fn has_valid_policies(kind: &dyn Kind, resource: &Value) -> bool {
    if kind.is_native() {
        // The API server fills in that default.
        return resource
            .texts("spec.managementPolicies")
            .iter()
            .all(|it| it == "*");
    }
    let has = |action| may(resource, action);
    let edits = has("Update") || has("LateInitialize");
    has("Observe") && (has("Create") || !(edits && has("Delete")))
}

fn external_name(resource: &Value) -> &str {
    let annotation = resource["metadata"]["annotations"][EXTERNAL_NAME].as_str();
    annotation.unwrap_or(resource.text("metadata.name"))
}

fn key(resource: &Value) -> String {
    let parts = [
        "kind",
        "metadata.namespace",
        "metadata.name",
        "metadata.uid",
    ];
    parts.map(|path| resource.text(path)).join("/")
}

fn missing_provider_tags(kind: &dyn Kind, resource: &Value) -> Option<Value> {
    let is_missing = is_zero(&resource.at("spec.forProvider.tags")["crossplane-kind"]);
    (kind.is_tagged_by_provider() && is_missing && may(resource, "Update")).then(|| {
        json!({"tags": {
            "crossplane-kind": resource.text("kind").to_lowercase(),
            "crossplane-name": resource.text("metadata.name"),
            "crossplane-providerconfig": resource.at("spec.providerConfigRef.name").as_str().unwrap_or("default"),
        }})
    })
}

fn with_provider_tags<'a>(kind: &dyn Kind, resource: &'a Value) -> std::borrow::Cow<'a, Value> {
    let mut spec = std::borrow::Cow::Borrowed(&resource["spec"]);
    if let Some(tags) = missing_provider_tags(kind, resource) {
        overlay(&mut spec.to_mut()["forProvider"], &tags);
    }
    spec
}
