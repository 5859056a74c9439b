//! `imageVersion`: the release of an EKS pool's node image. Unasked, the model picks that of 2026-01-01.

use serde_json::json;
use simulator::claim::Vendor::{Aks, Eks, Gke};
use simulator::foreign::{legacy_cluster, legacy_pool};

use super::*;

const JANUARY: &str = "1.31.5-20260101";
const MARCH: &str = "1.31.7-20260301";
const APRIL: &str = "1.31.7-20260401";

fn pinned(release: impl Into<Value>) -> Value {
    with(fixed("web"), json!({"imageVersion": release.into()}))
}

fn for_all(release: impl Into<Value>) -> Value {
    json!({"defaults": {"nodePoolDefaults": {"imageVersion": release.into()}}})
}

impl Story {
    fn pin(&mut self, release: impl Into<Value>) -> &mut Self {
        self.edit_pool("web", json!({"imageVersion": release.into()}))
    }

    fn image(&self, pool: &str) -> &str {
        self.entry(pool).text("imageVersion")
    }

    fn warning_on(&self, field: &str) -> &str {
        let mut warnings = self.status().list("warnings").iter();
        let found = warnings.find(|it| it["field"] == format!("spec.nodePools{field}"));
        found.map_or("", |it| it.text("message"))
    }
}

#[test]
fn a_pool_is_built_at_its_release_and_rolled_to_a_later_one() {
    let mut shop = Story::settled(Eks, [pinned(MARCH)]);
    assert_eq!([shop.image("sys"), shop.image("web")], [JANUARY, MARCH]);
    assert_eq!(shop.pin(APRIL).settle(), ["roll web"]);
    assert_eq!(shop.image("web"), APRIL);
    assert!(
        !shop
            .resource("pool-web")
            .has("spec.forProvider.releaseVersion")
    );
    assert_eq!(shop.pin(Value::Null).settle(), NOTHING);
    assert_eq!(shop.pin(json!({"1.31": APRIL})).settle(), NOTHING);
}

#[test]
fn the_roll_passes_the_gates_and_each_release_has_a_token_of_its_own() {
    let mut shop = Story::settled(Eks, [fixed("web")]);
    shop.edit(json!({"rollout": {"approval": "Manual", "paused": true}}));
    assert_eq!(shop.pin(MARCH).run(), NOTHING);
    assert_eq!(shop.approve("Approval").run(), NOTHING);
    shop.pin(APRIL).edit(json!({"rollout": {"paused": false}}));
    assert_eq!(shop.run(), NOTHING);
    assert_eq!(shop.approve("Approval").settle(), ["roll web"]);
    assert_eq!(shop.image("web"), APRIL);
}

#[test]
fn the_input_patches_the_pools_that_have_its_image() {
    let rocket = with(fixed("rocket"), json!({"image": "Bottlerocket"}));
    let mut shop = Story::settled(Eks, [fixed("web"), rocket]);
    assert_eq!(shop.edit_input(for_all(MARCH)).run(), NOTHING);
    assert_eq!(shop.approve("Approval").settle(), ["roll sys", "roll web"]);
    assert_eq!(shop.image("rocket"), "1.50.0-0123abcd");

    // Neither an earlier release nor one for another minor freezes the cluster.
    for (release, words) in [
        (JANUARY, "cannot go back"),
        ("1.32.1-20260401", "no release for 1.31"),
    ] {
        assert_eq!(shop.edit_input(for_all(release)).settle(), NOTHING);
        assert!(shop.warning_on("[web].imageVersion").contains(words));
    }
}

#[test]
fn a_lock_keeps_a_team_to_the_inputs_release() {
    let mut shop = Story::new(Eks, [fixed("web")]);
    shop.edit_input(for_all(MARCH))
        .edit_input(json!({"policy": {"locked": ["nodePoolDefaults.imageVersion"]}}))
        .settle();
    shop.pin(APRIL)
        .assert_refused(&["[web].imageVersion", "policy.locked"]);
}

