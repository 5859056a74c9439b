//! Reads managed resources. Their `atProvider` is Terraform's state in another spelling.

use serde_json::Value;

use super::Contents;
use crate::cloud::Kind;
use crate::dry_run::{group, items, text};
use crate::import::clouds::formats;
use crate::import::{Description, Loose, Rank, Role};
use crate::settings::Object;
use crate::state::RECORD_ANNOTATION;

pub struct ManagedResource {
    /// As kubectl takes it: `kind.group/name`.
    pub name: String,
    /// Its own, or its claim's.
    pub namespace: Option<String>,
    /// Unless it is the one that the function would pick.
    pub provider_config: Option<Value>,
    /// Its policies let it do more than observe.
    pub may_write: bool,
    /// The outermost XR that it is part of.
    pub composite: Option<String>,
    /// Something owns it, and may give it other policies.
    pub is_owned: bool,
    /// This function composed it.
    pub is_ours: bool,
}

/// The kinds that can be read.
pub fn managed_kinds() -> impl Iterator<Item = &'static Kind> {
    formats().map(|(cloud, format)| format.kind_in(cloud))
}

pub fn is_managed(object: &Value) -> bool {
    let has = |field| object["spec"][field].is_object();
    object["kind"].is_string() && (has("forProvider") || has("providerConfigRef"))
}

pub fn read(object: &Value, contents: &mut Contents) {
    let (api_version, kind) = (text(&object["apiVersion"]), text(&object["kind"]));
    let Some((cloud, format)) = formats().find(|it| it.1.kind_in(it.0).is(api_version, kind))
    else {
        let note = format!("managed resources of kind {kind}.{}", group(object));
        contents.passed_over.insert(note);
        return;
    };
    let (metadata, observed) = (&object["metadata"], &object["status"]["atProvider"]);
    let mut values = Value::from(values(&object["spec"]["forProvider"], observed));
    if values.text_at(format.name).is_none() {
        let external = metadata["annotations"].get("crossplane.io/external-name");
        let name = text(external.unwrap_or(&metadata["name"]));
        values[format.name] = name.rsplit(['/', ':']).next().into();
    }
    let mut description = Description::new(cloud, format, values);
    let resource = ManagedResource::of(object);
    if observed["id"].is_null() && format.role != Role::LaunchTemplate {
        let doubt = format!("{} has no status, so its spec was read", resource.name);
        description.notes.doubts.push(doubt);
    }
    description.rank = match (resource.may_write, resource.is_ours) {
        (_, true) => Rank::Ours,
        (true, _) => Rank::FirstHand,
        (false, _) => Rank::Observer,
    };
    description.resource = Some(resource);
    contents.descriptions.push(description);
}

impl ManagedResource {
    fn of(object: &Value) -> Self {
        let (metadata, spec) = (&object["metadata"], &object["spec"]);
        let kind = text(&object["kind"]).to_lowercase();
        let claims = &metadata["labels"]["crossplane.io/claim-namespace"];
        let mut config = spec["providerConfigRef"]
            .as_object()
            .cloned()
            .unwrap_or_default();
        config.retain(|key, value| key == "name" || key == "kind" && value == "ProviderConfig");
        let is_default = config.values().all(|it| it == "default");
        let policies = spec.get("managementPolicies");
        Self {
            name: format!("{kind}.{}/{}", group(object), text(&metadata["name"])),
            namespace: (metadata["namespace"].as_str().or(claims.as_str())).map(String::from),
            provider_config: (!is_default).then(|| config.into()),
            may_write: policies.is_none_or(|all| items(all).any(|it| it != "Observe")),
            composite: (metadata["labels"]["crossplane.io/composite"].as_str()).map(String::from),
            is_owned: items(&metadata["ownerReferences"]).next().is_some(),
            is_ours: metadata["annotations"].get(RECORD_ANNOTATION).is_some(),
        }
    }
}

/// What the provider saw, and from the spec what it does not show.
fn values(asked: &Value, observed: &Value) -> Object {
    let (mut asked, mut observed) = (asked.clone(), observed.clone());
    drop_references(&mut asked);
    drop_leftovers(&mut observed, &asked);
    let layers = [asked, observed].into_iter();
    let layers = layers.filter_map(|it| serde_json::from_value::<Object>(it).ok());
    layers.flatten().filter(|it| !it.1.is_null()).collect()
}

/// The provider has written what they stand for beside them.
fn drop_references(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_references),
        Value::Object(block) => block.retain(|key, value| {
            drop_references(value);
            let is_named_so = ["Ref", "Refs", "Selector"]
                .iter()
                .any(|it| key.ends_with(it));
            !is_named_so || value.is_string()
        }),
        _ => {}
    }
}

/// A label or a tag never leaves `atProvider`, so only those count that the spec still has. One that
/// does run stays anyway, since a takeover keeps what the claim does not name.
fn drop_leftovers(observed: &mut Value, asked: &Value) {
    match observed {
        Value::Array(list) => {
            (list.iter_mut().zip(items(asked))).for_each(|it| drop_leftovers(it.0, it.1))
        }
        Value::Object(block) => {
            for (key, value) in block {
                let is_map = ["labels", "tags"]
                    .iter()
                    .any(|it| key.to_lowercase().ends_with(it));
                match (value, &asked[key]) {
                    (Value::Object(map), Value::Object(own)) if is_map => {
                        map.retain(|key, _| own.contains_key(key))
                    }
                    (value, asked) => drop_leftovers(value, asked),
                }
            }
        }
        _ => {}
    }
}
