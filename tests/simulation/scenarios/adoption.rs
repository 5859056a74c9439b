//! Taking over a cluster that another tool made, or that an earlier claim left behind.

use serde_json::json;
use simulator::claim::POOL_LABEL;
use simulator::claim::Vendor::{Aks, Eks, Gke};
use simulator::foreign::{legacy_cluster, legacy_pool};
use simulator::world::Weather;

use super::*;

impl Story {
    /// The cluster `legacy` with the pools `sys` and `web`, and a matching claim that observes it.
    fn facing_legacy(vendor: Vendor) -> Self {
        let mut story = Self::new(vendor, [autoscaled("web", 3, 18)]);
        (story.world).seed_cluster(vendor, "legacy", legacy_cluster(vendor));
        if vendor != Aks {
            story.seed("sys", legacy_pool(vendor, None));
        }
        story.seed("web", legacy_pool(vendor, Some((3, 18))));
        story.allow_all();
        let account = (vendor == Aks).then(|| json!({"resourceGroup": "old"}));
        story.edit(json!({"adopt": "Observe", "clusterName": "legacy", "account": account}));
        story
    }

    fn adopted(vendor: Vendor) -> Self {
        let mut story = Self::facing_legacy(vendor);
        story.take_over();
        story
    }

    /// Adds a pool to the cluster behind the claim's back.
    fn seed(&mut self, name: &str, fields: Value) -> String {
        let (vendor, cluster) = (self.composite().vendor, self.world.foreign[0].clone());
        self.world.seed_pool(vendor, &cluster, name, fields)
    }

    /// Each as `field: cloud`, with a `!` if it blocks.
    fn differences(&self) -> Vec<String> {
        let spell = |it: &Value| {
            let mark = if it.flag("blocking") { "!" } else { "" };
            format!("{}: {}{mark}", it.text("field"), it.text("cloud"))
        };
        self.status()
            .list("differences")
            .iter()
            .map(spell)
            .collect()
    }

    /// Sets `Manage`, and checks that this only puts the pool label on.
    #[track_caller]
    fn take_over(&mut self) {
        let before = self.world.inventory();
        let mut steps = self.edit(json!({"adopt": "Manage"})).run();
        self.world.poll();
        steps.extend(self.run());
        assert_eq!(self.faults(), "");
        assert_only_updates(&steps);
        assert_eq!(self.world.inventory(), before);
        let is_complete = self.composite().response.holds("RolloutComplete");
        assert!(is_complete, "{}", self.status());
        for live in self.world.pools(self.owner) {
            assert_eq!(live.pool.labels.get(POOL_LABEL), Some(&live.name));
        }
    }

    fn fields(&self, pool: &str) -> Value {
        let pools = self.world.pools(self.owner);
        let newest = pools.iter().rfind(|live| live.name == pool);
        newest.unwrap().object.state.fields.clone()
    }

    /// Loses the control plane with no backup. The cloud stays, and the claim is applied anew.
    fn lose_control_plane(&mut self) -> Self {
        let mut story = Self::new(self.composite().vendor, []);
        story.world.provider.cloud.objects = std::mem::take(&mut self.world.provider.cloud.objects);
        story.world.foreign = story.world.provider.cloud.objects.keys().cloned().collect();
        story.change(|claim| *claim = self.composite().claim.clone());
        story
    }
}

