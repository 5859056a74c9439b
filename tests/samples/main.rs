//! Every published description of a cluster in `../shared/samples` is imported and then adopted in
//! the simulator with no change in the cloud, or is refused with the reason.

// The commands' own tests use the rest of these.
#![allow(dead_code)]

#[path = "../crds/checker.rs"]
mod checker;
mod production;
mod readers;
#[path = "../cli/support.rs"]
mod support;

use std::fs;
use std::path::PathBuf;

use function_kubernetes_cluster::run_function;
use serde_json::{Value, json};
use simulator::claim::{Claim, Vendor, Vendor::*};
use simulator::composite::{Composite, Flavour};
use simulator::model::json::{Json, empty, overlay};
use simulator::world::World;

use readers::Reading;
use support::{Scratch, entries, key, root};

/// The files, and the cluster to choose among them.
const ADOPTED: [(Vendor, &str, &str); 12] = [
    (Aks, "aks/2020-09-two-system-pools.json", ""),
    (Aks, "aks/2023-04-three-pools.json", ""),
    (Aks, "aks/2025-08-alias-creating.json", ""),
    (
        Eks,
        "eks/describe-cluster.json eks/describe-nodegroup.json",
        "",
    ),
    (
        Eks,
        "eks/describe-cluster.json eks/nodegroup-spot-taints.json",
        "",
    ),
    (Eks, "eks/terraform-plan.json", ""),
    (Gke, "gke/describe-many-pools.json", ""),
    (Gke, "gke/describe-windows.json", ""),
    (Gke, "gke/describe-zonal-private.json", ""),
    (
        Gke,
        "gke/list-two-clusters.json",
        "europe-west10-a/gcp-cluster",
    ),
    (
        Gke,
        "gke/list-two-clusters.json",
        "europe-west10/gcp-cluster",
    ),
    (Gke, "gke/terraform-plan.json", ""),
];

const REFUSED: [(&str, &str); 3] = [
    ("aks/2019-04-cluster-list.json", "AvailabilitySet"),
    (
        "aks/2022-09-pool-list-spot.json",
        "pools but not their cluster",
    ),
    ("eks/describe-cluster-auto-mode.json", "Auto Mode"),
];

fn samples() -> PathBuf {
    root().join("../shared/samples")
}

/// Copies the files in, with the authors' placeholders turned into names that GKE allows.
fn stage(scratch: &Scratch, files: &str) -> Vec<Value> {
    let copy = |file: &str| {
        let text = fs::read_to_string(samples().join(file)).unwrap();
        let text = text
            .replace("CLUSTER_NAME", "sample")
            .replace("RANDOM_STRING", "x7");
        scratch.write(&file.replace('/', "-"), &text);
        serde_json::from_str(&text).unwrap()
    };
    files.split(' ').map(copy).collect()
}

fn import(scratch: &Scratch, files: &str, choice: &str) -> String {
    let flag = if choice.is_empty() { "" } else { "--cluster" };
    let files = files.replace('/', "-");
    (scratch.run(&format!("import {files} {flag} {choice} -n team-a"))).output()
}

/// How many values there are, and how many of them are overrides.
fn count_values(value: &Value) -> (u32, u32) {
    let sum = |(a, b), (c, d)| (a + c, b + d);
    match value {
        Value::Array(items) => items.iter().map(count_values).fold((0, 0), sum),
        Value::Object(fields) => (fields.iter())
            .map(|(key, field)| match count_values(field) {
                (all, _) if key == "overrides" || key == "resourceOverrides" => (all, all),
                counts => counts,
            })
            .fold((0, 0), sum),
        _ => (1, 0),
    }
}

#[test]
fn overrides_are_a_small_share_of_the_median_claim() {
    let scratch = Scratch::with_examples();
    let mut shares = ADOPTED.map(|(_, files, choice)| {
        stage(&scratch, files);
        let (all, overrides) =
            count_values(&support::documents(&import(&scratch, files, choice))[0]["spec"]);
        (100 * overrides).div_ceil(all)
    });
    shares.sort();
    println!("per cent: {shares:?}");
    assert!(shares[shares.len() / 2] <= 15);
}

