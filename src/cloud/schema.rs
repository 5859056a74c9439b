//! What the provider itself says of a kind's fields, read from the cloud's generated `fields.txt`.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;

use serde_json::{Value, json};

use crate::settings::{FieldPath, Object, get, is_zero, leaves};

/// A field of `forProvider` or `atProvider`, with the fields inside it.
#[derive(Default)]
pub struct Schema {
    shape: Shape,
    set: Response,
    change: Response,
    unset: Response,
    /// What the provider sends for it when it is left out, unless that is zero.
    default: Option<Value>,
    fields: BTreeMap<&'static str, Schema>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Shape {
    #[default]
    Block,
    Blocks,
    Map,
    List,
    /// With OpenAPI's name for its type.
    Scalar(&'static str),
    /// Only in `atProvider`.
    Output,
    /// Only in `forProvider`: it points at another resource or a Secret.
    Reference,
}

/// What the provider does about an edit, from the mildest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Response {
    /// Nothing: the field is left out, and the cloud keeps its value.
    #[default]
    Keeps,
    Updates,
    Unknown,
    /// It would have to replace the object, so it refuses this edit and every later one.
    Replaces,
}

impl Schema {
    /// The first kind or field of this name in a table.
    pub fn of(table: &'static str, name: &str) -> Self {
        let rows = table.lines().map(|line| {
            let row = line.trim_start();
            (line.len() - row.len(), row)
        });
        let mut rows = (rows.skip_while(|(_, row)| row.split(' ').next() != Some(name))).peekable();
        let depth = rows.next().map_or(0, |(depth, _)| depth);
        Self {
            fields: read_fields(&mut rows, depth + 1),
            ..Self::default()
        }
    }

    /// A key of a map counts as the map.
    fn at(&self, path: &[String]) -> Option<&Self> {
        match (self.shape, path) {
            (Shape::Map | Shape::Reference, _) | (_, []) => Some(self),
            (_, [key, rest @ ..]) => self.fields.get(key.as_str())?.at(rest),
        }
    }

    pub fn default_at(&self, path: &[String]) -> Option<&Value> {
        self.at(path)?.default.as_ref()
    }

    /// The paths of the empty texts that mean something else than leaving the field out.
    pub fn blanks_with_a_default(&self, settings: &Object) -> Vec<FieldPath> {
        let mut paths = leaves(settings);
        paths.retain(|path| {
            self.default_at(path).is_some() && get(settings, path).is_some_and(|it| it == "")
        });
        paths
    }

    pub fn is_reference(&self, path: &[String]) -> bool {
        self.at(path).is_some_and(|it| it.shape == Shape::Reference)
    }

    /// The dotted paths of the references and selectors in `settings`.
    pub fn references(&self, settings: &Object) -> BTreeSet<String> {
        let of = |(key, value): (&String, &Value)| match self.fields.get(key.as_str()) {
            Some(field) if field.shape == Shape::Reference => vec![key.clone()],
            Some(field) => (blocks(Some(value))
                .into_iter()
                .flat_map(|it| field.references(it)))
            .map(|it| format!("{key}.{it}"))
            .collect(),
            None => Vec::new(),
        };
        settings.iter().flat_map(of).collect()
    }

    /// Whether `atProvider` will show that a field is no longer in `sent`. Upjet decodes each read
    /// over the last (`SetObservation`), so a map's key and a whole block stay there for good.
    pub fn shows_removal(&self, path: &[String], sent: &Object) -> bool {
        let Some((key, rest)) = path.split_first() else {
            return false;
        };
        let Some(field) = self.fields.get(key.as_str()) else {
            return false;
        };
        match (field.shape, sent.get(key)) {
            (Shape::Block, Some(Value::Object(block))) => field.shows_removal(rest, block),
            (shape, _) => matches!(shape, Shape::Scalar(_) | Shape::List | Shape::Blocks),
        }
    }

