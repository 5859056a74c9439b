//! From a claim to a running cluster.

use serde_json::json;
use simulator::claim::Vendor::{Aks, Eks, Gke};
use simulator::model::{Action, Role, is_paused};

use super::*;

#[test]
fn the_first_response_holds_every_pool_paused() {
    for vendor in Vendor::ALL {
        let mut shop = Story::new(vendor, [fixed("web"), fixed("job")]);
        shop.wait(1);
        assert!(is_paused(shop.resource("pool-web")) && is_paused(shop.resource("pool-job")));
        assert_eq!(shop.phase("web"), "Waiting");
        assert_eq!(shop.status()["readyPools"], "0/3");
        assert!(!shop.composite().reported.is_ready());
        assert_eq!(shop.settle()[0], "create cluster");
        assert_eq!(shop.pool("web").name, "web");
    }
}

#[test]
fn a_pool_is_created_after_those_it_names() {
    for vendor in Vendor::ALL {
        let job = with(fixed("job"), json!({"after": ["web"]}));
        let mut shop = Story::new(vendor, [fixed("web"), job]);
        shop.doom(|change| change.at.name == "web", 10, Fate::Succeeds);
        shop.run_until("create web");
        assert!(!shop.wait(5).contains(&"create job".into()));
        assert_eq!(
            [shop.phase("web"), shop.phase("job")],
            ["Creating", "Waiting"]
        );
        assert_eq!(shop.rollout("running"), ["web: Creating"]);
        assert_eq!(shop.rollout("waiting"), ["job: After"]);
        assert_eq!(shop.settle(), ["create job"]);
    }
}

#[test]
fn a_windows_pool_waits_for_a_linux_pool() {
    let mut shop = Story::new(Gke, [with(fixed("win"), json!({"os": "Windows"}))]);
    shop.doom(|change| change.at.name == "sys", 10, Fate::Succeeds);
    shop.run_until("create sys");
    assert_eq!(shop.wait(5), NOTHING);
    assert_eq!(shop.rollout("waiting"), ["win: LinuxPool"]);
    assert_eq!(shop.settle(), ["create win"]);
}

#[test]
fn the_claim_turns_ready_once_its_first_pools_are_up_or_have_failed() {
    for vendor in Vendor::ALL {
        let mut shop = Story::new(vendor, [fixed("web")]);
        shop.doom(
            |change| change.at.name == "web",
            10,
            Fate::Fails("no capacity".into()),
        );
        shop.run_until("create web");
        shop.wait(5);
        assert!(!shop.composite().reported.is_ready());
        shop.wait(10);
        assert_eq!(shop.phase("web"), "Failed");
        assert!(shop.composite().reported.is_ready());
    }
}

#[test]
fn a_pool_that_never_came_up_takes_any_edit_in_place() {
    for vendor in Vendor::ALL {
        let mut shop = Story::new(vendor, [fixed("web")]);
        let small = vendor.machine_types()[0];
        let is_sold_out = move |change: &Change| {
            change.at.name == "web"
                && change
                    .pool_after
                    .as_ref()
                    .is_some_and(|pool| pool.machine_type == small)
        };
        shop.doom(is_sold_out, 1, Fate::Fails("no capacity".into()))
            .run();
        shop.assert_says("no capacity");
        shop.edit_pool("web", json!({"size": "large"}));
        assert_eq!(shop.settle(), ["create web"]);
        assert_eq!(shop.pool("web").name, "web");
    }
}

#[test]
fn harmless_edits_apply_at_once_and_together() {
    for vendor in Vendor::ALL {
        let mut shop = Story::settled(vendor, [fixed("web"), fixed("job")]);
        shop.edit(json!({"rollout": {"paused": true, "approval": "Manual"}}));
        shop.edit_pool("web", json!({"count": 12}))
            .edit_pool("job", json!({"labels": {"team": "a"}}))
            .add(fixed("api"));
        // On EKS the new pool's launch template comes first.
        let mut steps = shop.wait(if vendor == Vendor::Eks { 5 } else { 3 });
        steps.sort();
        assert_eq!(steps, ["create api", "resize web to 12", "update job"]);
        assert_eq!(shop.settle(), NOTHING);
    }
}

#[test]
fn a_slow_harmless_update_shows_as_running() {
    for vendor in Vendor::ALL {
        let mut shop = Story::settled(vendor, [fixed("web")]);
        shop.doom(|_| true, 10, Fate::Succeeds)
            .edit_pool("web", json!({"count": 12}))
            .wait(5);
        assert_eq!(shop.phase("web"), "Updating");
        assert_eq!(shop.rollout("running"), ["web: Updating"]);
        assert!(!shop.composite().response.holds("RolloutComplete"));
        shop.settle();
        assert_eq!(shop.entry("web")["count"], 12);
    }
}

