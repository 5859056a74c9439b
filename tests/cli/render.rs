use serde_json::{Value, json};

use crate::support::{CLOUDS, Scratch, assert_current, composition, documents, examples, key};

const AKS: &str = "render examples/aks/claim.yaml examples/aks/composition.yaml";

fn resource<'a>(documents: &'a [Value], wanted: &str) -> &'a Value {
    let found = documents.iter().find(|it| key(it) == Some(wanted));
    found.unwrap_or_else(|| panic!("no {wanted} in {documents:#?}"))
}

fn is_paused(resource: &Value) -> bool {
    resource["metadata"]["annotations"]["crossplane.io/paused"] == "true"
}

fn condition<'a>(xr: &'a Value, kind: &str) -> &'a Value {
    let conditions = xr["status"]["conditions"].as_array().unwrap();
    &conditions.iter().find(|it| it["type"] == kind).unwrap()["status"]
}

#[test]
fn a_misspelt_override_is_a_warning_with_no_api_server() {
    let scratch = Scratch::with_examples();
    let claim = scratch.read("examples/gke/claim.yaml")
        + "      overrides: {nodeConfig: {diskSizGb: 50}}\n";
    let input = json!({"provider": "gke", "policy": {"allow": ["overrides"]}});
    scratch.write("input.json", crate::support::composition(input).to_string());
    let warning = "spec.nodePools[batch].overrides.nodeConfig.diskSizGb: is not a field of the provider's resource; did you mean diskSizeGb?";
    for command in ["render", "render --settled", "plan"] {
        let run = scratch.run_with_input(&format!("{command} - input.json"), &claim);
        assert_eq!(run.code, 0, "{}", run.stderr);
        assert!((run.stdout + &run.stderr).contains(warning), "{command}");
    }
}

#[test]
fn windows_server_2025_on_aks_gets_fips() {
    let scratch = Scratch::with_examples();
    let claim = scratch
        .read("examples/aks/windows.yaml")
        .replace("os: Windows", "os: Windows\n      image: windows2025");
    let documents = scratch
        .run_with_input("render - --provider aks", &claim)
        .documents();
    let mut sent = documents.iter().map(|it| &it["spec"]["forProvider"]);
    let pool = sent.find(|it| it["osType"] == "Windows").unwrap();
    assert_eq!(
        (&pool["osSku"], &pool["fipsEnabled"]),
        (&json!("Windows2025"), &json!(true))
    );
}

#[test]
fn the_first_pass_shows_the_xr_then_the_whole_fan_out_by_key() {
    let documents = Scratch::with_examples().run(AKS).documents();
    let keys: Vec<_> = documents.iter().filter_map(key).collect();
    assert_eq!(
        keys,
        ["cluster", "pool-batch", "pool-web", "resource-group"]
    );
    assert_eq!(
        documents[0]["metadata"],
        json!({"name": "shop", "namespace": "team-a"})
    );
    assert_eq!(condition(&documents[0], "Ready"), "False");
    assert!(documents[5..].iter().all(|it| it["kind"] == "Result"));
    assert!(is_paused(resource(&documents, "pool-web")));
    assert_eq!(documents[1]["metadata"]["namespace"], "team-a");
}

#[test]
fn every_example_settles_and_then_stays_as_it_is() {
    let scratch = Scratch::with_examples();
    for (claim, composition) in examples() {
        let render = format!("render {claim} {composition}");
        let settled = scratch.run(&format!("{render} --settled")).output();
        let documents = documents(&settled);
        for kind in ["Ready", "SpecValid", "RolloutComplete"] {
            assert_eq!(condition(&documents[0], kind), "True", "{render}: {kind}");
        }
        assert!(!documents.iter().any(is_paused), "{render}");

        let again = scratch.run_with_input(&format!("{render} -o - --settled"), &settled);
        assert!(again.output() == settled, "{render}");
    }
}

