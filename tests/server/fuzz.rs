//! Damaged requests: the function may refuse one, but never panics and never loses a pool to it.
//!
//! `FUZZ_CASES` sets how many mutations of each kind are tried on each cloud.

use std::collections::{BTreeMap, BTreeSet};
use std::panic;

use bytes::Bytes;
use fastrand::Rng;
use function_sdk_rust::proto::v1::{self as proto, RunFunctionRequest, Severity};
use prost::Message;
use prost_types::Struct;
use serde_json::{Value, json};
use simulator::model::json::Json;

use crate::composite::{Composite, Flavour, object, resource};

// Only the keys matter here, and these decode a message whose Structs are damaged.
#[derive(Message)]
struct State {
    #[prost(btree_map = "string, bytes", tag = 2)]
    resources: BTreeMap<String, Vec<u8>>,
}

#[derive(Message)]
struct Request {
    #[prost(message, required, tag = 2)]
    observed: State,
}

#[derive(Message)]
struct Response {
    #[prost(message, required, tag = 2)]
    desired: State,
    #[prost(message, repeated, tag = 3)]
    results: Vec<proto::Result>,
}

/// What `Composite` puts in a request, with ordered maps. The SDK's are encoded in a new order on each run.
#[derive(Message)]
struct OrderedRequest {
    #[prost(bytes, tag = 1)]
    meta: Vec<u8>,
    #[prost(message, required, tag = 2)]
    observed: OrderedState,
    #[prost(message, optional, tag = 4)]
    input: Option<Struct>,
    #[prost(btree_map = "string, bytes", tag = 8)]
    required_resources: BTreeMap<String, Vec<u8>>,
}

#[derive(Message)]
struct OrderedState {
    #[prost(message, required, tag = 1)]
    composite: OrderedResource,
    #[prost(btree_map = "string, message", tag = 2)]
    resources: BTreeMap<String, OrderedResource>,
}

#[derive(Message, PartialEq)]
struct OrderedResource {
    #[prost(message, optional, tag = 1)]
    resource: Option<Struct>,
    #[prost(btree_map = "string, bytes", tag = 2)]
    connection_details: BTreeMap<String, Vec<u8>>,
}

/// The same bytes on every run, so that a seed always damages the same place.
fn encode(request: &RunFunctionRequest) -> Vec<u8> {
    let ordered = OrderedRequest::decode(&request.encode_to_vec()[..]);
    ordered.unwrap().encode_to_vec()
}

/// The observed keys that the response leaves out, and so deletes; `None` if it is Fatal.
/// A Usage and the kubeconfig's Secret are not counted: they are nothing in the cloud, and come back.
fn deleted(request: Vec<u8>) -> Option<BTreeSet<String>> {
    let request = Bytes::from(request);
    let now = "2026-01-01T00:00:00Z".parse().unwrap();
    let response = function_kubernetes_cluster::run_function(request.clone(), now);
    let response = Response::decode(&response[..]).unwrap();
    if response
        .results
        .iter()
        .any(|result| result.severity() == Severity::Fatal)
    {
        return None;
    }
    let observed = Request::decode(request)
        .unwrap()
        .observed
        .resources
        .into_keys();
    Some(
        observed
            .filter(|key| !response.desired.resources.contains_key(key))
            .filter(|key| !key.starts_with("usage-") && key != "kubeconfig")
            .collect(),
    )
}

/// Every request of a creation, then of an upgrade with a replacement and a removal.
fn lifetime(cloud: &str, flavour: Flavour) -> Vec<RunFunctionRequest> {
    let mut composite = Composite::example(cloud, flavour);
    let mut requests = composite.settle();
    composite.xr.put("spec.version", "1.36");
    let pools = composite.xr["spec"]["nodePools"].as_array_mut().unwrap();
    pools[1]["spot"] = json!(true);
    pools.truncate(2);
    loop {
        requests.extend(composite.settle());
        let awaiting = composite.xr.list("status.rollout.awaiting");
        let tokens: Vec<_> = awaiting.iter().map(|wait| wait["token"].clone()).collect();
        if tokens.is_empty() {
            break;
        }
        assert_ne!(composite.xr.list("spec.rollout.approved"), tokens);
        composite.xr.put("spec.rollout.approved", tokens);
    }
    assert!(
        composite.resources.keys().any(|key| key.contains('.')),
        "no pool was replaced"
    );
    requests
}

