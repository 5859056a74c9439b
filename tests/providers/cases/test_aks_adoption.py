"""Each description of an AKS cluster is imported and taken over, and its pools then live on."""

import json
import re

import pytest
from aks_stories import LARGE, effects, pool_value, prepared, stored
from takeover import (
    POOL_LABEL,
    bare,
    cloud_names,
    imported_text,
    leaves,
    observe,
    replace,
    resize,
    take_over,
    upgrade,
)

from clouds.aks.pools import SPOT_KEY, SPOT_TAINT
from stack import stack
from story import merge
from upjet.crds import REPOSITORY, SHARED

EXAMPLE = REPOSITORY / "examples/import/az-aks-show.json"
PUBLISHED = ["2020-09-two-system-pools", "2023-04-three-pools", "2025-08-alias-creating"]
SAMPLES = ["example", *(pytest.param(it, marks=pytest.mark.shared) for it in PUBLISHED)]
# The acronyms that `az` recases.
ACRONYMS = re.compile(
    r"(?<=osDiskSize)Gb|(?<=os)Sku|(?<=enable)(Fips|Rbac)|(?<=vnetSubnet)Id|(?<=dnsService)Ip"
)
# azurerm sends the whole of a default pool with its label. These say what their absence said.
SPELLED_OUT = {
    "enableAutoScaling": False,
    "enableEncryptionAtHost": False,
    "enableFIPS": False,
    "enableNodePublicIP": False,
    "enableUltraSSD": False,
    "scaleDownMode": "Delete",
    "upgradeSettings.drainTimeoutInMinutes": 0,
    "upgradeSettings.nodeSoakDurationInMinutes": 0,
}


def as_arm(text):
    """From what `az aks show` prints to what ARM answered."""
    shown = json.loads(
        ACRONYMS.sub(lambda it: it[0].upper(), text),
        object_hook=lambda it: {key: value for key, value in it.items() if value is not None},
    )
    del shown["resourceGroup"]
    outer = {key: shown.pop(key) for key in ["id", "identity", "location", "name", "sku", "tags", "type"]}
    return outer | {"properties": shown}


def facing(sample, name):
    """Puts the sample in the cloud, which the cases share, under a name of its own."""
    is_example = sample == "example"
    path = EXAMPLE if is_example else SHARED / f"samples/aks/{sample}.json"
    text = path.read_text()
    text = text.replace(json.loads(text)["name"], name)
    stack("aks").cloud.seed(as_arm(text) if is_example else json.loads(text))
    return prepared(imported_text(f"aks-{name}.json", text))


def facing_described(described):
    stack("aks").cloud.seed(described)
    return prepared(imported_text(f"aks-{described['name']}.json", json.dumps(described)))


def whole(story):
    with story.cloud.lock:
        cluster = stored(story)
        return json.loads(json.dumps({"cluster": cluster.body | cluster.maintenance} | cluster.pools))


def beyond_labels(story):
    """Takes over. Returns what else changed in the cloud, and the subjects of any other request."""
    before, default = leaves(whole(story)), stored(story).default_pool
    changes = take_over(story, whole)
    asked = [call.name for call in story.calls() if not call.is_busy]
    for pool, name in cloud_names(story).items():
        assert changes.pop(f"{pool}.nodeLabels.{POOL_LABEL}") == name
        asked.remove(pool)
    for path, value in SPELLED_OUT.items():
        if (default, *path.split(".")) not in before and changes.get(f"{default}.{path}") == value:
            del changes[f"{default}.{path}"]
    return changes, asked


@pytest.mark.parametrize("is_bare", [False, True], ids=["imported", "bare"])
@pytest.mark.parametrize("sample", SAMPLES)
def test_a_takeover_sends_only_the_pool_label(sample, is_bare):
    story = bare(facing(sample, f"bare-{sample}")) if is_bare else facing(sample, f"taken-{sample}")
    assert observe(story) == {}
    assert beyond_labels(story) == ({}, [])
    story.edit({"adopt": None})
    assert not story.calls()


@pytest.mark.parametrize(
    "tuning",
    [
        {"kubeletConfig": {"cpuManagerPolicy": "static"}},
        {"linuxOSConfig": {"sysctls": {"vmMaxMapCount": 262144}}},
    ],
    ids=["kubelet", "sysctls"],
)
def test_a_tuned_default_pool_is_sent_nothing(tuning):
    described = as_arm(EXAMPLE.read_text().replace("shop", f"tuned-{min(tuning).lower()}"))
    described["properties"]["agentPoolProfiles"][0] |= tuning
    story = facing_described(described)
    assert observe(story) == {}
    assert take_over(story, whole) == {f"batch.nodeLabels.{POOL_LABEL}": "batch"}
    assert [call.name for call in story.calls()] == ["batch"]
    story.edit_pool("system", {"machineType": LARGE})
    story.edit_pool("system", {"labels": {"a": "b"}})
    assert story.pool("system").labels == {POOL_LABEL: "system", "a": "b"}


