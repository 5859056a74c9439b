//! What a VM size's name says, by Azure's `vm-naming-conventions`: `Standard_NC24ads_A100_v4` is the
//! family NC, with 24 cores, the features `ads`, an A100, in version 4.

use super::limits::LOCAL_GB_PER_TWO_CORES;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gpu {
    Nvidia,
    Amd,
}

pub struct Machine {
    /// In lower case, like the next two.
    pub family: String,
    features: String,
    pub accelerator: String,
    /// In the first versions of D and G, the number is a model's and the cores are at least as few.
    pub cores: u32,
    pub version: u32,
}

impl Machine {
    pub fn of(size: &str) -> Option<Self> {
        let size = size.to_lowercase();
        let mut parts: Vec<_> = size
            .strip_prefix("standard_")?
            .split('_')
            .filter(|it| *it != "promo")
            .collect();
        let version = parts
            .last()?
            .strip_prefix('v')
            .and_then(|it| it.parse().ok())
            .filter(|it| *it < 100);
        parts.truncate(parts.len() - usize::from(version.is_some()));
        let (name, accelerator) = parts.split_first()?;
        let (family, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        let (cores, features) = rest.split_at(rest.find(char::is_alphabetic).unwrap_or(rest.len()));
        Some(Self {
            family: family.into(),
            features: features.into(),
            accelerator: accelerator.concat(),
            // `E32-8s_v5` has the disks and memory of 32 cores.
            cores: cores.split('-').next()?.parse().ok()?,
            version: version.unwrap_or(1),
        })
    }

    pub fn is_arm(&self) -> bool {
        self.features.contains('p') || self.accelerator.starts_with("gb")
    }

    /// The N families have one, but for NP, which has an FPGA.
    pub fn gpu(&self) -> Option<Gpu> {
        let is_amd = ["mi", "v620", "v710"]
            .iter()
            .any(|it| self.accelerator.starts_with(it))
            || (&*self.family, self.version) == ("nv", 4);
        let is_gpu = ["nc", "nd", "ng", "nv"]
            .iter()
            .any(|it| self.family.starts_with(it));
        is_gpu.then_some(if is_amd { Gpu::Amd } else { Gpu::Nvidia })
    }

    /// The room for an ephemeral OS disk, if it has any and that is known.
    pub fn local_gb(&self) -> Option<u32> {
        let row = LOCAL_GB_PER_TWO_CORES
            .iter()
            .find(|it| it.0 == self.version && ["d", "e"].contains(&&*self.family));
        row.map(|it| it.1.saturating_mul(self.cores) / 2)
    }

    /// Whether it is known to have no local disk or cache that could hold the OS.
    pub fn lacks_local_disk(&self) -> bool {
        let has = |feature| self.features.contains(feature);
        match (&*self.family, self.version) {
            ("a" | "b", 2) => true,
            ("d" | "e", ..=3) => !has('s'),
            ("d" | "e", 4) => !has('d') && !has('a'),
            ("d" | "e" | "f" | "dc" | "ec", 5..=7) => !has('d'),
            _ => false,
        }
    }
}
