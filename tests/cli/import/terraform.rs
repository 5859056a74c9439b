//! Terraform's state file, and what `terraform show -json` prints.

use super::*;

const TERRAFORM: &str = "examples/import/terraform-show.json";

fn terraform(resources: Value) -> Value {
    json!({"format_version": "0.1", "values": {"root_module": {"resources": resources}}})
}

#[test]
fn terraform_state_of_aks() {
    let (spec, notes) = imported("aks", run(&[example(TERRAFORM)], ""));
    let expected = json!({
        "adopt": "Observe", "clusterName": "shop", "location": "westeurope", "version": "1.35",
        "account": {"resourceGroup": "retail"}, "upgradeChannel": "patch",
        "nodePools": [
            {
                "name": "system", "mode": "System", "default": true, "machineType": "Standard_D4s_v5", "count": 3,
                "taints": [{"key": "CriticalAddonsOnly", "value": "true", "effect": "NoSchedule"}],
                "upgrade": {"maxSurge": 1},
            },
            {
                "name": "win", "machineType": "Standard_D8s_v5", "autoscaling": {"min": 1, "max": 6},
                "os": "Windows", "image": "Windows2022",
                "taints": [{"key": "os", "value": "windows", "effect": "NoSchedule"}],
            },
        ],
        "overrides": {"runCommandEnabled": false},
    });
    assert_eq!(spec, expected);
    let expected = [
        "Terraform's resources of type azurerm_resource_group",
        "cluster: kube_config_raw (sensitive)",
        "cluster: service_principal.client_secret (sensitive)",
        "cluster: servicePrincipal (it goes with a secret)",
        "cluster: dnsPrefix (fixed at creation)",
    ];
    assert_eq!(notes, expected);
}

#[test]
fn terraform_state_in_azurerms_old_layout_which_marks_no_secret() {
    let state = |kind: &str| {
        terraform(json!([{"type": "azurerm_kubernetes_cluster", "values": {
            "name": "shop", "resource_group_name": "retail", "location": "West Europe",
            "kubernetes_version": "1.31.2", "kube_config_raw": "example-secret",
            "api_server_authorized_ip_ranges": ["203.0.113.0/24"],
            "role_based_access_control": [{"enabled": false}],
            "service_principal": [{"client_id": "app", "client_secret": "example-secret"}],
            "agent_pool_profile": [
                {"name": "main", "count": 2, "vm_size": "Standard_D2_v2", "type": kind, "os_type": "Linux"},
                {
                    "name": "extra", "count": 4, "vm_size": "Standard_D4_v2", "type": kind,
                    "enable_auto_scaling": true, "min_count": 1, "max_count": 9, "availability_zones": ["1"],
                },
            ],
        }}]))
    };
    let (spec, notes) = imported("aks", run(&[state("VirtualMachineScaleSets")], ""));
    let pools = json!([
        {"name": "extra", "machineType": "Standard_D4_v2", "autoscaling": {"min": 1, "max": 9}, "zones": ["1"]},
        {"name": "main", "mode": "System", "default": true, "machineType": "Standard_D2_v2", "count": 2},
    ]);
    assert_eq!(
        (&spec["location"], &spec["nodePools"]),
        (&json!("westeurope"), &pools)
    );
    assert_eq!(spec["network"]["authorizedRanges"][0], "203.0.113.0/24");
    let secrets = [
        "cluster: servicePrincipal (it goes with a secret)",
        "cluster: roleBasedAccessControlEnabled (fixed at creation)",
        "cluster: kube_config_raw",
        "cluster: service_principal.client_secret",
    ];
    assert_eq!(notes, secrets);

    let error = run(&[state("AvailabilitySet")], "").error();
    assert!(error.contains("main is of type AvailabilitySet"), "{error}");
}

#[test]
fn terraform_state_of_two_clouds_and_a_plan_that_holds_it() {
    let id = "projects/retail/locations/europe-west1-b/clusters/shop";
    let pool = json!({
        "name": "web", "node_count": 0, "initial_node_count": 3, "node_locations": ["europe-west1-b"],
        "node_config": [{"machine_type": "e2-small", "effective_taints": [], "labels": {"a": "b", "key": "example-secret"}}],
    });
    let mut separate = pool.clone();
    separate["cluster"] = id.into();
    let state = terraform(json!([
        {"type": "google_container_cluster", "values": {"id": id, "name": "shop", "node_pool": [pool]}},
        {"type": "google_container_node_pool", "values": separate, "sensitive_values": {"node_config": [{"labels": {"key": true}}]}},
        {"type": "google_container_cluster", "mode": "data", "values": {"name": "someone-elses"}},
        {"type": "aws_eks_cluster", "values": {"name": "shop", "arn": "arn:aws:eks:eu-west-1:1:cluster/shop"}},
        {"type": "aws_eks_node_group", "values": {
            "cluster_name": "shop", "node_group_name": "web", "instance_types": ["t3.large"],
            "scaling_config": [{"min_size": 1, "max_size": 4, "desired_size": 2}],
        }},
    ]));
    let plan = json!({"format_version": "1.2", "prior_state": state, "planned_values": {}});
    for input in [[state], [plan]] {
        let error = run(&input, "--cluster shop").error();
        assert!(
            error.contains("retail/europe-west1-b/shop, 1/eu-west-1/shop"),
            "{error}"
        );

        let (spec, _) = imported("gke", run(&input, "--cluster europe-west1-b/shop"));
        let web =
            json!({"name": "web", "machineType": "e2-small", "count": 0, "labels": {"a": "b"}});
        assert_eq!(spec["nodePools"], json!([web]));

        let (spec, _) = imported("eks", run(&input, "--cluster eu-west-1/shop"));
        let web =
            json!({"name": "web", "machineType": "t3.large", "autoscaling": {"min": 1, "max": 4}});
        assert_eq!(spec["nodePools"], json!([web]));
    }
}