def test_the_check_sees_what_was_not_listed():
    story = facing("example", "unlisted")
    observe(story)
    story.spec["tier"] = "Free"
    changes, asked = beyond_labels(story)
    assert (changes["cluster.sku.tier"], asked) == ("Free", ["unlisted"])


@pytest.mark.parametrize("sample", SAMPLES)
def test_its_pools_are_upgraded_resized_and_replaced(sample):
    story = facing(sample, f"future-{sample}")
    story.edit({"adopt": "Manage"})
    tags = stored(story).body.get("tags", {})
    story.edit({"tags": {"owner": "shop"}})
    assert stored(story).body["tags"] == tags | {"owner": "shop"}
    upgrade(story)
    resize(story, 1)
    others = cloud_names(story)
    default = others.pop(stored(story).default_pool)
    assert replace(story, whole, others.values()) <= {"nodeImageVersion", "orchestratorVersion"}
    story.edit_pool(default, {"machineType": LARGE})
    assert story.pool(default).machine_type == LARGE


def with_pool(name, settings):
    """The example's default pool, beside `web`, which is a User pool like it but for these."""
    described = as_arm(EXAMPLE.read_text().replace("shop", name))
    described["properties"]["windowsProfile"] = {"adminUsername": "azureuser"}
    pools = described["properties"]["agentPoolProfiles"]
    pools[1] = merge(pools[0], {"name": "web", "mode": "User", "nodeTaints": None} | settings)
    return facing_described(described)


SPOT = {
    "scaleSetPriority": "Spot",
    "scaleSetEvictionPolicy": "Delete",
    "nodeLabels": {SPOT_KEY: "spot"},
    "nodeTaints": [SPOT_TAINT],
    "upgradeSettings": None,
}
EPHEMERAL = {"vmSize": "Standard_D4ds_v5", "osDiskType": "Ephemeral", "osDiskSizeGB": 150}
GPU = {
    "vmSize": "Standard_NC24ads_A100_v4",
    "gpuProfile": {"driver": "Install"},
    "gpuInstanceProfile": "MIG1g",
}
# What the pool comes with, an edit, and what the cloud must then have.
EDITS = {
    "system": (
        {"upgradeSettings": {"maxSurge": "0", "maxUnavailable": "2"}, "nodeTaints": ["own=1:NoSchedule"]},
        {"mode": "System"},
        {"mode": "System", "upgradeSettings.maxSurge": "10%", "nodeTaints": None},
    ),
    "spot": (
        {"scaleDownMode": "Deallocate"},
        {"spot": True},
        {"scaleSetPriority": "Spot", "scaleDownMode": "Delete"},
    ),
    "still-spot": (SPOT, {"revision": "2"}, {"scaleSetPriority": "Spot"}),
    "regular": (SPOT, {"spot": False}, {"nodeTaints": None, "upgradeSettings.maxSurge": "10%"}),
    "no-local-disk": (EPHEMERAL, {"machineType": "Standard_D4s_v5"}, {"osDiskType": "Managed"}),
    "no-gpu": (GPU, {"machineType": LARGE}, {"gpuProfile": None, "gpuInstanceProfile": None}),
    "windows": (
        {"linuxOSConfig": {"sysctls": {"vmMaxMapCount": 262144}}},
        {"os": "Windows"},
        {"osSKU": "Windows2022", "linuxOSConfig": None},
    ),
    "linux": (
        {"osType": "Windows", "osSKU": "Windows2022"},
        {"os": None},
        {"osType": "Linux", "osSKU": "Ubuntu"},
    ),
    "tuned": (
        {
            "kubeletConfig": {"containerLogMaxFiles": 4},
            "linuxOSConfig": {"sysctls": {"vmMaxMapCount": 262144}, "transparentHugePageEnabled": "never"},
        },
        {"revision": "2"},
        {
            "kubeletConfig.containerLogMaxFiles": 4,
            "kubeletConfig.cpuCfsQuota": True,
            "linuxOSConfig.sysctls.vmMaxMapCount": 262144,
            "linuxOSConfig.transparentHugePageEnabled": "never",
        },
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_what_a_pool_came_with_gives_way_to_an_edit(name):
    settings, edit, expected = EDITS[name]
    story = bare(with_pool(f"edit-{name}", settings))
    story.edit({"adopt": "Manage"})
    story.edit_pool("web", edit)
    assert {path: pool_value(story, "web", path) for path in expected} == expected
    story.edit_pool("web", {"labels": {"still": "so"}})
    assert effects(story) == {"update"}


def test_the_successor_of_a_pool_that_lags_keeps_its_minor():
    story = with_pool("lagging", {"orchestratorVersion": "1.34.6", "currentOrchestratorVersion": "1.34.6"})
    story.edit({"adopt": "Manage"})
    replace(story, whole, ["web"])
    assert (story.pool("web").minor, story.cloud.minor(story.cluster)) == (34, 35)
