"""A node pool: what GKE fills in, what it refuses, and what each update does to the nodes."""

import re
from copy import deepcopy
from dataclasses import dataclass, field

from clouds.emulator import Effect, Object, Pool
from clouds.gke import machines, versions
from clouds.gke.messages import Refusal, fill, require

NAME = r"[a-z]([-a-z0-9]{0,38}[a-z0-9])?"
EFFECTS = {"NO_SCHEDULE": "NoSchedule", "PREFER_NO_SCHEDULE": "PreferNoSchedule", "NO_EXECUTE": "NoExecute"}
# As in the samples, but for the scopes: given none, the API adds only those for logs and metrics.
CONFIG: Object = {
    "machineType": "e2-medium",
    "diskSizeGb": 100,
    "imageType": "COS_CONTAINERD",
    "effectiveCgroupMode": "EFFECTIVE_CGROUP_MODE_V2",
    "metadata": {"disable-legacy-endpoints": "true"},
    "oauthScopes": [f"https://www.googleapis.com/auth/{it}" for it in ("logging.write", "monitoring")],
    "serviceAccount": "default",
    "windowsNodeConfig": {},
}
# The fields of an update that wrap their value, and the wrapper's key.
WRAPPED = {"labels": "labels", "resourceLabels": "labels", "taints": "taints", "tags": "tags"}
# Every other change to `config` recreates the nodes.
LIVE = {"labels", "taints", "tags", "resourceManagerTags"}