#[test]
fn each_minor_of_a_jump_comes_with_its_own_release_in_one_roll() {
    let mut shop = Story::settled(Eks, [pinned(MARCH)]);
    shop.edit(json!({"version": "1.33"}))
        .assert_refused(&["[web].imageVersion", "no release for 1.32"]);
    shop.pin(json!({"1.31": APRIL, "1.32": "1.32.3-20260301"}))
        .assert_refused(&["no release for 1.33"]);
    let mut steps = shop
        .pin(json!({"1.33": "1.33.1-20260301"}))
        .run_until("upgrade cluster to 1.33");
    assert_eq!(shop.image("web"), "1.32.3-20260301");
    steps.extend(shop.settle());
    steps.retain(|it| it.contains("web"));
    assert_eq!(steps, ["upgrade web to 1.32", "upgrade web to 1.33"]);
    assert_eq!(shop.image("web"), "1.33.1-20260301");
}

#[test]
fn one_release_moves_with_the_version_in_one_edit() {
    let mut shop = Story::settled(Eks, [pinned(MARCH)]);
    shop.pin("1.32.3-20260301")
        .assert_refused(&["no release for 1.31"]);
    shop.edit(json!({"version": "1.32"})).settle();
    assert_eq!(shop.image("web"), "1.32.3-20260301");
}

#[test]
fn a_pool_behind_the_control_plane_takes_a_release_only_with_an_upgrade() {
    let mut shop = Story::settled(Eks, [with(pinned(MARCH), json!({"version": "1.31"}))]);
    shop.edit(json!({"version": "1.32"})).settle();
    shop.pin(APRIL)
        .assert_refused(&["behind the control plane"]);
    shop.pin(Value::Null)
        .edit_input(json!({"inputChanges": "Automatic"}))
        .edit_input(for_all(json!({"1.31": APRIL, "1.32": "1.32.7-20260401"})));
    assert_eq!(shop.settle(), ["roll sys"]);
    assert!(shop.warning_on("[web].imageVersion").contains("behind"));
    let steps = shop.edit_pool("web", json!({"version": null})).settle();
    assert_eq!(steps, ["upgrade web to 1.32"]);
    assert_eq!(shop.image("web"), "1.32.7-20260401");
}

#[test]
fn only_a_successor_goes_back_to_an_earlier_release() {
    let mut shop = Story::settled(Eks, [pinned(APRIL)]);
    shop.pin(MARCH)
        .assert_refused(&["cannot go back", "revision"]);
    let steps = shop.edit_pool("web", json!({"revision": "2"})).settle();
    assert_eq!((&*steps[0], shop.image("web")), ("create web#2", MARCH));

    shop.edit_pool("web", json!({"upgrade": {"strategy": "Replace"}}));
    let steps = shop.pin(APRIL).settle();
    assert_eq!((&*steps[0], shop.image("web")), ("create web#3", APRIL));
}

#[test]
fn bottlerocket_keeps_its_release_over_an_upgrade_only_in_a_new_pool() {
    let (first, second) = ("1.46.0-aaaaaaaa", "1.47.0-bbbbbbbb");
    let mut shop = Story::settled(Eks, [with(pinned(first), json!({"image": "Bottlerocket"}))]);
    shop.edit(json!({"version": "1.32"}))
        .assert_refused(&["cannot keep", "upgrade.strategy: Replace"]);
    assert!(
        shop.pin(second)
            .settle()
            .contains(&"upgrade web to 1.32".into())
    );
    assert_eq!(shop.image("web"), second);
    shop.edit_pool("web", json!({"upgrade": {"strategy": "Replace"}}));
    assert!(
        shop.edit(json!({"version": "1.33"}))
            .settle()
            .contains(&"create web#2".into())
    );
    assert_eq!(shop.image("web"), second);
}

#[test]
fn a_release_that_fails_is_corrected_or_taken_back() {
    for (cure, expected) in [
        (json!(MARCH), MARCH),
        (json!(JANUARY), JANUARY),
        (Value::Null, JANUARY),
    ] {
        let mut shop = Story::settled(Eks, [fixed("web")]);
        shop.doom(|_| true, 1, Fate::Fails("no such release".into()));
        shop.pin(APRIL).run();
        assert_eq!(shop.phase("web"), "Failed");
        shop.pin(cure).wait(5);
        shop.recover().settle();
        assert_eq!(shop.image("web"), expected);
    }
}

