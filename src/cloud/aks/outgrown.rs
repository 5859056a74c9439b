//! What an adopted pool came with, and Azure would refuse beside an edit.
//!
//! Each rule needs a change, so none touches a pool that is at rest. What protects the nodes, such as
//! FIPS or encryption at the host, is never given up unasked.

use serde_json::Value;

use super::kinds::RULES;
use super::machine::Machine;
use crate::cloud::{Edit, Impact};
use crate::settings::DottedPath;

const UNAVAILABLE: &str = "upgradeSettings.maxUnavailable";

pub fn paths(edit: &Edit) -> Vec<&'static str> {
    let to_system = edit.changes_to("mode", "System");
    let to_spot = edit.changes_to("priority", "Spot");
    let taints = edit.edited.get("nodeTaints").and_then(Value::as_array);
    let mut taints = taints.into_iter().flatten().filter_map(Value::as_str);
    let has_hard_taint = taints
        .any(|it| !it.starts_with("CriticalAddonsOnly=") && !it.ends_with(":PreferNoSchedule"));
    let was_spot = edit.texts("priority")[0] == "Spot";
    let purpose = Edit::paths_of(&[
        (
            to_system && (was_spot || edit.edited.at(UNAVAILABLE).is_some()),
            &[UNAVAILABLE, "upgradeSettings.maxSurge"],
        ),
        (to_system && has_hard_taint, &["nodeTaints"]),
        (to_system, &["priority"]),
        (to_spot, &["mode", "capacityReservationGroupId"]),
        (
            (to_spot || edit.changes_to("osDiskType", "Ephemeral"))
                && edit.texts("scaleDownMode")[1] == "Deallocate",
            &["scaleDownMode"],
        ),
        (
            edit.changes("osType"),
            &["osSku", "kubeletConfig", "linuxOsConfig", "windowsProfile"],
        ),
        (edit.changes_to("osType", "Windows"), &["mode"]),
        (
            edit.changes("osType") || edit.changes("osSku"),
            &["snapshotId"],
        ),
        (
            edit.changes_to("nodePublicIpEnabled", false),
            &[
                "nodePublicIpPrefixId",
                "nodeNetworkProfile.nodePublicIpTags",
            ],
        ),
    ]);
    [purpose, machine(edit), rotation(edit)].concat()
}

/// A rotation creates the default pool anew. Azure then fills in a surge, and the provider would see a difference.
fn rotation(edit: &Edit) -> Vec<&'static str> {
    // No other pool has a type.
    let lacks_surge =
        edit.adopted.contains_key("type") && !edit.edited.contains_key("upgradeSettings");
    let mut fields = RULES.pool_kind(true).fields.iter();
    let needs_one =
        lacks_surge && fields.any(|it| it.impact == Impact::Rolling && edit.changes(it.path));
    Edit::paths_of(&[(needs_one, &["upgradeSettings"])])
}

fn machine(edit: &Edit) -> Vec<&'static str> {
    let [old, Some(new)] = edit.texts("vmSize").map(Machine::of) else {
        return Vec::new();
    };
    let (is_other, is_ephemeral) = (
        edit.changes("vmSize"),
        edit.texts("osDiskType")[1] == "Ephemeral",
    );
    let loses_disk = is_other && new.lacks_local_disk();
    let size = edit.edited.get("osDiskSizeGb").and_then(Value::as_u64);
    let is_too_large = size
        .zip(new.local_gb())
        .is_some_and(|(size, room)| size > room.into());
    Edit::paths_of(&[
        (loses_disk && is_ephemeral, &["osDiskType"]),
        (
            loses_disk && edit.texts("kubeletDiskType")[1] == "Temporary",
            &["kubeletDiskType"],
        ),
        (
            (is_other || edit.changes("osDiskType")) && is_ephemeral && is_too_large && !loses_disk,
            &["osDiskSizeGb"],
        ),
        (
            old.as_ref().is_some_and(|old| old.gpu() != new.gpu()),
            &["gpuDriver"],
        ),
        (
            old.is_some_and(|old| old.accelerator != new.accelerator),
            &["gpuInstance"],
        ),
    ])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_default_pool_gets_a_surge_with_its_first_rotation_and_no_sooner() {
        let pool = |pods, team| {
            let pool =
                json!({"type": "VirtualMachineScaleSets", "maxPods": pods, "tags": {"team": team}});
            serde_json::from_value(pool).unwrap()
        };
        let adopted = &pool(30, "a");
        let outgrown = |edited| {
            paths(&Edit {
                adopted,
                edited: &edited,
            })
        };
        assert_eq!(outgrown(pool(60, "a")), ["upgradeSettings"]);
        assert!(outgrown(pool(30, "b")).is_empty());
    }
}
