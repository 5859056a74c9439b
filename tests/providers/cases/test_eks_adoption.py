"""Clusters that were made elsewhere: what a takeover does to them, and what can be done with them afterwards."""

import json

import pytest

from cases.eks_stories import SUBNETS, cluster, effects, group, role, template
from cases.eks_takeover import adopt, differences, observe, take_over
from cases.takeover import imported
from stack import FOLDER, stack
from upjet.crds import REPOSITORY, SHARED

SAMPLES = SHARED / "samples/eks"
ARN = "arn:aws:eks:eu-west-1:111122223333"


def read(files):
    return [json.loads(it.read_text()) for it in files]


def sample(name, cluster_file, group_file):
    """Copies of two samples, as of one cluster with this name: the cases share a cloud."""
    whole, part = read([SAMPLES / f"{cluster_file}.json", SAMPLES / f"{group_file}.json"])
    shown = whole["cluster"]
    shown |= {"name": name, "arn": f"{shown['arn'].split('/')[0]}/{name}"}
    arn = f"{shown['arn'].replace(':cluster/', ':nodegroup/')}/my-eks-nodegroup/1"
    part["nodegroup"] |= {"clusterName": name, "nodegroupArn": arn, "status": "ACTIVE"}
    if shown["version"] != part["nodegroup"]["version"]:
        del part["nodegroup"]["releaseVersion"]
        part["nodegroup"] |= {"version": shown["version"], "amiType": "AL2023_x86_64_STANDARD"}
    return write(name, [whole, part])


def write(name, documents):
    files = [FOLDER / f"{name}-{it}.json" for it in range(len(documents))]
    for path, document in zip(files, documents, strict=True):
        path.write_text(json.dumps(document))
    return files


@pytest.mark.shared
@pytest.mark.parametrize(
    "case",
    [
        ("eksctl", "describe-cluster", "describe-nodegroup"),
        ("spot", "describe-cluster", "nodegroup-spot-taints"),
        ("auto-mode", "describe-cluster-auto-mode", "describe-nodegroup"),
    ],
    ids=lambda it: it[0],
)
def test_a_sample_is_taken_over_as_it_is(case):
    files = sample(*case)
    story = adopt(imported(*files), *read(files))
    story.edit({"adopt": None})
    assert not story.calls()


@pytest.mark.shared
def test_what_the_terraform_plan_would_make_is_taken_over_as_it_is():
    path = SAMPLES / "terraform-plan.json"
    (module,) = json.loads(path.read_text())["planned_values"]["root_module"]["child_modules"]
    whole, part, launch = (it["values"] for it in module["resources"])
    spec, name, (size,) = imported(path), whole["name"], part["scaling_config"]
    shown = {
        "name": name,
        "arn": f"arn:aws:eks:{spec['location']}:123456789012:cluster/{name}",
        "roleArn": whole["role_arn"],
        "resourcesVpcConfig": {"subnetIds": whole["vpc_config"][0]["subnet_ids"]},
    }
    nodes = {
        "nodegroupName": part["node_group_name"],
        "nodeRole": part["node_role_arn"],
        "subnets": part["subnet_ids"],
        "instanceTypes": part["instance_types"],
        "scalingConfig": {f"{it}Size": size[f"{it}_size"] for it in ("min", "desired", "max")},
        "launchTemplate": own_template(launch["name"], {"EbsOptimized": launch["ebs_optimized"]}),
    }
    adopt(spec, {"cluster": shown}, {"nodegroup": nodes})


def test_the_import_example_is_taken_over_as_it_is():
    files = sorted(REPOSITORY.glob("examples/import/eks-*.json"))
    assert adopt(imported(*files), *read(files)).pool("batch").nodes == 12