#[test]
fn no_sample_is_overlooked() {
    let listed = ADOPTED.map(|it| it.1).join(" ") + &REFUSED.map(|it| it.0).join(" ");
    for cloud in support::CLOUDS {
        let files = entries(&samples().join(cloud));
        for file in files.filter(|file| file.extension() == Some("json".as_ref())) {
            let name = format!("{cloud}/{}", file.file_name().unwrap().display());
            assert!(listed.contains(&name), "{name}");
        }
    }
}

#[test]
fn what_cannot_be_adopted_is_refused_with_the_reason() {
    let scratch = Scratch::with_examples();
    for (files, reason) in REFUSED {
        stage(&scratch, files);
        let error = scratch
            .run(&format!("import {}", files.replace('/', "-")))
            .error();
        assert!(error.contains(reason), "{files}: {error}");
    }
}

#[test]
fn the_rest_is_adopted_with_no_change_in_the_cloud() {
    let scratch = Scratch::with_examples();
    for (vendor, files, choice) in ADOPTED {
        println!("== {files} {choice}");
        let reading = readers::read(vendor, &stage(&scratch, files), choice);
        scratch.write("claim.yaml", import(&scratch, files, choice));

        let input = vendor.input();
        let rendered = scratch.run(&format!(
            "render claim.yaml --provider {}",
            input.text("provider")
        ));
        rendered
            .documents()
            .iter()
            .filter(|it| key(it).is_some())
            .for_each(assert_fits_its_crd);

        let spec = scratch.load("claim.yaml")["spec"].take();
        let mut claim = Claim { spec, input };
        claim.input.put("policy.allow", json!(["*"]));
        for flavour in [Flavour::Namespaced, Flavour::Claim] {
            let mut world = seeded(vendor, &reading, &claim.spec);
            world.composites.push(Composite::new(
                vendor,
                flavour,
                "team-a",
                "sample",
                claim.clone(),
            ));
            assert_is_adopted_unchanged(world);
        }
    }
}

fn assert_fits_its_crd(resource: &Value) {
    assert_eq!(checker::faults(resource), [""; 0], "{resource}");
}

/// A cloud that holds what the second reader found. For the settings that this reader does not
/// know, it has what `import` put in `overrides`.
fn seeded(vendor: Vendor, reading: &Reading, spec: &Value) -> World {
    let over = |overrides: &Value, read: &Value| {
        let mut fields = empty();
        overlay(&mut fields, overrides);
        overlay(&mut fields, read);
        fields
    };
    let mut world = World::new(run_function, true);
    let cloud = &mut world.provider.cloud;
    (cloud.minors, cloud.patches) = (18..=40, 0..=20);
    let cluster = world.seed_cluster(
        vendor,
        &reading.name,
        over(&spec["overrides"], &reading.cluster),
    );
    for (name, read) in &reading.pools {
        let listed = spec
            .list("nodePools")
            .iter()
            .find(|pool| pool["name"] == *name);
        let own = listed.map_or(&Value::Null, |pool| &pool["overrides"]);
        let overrides = over(&spec["nodePoolDefaults"]["overrides"], own);
        world.seed_pool(vendor, &cluster, name, over(&overrides, read));
    }
    world
}

fn assert_is_adopted_unchanged(mut world: World) {
    let before = world.inventory();
    (0..10).for_each(|_| world.tick());
    assert_eq!(world.journal, [""; 0]);
    assert_eq!(
        world.composites[0].status.list("differences"),
        [Value::Null; 0]
    );

    world.edit(0, |claim| claim.spec["adopt"] = json!("Manage"));
    (0..60).for_each(|_| world.tick());
    let composite = &world.composites[0];
    for condition in ["SpecValid", "RolloutComplete"] {
        assert!(composite.response.holds(condition), "{}", composite.status);
    }
    assert!(world.journal.iter().all(|step| step.starts_with("update ")));
    let after = world.inventory();
    assert!(after.keys().eq(before.keys()));
    for (after, before) in after.values().zip(before.values()) {
        assert!(after == before, "it was {before}\nand is {after}");
    }
    for stored in world.store.owned(0).filter(|stored| stored.role.is_some()) {
        assert!(
            simulator::model::may(stored.value(), "Update"),
            "{}",
            stored.key
        );
        let mut sent = Value::clone(&composite.desired[&stored.key].value);
        sent["metadata"] = stored.value()["metadata"].clone();
        assert_fits_its_crd(&sent);
    }
}
