use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Object;

/// A pool's name in the claim: its identity, across all its generations.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PoolName(#[schemars(length(min = 1, max = 63))] Arc<str>);

impl PoolName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<&str> for PoolName {
    fn from(name: &str) -> Self {
        Self(name.into())
    }
}

impl fmt::Display for PoolName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The claim's namespace and name, else the XR's. Never a UID, so that names survive a restore.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Owner {
    pub namespace: Option<String>,
    pub name: String,
}

impl Owner {
    /// The owner that `name` or `namespace/name` means when this one writes it.
    pub fn neighbour(&self, reference: &str) -> Self {
        match reference.split_once('/') {
            Some((namespace, name)) => Self {
                namespace: Some(namespace.into()),
                name: name.into(),
            },
            None => Self {
                namespace: self.namespace.clone(),
                name: reference.into(),
            },
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(namespace) = &self.namespace {
            write!(f, "{namespace}/")?;
        }
        f.write_str(&self.name)
    }
}

/// Reaches into an object by a path such as `network.private`.
pub trait DottedPath {
    /// A last key may hold dots itself, as in `labels.example.com/team`.
    fn at(&self, path: &str) -> Option<&Value>;
    /// Sets a value, making the objects on the way to it.
    fn put(&mut self, path: &str, value: impl Into<Value>);
    fn take(&mut self, path: &str) -> Option<Value>;
}

/// Whether the dotted `path` is `outer` or lies below it.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl DottedPath for Object {
    fn at(&self, path: &str) -> Option<&Value> {
        match (self.get(path), path.split_once('.')) {
            (None, Some((first, rest))) => self.get(first)?.as_object()?.at(rest),
            (found, _) => found,
        }
    }

    fn put(&mut self, path: &str, value: impl Into<Value>) {
        match path.split_once('.') {
            None => drop(self.insert(path.into(), value.into())),
            Some((first, rest)) => match self.get_mut(first) {
                Some(Value::Object(inner)) => inner.put(rest, value),
                _ => {
                    let mut inner = Self::new();
                    inner.put(rest, value);
                    self.insert(first.into(), inner.into());
                }
            },
        }
    }

    fn take(&mut self, path: &str) -> Option<Value> {
        match (self.remove(path), path.split_once('.')) {
            (None, Some((first, rest))) => self.get_mut(first)?.as_object_mut()?.take(rest),
            (found, _) => found,
        }
    }
}
