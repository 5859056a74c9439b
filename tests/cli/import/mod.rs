//! `import`, on the descriptions in examples/import and on variations of them.

mod crossplane;
mod eks;
mod terraform;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, composition, documents};

const AKS: &str = "examples/import/az-aks-show.json";
const GKE: &str = "examples/import/gcloud-describe.yaml";
const EKS: &str = "examples/import/eks-cluster.json";
const EKS_SYSTEM: &str = "examples/import/eks-nodegroup-system.json";
const EKS_BATCH: &str = "examples/import/eks-nodegroup-batch.json";

fn example(path: &str) -> Value {
    Scratch::with_examples().load(path)
}

fn changed(path: &str, pointer: &str, patch: Value) -> Value {
    let mut description = example(path);
    json_patch::merge(description.pointer_mut(pointer).unwrap(), &patch);
    description
}

/// Each description goes in a file of its own.
fn run(descriptions: &[Value], flags: &str) -> Run {
    let scratch = Scratch::with_examples();
    let mut arguments = format!("import {flags}");
    for (index, description) in descriptions.iter().enumerate() {
        scratch.write(&format!("{index}.json"), description.to_string());
        arguments += &format!(" {index}.json");
    }
    scratch.run(&arguments)
}

/// The claim's `spec`, and the notes above it. The claim must render as it was printed, under the policy that it asks for.
#[track_caller]
fn imported(provider: &str, run: Run) -> (Value, Vec<String>) {
    let output = run.output();
    assert!(!output.contains("example-secret"), "{output}");
    let (_, rest) = output.split_once("must list: ").unwrap();
    let allow = Vec::from_iter(rest.split_once(".\n").unwrap().0.split(", "));
    let scratch = Scratch::with_examples();
    let input = json!({"kind": "Input", "provider": provider, "policy": {"allow": allow}});
    scratch.write("composition.json", composition(input).to_string());
    (scratch.run_with_input("render - composition.json", &output)).output();
    let notes = output.lines().filter_map(|line| line.strip_prefix("# - "));
    let spec = documents(&output)[0]["spec"].clone();
    (spec, notes.map(String::from).collect())
}

#[test]
fn az_aks_show() {
    let run = Scratch::with_examples().run(&format!("import {AKS}"));
    let (spec, notes) = imported("aks", run);
    let subnet = example(AKS)["agentPoolProfiles"][0]["vnetSubnetId"].clone();
    let expected = json!({
        "adopt": "Observe", "clusterName": "shop", "location": "westeurope", "version": "1.35",
        "account": {"resourceGroup": "retail"}, "tier": "Standard", "tags": {"cost-centre": "4711"},
        "network": {"subnets": [subnet]},
        "nodePoolDefaults": {"maxPods": 110},
        "nodePools": [
            {
                "name": "batch", "version": "1.34", "machineType": "Standard_F16s_v2", "spot": true,
                "autoscaling": {"min": 0, "max": 50}, "labels": {"team": "data"},
                "kubelet": {"cpuManagerPolicy": "static"},
            },
            {
                "name": "system", "mode": "System", "default": true, "machineType": "Standard_D4s_v5",
                "count": 3, "zones": ["1", "2", "3"],
                "taints": [{"key": "CriticalAddonsOnly", "value": "true", "effect": "NoSchedule"}],
            },
        ],
        "overrides": {"azurePolicyEnabled": true},
    });
    assert_eq!(spec, expected);
    let expected = [
        "cluster: dnsPrefix (fixed at creation)",
        "cluster: httpProxyConfig.httpsProxy",
    ];
    assert_eq!(notes, expected);
}

#[test]
fn arm_and_az_give_the_same_claim() {
    let flat = example(AKS);
    let mut arm = json!({"properties": flat});
    for key in ["id", "name", "location", "tags", "sku", "identity", "type"] {
        arm[key] = arm["properties"]
            .as_object_mut()
            .unwrap()
            .remove(key)
            .unwrap();
    }
    let recased = (arm.to_string().replace("SizeGb", "SizeGB")).replace("SubnetId", "SubnetID");
    let list = json!({"value": [documents(&recased)[0]]});
    assert_eq!(run(&[list], "").output(), run(&[flat], "").output());
}