def legacy(name, web=None, described=None, version="1.34"):
    """A claim that names as little as it can, and the descriptions of its cluster and of its one group."""
    spec = {
        "clusterName": name,
        "location": "eu-west-1",
        "version": version,
        "nodePools": [{"name": "web", "machineType": "m6i.large", "count": 2} | (web or {})],
    }
    shown = {
        "name": name,
        "arn": f"{ARN}:cluster/{name}",
        "version": version,
        "roleArn": role("cluster"),
        "resourcesVpcConfig": {"subnetIds": SUBNETS[:2]},
        "accessConfig": {"authenticationMode": "API"},
    }
    nodes = {
        "nodegroupName": "web",
        "nodegroupArn": f"{ARN}:nodegroup/{name}/web/1",
        "clusterName": name,
        "nodeRole": role("nodes"),
        "subnets": SUBNETS[:2],
        "instanceTypes": ["m6i.large"],
        "scalingConfig": {"minSize": 2, "maxSize": 2, "desiredSize": 2},
    } | (described or {})
    return spec, {"cluster": shown}, {"nodegroup": {key: it for key, it in nodes.items() if it is not None}}


def own_template(name, *versions):
    cloud = stack("eks").cloud
    with cloud.lock:
        id = cloud.neighbours.seed_template("eu-west-1", name, *versions)
    return {"id": id, "name": name, "version": "1"}


def at_version(launch, version):
    return {"overrides": {"launchTemplate": {"id": launch["id"], "version": version}}}


def test_what_else_a_takeover_changes_was_listed():
    """It also shows that the comparison of the other cases can fail."""
    spec, *described = legacy("listed", {"labels": {"tier": "web"}, "upgrade": {"maxUnavailable": 2}})
    story = observe(spec | {"support": "Standard"}, *described)
    assert differences(story) == ["nodePools[web].labels", "nodePools[web].upgrade.maxUnavailable", "support"]
    changed, requests = take_over(story)
    assert changed == {
        "shown/upgradePolicy/supportType": ("EXTENDED", "STANDARD"),
        "groups/web/labels/tier": (None, "web"),
        "groups/web/updateConfig/maxUnavailable": (1, 2),
    }
    assert set(requests) == {"update listed", "update web"}


def test_eksctls_file_is_enough_to_take_over_what_it_made_and_replace_a_group():
    launch = own_template("eksctl-from-config-nodegroup-web", {"EbsOptimized": True})
    marks = {"alpha.eksctl.io/nodegroup-name": "web"}
    made = {"launchTemplate": launch, "labels": marks | {"tier": "front"}, "tags": marks}
    _, *described = legacy("from-config", described=made | {"amiType": "BOTTLEROCKET_x86_64"})
    web = {"name": "web", "instanceType": "m6i.large", "amiFamily": "Bottlerocket", "volumeSize": 100}
    config = {
        "apiVersion": "eksctl.io/v1alpha5",
        "kind": "ClusterConfig",
        "metadata": {"name": "from-config", "region": "eu-west-1", "version": "1.34"},
        "managedNodeGroups": [web | {"labels": {"tier": "front"}}],
    }
    story = adopt(imported(*write("from-config", [config])), *described)
    story.edit(story.pool_patch("web", {"machineType": "m6i.xlarge"}) | {"version": "1.35"})
    successor = group(story)
    assert "web" not in story.pools() and successor["version"] == "1.35"
    assert (successor["launchTemplate"]["id"], successor["nodeRole"]) == (launch["id"], role("nodes"))


def test_a_group_is_adopted_under_another_name():
    story = adopt(*legacy("renamed", {"name": "main", "cloudName": "web"}))
    assert "cloudName" in story.refuse(story.pool_patch("main", {"cloudName": "another"}))
    story.edit_pool("main", {"cloudName": None})
    assert not story.calls() and story.pools().keys() == {"web"}


def running_addons(name):
    association = f"{ARN}:podidentityassociation/{name}/a-1"
    addons = [
        {
            "addonName": "vpc-cni",
            "serviceAccountRoleArn": role("cni"),
            "configurationValues": "env:\n  A: 'b'\n",
        },
        {"addonName": "coredns", "configurationValues": '{ "replicaCount": 3 }', "tags": {"owner": "ops"}},
        {"addonName": "aws-ebs-csi-driver", "podIdentityAssociations": [association]},
        {"addonName": "eks-pod-identity-agent"},
    ]
    identity = {
        "associationArn": association,
        "roleArn": role("ebs"),
        "serviceAccount": "ebs-csi-controller-sa",
    }
    for it in addons:
        it["addonArn"] = f"{ARN}:addon/{name}/{it['addonName']}/1"
    return [
        {"association": identity | {"clusterName": name}},
        *({"addon": it | {"clusterName": name, "addonVersion": "v1.3.0-eksbuild.1"}} for it in addons),
    ]


