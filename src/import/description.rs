//! What a file says of one object in a cloud.

use std::fmt;

use serde_json::Value;

use super::sources::ManagedResource;
use super::{Format, Loose, Notes, Role, importer};
use crate::cloud::Cloud;

pub struct Description {
    pub cloud: &'static dyn Cloud,
    pub format: &'static Format,
    pub address: Address,
    pub name: Option<String>,
    pub value: Value,
    /// What its source has to say of it, with no subject yet.
    pub notes: Notes,
    /// The one that it was read from, if any.
    pub resource: Option<ManagedResource>,
    pub file: String,
    pub rank: Rank,
}

/// Of several descriptions of one object, those of a later rank give way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    FirstHand,
    /// A managed resource that only observes.
    Observer,
    /// One that this function composed.
    Ours,
    /// It says what was asked for once, not what runs.
    Configuration,
}

/// Which cluster something is or is in, as far as its description says.
#[derive(Clone, Default)]
pub struct Address {
    /// The resource group, project or account.
    pub account: Option<String>,
    pub location: Option<String>,
    pub name: Option<String>,
}

impl Description {
    pub fn new(cloud: &'static dyn Cloud, format: &'static Format, value: Value) -> Self {
        Self {
            address: (importer(cloud).address)(format.role, &value),
            name: value.text_at(format.name),
            notes: Notes::default(),
            resource: None,
            file: String::new(),
            rank: Rank::FirstHand,
            cloud,
            format,
            value,
        }
    }

    pub fn role(&self) -> Role {
        self.format.role
    }

    /// Such as "pool web".
    pub fn subject(&self) -> String {
        match (self.role(), &self.name) {
            (Role::Cluster, _) | (_, None) => self.role().to_string(),
            (role, Some(name)) => format!("{role} {name}"),
        }
    }

    /// The managed resource or the file that it comes from.
    pub fn source(&self) -> &str {
        self.resource.as_ref().map_or(&self.file, |it| &it.name)
    }

    pub fn may_be_in(&self, cluster: &Self) -> bool {
        // A selector that is not resolved yet finds a cluster of its own XR, as a rule.
        let [own, its] = [self, cluster].map(|it| it.resource.as_ref().map(|it| &it.composite));
        self.cloud.rules().provider == cluster.cloud.rules().provider
            && self.address.may_be(&cluster.address)
            && (self.address.name.is_some() || own.is_none() || own == its)
    }

    pub fn is_same_object(&self, other: &Self) -> bool {
        self.name.is_some()
            && (self.role(), &self.name) == (other.role(), &other.name)
            && self.may_be_in(other)
    }
}

impl Address {
    fn parts(&self) -> [Option<&str>; 3] {
        [&self.account, &self.location, &self.name].map(Option::as_deref)
    }

    fn may_be(&self, other: &Self) -> bool {
        let mut pairs = self.parts().into_iter().zip(other.parts());
        pairs.all(|(a, b)| a.zip(b).is_none_or(|(a, b)| a.eq_ignore_ascii_case(b)))
    }

    pub fn ends_with(&self, end: &str) -> bool {
        format!("/{self}").ends_with(&format!("/{end}"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known: Vec<_> = self.parts().into_iter().flatten().collect();
        f.write_str(&known.join("/"))
    }
}
