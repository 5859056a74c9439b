//! A launch template that someone else made. Only its id and its version can be seen from here.

use serde_json::{Value, json};

use super::NAME;
use crate::api::Pool;
use crate::settings::{DottedPath, Object};

pub const ID: &str = "launchTemplate.id";
pub const VERSION: &str = "launchTemplate.version";
/// What a group has only without a template.
pub const RIVALS: [&str; 2] = ["diskSize", "remoteAccess"];

/// The override of a pool's template, unless it asks for one of ours.
pub fn named(pool: &Pool) -> Option<&Value> {
    (pool.settings.overrides.get("launchTemplate")).filter(|_| !is_given_up(pool))
}

/// An adopted pool keeps what the claim leaves out, and `kubectl apply` may drop a null. So a blank id says it.
pub fn is_given_up(pool: &Pool) -> bool {
    (pool.settings.overrides.get("launchTemplate")).is_some_and(|it| *it == json!({"id": ""}))
}

pub fn drop_blank_id(settings: &mut Object) {
    if settings.at(ID).is_some_and(|it| it == "") {
        settings.take(ID);
    }
}

/// EKS shows a template's id and its name, but takes only one of them.
pub fn name_once(settings: &mut Object) {
    if settings.at(ID).is_some_and(|it| it != "") {
        settings.take(NAME);
    }
}

/// A group shows no instance type if its template has one, and EKS takes no second.
pub fn holds_type(group: &Object) -> bool {
    group.at(ID).is_some() && !group.contains_key("instanceTypes")
}

/// For as long as the pool has that template, `machineType` only describes it.
pub fn leave_type(adopted: &Object, overrides: &Object, merged: &mut Object) {
    let id = match overrides.get("launchTemplate") {
        Some(Value::Null) => None,
        _ => overrides.at(ID).or(merged.at(ID)),
    };
    if holds_type(adopted) && id == adopted.at(ID) {
        merged.remove("instanceTypes");
    }
}

/// What a group came with that does not go with its first template, or with another.
pub fn outgrown(adopted: &Object, edited: &Object) -> Vec<&'static str> {
    match [adopted, edited].map(|it| it.get("launchTemplate")) {
        [None, Some(_)] => RIVALS.into(),
        [Some(old), Some(new)] if old["id"] != new["id"] => vec![NAME],
        _ => Vec::new(),
    }
}
