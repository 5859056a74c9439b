use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

/// Something wrong with a claim or an Input: where it is, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Fault {
    pub path: String,
    pub message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.message)
    }
}

/// Every fault of one edit, sorted by path.
#[derive(Debug, Default)]
pub struct Faults {
    found: BTreeSet<Fault>,
    unreadable: Vec<String>,
}

impl Faults {
    /// Adds a fault, unless it only follows from a value that could not be read.
    pub fn add(&mut self, path: impl fmt::Display, message: impl Into<String>) {
        let path = path.to_string();
        if !self.is_unreadable(&path) {
            self.found.insert(Fault {
                path,
                message: message.into(),
            });
        }
    }

    /// Adds a fault for a value that is left out of all further checks.
    pub fn add_unreadable(&mut self, path: impl fmt::Display, message: impl Into<String>) {
        let path = path.to_string();
        self.unreadable.push(path.clone());
        self.found.insert(Fault {
            path,
            message: message.into(),
        });
    }

    /// Stops faults that would only say that a field is missing, when a typo of it was reported.
    pub(super) fn excuse(&mut self, path: String) {
        self.unreadable.push(path);
    }

    /// Whether the value at `path`, or one that holds it, could not be read.
    pub fn is_unreadable(&self, path: &str) -> bool {
        self.unreadable.iter().any(|unreadable| {
            let rest = path.strip_prefix(unreadable.as_str());
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        })
    }

    /// Whether every value was read, so that comparing the claim with what runs means something.
    pub fn all_readable(&self) -> bool {
        self.unreadable.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    pub fn into_list(self) -> Vec<Fault> {
        self.found.into_iter().collect()
    }
}
