//! The launch template that gives a node group what it has no field for.
//!
//! A group cannot swap its template, so a template is never edited, and is named after two digests. The
//! first stands for what the claim asks: another one is another generation of the pool. The second stands
//! for the defaults and the tags of the day, which reach only a generation that is made anyway.

pub mod causes;
pub mod foreign;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::kinds::DependentKind;
use super::machine::family_of;
use super::user_data;
use crate::api::{Digest, Pool, TextMap};
use crate::cloud::{Context, Dependent, DesiredSettings, Past, Timing, map};
use crate::settings::{self, DottedPath, Object};
use crate::state::Record;

const KEY_PREFIX: &str = "launch-template-";
const DEFAULT_DISK_TYPE: &str = "gp3";
pub const NAME: &str = "launchTemplate.name";
/// In hex digits. Format 1's names have only the first.
const ASKED_DIGITS: usize = 6;
const BIRTH_DIGITS: usize = 4;

pub fn add(
    context: &Context,
    pool: &Pool,
    past: &Past,
    image: &str,
    tags: &TextMap,
    desired: &mut DesiredSettings,
) {
    let prefix = format!("{}-{}-", context.stem, pool.name);
    let used = (past.records.iter())
        .filter_map(|it| it.spec.settings.at(NAME)?.as_str()?.strip_prefix(&prefix));
    let used: Vec<_> = used.collect();
    let is_adopted = past.is_watched
        || used.is_empty() && past.records.iter().any(|it| it.spec.adopted.is_some());
    let takes_defaults = !is_adopted && ruled_out_by(pool).is_none();
    let is_needed =
        is_asked_for(context, pool) || takes_defaults && !context.launch_template.is_empty();
    if !is_needed {
        desired.name("diskSize", pool.settings.disk_size_gb);
    }
    let Some((asked, mut content)) =
        (is_needed || takes_defaults).then(|| asked(context, pool, image, &used))
    else {
        return;
    };
    let reference =
        |digests: &str| json!({"name": format!("{prefix}{digests}"), "version": "1", "id": null});
    if is_needed {
        desired.named.put("launchTemplate", reference(&asked));
        desired.exclude("diskSize");
    }
    harden(&mut content, image_sent(pool, image), tags);
    settings::patch(&mut content, context.launch_template);
    let mut newest = asked.clone();
    // An override of the reference has the last word.
    if foreign::named(pool).is_none() {
        newest += &Digest::of(&content).short(BIRTH_DIGITS);
        desired.at_birth.put("launchTemplate", reference(&newest));
        desired.at_birth.put("diskSize", Value::Null);
    }
    let dependent = |digests: &str, timing| {
        let (override_key, kind) = (override_key(pool), DependentKind::LaunchTemplate.kind());
        let mut template = Dependent::new(
            &format!("{override_key}.{digests}"),
            kind,
            None,
            content.clone().into(),
            timing,
        );
        template.settings.put("name", format!("{prefix}{digests}"));
        Dependent {
            override_key,
            ..template
        }
    };
    desired
        .dependents
        .push(match used.contains(&newest.as_str()) {
            true => dependent(&newest, Timing::Before { supplies: None }),
            false => dependent(&newest, Timing::BeforeNext(pool.name.clone())),
        });
    // These are made again should they be lost.
    let older = used
        .iter()
        .filter(|it| it.starts_with(&asked) && **it != newest);
    desired
        .dependents
        .extend(older.map(|it| dependent(it, Timing::AtOnce)));
}

/// A running group keeps its template for as long as the claim asks the same of it.
pub fn carry_over(record: &Record, at_birth: &Object, desired: &mut Object) {
    let [Some(running), Some(newest)] =
        [&record.spec.settings, at_birth].map(|it| it.at(NAME)?.as_str())
    else {
        return;
    };
    let without = |digits| {
        newest
            .get(..newest.len().saturating_sub(digits))
            .unwrap_or_default()
    };
    if running.starts_with(without(ASKED_DIGITS + BIRTH_DIGITS)) {
        settings::patch(desired, at_birth);
    }
    if running.starts_with(without(BIRTH_DIGITS)) {
        desired.put(
            "launchTemplate",
            record.spec.settings.get("launchTemplate").cloned(),
        );
    }
}

pub fn override_key(pool: &Pool) -> String {
    format!("{KEY_PREFIX}{}", pool.name)
}

/// The AMI type that decides the disks and the user data: an override's, if that is a known one.
pub fn image_sent<'a>(pool: &'a Pool, image: &'a str) -> &'a str {
    let overridden = pool
        .settings
        .overrides
        .get("amiType")
        .and_then(Value::as_str);
    overridden
        .filter(|it| family_of(it).is_some())
        .unwrap_or(image)
}

/// The override that cannot go with a template of ours.
pub fn ruled_out_by(pool: &Pool) -> Option<&'static str> {
    let overrides = &pool.settings.overrides;
    [
        ("remoteAccess", overrides.get("remoteAccess")),
        ("diskSize", overrides.get("diskSize")),
        ("launchTemplate", foreign::named(pool)),
    ]
    .into_iter()
    .find_map(|(key, value)| (!value?.is_null()).then_some(key))
}

