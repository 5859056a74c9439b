//! What a machine type's name says: `n2-standard-8` is the family N2, with 8 cores.

use super::limits::*;

/// A machine type's name, in lower case.
pub struct Machine(String);

impl Machine {
    pub fn of(machine_type: &str) -> Self {
        Self(machine_type.to_lowercase())
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    pub fn family(&self) -> &str {
        match self.0.split('-').next().unwrap_or_default() {
            "custom" => "n1",
            family => family,
        }
    }

    pub fn cores(&self) -> Option<u32> {
        self.0.split('-').find_map(|part| part.parse().ok())
    }

    pub fn is_arm(&self) -> bool {
        ARM_FAMILIES.contains(&self.family())
    }

    /// `None` for a family that is not known.
    pub fn boot_disks(&self) -> Option<&'static [&'static str]> {
        Some(
            BOOT_DISKS
                .iter()
                .find(|it| it.0.contains(&self.family()))?
                .1,
        )
    }

    pub fn attaches_local_ssds(&self) -> bool {
        LOCAL_SSD_FAMILIES.contains(&self.family()) && !self.0.starts_with("a2-ultragpu-")
    }

    /// The type and the number.
    pub fn built_in_gpus(&self) -> Option<(&'static str, u32)> {
        let (_, gpu) = BUILT_IN_GPUS.iter().find(|it| self.0.starts_with(it.0))?;
        let named = self
            .0
            .split('-')
            .find_map(|part| part.strip_suffix('g')?.parse().ok());
        let listed = GPU_COUNTS.iter().find(|it| it.0 == self.0).map(|it| it.1);
        Some((gpu, named.or(listed).unwrap_or(1)))
    }

    /// Equal for two types with the same disks and GPUs. Where those are built in, even the size decides their number.
    pub fn hardware(&self) -> &str {
        let has_own =
            self.built_in_gpus().is_some() || self.family() == "z3" || self.0.ends_with("lssd");
        if has_own { &self.0 } else { self.family() }
    }
}
