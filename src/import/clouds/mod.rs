//! How each cloud's descriptions become a claim.

mod aks;
mod eks;
mod gke;

use anyhow::Result;
use serde_json::Value;

use super::{Address, Description, Reading};
use crate::cloud::{self, Cloud, Kind, Provider};

pub struct Importer {
    /// The commands that print descriptions.
    pub commands: &'static str,
    /// Keys under which a command or an API returns one or several.
    pub wrappers: &'static [&'static str],
    pub cluster: Format,
    pub pool: Format,
    pub dependents: &'static [Format],
    /// Where a cluster's description holds pools.
    pub pool_lists: &'static [&'static str],
    /// Paths in a pool that a new pool should not inherit, though every old one has the same.
    pub unshared: &'static [&'static str],
    /// Tells whether the cloud's own API wrote this, and about what.
    pub recognise: fn(&Value) -> Option<&'static Format>,
    /// Reads the configuration file of a tool that serves this cloud alone.
    pub read_config: fn(&Value) -> Option<Vec<Description>>,
    /// Reshapes what that API wrote, where a table cannot read it as it is.
    pub prepare: fn(&mut Value),
    /// The cluster that a description is about, or that its object is in.
    pub address: fn(Role, &Value) -> Address,
    /// Fills in the claim's own fields, or says why the cluster cannot be adopted.
    pub lift: fn(&mut Reading) -> Result<()>,
}

/// How one kind of object is described.
pub struct Format {
    pub role: Role,
    /// The kind of its managed resource.
    pub kind: &'static str,
    pub terraform_type: &'static str,
    /// The key of its name.
    pub name: &'static str,
    /// See [`super::table`].
    pub table: &'static str,
    /// Paths that hold no setting, beyond its kind's outputs: ids, states, and copies of other fields.
    pub facts: &'static str,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Cluster,
    Pool,
    AddOn,
    LaunchTemplate,
}

pub fn importer(cloud: &dyn Cloud) -> &'static Importer {
    match cloud.rules().provider {
        Provider::Aks => &aks::IMPORTER,
        Provider::Gke => &gke::IMPORTER,
        Provider::Eks => &eks::IMPORTER,
    }
}

/// Every format of every cloud.
pub fn formats() -> impl Iterator<Item = (&'static dyn Cloud, &'static Format)> {
    cloud::ALL.into_iter().flat_map(|cloud| {
        let importer = importer(cloud);
        let own = [&importer.cluster, &importer.pool].into_iter();
        own.chain(importer.dependents).map(move |it| (cloud, it))
    })
}

impl Format {
    pub fn kind_in(&self, cloud: &dyn Cloud) -> &'static Kind {
        let rules = cloud.rules();
        let mut others = [&rules.pool].into_iter().chain(&rules.dependents);
        (others.find(|it| it.kind == self.kind)).unwrap_or(&rules.cluster)
    }
}
