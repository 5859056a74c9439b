//! What only EKS has: eksctl, add-ons and launch templates.

use super::*;

const EKSCTL: &str = "examples/import/eksctl.yaml";

fn addon(name: &str, mut fields: Value) -> Value {
    let arn = format!("arn:aws:eks:eu-west-1:111122223333:addon/shop/{name}/0");
    let own =
        json!({"addonName": name, "addonArn": arn, "clusterName": "shop", "status": "ACTIVE"});
    json_patch::merge(&mut fields, &own);
    json!({"addon": fields})
}

#[test]
fn eksctls_cluster_config() {
    let (spec, notes) = imported("eks", run(&[example(EKSCTL)], ""));
    let expected = json!({
        "adopt": "Observe", "clusterName": "shop", "location": "eu-west-1", "version": "1.35",
        "logging": {"audit": true}, "tags": {"team": "retail"},
        "network": {"authorizedRanges": ["203.0.113.0/24"], "policy": true},
        "addons": [
            {"name": "aws-ebs-csi-driver"},
            {"name": "coredns", "version": "v1.12.4-eksbuild.1"},
            {"name": "vpc-cni", "config": {"env": {"ENABLE_PREFIX_DELEGATION": "true"}}},
        ],
        "nodePoolDefaults": {"image": "Bottlerocket"},
        "nodePools": [
            {
                "name": "batch", "machineType": "c7i.xlarge", "fallbackMachineTypes": ["c6i.xlarge"], "spot": true,
                "autoscaling": {"min": 0, "max": 30}, "labels": {"workload": "batch"},
                "taints": [{"key": "workload", "value": "batch", "effect": "NoSchedule"}],
            },
            {"name": "system", "machineType": "m7i.large", "count": 3},
        ],
    });
    assert_eq!(spec, expected);
    for words in [
        "self-managed node group legacy",
        "add-on aws-ebs-csi-driver: wellKnownPolicies",
        "cluster: iam.withOIDC",
        "pool system: volumeSize",
        "aws eks describe-cluster --name shop",
    ] {
        assert!(notes.join("\n").contains(words), "{words}: {notes:#?}");
    }
}

#[test]
fn a_size_that_eksctl_fills_in_is_filled_in_alike() {
    for (given, expected) in [
        (json!({}), json!({"count": 2})),
        (json!({"minSize": 3}), json!({"count": 3})),
        (
            json!({"maxSize": 5}),
            json!({"autoscaling": {"min": 2, "max": 5}}),
        ),
        (
            json!({"minSize": 1, "desiredCapacity": 4}),
            json!({"autoscaling": {"min": 1, "max": 4}}),
        ),
        (
            json!({"desiredCapacity": 0}),
            json!({"autoscaling": {"min": 0, "max": 1}}),
        ),
    ] {
        let [mut group, mut pool] = [given, expected];
        (group["name"], pool["name"], pool["machineType"]) =
            (json!("web"), json!("web"), json!("m5.large"));
        let config = changed(EKSCTL, "", json!({"managedNodeGroups": [group]}));
        assert_eq!(
            imported("eks", run(&[config], "")).0["nodePools"],
            json!([pool])
        );
    }
}

#[test]
fn what_eks_says_takes_the_place_of_what_eksctl_was_told() {
    let described = [EKS, EKS_SYSTEM, EKS_BATCH].map(example);
    let config = changed(EKSCTL, "", json!({"addons": null}));
    let both = [&[config][..], &described].concat();
    assert_eq!(run(&both, "").output(), run(&described, "").output());
}

