//! Reaches into a description, however its writer spells it.

use serde_json::Value;

use crate::settings::is_zero;

/// A path is dotted. Its keys match whatever their case, `_` and `-`, so `osDiskSizeGb` finds
/// `osDiskSizeGB` and `os_disk_size_gb`. It passes through a list of one, which is Terraform's block.
pub trait Loose {
    /// Null where there is nothing.
    fn find(&self, path: &str) -> &Value;
    fn find_mut(&mut self, path: &str) -> Option<&mut Value>;

    /// Leaves a null behind, which marks the value as read.
    fn pull(&mut self, path: &str) -> Value {
        self.find_mut(path).map(Value::take).unwrap_or_default()
    }

    fn text_at(&self, path: &str) -> Option<String> {
        as_text(self.find(path)).filter(|text| !text.is_empty())
    }

    fn says(&self, path: &str, word: &str) -> bool {
        self.text_at(path)
            .is_some_and(|text| text.eq_ignore_ascii_case(word))
    }
}

impl Loose for Value {
    fn find(&self, path: &str) -> &Value {
        let found = path.split('.').try_fold(self, |value, key| {
            let block = match value {
                Value::Array(items) if items.len() == 1 => &items[0],
                _ => value,
            };
            let mut entries = block.as_object()?.iter();
            let entry = entries.find(|(name, value)| is_spelling(name, key) && !value.is_null());
            Some(entry?.1)
        });
        found.unwrap_or(&Value::Null)
    }

    fn find_mut(&mut self, path: &str) -> Option<&mut Value> {
        path.split('.').try_fold(self, |value, key| {
            let is_wrapped = value.as_array().is_some_and(|items| items.len() == 1);
            let block = if is_wrapped { &mut value[0] } else { value };
            let mut entries = block.as_object_mut()?.iter_mut();
            let entry = entries.find(|(name, value)| is_spelling(name, key) && !value.is_null());
            Some(entry?.1)
        })
    }
}

fn is_spelling(name: &str, key: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = u8> {
        let kept = text.bytes().filter(|c| !b"_-".contains(c));
        kept.map(|c| c.to_ascii_lowercase())
    }
    letters(name).eq(letters(key))
}

pub fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// The path of every value that is still there, and says anything.
pub fn unread(value: &Value, path: &str) -> Vec<String> {
    let mut paths = match value {
        _ if is_zero(value) => Vec::new(),
        Value::Array(items) => items.iter().flat_map(|item| unread(item, path)).collect(),
        Value::Object(block) => (block.iter())
            .flat_map(|(key, value)| unread(value, &join(path, key)))
            .collect(),
        _ => vec![path.to_owned()],
    };
    paths.sort();
    paths.dedup();
    paths
}

pub fn join(path: &str, key: &str) -> String {
    match path {
        "" => key.to_owned(),
        _ => format!("{path}.{key}"),
    }
}
