//! Crossplane's part: building requests, answering look-ups and composing what comes back.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Result, bail};
use bytes::Bytes;
use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Paths, environment, group, group_of, items, text};
use crate::api::{Claim, FieldError};
use crate::observe::Submission;
use crate::observe::required::follows_the_rollout;
use crate::reconcile::{self, Reconciled};
use crate::wire::proto::{self, Capability, ResourceSelector, Severity, resource_selector::Match};
use crate::wire::{read, write};

pub const KEY_ANNOTATION: &str = "crossplane.io/composition-resource-name";

/// The date that `crossplane render` puts on everything.
pub const EPOCH: Timestamp = Timestamp::constant(1_704_067_200, 0);

/// Crossplane gives up on a function whose requirements have not settled by then.
const MAX_CALLS: usize = 6;

/// Finds objects, among manifests or on an API server.
pub type LookUp = Rc<dyn Fn(&ResourceSelector) -> Result<Vec<Value>>>;

pub fn among(objects: Vec<Value>) -> LookUp {
    Rc::new(move |selector| {
        let found = objects.iter().filter(|object| selects(selector, object));
        Ok(found.cloned().collect())
    })
}

/// One XR and what it has composed.
#[derive(Clone)]
pub struct DryRun {
    pub xr: Value,
    pub input: Value,
    pub resources: BTreeMap<String, Value>,
    pub connection_details: BTreeMap<String, BTreeMap<String, Bytes>>,
    /// The upstream clusters and the dropped pools.
    pub(super) others: Vec<Value>,
    /// Answers every other requirement.
    pub look_up: LookUp,
    /// What earlier steps leave in the context, or why one of them fails.
    pub(super) environment: Result<Option<Value>, FieldError>,
    pub now: Timestamp,
    pub premises: reconcile::Premises,
    /// By key, the resources that the last pass left as they were. They are not worked out again
    /// until a response asks for something else, so a long rollout costs little more than its calls.
    pub(super) at_rest: BTreeMap<String, AtRest>,
}

#[derive(Clone)]
pub(super) struct AtRest {
    pub desired: Bytes,
    pub observed: Bytes,
}

impl DryRun {
    pub fn new(mut xr: Value, input: Value) -> Self {
        let metadata = &xr["metadata"];
        if !metadata["uid"].is_string() {
            // As `crossplane render` derives it, so that each accepts the other's output.
            let identity = format!(
                "{}, Kind={}\0{}\0{}",
                text(&xr["apiVersion"]),
                text(&xr["kind"]),
                text(&metadata["namespace"]),
                text(&metadata["name"]),
            );
            let uid = Uuid::new_v5(&Uuid::nil(), identity.as_bytes());
            xr["metadata"]["uid"] = uid.to_string().into();
        }
        Self {
            xr,
            input,
            resources: BTreeMap::new(),
            connection_details: BTreeMap::new(),
            others: Vec::new(),
            look_up: among(Vec::new()),
            environment: Ok(None),
            now: EPOCH,
            premises: reconcile::Premises::at(Timestamp::now()),
            at_rest: BTreeMap::new(),
        }
    }

    pub(super) fn paths(&self) -> Paths {
        Paths::of(&self.input)
    }

    /// Plays the pipeline's steps before the function's, as far as the function reads what they leave.
    pub fn run_earlier_steps(&mut self, steps: &[Value]) {
        if items(&self.input["defaultsFrom"]).next().is_none() {
            return;
        }
        let environment = environment::after(steps, &self.xr, &self.look_up);
        self.environment = environment.map_err(|error| FieldError {
            path: "pipeline".into(),
            message: format!("{error:#}"),
            key: None,
        });
    }

    /// Starts from the upstream clusters and the dropped pools as `look_up` finds them now.
    pub fn observe_others(&mut self, look_up: &LookUp) -> Result<()> {
        let requirements = self.pass()?.response.requirements.unwrap_or_default();
        for (_, selector) in
            (requirements.resources.iter()).filter(|(name, _)| follows_the_rollout(name))
        {
            let mut found = look_up(selector)?;
            found.retain(|object| {
                (self.resources.values())
                    .all(|own| own["metadata"]["uid"] != object["metadata"]["uid"])
            });
            self.others.extend(found);
        }
        Ok(())
    }

    /// The claim as the function reads it, with its defaults.
    pub fn claim(&self) -> Result<Claim> {
        let (request, _) = self.call()?;
        let submission = Submission::read(&request);
        Ok(submission.map(|it| it.claim).unwrap_or_default())
    }

    /// Calls the function until it asks for nothing new. A Fatal result with no errors is an error.
    pub fn pass(&self) -> Result<Reconciled> {
        match &self.environment {
            Ok(_) => Ok(self.call()?.1),
            Err(error) => Ok(Reconciled {
                errors: vec![error.clone()],
                ..Reconciled::default()
            }),
        }
    }