#[test]
fn each_observed_example_is_its_claims_end_state() {
    let scratch = Scratch::with_examples();
    for cloud in CLOUDS {
        let folder = format!("examples/{cloud}");
        let render = format!("render {folder}/claim.yaml {folder}/composition.yaml --settled");
        let settled = scratch.run(&render).output();
        let mut expected =
            "# What claim.yaml has composed once an ideal cloud is done.\n".to_owned();
        for document in settled.split("---\n").skip(2) {
            expected += &format!("---\n{document}");
        }
        assert_current(&format!("{folder}/observed.yaml"), &expected);
    }
}

#[test]
fn a_claim_becomes_the_xr_that_its_composition_names_and_keeps_its_cloud_names() {
    let scratch = Scratch::with_examples();
    let as_claim = "render examples/aks/claim.yaml claim-composition.json";
    let mut composition = scratch.load("examples/aks/composition.yaml");
    composition["spec"]["compositeTypeRef"]["kind"] = "XKubernetesCluster".into();
    scratch.write("claim-composition.json", composition.to_string());

    let (claim, xr) = (
        scratch.run(as_claim).documents(),
        scratch.run(AKS).documents(),
    );
    assert_eq!(claim[0]["kind"], "XKubernetesCluster");
    let (cluster, namespaced) = (resource(&claim, "cluster"), resource(&xr, "cluster"));
    assert_eq!(
        cluster["apiVersion"],
        "containerservice.azure.upbound.io/v1beta2"
    );
    assert_eq!(cluster["metadata"].get("namespace"), None);
    assert_eq!(
        cluster["metadata"]["labels"]["crossplane.io/claim-namespace"],
        "team-a"
    );
    let cloud_name = "/metadata/annotations/crossplane.io~1external-name";
    assert_eq!(
        cluster.pointer(cloud_name).unwrap(),
        namespaced.pointer(cloud_name).unwrap()
    );
}

#[test]
fn one_stream_may_hold_the_claim_its_composition_and_other_things() {
    let scratch = Scratch::with_examples();
    let stream = [
        "{apiVersion: v1, kind: Namespace, metadata: {name: team-a}}".into(),
        scratch.read("examples/aks/composition.yaml"),
        scratch.read("examples/aks/claim.yaml"),
        scratch.read("examples/aks/functions.yaml"),
    ];
    let piped = scratch.run_with_input("render -", &stream.join("\n---\n"));
    assert_eq!(piped.output(), scratch.run(AKS).output());
}

#[test]
fn unquoted_versions_zones_and_labels_mean_what_was_typed() {
    let claim = "
apiVersion: compute.fn.crossplane.io/v1alpha1
kind: KubernetesCluster
metadata: {name: 2024, namespace: team-a}
spec:
  location: westeurope
  version: VERSION
  nodePools:
    - {name: main, machineType: Standard_D2s_v5, count: 2, zones: [1, 2], publicIPs: Yes, labels: {agent: 007, country: no, spot: yes}}";
    let scratch = Scratch::with_examples();
    for version in ["1.30", "v1.30"] {
        let claim = claim.replace("VERSION", version);
        let documents = (scratch.run_with_input("render - --provider aks", &claim)).documents();
        let cluster = &resource(&documents, "cluster")["spec"]["forProvider"];
        let pool = &cluster["defaultNodePool"];
        assert_eq!(documents[0]["metadata"]["name"], "2024");
        assert_eq!(cluster["kubernetesVersion"], "1.30");
        assert_eq!(pool["zones"], json!(["1", "2"]));
        assert_eq!(pool["nodeLabels"]["agent"], "007");
        assert_eq!(pool["nodeLabels"]["country"], "no");
        assert_eq!(pool["nodeLabels"]["spot"], "yes");
        assert_eq!(pool["nodePublicIpEnabled"], true);
    }
}

#[test]
fn a_claim_without_a_namespace_takes_the_flags() {
    let scratch = Scratch::with_examples();
    let claim = scratch.read("examples/aks/claim.yaml");
    scratch.write("claim.yaml", claim.replace("  namespace: team-a\n", ""));
    let render = "render claim.yaml examples/aks/composition.yaml";
    let placed = scratch.run(&format!("{render} -n team-a")).output();
    assert_eq!(placed, scratch.run(AKS).output());
    let unplaced = scratch.run(&format!("{render} -o examples/aks/observed.yaml"));
    assert!(unplaced.error().contains("check its name and namespace"));
}

