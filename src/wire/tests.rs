use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use prost::Message;
use prost_types::value::Kind;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reader::MAX_DEPTH;
use super::{Raw, read, write};

fn to_prost(value: &Value) -> prost_types::Value {
    Kind::into(match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(value) => Kind::BoolValue(*value),
        Value::Number(number) => Kind::NumberValue(number.as_f64().unwrap()),
        Value::String(text) => Kind::StringValue(text.clone()),
        Value::Array(items) => Kind::ListValue(prost_types::ListValue {
            values: items.iter().map(to_prost).collect(),
        }),
        Value::Object(_) => Kind::StructValue(to_struct(value)),
    })
}

fn to_struct(object: &Value) -> prost_types::Struct {
    let fields = object.as_object().unwrap().iter();
    prost_types::Struct {
        fields: fields
            .map(|(key, value)| (key.clone(), to_prost(value)))
            .collect(),
    }
}

/// Encodes with prost, so that the reader is not tested against the writer alone.
fn encoded(object: &Value) -> Vec<u8> {
    to_struct(object).encode_to_vec()
}

/// What prost makes of the bytes, with each Value of no kind as null.
fn decoded(bytes: &[u8]) -> Option<prost_types::Struct> {
    fn fill(value: &mut prost_types::Value) {
        match value.kind.get_or_insert(Kind::NullValue(0)) {
            Kind::StructValue(object) => object.fields.values_mut().for_each(fill),
            Kind::ListValue(list) => list.values.iter_mut().for_each(fill),
            _ => {}
        }
    }
    let mut object = prost_types::Struct::decode(bytes).ok()?;
    object.fields.values_mut().for_each(fill);
    Some(object)
}

fn objects() -> impl Strategy<Value = Value> {
    fn object_of(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Value> {
        prop::collection::btree_map("\\PC{0,6}", values, 0..6).prop_map(|fields| json!(fields))
    }
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        any::<i32>().prop_map(|whole| Value::from(f64::from(whole) + 0.25)),
        "\\PC{0,12}".prop_map(Value::from),
        (100..140_usize).prop_map(|length| "x".repeat(length).into()),
    ];
    object_of(leaf.prop_recursive(4, 40, 5, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
            object_of(inner),
        ]
    }))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn reads_what_prost_writes(object in objects()) {
        prop_assert_eq!(read::<Value>(&encoded(&object))?, object);
    }

    #[test]
    fn prost_reads_what_is_written(object in objects()) {
        prop_assert_eq!(decoded(&write(&object)?), Some(to_struct(&object)));
    }

    #[test]
    fn damaged_bytes_are_refused_or_read_as_prost_reads_them(object in objects(), seed: u64) {
        let mut random = fastrand::Rng::with_seed(seed);
        let intact = encoded(&object);
        for _ in 0..50 {
            let mut bytes = intact.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..=bytes.len());
                let end = bytes.len().min(at + random.usize(..2));
                bytes.splice(at..end, (random.u8(..4) > 0).then(|| random.u8(..0x90)));
            }
            if let Ok(object) = read::<Value>(&bytes) {
                prop_assert_eq!(Some(to_struct(&object)), decoded(&bytes));
            }
        }
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Mode {
    System,
    User,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Name(String);

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Pool<'a> {
    name: &'a str,
    mode: Mode,
    count: Option<u32>,
    zones: Vec<Name>,
    weights: BTreeMap<Name, f64>,
}

fn pool() -> Value {
    json!({
        "name": "web", "mode": "User", "count": null, "zones": ["1", "2"],
        "weights": {"a": 1, "b": 0.5},
    })
}

fn pool_error(field: &str, value: Value) -> String {
    let mut pool = pool();
    pool[field] = value;
    read::<Pool>(&encoded(&pool)).unwrap_err().to_string()
}

#[test]
fn types_are_read_and_written_as_they_are_in_json() {
    let bytes = encoded(&pool());
    let typed: Pool = read(&bytes).unwrap();
    assert_eq!(typed, serde_json::from_str(&pool().to_string()).unwrap());
    assert_eq!(decoded(&write(&typed).unwrap()), Some(to_struct(&pool())));
}

#[test]
fn flattened_fields_join_their_parent() {
    #[derive(Serialize)]
    struct Outer {
        kind: Mode,
        #[serde(flatten)]
        rest: Value,
    }
    let outer = Outer {
        kind: Mode::System,
        rest: json!({"count": 3}),
    };
    let expected = json!({"kind": "System", "count": 3});
    assert_eq!(decoded(&write(&outer).unwrap()), Some(to_struct(&expected)));
}

