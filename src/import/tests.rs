//! Seeded fuzzing. What each format imports to is in tests/cli/import.

use std::path::Path;

use serde_json::{Value, json};

use super::{File, Options, import};
use crate::cli::files;

const INPUTS: [&[&str]; 6] = [
    &["az-aks-show.json"],
    &["gcloud-describe.yaml"],
    &[
        "eks-cluster.json",
        "eks-nodegroup-system.json",
        "eks-nodegroup-batch.json",
    ],
    &["terraform-show.json"],
    &["eksctl.yaml"],
    &["managed.yaml"],
];

fn load(names: &[&str]) -> Value {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/import");
    let read = |name: &&str| files::read(&folder.join(name)).unwrap();
    names.iter().flat_map(read).collect()
}

fn run(objects: &Value) -> anyhow::Result<super::Imported> {
    let objects = objects.as_array().cloned().unwrap_or_default();
    let name = "input".into();
    import(vec![File { name, objects }], &Options::default())
}

/// The JSON pointer of every value below `value`.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let inner: Vec<_> = match value {
        Value::Array(items) => (items.iter().enumerate())
            .map(|(index, item)| (format!("{at}/{index}"), item))
            .collect(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, field)| (format!("{at}/{}", key.replace('/', "~1")), field))
            .collect(),
        _ => Vec::new(),
    };
    let with_inner = |(at, value): (String, &Value)| [pointers(value, &at), vec![at]].concat();
    inner.into_iter().flat_map(with_inner).collect()
}

#[test]
fn a_damaged_description_gives_a_claim_or_an_error_and_never_a_panic() {
    let junk = json!([
        null, true, false, 0, -1, 0.5, 1e300, u32::MAX, u64::MAX, "", " ", "é/é:é=é", "a.b].c[", "NaN",
        "1.999", "/agentPools/", "projects/", "arn:::::", [], [null], [[]], [1, 2], [{}, {}], {}, {"": {}},
    ]);
    let junk = junk.as_array().unwrap();
    let rounds = std::env::var("ROUNDS").map_or(300, |rounds| rounds.parse().unwrap());
    let mut rng = fastrand::Rng::with_seed(7);
    for names in INPUTS {
        let (clean, mut imported) = (load(names), 0);
        let places = pointers(&clean, "");
        for _ in 0..rounds {
            let mut damaged = clean.clone();
            for _ in 0..rng.u8(1..5) {
                let other = clean.pointer(rng.choice(&places).unwrap()).unwrap();
                let value = match rng.u8(..4) {
                    0 => other.clone(),
                    1 => json!([other, other]),
                    _ => rng.choice(junk).unwrap().clone(),
                };
                if let Some(place) = damaged.pointer_mut(rng.choice(&places).unwrap()) {
                    *place = value;
                }
            }
            let outcome = std::panic::catch_unwind(|| run(&damaged).is_ok());
            imported += usize::from(outcome.unwrap_or_else(|_| panic!("on {damaged}")));
        }
        assert!(
            imported > rounds / 4 && imported < rounds,
            "{names:?}: {imported}"
        );
    }
}

#[test]
fn a_setting_that_no_table_knows_is_listed_and_its_value_is_not_copied() {
    for names in &INPUTS[..3] {
        let clean = load(names);
        for place in pointers(&clean, "") {
            let mut changed = clean.clone();
            let Some(Value::Object(block)) = changed.pointer_mut(&place) else {
                continue;
            };
            // An envelope holds no setting, and a state or an identity is no setting either.
            let is_fact = ["/powerState"].iter().any(|end| place.ends_with(end));
            if is_fact || block.contains_key("cluster") || block.contains_key("nodegroup") {
                continue;
            }
            block.insert("novelty".into(), json!({"password": "hunter2"}));
            let imported = run(&changed).unwrap();
            let listed = imported.notes.left_out.join("\n");
            assert!(listed.contains("password"), "{place}: {listed}");
            assert!(
                !format!("{listed}{}", imported.claim).contains("hunter2"),
                "{place}"
            );
        }
    }
}
