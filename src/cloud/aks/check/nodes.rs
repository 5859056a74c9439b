//! What Azure would refuse in a pool's machines and disks.

use crate::api::Pool;
use crate::cloud::aks::limits::*;
use crate::cloud::aks::machine::{Gpu, Machine};
use crate::cloud::{CloudFindings, Context, spelling};

pub fn check(context: &Context, pool: &Pool, findings: &mut CloudFindings) {
    let settings = &pool.settings;
    if settings
        .disk_size_gb
        .is_some_and(|it| !DISK_GB.contains(&it))
    {
        findings.refuse(
            "diskSizeGb",
            format!(
                "is outside what AKS takes; use {} to {}",
                DISK_GB.start(),
                DISK_GB.end()
            ),
        );
    }
    if let Some((pods, size)) = settings.max_pods.zip(settings.node_count())
        && (1..LEAST_PODS_PER_POOL).contains(&pods.saturating_mul(size.min()))
    {
        let message = format!(
            "an AKS pool needs room for {LEAST_PODS_PER_POOL} pods on its fewest nodes; raise it, or the nodes"
        );
        // Which number Azure takes for an autoscaled pool is not documented.
        match size.is_autoscaled() {
            true => findings.warn("maxPods", message),
            false => findings.refuse_with("maxPods", &["count"], message),
        }
    }
    let overridden = settings.overrides.get("vmSize").and_then(|it| it.as_str());
    let Some(name) = overridden.or(settings.machine_type.as_deref()) else {
        return;
    };
    match Machine::of(name) {
        _ if spelling(name, &RESTRICTED_SIZES).is_some() => findings.refuse(
            "machineType",
            "is too small for AKS; choose a size with 2 cores and 4 GB",
        ),
        Some(machine) => {
            purpose(context, pool, &machine, findings);
            ephemeral_disk(pool, &machine, findings);
        }
        None if name.to_lowercase().starts_with("standard_") => {}
        None => findings.refuse(
            "machineType",
            "is not an Azure VM size; write it like Standard_D4s_v5",
        ),
    }
}

fn purpose(context: &Context, pool: &Pool, machine: &Machine, findings: &mut CloudFindings) {
    let (settings, is_system) = (&pool.settings, context.is_system(pool));
    // `Standard_G1` has two cores.
    if is_system && machine.cores < SYSTEM_CORES && !machine.family.starts_with('g') {
        findings.refuse_with(
            "machineType",
            &["mode"],
            format!("an AKS System pool needs {SYSTEM_CORES} cores; choose a larger size"),
        );
    } else if is_system && machine.family == "b" {
        findings.warn(
            "machineType",
            "AKS does not support the B family for a System pool; choose a D size",
        );
    }
    if settings.is_windows() && machine.is_arm() {
        findings.refuse_with(
            "machineType",
            &["os"],
            "is an Arm size, and AKS has no Windows for those; choose one without the p",
        );
    }
    if machine.gpu() == Some(Gpu::Amd)
        && settings
            .overrides
            .get("gpuDriver")
            .is_some_and(|it| it == "Install")
    {
        findings.refuse_with(
            "overrides.gpuDriver",
            &["machineType"],
            "installs NVIDIA's driver, and this size has AMD's GPU; remove it",
        );
    }
}

fn ephemeral_disk(pool: &Pool, machine: &Machine, findings: &mut CloudFindings) {
    let settings = &pool.settings;
    if !(settings.disk_type.as_ref()).is_some_and(|it| it.eq_ignore_ascii_case("Ephemeral")) {
        return;
    }
    if machine.lacks_local_disk() {
        let message = "Ephemeral needs a local disk, and this size has none; use Managed, or a size with a d such as Standard_D4ds_v5";
        return findings.refuse_with("diskType", &["machineType"], message);
    }
    if let Some(room) = machine.local_gb()
        && settings.disk_size_gb.is_some_and(|it| it > room)
    {
        findings.warn(
            "diskSizeGb",
            format!("an Ephemeral disk must fit this size's local disk of {room} GB; lower it"),
        );
    }
}