#[test]
fn gcloud_describe() {
    let run = Scratch::with_examples().run(&format!("import {GKE}"));
    let (spec, notes) = imported("gke", run);
    let expected = json!({
        "adopt": "Observe", "clusterName": "shop", "location": "europe-west1", "version": "1.35",
        "account": {"project": "retail"}, "identity": {"nodes": "nodes@retail.iam.gserviceaccount.com"},
        "upgradeChannel": "STABLE", "workloadIdentity": true, "tags": {"team": "retail"},
        "network": {
            "vpc": "projects/retail/global/networks/hub",
            "subnets": ["projects/retail/regions/europe-west1/subnetworks/nodes"],
            "podCidr": "10.4.0.0/14", "serviceCidr": "10.8.0.0/20", "authorizedRanges": ["203.0.113.0/24"],
        },
        "nodePools": [
            {"name": "default-pool", "machineType": "e2-standard-4", "count": 6},
            {
                "name": "gpu", "machineType": "g2-standard-8", "autoscaling": {"min": 0, "max": 8},
                "diskSizeGb": 200, "spot": true, "labels": {"release": "1.10"},
                "gpu": {"type": "nvidia-l4", "count": 1}, "upgrade": {"maxSurge": 0, "maxUnavailable": 1},
                "taints": [{"key": "workload", "value": "training", "effect": "NoExecute"}],
                "zones": ["europe-west1-b", "europe-west1-c"],
                "overrides": {"management": {"autoRepair": false}},
            },
        ],
        "overrides": {
            "addonsConfig": {"dnsCacheConfig": {"enabled": true}},
        },
    });
    assert_eq!(spec, expected);
    let starts = [
        "cluster: maintenanceExclusions",
        "pool default-pool: config.metadata.startup-script",
        "pool default-pool: count is its size at creation",
    ];
    assert_eq!(notes.len(), starts.len(), "{notes:?}");
    assert!(
        notes
            .iter()
            .zip(starts)
            .all(|(note, start)| note.starts_with(start)),
        "{notes:?}"
    );
}

#[test]
fn gkes_exclusions_come_along_with_a_window_and_so_do_lifted_cpu_limits() {
    let window = json!({"dailyMaintenanceWindow": {"startTime": "05:00"}});
    let mut description = changed(GKE, "/maintenancePolicy/window", window);
    description["nodePools"][0]["config"]["kubeletConfig"] = json!({"cpuCfsQuota": false});
    let (spec, _) = imported("gke", run(&[description], ""));
    let exclusions = &spec["overrides"]["maintenancePolicy"]["maintenanceExclusion"];
    let sale = json!({"exclusionName": "sale", "startTime": "2026-11-20T00:00:00Z", "endTime": "2026-12-01T00:00:00Z"});
    assert_eq!(exclusions, &json!([sale]));
    assert_eq!(
        spec["nodePools"][0]["kubelet"],
        json!({"cpuCFSQuota": false})
    );
}

#[test]
fn aws_eks_describe() {
    let run = Scratch::with_examples().run(&format!("import {EKS_BATCH} {EKS} {EKS_SYSTEM}"));
    let (spec, notes) = imported("eks", run);
    let subnets = ["subnet-0a", "subnet-0b"];
    let expected = json!({
        "adopt": "Observe", "clusterName": "shop", "location": "eu-west-1", "version": "1.35",
        "identity": {
            "cluster": "arn:aws:iam::111122223333:role/shop-cluster",
            "nodes": "arn:aws:iam::111122223333:role/shop-nodes",
        },
        "network": {"subnets": subnets, "authorizedRanges": ["203.0.113.0/24"]},
        "tags": {"team": "retail"},
        "nodePools": [
            {
                "name": "batch", "machineType": "c7g.xlarge", "fallbackMachineTypes": ["c6g.xlarge"], "spot": true,
                "autoscaling": {"min": 0, "max": 30},
                "taints": [{"key": "workload", "value": "batch", "effect": "NoSchedule"}],
                "upgrade": {"maxUnavailable": "33%"},
                "overrides": {"launchTemplate": {"id": "lt-0d", "version": "4"}},
            },
            {
                "name": "system", "machineType": "m7i.large", "count": 2,
            },
        ],
        "overrides": {
            "accessConfig": {"authenticationMode": "API"}, "enabledClusterLogTypes": ["audit"],
            "tags": {"karpenter.sh/discovery": "shop"},
        },
    });
    assert_eq!((spec, notes), (expected, vec![]));
}

#[test]
fn a_channel_stays_an_override_beside_a_pool_that_lags() {
    let channel = json!({"autoUpgradeProfile": {"upgradeChannel": "stable"}});
    let (spec, _) = imported("aks", run(&[changed(AKS, "", channel)], ""));
    assert_eq!(spec["nodePools"][0]["version"], "1.34");
    assert_eq!(spec["upgradeChannel"], Value::Null);
    assert_eq!(spec["overrides"]["automaticUpgradeChannel"], "stable");
}

#[test]
fn authorized_networks_that_are_off_are_not_switched_on() {
    let off = json!({"enabled": null, "cidrBlocks": null, "gcpPublicCidrsAccessEnabled": true});
    let description = changed(GKE, "/masterAuthorizedNetworksConfig", off);
    let output = run(&[description], "").output();
    assert!(!output.to_lowercase().contains("authorized"), "{output}");
}

