//! What an instance type's name says, and the image that follows from it.

use super::limits::{IMAGES, ImageFamily};
use crate::api::PoolSettings;
use crate::cloud::ImageReach;

pub const CUSTOM: &str = "CUSTOM";

/// Each is the place of its image in [`ImageFamily::variants`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Accelerator {
    Nvidia = 1,
    Neuron = 2,
}

#[derive(Debug, PartialEq)]
pub struct Machine {
    pub arm: bool,
    pub accelerator: Option<Accelerator>,
}

impl Machine {
    /// A name is a series, a generation and options: `g5g` is a GPU type with a Graviton processor.
    pub fn of(instance_type: &str) -> Self {
        let name = instance_type.to_lowercase();
        let family = name.split(['.', '-']).next().unwrap_or_default();
        let (series, options) = family
            .split_once(|c: char| c.is_ascii_digit())
            .unwrap_or((family, ""));
        let accelerator = match series {
            "g" | "gr" | "p" if options != "ad" => Some(Accelerator::Nvidia),
            "inf" | "trn" => Some(Accelerator::Neuron),
            _ => None,
        };
        // `p6e-gb200` has NVIDIA's Grace processor.
        Self {
            arm: series == "a" || options.starts_with('g') || name.contains("-gb"),
            accelerator,
        }
    }
}

/// The AMI type: the one named, or else the variant of a family that suits the machine.
pub fn image_of(settings: &PoolSettings) -> String {
    let default = if settings.is_windows() {
        "Windows2022"
    } else {
        "AL2023"
    };
    let asked = settings.image.as_deref().unwrap_or(default);
    let Some(family) = IMAGES.iter().find(|it| it.name.eq_ignore_ascii_case(asked)) else {
        return asked.to_uppercase().replace("X86_64", "x86_64");
    };
    variant(family, settings.machine_type.as_deref().unwrap_or_default())
}

pub fn variant(family: &ImageFamily, instance_type: &str) -> String {
    let machine = Machine::of(instance_type);
    family.variants[machine.accelerator.map_or(0, |it| it as usize)]
        .replace('*', if machine.arm { "ARM_64" } else { "x86_64" })
}

/// The `image` that [`image_of`] turns into this AMI type: none, or its family, or else itself.
pub fn shortest_image_name<'a>(settings: &PoolSettings, ami_type: &'a str) -> Option<&'a str> {
    let with = |name: Option<&str>| {
        let image = name.map(String::from);
        image_of(&PoolSettings {
            image,
            ..settings.clone()
        })
    };
    let gives_it = |name: &Option<&str>| with(*name) == with(Some(ami_type));
    let family = family_of(ami_type).map(|it| it.name);
    [None, family]
        .into_iter()
        .find(gives_it)
        .unwrap_or(Some(ami_type))
}

pub fn family_of(ami_type: &str) -> Option<&'static ImageFamily> {
    let ami_type = ami_type.replace("_FULL_", "_CORE_");
    let is_variant = |variant: &&str| match variant.split_once('*') {
        Some((start, end)) => (ami_type
            .strip_prefix(start)
            .and_then(|it| it.strip_suffix(end)))
        .is_some_and(|it| ["x86_64", "ARM_64"].contains(&it)),
        None => *variant == ami_type,
    };
    IMAGES.iter().find(|it| it.variants.iter().any(is_variant))
}

pub fn image_reach(ami_type: &str) -> Option<ImageReach> {
    if ami_type == CUSTOM {
        let cure = "go one minor at a time, each in one edit with a launch template that has its image, or pin the pool";
        return Some(ImageReach::Fixed {
            setting: "launchTemplate",
            cure,
        });
    }
    family_of(ami_type).map(|it| ImageReach::Minors {
        image: it.name,
        minors: it.minors.clone(),
        is_final: true,
        cure: "choose AL2023 or Bottlerocket in the same edit",
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_image_follows_family_architecture_and_accelerator() {
        for (machine_type, family, image) in [
            ("m7i.large", None, "AL2023_x86_64_STANDARD"),
            ("r8i-flex.large", None, "AL2023_x86_64_STANDARD"),
            ("c7gn.xlarge", None, "AL2023_ARM_64_STANDARD"),
            ("g4dn.xlarge", None, "AL2023_x86_64_NVIDIA"),
            ("g4ad.xlarge", None, "AL2023_x86_64_STANDARD"),
            ("g5g.xlarge", None, "AL2023_ARM_64_NVIDIA"),
            ("p6e-gb200.36xlarge", None, "AL2023_ARM_64_NVIDIA"),
            ("inf2.xlarge", None, "AL2023_x86_64_NEURON"),
            ("a1.large", Some("Bottlerocket"), "BOTTLEROCKET_ARM_64"),
            (
                "g6.xlarge",
                Some("bottlerocket"),
                "BOTTLEROCKET_x86_64_NVIDIA",
            ),
            ("trn1.2xlarge", Some("Bottlerocket"), "BOTTLEROCKET_x86_64"),
            (
                "g5g.xlarge",
                Some("BottlerocketFIPS"),
                "BOTTLEROCKET_ARM_64_NVIDIA_FIPS",
            ),
            ("g4dn.xlarge", Some("AL2"), "AL2_x86_64_GPU"),
            ("m7i.large", Some("Windows2019"), "WINDOWS_CORE_2019_x86_64"),
            ("m7i.large", Some("Windows2022"), "WINDOWS_CORE_2022_x86_64"),
            ("m7i.large", Some("Windows2025"), "WINDOWS_CORE_2025_x86_64"),
        ] {
            let settings = PoolSettings {
                machine_type: Some(machine_type.into()),
                image: family.map(String::from),
                ..PoolSettings::default()
            };
            assert_eq!(image_of(&settings), image, "{machine_type}");
            let found = family_of(image).unwrap().name;
            assert!(
                found.eq_ignore_ascii_case(family.unwrap_or("AL2023")),
                "{image}"
            );
        }
    }
}