@pytest.mark.parametrize("claim", ["imported", "bare"])
def test_running_addons_are_taken_over_as_they_are_and_keep_that_through_an_upgrade(claim):
    name, names = f"addons-{claim}", ["vpc-cni", "coredns", "aws-ebs-csi-driver"]
    spec, *described = *legacy(name), *running_addons(name)
    if claim == "imported":
        spec = imported(*write(name, [it for it in described if "association" not in it]))
    else:
        spec["addons"] = [{"name": it} for it in names]
    story = adopt(spec | {"rollout": {"approval": "Manual"}}, *described)

    story.edit({"addons": [it | {"version": "v1.4.0-eksbuild.1"} for it in spec["addons"]]})
    assert effects(story) == [("update", it["name"]) for it in spec["addons"]]
    for was in (it["addon"] for it in running_addons(name)[1:4]):
        now = cluster(story).addons[was["addonName"]]
        was["addonVersion"] = "v1.4.0-eksbuild.1"
        assert now["tags"].items() >= was.pop("tags", {}).items() and now.items() >= was.items()


def test_an_addon_that_would_restart_blocks_and_what_would_be_added_is_listed():
    spec, *described = legacy("additions")
    entry = {"principalArn": role("ops"), "kubernetesGroups": ["ops"], "username": "ops", "tags": {"a": "b"}}
    spec["identity"] = {"admins": [role("ops")]}
    spec["addons"] = [
        {"name": "vpc-cni", "version": "v1.4.0-eksbuild.1"},
        {"name": "coredns", "config": {"replicaCount": 2}},
        {"name": "aws-ebs-csi-driver", "role": role("other")},
        {"name": "kube-proxy"},
        {"name": "metrics-server"},
    ]
    story = observe(spec, *described, *running_addons("additions"), {"accessEntry": entry})
    assert differences(story) == [
        "addons[aws-ebs-csi-driver].role!",
        "addons[coredns].config!",
        "addons[kube-proxy]!",
        "addons[metrics-server]",
        "addons[vpc-cni].version!",
        "identity.admins",
    ]
    story.edit({"addons": [{"name": "coredns"}, {"name": "metrics-server"}]}, wait=False)
    story.until("none blocks", lambda: differences(story) == ["addons[metrics-server]", "identity.admins"])
    changed, requests = take_over(story)
    assert requests == ["create access", "create metrics-server"]
    added = ("addons/metrics-server/", f"policies/{role('ops')}/")
    assert changed and all(it.startswith(added) for it in changed), changed


def resize(story):
    story.edit_pool("web", {"count": 3})
    assert effects(story) == [("update", story.pool_status("web")["cloudName"])]
    assert story.pool("web").nodes == 3


def replace(story, patch):
    """Returns what EKS shows of the successor."""
    old = story.pool_status("web")["cloudName"]
    story.edit_pool("web", patch)
    assert ("delete", old) in effects(story) and len(story.pools()) == 1
    return group(story)


@pytest.mark.parametrize("claim", ["by-id", "by-name", "unnamed"])
def test_a_group_with_its_own_template_is_upgraded_resized_rolled_and_replaced(claim):
    launch = own_template(f"own-{claim}", {"KeyName": "old"}, {"KeyName": "new"})
    key = claim.removeprefix("by-")
    web = {"overrides": {"launchTemplate": {key: launch[key], "version": "1"}}} if key in launch else {}
    story = adopt(*legacy(f"own-{claim}", web, {"launchTemplate": launch}))
    story.edit({"version": "1.35"})
    assert story.pool("web").minor == 35
    resize(story)
    for patch in ({"diskSizeGb": 80}, {"diskType": "gp3"}):
        assert "template" in story.refuse(story.pool_patch("web", patch))
    story.edit_pool("web", {"overrides": {"launchTemplate": {"version": "2"}}})
    assert effects(story) == [("roll", "web")] and template(story) == {"KeyName": "new"}
    new = replace(story, {"machineType": "m7g.large"})
    assert (new["launchTemplate"], new["amiType"]) == (launch | {"version": "2"}, "AL2023_ARM_64_STANDARD")