#[test]
fn a_typo_in_a_cluster_config_is_an_error() {
    for (patch, cause) in [
        (json!({"metadata": {"name": "店"}}), "spec.clusterName"),
        (json!({"kind": "ClusterConfg"}), "of kind \"ClusterConfg\""),
        (
            json!({"metadata": {"name": null, "nme": "shop"}}),
            "has no name",
        ),
        (
            json!({"metadata": {"region": null, "regoin": "eu-west-1"}}),
            "add --location",
        ),
    ] {
        let error = run(&[changed(EKSCTL, "", patch)], "").error();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn add_ons_are_listed_with_their_configuration_and_roles() {
    let role = "arn:aws:iam::111122223333:role/csi";
    let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": [
        {"type": "aws_eks_addon", "values": {
            "addon_name": "aws-ebs-csi-driver", "cluster_name": "shop", "configuration_values": "",
            "pod_identity_association": [{"role_arn": role, "service_account": "ebs-csi-controller-sa"}],
        }},
    ]}}});
    let descriptions = [
        example(EKS),
        example(EKS_SYSTEM),
        state,
        addon(
            "coredns",
            json!({"addonVersion": "v1.12.4-eksbuild.1", "configurationValues": "{\"replicaCount\":3,\"affinity\":{}}"}),
        ),
        addon("aws-efs-csi-driver", json!({"serviceAccountRoleArn": role})),
        addon(
            "adot",
            json!({"podIdentityAssociations": ["arn:aws:eks:eu-west-1:111122223333:podidentityassociation/shop/a-0"]}),
        ),
    ];
    let (spec, notes) = imported("eks", run(&descriptions, ""));
    let expected = json!([
        {"name": "adot"},
        {"name": "aws-ebs-csi-driver", "role": role, "serviceAccount": "ebs-csi-controller-sa"},
        {"name": "aws-efs-csi-driver"},
        {"name": "coredns", "version": "v1.12.4-eksbuild.1", "config": {"replicaCount": 3, "affinity": {}}},
    ]);
    assert_eq!(spec["addons"], expected);
    let patches = json!({"addon-aws-efs-csi-driver": {"serviceAccountRoleArn": role}});
    assert_eq!(spec["resourceOverrides"], patches);
    assert_eq!(notes, ["add-on adot: podIdentityAssociations"]);
}

#[test]
fn an_image_is_named_by_its_family_unless_that_would_pick_another_or_is_the_default() {
    for (machine_type, ami_type, image) in [
        ("c7g.large", "AL2023_ARM_64_STANDARD", None),
        ("m7i.large", "WINDOWS_CORE_2022_x86_64", None),
        (
            "g6.xlarge",
            "BOTTLEROCKET_x86_64_NVIDIA",
            Some("Bottlerocket"),
        ),
        (
            "g6.xlarge",
            "AL2023_x86_64_STANDARD",
            Some("AL2023_x86_64_STANDARD"),
        ),
        (
            "m7i.large",
            "WINDOWS_FULL_2022_x86_64",
            Some("WINDOWS_FULL_2022_x86_64"),
        ),
        ("m7i.large", "CUSTOM", Some("CUSTOM")),
    ] {
        let group = changed(
            EKS_BATCH,
            "/nodegroup",
            json!({"instanceTypes": [machine_type], "amiType": ami_type}),
        );
        let (spec, _) = imported("eks", run(&[example(EKS), example(EKS_SYSTEM), group], ""));
        assert_eq!(spec["nodePools"][0]["image"].as_str(), image, "{ami_type}");
    }
}

#[test]
fn an_instance_type_comes_from_the_version_of_the_template_that_the_group_uses() {
    let group = changed(EKS_BATCH, "/nodegroup", json!({"instanceTypes": null}));
    let command = "--launch-template-id lt-0d --versions 4";
    let version = |number: u32, name: &str| json!({"LaunchTemplateId": "lt-0d", "VersionNumber": number, "LaunchTemplateData": {"InstanceType": name, "UserData": "example-secret"}});
    let with = |versions: Value| {
        run(
            &[
                example(EKS),
                group.clone(),
                json!({"LaunchTemplateVersions": versions}),
            ],
            "",
        )
    };
    assert!(
        with(json!([version(5, "c8g.large")]))
            .error()
            .contains(command)
    );
    let (spec, _) = imported(
        "eks",
        with(json!([version(5, "c8g.large"), version(4, "c7g.large")])),
    );
    assert_eq!(spec["nodePools"][0]["machineType"], "c7g.large");

    let (spec, notes) = imported(
        "eks",
        run(&[example(EKS), example(EKS_SYSTEM), group.clone()], ""),
    );
    assert!(
        spec["nodePools"][1].is_null() && notes[0].contains(command),
        "{notes:?}"
    );
}

#[test]
fn a_template_version_that_moves_is_left_unnamed() {
    let group = changed(
        EKS_BATCH,
        "/nodegroup/launchTemplate",
        json!({"version": "$Latest"}),
    );
    let (spec, notes) = imported("eks", run(&[example(EKS), example(EKS_SYSTEM), group], ""));
    assert_eq!(spec["nodePools"][0]["overrides"], Value::Null);
    assert!(notes[0].contains("whose version is no number"), "{notes:?}");
}

#[test]
fn a_group_that_lags_keeps_its_pin_to_itself() {
    let lagging = |file| changed(file, "/nodegroup", json!({"version": "1.34"}));
    let (spec, notes) = imported(
        "eks",
        run(&[example(EKS), lagging(EKS_SYSTEM), lagging(EKS_BATCH)], ""),
    );
    let pins = [0, 1].map(|index| &spec["nodePools"][index]["version"]);
    assert_eq!((pins, notes), ([&json!("1.34"); 2], vec![]));
}