#[test]
fn the_state_file_gives_the_claim_that_show_does() {
    let shown = example(TERRAFORM);
    let module = &shown["values"]["root_module"]["child_modules"][0];
    let attribute = |name| json!({"type": "get_attr", "value": name});
    let first = json!({"type": "index", "value": {"value": 0, "type": "number"}});
    let tag = json!({"type": "index", "value": {"value": "token", "type": "string"}});
    let [mut cluster, pool] = [0, 1].map(|index| module["resources"][index]["values"].clone());
    cluster["tags"]["token"] = "example-secret".into();
    let mut deposed = pool.clone();
    deposed["vm_size"] = "Standard_D2s_v5".into();
    let state = json!({"version": 4, "terraform_version": "1.9.8", "lineage": "0", "resources": [
        {"mode": "data", "type": "azurerm_kubernetes_cluster", "instances": [{"attributes": {"name": "other"}}]},
        {"module": "module.shop", "mode": "managed", "type": "azurerm_kubernetes_cluster", "instances": [{
            "attributes": cluster,
            "sensitive_attributes": [
                [attribute("service_principal"), first, attribute("client_secret")],
                [attribute("tags"), tag],
            ],
        }]},
        {"mode": "managed", "type": "azurerm_kubernetes_cluster_node_pool", "instances": [
            {"index_key": "win", "attributes": pool},
            {"index_key": "win", "deposed": "00000001", "attributes": deposed},
        ]},
    ]});
    let (spec, notes) = imported("aks", run(&[state], ""));
    assert_eq!(spec, imported("aks", run(&[shown], "")).0);
    let sensitive = [
        "cluster: service_principal.client_secret (sensitive)",
        "cluster: tags.token (sensitive)",
    ];
    assert_eq!(notes[..2], sensitive);
}

#[test]
fn a_plan_takes_its_place_from_its_variables_or_else_from_a_flag() {
    let group = json!({"node_group_name": "web", "instance_types": ["m6i.large"], "scaling_config": [{"min_size": 1, "max_size": 3}]});
    let plan = |region: Value| {
        [json!({
            "format_version": "1.2",
            "variables": {"region": {"value": "eu-west-1"}},
            "configuration": {"provider_config": {"aws": {"name": "aws", "expressions": {"region": region}}}},
            "planned_values": {"root_module": {"resources": [
                {"type": "aws_eks_cluster", "values": {"name": "shop"}},
                {"type": "aws_eks_node_group", "values": group},
            ]}},
        })]
    };
    let location = |run| imported("eks", run).0["location"].take();
    let variable = plan(json!({"references": ["var.region"]}));
    assert_eq!(location(run(&variable, "")), "eu-west-1");
    let error = run(&variable, "--location us-east-1").error();
    assert!(error.contains("the files say eu-west-1"), "{error}");

    let local = plan(json!({"references": ["local.region"]}));
    assert!(run(&local, "").error().contains("add --location"));
    assert_eq!(location(run(&local, "--region us-east-1")), "us-east-1");
}

#[test]
fn a_resource_group_that_is_only_planned_comes_from_a_flag() {
    let unknown = json!({"id": null, "resource_group_name": null});
    let cluster = "/values/root_module/child_modules/0/resources/0/values";
    let state = [changed(TERRAFORM, cluster, unknown)];
    assert!(run(&state, "").error().contains("add --account"));
    let (spec, _) = imported("aks", run(&state, "--account retail"));
    assert_eq!(spec["account"], json!({"resourceGroup": "retail"}));
}

#[test]
fn a_refusal_names_the_sensitive_values_that_were_withheld() {
    let pool = "/values/root_module/child_modules/0/resources/1";
    let state = changed(
        TERRAFORM,
        pool,
        json!({"sensitive_values": {"max_count": true}}),
    );
    let error = run(&[state], "").error();
    assert!(
        error.contains("`az aks show` prints") && error.contains("pool win: max_count (sensitive)"),
        "{error}"
    );
}