#[test]
fn lengths_of_every_width_are_written_as_prost_writes_them() {
    for length in (0..140).chain(16_360..16_390).chain([1 << 21]) {
        let object = json!({"a": {"b": ["x".repeat(length)]}});
        assert!(write(&object).unwrap() == encoded(&object), "at {length}");
    }
}

#[test]
fn a_cut_message_is_an_error_wherever_prost_finds_one() {
    let bytes = encoded(&json!({"kind": "Pool", "spec": pool(), "status": {"ready": true}}));
    for end in 0..=bytes.len() {
        let cut = &bytes[..end];
        assert_eq!(
            read::<Value>(cut).ok().as_ref().map(to_struct),
            decoded(cut)
        );

        // A reader that wants none of the fields must notice too.
        #[derive(Deserialize)]
        struct Nothing {}
        assert_eq!(read::<Nothing>(cut).is_ok(), decoded(cut).is_some());
    }
}

#[test]
fn unwanted_values_are_not_looked_into() {
    let mut object = pool();
    object["extra"] = json!("~");
    let mut bytes = encoded(&object);
    let at = bytes.iter().position(|byte| *byte == b'~').unwrap();
    bytes[at] = 0xff;
    assert_eq!(read::<Pool>(&bytes).unwrap().name, "web");
    let error = read::<Value>(&bytes).unwrap_err();
    assert_eq!(error.to_string(), "extra: text that is not UTF-8");
}

#[test]
fn a_raw_object_is_read_later_and_is_empty_when_null_or_missing() {
    #[derive(Debug, Deserialize)]
    struct Resource<'a> {
        #[serde(borrow, default)]
        spec: Raw<'a>,
    }
    let spec = |object| read::<Resource>(&encoded(&object))?.spec.read::<Value>();
    assert_eq!(spec(json!({"spec": pool()})).unwrap(), pool());
    assert_eq!(spec(json!({"spec": null})).unwrap(), json!({}));
    assert_eq!(spec(json!({})).unwrap(), json!({}));
    assert_eq!(
        spec(json!({"spec": "text"})).unwrap_err().to_string(),
        "spec: expected an object, found a string"
    );
}

#[test]
fn errors_name_the_field_and_never_its_value() {
    assert_eq!(
        pool_error("count", json!("hunter2")),
        "count: expected u32, found a string"
    );
    assert_eq!(pool_error("count", json!(-7)), "count: expected u32");
    assert_eq!(
        pool_error("mode", json!("hunter2")),
        "mode: expected one of System, User"
    );
    assert_eq!(
        pool_error("zones", json!(["1", 1234])),
        "zones[1]: expected a string, found a number"
    );
    let bytes = encoded(&json!({"since": "hunter2"}));
    let error = read::<BTreeMap<&str, jiff::Timestamp>>(&bytes).unwrap_err();
    assert_eq!(error.to_string(), "since: the value is not valid");
}

#[test]
fn a_list_does_not_pass_for_an_empty_object() {
    #[derive(Debug, Deserialize)]
    struct Status {}
    let bytes = encoded(&json!({"status": []}));
    let error = read::<BTreeMap<&str, Status>>(&bytes).unwrap_err();
    assert_eq!(
        error.to_string(),
        "status: expected an object, found a list"
    );
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let nested = |depth| (1..depth).fold(json!({}), |inner, _| json!({"a": inner}));
    assert!(read::<Value>(&encoded(&nested(MAX_DEPTH))).is_ok());
    let error = read::<Value>(&encoded(&nested(MAX_DEPTH + 1))).unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("nested more than 64 levels deep")
    );
}

#[test]
fn what_a_struct_cannot_hold_is_refused() {
    assert!(write(&json!([1])).is_err());
    assert!(write(&BTreeMap::from([(1, 1)])).is_err());
    assert!(write(&BTreeMap::from([("a", f64::NAN)])).is_err());
    assert!(write(&json!({"a": (1_u64 << 53) + 1})).is_err());

    let infinite = prost_types::Struct {
        fields: [("a".into(), f64::INFINITY.into())].into(),
    };
    assert!(read::<Value>(&infinite.encode_to_vec()).is_err());
}
