//! Google's limits, as tables. "Docs" is GKE's documentation of October 2026, and "the autoscaler"
//! the `machinetypes` package of GoogleCloudPlatform/cluster-autoscaler of August 2026.

use std::ops::RangeInclusive;

use jiff::civil::date;

use crate::cloud::{Calendar, ImageReach};
use crate::settings::{DottedPath, Object};

/// Docs, `release-schedule`.
pub const CALENDAR: Calendar = Calendar {
    as_of: date(2026, 10, 15),
    minors: &[
        (30, date(2025, 9, 30), date(2026, 7, 30)),
        (31, date(2026, 1, 16), date(2026, 10, 22)),
        (32, date(2026, 4, 27), date(2027, 2, 11)),
        (33, date(2026, 8, 12), date(2027, 6, 12)),
        (34, date(2027, 1, 25), date(2027, 11, 25)),
        (35, date(2027, 4, 11), date(2028, 2, 11)),
        (36, date(2027, 8, 9), date(2028, 6, 9)),
    ],
    extended: ("releaseChannel.channel", "EXTENDED"),
    skipping: None,
};

const STANDARD: &str = "pd-standard";
const BALANCED: &str = "pd-balanced";
const SSD: &str = "pd-ssd";
pub const HYPERDISK: &str = "hyperdisk-balanced";
pub const DISK_TYPES: [&str; 4] = [STANDARD, BALANCED, SSD, HYPERDISK];

/// The autoscaler: the boot disks that each family takes. A published cluster has G2 on pd-standard.
pub const BOOT_DISKS: [(&[&str], &[&str]); 5] = [
    (
        &[
            "e2", "n1", "n2", "n2d", "t2a", "t2d", "c2", "c2d", "a2", "g2",
        ],
        &[STANDARD, BALANCED, SSD],
    ),
    (&["m1", "m2", "m3"], &DISK_TYPES),
    (&["a3", "c3", "c3d", "z3"], &[BALANCED, SSD, HYPERDISK]),
    (&["h3"], &[BALANCED, HYPERDISK]),
    (
        &[
            "n4", "n4a", "n4d", "c4", "c4a", "c4d", "h4d", "m4", "a4", "a4x", "g4",
        ],
        &[HYPERDISK],
    ),
];

/// Compute Engine's docs, `disks/local-ssd`: these take a number of local SSDs. Others come with theirs, or have none.
pub const LOCAL_SSD_FAMILIES: [&str; 9] = ["n1", "n2", "n2d", "c2", "c2d", "m1", "m3", "a2", "g2"];

pub const ARM_FAMILIES: [&str; 4] = ["t2a", "c4a", "n4a", "a4x"];

/// The autoscaler: the GPU that comes with a machine type, by the first start of its name that matches.
pub const BUILT_IN_GPUS: [(&str, &str); 10] = [
    ("a2-ultragpu-", "nvidia-a100-80gb"),
    ("a2-", "nvidia-tesla-a100"),
    ("a3-megagpu-", "nvidia-h100-mega-80gb"),
    ("a3-ultragpu-", "nvidia-h200-141gb"),
    ("a3-", "nvidia-h100-80gb"),
    ("a4-", "nvidia-b200"),
    ("a4x-maxgpu-", "nvidia-gb300"),
    ("a4x-", "nvidia-gb200"),
    ("g2-", "nvidia-l4"),
    ("g4-", "nvidia-rtx-pro-6000"),
];

/// The G machines with more than one GPU. The A machines have their number in their name.
pub const GPU_COUNTS: [(&str, u32); 6] = [
    ("g2-standard-24", 2),
    ("g2-standard-48", 4),
    ("g2-standard-96", 8),
    ("g4-standard-96", 2),
    ("g4-standard-192", 4),
    ("g4-standard-384", 8),
];

/// Docs, `gpus`: only N1 attaches GPUs. Each with its counts, and the most cores for each count.
pub const ATTACHED_GPUS: [(&str, &[(u32, u32)]); 4] = [
    ("nvidia-tesla-t4", &[(1, 48), (2, 48), (4, 96)]),
    ("nvidia-tesla-p4", &[(1, 24), (2, 48), (4, 96)]),
    ("nvidia-tesla-p100", &[(1, 16), (2, 32), (4, 96)]),
    ("nvidia-tesla-v100", &[(1, 12), (2, 24), (4, 48), (8, 96)]),
];

/// The size of the COS image, from Compute Engine's error (magic-modules#13788). No other is smaller.
pub const LEAST_DISK_GB: u32 = 12;

/// They run Docker, and the API refuses them from 1.24 (rancher/dashboard#10088).
const DOCKER_IMAGES: [&str; 4] = ["COS", "UBUNTU", "WINDOWS_LTSC", "WINDOWS_SAC"];

pub fn image_reach(pool: &Object) -> Option<ImageReach> {
    let name = pool.at("nodeConfig.imageType")?.as_str()?;
    if let Some(image) = DOCKER_IMAGES.into_iter().find(|it| *it == name) {
        let cure = "choose the image whose name ends in _CONTAINERD";
        return Some(ImageReach::Minors {
            image,
            minors: 0..=23,
            is_final: true,
            cure,
        });
    }
    // Docs, `windows-server-gke`. A pool that names no release gets 2019.
    let release = || pool.at("nodeConfig.windowsNodeConfig.osversion");
    (name.starts_with("WINDOWS") && release().is_none_or(|it| it == "OS_VERSION_LTSC2019"))
        .then_some(ImageReach::Minors {
            image: "Windows Server 2019",
            minors: 0..=36,
            is_final: false,
            cure: "set overrides.nodeConfig.windowsNodeConfig.osversion: OS_VERSION_LTSC2022",
        })
}

/// Docs, `creating-a-cluster-windows`.
pub const MOST_WINDOWS_PODS: u32 = 110;

/// Docs, `node-pool-upgrade-strategies`: `maxSurge` and `maxUnavailable` together.
pub const NODES_AT_ONCE: RangeInclusive<u32> = 1..=100;

/// What no subnet of a VPC may overlap (`vpc/docs/subnets`).
pub const RESERVED_RANGES: [&str; 6] = [
    "0.0.0.0/8",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "199.36.153.4/30",
    "199.36.153.8/30",
    "224.0.0.0/4",
];
/// Docs, `alias-ips`, like the next.
pub const DEFAULT_SERVICE_RANGE: &str = "34.118.224.0/20";
pub const SERVICE_PREFIXES: RangeInclusive<u8> = 16..=27;
/// The API's error, as rancher/rancher#36254 quotes it.
pub const LONGEST_POD_PREFIX: u8 = 21;
/// Docs, `flexible-pod-cidr`.
pub const DEFAULT_MAX_PODS: u32 = 110;
/// gcloud's limits, for a public and for a private cluster.
pub const MOST_AUTHORIZED_RANGES: (usize, usize) = (50, 100);

/// The API's `NodeKubeletConfig`, where it takes less than a kubelet does. The size is in MiB.
pub const POD_PIDS: RangeInclusive<u32> = 1024..=4_194_303;
pub const IMAGE_GC_PERCENT: RangeInclusive<u32> = 10..=85;
pub const LOG_SIZE: RangeInclusive<u32> = 10..=500;
pub const LOG_FILES: RangeInclusive<u32> = 2..=10;
