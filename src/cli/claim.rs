//! Turns a claim as its author wrote it into what Crossplane would send.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::composition::Step;
use super::files;
use super::kinds::LEGACY_XR;
use crate::api::{GROUP, nearest};
use crate::dry_run::{DryRun, KEY_ANNOTATION, LookUp, group, text};

/// The fields of Kubernetes' ObjectMeta.
const METADATA: [&str; 15] = [
    "annotations",
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "finalizers",
    "generateName",
    "generation",
    "labels",
    "managedFields",
    "name",
    "namespace",
    "ownerReferences",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// A claim or XR as its author wrote it, with the pipeline step that serves it.
#[derive(Clone)]
pub struct Claim {
    pub object: Value,
    pub step: Step,
}

/// Checks what the API server would before the function sees it, and applies `--namespace` as kubectl does.
pub fn admit(object: &mut Value, file: &str, namespace: Option<&str>) -> Result<()> {
    // `name: 2024` is a name.
    for field in ["/metadata/name", "/metadata/namespace"] {
        if let Some(number @ Value::Number(_)) = object.pointer_mut(field) {
            *number = number.to_string().into();
        }
    }
    for field in ["/apiVersion", "/kind", "/metadata/name"] {
        let is_text = object.pointer(field).is_some_and(Value::is_string);
        let field = field[1..].replace('/', ".");
        ensure!(is_text, "the claim in {file} needs `{field}`, as text");
    }
    for field in ["name", "namespace"] {
        let checked = object_name(text(&object["metadata"][field]));
        checked.map_err(|rule| anyhow!("in {file}, `metadata.{field}` {rule}"))?;
    }
    let known = ["apiVersion", "kind", "metadata", "spec", "status"];
    let mut keys = object.as_object().into_iter().flat_map(|it| it.keys());
    if let Some(stray) = keys.find(|key| !known.contains(&key.as_str())) {
        bail!("in {file}, {stray:?} is not a field at the top; indent it under spec or metadata");
    }
    // Passed over, a misspelt namespace would make this another cluster.
    let mut keys = object["metadata"]
        .as_object()
        .into_iter()
        .flat_map(|it| it.keys());
    if let Some(typo) = keys.find(|key| !METADATA.contains(&key.as_str())) {
        let cure = match nearest(typo, METADATA) {
            Some(meant) => format!("did you mean {meant}?"),
            None => "use name, namespace, labels or annotations".into(),
        };
        bail!("in {file}, {typo:?} is not a field of metadata; {cure}");
    }
    let choices = ["/spec", "/spec/crossplane"].into_iter().flat_map(|place| {
        ["compositionRef", "compositionSelector"].map(|field| format!("{place}/{field}"))
    });
    let maps = ["/spec", "/status", "/metadata/labels"].map(String::from);
    for field in maps.into_iter().chain(choices) {
        let fits = (object.pointer(&field)).is_none_or(|map| map.is_object() || map.is_null());
        let field = field[1..].replace('/', ".");
        ensure!(fits, "in {file}, `{field}` must be a map of fields");
    }
    let is_cluster_scoped = group(object) == GROUP && object["kind"] == LEGACY_XR;
    match (namespace, &mut object["metadata"]) {
        (_, metadata) if is_cluster_scoped => ensure!(
            metadata["namespace"].is_null(),
            "in {file}, an {LEGACY_XR} has no namespace; remove that, or write kind: KubernetesCluster"
        ),
        (Some(flag), metadata) if metadata["namespace"].is_null() => {
            metadata["namespace"] = flag.into()
        }
        (Some(flag), metadata) => ensure!(
            metadata["namespace"] == flag,
            "the claim in {file} is in the namespace {}, not {flag:?}",
            metadata["namespace"]
        ),
        (None, _) => {}
    }
    Ok(())
}

pub fn object_name(name: &str) -> Result<String, &'static str> {
    let is_legal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.".contains(c);
    (name.chars().all(is_legal).then(|| name.into())).ok_or("may hold only a-z, 0-9, '-' and '.'")
}

/// `namespace/name`, or only the name.
pub fn full_name(object: &Value) -> String {
    let name = text(&object["metadata"]["name"]);
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("{namespace}/{name}"),
        None => name.into(),
    }
}

