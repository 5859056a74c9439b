//! Edits that do not go with what an adopted group came with, which the claim need not name.

use super::template::refuse_beside;
use crate::api::Pool;
use crate::cloud::eks::machine::{CUSTOM, Machine, image_of};
use crate::cloud::eks::template::foreign::{self, ID, RIVALS};
use crate::cloud::eks::template::{self, NAME};
use crate::cloud::{CloudFindings, Context};
use crate::settings::{DottedPath, Object, is_zero};
use crate::state::Record;

const WAY_OUT: &str = r#"set overrides.launchTemplate to {id: ""}"#;

/// `edited` are the settings that the claim would give the group of this `record`.
pub fn check(
    context: &Context,
    pool: &Pool,
    record: &Record,
    edited: &Object,
    findings: &mut CloudFindings,
) {
    let running = &record.spec.settings;
    if edited.at(ID).is_some() {
        beside_its_own(pool, record, edited, findings);
    } else if edited.at(NAME).is_none() {
        if edited.get("amiType").is_some_and(|it| it == CUSTOM) && pool.settings.image.is_none() {
            let message = "is CUSTOM, which needs a launch template; name another image";
            findings.refuse_with("image", &["overrides.launchTemplate"], message);
        }
    } else if foreign::named(pool).is_none()
        && (running.at(ID).is_some() || running.at(NAME).is_none())
    {
        with_first_of_ours(context, pool, running, edited, findings);
    }
}

fn beside_its_own(pool: &Pool, record: &Record, edited: &Object, findings: &mut CloudFindings) {
    let (running, overrides) = (&record.spec.settings, &pool.settings.overrides);
    // The provider shows no disk size as 0.
    let is_set = |key: &str| edited.get(key).is_some_and(|it| !is_zero(it));
    for key in RIVALS
        .into_iter()
        .filter(|it| is_set(it) && foreign::named(pool).is_none())
    {
        let field = match overrides.contains_key(key) {
            true => format!("overrides.{key}"),
            false => "diskSizeGb".into(),
        };
        findings.refuse(&field, format!("cannot go with the launch template that the pool came with; set it there, or {WAY_OUT} to leave that"));
    }
    if overrides.at(ID).is_none()
        && edited.at(NAME) != running.at(NAME)
        && edited.at(NAME).is_some()
    {
        let message = "the pool's template is known by its id; name this one by its id too";
        findings.refuse("overrides.launchTemplate.name", message);
    }
    let is_same = edited.get("launchTemplate") == running.get("launchTemplate");
    let is_arm = |group: &Object| Some(Machine::of(group.get("instanceTypes")?[0].as_str()?).arm);
    let changes_architecture = is_arm(running)
        .zip(is_arm(edited))
        .is_some_and(|(old, new)| old != new);
    if is_same && changes_architecture && edited.get("amiType").is_some_and(|it| it == CUSTOM) {
        findings.refuse("machineType", "has another architecture than the image in the pool's launch template; name a version with a fitting image in overrides.launchTemplate, in the same edit");
    }
    if foreign::holds_type(edited) {
        if is_same && !record.claim.fields.has_same("machineType", &pool.fields) {
            findings.refuse("machineType", format!("is in the pool's launch template; name a version that has it in overrides.launchTemplate, in the same edit, or {WAY_OUT} to leave that template"));
        }
        if !pool.settings.fallback_machine_types.is_empty() {
            findings.refuse("fallbackMachineTypes", format!("cannot go with the type in the pool's launch template; remove them, or {WAY_OUT} to leave that template"));
        }
    }
}

/// A template of ours is made from the claim alone.
fn with_first_of_ours(
    context: &Context,
    pool: &Pool,
    running: &Object,
    edited: &Object,
    findings: &mut CloudFindings,
) {
    let mut refuse = |field, message| refuse_beside(context, pool, field, message, findings);
    let needs_one = "the pool's settings need a launch template of ours";
    let lost = [(ID, "the template"), ("remoteAccess", "the SSH access")];
    if let Some((_, what)) = lost.iter().find(|it| running.at(it.0).is_some())
        && !foreign::is_given_up(pool)
    {
        refuse(
            "overrides.launchTemplate",
            format!(
                "{needs_one}, and its successor would lose {what} that it came with; {WAY_OUT} to accept that"
            ),
        );
    }
    let assumed = image_of(&pool.settings);
    let assumed = template::image_sent(pool, &assumed);
    let image = edited.get("amiType").and_then(|it| it.as_str());
    if let Some(image) = image.filter(|it| {
        *it != assumed
            && pool.settings.image.is_none()
            && !pool.settings.overrides.contains_key("amiType")
    }) {
        refuse(
            "image",
            format!("{needs_one}, which depends on the image; name one, as it came with {image}"),
        );
    }
    let usual = template::data_disk(image.unwrap_or(assumed)).1;
    if let Some(size) = running
        .get("diskSize")
        .filter(|it| !is_zero(it) && **it != usual)
        && pool.settings.disk_size_gb.is_none()
    {
        refuse(
            "diskSizeGb",
            format!("{needs_one}, which holds the disk's size; name one, as it came with {size}"),
        );
    }
}
