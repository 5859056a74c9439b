//! A table lists the fields of a `forProvider` that `import` may carry. What no table lists is never
//! copied, which keeps secrets out, and keeps out what the provider's CRD would refuse.
//!
//! | entry | meaning |
//! |---|---|
//! | `name` | text |
//! | `name#`, `name?` | a number, a flag |
//! | `name[]`, `name%` | a list of texts, a map of texts |
//! | `name { … }`, `name[] { … }` | a block, a list of blocks |
//! | `name=a.b\|c` | other paths that it has in an API or an older Terraform provider |
//! | `name~a\|b` | the cloud's defaults, which are left out; otherwise that is 0 or false. A list's is `a,b` |
//! | `if=path` | in a block: the flag with which an API switches the whole block on |

use std::iter::Peekable;
use std::str::SplitWhitespace;

use serde_json::{Number, Value};

use super::loose::{Loose, as_text};
use crate::settings::Object;

const SWITCH: &str = "if";

pub struct Table(Vec<Field>);

struct Field {
    name: &'static str,
    other_paths: Vec<&'static str>,
    defaults: Option<&'static str>,
    shape: Shape,
}

enum Shape {
    Text,
    Number,
    Flag,
    Texts,
    Map,
    Block(Table),
    Blocks(Table),
}

type Words = Peekable<SplitWhitespace<'static>>;

impl Table {
    pub fn new(text: &'static str) -> Self {
        Self::parse(&mut text.split_whitespace().peekable())
    }

    fn parse(words: &mut Words) -> Self {
        let mut fields = Vec::new();
        while let Some(word) = words.next().filter(|word| *word != "}") {
            let split = |word: &'static str, mark| match word.split_once(mark) {
                Some((before, after)) => (before, Some(after)),
                None => (word, None),
            };
            let (word, defaults) = split(word, '~');
            let (word, other_paths) = split(word, '=');
            let name = word.trim_end_matches(['#', '?', '[', ']', '%']);
            let block = words.next_if_eq(&"{").map(|_| Self::parse(words));
            let shape = match (&word[name.len()..], block) {
                ("[]", Some(table)) => Shape::Blocks(table),
                (_, Some(table)) => Shape::Block(table),
                ("#", _) => Shape::Number,
                ("?", _) => Shape::Flag,
                ("[]", _) => Shape::Texts,
                ("%", _) => Shape::Map,
                _ => Shape::Text,
            };
            fields.push(Field {
                name,
                other_paths: other_paths.iter().flat_map(|it| it.split('|')).collect(),
                defaults,
                shape,
            });
        }
        Self(fields)
    }

    /// Takes its fields out of a description. A value of the wrong type stays there.
    pub fn read(&self, description: &mut Value) -> Object {
        let mut settings = Object::new();
        for field in self.0.iter().filter(|field| field.name != SWITCH) {
            for path in field.other_paths.iter().chain([&field.name]) {
                let read = description.find_mut(path).and_then(|it| field.read(it));
                if let Some(value) = read.filter(|value| !field.is_default(value)) {
                    settings.entry(field.name).or_insert(value);
                }
            }
        }
        let switches = self.0.iter().filter(|field| field.name == SWITCH);
        for path in switches.flat_map(|switch| &switch.other_paths) {
            let is_off = description.says(path, "false");
            if is_off {
                settings.clear();
            }
            // A block that is on and has no field cannot be written, so its flag is listed.
            if is_off || !settings.is_empty() {
                description.pull(path);
            }
        }
        settings
    }
}

impl Field {
    fn read(&self, found: &mut Value) -> Option<Value> {
        let value = match &self.shape {
            Shape::Block(table) => return Some(table.read(found).into()),
            Shape::Blocks(table) if found.is_object() => {
                let block = Some(table.read(found)).filter(|block| !block.is_empty());
                return Some(block.into_iter().collect());
            }
            Shape::Blocks(table) => {
                let blocks = found.as_array_mut()?.iter_mut().map(|it| table.read(it));
                return Some(blocks.filter(|block| !block.is_empty()).collect());
            }
            Shape::Map => {
                let entries = found.as_object_mut()?.iter_mut();
                let texts = entries.filter_map(|(key, value)| {
                    let text = as_text(value)?;
                    value.take();
                    Some((key.clone(), text))
                });
                return Some(texts.collect());
            }
            Shape::Texts => {
                let texts = found.as_array()?.iter().map(as_text);
                texts.collect::<Option<_>>()?
            }
            Shape::Text => as_text(found)?.into(),
            Shape::Flag => as_text(found)?.to_lowercase().parse::<bool>().ok()?.into(),
            Shape::Number => {
                // Google's API quotes its 64-bit numbers.
                let number: f64 = as_text(found)?.parse().ok()?;
                match number.to_string().parse::<i64>() {
                    Ok(whole) => whole.into(),
                    Err(_) => Number::from_f64(number)?.into(),
                }
            }
        };
        found.take();
        Some(value)
    }

    fn is_default(&self, value: &Value) -> bool {
        let mut defaults = self.defaults.iter().flat_map(|it| it.split('|'));
        match value {
            Value::Array(items) => {
                items.is_empty() || defaults.any(|it| is_same_set(value, &it.split(',').collect()))
            }
            Value::Object(block) => block.is_empty(),
            _ if self.defaults.is_some() && value != "" => {
                as_text(value).is_some_and(|text| defaults.any(|it| text.eq_ignore_ascii_case(it)))
            }
            _ => value == "" || value == false || value == 0,
        }
    }
}

/// Equal, but for the order of a list.
pub fn is_same_set(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.iter().all(|it| b.contains(it)) && b.iter().all(|it| a.contains(it))
        }
        _ => a == b,
    }
}