    /// The last request of a pass, and what came of it.
    fn call(&self) -> Result<(proto::RunFunctionRequest, Reconciled)> {
        let mut request = self.request()?;
        let mut answered = BTreeMap::new();
        for _ in 0..MAX_CALLS {
            let pass = reconcile::run_on(&request, self.now, self.premises);
            let requirements = pass.response.requirements.clone().unwrap_or_default();
            let fatal = (pass.response.results.iter()).find(|it| it.severity() == Severity::Fatal);
            if let Some(fatal) = fatal.filter(|_| pass.errors.is_empty()) {
                bail!("{}", fatal.message);
            }
            if requirements.resources == answered || fatal.is_some() {
                return Ok((request, pass));
            }
            answered = requirements.resources;
            request.required_resources = (answered.iter())
                .map(|(name, selector)| Ok((name.clone(), self.answer(name, selector)?)))
                .collect::<Result<_>>()?;
        }
        bail!("the function's required resources did not settle in {MAX_CALLS} calls")
    }

    pub(super) fn request(&self) -> Result<proto::RunFunctionRequest> {
        let mut resources = BTreeMap::new();
        for (key, object) in &self.resources {
            let mut resource = match self.at_rest.get(key) {
                Some(known) => proto::Resource {
                    resource: known.observed.clone(),
                    ..Default::default()
                },
                None => encode(object)?,
            };
            resource.connection_details =
                (self.connection_details.get(key).cloned()).unwrap_or_default();
            resources.insert(key.clone(), resource);
        }
        let capabilities = [
            Capability::Capabilities,
            Capability::RequiredResources,
            Capability::Conditions,
        ];
        let environment = self.environment.iter().flatten().next();
        let context = environment.map(|it| json!({environment::CONTEXT_KEY: it}));
        Ok(proto::RunFunctionRequest {
            context: context.as_ref().map(write).transpose()?,
            meta: Some(proto::RequestMeta {
                tag: String::new(),
                capabilities: capabilities.map(Into::into).into(),
            }),
            observed: Some(proto::State {
                composite: Some(encode(&self.xr)?),
                resources,
            }),
            input: self.input.as_object().map(write).transpose()?,
            ..Default::default()
        })
    }

    fn answer(&self, name: &str, selector: &ResourceSelector) -> Result<proto::Resources> {
        let others = self.others.iter().filter(|_| follows_the_rollout(name));
        let own = (self.resources.values().chain(others)).filter(|it| selects(selector, it));
        let mut found: Vec<_> = own.cloned().collect();
        if found.is_empty() && !follows_the_rollout(name) {
            found = (self.look_up)(selector)?;
        }
        let items = found.iter().map(encode).collect::<Result<_>>()?;
        Ok(proto::Resources { items })
    }

    /// The desired resources, by key, with the metadata that Crossplane adds.
    pub fn composed(&self, pass: &Reconciled) -> Result<BTreeMap<String, Value>> {
        let desired = pass.response.desired.iter().flat_map(|all| &all.resources);
        desired
            .map(|(key, it)| Ok((key.clone(), self.compose(key, &it.resource)?)))
            .collect()
    }

    pub(super) fn compose(&self, key: &str, desired: &[u8]) -> Result<Value> {
        let (xr, mut resource) = (&self.xr["metadata"], read::<Value>(desired)?);
        let root = xr["labels"].get("crossplane.io/composite");
        let metadata = json!({
            "annotations": {KEY_ANNOTATION: key},
            "labels": {
                "crossplane.io/composite": root.unwrap_or(&xr["name"]),
                "crossplane.io/claim-name": xr["labels"]["crossplane.io/claim-name"],
                "crossplane.io/claim-namespace": xr["labels"]["crossplane.io/claim-namespace"],
            },
            "ownerReferences": [{
                "apiVersion": self.xr["apiVersion"],
                "kind": self.xr["kind"],
                "name": xr["name"],
                "uid": xr["uid"],
                "controller": true,
                "blockOwnerDeletion": true,
            }],
        });
        json_patch::merge(&mut resource["metadata"], &metadata);
        if xr["namespace"].is_string() {
            resource["metadata"]["namespace"] = xr["namespace"].clone();
        }
        if let Some(observed) = self.resources.get(key) {
            resource["metadata"]["name"] = observed["metadata"]["name"].clone();
        }
        Ok(resource)
    }
}

/// The `status` that a pass writes to the XR, conditions apart.
pub fn xr_status(pass: &Reconciled) -> Result<Value> {
    let desired = pass.response.desired.as_ref();
    let Some(xr) = desired.and_then(|desired| desired.composite.as_ref()) else {
        return Ok(Value::Null);
    };
    Ok(read::<Value>(&xr.resource)?["status"].take())
}

fn encode(object: &Value) -> Result<proto::Resource> {
    Ok(proto::Resource {
        resource: write(object)?,
        ..Default::default()
    })
}

/// An API server serves an object at every version of its group.
fn selects(selector: &ResourceSelector, object: &Value) -> bool {
    let metadata = &object["metadata"];
    group(object) == group_of(&selector.api_version)
        && object["kind"] == selector.kind
        && (selector.namespace.iter()).all(|namespace| metadata["namespace"] == *namespace)
        && match &selector.r#match {
            Some(Match::MatchName(name)) => metadata["name"] == *name,
            Some(Match::MatchLabels(wanted)) => {
                (wanted.labels.iter()).all(|(key, value)| metadata["labels"][key] == *value)
            }
            None => true,
        }
}
