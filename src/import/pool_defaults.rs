//! Moves what all pools have in common into `nodePoolDefaults`.

use serde_json::Value;

use super::drop_empty_blocks;
use crate::settings::{self, Object, covers};

/// These say what a pool is for, so that a reader looks for them there and a new pool should not inherit them.
const OWN: [&str; 10] = [
    "autoscaling",
    "cloudName",
    "count",
    "default",
    "gpu",
    "mode",
    "name",
    "os",
    "spot",
    "version",
];

pub fn gather(spec: &mut Value, unshared: &[&str]) {
    let pools = spec["nodePools"].as_array_mut().into_iter().flatten();
    let mut pools: Vec<_> = pools.filter_map(Value::as_object_mut).collect();
    if pools.len() < 2 {
        return;
    }
    let mut shared = Object::new();
    for path in settings::leaves(pools[0]) {
        let value = settings::get(pools[0], &path).cloned();
        let is_own = OWN.iter().chain(unshared).any(|it| covers(it, &path));
        if !is_own && (pools.iter()).all(|pool| settings::get(pool, &path) == value.as_ref()) {
            settings::set(&mut shared, &path, value.as_ref());
            for pool in &mut pools {
                settings::set(pool, &path, None);
            }
        }
    }
    drop_empty_blocks(&mut shared);
    if !shared.is_empty() {
        spec["nodePoolDefaults"] = shared.into();
    }
}
