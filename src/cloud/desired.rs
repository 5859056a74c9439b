//! What a cloud makes of the claim, and the pieces that every cloud builds it from.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Kind;
use crate::api::{POOL_LABEL, Pool, PoolName, TextMap, Version};
use crate::settings::{DottedPath, Object};

/// A resource's `forProvider`, in two layers, so that adoption can leave the lower one out.
#[derive(Default)]
pub struct DesiredSettings {
    /// What the function chooses where the claim is silent.
    pub defaults: Object,
    /// What the claim names, as a merge patch on the defaults or on an adopted object.
    pub named: Object,
    /// A merge patch for a new object alone: defaults that no running one is changed for, and that
    /// take the place of what the claim names. [`Cloud::carry_over`](super::Cloud::carry_over) keeps them.
    pub at_birth: Object,
    /// `initProvider`, for good.
    pub init: Object,
    /// `initProvider`, until the object exists.
    pub init_at_creation: Object,
    pub dependents: Vec<Dependent>,
    /// How many zones a pool spreads over if it names none, where the cloud counts per zone.
    pub spread: u32,
}

impl DesiredSettings {
    /// Sets a field if the claim names it.
    pub fn name<T: Into<Value>>(&mut self, path: &str, value: Option<T>) {
        if let Some(value) = value {
            self.named.put(path, value);
        }
    }

    pub fn name_or<T: Into<Value>>(
        &mut self,
        path: &str,
        value: Option<T>,
        default: impl Into<Value>,
    ) {
        match value {
            Some(value) => self.named.put(path, value),
            None => self.defaults.put(path, default),
        }
    }

    /// Sets each path to the pool's field beside it, if the claim names that.
    pub fn name_each(&mut self, paths: &[(&str, &str)], pool: &Pool) {
        for (path, field) in paths {
            self.name(
                path,
                pool.fields
                    .at(field)
                    .filter(|it| it.as_array().is_none_or(|it| !it.is_empty()))
                    .cloned(),
            );
        }
    }

    /// Takes a field out even if an adopted object has it.
    pub fn exclude(&mut self, path: &str) {
        self.named.put(path, Value::Null);
    }
}

/// A resource that a cluster or a pool needs beside it.
pub struct Dependent {
    pub key: String,
    /// Its key in `resourceOverrides`.
    pub override_key: String,
    pub kind: &'static Kind,
    pub cloud_name: Option<String>,
    pub settings: Object,
    pub timing: Timing,
    /// The key of another dependent resource that must be up first.
    pub needs: Option<String>,
    /// Only for what an adopted cluster may have already, which is then watched and taken over too.
    pub origin: Option<Origin>,
}

/// Where the claim asks for a dependent resource, in the words of `status.differences`.
pub struct Origin {
    pub field: String,
    pub what: String,
    /// Top-level settings, each with the part of `field` that gives it.
    pub parts: &'static [(&'static str, &'static str)],
}

pub enum Timing {
    /// Its user waits for it.
    Before {
        /// The field of its user that refers to it, filled with its id if nothing else gives it a value.
        /// When the claim or an adopted object gives that field, the resource is not needed.
        supplies: Option<&'static str>,
    },
    /// The same, but only the pool's next generation uses it, so it is not made until there is to be one.
    BeforeNext(PoolName),
    /// Nothing waits for it, and it waits for nothing.
    AtOnce,
    /// It waits for the cluster.
    After,
    Addon(AddonTiming),
}

/// An add-on is created and upgraded after the pools, but for these.
#[derive(Clone, Default)]
pub struct AddonTiming {
    /// The first nodes wait for it.
    pub precedes_nodes: bool,
    /// Every node must have reached this first.
    pub needs_nodes_at: Option<Version>,
    /// The cluster runs it unmanaged from the start, so creating it restarts pods.
    pub is_preinstalled: bool,
    /// Every other pod depends on those, so its creation passes the gates.
    pub takes_over: bool,
    /// Its version is the one for `minor`, and the control plane waits for it.
    pub keeps_up: bool,
    /// The Kubernetes minor that it serves now.
    pub minor: Option<u32>,
}

impl Dependent {
    pub fn new(
        key: &str,
        kind: &'static Kind,
        cloud_name: Option<String>,
        settings: Value,
        timing: Timing,
    ) -> Self {
        let mut settings = if let Value::Object(settings) = settings {
            settings
        } else {
            Object::new()
        };
        settings.retain(|_, value| !value.is_null());
        Self {
            key: key.into(),
            override_key: key.into(),
            kind,
            cloud_name,
            settings,
            timing,
            needs: None,
            origin: None,
        }
    }
}

pub fn list(texts: &[String]) -> Option<Value> {
    (!texts.is_empty()).then(|| texts.into())
}

/// For a list whose order means nothing.
pub fn set(texts: &[String]) -> Option<Value> {
    let sorted = BTreeSet::from_iter(texts).into_iter();
    list(&Vec::from_iter(sorted.cloned()))
}

pub fn map(texts: &TextMap) -> Option<Object> {
    (!texts.is_empty()).then(|| {
        texts
            .iter()
            .map(|(key, value)| (key.clone(), value.as_str().into()))
            .collect()
    })
}

pub fn node_labels(pool: &Pool) -> Object {
    let mut labels = map(&pool.settings.labels).unwrap_or_default();
    labels.insert(POOL_LABEL.into(), pool.name.as_str().into());
    labels
}

/// For a field whose value the cloud would keep if it were simply left out.
pub fn reset_when_unset(
    recorded: &Object,
    desired: &mut Object,
    path: &str,
    default: impl Into<Value>,
) {
    if recorded.at(path).is_some() && desired.at(path).is_none() {
        desired.put(path, default);
    }
}

/// `logging.audit` asks for some logs, the `audit` one among them. A cluster that came with more keeps those.
pub fn keep_further_logs(adopted: &Object, merged: &mut Object, path: &str, audit: &str) {
    if let (Some(Value::Array(own)), Some(Value::Array(asked))) =
        (adopted.at(path), merged.at(path))
        && asked.contains(&audit.into())
        && asked.iter().all(|log| own.contains(log))
    {
        merged.put(path, own.clone());
    }
}

/// Takes entries out of the map at `path`.
pub fn drop_keys(settings: &mut Object, path: &str, goes: impl Fn(&str) -> bool) {
    if let Some(Value::Object(mut map)) = settings.take(path) {
        map.retain(|key, _| !goes(key));
        settings.put(path, map);
    }
}

/// Puts `item` first in the list at `path`, making the list if there is none.
pub fn prepend(settings: &mut Object, path: &str, item: Value) {
    let mut items = vec![item.clone()];
    if let Some(Value::Array(rest)) = settings.take(path) {
        items.extend(rest.into_iter().filter(|other| *other != item));
    }
    settings.put(path, items);
}
