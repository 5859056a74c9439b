//! The settings that an object came with, beside those that the claim makes of them.

use serde_json::Value;

use crate::settings::{DottedPath, Object, shows};

pub struct Edit<'a> {
    pub adopted: &'a Object,
    pub edited: &'a Object,
}

impl Edit<'_> {
    pub fn changes(&self, path: &str) -> bool {
        !shows(self.edited.at(path), self.adopted.at(path))
    }

    pub fn changes_to(&self, path: &str, value: impl Into<Value>) -> bool {
        self.changes(path) && self.edited.at(path) == Some(&value.into())
    }

    /// The text before and after, or an empty one.
    pub fn texts(&self, path: &str) -> [&str; 2] {
        [self.adopted, self.edited].map(|it| it.at(path).and_then(Value::as_str).unwrap_or(""))
    }

    /// The paths of the rules that hold.
    pub fn paths_of(rules: &[(bool, &[&'static str])]) -> Vec<&'static str> {
        let holding = rules.iter().filter(|(holds, _)| *holds);
        holding.flat_map(|(_, paths)| *paths).copied().collect()
    }
}
