//! What an adopted AKS or GKE pool came with stays, until an edit has no room for it.

use serde_json::json;
use simulator::claim::Vendor::{Aks, Gke};
use simulator::foreign::{legacy_cluster, legacy_pool};

use simulator::model::json::same;

use super::*;

/// The pool `web` came with `fields`, and its claim names only `named`.
fn taking_over(vendor: Vendor, cluster: Value, fields: Value, named: Value) -> Story {
    let mut shop = Story::new(vendor, [fixed("web")]);
    shop.edit_pool("web", named);
    let id = (shop.world).seed_cluster(vendor, "legacy", with(legacy_cluster(vendor), cluster));
    if vendor == Gke {
        (shop.world).seed_pool(vendor, &id, "sys", legacy_pool(vendor, None));
    }
    (shop.world).seed_pool(vendor, &id, "web", with(legacy_pool(vendor, None), fields));
    let account = (vendor == Aks).then(|| json!({"resourceGroup": "old"}));
    shop.allow_all();
    shop.edit(json!({"adopt": "Manage", "clusterName": "legacy", "account": account}));
    shop
}

fn adopted(vendor: Vendor, cluster: Value, fields: Value, named: Value) -> Story {
    let mut shop = taking_over(vendor, cluster, fields, named);
    let steps = shop.see_through();
    assert_only_updates(&steps);
    shop
}

/// The `forProvider` of the pool's only generation.
fn sent(shop: &Story) -> &Value {
    let mut keys = shop.composite().refs.keys();
    let key = keys.find(|it| it.starts_with("pool-web")).unwrap();
    shop.resource(key).at("spec.forProvider")
}

#[test]
fn it_gives_way_to_an_edit_and_does_not_come_back() {
    let rows: Vec<(String, Value, Value, Value, Value)> =
        serde_saphyr::from_str(include_str!("outgrown.yaml")).unwrap();
    for (cloud, fields, named, edit, expected) in rows {
        println!("{fields} {edit}");
        let vendor = if cloud == "aks" { Aks } else { Gke };
        let mut shop = adopted(vendor, json!({}), fields, named);
        shop.edit_pool("web", edit).see_through();
        let steps = shop
            .edit_pool("web", json!({"labels": {"a": "b"}}))
            .settle();
        assert_eq!(steps.len(), 1, "{steps:?}");
        for (path, value) in expected.as_object().unwrap() {
            let actual = sent(&shop).at(path);
            assert!(
                same(actual, value) && actual.is_null() == value.is_null(),
                "{path} is {actual}"
            );
        }
    }
}

#[test]
fn bounds_per_zone_stay_until_they_are_edited() {
    let bounds = json!({"autoscaling": {"minNodeCount": 1, "maxNodeCount": 6}});
    let named = json!({"count": null, "autoscaling": {"min": 3, "max": 18}});
    let limits = |shop: &Story| {
        ["maxNodeCount", "totalMaxNodeCount"].map(|it| sent(shop)["autoscaling"].number(it))
    };
    let mut shop = adopted(Gke, json!({}), bounds, named);
    shop.edit(json!({"version": "1.32"})).settle();
    assert_eq!(limits(&shop), [6, 0]);
    shop.edit_pool("web", json!({"autoscaling": {"max": 20}}))
        .settle();
    assert_eq!(limits(&shop), [0, 20]);
}

#[test]
fn a_successor_leaves_short_lived_upgrades_to_gke() {
    let fields = json!({"upgradeSettings": {"strategy": "SHORT_LIVED"}});
    let mut shop = adopted(Gke, json!({}), fields, json!({}));
    shop.edit_pool("web", json!({"revision": "2"}));
    shop.run_until("create web#2");
    assert!(
        !shop
            .resource("pool-web.1")
            .has("spec.forProvider.upgradeSettings")
    );
}

#[test]
fn a_blank_is_sent_back_where_the_provider_would_write_a_default() {
    let blanks = json!({"nodeOsUpgradeChannel": "", "edgeZone": ""});
    let shop = adopted(Aks, blanks, json!({}), json!({}));
    let sent = shop.resource("cluster").at("spec.forProvider");
    assert_eq!(
        [&sent["nodeOsUpgradeChannel"], &sent["edgeZone"]],
        [&json!(""), &Value::Null]
    );
}

#[test]
fn an_exclusion_gets_the_window_without_which_it_never_shows() {
    let mut shop = adopted(Gke, json!({}), json!({}), json!({}));
    let sale = json!({"exclusionName": "sale", "startTime": "2026-11-20T00:00:00Z", "endTime": "2026-12-01T00:00:00Z"});
    shop.edit(json!({"overrides": {"maintenancePolicy": {"maintenanceExclusion": [sale]}}}));
    assert_eq!(shop.see_through(), ["update cluster"]);
}

#[test]
fn a_tuned_default_pool_gets_its_label_only_with_another() {
    let tuned = json!({"defaultNodePool": {"kubeletConfig": {"podMaxPid": 500}}});
    let mut shop = taking_over(Aks, tuned, json!({}), json!({}));
    assert_eq!(shop.run(), ["update web"]);
    assert!(shop.composite().response.holds("RolloutComplete"));
    shop.edit_pool("sys", json!({"labels": {"a": "b"}}))
        .settle();
    assert_eq!(shop.pool("sys").labels.len(), 2);
}