#[test]
fn an_upgrade_that_fails_takes_a_corrected_release() {
    let mut shop = Story::settled(
        Eks,
        [pinned(json!({"1.31": MARCH, "1.32": "1.32.3-20260301"}))],
    );
    shop.edit(json!({"version": "1.32"}))
        .run_until("upgrade sys to 1.32");
    shop.doom(|_| true, 1, Fate::Fails("no such release".into()))
        .run();
    assert_eq!(shop.phase("web"), "Failed");
    shop.pin(json!({"1.32": "1.32.2-20260201"})).wait(5);
    shop.recover().settle();
    assert_eq!(shop.image("web"), "1.32.2-20260201");
}

#[test]
fn a_takeover_waits_while_the_release_would_roll_the_pool() {
    // The claim does not say that the pool runs Bottlerocket.
    let (running, later) = ("1.50.0-0123abcd", "1.51.0-aaaaaaaa");
    let mut shop = Story::new(
        Eks,
        [with(
            autoscaled("web", 3, 18),
            json!({"imageVersion": later}),
        )],
    );
    let cluster = shop.world.seed_cluster(Eks, "legacy", legacy_cluster(Eks));
    for (name, bounds) in [("sys", None), ("web", Some((3, 18)))] {
        shop.world
            .seed_pool(Eks, &cluster, name, legacy_pool(Eks, bounds));
    }
    shop.allow_all()
        .edit(json!({"adopt": "Manage", "clusterName": "legacy"}));
    shop.run();
    shop.world.poll();
    shop.assert_refused(&["[web].imageVersion", running]);
    let mut steps = shop.pin(running).run();
    shop.world.poll();
    steps.extend(shop.run());
    assert_eq!(shop.faults(), "");
    assert_only_updates(&steps);
    assert_eq!(
        shop.edit(json!({"adopt": null})).pin(later).run(),
        ["roll web"]
    );
    assert_eq!(shop.image("web"), later);
}

#[test]
fn what_is_no_release_of_the_pools_image_is_refused() {
    for (release, words) in [
        (json!("latest"), "write it like 1.33.5-20260101"),
        (json!([MARCH]), "must be text, or a map"),
        (json!({"1.3": MARCH}), "in quotes"),
        (json!({"1.31": "1.32.3-20260301"}), "is a release for 1.32"),
        (
            json!("1.47.0-6154605b"),
            "not a release of the pool's image",
        ),
    ] {
        let mut shop = Story::settled(Eks, [fixed("web")]);
        shop.pin(release)
            .assert_refused(&["[web].imageVersion", words]);
    }
    let mut shop = Story::settled(Eks, [fixed("web")]);
    shop.allow_all()
        .edit_pool("web", json!({"overrides": {"releaseVersion": MARCH}}))
        .assert_refused(&["use the claim's imageVersion"]);
}

#[test]
fn the_other_clouds_refuse_it_unless_it_is_only_inherited() {
    for vendor in [Aks, Gke] {
        let mut shop = Story::settled(vendor, [fixed("web")]);
        assert_eq!(shop.edit_input(for_all(MARCH)).settle(), NOTHING);
        shop.pin(APRIL)
            .assert_refused(&["[web].imageVersion", "channel"]);
    }
}

#[test]
fn an_inherited_revision_says_that_it_passes_the_aks_default_pool_by() {
    let mut shop = Story::settled(Aks, [fixed("web")]);
    let steps = shop
        .edit(json!({"nodePoolDefaults": {"revision": "2"}}))
        .see_through();
    assert_eq!(steps[0], "create web#2");
    assert!(shop.warning_on("[sys].revision").contains("does not renew"));
    assert_eq!(shop.warning_on("[web].revision"), "");
    shop.edit_pool("sys", json!({"revision": "3"}))
        .assert_refused(&["[sys].revision", "Azure renews"]);
}
