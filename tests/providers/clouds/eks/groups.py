"""Managed node groups. Rules are from EKS's API reference, and what is filled in is from the samples."""

import re
import time
import uuid

from moto.ec2.models.instance_types import INSTANCE_TYPES

from clouds.eks.model import Change, Write, check_tags, in_use, minor_of, require
from clouds.eks.neighbours import Neighbours
from clouds.emulator import Effect, Object, Pool

TAINT_EFFECTS = {
    "NO_SCHEDULE": "NoSchedule",
    "PREFER_NO_SCHEDULE": "PreferNoSchedule",
    "NO_EXECUTE": "NoExecute",
}
LAST_MINOR_OF_AL2 = 32


def filled_in(asked: Object, cluster: Object) -> Object:
    name, id = asked["nodegroupName"], uuid.uuid4()
    shown: Object = {
        "nodegroupArn": f"{cluster['arn'].replace(':cluster/', ':nodegroup/')}/{name}/{id}",
        "clusterName": cluster["name"],
        **at_version(cluster["version"], asked),
        "capacityType": "ON_DEMAND",
        "scalingConfig": {"minSize": 1, "maxSize": 2, "desiredSize": 2},
        "amiType": "AL2023_x86_64_STANDARD",
        "labels": {},
        "resources": {"autoScalingGroups": [{"name": f"eks-{name}-{id}"}]},
        "health": {"issues": []},
        "updateConfig": {"maxUnavailable": 1},
        "tags": {},
    } | asked
    if "launchTemplate" not in shown:
        shown.setdefault("instanceTypes", ["t3.medium"])
        shown.setdefault("diskSize", 50 if shown["amiType"].startswith("WINDOWS") else 20)
    return shown | {"createdAt": time.time(), "modifiedAt": time.time(), "status": "CREATING"}


def at_version(version: str, group: Object) -> Object:
    """With the release that EKS picks. Later ones exist too, as if they had come out since."""
    latest = {"BOTTLEROCKET": "1.50.0-0123abcd", "WINDOWS": f"{version}-2026.01.01"}
    image = group.get("amiType", "").split("_")[0]
    return {"version": version, "releaseVersion": latest.get(image, f"{version}.0-20260101")}


def check_release(group: Object) -> None:
    """Only Bottlerocket's serve every minor. The words are those of eksctl-io/eksctl#4423."""
    release, version = group["releaseVersion"], group["version"]
    is_bottlerocket = group["amiType"].startswith("BOTTLEROCKET")
    fits = "-20" not in release if is_bottlerocket else release.startswith((f"{version}.", f"{version}-"))
    require(
        fits or group["amiType"] == "CUSTOM",
        f"Requested release version {release} is not valid for kubernetes version {version}.",
    )


def release_numbers(group: Object) -> list[int]:
    return [int(it) for it in re.split("[.-]", group["releaseVersion"]) if it.isdigit()]


def create(write: Write) -> Object:
    cluster, name = write.cluster, write.call.name
    if name in cluster.groups:
        raise in_use(f"NodeGroup already exists with name {name} and cluster name {write.call.cluster}")
    cluster.require_active()
    shown = filled_in(write.body, cluster.shown)
    if "launchTemplate" in shown:
        shown |= from_template(write)
        if not type_in_template(shown, write.neighbours):
            shown.setdefault("instanceTypes", ["t3.medium"])
    check_version(shown, shown["version"], cluster.shown)
    check_release(shown)
    is_assumable = write.neighbours.lets_in(shown["nodeRole"], "ec2.amazonaws.com")
    require(is_assumable, f"The role {shown['nodeRole']} cannot be assumed by ec2.amazonaws.com")
    require(shown.get("subnets"), "subnets is required")
    check_machines(shown)
    check_settings(shown)
    check_tags(shown["tags"])
    cluster.groups[name] = shown
    return shown


def from_template(write: Write) -> Object:
    """What a group shows because of the launch template that the request names."""
    asked, named = write.body, write.body["launchTemplate"]
    is_named_once = ("id" in named) != ("name" in named)
    require(is_named_once, "Either provide launch template ID or launch template name in the request.")
    template = write.neighbours.template(named.get("id") or named["name"])
    require(template, "Launch template could not be found")
    number = named.get("version", "$Default")
    require(
        not number.isdigit() or int(number) <= len(template.versions), "Launch template has no such version"
    )
    version = template.get_version(number)
    require("diskSize" not in asked, "Disk size must be specified within the launch template.")
    require(
        "remoteAccess" not in asked, "Remote access configuration cannot be specified with a launch template."
    )
    shown: Object = {
        "launchTemplate": {"id": template.id, "name": template.name, "version": str(version.number)}
    }
    if version.instance_type:
        require(
            "instanceTypes" not in asked, "Cannot specify instance types in launch template and API request"
        )
    if version.image_id:
        is_left_open = asked.get("amiType", "CUSTOM") == "CUSTOM" and "version" not in asked
        require(
            is_left_open,
            "You cannot specify an AMI type or a version with an image id in the launch template",
        )
        shown |= {"amiType": "CUSTOM", "releaseVersion": version.image_id}
    return shown


def type_in_template(shown: Object, neighbours: Neighbours) -> str:
    """The group then shows none of its own."""
    named = shown["launchTemplate"]
    return str(neighbours.template(named["id"]).get_version(named["version"]).instance_type)


