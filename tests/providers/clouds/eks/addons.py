"""Add-ons. Rules are from EKS's API reference and user guide."""

import re
import time
import uuid

from clouds.eks.model import Change, Cluster, Write, in_use, minor_of, require
from clouds.emulator import Object

# These are Deployments, so they are DEGRADED until a node runs them.
NEEDS_NODES = {"coredns", "aws-ebs-csi-driver", "metrics-server"}


def create(write: Write) -> Object:
    cluster, name = write.cluster, write.call.name
    if name in cluster.addons:
        raise in_use("Addon already exists.")
    if cluster.shown["status"] != "UPDATING":
        cluster.require_active()
    asked = {"addonName": name, "tags": write.body.get("tags", {})} | settings(write)
    cluster.addons[name] = filled_in(asked, cluster.shown)
    return cluster.addons[name]


def filled_in(asked: Object, cluster: Object) -> Object:
    name = asked["addonName"]
    default = cluster["version"] if name == "kube-proxy" else "1.3"
    shown: Object = {
        "addonArn": f"{cluster['arn'].replace(':cluster/', ':addon/')}/{name}/{uuid.uuid4()}",
        "clusterName": cluster["name"],
        "addonVersion": f"v{default}.0-eksbuild.1",
        "health": {"issues": []},
        "tags": {},
    }
    return shown | asked | {"createdAt": time.time(), "modifiedAt": time.time(), "status": "CREATING"}


def settings(write: Write) -> Object:
    asked, cluster = write.body, write.cluster
    if version := asked.get("addonVersion"):
        is_offered = re.fullmatch(r"v\d+\.\d+\.\d+-eksbuild\.\d+", version) is not None
        if is_offered and write.call.name == "kube-proxy":
            is_offered = 0 <= minor_of(cluster.shown["version"]) - minor_of(version) <= 3
        require(is_offered, "Addon version specified is not supported")
    shown: Object = {
        key: asked[key]
        for key in ("addonVersion", "configurationValues", "serviceAccountRoleArn")
        if key in asked
    }
    if "podIdentityAssociations" in asked:
        associations = {f"a-{uuid.uuid4().hex[:17]}": it for it in asked["podIdentityAssociations"]}
        cluster.associations |= associations
        prefix = cluster.shown["arn"].replace(":cluster/", ":podidentityassociation/")
        shown["podIdentityAssociations"] = [f"{prefix}/{id}" for id in associations]
    return shown


def configure(write: Write) -> Change:
    shown = write.cluster.addons[write.call.name]
    if shown["status"] in ("CREATING", "UPDATING", "DELETING"):
        raise in_use(
            f"Addon {write.call.name} cannot be updated as it is currently in {shown['status']} state", True
        )
    changed = settings(write)
    return Change("AddonUpdate", lambda: shown.update(changed, modifiedAt=time.time()))


def described(cluster: Cluster, shown: Object) -> Object:
    has_nodes = any(
        it["status"] != "CREATING" and it["scalingConfig"]["desiredSize"] for it in cluster.groups.values()
    )
    is_degraded = shown["status"] == "ACTIVE" and shown["addonName"] in NEEDS_NODES and not has_nodes
    return shown | {"status": "DEGRADED"} if is_degraded else shown