#[test]
fn observe_writes_nothing_even_when_the_claim_differs_or_is_deleted() {
    for vendor in Vendor::ALL {
        let mut shop = Story::facing_legacy(vendor);
        let before = shop.world.inventory();
        for _ in 0..3 {
            assert_eq!(shop.wait(1), NOTHING);
            assert_eq!(shop.rollout("running"), NOTHING);
        }
        assert_eq!(shop.run(), NOTHING);
        assert_eq!(shop.differences(), NOTHING);
        assert_eq!(
            (shop.phase("sys"), shop.phase("web")),
            ("Observed", "Observed")
        );
        assert_eq!(shop.composite().kubeconfig(), None);

        shop.edit_pool("sys", json!({"count": 9}))
            .edit_pool("web", json!({"size": "large", "labels": {"team": "web"}}))
            .edit(json!({"version": "1.32", "tags": {"owner": "Ops"}}));
        if vendor == Gke {
            shop.edit(json!({"tags": {"owner": "dev"}}));
        }
        assert_eq!(shop.run(), NOTHING);
        let (differences, small) = (shop.differences().join("\n"), vendor.machine_types()[0]);
        for expected in [
            "spec.tags: ops\n",
            "spec.version: 1.31",
            "spec.nodePools[sys].count: 6",
            "spec.nodePools[web].labels: unset\n",
            "spec.nodePools[web].machineType: ",
            small,
        ] {
            assert!(
                differences.contains(expected),
                "{expected:?} is not in {differences}"
            );
        }

        assert_eq!(shop.remove("web").run(), NOTHING);
        shop.world.delete_claim(0);
        assert_eq!(shop.run(), NOTHING);
        assert_eq!(shop.world.inventory(), before);
        assert_eq!(shop.world.provider.cloud.objects.len(), before.len());
    }
}

#[test]
fn manage_keeps_every_setting_that_the_claim_does_not_name() {
    for vendor in Vendor::ALL {
        let mut shop = Story::facing_legacy(vendor);
        shop.run();
        shop.take_over();
        assert_eq!(shop.settle(), NOTHING);
        assert_eq!(shop.edit(json!({"adopt": null})).settle(), NOTHING);
    }
}

#[test]
fn a_label_that_went_while_the_pool_was_watched_is_not_put_back() {
    for (vendor, labels) in [
        (Aks, "nodeLabels"),
        (Gke, "nodeConfig.labels"),
        (Eks, "labels"),
    ] {
        let mut shop = Story::facing_legacy(vendor);
        let (web, label) = (
            shop.world.foreign.last().unwrap().clone(),
            format!("{labels}.old"),
        );
        (shop.world.provider.cloud).drift(&web, |state| state.fields.put(&label, "yes"));
        shop.run();
        (shop.world.provider.cloud).drift(&web, |state| state.fields.remove(&label));
        shop.world.poll();
        shop.run();
        assert!(
            shop.resource("pool-web")
                .at("status.atProvider")
                .has(&label)
        );
        shop.take_over();
        assert!(!shop.pool("web").labels.contains_key("old"));
    }
}

#[test]
fn a_takeover_survives_stale_reads_and_broken_passes() {
    for (vendor, seed) in Vendor::ALL
        .into_iter()
        .flat_map(|it| (0..4).map(move |seed| (it, seed)))
    {
        let mut shop = Story::facing_legacy(vendor);
        let weather = Weather {
            stale_reads: 30,
            broken_passes: 40,
            late_passes: 20,
            ..Weather::default()
        };
        shop.world.set_weather(weather, seed);
        shop.take_over();
    }
}

#[test]
fn manage_is_refused_while_it_would_replace_roll_or_resize() {
    for vendor in Vendor::ALL {
        for (field, edit) in [
            ("machineType", json!({"size": "large"})),
            ("diskSizeGb", json!({"diskSizeGb": 200})),
            ("spot", json!({"spot": true})),
            ("autoscaling", json!({"autoscaling": {"min": 9}})),
            ("count", json!({"autoscaling": null, "count": 6})),
        ] {
            let mut shop = Story::facing_legacy(vendor);
            let matching = shop.composite().claim.clone();
            shop.edit(json!({"adopt": "Manage"})).edit_pool("web", edit);
            shop.assert_refused(&[&format!("nodePools[web].{field}"), "match the cloud"]);
            assert_eq!(shop.phase("sys"), "Observed");
            shop.change(|claim| *claim = matching).take_over();
        }
        let mut shop = Story::facing_legacy(vendor);
        shop.edit(json!({"adopt": "Manage", "network": {"serviceCidr": "10.77.0.0/16"}}));
        shop.assert_refused(&["spec.network.serviceCidr"]);
        shop.edit(json!({"version": "1.32", "network": {"serviceCidr": null}}));
        shop.assert_refused(&["spec.version"]);
        shop.edit(json!({"version": "1.30"})).take_over();
    }
}

