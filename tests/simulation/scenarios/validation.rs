//! Each fault names its field and its cure, and none hides another.

use serde::Deserialize;
use serde_json::json;

use super::*;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    clouds: Option<Vec<String>>,
    spec: Option<Value>,
    web: Option<Value>,
    input: Option<Value>,
    fault: String,
    says: String,
}

#[test]
fn each_mistake_gives_one_fault_with_its_path_and_cure() {
    let cases: Vec<Case> = serde_saphyr::from_str(include_str!("faults.yaml")).unwrap();
    let mut wrong = Vec::new();
    for (case, vendor) in cases
        .iter()
        .flat_map(|case| Vendor::ALL.map(|vendor| (case, vendor)))
    {
        if case
            .clouds
            .as_ref()
            .is_some_and(|clouds| !clouds.contains(&format!("{vendor:?}")))
        {
            continue;
        }
        let or_nothing = |change: &Option<Value>| change.clone().unwrap_or(json!({}));
        let mut shop = Story::new(vendor, [fixed("web")]);
        shop.allow_all()
            .edit_pool("web", or_nothing(&case.web))
            .edit(or_nothing(&case.spec))
            .edit_input(or_nothing(&case.input));
        // A patch drops nulls, which mean something in overrides.
        if let Some(overrides) = or_nothing(&case.web).get("overrides") {
            shop.change(|claim| claim.pool("web").unwrap()["overrides"] = overrides.clone());
        }
        shop.wait(1);
        let faults = shop.faults();
        if faults.lines().count() != 1
            || !faults.starts_with(&case.fault)
            || !faults.contains(&case.says)
        {
            wrong.push(format!(
                "{vendor:?}, {} {:?}: got {faults:?}",
                case.fault, case.says
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_fault_comes_back_at_once() {
    let mut shop = Story::new(Vendor::Gke, [fixed("api"), fixed("web")]);
    shop.edit(json!({"verson": "1.32", "tags": {"Team": "a"}}))
        .edit_pool("api", json!({"count": 4}))
        .edit_pool("web", json!({"spot": "yes"}))
        .wait(1);
    let paths: Vec<_> = shop
        .faults()
        .lines()
        .filter_map(|line| line.split(':').next())
        .collect();
    assert_eq!(
        paths,
        [
            "spec.nodePools[api].count",
            "spec.nodePools[web].spot",
            "spec.tags",
            "spec.verson"
        ]
    );
}

#[test]
fn another_spelling_of_the_same_claim_changes_nothing() {
    let mut shop = Story::settled(
        Vendor::Aks,
        [with(fixed("web"), json!({"zones": ["1", "2"]}))],
    );
    shop.edit(json!({"version": "v1.31"}))
        .edit_pool("web", json!({"zones": [2, 1]}))
        .edit_input(json!({"sizes": {"small": "standard_d4s_v5"}}));
    assert_eq!(shop.run(), NOTHING);
    assert!(shop.composite().response.holds("SpecValid"));
    assert!(shop.composite().response.holds("RolloutComplete"));
}

#[test]
fn defaults_merge_from_the_input_through_the_claim_to_the_pool() {
    let taint = |key, value| json!({"key": key, "value": value, "effect": "PreferNoSchedule"});
    let own = json!({"labels": {"c": "pool"}, "taints": [taint("b", "pool")]});
    let mut shop = Story::new(Vendor::Eks, [with(fixed("web"), own)]);
    let by_input = json!({
        "labels": {"a": "input", "b": "input", "c": "input"},
        "taints": [taint("a", "input"), taint("b", "input")],
        "autoscaling": {"min": 1, "max": 3},
        "diskSizeGb": 50,
    });
    shop.edit_input(json!({"defaults": {"nodePoolDefaults": by_input}}))
        .edit(
            json!({"nodePoolDefaults": {"labels": {"b": "claim", "c": "claim"}, "diskSizeGb": 80}}),
        )
        .run();
    let web = shop.pool("web");
    assert_eq!(
        ["a", "b", "c"].map(|key| &web.labels[key]),
        ["input", "claim", "pool"]
    );
    assert_eq!(
        web.taints,
        ["a=input:PreferNoSchedule", "b=pool:PreferNoSchedule"]
    );
    assert_eq!((web.disk_size_gb, web.nodes), (80, 6));
}

#[test]
fn what_is_only_inherited_is_skipped_where_it_cannot_be() {
    let mut shop = Story::new(Vendor::Eks, [fixed("web")]);
    shop.edit_input(
        json!({"defaults": {"upgradeChannel": "stable", "nodePoolDefaults": {"spot": true}}}),
    )
    .run();
    assert_eq!(
        (shop.pool("sys").spot, shop.pool("web").spot),
        (false, true)
    );
}

#[test]
fn naming_the_value_that_the_cloud_picked_changes_nothing() {
    let mut shop = Story::settled(Vendor::Aks, [fixed("web")]);
    let picked = json!({"image": "Ubuntu", "diskSizeGb": 128});
    assert_eq!(shop.edit_pool("web", picked.clone()).settle(), NOTHING);
    assert_eq!(shop.edit_pool("sys", picked).settle(), ["update cluster"]);
}

#[test]
fn what_a_running_cluster_cannot_take_is_refused() {
    let mut shop = Story::settled(Vendor::Aks, [fixed("web")]);
    shop.edit(json!({"network": {"subnets": ["late"]}}))
        .assert_refused(&["spec.network.subnets", "made without"]);

    let mut shop = Story::new(Vendor::Gke, []);
    shop.allow_all()
        .edit(json!({"account": {"project": "shop"}, "workloadIdentity": true}))
        .settle();
    shop.edit(json!({"workloadIdentity": false}))
        .assert_refused(&["cannot be switched off"]);
}