#[test]
fn what_a_claim_may_not_have_is_left_out_and_listed() {
    let patch = json!({"nodeLabels": {"kubernetes.io/role": "x", "kept": "y"}, "nodeTaints": ["soft=1:PreferNoSchedule"]});
    let description = changed(AKS, "/agentPoolProfiles/0", patch);
    let (spec, notes) = imported("aks", run(&[description], ""));
    let system = &spec["nodePools"][1];
    assert_eq!(
        (&system["labels"], &system["taints"]),
        (&json!({"kept": "y"}), &Value::Null)
    );
    assert!(notes[2].starts_with("pool system: labels") && notes[2].contains("kubernetes.io/role"));
    assert!(notes[3].starts_with("pool system: taints"), "{notes:?}");
}

#[test]
fn a_pool_that_the_function_made_gets_its_name_back() {
    let label = json!({"compute.fn.crossplane.io/pool": "batch"});
    let retiring = json!([{"key": "compute.fn.crossplane.io/retiring", "value": "true", "effect": "NO_SCHEDULE"}]);
    let old = changed(
        EKS_BATCH,
        "/nodegroup",
        json!({"labels": label, "taints": retiring}),
    );
    let new = changed(
        EKS_BATCH,
        "/nodegroup",
        json!({"labels": label, "nodegroupName": "batchk3x9"}),
    );
    let (spec, notes) = imported(
        "eks",
        run(&[example(EKS), example(EKS_SYSTEM), old, new], ""),
    );
    let batch = &spec["nodePools"][0];
    assert_eq!(
        json!([
            batch["name"],
            batch["cloudName"],
            batch["labels"],
            spec["nodePools"][1]["name"]
        ]),
        json!(["batch", "batchk3x9", null, "system"])
    );
    assert!(notes[0].starts_with("pool batch: the whole pool; it is a second generation"));
}

#[test]
fn several_json_documents_in_one_file_are_read_as_if_each_had_its_own() {
    let (scratch, files) = (Scratch::with_examples(), [EKS, EKS_SYSTEM, EKS_BATCH]);
    let expected = scratch.run(&format!("import {}", files.join(" "))).output();
    let (printed, lines) = (
        files.map(|it| scratch.read(it)),
        files.map(|it| example(it).to_string()),
    );
    for input in [printed.concat(), lines.join("\r\n"), lines.concat()] {
        assert_eq!(
            scratch.run_with_input("import -", &input).output(),
            expected
        );
    }
}

#[test]
fn a_key_cannot_break_out_of_the_comment() {
    let key = "x\nspec: 1\r\u{85}spec: 2\u{2028}spec: 3\u{1b}[2J";
    let output = run(&[changed(AKS, "", json!({key: 1}))], "-n team-a --name web").output();
    let is_odd = |c: char| c != '\n' && (c.is_control() || c == '\u{2028}');
    assert!(!output.contains(is_odd), "{output}");
    let metadata = json!({"name": "web", "namespace": "team-a"});
    assert_eq!(documents(&output)[0]["metadata"], metadata);
}

#[test]
fn what_cannot_be_imported_is_refused_with_the_reason() {
    let resized = changed(EKS_SYSTEM, "/nodegroup", json!({"diskSize": 50}));
    let cases = [
        (
            vec![json!({"kind": "Pod"})],
            "0.json: it holds an object of kind \"Pod\", which is neither a cluster nor a pool",
        ),
        (vec![json!([])], "0.json describes no cluster"),
        (
            vec![json!({"format_version": "1.0"})],
            "0.json describes no cluster",
        ),
        (
            vec![json!({"lineage": "a", "terraform_version": "1.9.8"})],
            "`terraform show -json` instead",
        ),
        (
            vec![example(AKS), example(AKS)],
            "described twice, in 0.json and in 1.json",
        ),
        (
            vec![example(AKS), example(GKE)],
            "--cluster: retail/shop, retail/europe-west1/shop",
        ),
        (vec![example(EKS_SYSTEM)], "pools but not their cluster"),
        (vec![example(EKS)], "aws eks describe-nodegroup"),
        (
            vec![example(EKS), example(EKS_SYSTEM), resized],
            "1.json and 2.json both describe the pool system",
        ),
        (
            vec![changed(GKE, "", json!({"autopilot": {"enabled": true}}))],
            "Autopilot",
        ),
        (
            vec![changed(AKS, "", json!({"powerState": {"code": "Stopped"}}))],
            "start it first",
        ),
        (
            vec![changed(
                AKS,
                "/agentPoolProfiles/1",
                json!({"vmSize": null}),
            )],
            "nodePools[batch].machineType",
        ),
        (
            vec![changed(
                AKS,
                "/agentPoolProfiles/1",
                json!({"maxCount": -1}),
            )],
            "nodePools[batch].autoscaling",
        ),
    ];
    for (descriptions, reason) in cases {
        let error = run(&descriptions, "").error();
        assert!(error.contains(reason), "{reason:?} is not in {error}");
    }
}