#[test]
fn a_pool_that_lags_must_be_pinned_for_the_takeover() {
    for vendor in Vendor::ALL {
        let mut shop = Story::facing_legacy(vendor);
        let web = shop.world.foreign.last().unwrap().clone();
        (shop.world.provider.cloud).drift(&web, |state| state.node_version.minor = 30);
        shop.edit(json!({"adopt": "Manage"}));
        shop.assert_refused(&["nodePools[web].version"]);
        shop.edit_pool("web", json!({"version": "1.30"}))
            .take_over();
        shop.settle();
        let steps = shop.edit_pool("web", json!({"version": null})).settle();
        assert_eq!(steps, ["upgrade web to 1.31"]);
    }
}

#[test]
fn what_does_not_exist_is_never_created_and_the_name_can_be_corrected() {
    for vendor in Vendor::ALL {
        let mut shop = Story::facing_legacy(vendor);
        shop.edit(json!({"adopt": "Manage", "clusterName": "legacyy"}));
        shop.assert_refused(&["spec.clusterName", "does not exist"]);
        shop.edit(json!({"clusterName": "legacy"}))
            .add(fixed("extra"));
        shop.assert_refused(&["nodePools[extra]", "does not exist"]);
        shop.remove("extra").take_over();
        assert_eq!(shop.add(fixed("extra")).settle(), ["create extra"]);
    }
}

#[test]
fn a_harmless_difference_is_listed_and_then_applied() {
    for vendor in Vendor::ALL {
        let mut shop = Story::facing_legacy(vendor);
        shop.edit_pool("web", json!({"labels": {"team": "web"}}))
            .run();
        assert_eq!(shop.differences(), ["spec.nodePools[web].labels: unset"]);
        shop.edit(json!({"adopt": "Manage"})).settle();
        assert_eq!(shop.pool("web").labels["team"], "web");
        let steps = shop.edit_pool("web", json!({"labels": null})).settle();
        assert_eq!(steps, ["update web"]);
    }
}

#[test]
fn another_spelling_of_what_the_cloud_has_is_no_change() {
    let mut shop = Story::facing_legacy(Aks);
    let lower_case = Aks.machine_types()[0].to_lowercase();
    shop.edit_pool("web", json!({"size": null, "machineType": lower_case}));
    shop.take_over();

    let mut shop = Story::facing_legacy(Gke);
    let gpus = json!([{"type": "nvidia-l4", "count": 1, "gpuDriverInstallationConfig": {"gpuDriverVersion": "LATEST"}}]);
    let config =
        json!({"nodeConfig": {"guestAccelerator": gpus, "sandboxConfig": {"type": "gvisor"}}});
    shop.seed("gpu", with(legacy_pool(Gke, None), config));
    let overrides =
        json!({"nodeConfig": {"tags": ["a", "b"], "sandboxConfig": {"type": "GVISOR"}}});
    shop.add(with(
        fixed("gpu"),
        json!({"gpu": {"type": "nvidia-l4"}, "overrides": overrides}),
    ));
    shop.take_over();
}

#[test]
fn an_adopted_cluster_upgrades_and_a_successor_inherits_what_was_kept() {
    for vendor in Vendor::ALL {
        let mut shop = Story::adopted(vendor);
        shop.settle();
        let steps = shop.edit(json!({"version": "1.32"})).settle();
        assert_eq!(
            steps,
            ["cluster", "sys", "web"].map(|it| format!("upgrade {it} to 1.32"))
        );

        let old = shop.fields("web");
        shop.edit_pool("web", json!({"revision": "2"}))
            .see_through();
        let mut new = shop.fields("web");
        // A new generation gets the default scopes, where the old one had none.
        assert_eq!(new.list("nodeConfig.oauthScopes").is_empty(), vendor != Gke);
        new.remove("nodeConfig.oauthScopes");
        assert_ne!(shop.pool("web").name, "web");
        let kept: &[&str] = match vendor {
            Aks => &["osDiskSizeGb", "kubeletConfig", "upgradeSettings"],
            Gke => &["nodeConfig", "autoscaling.locationPolicy"],
            Eks => &[
                "diskSize",
                "amiType",
                "remoteAccess",
                "nodeRoleArn",
                "subnetIds",
                "updateConfig",
            ],
        };
        for field in kept {
            assert_eq!(new.at(field), old.at(field), "{field}");
        }
    }
}