#[test]
fn the_last_taint_and_label_can_be_removed() {
    for vendor in Vendor::ALL {
        let marks = json!({"labels": {"team": "a"}, "taints": [{"key": "a", "value": "b", "effect": "NoSchedule"}]});
        let mut shop = Story::settled(vendor, [with(fixed("web"), marks)]);
        shop.edit_pool("web", json!({"labels": null, "taints": null}));
        assert_eq!(shop.settle(), ["update web"]);
    }
}

#[test]
fn an_aks_spot_pool_skips_the_inherited_surge() {
    let mut shop = Story::new(
        Aks,
        [fixed("web"), with(fixed("job"), json!({"spot": true}))],
    );
    shop.edit(json!({"nodePoolDefaults": {"upgrade": {"maxSurge": "33%"}}}))
        .settle();
    let surge = "status.atProvider.upgradeSettings.maxSurge";
    assert_eq!(shop.resource("pool-web").text(surge), "33%");
    assert_eq!(shop.resource("pool-job").text(surge), "");
}

#[test]
fn a_gke_gpu_pool_may_declare_the_taint_that_gke_adds() {
    let taint = json!({"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"});
    let gpu =
        json!({"machineType": "n1-standard-4", "size": null, "gpu": {"type": "nvidia-tesla-t4"}});
    let mut shop = Story::new(Gke, [fixed("gpu")]);
    shop.edit_pool("gpu", gpu).settle();
    shop.edit_pool("gpu", json!({"taints": [taint]}));
    assert_eq!(shop.run(), NOTHING);
    assert!(shop.composite().response.holds("RolloutComplete"));
    assert_eq!(
        shop.resource("pool-gpu")
            .list("status.atProvider.nodeConfig.effectiveTaints")
            .len(),
        1
    );
}

#[test]
fn a_gke_project_may_ban_the_default_service_account() {
    let account = "nodes@model-project.iam.gserviceaccount.com";
    let mut shop = Story::new(Gke, []);
    shop.edit_input(json!({"policy": {"allow": ["identity"]}}))
        .edit(json!({"identity": {"nodes": account}}));
    let uses_default = move |change: &Change| {
        change.action == Action::Create
            && change
                .after
                .as_ref()
                .is_some_and(|state| state.fields.text("nodeConfig.serviceAccount") != account)
    };
    shop.doom(
        uses_default,
        1,
        Fate::Fails("the default service account is disabled".into()),
    );
    assert_eq!(shop.settle(), ["create cluster", "create sys"]);
    assert!(!shop.resource("cluster").has("spec.forProvider.nodeConfig"));
}

#[test]
fn a_new_tag_on_eks_rolls_no_node_that_has_a_launch_template() {
    let mut shop = Story::settled(Eks, [with(fixed("web"), json!({"maxPods": 64}))]);
    let steps = shop.edit(json!({"tags": {"team": "a"}})).settle();
    assert!(steps.contains(&"update cluster".into()));
    assert_only_updates(&steps);
}

#[test]
fn the_eks_kubeconfig_follows_its_short_lived_token() {
    let mut shop = Story::settled(Eks, []);
    shop.world.provider.cloud.token_serial = 7;
    shop.wait(11);
    assert!(
        shop.composite()
            .kubeconfig()
            .unwrap()
            .contains("model-secret-7")
    );
    assert!(shop.composite().response.ttl() < SignedDuration::from_mins(4));
}

#[test]
fn twenty_pools_come_up_together() {
    for vendor in Vendor::ALL {
        let mut shop = Story::new(vendor, (0..20).map(|index| fixed(&format!("web{index}"))));
        shop.world.is_verbose = false;
        shop.wait(25);
        assert_eq!(shop.status()["readyPools"], "21/21");
        assert!(shop.world.provider.cloud.all(Role::Pool).count() >= 20);
    }
}

#[test]
fn the_xr_stays_ready_while_its_first_pool_that_says_system_is_built() {
    let mut shop = Story::new(Vendor::Gke, [fixed("web")]);
    shop.remove("sys").settle();
    shop.add(with(fixed("sys"), json!({"mode": "System"})))
        .wait(1);
    assert_eq!(shop.phase("sys"), "Creating");
    assert!(shop.composite().response.is_ready());
}