#[test]
fn provider_allows_the_fields_that_a_plain_composition_refuses() {
    let scratch = Scratch::with_examples();
    let claim = scratch.read("examples/aks/claim.yaml") + "  clusterName: legacy\n";
    scratch.write("claim.yaml", claim);
    let error = (scratch.run("render claim.yaml examples/aks/composition.yaml")).error();
    assert!(
        error.contains("spec.clusterName") && error.contains("policy.allow"),
        "{error}"
    );
    let output = scratch.run("render claim.yaml --provider aks").output();
    assert!(output.contains("crossplane.io/external-name: legacy\n"));
}

#[test]
fn a_new_claim_with_faults_prints_them_all_and_no_resource() {
    let scratch = Scratch::with_examples();
    let claim = scratch.read("examples/aks/claim.yaml");
    let claim = claim
        .replace("count:", "cuont:")
        .replace("spot: true", "spot: 3");
    for flag in ["", "--settled"] {
        let error =
            (scratch.run_with_input(&format!("render - --provider aks {flag}"), &claim)).error();
        assert!(error.contains("spec.nodePools[system].cuont: "), "{error}");
        assert!(error.contains("spec.nodePools[batch].spot: "), "{error}");
    }
}

#[test]
fn a_faulty_edit_of_a_running_cluster_prints_what_is_kept_and_fails() {
    let scratch = Scratch::with_examples();
    let claim = scratch
        .read("examples/aks/claim.yaml")
        .replace("spot:", "spto:");
    let command = "render - examples/aks/composition.yaml -o examples/aks/observed.yaml";
    let run = scratch.run_with_input(command, &claim);
    let documents = documents(&run.stdout);
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("did you mean spot?"), "{}", run.stderr);
    assert_eq!(condition(&documents[0], "SpecValid"), "False");
    assert_eq!(
        resource(&documents, "pool-batch")["spec"]["forProvider"]["priority"],
        "Spot"
    );
}

#[test]
fn the_wrong_files_are_refused_with_the_cure() {
    let scratch = Scratch::with_examples();
    let both =
        ["staging", "production"].map(|it| scratch.read(&format!("examples/fleet/{it}.yaml")));
    scratch.write("two.yaml", both.join("---\n"));
    scratch.write(
        "upper.yaml",
        both[0].replace("name: staging", "name: Staging"),
    );
    scratch.write("pasted.yaml", "apiVersion:\u{a0}a/v1\nkind: A");
    scratch.write("empty.yaml", "# nothing\n");
    scratch.write("nameless.yaml", "{apiVersion: a/v1, kind: A, metadata: 3}");
    scratch.write(
        "listed.yaml",
        "{apiVersion: a/v1, kind: A, metadata: {name: a}, spec: []}",
    );
    scratch.write(
        "twice.yaml",
        scratch.read("examples/aks/observed.yaml").repeat(2),
    );
    let mut other = composition(Value::Null);
    other["spec"]["pipeline"][0]["functionRef"]["name"] = "function-auto-ready".into();
    scratch.write("other.json", other.to_string());

    let cases = [
        (
            "render missing.yaml --provider aks",
            "cannot read missing.yaml",
        ),
        (
            "render empty.yaml --provider aks",
            "empty.yaml holds no claim or XR",
        ),
        (
            "render two.yaml --provider aks -o examples/aks/observed.yaml",
            "is for one cluster",
        ),
        (
            "render nameless.yaml --provider aks",
            "needs `metadata.name`",
        ),
        ("render listed.yaml --provider aks", "`spec` must be a map"),
        ("render examples/aks/claim.yaml", "or --provider"),
        ("render examples/aks/claim.yaml --provider azure", "aks"),
        (
            "render examples/aks/claim.yaml examples/aks/functions.yaml",
            "Give a Composition",
        ),
        (
            "render examples/aks/claim.yaml other.json",
            "must have one pipeline step",
        ),
        (
            "render upper.yaml --provider aks",
            "`metadata.name` may hold only",
        ),
        (
            "render pasted.yaml --provider aks",
            "no-break space in line 1",
        ),
        (
            "render examples/aks/composition.yaml",
            "holds no claim or XR",
        ),
        (
            &format!("{AKS} -o empty.yaml"),
            "holds no composed resource",
        ),
        (
            "render examples/aks/windows.yaml --provider aks -o examples/aks/observed.yaml",
            "resources of team-a/shop, but the claim is team-a/billing",
        ),
        (&format!("{AKS} -o other.json"), "lacks the annotation"),
        (&format!("{AKS} -o twice.yaml"), "share the key \"cluster\""),
        (
            "render - --provider aks -o -",
            "standard input can stand for one file only",
        ),
    ];
    for (command, expected) in cases {
        let input = if command.contains(" - ") {
            &*both[0]
        } else {
            ""
        };
        let error = scratch.run_with_input(command, input).error();
        assert!(error.contains(expected), "{command}: {error}");
    }
}