def check_version(shown: Object, version: str, cluster: Object) -> None:
    require(
        version == cluster["version"],
        f"Nodegroup version {version} must be the cluster's {cluster['version']}",
    )
    is_published = not shown["amiType"].startswith("AL2_") or minor_of(version) <= LAST_MINOR_OF_AL2
    require(
        is_published, f"AMI Type {shown['amiType']} is only supported for kubernetes versions 1.32 or earlier"
    )


def check_machines(shown: Object) -> None:
    image = shown["amiType"]
    architecture = "arm64" if "ARM_64" in image else "x86_64"
    # Moto's catalogue lacks the newest types.
    for type in INSTANCE_TYPES.keys() & shown.get("instanceTypes", []):
        fits = (
            image == "CUSTOM"
            or architecture in INSTANCE_TYPES[type]["ProcessorInfo"]["SupportedArchitectures"]
        )
        require(fits, f"[{type}] is not a valid instance type for requested amiType {image}")


def check_settings(shown: Object) -> None:
    least, desired, most = (
        shown["scalingConfig"].get(key, 0) for key in ("minSize", "desiredSize", "maxSize")
    )
    require(most >= 1, "Maximum capacity must be at least 1")
    require(least <= desired, f"Minimum capacity {least} can't be greater than desired size {desired}")
    require(desired <= most, f"desired capacity {desired} can't be greater than max size {most}")
    for key, value in shown["labels"].items():
        require(1 <= len(key) <= 63 and 1 <= len(value) <= 63, f"Label {key} must have 1 to 63 characters")
        is_reserved = key.startswith(("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/"))
        require(not is_reserved, "Label cannot start with reserved prefixes")
    taints = shown.get("taints", [])
    require(len(taints) <= 50 and all(len(it["key"]) <= 63 for it in taints), "The taints are not valid")
    limits = [shown["updateConfig"].get(key) for key in ("maxUnavailable", "maxUnavailablePercentage")]
    require(limits.count(None) == 1, "Specify either maxUnavailable or maxUnavailablePercentage")


def idle(write: Write) -> Object:
    shown = write.cluster.groups[write.call.name]
    # The words are those of aws/karpenter-provider-aws#133.
    if shown["status"] not in ("ACTIVE", "DEGRADED"):
        is_busy = not shown["status"].endswith("FAILED")
        raise in_use("Nodegroup cannot be updated as it is currently not in Active State", is_busy)
    return shown


def upgrade(write: Write) -> Change:
    version: str = write.body.get("version") or write.cluster.shown["version"]
    running = write.cluster.groups[write.call.name]
    templates = [it.get("launchTemplate", {}).get("version") for it in (write.body, running)]
    if version == running["version"] or "version" not in write.body and templates[0] != templates[1]:
        write.call.effect = Effect.ROLL
    shown = idle(write)
    changed = at_version(version, shown)
    check_version(shown, version, write.cluster.shown)
    if "releaseVersion" in write.body:
        changed["releaseVersion"] = write.body["releaseVersion"]
        check_release(shown | changed)
        is_later = release_numbers(changed) >= release_numbers(shown)
        require(is_later, "You cannot roll back a node group to an earlier AMI version.")
    if "launchTemplate" in write.body:
        changed |= from_template(write)
        is_same = changed["launchTemplate"]["id"] == shown.get("launchTemplate", {}).get("id")
        require(is_same, "The launch template must be the one that the node group was created with")
    return Change("VersionUpdate", lambda: shown.update(changed))


def configure(write: Write) -> Change:
    shown, asked = idle(write), write.body
    changed: Object = {
        key: asked[key] for key in ("scalingConfig", "updateConfig", "nodeRepairConfig") if key in asked
    }
    if labels := asked.get("labels"):
        kept = {key: it for key, it in shown["labels"].items() if key not in labels.get("removeLabels", [])}
        changed["labels"] = kept | labels.get("addOrUpdateLabels", {})
    if taints := asked.get("taints"):
        added = taints.get("addOrUpdateTaints", [])
        gone = [(it["key"], it["effect"]) for it in added + taints.get("removeTaints", [])]
        changed["taints"] = [
            it for it in shown.get("taints", []) if (it["key"], it["effect"]) not in gone
        ] + added
    require(changed, "No changes needed for the nodegroup config provided")
    check_settings(shown | changed)
    return Change("ConfigUpdate", lambda: shown.update(changed))


def check_deletion(write: Write) -> None:
    if write.cluster.groups[write.call.name]["status"] == "UPDATING":
        idle(write)


def as_pool(shown: Object, neighbours: Neighbours) -> Pool:
    size = shown["scalingConfig"]
    return Pool(
        minor=minor_of(shown["version"]),
        nodes=size["desiredSize"],
        bounds=(size["minSize"], size["maxSize"]) if size["minSize"] < size["maxSize"] else None,
        machine_type=shown.get("instanceTypes", [""])[0] or type_in_template(shown, neighbours),
        labels=dict(shown["labels"]),
        taints=[
            f"{it['key']}={it.get('value', '')}:{TAINT_EFFECTS[it['effect']]}"
            for it in shown.get("taints", [])
        ],
        tags=dict(shown["tags"]),
    )