#[test]
fn dropping_a_field_from_an_adopted_pool_replaces_nothing() {
    for vendor in Vendor::ALL {
        let mut shop = Story::facing_legacy(vendor);
        shop.edit_pool("web", json!({"diskSizeGb": 77})).take_over();
        shop.settle();
        assert_eq!(
            shop.edit_pool("web", json!({"diskSizeGb": null})).settle(),
            NOTHING
        );
    }
}

#[test]
fn an_adopted_aks_pool_moves_to_spot_and_back_with_its_own_taints() {
    let mut shop = Story::facing_legacy(Aks);
    let taints = json!({"nodeTaints": ["own=1:NoSchedule"]});
    shop.seed("batch", with(legacy_pool(Aks, None), taints));
    shop.add(fixed("batch")).take_over();
    for (spot, taints) in [(true, 2), (false, 1)] {
        shop.edit_pool("batch", json!({"spot": spot})).run();
        shop.approve("Retire").run();
        assert!(shop.composite().response.holds("RolloutComplete"));
        let pool = shop.pool("batch");
        assert_eq!(
            (pool.spot, pool.taints.len(), pool.labels.len()),
            (spot, taints, taints)
        );
    }
}

#[test]
fn cloud_name_adopts_a_pool_under_another_name_and_others_are_left_alone() {
    for vendor in Vendor::ALL {
        let mut shop = Story::facing_legacy(vendor);
        let stray = shop.seed("stray", legacy_pool(vendor, None));
        let untouched = shop.world.provider.cloud.objects[&stray].state.clone();
        shop.edit_pool("web", json!({"name": "front", "cloudName": "web"}));
        shop.take_over();
        shop.settle();
        assert_eq!(shop.entry("front")["cloudName"], "web");
        assert_eq!(shop.world.provider.cloud.objects[&stray].state, untouched);

        shop.edit_pool("front", json!({"cloudName": "stray"}));
        shop.assert_refused(&["nodePools[front].cloudName", "cannot change"]);
        shop.edit_pool("front", json!({"cloudName": "web"}))
            .settle();

        shop.add(with(fixed("late"), json!({"cloudName": "stray"})))
            .take_over();
        shop.settle();
        assert_eq!(shop.pool("late").name, "stray");

        // The name stays in the claim, and no longer means anything.
        shop.edit_pool("front", json!({"revision": "2"}))
            .see_through();
        assert_eq!(shop.edit(json!({"adopt": null})).settle(), NOTHING);
    }
}

#[test]
fn no_part_of_an_edit_is_carried_out_while_its_takeover_is_refused() {
    for vendor in Vendor::ALL {
        let mut shop = Story::adopted(vendor);
        shop.seed("stray", legacy_pool(vendor, None));
        shop.remove("web").add(fixed("new"));
        shop.edit_pool("sys", json!({"labels": {"team": "a"}}));
        shop.edit(json!({"version": "1.32"}));
        shop.add(json!({"name": "late", "cloudName": "stray", "count": 9}));
        shop.edit_pool("late", json!({"version": "1.31"}));
        shop.assert_refused(&["nodePools[late].count"]);

        let steps = shop.edit_pool("late", json!({"count": 6})).see_through();
        for step in ["create new", "delete web", "upgrade cluster to 1.32"] {
            assert!(steps.contains(&step.into()), "{steps:?}");
        }
    }
}

#[test]
fn the_default_pool_of_aks_can_be_adopted_under_another_name() {
    let mut shop = Story::facing_legacy(Aks);
    shop.edit_pool("sys", json!({"name": "base", "cloudName": "wrong"}));
    shop.edit(json!({"adopt": "Manage"}));
    shop.assert_refused(&["nodePools[base].cloudName"]);
    shop.edit_pool("base", json!({"cloudName": "sys"}))
        .take_over();
    shop.settle();
}