pub fn describe(object: &Value) -> String {
    let name = text(&object["metadata"]["name"]);
    format!("{} {name:?}", text(&object["kind"]))
}

pub fn list<'a>(objects: impl IntoIterator<Item = &'a Value>) -> String {
    let described: Vec<_> = objects.into_iter().map(describe).collect();
    described.join(" and ")
}

impl Claim {
    pub fn dry_run(&self, look_up: &LookUp) -> DryRun {
        self.step.dry_run(self.xr(), look_up)
    }

    /// The object itself if it is an XR, else the XR that Crossplane makes for a claim.
    pub fn xr(&self) -> Value {
        let (claim, composite_type) = (&self.object, &self.step.composite_type);
        let (name, namespace) = (&claim["metadata"]["name"], &claim["metadata"]["namespace"]);
        let kind = &composite_type["kind"];
        let mut xr = claim.clone();
        if namespace.is_string() && kind.is_string() && *kind != claim["kind"] {
            let bound_name = claim["spec"]["resourceRef"].get("name");
            let patch = json!({
                "apiVersion": composite_type["apiVersion"],
                "kind": kind,
                "metadata": {
                    "name": bound_name.unwrap_or(name),
                    "namespace": null,
                    "uid": null,
                    "labels": {"crossplane.io/claim-name": name, "crossplane.io/claim-namespace": namespace},
                },
                "spec": {
                    "claimRef": {
                        "apiVersion": claim["apiVersion"],
                        "kind": claim["kind"],
                        "name": name,
                        "namespace": namespace,
                    },
                    "resourceRef": null,
                    "compositeDeletePolicy": null,
                    "writeConnectionSecretToRef": null,
                },
            });
            json_patch::merge(&mut xr, &patch);
        }
        xr
    }
}

/// Composed resources by key. The XR and results that `render` prints beside them are passed over.
pub fn observed(path: &Path, xr: &Value) -> Result<BTreeMap<String, Value>> {
    let file = files::name(path);
    let mut resources = BTreeMap::new();
    for object in files::read(path)? {
        let is_xr = object["apiVersion"] == xr["apiVersion"] && object["kind"] == xr["kind"];
        if is_xr || text(&object["apiVersion"]).starts_with("render.crossplane.io/") {
            continue;
        }
        // Passing over a pool would make it look as if it had to be created.
        let Some(key) = object["metadata"]["annotations"][KEY_ANNOTATION].as_str() else {
            let object = describe(&object);
            bail!("in {file}, {object} lacks the annotation {KEY_ANNOTATION}, which gives its key");
        };
        let composer = &object["metadata"]["ownerReferences"][0]["name"];
        let (theirs, ours) = (owner(&object, composer), owner(xr, &xr["metadata"]["name"]));
        ensure!(
            composer.is_null() || theirs == ours,
            "{file} holds resources of {theirs}, but the claim is {ours}; check its name and namespace"
        );
        if let Some(other) = resources.insert(key.to_owned(), object.clone()) {
            let both = list([&other, &object]);
            bail!("in {file}, {both} share the key {key:?}; keep one cluster's resources only");
        }
    }
    // A failed export must not pass for a cluster that does not exist.
    ensure!(
        !resources.is_empty(),
        "{file} holds no composed resource; for a new cluster, leave out --observed-resources"
    );
    Ok(resources)
}

pub fn expect_one_if_observed(claims: &[Claim], observed: Option<&Path>) -> Result<()> {
    ensure!(
        claims.len() == 1 || observed.is_none(),
        "--observed-resources is for one cluster, and the files hold {}",
        claims.len()
    );
    Ok(())
}

/// The claim that an XR or a resource is labelled with, or else the XR, as `namespace/name`.
pub fn owner(object: &Value, xr_name: &Value) -> String {
    let (metadata, labels) = (&object["metadata"], &object["metadata"]["labels"]);
    full_name(&json!({"metadata": {
        "name": labels.get("crossplane.io/claim-name").unwrap_or(xr_name),
        "namespace": labels.get("crossplane.io/claim-namespace").unwrap_or(&metadata["namespace"]),
    }}))
}
