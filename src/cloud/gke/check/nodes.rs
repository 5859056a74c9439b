//! What Google would refuse in a pool's machines, disks and GPUs.

use crate::api::{Gpu, Pool, PoolSettings, SupportPlan};
use crate::cloud::gke::limits::*;
use crate::cloud::gke::machine::Machine;
use crate::cloud::{CloudFindings, Context, spelling};
use crate::settings::DottedPath;

pub fn check(context: &Context, pool: &Pool, findings: &mut CloudFindings) {
    let settings = &pool.settings;
    let overridden = settings
        .overrides
        .at("nodeConfig.machineType")
        .and_then(|it| it.as_str());
    let machine = Machine::of(
        overridden
            .or(settings.machine_type.as_deref())
            .unwrap_or_default(),
    );
    match machine.name() {
        name if name.contains(['.', '_', ' ']) => findings.refuse(
            "machineType",
            "is not a Compute Engine machine type; write it like n2-standard-4",
        ),
        "f1-micro" => findings.refuse(
            "machineType",
            "has too little memory for GKE; choose e2-small or larger",
        ),
        "e2-micro" if context.is_system(pool) => findings.warn(
            "machineType",
            "leaves GKE's own pods hardly any room; choose e2-medium or larger",
        ),
        _ => {}
    }
    if settings.is_spot() && settings.overrides.at("nodeConfig.preemptible") == Some(&true.into()) {
        let message =
            "a pool is spot or preemptible, not both; remove overrides.nodeConfig.preemptible";
        findings.refuse_with("spot", &["overrides"], message);
    }
    disk(settings, &machine, findings);
    if settings.is_windows() {
        windows(context, settings, &machine, findings);
    } else if let Some(gpu) = &settings.gpu {
        gpus(gpu, &machine, findings);
    }
}

fn disk(settings: &PoolSettings, machine: &Machine, findings: &mut CloudFindings) {
    if settings.disk_size_gb.is_some_and(|it| it < LEAST_DISK_GB) {
        findings.refuse(
            "diskSizeGb",
            format!("is smaller than the node image; use {LEAST_DISK_GB} or more"),
        );
    }
    if let Some(asked) = settings
        .disk_type
        .as_deref()
        .and_then(|it| spelling(it, &DISK_TYPES))
        && let Some(taken) = machine.boot_disks().filter(|it| !it.contains(&asked))
    {
        let message = format!(
            "{} machines do not boot from {asked}; use {}",
            machine.family(),
            taken.join(" or ")
        );
        // Google adds disk types to a family, but gives none of the old ones to a family without them.
        match taken.iter().all(|it| !it.starts_with("pd-")) {
            true => findings.refuse_with("diskType", &["machineType"], message),
            false => findings.warn("diskType", message),
        }
    }
}

fn windows(
    context: &Context,
    settings: &PoolSettings,
    machine: &Machine,
    findings: &mut CloudFindings,
) {
    if machine.is_arm() || machine.built_in_gpus().is_some() || settings.gpu.is_some() {
        findings.refuse_with(
            "os",
            &["machineType", "gpu"],
            "GKE runs Windows on neither Arm nor GPUs; choose a type such as n2-standard-4",
        );
    }
    if settings.max_pods.is_some_and(|it| it > MOST_WINDOWS_PODS) {
        findings.warn(
            "maxPods",
            format!("GKE supports {MOST_WINDOWS_PODS} on Windows; lower it"),
        );
    }
    let spec = &context.claim.spec;
    if spec.support == Some(SupportPlan::Extended)
        || (spec.upgrade_channel.as_ref())
            .is_some_and(|it| it.eq_ignore_ascii_case(CALENDAR.extended.1))
    {
        findings.warn(
            "os",
            "the EXTENDED channel takes no Windows pools; choose another upgradeChannel, with standard support",
        );
    }
}

fn gpus(gpu: &Gpu, machine: &Machine, findings: &mut CloudFindings) {
    let Some(asked) = gpu.r#type.as_deref().map(str::to_lowercase) else {
        return;
    };
    // That is the same GPU, licensed as a workstation.
    let (asked, count) = (asked.trim_end_matches("-vws"), gpu.count.unwrap_or(1));
    let comes_with = BUILT_IN_GPUS
        .iter()
        .rfind(|it| it.1 == asked)
        .map(|it| it.0);
    let attached = ATTACHED_GPUS.iter().find(|it| it.0 == asked).map(|it| it.1);
    let name = machine.name();
    let message = match (machine.built_in_gpus(), comes_with, attached) {
        (_, None, None) => return,
        (Some(own), ..) if own == (asked, count) => return,
        (Some((own, count)), ..) => {
            format!("{name} comes with {count} {own}; write {{type: {own}, count: {count}}}")
        }
        _ if machine.boot_disks().is_none() => return,
        (None, Some(start), _) => {
            format!("{asked} cannot be attached; choose a machineType that starts with {start}")
        }
        (None, _, Some(_)) if machine.family() != "n1" => {
            format!("{asked} attaches only to n1 machines; choose one")
        }
        (None, _, Some(counts)) => {
            let fitting = counts
                .iter()
                .filter(|it| machine.cores().is_none_or(|cores| cores <= it.1));
            let fitting: Vec<_> = fitting.map(|it| it.0).collect();
            if !fitting.is_empty() && !fitting.contains(&count) {
                findings.warn(
                    "gpu.count",
                    format!("{name} does not take {count} {asked}; use one of {fitting:?}"),
                );
            }
            return;
        }
    };
    findings.refuse_with("gpu", &["machineType"], message);
}
