"""What AKS makes of a request for an agent pool. Every Object is ARM's `properties`."""

import re

from clouds.aks import versions
from clouds.aks.arm import at, changed, merged, require, require_unchanged
from clouds.emulator import Effect, Object, Pool

SPOT_KEY = "kubernetes.azure.com/scalesetpriority"
SPOT_TAINT = f"{SPOT_KEY}=spot:NoSchedule"
IMMUTABLE = [
    "availabilityZones",
    "enableEncryptionAtHost",
    "enableNodePublicIP",
    "gpuProfile",
    "kubeletConfig",
    "linuxOSConfig",
    "maxPods",
    "osDiskSizeGB",
    "osDiskType",
    "osType",
    "podSubnetID",
    "scaleSetPriority",
    "vmSize",
    "vnetSubnetID",
]


def created(name: str, asked: Object, cluster: Object, siblings: list[Object]) -> Object:
    pool = completed(merged(defaults(asked, cluster, siblings), asked))
    control_plane = cluster["currentKubernetesVersion"]
    pool["currentOrchestratorVersion"] = versions.spell(
        versions.resolve(pool["orchestratorVersion"], control_plane)
    )
    is_windows = pool["osType"] == "Windows"
    require(
        re.fullmatch("[a-z][a-z0-9]*", name) and len(name) <= (6 if is_windows else 12),
        "InvalidParameter",
        f"Agent pool name {name} is invalid.",
    )
    require(
        not is_windows or "windowsProfile" in cluster,
        "WindowsProfileMissing",
        "Windows profile definition is missing for the cluster.",
    )
    networks = {it.get("vnetSubnetID", "").lower().partition("/subnets/")[0] for it in [pool, *siblings]}
    require(len(networks) == 1, "InvalidParameter", "All agent pools must be in the same virtual network.")
    check(pool, cluster)
    return pool


def updated(old: Object, asked: Object, cluster: Object) -> tuple[Object, Effect]:
    pool = completed(merged(old, asked))
    # azurerm keeps them in a set, and sends them in its own order with every update of a default pool.
    if set(zones := old.get("availabilityZones", [])) == set(pool.get("availabilityZones", [None])):
        pool["availabilityZones"] = zones
    require_unchanged(old, pool, IMMUTABLE)
    version = versions.resolve(pool["orchestratorVersion"], running(old), cluster["currentKubernetesVersion"])
    pool["currentOrchestratorVersion"] = versions.spell(version)
    before = versions.parse(running(old))
    require(version >= before, "OperationNotAllowed", "Downgrading an agent pool is not allowed.")
    check(pool, cluster)
    if version != before:
        return pool, Effect.UPGRADE
    return pool, Effect.ROLL if changed(old, pool, ["osSKU", "enableFIPS"]) else Effect.UPDATE


def defaults(asked: Object, cluster: Object, siblings: list[Object]) -> Object:
    """As in the samples, and in Microsoft's table of pods per node."""
    network = cluster["networkProfile"]
    pods = 250 if network.get("networkPluginMode") else 30 if network["networkPlugin"] == "azure" else 110
    has_gpu = re.match("standard_n[cdgv]", asked.get("vmSize", "").lower())
    # Only a new pool gets this: those in the older samples have none.
    surge = {"upgradeSettings": {"maxSurge": "10%", "maxUnavailable": "0"}}
    return {
        **({} if asked.get("scaleSetPriority") == "Spot" else surge),
        "vmSize": "Standard_D4ds_v5",
        "osDiskSizeGB": 128,
        "osDiskType": "Managed",
        "kubeletDiskType": "OS",
        "maxPods": pods,
        "osSKU": "Windows2022" if asked.get("osType") == "Windows" else "Ubuntu",
        "nodeImageVersion": "AKSUbuntu-2204gen2containerd-202511.20.0",
        "orchestratorVersion": cluster["kubernetesVersion"],
        "powerState": {"code": "Running"},
        **({"gpuProfile": {"driver": "Install"}} if has_gpu else {}),
        **{key: it[key] for it in siblings[:1] for key in ["vnetSubnetID"] if key in it},
    }


def completed(pool: Object) -> Object:
    if not pool.get("enableAutoScaling"):
        pool = {key: it for key, it in pool.items() if key not in ("minCount", "maxCount")}
    if pool.get("scaleSetPriority") != "Spot":
        return pool
    taints = pool.get("nodeTaints", [])
    return pool | {
        "scaleSetEvictionPolicy": pool.get("scaleSetEvictionPolicy", "Delete"),
        "nodeLabels": pool.get("nodeLabels", {}) | {SPOT_KEY: "spot"},
        "nodeTaints": taints if SPOT_TAINT in taints else [*taints, SPOT_TAINT],
    }


def check(pool: Object, cluster: Object) -> None:
    versions.require_skew(versions.parse(running(pool)), versions.parse(cluster["currentKubernetesVersion"]))
    reserved = [key for key in pool.get("nodeLabels", {}) if key.startswith("kubernetes.azure.com/")]
    require(set(reserved) <= {SPOT_KEY}, "InvalidParameter", f"Node labels {reserved} use a reserved prefix.")
    surges, drains = (
        at(pool, f"upgradeSettings.{key}") not in (None, "0", "0%") for key in ["maxSurge", "maxUnavailable"]
    )
    is_spot = pool.get("scaleSetPriority") == "Spot"
    require(
        surges + drains <= (0 if is_spot else 1),
        "InvalidParameter",
        "Only one of maxSurge and maxUnavailable may be above 0, and neither on a Spot pool.",
    )
    if pool["mode"] != "System":
        return
    require(
        pool["osType"] == "Linux" and not is_spot and not drains and pool.get("minCount", pool["count"]),
        "InvalidParameter",
        "A system pool must have a node, run Linux at regular priority, and have no maxUnavailable.",
    )
    require(
        all(re.match("CriticalAddonsOnly=|.*:PreferNoSchedule", it) for it in pool.get("nodeTaints", [])),
        "SystemPoolHasRestrictedTaint",
        "Placing custom taints on system pool is not supported(except 'CriticalAddonsOnly' taint or "
        "taint effect is 'PreferNoSchedule').",
    )


def running(pool: Object) -> str:
    """Old API versions have only the one field."""
    return str(pool.get("currentOrchestratorVersion") or pool["orchestratorVersion"])


def summary(pool: Object) -> Pool:
    return Pool(
        minor=versions.parse(running(pool))[0],
        nodes=pool["count"],
        bounds=(pool["minCount"], pool["maxCount"]) if pool.get("enableAutoScaling") else None,
        machine_type=pool["vmSize"],
        labels=pool.get("nodeLabels", {}),
        taints=pool.get("nodeTaints", []),
        tags=pool.get("tags", {}),
    )