@dataclass
class NodePool:
    # As the API describes it.
    body: Object
    # The target size of each zone's instance group.
    sizes: dict[str, int]
    own_taints: list[Object] = field(default_factory=list)

    @staticmethod
    def described(body: Object) -> "NodePool":
        config = body["config"]
        fill(config, {"diskType": machines.defaults(config["machineType"])["diskType"]})
        pool = NodePool(body, dict.fromkeys(body["locations"], int(body.get("initialNodeCount", 0))))
        pool.own_taints = [it for it in config.get("taints", []) if it in own_taints(body, True)]
        pool.normalize()
        return pool

    @staticmethod
    def requested(body: Object, cluster: Object, siblings: list["NodePool"]) -> "NodePool":
        require(re.fullmatch(NAME, body["name"]), f'Node_pool.name must be a match of regex "{NAME}".')
        body["version"] = versions.for_nodes(body.get("version"), cluster["currentMasterVersion"])
        ranges, network = cluster["ipAllocationPolicy"], cluster["networkConfig"]
        defaults = {
            "config": CONFIG,
            "locations": cluster["locations"],
            "maxPodsConstraint": cluster["defaultMaxPodsConstraint"],
            "networkConfig": {
                "podIpv4CidrBlock": ranges["clusterIpv4CidrBlock"],
                "podRange": ranges.get("clusterSecondaryRangeName"),
                "subnetwork": network["subnetwork"],
                "enablePrivateNodes": network.get("defaultEnablePrivateNodes", False),
            },
        }
        config = fill(body, defaults)["config"]
        body.setdefault("management", {"autoRepair": True, "autoUpgrade": True})
        is_queued = body.get("queuedProvisioning", {}).get("enabled")
        upgrades = {"strategy": "SHORT_LIVED"} if is_queued else {"maxSurge": 1, "strategy": "SURGE"}
        body.setdefault("upgradeSettings", upgrades)
        config.setdefault("shieldedInstanceConfig", {"enableIntegrityMonitoring": True})
        config |= from_boot_disk(config.get("bootDisk", {}))
        fill(config, machines.defaults(config["machineType"]))
        for accelerator in config.get("accelerators", []):
            fill(accelerator, {"gpuDriverInstallationConfig": {"gpuDriverVersion": "DEFAULT"}})
        if cluster.get("workloadIdentityConfig", {}).get("workloadPool"):
            fill(config, {"workloadMetadataConfig": {"mode": "GKE_METADATA"}})
        # Pools made since 2025 have it, and the provider's diff ignores it.
        model = "spot" if config.get("spot") else "on-demand"
        fill(config, {"resourceLabels": {"goog-gke-node-pool-provisioning-model": model}})

        subnets = [
            network["subnetwork"],
            *(it["subnetwork"] for it in ranges.get("additionalIpRangesConfigs", [])),
        ]
        wanted = body["networkConfig"]["subnetwork"]
        subnet = next((it for it in subnets if f"/{it}".endswith(f"/{wanted}")), None)
        require(subnet, f'Subnetwork "{wanted}" is not one of the cluster\'s.')
        body["networkConfig"]["subnetwork"] = subnet

        pool = NodePool.described(body)
        has_plain_sibling = any(not it.body["config"].get("accelerators") for it in siblings)
        pool.own_taints = own_taints(body, has_plain_sibling)
        pool.normalize()
        pool.check(cluster)
        return pool

    def updated(self, update: Object, cluster: Object) -> tuple["NodePool", Effect]:
        """What an UpdateNodePoolRequest, or one of the narrower requests, would make of this pool."""
        pool = deepcopy(self)
        body, config = pool.body, pool.body["config"]
        for key, value in update.items():
            if key == "nodeVersion":
                body["version"] = versions.for_nodes(value, cluster["currentMasterVersion"])
            elif key == "nodeCount":
                pool.sizes = dict.fromkeys(pool.sizes, int(value))
            elif key == "locations":
                body[key] = value
                pool.sizes = {zone: self.sizes.get(zone, max(self.sizes.values())) for zone in value}
            elif key == "nodeNetworkConfig":
                body["networkConfig"] |= value
            elif key in ("autoscaling", "management", "upgradeSettings", "nodeDrainConfig"):
                body[key] = value
            elif key == "bootDisk":
                config |= from_boot_disk(value)
            elif key == "diskSizeGb":
                config[key] = int(value)
            elif key in WRAPPED:
                config[key] = value.get(WRAPPED[key], {} if WRAPPED[key] == "labels" else [])
            elif key not in ("name", "nodePoolId"):
                config[key] = value
        for key, value in self.body["config"].get("resourceLabels", {}).items():
            if key.startswith("goog-gke-"):
                config["resourceLabels"][key] = value
        pool.normalize()
        pool.check(cluster)
        if body["version"] != self.body["version"]:
            return pool, Effect.UPGRADE
        return pool, Effect.UPDATE if pool.node_template() == self.node_template() else Effect.ROLL

    def node_template(self) -> Object:
        template = {
            key: it for key, it in self.body["config"].items() if it and key not in LIVE | {"bootDisk"}
        }
        return template | {"private": self.body["networkConfig"].get("enablePrivateNodes", False)}

    def normalize(self) -> None:
        config = self.body["config"]
        config["imageType"] = config["imageType"].upper()
        fill(config, {"bootDisk": {}})["bootDisk"] |= {
            "diskType": config["diskType"],
            "sizeGb": str(config["diskSizeGb"]),
        }
        # An enum's zero value is never printed.
        if config.get("windowsNodeConfig") == {"osVersion": "OS_VERSION_UNSPECIFIED"}:
            config["windowsNodeConfig"] = {}
        taints = config.setdefault("taints", [])
        taints += [it for it in self.own_taints if it["key"] not in [taint["key"] for taint in taints]]
        if config.get("sandboxConfig"):
            fill(config, {"labels": {"sandbox.gke.io/runtime": "gvisor"}})
        if self.body.get("autoscaling", {}).get("enabled"):
            fill(self.body["autoscaling"], {"locationPolicy": "ANY" if config.get("spot") else "BALANCED"})

    def check(self, cluster: Object) -> None:
        body, config = self.body, self.body["config"]
        machines.check(config)
        check_resource_labels(config.get("resourceLabels", {}))
        for zone in body["locations"]:
            require(
                region(zone) == region(cluster["location"]) != zone, f'Zone "{zone}" is not in the region.'
            )
        for key in config.get("labels", {}):
            if re.match(r"(?!node-restriction\.)([^/]*\.)?(kubernetes|k8s)\.io/", key):
                raise Refusal(f'Invalid label key "{key}": the namespace is reserved.')
        bounds = body.get("autoscaling", {})
        require(
            not (bounds.get("maxNodeCount") and bounds.get("totalMaxNodeCount")),
            "Limits per zone and total limits are mutually exclusive.",
        )
        low, high = self.bounds() or (0, 1)
        require(max(low, 1) <= high, "The maximum number of nodes must be positive and at least the minimum.")
        upgrade = body["upgradeSettings"]
        require(
            upgrade.get("strategy") != "SURGE" or upgrade.get("maxSurge") or upgrade.get("maxUnavailable"),
            "At least one of max_surge and max_unavailable must be greater than 0.",
        )
        require(
            body["management"].get("autoUpgrade") or not cluster.get("releaseChannel", {}).get("channel"),
            "Auto_upgrade cannot be false when release_channel is set.",
        )
        require(
            config.get("workloadMetadataConfig", {}).get("mode") != "GKE_METADATA"
            or cluster.get("workloadIdentityConfig", {}).get("workloadPool"),
            "Workload Identity must be enabled on the cluster to use GKE_METADATA.",
        )

    def bounds(self) -> tuple[int, int] | None:
        limits, zones = self.body.get("autoscaling", {}), len(self.sizes)
        if not limits.get("enabled"):
            return None
        if limits.get("totalMaxNodeCount"):
            return limits.get("totalMinNodeCount", 0), limits["totalMaxNodeCount"]
        return limits.get("minNodeCount", 0) * zones, limits.get("maxNodeCount", 0) * zones

    def summary(self) -> Pool:
        config = self.body["config"]
        return Pool(
            minor=versions.minor(self.body["version"]),
            nodes=sum(self.sizes.values()),
            bounds=self.bounds(),
            machine_type=config["machineType"],
            labels=dict(config.get("labels", {})),
            taints=[
                f"{it['key']}={it.get('value', '')}:{EFFECTS[it['effect']]}"
                for it in config.get("taints", [])
            ],
            tags={
                key: it for key, it in config.get("resourceLabels", {}).items() if not key.startswith("goog-")
            },
        )


