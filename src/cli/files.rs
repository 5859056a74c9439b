//! Reads the YAML and JSON files that every command takes, and writes YAML.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::budget::BudgetBreach;
use serde_saphyr::{Error, NonFiniteFloatPolicy, Spanned};

use crate::api::{Input, schema_of};

/// The observed state of 1,000 pools is about 9 MB.
const MAX_MIB: usize = 32;
const MAX_DEPTH: usize = 64;
const MAX_VALUES: usize = 2_000_000;
/// Nine levels of nine aliases would otherwise make 387 million values out of 400 bytes.
const MAX_ALIASED_VALUES: usize = 200_000;

/// The objects in a file (`-` is standard input), with every List opened.
pub fn read(path: &Path) -> Result<Vec<Value>> {
    let objects = if is_stdin(path) {
        static IS_SPENT: AtomicBool = AtomicBool::new(false);
        if IS_SPENT.swap(true, Ordering::Relaxed) {
            bail!("standard input can stand for one file only");
        }
        parse(io::stdin().lock())
    } else {
        File::open(path).map_err(Into::into).and_then(parse)
    };
    objects.with_context(|| format!("cannot read {}", name(path)))
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What to call a file in a message.
pub fn name(path: &Path) -> String {
    if is_stdin(path) {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

/// One YAML document, in which text stays text for YAML 1.1 readers such as kubectl too.
pub fn to_yaml(value: &impl serde::Serialize) -> Result<String> {
    let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
    Ok(serde_saphyr::to_string_with_options(value, options)?)
}

fn parse(bytes: impl Read) -> Result<Vec<Value>> {
    let source = mark_json_documents(&decode(bytes)?);
    let options = serde_saphyr::options! {
        // A snippet could show a line of a Secret.
        with_snippet: false,
        emit_comments: false,
        non_finite_float_policy: NonFiniteFloatPolicy::PassThrough,
        alias_limits: serde_saphyr::alias_limits! { max_total_replayed_events: MAX_ALIASED_VALUES },
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_VALUES,
            max_events: 4 * MAX_VALUES,
            max_documents: MAX_VALUES,
            max_total_scalar_bytes: MAX_MIB << 20,
            // It would refuse one anchor that a hundred pools share.
            enforce_alias_anchor_ratio: false,
        },
    };
    let documents: Vec<Spanned<Node>> = serde_saphyr::from_multiple_with_options(&source, options)
        .map_err(|error| explain(error, &source))?;

    let mut objects = Vec::new();
    for document in documents {
        let line = document.defined.line();
        let value = resolve(document, Scalars::Text, &source);
        // A repository holds data besides manifests.
        let is_plain = |it: &Value| !it.is_object() && !it.is_array();
        if !(value.as_array()).is_some_and(|list| list.iter().all(is_plain)) {
            open_lists(value, &mut objects)
                .with_context(|| format!("the document at line {line}"))?;
        }
    }
    Ok(objects)
}

fn decode(bytes: impl Read) -> Result<String> {
    let mut decoded = Vec::new();
    DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
        .take((MAX_MIB << 20) as u64 + 1)
        .read_to_end(&mut decoded)?;
    if decoded.len() > MAX_MIB << 20 {
        bail!("it is larger than the limit of {MAX_MIB} MiB");
    }
    String::from_utf8(decoded).context("save it as UTF-8")
}

/// JSON documents may follow each other as they are, where YAML wants `---` before each.
fn mark_json_documents(source: &str) -> String {
    let mut documents = serde_json::Deserializer::from_str(source).into_iter::<de::IgnoredAny>();
    let (mut marked, mut copied) = (String::new(), 0);
    while let Some(Ok(_)) = documents.next() {
        let rest = source[documents.byte_offset()..].trim_start();
        if !rest.starts_with(['{', '[']) {
            break;
        }
        let next = source.len() - rest.len();
        marked += &source[copied..next];
        marked += if marked.ends_with('\n') {
            "--- "
        } else {
            "\n--- "
        };
        copied = next;
    }
    marked + &source[copied..]
}

fn explain(error: Error, source: &str) -> anyhow::Error {
    let mut cause = &error;
    while let Error::AliasError { error, .. } = cause {
        cause = error;
    }
    match cause {
        Error::AliasReplayLimitExceeded { .. } => {
            anyhow!("its aliases expand past the limit of {MAX_ALIASED_VALUES} values")
        }
        Error::Budget { breach, .. } => match breach {
            BudgetBreach::Depth { .. } => {
                anyhow!("it nests deeper than the limit of {MAX_DEPTH} levels")
            }
            BudgetBreach::Nodes { .. } => {
                anyhow!("it holds more than the limit of {MAX_VALUES} values")
            }
            BudgetBreach::ScalarBytes { .. } => {
                anyhow!("its aliases expand past the limit of {MAX_MIB} MiB")
            }
            _ => anyhow!("{error}"),
        },
        _ => {
            let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
            // Text copied from a web page has them, and they look like any other space.
            match source.lines().position(|line| line.contains('\u{a0}')) {
                Some(index) => {
                    anyhow!("{message}; retype the no-break space in line {}", index + 1)
                }
                None => anyhow!(message),
            }
        }
    }
}

fn open_lists(mut value: Value, objects: &mut Vec<Value>) -> Result<()> {
    let kind = value["kind"].as_str().unwrap_or_default();
    if kind.ends_with("List") && value.get("items").is_some() {
        value = value["items"].take();
    }
    match value {
        Value::Null => {}
        Value::Object(_) => objects.push(value),
        Value::Array(items) => {
            for item in items {
                open_lists(item, objects)?;
            }
        }
        _ => bail!("expected an object with fields such as `kind`, found a single value"),
    }
    Ok(())
}

/// How to read an unquoted scalar whose spelling a number or a boolean would lose: `1.30`, `007`, `no`.
#[derive(Clone, Copy, PartialEq)]
enum Scalars {
    Text,
    /// Text, and so is everything below it.
    AllText,
    /// As kubectl reads it: in a boolean field, and in a provider's, which has no coercion to fall back on.
    Typed,
}

/// The names of the boolean fields of a claim or an Input.
static BOOLEAN_FIELDS: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let (mut names, mut schemas) = (BTreeSet::new(), vec![schema_of::<Input>()]);
    while let Some(schema) = schemas.pop() {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            if field["type"] == "boolean" || field["type"][0] == "boolean" {
                names.insert(name.clone());
            }
            schemas.extend([field.clone(), field["items"].clone()]);
        }
    }
    names
});