def test_a_group_with_its_own_image_is_upgraded_by_its_template():
    launch = own_template("image", {"ImageId": "ami-34"}, {"ImageId": "ami-35"})
    described = {"launchTemplate": launch, "amiType": "CUSTOM", "releaseVersion": "ami-34"}
    story = adopt(*legacy("image", {"image": "CUSTOM"} | at_version(launch, "1"), described))
    assert "cannot be upgraded" in story.refuse({"version": "1.35"})
    story.edit({"version": "1.35"} | story.pool_patch("web", at_version(launch, "2")))
    assert effects(story) == [("upgrade", "image"), ("roll", "web")]
    assert (story.pool("web").minor, group(story)["releaseVersion"]) == (35, "ami-35")
    assert "image" not in str(story.status().get("warnings"))
    resize(story)
    assert replace(story, {"machineType": "m6i.xlarge"})["releaseVersion"] == "ami-35"


def test_a_group_with_its_type_in_its_template_is_never_sent_one_until_it_leaves_that():
    launch = own_template("typed", {"InstanceType": "m6i.large"}, {"InstanceType": "m6i.xlarge"})
    story = adopt(
        *legacy("typed", at_version(launch, "1"), {"launchTemplate": launch, "instanceTypes": None})
    )
    story.edit({"version": "1.35"})
    assert story.pool("web").minor == 35
    resize(story)
    larger = {"machineType": "m6i.xlarge"}
    assert "in the same edit" in story.refuse(story.pool_patch("web", larger))
    story.edit_pool("web", larger | at_version(launch, "2"))
    assert effects(story) == [("roll", "web")] and story.pool("web").machine_type == "m6i.xlarge"
    assert "instanceTypes" not in replace(story, {"revision": "2"})

    way_out = {"overrides": {"launchTemplate": {"id": "", "version": None}}}
    assert replace(story, way_out | {"machineType": "c6i.large"})["instanceTypes"] == ["c6i.large"]
    assert template(story)["MetadataOptions"]["HttpTokens"] == "required"
    story.edit_pool("web", {"overrides": None})
    assert not story.calls()


@pytest.mark.parametrize("came_with", ["group", "template"])
def test_a_group_moves_to_another_template_that_holds_its_type(came_with):
    name, is_typed = f"moves-{came_with}", came_with == "template"
    old = own_template(name, {"InstanceType": "m6i.large"} if is_typed else {"KeyName": "old"})
    new = own_template(f"{name}-new", {"InstanceType": "c6i.large"})
    described = {"launchTemplate": old} | ({"instanceTypes": None} if is_typed else {})
    story = adopt(*legacy(name, at_version(old, "1"), described))
    overrides = at_version(new, "1")["overrides"] | {"instanceTypes": []}
    successor = replace(story, {"machineType": "c6i.large", "overrides": overrides})
    assert successor["launchTemplate"] == new and "instanceTypes" not in successor
    assert story.pool("web").machine_type == "c6i.large"
    resize(story)
    assert "instanceTypes" not in replace(story, {"revision": "2"})


def test_a_group_that_lags_keeps_its_pin_until_that_is_lifted():
    launch = own_template("lagging", {"KeyName": "old"}, {"KeyName": "new"})
    web = {"version": "1.33"} | at_version(launch, "1")
    described = {"version": "1.33", "releaseVersion": "1.33.0-20260101", "launchTemplate": launch}
    story = adopt(*legacy("lagging", web, described))
    resize(story)
    for patch in ({"revision": "2"}, at_version(launch, "2")):
        assert "raise it or remove it" in story.refuse(story.pool_patch("web", patch))
    assert story.pool("web").minor == 33
    story.edit_pool("web", {"version": None})
    assert effects(story) == [("upgrade", "web")]
    assert replace(story, {"revision": "2"})["version"] == "1.34"
