//! A cluster that came with nothing but spot nodes.

use serde_json::json;
use simulator::claim::Vendor::{Eks, Gke};
use simulator::foreign::{legacy_cluster, legacy_pool};

use super::*;

fn spot(name: &str) -> Value {
    with(fixed(name), json!({"spot": true}))
}

fn adopted(vendor: Vendor) -> Story {
    let mut shop = Story::new(vendor, [spot("web")]);
    let cluster = (shop.world).seed_cluster(vendor, "legacy", legacy_cluster(vendor));
    let machines = match vendor {
        Eks => json!({"capacityType": "SPOT"}),
        _ => json!({"nodeConfig": {"spot": true, "preemptible": null}}),
    };
    let fields = with(legacy_pool(vendor, None), machines);
    shop.world.seed_pool(vendor, &cluster, "web", fields);
    shop.remove("sys").allow_all();
    shop.edit(json!({"adopt": "Manage", "clusterName": "legacy"}));
    let steps = shop.settle();
    assert_only_updates(&steps);
    shop
}

fn is_warned(shop: &Story) -> bool {
    shop.status()["warnings"].to_string().contains("spot nodes")
}

#[test]
fn it_is_adopted_with_a_warning_and_keeps_a_pool_through_every_edit() {
    for vendor in [Gke, Eks] {
        let mut shop = adopted(vendor);
        assert!(is_warned(&shop));
        let steps = shop.edit(json!({"version": "1.32"})).settle();
        assert_eq!(steps, ["upgrade cluster to 1.32", "upgrade web to 1.32"]);

        shop.edit_pool("web", json!({"upgrade": {"strategy": "DeleteFirst"}}));
        shop.assert_refused(&["without a system pool"]);
        shop.edit_pool("web", json!({"upgrade": null, "count": 0}));
        shop.assert_refused(&["no system pool is sure to have a node"]);

        let steps = shop.remove("web").add(spot("next")).see_through();
        assert_eq!(steps.first().unwrap(), "create next");
        assert_eq!(steps.last().unwrap(), "delete web");
        let steps = shop.edit_pool("next", json!({"count": 9})).settle();
        assert_eq!(steps.len(), 1);
        assert!(is_warned(&shop));
    }
}

#[test]
fn no_other_cluster_may_become_one() {
    for vendor in [Gke, Eks] {
        let mut shop = adopted(vendor);
        assert_eq!(shop.add(fixed("base")).settle(), ["create base"]);
        assert!(!is_warned(&shop));
        shop.remove("base").assert_refused(&["needs a system pool"]);
    }
}
