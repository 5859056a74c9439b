//! Managed resources, as `kubectl get managed -o yaml` prints them.

use super::*;
use crate::support::{CLOUDS, key};

const MANAGED: &str = "examples/import/managed.yaml";

#[test]
fn a_claims_resources_in_the_layout_of_v1beta1() {
    let (output, names) = ["", "--superseded"]
        .map(|flag| run(&[example(MANAGED)], flag))
        .into();
    assert_eq!(
        documents(&output.stdout)[0]["metadata"],
        json!({"name": "shop", "namespace": "team-a"})
    );
    let (spec, notes) = imported("gke", output);
    let expected = json!({
        "adopt": "Observe", "clusterName": "shop", "location": "europe-west1", "version": "1.35",
        "account": {"project": "retail", "providerConfigRef": {"name": "retail"}}, "upgradeChannel": "STABLE",
        "network": {"vpc": "projects/retail/global/networks/shop-7x2kq"},
        "nodePools": [{"name": "web", "machineType": "e2-standard-4", "count": 4, "labels": {"tier": "front"}}],
    });
    assert_eq!(spec, expected);
    let expected = [
        "managed resources of kind Network.compute.gcp.upbound.io",
        "cluster: cluster.container.gcp.upbound.io/shop-b9d4m, of no XR, still manages it; stop that before the takeover",
    ];
    assert_eq!(notes, expected);
    assert_eq!(
        names.output(),
        "cluster.container.gcp.upbound.io/shop-b9d4m\nnodepool.container.gcp.upbound.io/shop-t5w8z\n"
    );
}

#[test]
fn a_resource_that_only_observes_gives_way_and_ours_is_never_superseded() {
    let list = example(MANAGED);
    let ours = json!({
        "metadata": {"name": "new", "annotations": {"compute.fn.crossplane.io/record": "{}"}},
        "spec": {"managementPolicies": ["Observe"]},
    });
    let copies = json!([1, 2].map(|index| {
        changed(MANAGED, &format!("/items/{index}"), ours.clone())["items"][index].take()
    }));
    let names = |files: &[Value]| run(files, "--superseded");
    assert_eq!(
        names(&[copies.clone(), list.clone()]).output(),
        names(&[list]).output()
    );
    assert!(names(&[copies]).error().contains("no managed resource"));
}

#[test]
fn none_is_released_while_one_may_write_or_has_an_owner() {
    let released = |patch: Value| run(&[changed(MANAGED, "/items/1", patch)], "--released");
    assert!(
        released(json!({}))
            .error()
            .contains("shop-b9d4m may still write")
    );
    let mut patch = json!({"spec": {"managementPolicies": ["Observe"]}});
    assert_eq!(released(patch.clone()).output().lines().count(), 2);
    patch["metadata"] = json!({"ownerReferences": [{"kind": "XCluster", "name": "old"}]});
    assert!(released(patch).error().contains("shop-b9d4m has an owner"));
}

#[test]
fn a_second_writer_is_an_error_and_strangers_are_passed_over() {
    let with_pool = |patch: Value| {
        let other = changed(MANAGED, "/items/2", patch)["items"][2].take();
        let writer = json!({"spec": {"managementPolicies": ["*"]}});
        run(
            &[changed(MANAGED, "/items/2", writer), other],
            "--superseded",
        )
    };
    let error =
        with_pool(json!({"metadata": {"name": "twin"}, "spec": {"managementPolicies": null}}))
            .error();
    assert!(
        error.contains("/twin both describe the pool web"),
        "{error}"
    );

    let unresolved = json!({
        "metadata": {"name": "theirs", "annotations": null, "labels": {"crossplane.io/composite": "other"}},
        "spec": {"forProvider": {"cluster": null}}, "status": null,
    });
    assert!(!with_pool(unresolved).output().contains("theirs"));

    let mut list = example(MANAGED);
    list["items"][0] =
        json!({"kind": "ObservedObjectCollection", "spec": {"providerConfigRef": {"name": "a"}}});
    assert_eq!(run(&[list], "--superseded").output().lines().count(), 2);
}

#[test]
fn a_resource_with_no_status_is_doubted() {
    let (_, notes) = imported(
        "gke",
        run(&[changed(MANAGED, "/items/2", json!({"status": null}))], ""),
    );
    assert!(
        notes
            .iter()
            .any(|it| it.contains("shop-t5w8z has no status")),
        "{notes:?}"
    );
}

