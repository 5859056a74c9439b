//! What an adopted EKS cluster came with: launch templates, images and add-ons.

use simulator::claim::Vendor::Eks;
use simulator::foreign::{legacy_cluster, legacy_pool};
use simulator::world::Weather;

use super::*;

/// The cluster `legacy` with the one group `web`, and a claim that observes it.
fn facing(group: impl FnOnce(&mut Story) -> Value) -> Story {
    let mut shop = Story::new(Eks, [fixed("web")]);
    let cluster = (shop.world).seed_cluster(Eks, "legacy", legacy_cluster(Eks));
    let fields = with(legacy_pool(Eks, None), group(&mut shop));
    shop.world.seed_pool(Eks, &cluster, "web", fields);
    shop.remove("sys").allow_all();
    shop.edit(json!({"adopt": "Observe", "clusterName": "legacy"}));
    shop
}

/// Puts an object into the cloud, and returns its `atProvider`.
fn seed(shop: &mut Story, group: &str, kind: &str, fields: Value) -> Value {
    let fields = with(json!({"region": Eks.locations()[0]}), fields);
    let resource = json!({"apiVersion": group, "kind": kind, "spec": {"forProvider": fields}});
    let shown = shop.world.provider.seed(&resource).unwrap();
    shop.world.foreign.push(shown.text("arn").into());
    shown
}

/// A template with three versions, and its id.
fn seed_template(shop: &mut Story, fields: Value) -> Value {
    let shown = seed(shop, "ec2", "LaunchTemplate", fields);
    let template = shop.world.provider.cloud.objects.get_mut(shown.text("arn"));
    template.unwrap().state.revisions = 3;
    shown["id"].clone()
}

/// A cluster that has been taken over, and whose claim does not name its group's template.
fn with_template(template: Value, group: Value) -> Story {
    let mut shop = facing(|shop| {
        let id = seed_template(shop, with(json!({"name": "own"}), template));
        let mut fields = json!({"launchTemplate": {"id": id, "version": "1"}, "diskSize": 0, "remoteAccess": null});
        (fields.as_object_mut().unwrap()).extend(group.as_object().unwrap().clone());
        fields
    });
    assert_eq!(shop.run(), NOTHING);
    assert!(!shop.status().has("differences"), "{}", shop.status());
    take_over(&mut shop);
    assert!(!shop.status()["warnings"].to_string().contains("[web]"));
    shop
}

fn take_over(shop: &mut Story) {
    let steps = shop.edit(json!({"adopt": "Manage"})).settle();
    assert_only_updates(&steps);
}

fn template(reference: Value) -> Value {
    json!({"overrides": {"launchTemplate": reference}})
}

fn group(shop: &Story) -> Value {
    let pools = shop.world.pools(shop.owner);
    let newest = pools.iter().rfind(|live| live.name == "web");
    newest.unwrap().object.state.fields.clone()
}

/// Makes an edit of `web` that must be refused, and takes it back.
#[track_caller]
fn refuse(shop: &mut Story, edit: Value, words: &[&str]) {
    let before = shop.composite().claim.clone();
    shop.edit_pool("web", edit).assert_refused(words);
    assert_eq!(shop.change(|claim| *claim = before).settle(), NOTHING);
}

#[test]
fn a_template_that_the_claim_does_not_name_is_neither_contradicted_nor_lost() {
    let mut shop = with_template(json!({}), json!({}));
    let ssh = json!({"overrides": {"remoteAccess": {"ec2SshKey": "ops"}}});
    refuse(
        &mut shop,
        json!({"diskSizeGb": 80}),
        &["diskSizeGb", "came with"],
    );
    refuse(&mut shop, ssh, &["overrides.remoteAccess", "came with"]);
    refuse(
        &mut shop,
        json!({"maxPods": 64}),
        &["would lose the template", "BOTTLEROCKET"],
    );
    refuse(
        &mut shop,
        template(json!({"name": "other"})),
        &["by its id"],
    );
    refuse(
        &mut shop,
        template(json!({"version": "$Latest"})),
        &["never settle"],
    );
    refuse(
        &mut shop,
        template(json!({"id": "", "version": "1"})),
        &["blank id"],
    );

    let steps = shop
        .edit_pool("web", template(json!({"version": "2"})))
        .settle();
    assert_eq!(steps, ["roll web"]);
    shop.edit_pool("web", json!({"size": "large"})).settle();
    assert_eq!(group(&shop).at("launchTemplate.name"), "own");
    assert_eq!(group(&shop).at("launchTemplate.version"), "2");
}

