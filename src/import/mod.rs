//! Writes the claim that adopts a cluster, from what a cloud or another tool says of it.
//!
//! [`sources`] finds the descriptions in the files. A [`table`] turns each into the provider's
//! `forProvider`, less the cloud's defaults. The cloud moves from there what has a field in the claim,
//! and the rest becomes `overrides`. Each step takes away what it has read, so whatever is left in
//! the description can be listed.

mod clouds;
mod description;
mod find;
mod loose;
mod part;
mod pool_defaults;
mod reading;
mod sources;
mod table;
mod verify;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::{Value, json};

use clouds::{Format, Importer, Role, importer};
use description::{Address, Description, Rank};
use loose::Loose;
use part::Part;
use reading::Reading;
pub use sources::{ManagedResource, managed_kinds};

use crate::api::{API_VERSION, GUARDED_FIELDS};
use crate::settings::{Object, all_at};

/// Ends the note for a value that a tool marks as a secret.
const SENSITIVE: &str = "(sensitive)";

/// The objects in one file.
pub struct File {
    pub name: String,
    pub objects: Vec<Value>,
}

#[derive(Default)]
pub struct Options {
    /// Picks one of several clusters, by the end of its address.
    pub cluster: Option<String>,
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// These two are for files that do not say.
    pub location: Option<String>,
    pub account: Option<String>,
}

pub struct Imported {
    /// Such as "the AKS cluster GROUP/NAME".
    pub title: String,
    pub claim: Value,
    pub notes: Notes,
}

#[derive(Default)]
pub struct Notes {
    /// What the description has and the claim has not. They give paths and never a secret's value.
    pub left_out: Vec<String>,
    /// What a person should look at before the takeover.
    pub doubts: Vec<String>,
    /// The managed resources whose objects the claim takes over.
    pub superseded: Vec<ManagedResource>,
}

pub fn import(files: Vec<File>, options: &Options) -> Result<Imported> {
    let mut found = find::cluster(sources::read(files)?, options.cluster.as_deref())?;
    let (cloud, rules) = (found.cluster.cloud, found.cluster.cloud.rules());
    let address = &mut found.cluster.address;
    fill(&mut address.account, &options.account, "--account")?;
    let title = format!("the {} cluster {address}", rules.title);
    let refusal = || format!("{title} cannot be adopted");
    let resource = found.cluster.resource.as_ref();
    let namespace = (options.namespace.clone()).or(resource.and_then(|it| it.namespace.clone()));

    let mut reading = Reading::of(found).with_context(refusal)?;
    fill(&mut reading.location, &options.location, "--location")?;
    (importer(cloud).lift)(&mut reading).with_context(refusal)?;
    let name = (options.name.clone()).unwrap_or_else(|| object_name(&reading.cluster.name));
    let (spec, mut notes) = reading.finish().with_context(refusal)?;

    let mut claim = json!({
        "apiVersion": API_VERSION,
        "kind": "KubernetesCluster",
        "metadata": {"name": name},
        "spec": spec,
    });
    if let Some(namespace) = namespace {
        claim["metadata"]["namespace"] = namespace.into();
    }
    let commands = importer(cloud).commands;
    let withheld = Vec::from_iter(
        notes
            .left_out
            .iter()
            .filter(|it| it.ends_with(SENSITIVE))
            .cloned(),
    );
    verify::make_valid(&mut claim, rules.name(), &mut notes)
        .map_err(|error| match withheld.is_empty() {
            true => error,
            false => anyhow!(
                "{error}. It may need what was withheld, which {commands} prints: {}",
                withheld.join(", ")
            ),
        })
        .with_context(refusal)?;
    pool_defaults::gather(&mut claim["spec"], importer(cloud).unshared);
    Ok(Imported {
        title,
        claim,
        notes,
    })
}

/// A flag supplies what the files lack, and never overrules them.
fn fill(known: &mut Option<String>, given: &Option<String>, flag: &str) -> Result<()> {
    if let Some(given) = given {
        let known = known.get_or_insert_with(|| given.clone());
        ensure!(
            known.eq_ignore_ascii_case(given),
            "{flag} is {given}, but the files say {known}; leave it out"
        );
    }
    Ok(())
}

impl Imported {
    /// What the Input's `policy.allow` must list.
    pub fn guarded_fields(&self) -> Vec<&'static str> {
        let is_used = |field: &&str| {
            ["spec", "spec.nodePoolDefaults", "spec.nodePools"]
                .iter()
                .flat_map(|holder| {
                    Some(all_at(
                        self.claim.as_object()?,
                        &format!("{holder}.{field}"),
                    ))
                })
                .any(|values| !values.is_empty())
        };
        GUARDED_FIELDS.into_iter().filter(is_used).collect()
    }
}

impl Notes {
    fn append(&mut self, other: Self) {
        self.left_out.extend(other.left_out);
        self.doubts.extend(other.doubts);
        self.superseded.extend(other.superseded);
    }
}

/// A name that Kubernetes takes, with room for the suffix that Crossplane gives a claim's XR.
fn object_name(cloud_name: &str) -> String {
    let words = cloud_name.split(|c: char| !c.is_ascii_alphanumeric());
    let mut name = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    name.truncate(57);
    match name.trim_matches('-') {
        "" => "cluster".into(),
        name => name.into(),
    }
}

/// Drops the blocks that have lost their last field. In an add-on's `config`, an empty one is the user's own.
fn drop_empty_blocks(object: &mut Object) {
    object.retain(|key, value| {
        let block = value.as_object_mut().filter(|_| key != "config");
        block.is_none_or(|block| {
            drop_empty_blocks(block);
            !block.is_empty()
        })
    });
}

#[cfg(test)]
mod tests;