#[test]
fn adopt_cannot_be_withdrawn_half_way_or_turned_back() {
    for vendor in Vendor::ALL {
        let mut shop = Story::facing_legacy(vendor);
        shop.run();
        shop.edit(json!({"adopt": null}))
            .assert_refused(&["spec.adopt"]);
        shop.take_over();
        shop.edit(json!({"adopt": "Observe"}))
            .assert_refused(&["spec.adopt"]);
    }
}

#[test]
fn a_pool_of_an_existing_cluster_is_adopted_and_the_cluster_is_not() {
    for vendor in Vendor::ALL {
        let mut guest = Story::facing_legacy(vendor);
        let cluster = guest.world.foreign[0].clone();
        let untouched = guest.world.provider.cloud.objects[&cluster].state.clone();
        guest
            .remove("sys")
            .edit_pool("web", json!({"cloudName": "web"}));
        guest.edit(json!({"existingCluster": {"id": cluster}, "clusterName": null, "account": null, "version": null}));
        guest.add(fixed("own"));
        assert_eq!(guest.run(), NOTHING);
        assert_eq!(guest.phase("web"), "Observed");

        let mut steps = guest.edit(json!({"adopt": "Manage"})).settle();
        steps.sort();
        steps.dedup();
        assert_eq!(steps, ["create own", "update web"]);
        guest.world.delete_claim(0);
        let mut steps = guest.run();
        steps.sort();
        assert_eq!(steps, ["delete own", "delete web"]);
        assert_eq!(
            guest.world.provider.cloud.objects[&cluster].state,
            untouched
        );
    }
}

#[test]
fn a_restored_backup_of_an_adopted_cluster_settles_with_no_change() {
    for vendor in Vendor::ALL {
        let mut shop = Story::adopted(vendor);
        shop.settle();
        let before = shop.world.inventory();
        shop.restore_from_backup();
        assert_eq!(shop.settle(), NOTHING);
        assert_eq!(shop.world.inventory(), before);
    }
}

#[test]
fn resources_that_lost_their_records_stay_as_they_are() {
    for vendor in Vendor::ALL {
        let made = || Story::settled(vendor, [autoscaled("web", 3, 18), fixed("db")]);
        for mut shop in [made(), Story::adopted(vendor)] {
            shop.autoscale("web", 12).settle();
            let before = shop.world.inventory();
            for id in shop.composite().refs.clone().values() {
                let is_memory =
                    |annotation: &str| annotation.starts_with("compute.fn.crossplane.io/");
                shop.world.store.strip(id, is_memory);
            }
            assert_eq!(shop.settle(), NOTHING);
            assert_eq!(shop.world.inventory(), before);
            assert_eq!(
                shop.edit(json!({"version": "1.32"})).settle()[0],
                "upgrade cluster to 1.32"
            );
        }
    }
}

#[test]
fn with_only_the_claim_left_adoption_is_the_way_back() {
    for vendor in Vendor::ALL {
        let mut lost = Story::settled(vendor, [autoscaled("web", 3, 18)]);
        lost.edit_pool("web", json!({"revision": "2"}))
            .see_through();
        lost.autoscale("web", 15).settle();
        let (cluster, web) = (
            lost.world.cluster(0).unwrap().clone(),
            lost.pool("web").name,
        );
        let group = &cluster.state.fields["resourceGroupName"];

        // What `import` writes: the names in the cloud, and each pool's own name from its label.
        let mut shop = lost.lose_control_plane();
        shop.allow_all();
        let account = (vendor == Aks).then(|| json!({"resourceGroup": group}));
        shop.edit(json!({"clusterName": cluster.at.name, "account": account}));
        shop.edit_pool("web", json!({"cloudName": web})).take_over();
        assert_eq!(shop.settle(), NOTHING);
        assert_eq!(shop.pool("web").nodes, 15);

        // The count of generations starts again, and must step over the name that is in use.
        shop.edit_pool("web", json!({"revision": "3"}))
            .see_through();
        assert_ne!(shop.pool("web").name, web);
    }
}