def own_taints(body: Object, has_plain_sibling: bool) -> list[Object]:
    config = body["config"]
    # GKE's guide to GPUs: the taint is added only if the cluster already has a pool without any.
    conditions = {
        ("nvidia.com/gpu", "present"): config.get("accelerators") and has_plain_sibling,
        ("kubernetes.io/arch", "arm64"): machines.family(config["machineType"]) in machines.ARM,
        ("node.kubernetes.io/os", "windows"): config["imageType"].upper().startswith("WINDOWS"),
        ("sandbox.gke.io/runtime", "gvisor"): config.get("sandboxConfig"),
        ("cloud.google.com/gke-queued", "true"): body.get("queuedProvisioning", {}).get("enabled"),
    }
    return [
        {"key": key, "value": value, "effect": "NO_SCHEDULE"} for (key, value), it in conditions.items() if it
    ]


def from_boot_disk(disk: Object) -> Object:
    """`bootDisk` is a newer spelling of two fields."""
    fields = {"diskType": disk.get("diskType"), "diskSizeGb": int(disk.get("sizeGb", 0))}
    return {key: value for key, value in fields.items() if value}


def region(location: str) -> str:
    return re.sub(r"-[a-z]$", "", location)


def check_resource_labels(labels: dict[str, str]) -> None:
    for key, value in labels.items():
        is_valid = re.fullmatch(r"[a-z][-_a-z0-9]{0,62}=[-_a-z0-9]{0,63}", f"{key}={value}")
        require(is_valid, f'Invalid field "resource_labels": "{key}={value}".')
