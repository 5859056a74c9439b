//! Finds the resources in Terraform's state file, and in the output of `terraform show -json`.

use anyhow::{Result, ensure};
use serde_json::Value;

use super::Contents;
use crate::dry_run::{items, text};
use crate::import::clouds::formats;
use crate::import::loose::{join, unread};
use crate::import::{Description, Role, SENSITIVE};

struct Resource<'a> {
    kind: &'a str,
    values: Value,
    /// The paths of the sensitive values, which `values` no longer has.
    secrets: Vec<String>,
}

pub fn wrote(document: &Value) -> bool {
    document.get("format_version").is_some() || document.get("lineage").is_some()
}

pub fn read(document: &Value, contents: &mut Contents) -> Result<()> {
    let (resources, is_planned) = match document.get("lineage") {
        Some(_) => (in_state_file(document)?, false),
        None => shown(document),
    };
    for resource in resources.into_iter().filter(|it| it.values.is_object()) {
        let Some((cloud, format)) = formats().find(|it| it.1.terraform_type == resource.kind)
        else {
            let kind = resource.kind;
            (contents.passed_over).insert(format!("Terraform's resources of type {kind}"));
            continue;
        };
        let mut description = Description::new(cloud, format, resource.values);
        let secrets = resource.secrets.iter();
        (description.notes.left_out).extend(secrets.map(|path| format!("{path} {SENSITIVE}")));
        if is_planned && format.role == Role::Cluster {
            let doubt = "it comes from a Terraform plan; only a cluster that exists can be adopted";
            description.notes.doubts.push(doubt.into());
        }
        contents.descriptions.push(description);
    }
    Ok(())
}

fn in_state_file(state: &Value) -> Result<Vec<Resource<'_>>> {
    ensure!(
        state["version"] == 4 && state["resources"].is_array(),
        "this state file is encrypted, or not of version 4; give the output of `terraform show -json` instead"
    );
    let mut found = Vec::new();
    for resource in items(&state["resources"]).filter(|it| it["mode"] != "data") {
        // A deposed object has been replaced, and only waits to be destroyed.
        for instance in items(&resource["instances"]).filter(|it| it["deposed"].is_null()) {
            let mut values = instance["attributes"].clone();
            let sensitive = items(&instance["sensitive_attributes"]);
            let secrets = sensitive.filter_map(|steps| withhold_at(&mut values, steps));
            found.push(Resource {
                kind: text(&resource["type"]),
                secrets: secrets.collect(),
                values,
            });
        }
    }
    Ok(found)
}

/// Each step names an attribute, or holds a map's key or a list's index.
fn withhold_at(values: &mut Value, steps: &Value) -> Option<String> {
    let (mut value, mut path) = (values, String::new());
    for step in items(steps) {
        value = match step["value"].get("value").unwrap_or(&step["value"]) {
            Value::String(key) => {
                path = join(&path, key);
                value.get_mut(key)?
            }
            index => value.get_mut(usize::try_from(index.as_u64()?).ok()?)?,
        };
    }
    (!unread(&value.take(), &path).is_empty()).then_some(path)
}

/// Of a plan, what exists already comes before what is planned. True if they are only planned.
fn shown(document: &Value) -> (Vec<Resource<'_>>, bool) {
    let is_cluster = |it: &Resource| {
        formats()
            .any(|(_, format)| (format.role, format.terraform_type) == (Role::Cluster, it.kind))
    };
    let mut choices = [
        (&document["values"], false),
        (&document["prior_state"]["values"], false),
        (&document["planned_values"], true),
    ]
    .map(|(values, is_planned)| (in_module(&values["root_module"]), is_planned));
    choices.sort_by_key(|(found, _)| (!found.iter().any(is_cluster), found.is_empty()));
    let [(mut found, is_planned), ..] = choices;
    if is_planned {
        found.iter_mut().for_each(|it| inherit_place(it, document));
    }
    (found, is_planned)
}

fn in_module(module: &Value) -> Vec<Resource<'_>> {
    let own = items(&module["resources"]).filter(|resource| resource["mode"] != "data");
    let own = own.map(|resource| {
        let (mut values, mut secrets) = (resource["values"].clone(), Vec::new());
        withhold(&mut values, &resource["sensitive_values"], "", &mut secrets);
        Resource {
            kind: text(&resource["type"]),
            values,
            secrets,
        }
    });
    own.chain(items(&module["child_modules"]).flat_map(in_module))
        .collect()
}

/// `marks` has the shape of `value`, with `true` for what is sensitive.
fn withhold(value: &mut Value, marks: &Value, path: &str, secrets: &mut Vec<String>) {
    match value {
        _ if marks == true => {
            let is_set = !unread(&value.take(), path).is_empty();
            secrets.extend(is_set.then(|| path.to_owned()));
        }
        Value::Array(list) => {
            for (item, marks) in list.iter_mut().zip(items(marks)) {
                withhold(item, marks, path, secrets);
            }
        }
        Value::Object(block) => {
            for (key, value) in block {
                withhold(value, &marks[key], &join(path, key), secrets);
            }
        }
        _ => {}
    }
}

/// A resource that is only planned has no id that would say where it is, but its provider may.
fn inherit_place(resource: &mut Resource, plan: &Value) {
    let providers = plan["configuration"]["provider_config"].as_object();
    let own: Vec<_> = (providers.into_iter().flat_map(|it| it.values()))
        .filter(|provider| resource.kind.split('_').next() == provider["name"].as_str())
        .collect();
    let ([provider], Some(values)) = (&own[..], resource.values.as_object_mut()) else {
        return;
    };
    for key in ["zone", "region", "project"] {
        let value = values.entry(key).or_insert(Value::Null);
        if value.is_null() {
            *value = argument(provider, key, plan).cloned().unwrap_or_default();
        }
    }
}

/// A provider's argument, if it is a constant, or a variable of the root module that is no secret.
fn argument<'a>(provider: &'a Value, key: &str, plan: &'a Value) -> Option<&'a Value> {
    let expression = &provider["expressions"][key];
    let [reference] = Vec::from_iter(items(&expression["references"]))[..] else {
        return expression.get("constant_value");
    };
    let name = text(reference).strip_prefix("var.")?;
    let is_secret = plan["configuration"]["root_module"]["variables"][name]["sensitive"] == true;
    (provider["module_address"].is_null() && !is_secret).then(|| &plan["variables"][name]["value"])
}