    /// What the provider does when the value at `path` goes from how `before` has it to how `after` does.
    pub fn response(&self, path: &[String], before: &Object, after: &Object) -> Response {
        let Some((key, rest)) = path.split_first() else {
            let changed = (before.keys().chain(after.keys()))
                .filter(|key| before.get(*key) != after.get(*key));
            let each = changed.map(|key| self.response(std::slice::from_ref(key), before, after));
            return each.max().unwrap_or(Response::Updates);
        };
        let Some(field) = self.fields.get(key.as_str()) else {
            return Response::Unknown;
        };
        let (old, new) = (before.get(key), after.get(key));
        let (mut blocks_before, blocks_after) = (blocks(old), blocks(new));
        // That is how `atProvider` shows a block that is not there.
        blocks_before.retain(|block| !block.is_empty());
        let own = match (field.shape, blocks_before.len(), blocks_after.len()) {
            // The cloud fills such a block in, so it is not new even if it was never sent.
            (Shape::Block, 0, _) if field.unset == Response::Keeps => Response::Keeps,
            (Shape::Block | Shape::Blocks, 0, _) => field.set,
            (Shape::Block | Shape::Blocks, _, 0) if field.unset == Response::Keeps => {
                return Response::Keeps;
            }
            (Shape::Block | Shape::Blocks, _, 0) => field.unset,
            (Shape::Block | Shape::Blocks, old, new) if old == new => Response::Keeps,
            (Shape::Block | Shape::Blocks, ..) => field.change,
            _ => return field.own_response(old, new),
        };
        let none = Object::new();
        let inner = (0..blocks_before.len().max(blocks_after.len())).map(|index| {
            let [before, after] =
                [&blocks_before, &blocks_after].map(|all| all.get(index).copied().unwrap_or(&none));
            field.response(rest, before, after)
        });
        inner.fold(own, Ord::max)
    }

    fn own_response(&self, old: Option<&Value>, new: Option<&Value>) -> Response {
        match (old.is_none_or(is_zero), new.is_none_or(is_zero)) {
            (true, true) if self.default.is_some() && old.is_some() != new.is_some() => self.change,
            // A field whose probe failed may have a default too.
            (true, true) => self.change.min(Response::Unknown),
            (true, false) => self.set,
            (false, true) if new.is_none() || self.unset == Response::Replaces => self.unset,
            (false, _) => self.change,
        }
    }

    /// The dotted paths that only `atProvider` has.
    pub fn outputs(&self) -> Vec<String> {
        let of = |(name, field): (&&str, &Self)| match field.shape {
            Shape::Output => vec![(*name).to_owned()],
            _ => (field.outputs().iter().map(|it| format!("{name}.{it}"))).collect(),
        };
        self.fields.iter().flat_map(of).collect()
    }

    /// Leaves of an `atProvider` what could have been sent: no output, and none of the nulls and empty
    /// texts, lists and blocks that stand for an unset field. A block that shows fields is there,
    /// however empty they are, and a map's value may be empty.
    pub fn keep_settings(&self, at_provider: &mut Object) {
        let unlisted = Self::default();
        at_provider.retain(|key, value| {
            let field = self.fields.get(key.as_str()).unwrap_or(&unlisted);
            let is_set = match value {
                Value::Object(block) => !block.is_empty(),
                Value::Array(items) => !items.is_empty(),
                _ => !value.is_null() && value != "",
            };
            match value {
                Value::Object(block) if field.shape != Shape::Map => field.keep_settings(block),
                Value::Array(items) => (items.iter_mut().filter_map(Value::as_object_mut))
                    .for_each(|block| field.keep_settings(block)),
                _ => {}
            }
            is_set && field.shape != Shape::Output
        });
    }

    /// The top-level maps, which every release of a provider has, and then the lists. Upjet takes an
    /// empty one in `initProvider` for none.
    pub fn collections(&self) -> impl Iterator<Item = &'static str> {
        let of_shape = |shape| self.fields.iter().filter(move |(_, it)| it.shape == shape);
        let all = [Shape::Map, Shape::List, Shape::Blocks]
            .into_iter()
            .flat_map(of_shape);
        all.map(|(name, _)| *name)
    }

    /// The value of a top-level field that says nothing.
    pub fn zero(&self, key: &str) -> Value {
        match self.fields.get(key).map(|field| field.shape) {
            Some(Shape::List | Shape::Blocks) => json!([]),
            Some(Shape::Scalar("boolean")) => json!(false),
            _ => json!({}),
        }
    }

    /// The schema of `forProvider`, as an API server would give it.
    pub fn openapi(&self) -> Value {
        let block = || {
            let settable = self.fields.iter().filter(|it| it.1.shape != Shape::Output);
            let properties = settable.map(|(name, field)| ((*name).to_owned(), field.openapi()));
            json!({"type": "object", "properties": properties.collect::<Object>()})
        };
        match self.shape {
            Shape::Block => block(),
            Shape::Blocks => json!({"type": "array", "items": block()}),
            Shape::Map => json!({"type": "object"}),
            Shape::List => json!({"type": "array"}),
            Shape::Scalar(name) => json!({"type": name}),
            Shape::Output | Shape::Reference => json!({}),
        }
    }
}