#[test]
fn a_group_that_was_adopted_by_its_templates_name_is_replaced_and_moves_to_another() {
    let mut shop = facing(|shop| {
        seed_template(shop, json!({"name": "own"}));
        json!({"launchTemplate": {"name": "own", "version": "1"}, "diskSize": null, "remoteAccess": null})
    });
    take_over(shop.edit_pool("web", template(json!({"name": "own", "version": "1"}))));
    shop.edit_pool("web", json!({"revision": "2"})).settle();
    assert_ne!(shop.pool("web").name, "web");
    let id = seed_template(&mut shop, json!({"name": "other"}));
    shop.edit_pool("web", template(json!({"name": null, "id": id})))
        .settle();
    assert_eq!(group(&shop).at("launchTemplate.name"), "other");
}

#[test]
fn a_first_template_of_ours_needs_the_claim_to_name_what_goes_into_it() {
    let mut shop = facing(|_| json!({}));
    take_over(&mut shop);
    let words = [
        "would lose the SSH access",
        "came with BOTTLEROCKET",
        "came with 77",
    ];
    refuse(&mut shop, json!({"maxPods": 64}), &words);
    let named = json!({"maxPods": 64, "image": "Bottlerocket", "diskSizeGb": 77});
    shop.edit_pool("web", with(named, template(json!({"id": ""}))))
        .settle();
    assert_eq!(
        (shop.pool("web").max_pods, shop.pool("web").disk_size_gb),
        (64, 77)
    );
    assert_eq!(
        shop.edit_pool("web", json!({"overrides": null})).settle(),
        NOTHING
    );
}

#[test]
fn a_first_template_of_ones_own_takes_the_place_of_the_disk_and_the_ssh_key() {
    let mut shop = facing(|_| json!({}));
    take_over(&mut shop);
    let id = seed_template(&mut shop, json!({"name": "own"}));
    shop.edit_pool("web", template(json!({"id": id, "version": "1"})))
        .settle();
    assert_eq!(group(&shop).at("launchTemplate.name"), "own");
}

#[test]
fn the_image_that_a_group_came_with_follows_its_machines_within_its_family() {
    let mut shop = facing(|_| json!({}));
    take_over(&mut shop);
    for (machine, image) in [
        ("m7g.large", "BOTTLEROCKET_ARM_64"),
        ("g6.xlarge", "BOTTLEROCKET_x86_64_NVIDIA"),
    ] {
        let steps = shop
            .edit_pool("web", json!({"size": null, "machineType": machine}))
            .settle();
        assert_eq!(
            steps.iter().filter(|it| it.starts_with("create")).count(),
            1
        );
        assert_eq!(group(&shop)["amiType"], image);
    }
}

#[test]
fn a_type_in_the_template_changes_only_with_the_template() {
    let small = Eks.machine_types()[0];
    let mut shop = with_template(
        json!({"instanceType": small}),
        json!({"instanceTypes": null}),
    );
    refuse(
        &mut shop,
        json!({"size": "large"}),
        &["machineType", "in the same edit"],
    );
    refuse(
        &mut shop,
        json!({"fallbackMachineTypes": ["m5.large"]}),
        &["fallbackMachineTypes"],
    );

    let before = shop
        .edit(json!({"rollout": {"paused": true}}))
        .composite()
        .claim
        .clone();
    let both = with(json!({"size": "large"}), template(json!({"version": "2"})));
    assert_eq!(shop.edit_pool("web", both).run(), NOTHING);
    assert_eq!(shop.faults(), "");
    shop.change(|claim| *claim = before)
        .edit(json!({"rollout": null}));
    assert_eq!(shop.settle(), NOTHING);

    shop.edit_pool("web", json!({"revision": "2"})).settle();
    assert!(!group(&shop).has("instanceTypes"));
    let way_out = json!({"size": "large", "image": "Bottlerocket"});
    shop.edit_pool("web", with(way_out, template(json!({"id": ""}))))
        .settle();
    assert_eq!(shop.templates("web").len(), 1);
    assert_eq!(
        shop.edit_pool("web", json!({"overrides": null})).settle(),
        NOTHING
    );
}

