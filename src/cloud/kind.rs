//! A kind of managed resource, and what changing each of its fields costs.

use super::Schema;
use crate::settings::{DottedPath, Object, covers};

#[derive(Default)]
pub struct Kind {
    /// The API group without its `.upbound.io`.
    pub group: &'static str,
    pub kind: &'static str,
    /// The version of the cluster-scoped flavour. The namespaced one is always v1beta1.
    pub version: &'static str,
    pub schema: Schema,
    /// The fields that the claim sets, and those of which we know more than the provider: whether they renew nodes.
    pub fields: Vec<Field>,
    /// Claim fields, each with a further path that decides the same thing, for policy to judge. A path may
    /// lead through lists. `nodePools` stands for nodes that the cloud makes outside any pool.
    pub also_decided_by: &'static [(&'static str, &'static str)],
    /// Top-level fields that change when a dependent resource does, and so do not tell the cause.
    pub indirect: &'static [&'static str],
    /// Claim fields that it cannot honour, each with the reason or the cure.
    pub lacks: &'static [(&'static str, &'static str)],
    /// Where its Kubernetes version goes.
    pub version_path: &'static str,
    /// Where its cluster's id goes.
    pub parent_path: Option<&'static str>,
    /// Further paths that only the function writes: size, names and identity.
    pub owned: &'static [&'static str],
    /// Those of `owned` that are built with the settings, since they say where the object is.
    pub identifying: &'static [&'static str],
    /// Paths that keep their recorded value when the claim gives none.
    pub sticky: &'static [&'static str],
    /// Paths whose default reaches only new objects, since some were made without it.
    pub later_defaults: &'static [&'static str],
    /// Those of them that cure a harm, and so reach the successor of an adopted pool too.
    pub curing_defaults: &'static [&'static str],
    /// Paths whose default is made from the owner's name, and stays as it was first sent.
    pub named_defaults: &'static [&'static str],
    /// Top-level fields that the cloud may set unasked, and that the provider would then unset. It is
    /// told to ignore them unless the claim names them.
    pub left_alone: &'static [&'static str],
    /// The same for an adopted object only: blocks that switch something on by being there, and
    /// that `atProvider` may show no differently when they are not.
    pub unreadable: &'static [&'static str],
    /// Like `left_alone` but inside a block, where the provider ignores nothing. They never change, and are sent back.
    pub filled_in: &'static [&'static str],
    /// A path that is sent with a roll and shows once the roll is over, whatever else does or does not.
    pub witness: Option<&'static str>,
    /// A path whose roll also takes a pool to the control plane's version, and to the latest release.
    pub upgrades_too: Option<&'static str>,
    /// Paths that could be sent, but that an adopted object must not be sent back.
    pub not_adopted: &'static [&'static str],
    /// Paths under which `atProvider` shows what is unset as 0 or false, which a new pool must not be sent.
    pub unset_when_zero: &'static [&'static str],
    /// The provider implements it without Terraform: it has no `atProvider` and takes no management policies.
    pub is_native: bool,
    /// Its `atProvider` looks the same whether or not the cloud managed to create it.
    pub hides_failure: bool,
    /// The cloud picks its identifier.
    pub learns_name: bool,
    /// It keeps the settings that it was made with.
    pub is_never_edited: bool,
    /// If a control plane that runs this cloud may lack it: the claim's field that calls for it, and its package.
    pub extra_provider: Option<(&'static str, &'static str)>,
    /// Deleting it before the resources that need it would strand them.
    pub outlives_users: bool,
}

pub struct Field {
    /// A dotted path in `forProvider`. It covers everything below it.
    pub path: &'static str,
    /// The claim's field behind it, or `overrides`.
    pub claim: &'static str,
    pub impact: Impact,
    pub unset: Unset,
}

impl Field {
    pub fn is_label_or_tag(&self) -> bool {
        ["labels", "tags"].contains(&self.claim)
    }

    /// Whether an adopted object loses it when a claim that has named it drops it.
    pub fn goes_with_the_claim(&self) -> bool {
        self.is_label_or_tag()
            || self.claim == "taints"
            || self.unset == Unset::Clears && self.impact == Impact::Harmless
    }
}

/// What it costs to go from one setting to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Impact {
    #[default]
    Harmless,
    /// The nodes stay, but pods must leave them.
    Evicting,
    Rolling,
    Replacing,
}

/// What leaving a field out does to a value that was sent before.
#[derive(Clone, Copy, PartialEq)]
pub enum Unset {
    /// The cloud clears it, which can be waited for.
    Clears,
    /// The cloud keeps it or picks a default, and that is harmless.
    Keeps,
    /// Only a new object would be without it.
    Replaces,
}

/// Paths, each with the claim's field behind it, that change alike.
type Row<'a> = (Impact, Unset, &'a [(&'static str, &'static str)]);

pub fn fields(rows: &[Row]) -> Vec<Field> {
    let each = rows.iter().flat_map(|&(impact, unset, paths)| {
        paths.iter().map(move |&(path, claim)| Field {
            path,
            claim,
            impact,
            unset,
        })
    });
    each.collect()
}

impl Kind {
    pub fn api_version(&self, namespaced: bool) -> String {
        match namespaced {
            true => [self.group, ".m.upbound.io/v1beta1"].concat(),
            false => [self.group, ".upbound.io/", self.version].concat(),
        }
    }

    pub fn crd_name(&self, namespaced: bool) -> String {
        let singular = self.kind.to_lowercase();
        let plural = singular
            .strip_suffix('y')
            .map_or(format!("{singular}s"), |stem| format!("{stem}ies"));
        let flavour = if namespaced { ".m" } else { "" };
        format!("{plural}.{}{flavour}.upbound.io", self.group)
    }

    pub fn is(&self, api_version: &str, kind: &str) -> bool {
        let rest = api_version.strip_prefix(self.group).unwrap_or_default();
        kind == self.kind
            && (rest.starts_with(".upbound.io/") || rest.starts_with(".m.upbound.io/"))
    }

    /// The most specific field that covers `path`.
    pub fn field_at(&self, path: &[String]) -> Option<&Field> {
        self.fields
            .iter()
            .filter(|field| covers(field.path, path))
            .max_by_key(|field| field.path.len())
    }

    /// Where a claim's field goes.
    pub fn path_of(&self, claim_field: &str) -> Option<&'static str> {
        self.fields
            .iter()
            .find(|field| field.claim == claim_field)
            .map(|field| field.path)
    }

    pub fn keys_left_alone(&self, is_adopted: bool) -> impl Iterator<Item = &'static str> {
        let unreadable = if is_adopted { self.unreadable } else { &[] };
        self.left_alone.iter().chain(unreadable).copied()
    }

    /// Takes out those of its `filled_in` paths that a successor must not inherit.
    pub fn take_filled_in(&self, settings: &mut Object, goes: impl Fn(&str) -> bool) -> Object {
        let mut filled_in = Object::new();
        for path in self.filled_in.iter().filter(|it| goes(it)) {
            if let Some(value) = settings.take(path) {
                filled_in.put(path, value);
            }
        }
        filled_in
    }

    /// Every path that the function alone writes.
    pub fn owned_paths(&self) -> impl Iterator<Item = &'static str> {
        let version = Some(self.version_path).filter(|path| !path.is_empty());
        self.owned
            .iter()
            .copied()
            .chain(version)
            .chain(self.parent_path)
    }
}