fn damage_bytes(request: &RunFunctionRequest, random: &mut Rng) -> Vec<u8> {
    let mut bytes = encode(request);
    let at = random.usize(..bytes.len());
    match random.u8(..8) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, random.u8(..)),
        2 => drop(bytes.remove(at)),
        _ => bytes[at] ^= 1 << random.u8(..8),
    }
    bytes
}

fn damage_fields(request: &RunFunctionRequest, random: &mut Rng) -> Vec<u8> {
    let mut request = request.clone();
    let observed = request.observed.as_mut().unwrap();
    let keys = Vec::from_iter(BTreeSet::from_iter(observed.resources.keys().cloned()));
    let (document, path) = match (random.u8(..10), random.choice(&keys)) {
        (0, Some(key)) => {
            observed.resources.remove(key);
            return request.encode_to_vec();
        }
        (1, _) => (&mut request.input, ""),
        (2 | 3, _) | (_, None) => (&mut observed.composite.as_mut().unwrap().resource, "/spec"),
        (choice, Some(key)) => {
            let (key, path) = match choice {
                4 | 5 => ("cluster", "/metadata/annotations"),
                6 | 7 => (key.as_str(), "/metadata/annotations"),
                _ => (key.as_str(), ""),
            };
            (&mut observed.resources.get_mut(key).unwrap().resource, path)
        }
    };
    let mut json = object(&proto::Resource {
        resource: document.take(),
        ..Default::default()
    });
    if let Some(part) = json.pointer_mut(path) {
        damage_inside(part, random);
    }
    *document = resource(&json).resource;
    request.encode_to_vec()
}

/// Removes, repeats or changes one member, at any depth.
fn damage_inside(parent: &mut Value, random: &mut Rng) {
    match parent {
        Value::Object(fields) if !fields.is_empty() => {
            let key = fields
                .keys()
                .nth(random.usize(..fields.len()))
                .unwrap()
                .clone();
            match random.u8(..16) {
                0 => drop(fields.remove(&key)),
                1 => drop(fields.insert(odd_text(random).into(), fields[&key].clone())),
                _ => damage(&mut fields[&key], random),
            }
        }
        Value::Array(items) if !items.is_empty() => {
            let index = random.usize(..items.len());
            match random.u8(..8) {
                0 => drop(items.remove(index)),
                1 => items.push(items[index].clone()),
                _ => damage(&mut items[index], random),
            }
        }
        _ => {}
    }
}

fn damage(value: &mut Value, random: &mut Rng) {
    let changes_type = random.u8(..10) == 0;
    match value {
        Value::Object(_) | Value::Array(_) if !changes_type => damage_inside(value, random),
        Value::Bool(flag) if !changes_type => *flag = !*flag,
        Value::Number(_) if !changes_type => {
            *value =
                json!(random.choice([0, 1, 2, 3, -1, 255, 65_536, (1 << 32) - 1, 1_i64 << 53]));
        }
        // The record and the ledger are JSON inside an annotation.
        Value::String(text) if !changes_type => match serde_json::from_str(text) {
            Ok(mut inner @ Value::Object(_)) => {
                damage_inside(&mut inner, random);
                *text = inner.to_string();
            }
            _ if random.bool() => *text = text.chars().take(random.usize(..=text.len())).collect(),
            _ => *text = odd_text(random).into(),
        },
        _ => {
            let others = [
                json!(null),
                json!(true),
                json!(0.5),
                json!(""),
                json!([]),
                json!({}),
            ];
            *value = random.choice(others).unwrap();
        }
    }
}