impl Scalars {
    fn under(self, key: &str, node: &Node) -> Self {
        const PROVIDER_BLOCKS: [&str; 5] = [
            "overrides",
            "resourceOverrides",
            "forProvider",
            "initProvider",
            "atProvider",
        ];
        const ALWAYS_TEXT: [&str; 4] = ["version", "labels", "tags", "annotations"];

        let lower_case = key.to_lowercase();
        match node {
            _ if self == Self::AllText => self,
            _ if ALWAYS_TEXT.iter().any(|end| lower_case.ends_with(end)) => Self::AllText,
            Node::Map(_) if PROVIDER_BLOCKS.contains(&key) => Self::Typed,
            Node::Guessed(Value::Bool(_)) if BOOLEAN_FIELDS.contains(key) => Self::Typed,
            _ => self,
        }
    }
}

fn resolve(node: Spanned<Node>, scalars: Scalars, source: &str) -> Value {
    match node.value {
        Node::Exact(value) => value,
        Node::Guessed(value) => {
            let span = node.defined.span();
            let spelling = span
                .byte_offset()
                .zip(span.byte_len())
                .and_then(|(start, len)| source.get(start as usize..(start + len) as usize));
            match spelling {
                Some(spelling) if !may_stand_for(&value, spelling, scalars) => spelling.into(),
                _ => value,
            }
        }
        Node::List(items) => items
            .into_iter()
            .map(|item| resolve(item, scalars, source))
            .collect(),
        Node::Map(entries) => entries
            .into_iter()
            .map(|(key, node)| {
                let scalars = scalars.under(&key, &node.value);
                (key, resolve(node, scalars, source))
            })
            .collect(),
    }
}

fn may_stand_for(value: &Value, spelling: &str, scalars: Scalars) -> bool {
    match value {
        Value::Null => false, // what JSON makes of `.inf` and `1e999`
        _ if scalars == Scalars::Typed => true,
        // A request holds every number as an f64.
        Value::Number(number) => number.as_f64().is_some_and(|n| n.to_string() == spelling),
        _ => matches!(spelling, "true" | "false"),
    }
}

/// A YAML node that remembers where its scalars were written.
enum Node {
    Exact(Value),
    /// A number or boolean, which may have been meant as text.
    Guessed(Value),
    List(Vec<Spanned<Node>>),
    Map(Vec<(String, Spanned<Node>)>),
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Node, E> {
        Ok(Node::Exact(Value::Null))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Exact(text.into()))
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Node, E> {
        Ok(Node::Guessed(value.into()))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Node, E> {
        Ok(Node::Guessed(value.into()))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Node, E> {
        Ok(Node::Guessed(value.into()))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Node, E> {
        Ok(Node::Guessed(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Node, A::Error> {
        let items = std::iter::from_fn(|| seq.next_element().transpose());
        items.collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Node::Map)
    }
}

#[cfg(test)]
mod tests;