#[test]
fn an_image_of_ones_own_is_upgraded_by_its_template_and_never_sent_a_version() {
    let mut shop = with_template(json!({"imageId": "ami-1"}), json!({"amiType": "CUSTOM"}));
    shop.edit(json!({"version": "1.32"}))
        .assert_refused(&["[web].image"]);
    let steps = shop
        .edit_pool("web", template(json!({"version": "2"})))
        .settle();
    assert_eq!(steps, ["upgrade cluster to 1.32", "upgrade web to 1.32"]);

    let cluster = shop.world.foreign[0].clone();
    (shop.world.provider.cloud).drift(&cluster, |state| state.version.minor = 33);
    shop.world.poll();
    assert_eq!(shop.run(), NOTHING);
    assert!(
        shop.status()["warnings"]
            .to_string()
            .contains("cannot be upgraded to 1.33")
    );
    let steps = shop
        .edit_pool("web", template(json!({"version": "3"})))
        .settle();
    assert_eq!(steps, ["upgrade web to 1.33"]);
}

#[test]
fn the_next_image_waits_for_a_control_plane_that_is_held_back() {
    let mut shop = with_template(json!({"imageId": "ami-1"}), json!({"amiType": "CUSTOM"}));
    shop.edit(json!({"version": "1.32", "rollout": {"after": ["staging"]}}));
    assert_eq!(
        shop.edit_pool("web", template(json!({"version": "2"})))
            .run(),
        NOTHING
    );
    let steps = shop.edit(json!({"rollout": null})).settle();
    assert_eq!(steps, ["upgrade cluster to 1.32", "upgrade web to 1.32"]);
}

#[test]
fn no_roll_takes_a_group_past_its_pin_or_its_release() {
    let mut shop = with_template(json!({}), json!({}));
    shop.edit_pool("web", json!({"imageVersion": "1.50.0-0123abcd"}))
        .settle();
    let steps = shop
        .edit_pool("web", template(json!({"version": "2"})))
        .settle();
    assert_eq!(steps[0], "create web#2");

    shop.edit_pool("web", json!({"imageVersion": null, "version": "1.31"}));
    shop.edit(json!({"version": "1.32"})).settle();
    refuse(
        &mut shop,
        template(json!({"version": "3"})),
        &["[web].version", "raise it"],
    );
}

#[test]
fn an_image_of_ones_own_is_not_put_on_another_architecture() {
    let mut shop = with_template(json!({"imageId": "ami-1"}), json!({"amiType": "CUSTOM"}));
    let arm = json!({"size": null, "machineType": "m7g.large"});
    refuse(
        &mut shop,
        arm.clone(),
        &["machineType", "another architecture"],
    );
    shop.edit_pool("web", template(json!({"version": "2"})))
        .edit_pool("web", arm)
        .settle();
    assert_eq!(group(&shop)["instanceTypes"], json!(["m7g.large"]));
}

const ROLE: &str = "arn:aws:iam::111122223333:role/addon";

fn seed_addon(shop: &mut Story, name: &str) -> String {
    let fields = json!({
        "clusterName": "legacy", "addonName": name, "resolveConflictsOnCreate": "OVERWRITE",
        "configurationValues": "replicas: 3\n", "serviceAccountRoleArn": ROLE, "tags": {"owner": "ops"},
    });
    seed(shop, "eks", "Addon", fields).text("arn").into()
}

#[track_caller]
fn assert_kept(shop: &Story, addon: &str) {
    let fields = &shop.world.provider.cloud.objects[addon].state.fields;
    let kept = ["configurationValues", "serviceAccountRoleArn", "tags.owner"];
    assert_eq!(
        kept.map(|it| fields.text(it)),
        ["replicas: 3\n", ROLE, "ops"]
    );
    assert_eq!(fields["preserve"], true);
}