fn odd_text(random: &mut Rng) -> &'static str {
    const TEXTS: &str = "|system|web|batch|cluster|pool-web|pool-web.2|True|False|0.0|1.20|1.99|2.0|\
        1.4294967295|1.33.18446744073709551615|-1|100%|ééééééééééééééééé|a/b/c|\0|\n|\
        9999-12-30T00:00:00Z|-009999-01-03T00:00:00Z|999999999h";
    random.choice(Vec::from_iter(TEXTS.split('|'))).unwrap()
}

fn fuzz(cloud: &str) {
    let cases = std::env::var("FUZZ_CASES").map_or(600, |cases| cases.parse().unwrap());
    let requests = [
        lifetime(cloud, Flavour::Namespaced),
        lifetime(cloud, Flavour::Claim),
    ]
    .concat();
    let due: Vec<_> = requests
        .iter()
        .map(|intact| deleted(intact.encode_to_vec()).unwrap())
        .collect();
    assert!(
        due.iter().any(|keys| !keys.is_empty()),
        "no pool was ever dropped"
    );

    for (kind, damage) in [
        ("bytes", damage_bytes as fn(&_, &mut _) -> _),
        ("fields", damage_fields),
    ] {
        let mut refused = 0;
        for seed in 0..cases {
            let mut random = Rng::with_seed(seed);
            let index = random.usize(..requests.len());
            let request = damage(&requests[index], &mut random);
            let case = format!("{kind} of request {index}, seed {seed}");
            match panic::catch_unwind(|| deleted(request.clone())).expect(&case) {
                Some(mut keys) => {
                    // To lose what was due to go is no damage: it makes this the next request.
                    let left = Request::decode(&request[..]).unwrap().observed.resources;
                    let is_next = !due[index].is_empty()
                        && due[index].iter().all(|key| !left.contains_key(key));
                    let due = &due[index + usize::from(is_next)];
                    // Under a damaged key it is another resource, which nobody wants.
                    let intact = &requests[index].observed.as_ref().unwrap().resources;
                    keys.retain(|key| intact.contains_key(key) && !due.contains(key));
                    assert!(keys.is_empty(), "{case} deletes {keys:?}");
                }
                None => refused += 1,
            }
        }
        assert!(
            0 < refused && refused < cases,
            "{refused} of {cases} were refused"
        );
    }
}

#[test]
fn damage_to_an_aks_request_deletes_nothing() {
    fuzz("aks");
}

#[test]
fn damage_to_a_gke_request_deletes_nothing() {
    fuzz("gke");
}

#[test]
fn damage_to_an_eks_request_deletes_nothing() {
    fuzz("eks");
}

#[test]
fn a_request_is_encoded_whole_and_alike_on_every_run() {
    let [first, second] = [(); 2].map(|()| lifetime("eks", Flavour::Claim));
    assert_eq!(first.len(), second.len());
    for (first, second) in first.iter().zip(&second) {
        let bytes = encode(first);
        assert!(bytes == encode(second));
        assert!(RunFunctionRequest::decode(&bytes[..]).unwrap() == *first);
    }
}

/// The launch template of a pool that has left the claim is known by nothing but its metadata.
#[test]
fn a_resource_without_its_metadata_deletes_nothing() {
    for request in lifetime("eks", Flavour::Namespaced) {
        let due = deleted(request.encode_to_vec()).unwrap();
        for (key, whole) in &request.observed.as_ref().unwrap().resources {
            let mut nameless = object(whole);
            nameless.as_object_mut().unwrap().remove("metadata");
            for rest in [nameless, json!({})] {
                let mut damaged = request.clone();
                let resources = &mut damaged.observed.as_mut().unwrap().resources;
                resources.insert(key.clone(), resource(&rest));
                let keys = deleted(damaged.encode_to_vec()).unwrap_or_default();
                assert!(keys.is_subset(&due), "{key} as {rest} deletes {keys:?}");
            }
        }
    }
}