fn read_fields(
    rows: &mut Peekable<impl Iterator<Item = (usize, &'static str)>>,
    depth: usize,
) -> BTreeMap<&'static str, Schema> {
    let mut fields = BTreeMap::new();
    while let Some((_, row)) = rows.next_if(|(its_depth, _)| *its_depth == depth) {
        let mut words = row.splitn(4, ' ');
        let [name, shape, responses, default] = [(); 4].map(|()| words.next().unwrap_or_default());
        let [set, change, unset] = [0, 1, 2].map(|index| match responses.get(index..=index) {
            Some("K") => Response::Keeps,
            Some("U") => Response::Updates,
            Some("R") => Response::Replaces,
            _ => Response::Unknown,
        });
        let shape = match shape {
            "block" => Shape::Block,
            "blocks" => Shape::Blocks,
            "map" => Shape::Map,
            "list" => Shape::List,
            "output" => Shape::Output,
            "reference" => Shape::Reference,
            scalar => Shape::Scalar(scalar),
        };
        let field = Schema {
            fields: read_fields(rows, depth + 1),
            default: serde_json::from_str(default).ok(),
            shape,
            set,
            change,
            unset,
        };
        fields.insert(name, field);
    }
    fields
}

fn blocks(value: Option<&Value>) -> Vec<&Object> {
    match value {
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_object).collect(),
        _ => Vec::from_iter(value.and_then(Value::as_object)),
    }
}

#[cfg(test)]
mod tests {
    use super::Response::*;
    use super::*;

    const TABLE: &str = "\
Other
 name string RRR
Pool
 disks blocks UUU
  kind string RRR
  size number UUU
 id output
 labels map UUU
 network block RRK
  plugin string RRK
 subnetRef reference
 upgrade block UUU
  drain number UUR
  surge string UUU
";

    fn object(value: Value) -> Object {
        serde_json::from_value(value).unwrap()
    }

    fn path(dotted: &str) -> Vec<String> {
        dotted.split('.').map(String::from).collect()
    }

    #[test]
    fn an_edit_gets_the_costliest_response_on_its_path() {
        let disks = |kind, size| json!({"disks": [{"kind": kind, "size": size}]});
        let drain = |minutes| json!({"upgrade": {"drain": minutes, "surge": "1"}});
        for (dotted, before, after, response) in [
            ("upgrade.drain", json!({}), drain(5), Updates),
            ("upgrade.drain", drain(5), drain(9), Updates),
            ("upgrade.drain", drain(5), drain(0), Replaces),
            ("upgrade.drain", drain(5), json!({}), Replaces),
            ("upgrade.surge", drain(5), json!({}), Updates),
            (
                "network.plugin",
                json!({"network": {"plugin": "a"}}),
                json!({}),
                Keeps,
            ),
            ("disks", disks("a", 1), disks("a", 2), Updates),
            ("disks", disks("a", 1), disks("b", 1), Replaces),
            (
                "labels.team",
                json!({}),
                json!({"labels": {"team": "a"}}),
                Updates,
            ),
            ("name", json!({}), json!({"name": "a"}), Unknown),
        ] {
            let (before, after) = (object(before), object(after));
            let found = Schema::of(TABLE, "Pool").response(&path(dotted), &before, &after);
            assert_eq!(found, response, "{dotted}: {before:?} to {after:?}");
        }
    }

    #[test]
    fn only_a_value_inside_a_block_that_stays_is_seen_to_go() {
        let schema = Schema::of(TABLE, "Pool");
        let sent = object(json!({"upgrade": {"surge": "1"}, "labels": {"a": "b"}}));
        let shows = |dotted| schema.shows_removal(&path(dotted), &sent);
        assert!(shows("upgrade.drain") && shows("disks"));
        assert!(!shows("labels.team") && !shows("network.plugin") && !shows("network"));
    }

    #[test]
    fn a_label_is_no_reference_whatever_its_name() {
        let schema = Schema::of(TABLE, "Pool");
        assert!(schema.is_reference(&path("subnetRef.name")));
        assert!(!schema.is_reference(&path("labels.gitRef")));
    }
}