/// Whether the claim says something that only a template can.
pub fn is_asked_for(context: &Context, pool: &Pool) -> bool {
    let settings = &pool.settings;
    foreign::is_given_up(pool)
        || settings.max_pods.is_some()
        || settings.disk_type.is_some()
        || pool
            .fields
            .get("kubelet")
            .is_some_and(|it| it != &json!({}))
        || !settings.sysctls.is_empty()
        || settings.reservation.is_some()
        || context.claim.spec.encryption.disk_key.is_some()
        || patch(context, pool).is_some_and(|it| !it.is_empty())
}

pub fn patch<'a>(context: &Context<'a>, pool: &Pool) -> Option<&'a Object> {
    context
        .claim
        .spec
        .resource_overrides
        .get(&override_key(pool))
}

/// The first digest, and the content that it stands for. `used` are the digests of the pool's templates.
fn asked(context: &Context, pool: &Pool, image: &str, used: &[&str]) -> (String, Object) {
    let patch = patch(context, pool).filter(|it| !it.is_empty());
    let with = |image: &str, disk_type: &str, patch: Option<&Object>| {
        let content = content(context, pool, image, disk_type);
        let mut digest = Digest::of(&(&content, patch, &pool.name));
        if !context.launch_template.is_empty() {
            digest = Digest::of(&(digest, context.launch_template));
        }
        (digest.short(ASKED_DIGITS), content)
    };
    let typed = pool
        .settings
        .disk_type
        .as_deref()
        .unwrap_or(DEFAULT_DISK_TYPE);
    let (lower, upper) = (typed.to_lowercase(), typed.to_uppercase());
    let (usual, content) = with(image_sent(pool, image), &lower, patch);
    let is_used = |digest: &String| used.iter().any(|it| it.starts_with(digest));
    if used.is_empty() || is_used(&usual) {
        return (usual, content);
    }
    // Format 1 named a template after the type as it was typed, an empty patch, and an image that was overridden.
    let empty = Object::new();
    let patches = [patch.or(Some(&empty)), patch].into_iter();
    let mut spellings =
        patches.flat_map(|patch| [typed, &lower, &upper].map(|it| with(image, it, patch).0));
    (spellings.find(is_used).unwrap_or(usual), content)
}

fn content(context: &Context, pool: &Pool, image: &str, disk_type: &str) -> Object {
    let (settings, (device, default_size)) = (&pool.settings, data_disk(image));
    let mut disk = json!({
        "volumeSize": settings.disk_size_gb.unwrap_or(default_size),
        "volumeType": disk_type,
        "deleteOnTermination": "true",
    });
    if let Some(key) = &context.claim.spec.encryption.disk_key {
        disk["kmsKeyId"] = key.as_str().into();
    }
    let mut content = Object::new();
    content.put("region", context.location);
    content.put(
        "blockDeviceMappings",
        json!([{"deviceName": device, "ebs": disk}]),
    );
    content.put(
        "userData",
        user_data::of(pool, image).map(|text| BASE64_STANDARD.encode(text)),
    );
    if let Some(reservation) = &settings.reservation {
        let key = if reservation.starts_with("arn:") {
            "capacityReservationResourceGroupArn"
        } else {
            "capacityReservationId"
        };
        content.put(
            "capacityReservationSpecification.capacityReservationTarget",
            json!({key: reservation}),
        );
    }
    content
}

/// A hop limit of 2 lets pods that are off the host's network reach the metadata service.
fn harden(content: &mut Object, image: &str, tags: &TextMap) {
    content.put(
        "metadataOptions",
        json!({"httpEndpoint": "enabled", "httpTokens": "required", "httpPutResponseHopLimit": 2}),
    );
    if let Some(Value::Array(disks)) = content.get_mut("blockDeviceMappings") {
        // Its system is on a disk of its own, which takes its size from the image.
        if image.starts_with("BOTTLEROCKET") {
            let mut system = json!({"deviceName": "/dev/xvda", "ebs": disks[0]["ebs"]});
            json_patch::merge(
                &mut system["ebs"],
                &json!({"volumeSize": null, "volumeType": DEFAULT_DISK_TYPE}),
            );
            disks.push(system);
        }
        disks
            .iter_mut()
            .for_each(|disk| disk["ebs"]["encrypted"] = "true".into());
    }
    if let Some(tags) = map(tags) {
        let each = ["instance", "volume", "network-interface"]
            .map(|it| json!({"resourceType": it, "tags": tags}));
        content.put("tagSpecifications", each.to_vec());
    }
}

/// The device that holds the containers, and its size if the claim names none.
pub fn data_disk(image: &str) -> (&'static str, u32) {
    match image {
        _ if image.starts_with("WINDOWS") => ("/dev/sda1", 50),
        _ if image.starts_with("BOTTLEROCKET") => ("/dev/xvdb", 20),
        _ => ("/dev/xvda", 20),
    }
}

/// Whether a template exists for what the claim now asks.
pub fn exists(context: &Context, pool: &Pool, image: &str) -> bool {
    let prefix = override_key(pool) + ".";
    let keys = context.dependents.range(prefix.clone()..).map(|it| it.0);
    let used: Vec<_> = keys.map_while(|key| key.strip_prefix(&prefix)).collect();
    let (asked, _) = asked(context, pool, image, &used);
    used.iter().any(|it| it.starts_with(&asked))
}

pub fn stem_in<'r>(key: &str, record: &'r Record) -> Option<&'r str> {
    let (pool, digest) = key.strip_prefix(KEY_PREFIX)?.rsplit_once('.')?;
    let name = record.spec.settings.get("name")?.as_str()?;
    name.strip_suffix(&format!("-{pool}-{digest}"))
}