#[test]
fn a_cluster_whose_references_are_unresolved_is_not_taken_for_any_other() {
    let scratch = Scratch::with_examples();
    let mut resources = documents(&scratch.read("examples/aks/observed.yaml"));
    resources.retain(|it| it["spec"]["forProvider"].is_object());
    let cluster = resources
        .iter()
        .find(|it| key(it) == Some("cluster"))
        .unwrap();
    let name = cluster["metadata"]["annotations"]["crossplane.io/external-name"]
        .as_str()
        .unwrap();
    let unborn = json!({
        "apiVersion": "containerservice.azure.upbound.io/v1beta2", "kind": "KubernetesCluster", "metadata": {"name": "other"},
        "spec": {"forProvider": {"resourceGroupNameRef": {"name": "other"}}},
    });
    let (spec, _) = imported(
        "aks",
        run(&[json!(resources), unborn], &format!("--cluster {name}")),
    );
    assert_eq!(spec["nodePools"].as_array().unwrap().len(), 3);
}

/// The end state of an example, and the claim that `import` makes of it.
fn round_trip(scratch: &Scratch, cloud: &str, example: &str) -> (Vec<Value>, Value) {
    let render = format!("render examples/{cloud}/{example}.yaml --provider {cloud} --settled");
    let mut resources = scratch.run(&render).documents();
    resources.retain(|it| it["spec"]["forProvider"].is_object());
    scratch.write("managed.json", json!(resources).to_string());
    let run = scratch.run("import managed.json");
    scratch.write("imported.yaml", &run.stdout);
    (resources, imported(cloud, run).0)
}

#[test]
fn each_field_of_a_production_claim_that_the_cluster_and_its_pools_show_comes_back() {
    let everywhere =
        "/location /version /tags /encryption/secretsKey /network/private /network/policy
        /network/subnets /network/securityGroups";
    let tuning = "/workloadIdentity /encryption/diskKey /nodePools/web/kubelet /nodePools/web/sysctls /nodePools/ledger/reservation";
    for (cloud, own) in [
        ("aks", "/tier /support /identity/cluster /identity/admins /identity/localAccounts /encryption/hosts /logging/containers
            /logging/destination /network/egress /network/podCidr /network/serviceCidr /nodePoolDefaults"),
        ("gke", "/account /identity /logging /network/vpc /network/authorizedRanges /network/podRange /network/serviceRange"),
        ("eks", "/deletionProtection /logging /addons/vpc-cni/config /addons/aws-ebs-csi-driver/role /nodePools/ledger/subnets"),
    ] {
        let scratch = Scratch::with_examples();
        let original = scratch.load(&format!("examples/{cloud}/production.yaml"))["spec"].take();
        let [original, imported] = [original, round_trip(&scratch, cloud, "production").1].map(by_name);
        // On EKS those are in the launch template, which stays the group's own.
        let tuning = if cloud == "eks" { "" } else { tuning };
        for field in [everywhere, tuning, own].into_iter().flat_map(str::split_whitespace) {
            let expected = original.pointer(field).unwrap();
            assert_eq!(imported.pointer(field), Some(expected), "{cloud}: {field}");
        }
    }
}

fn by_name(mut spec: Value) -> Value {
    for list in ["nodePools", "addons"] {
        let items = spec[list].as_array().into_iter().flatten();
        spec[list] = items
            .map(|it| (it["name"].as_str().unwrap(), it.clone()))
            .collect();
    }
    spec
}

#[test]
fn an_imported_claim_differs_in_nothing_from_what_it_was_read_from() {
    for (cloud, example) in CLOUDS
        .into_iter()
        .flat_map(|it| [(it, "claim"), (it, "production")])
    {
        let scratch = Scratch::with_examples();
        let (running, _) = round_trip(&scratch, cloud, example);
        let differences = || {
            let mut watched = scratch
                .run(&format!(
                    "render imported.yaml --provider {cloud} --settled"
                ))
                .documents();
            watched.retain(|it| key(it).is_some());
            for resource in &mut watched {
                let shown = running.iter().find(|it| key(it) == key(resource)).unwrap();
                resource["status"] = shown["status"].clone();
            }
            scratch.write("watched.json", json!(watched).to_string());
            let plan =
                format!("plan imported.yaml --provider {cloud} -o watched.json --output json");
            scratch.run(&plan).documents()[0]["differences"].take()
        };
        assert_eq!(differences(), json!([]), "{cloud}/{example}");
        scratch.write(
            "imported.yaml",
            scratch
                .read("imported.yaml")
                .replace("count: 3", "count: 6"),
        );
        assert_ne!(differences(), json!([]), "{cloud}/{example}");
    }
}
