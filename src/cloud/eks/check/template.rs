//! What Amazon would refuse in a launch template or beside one, and what a patch on one would lose.

use serde_json::Value;

use crate::api::Pool;
use crate::cloud::eks::machine::{CUSTOM, image_of};
use crate::cloud::eks::template::foreign;
use crate::cloud::eks::{template, user_data};
use crate::cloud::{CloudFindings, Context};
use crate::settings::{DottedPath, Object};

pub fn check(context: &Context, pool: &Pool, image: &str, findings: &mut CloudFindings) {
    tuning(pool, image, findings);
    beside(context, pool, image, findings);
    let own = template::patch(context, pool);
    if let Some(patch) = own {
        let source = format!("resourceOverrides.{}", template::override_key(pool));
        losses(context, pool, image, (&source, patch), findings);
    }
    if !context.launch_template.is_empty() {
        losses(
            context,
            pool,
            image,
            ("the Input's launchTemplate", context.launch_template),
            findings,
        );
    }
    if (pool.settings.reservation.as_ref())
        .is_some_and(|it| !it.starts_with("cr-") && !it.contains(":resource-groups:"))
    {
        findings.refuse(
            "reservation",
            "is neither an id nor a resource group's ARN; write it like cr-0123456789abcdef0",
        );
    }
}

fn tuning(pool: &Pool, image: &str, findings: &mut CloudFindings) {
    let (settings, message) = (
        &pool.settings,
        "on EKS it can only be set for AL2023 and Bottlerocket images; remove it",
    );
    if settings.max_pods.is_some() && !user_data::is_understood_by(image) {
        findings.cannot("maxPods", message);
    }
    let image = template::image_sent(pool, image);
    if !user_data::is_understood_by(image) && !settings.is_windows() {
        findings.no_tuning(settings, message);
    }
    if image.starts_with("BOTTLEROCKET")
        && settings
            .kubelet
            .as_ref()
            .is_some_and(|it| it.cpu_cfs_quota_period.is_some())
    {
        findings.cannot(
            "kubelet.cpuCFSQuotaPeriod",
            "Bottlerocket has no such setting; remove it",
        );
    }
}

/// A merge patch replaces a list or a text whole, and with it what the claim's own fields put there.
fn losses(
    context: &Context,
    pool: &Pool,
    image: &str,
    (source, patch): (&str, &Object),
    findings: &mut CloudFindings,
) {
    let (settings, disks) = (&pool.settings, patch.get("blockDeviceMappings"));
    let mut listed = disks.and_then(Value::as_array).into_iter().flatten();
    let disk = listed
        .find(|it| it["deviceName"] == template::data_disk(template::image_sent(pool, image)).0)
        .map_or(&Value::Null, |it| &it["ebs"]);
    let key = context.claim.spec.encryption.disk_key.as_ref();
    for (field, is_lost, path) in [
        (
            "diskSizeGb",
            settings
                .disk_size_gb
                .is_some_and(|it| disk["volumeSize"] != it),
            "blockDeviceMappings",
        ),
        (
            "diskType",
            (settings.disk_type.as_ref()).is_some_and(|it| disk["volumeType"] != it.to_lowercase()),
            "blockDeviceMappings",
        ),
        (
            "encryption.diskKey",
            key.is_some_and(|it| disk["kmsKeyId"] != *it),
            "blockDeviceMappings",
        ),
        ("maxPods", settings.max_pods.is_some(), "userData"),
        ("kubelet", settings.kubelet.is_some(), "userData"),
        ("sysctls", !settings.sysctls.is_empty(), "userData"),
    ] {
        if is_lost && patch.contains_key(path) {
            let message =
                format!("is lost, since {source}.{path} takes its place; say it there instead");
            match template::exists(context, pool, image) {
                true => findings.warn(field, message),
                false => findings.wrong(field, message),
            }
        }
    }
}

/// Refuses a field that does not go with a template of ours.
pub fn refuse_beside(
    context: &Context,
    pool: &Pool,
    field: &str,
    message: String,
    findings: &mut CloudFindings,
) {
    const CAUSES: [&str; 6] = [
        "maxPods",
        "diskType",
        "kubelet",
        "sysctls",
        "reservation",
        "overrides.launchTemplate",
    ];
    // Only an edit of a pool's own fields can be told from what runs.
    let is_new_patch = template::patch(context, pool).is_some_and(|it| !it.is_empty())
        && !template::exists(context, pool, &image_of(&pool.settings));
    match context.claim.spec.encryption.disk_key.is_some() || is_new_patch {
        true => findings.wrong(field, message),
        false => findings.refuse_with(field, &CAUSES, message),
    }
}

/// The API's `CreateNodegroup`, and the guide's `launch-templates`.
fn beside(context: &Context, pool: &Pool, image: &str, findings: &mut CloudFindings) {
    let settings = &pool.settings;
    let is_overridden = |key| settings.overrides.get(key).is_some_and(|it| !it.is_null());
    let (is_ours, reference) = (template::is_asked_for(context, pool), foreign::named(pool));
    let is_named = reference.is_some_and(|it| !it.is_null());
    let is_displaced =
        reference.is_some_and(|it| it.is_null() || it["name"].is_string() || it["id"].is_string());
    let needs_one = "cannot go with a launch template, which the pool's other settings need";
    for (key, is_wrong, problem, cure) in [
        (
            "remoteAccess",
            is_overridden("remoteAccess") && (is_ours || is_named),
            needs_one,
            "give the template a keyName instead",
        ),
        (
            "diskSize",
            is_overridden("diskSize") && (is_ours || is_named),
            needs_one,
            "use diskSizeGb",
        ),
        (
            "launchTemplate",
            is_displaced && is_ours,
            "takes the place of the template that the pool's other settings need",
            r#"set those in your own, or give it up with {id: ""}"#,
        ),
    ] {
        if is_wrong {
            let (field, message) = (format!("overrides.{key}"), format!("{problem}; {cure}"));
            refuse_beside(context, pool, &field, message, findings);
        }
    }
    if reference.is_some_and(|it| it["id"] == "" && it["name"].is_null()) {
        let message = "a blank id asks for a template of ours; remove what stands beside it";
        findings.refuse("overrides.launchTemplate", message);
    }
    // EKS shows the number that it took, so the provider would roll the group again at every reading.
    let version = settings
        .overrides
        .at(foreign::VERSION)
        .and_then(Value::as_str);
    if version.is_some_and(|it| it.starts_with('$')) {
        findings.refuse(
            "overrides.launchTemplate.version",
            "would never settle; name the version's number",
        );
    }
    if let Some(key) =
        template::ruled_out_by(pool).filter(|_| !is_ours && !context.launch_template.is_empty())
    {
        findings.warn(
            "overrides",
            format!("{key} keeps the Input's launchTemplate from the pool; remove it"),
        );
    }
    if is_named && !is_ours && settings.disk_size_gb.is_some() {
        findings.refuse_with(
            "diskSizeGb",
            &["overrides.launchTemplate"],
            "cannot go with a launch template of your own; set it there",
        );
    }
    let mut patches = template::patch(context, pool)
        .into_iter()
        .chain([context.launch_template]);
    let has_own_image = patches.any(|it| it.contains_key("imageId"));
    if image == CUSTOM && !is_named && !has_own_image {
        findings.refuse(
            "image",
            "CUSTOM needs a launch template with an imageId; name one, or choose another image",
        );
    }
    if image != CUSTOM && has_own_image {
        findings.refuse(
            "image",
            "does not go with the launch template's imageId; set it to CUSTOM",
        );
    }
}
