//! What an adopted pool came with, and GKE would refuse beside an edit.
//!
//! Each rule needs a change, so none touches a pool that is at rest. What protects the nodes, such as
//! a sandbox or confidential memory, is never given up unasked.

use serde_json::Value;

use super::limits::{DISK_TYPES, HYPERDISK};
use super::machine::Machine;
use crate::cloud::Edit;
use crate::settings::{DottedPath, is_zero};

const MACHINE_TYPE: &str = "nodeConfig.machineType";
const DISK_TYPE: &str = "nodeConfig.diskType";
const GPUS: &str = "nodeConfig.guestAccelerator";
const RESERVATION: &str = "nodeConfig.reservationAffinity";
const SPOT: &str = "nodeConfig.spot";
const PREEMPTIBLE: &str = "nodeConfig.preemptible";
const POD_RANGE: &str = "networkConfig.podRange";
const POD_CIDR: &str = "networkConfig.podIpv4CidrBlock";
const STRATEGY: &str = "upgradeSettings.strategy";
const SURGE: [&str; 2] = ["upgradeSettings.maxSurge", "upgradeSettings.maxUnavailable"];

const HYPERDISK_ONLY: &[&str] = &[
    "nodeConfig.bootDisk.provisionedIops",
    "nodeConfig.bootDisk.provisionedThroughput",
    "nodeConfig.storagePools",
];
const LOCAL_SSDS: &[&str] = &[
    "nodeConfig.ephemeralStorageLocalSsdConfig",
    "nodeConfig.localNvmeSsdBlockConfig",
    "nodeConfig.localSsdCount",
    "nodeConfig.localSsdEncryptionMode",
];
const OF_ONE_SYSTEM: &[&str] = &[
    "nodeConfig.containerdConfig",
    "nodeConfig.gcfsConfig",
    "nodeConfig.kubeletConfig",
    "nodeConfig.linuxNodeConfig",
    "nodeConfig.shieldedInstanceConfig",
    "nodeConfig.windowsNodeConfig",
];

pub fn paths(edit: &Edit) -> Vec<&'static str> {
    [machine(edit), rest(edit), upgrades(edit)].concat()
}

fn machine(edit: &Edit) -> Vec<&'static str> {
    let [old, new] = edit.texts(MACHINE_TYPE).map(Machine::of);
    let (is_other, disk) = (old.hardware() != new.hardware(), edit.texts(DISK_TYPE)[1]);
    let loses_disk = is_other
        && DISK_TYPES.contains(&disk)
        && new.boot_disks().is_some_and(|it| !it.contains(&disk));
    let gpu = edit.edited.at(GPUS).and_then(|it| it.get(0));
    let keeps_gpus = (new.built_in_gpus().zip(gpu))
        .is_some_and(|((name, count), gpu)| gpu["type"] == name && gpu["count"] == count);
    let keeps_ssds = old.attaches_local_ssds() && new.attaches_local_ssds();
    Edit::paths_of(&[
        (loses_disk, &[DISK_TYPE]),
        (
            loses_disk || edit.changes(DISK_TYPE) && disk != HYPERDISK,
            HYPERDISK_ONLY,
        ),
        (is_other && !keeps_gpus, &[GPUS]),
        (is_other && !keeps_ssds, LOCAL_SSDS),
        (old.family() != new.family(), &["nodeConfig.minCpuPlatform"]),
    ])
}

fn rest(edit: &Edit) -> Vec<&'static str> {
    let [to_spot, to_preemptible] = [SPOT, PREEMPTIBLE].map(|it| edit.changes_to(it, true));
    // A reservation is of one machine type, on demand.
    let is_reserved = (edit.adopted.at(RESERVATION))
        .is_some_and(|it| it["consumeReservationType"] == "SPECIFIC_RESERVATION");
    let [was_windows, is_windows] =
        (edit.texts("nodeConfig.imageType")).map(|it| it.to_uppercase().starts_with("WINDOWS"));
    Edit::paths_of(&[
        (to_spot, &[PREEMPTIBLE]),
        (to_preemptible, &[SPOT]),
        (
            is_reserved && (to_spot || to_preemptible || edit.changes(MACHINE_TYPE)),
            &[RESERVATION],
        ),
        (was_windows != is_windows, OF_ONE_SYSTEM),
        (
            edit.changes("nodeConfig.serviceAccount"),
            &["nodeConfig.oauthScopes"],
        ),
        (
            edit.changes("networkConfig.subnetwork")
                || edit.changes(POD_RANGE)
                || edit.changes(POD_CIDR),
            &[POD_RANGE, POD_CIDR],
        ),
    ])
}

/// A surge and another strategy exclude each other, and a surge must move at least one node.
fn upgrades(edit: &Edit) -> Vec<&'static str> {
    let names_surge = (SURGE.iter()).any(|it| edit.changes(it) && edit.edited.at(it).is_some());
    let keeps_another =
        !edit.changes(STRATEGY) && edit.edited.at(STRATEGY).is_some_and(|it| it != "SURGE");
    let to_surge = edit.changes_to(STRATEGY, "SURGE") || names_surge && keeps_another;
    let moves_none = (SURGE.iter()).all(|it| is_zero(edit.edited.at(it).unwrap_or(&Value::Null)));
    Edit::paths_of(&[
        (to_surge, &[STRATEGY, "upgradeSettings.blueGreenSettings"]),
        ((names_surge || to_surge) && moves_none, &SURGE),
    ])
}
