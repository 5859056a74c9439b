//! Plays Crossplane and an ideal cloud against the engine, to see where a claim leads.

mod world;

use serde_json::Value;

pub use world::{EPOCH, KEY_ANNOTATION, World, xr_status};

/// A JSON string, or "" for anything else.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A JSON array's items, or none for anything else.
pub fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