#[test]
fn a_running_addon_is_taken_over_as_it_is_with_no_approval() {
    for seed in 0..6 {
        let mut shop = facing(|_| json!({}));
        let cni = seed_addon(&mut shop, "vpc-cni");
        let weather = Weather {
            stale_reads: 30,
            broken_passes: 40,
            ..Weather::default()
        };
        shop.world.set_weather(weather, seed);
        let config = (seed % 2 == 0).then(|| json!({"replicas": 3}));
        let addon = with(json!({"name": "vpc-cni"}), json!({"config": config}));
        shop.edit(json!({"addons": [addon], "rollout": {"approval": "Manual"}}));
        if seed < 3 {
            assert_eq!(shop.run(), NOTHING);
            assert!(!shop.status().has("differences"), "{}", shop.status());
        }
        shop.edit(json!({"adopt": "Manage"})).run();
        shop.world.set_weather(Weather::default(), seed);
        take_over(&mut shop);
        assert_kept(&shop, &cni);
    }
}

#[test]
fn an_addon_blocks_a_takeover_that_would_restart_its_pods() {
    let mut shop = facing(|_| json!({}));
    seed_addon(&mut shop, "vpc-cni");
    let addons = json!([{"name": "vpc-cni", "version": "v1.12.0-eksbuild.1"}, {"name": "coredns"}, {"name": "metrics-server"}]);
    shop.edit(json!({"addons": addons, "network": {"policy": true}}));
    assert_eq!(shop.run(), NOTHING);
    let listed = shop.status().list("differences").iter();
    let listed = listed.map(|it| (it.text("field"), it.flag("blocking")));
    assert_eq!(
        Vec::from_iter(listed),
        [
            ("spec.addons[vpc-cni].version", true),
            ("spec.addons[vpc-cni].config", true),
            ("spec.addons[coredns]", true),
            ("spec.addons[metrics-server]", false),
        ]
    );
    shop.edit(json!({"adopt": "Manage"}))
        .assert_refused(&["addons[coredns]", "addons[vpc-cni].version"]);

    let addons = json!([{"name": "metrics-server"}]);
    let steps = shop
        .edit(json!({"addons": addons, "network": {"policy": null}}))
        .settle();
    assert!(steps.contains(&"create metrics-server".into()), "{steps:?}");
    assert!(steps.iter().all(|it| !it.contains("vpc-cni")), "{steps:?}");
}

#[test]
fn an_addon_that_is_listed_later_keeps_what_it_has_and_passes_the_gates() {
    let mut shop = facing(|_| json!({}));
    let dns = seed_addon(&mut shop, "coredns");
    take_over(&mut shop);
    let addons = json!([{"name": "coredns", "version": "v1.12.0-eksbuild.1"}, {"name": "vpc-cni"}]);
    shop.edit(json!({"addons": addons, "rollout": {"paused": true}}))
        .run();
    assert_eq!(
        shop.rollout("waiting"),
        ["addon-coredns: Paused", "addon-vpc-cni: Paused"]
    );
    let steps = shop.edit(json!({"rollout": null})).settle();
    assert_eq!(steps, ["update coredns", "create vpc-cni"]);
    assert_kept(&shop, &dns);
}

#[test]
fn an_addon_gets_no_role_before_the_agent_that_supplies_it_has_been_looked_for() {
    let mut shop = facing(|_| json!({}));
    seed_addon(&mut shop, "vpc-cni");
    shop.edit(json!({"addons": [{"name": "vpc-cni"}]}));
    take_over(&mut shop);
    let addons = json!([{"name": "vpc-cni", "role": ROLE}, {"name": "eks-pod-identity-agent"}]);
    shop.edit(json!({"addons": addons})).world.tick();
    assert!(
        shop.rollout("waiting")
            .contains(&"addon-vpc-cni: Dependency".into()),
        "{}",
        shop.status()
    );
    let mut steps = shop.settle();
    steps.sort();
    assert_eq!(steps, ["create eks-pod-identity-agent", "update vpc-cni"]);
}