#[test]
fn nothing_in_the_claims_file_is_passed_over_in_silence() {
    let scratch = Scratch::with_examples();
    let claim = scratch.read("examples/aks/claim.yaml");
    for (more, expected) in [
        ("deletionProtection: true".into(), "indent it under spec"),
        (
            format!("---\n{}", scratch.read("examples/gke/composition.yaml")),
            "leave out --provider",
        ),
    ] {
        let error = scratch
            .run_with_input("render - --provider aks", &format!("{claim}{more}"))
            .error();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_typo_in_kind_or_metadata_is_an_error_and_not_another_cluster() {
    let scratch = Scratch::with_examples();
    let claim = scratch.read("examples/aks/claim.yaml");
    for (right, wrong, cure) in [
        ("namespace:", "namespce:", "did you mean namespace?"),
        ("namespace:", "ns:", "\"ns\" is not a field of metadata"),
        ("namespace: team-a", "lables: {}", "did you mean labels?"),
        ("metadata:", "metdata:", "needs `metadata.name`"),
        (
            "KubernetesCluster",
            "Cluster",
            "did you mean KubernetesCluster",
        ),
        (
            "KubernetesCluster",
            "XKubernetesCluster",
            "has no namespace",
        ),
    ] {
        let typed = claim.replace(right, wrong);
        let error = (scratch.run_with_input("render - --provider aks", &typed)).error();
        assert!(error.contains(cure), "{wrong}: {error}");
    }
}

#[test]
fn a_kind_that_is_not_the_compositions_is_checked_against_its_xrd_or_else_warned_of() {
    let scratch = Scratch::with_examples();
    let claim = scratch.read("examples/platform/claim.yaml");
    scratch.write(
        "claim.yaml",
        claim.replace("kind: Environment", "kind: Env"),
    );
    let render = "render claim.yaml examples/platform/composition.yaml";
    assert!(scratch.run(render).stderr.contains("is taken for a claim"));
    let error = (scratch.run(&format!("{render} examples/platform/definition.yaml"))).error();
    assert!(error.contains("correct its apiVersion and kind"), "{error}");
}

#[test]
fn a_duration_may_be_written_as_go_prints_it() {
    let scratch = Scratch::with_examples();
    let window = |duration: &str| {
        let claim = scratch
            .read("examples/fleet/production.yaml")
            .replace("6h", duration);
        let resources = scratch.run_with_input("render - examples/fleet/composition.yaml", &claim);
        let cluster = resources
            .documents()
            .into_iter()
            .find(|it| key(it) == Some("cluster"));
        cluster.unwrap()["spec"]["forProvider"]["maintenanceWindowNodeOs"]["duration"].take()
    };
    assert_eq!(["6h", "6h0m0s", "8h0m0s"].map(window), [5, 5, 7]);
}
