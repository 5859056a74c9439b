//! Finds the descriptions in files, whoever wrote them.

mod crossplane;
mod terraform;

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

pub use crossplane::{ManagedResource, managed_kinds};

use super::{Description, File, Rank, importer};
use crate::cloud;

#[derive(Default)]
pub struct Contents {
    pub descriptions: Vec<Description>,
    /// The other kinds of resource that a tool has beside them.
    pub passed_over: BTreeSet<String>,
}

pub fn read(files: Vec<File>) -> Result<Contents> {
    let mut contents = Contents::default();
    for File { name, objects } in files {
        let known = contents.descriptions.len();
        for object in objects {
            (contents.add(object)).with_context(|| format!("cannot import {name}"))?;
        }
        let added = &mut contents.descriptions[known..];
        ensure!(
            !added.is_empty(),
            "{name} describes no cluster and no pool; {}",
            what_to_give()
        );
        added.iter_mut().for_each(|it| it.file = name.clone());
    }
    contents.drop_outranked();
    Ok(contents)
}

impl Contents {
    fn drop_outranked(&mut self) {
        self.descriptions.sort_by_key(|it| it.rank);
        for next in std::mem::take(&mut self.descriptions) {
            let mut kept = self.descriptions.iter();
            if next.rank == Rank::FirstHand || !kept.any(|it| it.is_same_object(&next)) {
                self.descriptions.push(next);
            }
        }
    }

    fn add(&mut self, mut object: Value) -> Result<()> {
        if terraform::wrote(&object) {
            return terraform::read(&object, self);
        } else if crossplane::is_managed(&object) {
            crossplane::read(&object, self);
            return Ok(());
        }
        for cloud in cloud::ALL {
            if let Some(format) = (importer(cloud).recognise)(&object) {
                (importer(cloud).prepare)(&mut object);
                (self.descriptions).push(Description::new(cloud, format, object));
                return Ok(());
            } else if let Some(descriptions) = (importer(cloud).read_config)(&object) {
                let rank = Rank::Configuration;
                (self.descriptions).extend(
                    descriptions
                        .into_iter()
                        .map(|it| Description { rank, ..it }),
                );
                return Ok(());
            }
        }
        let wrappers = cloud::ALL.iter().flat_map(|it| importer(*it).wrappers);
        let mut inner = wrappers.filter_map(|key| object.get_mut(key).map(Value::take));
        match inner.next() {
            Some(Value::Array(list)) => list.into_iter().try_for_each(|it| self.add(it)),
            Some(one) => self.add(one),
            None => {
                let what = match object["kind"].as_str() {
                    Some(kind) => format!("an object of kind {kind:?}, which"),
                    None => "what".into(),
                };
                bail!(
                    "it holds {what} is neither a cluster nor a pool; {}",
                    what_to_give()
                )
            }
        }
    }
}

fn what_to_give() -> String {
    let commands = cloud::ALL.map(|cloud| importer(cloud).commands).join(", ");
    format!(
        "give Terraform's state, eksctl's ClusterConfig, or the output of {commands} or `kubectl get managed -o yaml`"
    )
}
