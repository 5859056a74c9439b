"""Each description of a GKE cluster is imported and taken over, and its pools then live on."""

import json
import re
from copy import deepcopy

import pytest
import yaml
from gke_stories import effects, pool_has
from takeover import (
    POOL_LABEL,
    bare,
    cloud_names,
    imported_text,
    observe,
    replace,
    resize,
    take_over,
    upgrade,
)

from clouds.emulator import Effect
from stack import stack
from story import Story, merge
from upjet.crds import REPOSITORY, SHARED

# The file, and the cluster's place in it.
DESCRIBED = {
    "many-pools": ("describe-many-pools.json", 0),
    "windows": ("describe-windows.json", 0),
    "zonal-private": ("describe-zonal-private.json", 0),
    "zonal": ("list-two-clusters.json", 0),
    "regional": ("list-two-clusters.json", 1),
}
SAMPLES = ["example", *(pytest.param(it, marks=pytest.mark.shared) for it in [*DESCRIBED, "terraform-plan"])]

# What GKE says of a pool, and nobody sets.
FACTS = re.compile(
    r"name|etag|selfLink|instanceGroupUrls|initialNodeCount|sizes|podIpv4CidrSize"
    r"|.*\.(podIpv4RangeUtilization|nodeMetadata)|config\.accelerators"
)


def example(name):
    return yaml.safe_load(
        (REPOSITORY / "examples/import/gcloud-describe.yaml").read_text().replace("shop", name)
    )


def published(sample, name):
    file, index = DESCRIBED[sample]
    text = (SHARED / "samples/gke" / file).read_text()
    placeholders = {
        "PROJECT_ID": "sample-project",
        "KUBERNETES_ENDPOINT": "192.0.2.20",
        "RANDOM_STRING": "x7",
    }
    names = dict.fromkeys(["CLUSTER_NAME", "gcp-cluster", "node-pool-cluster-RANDOM_STRING"], name)
    for placeholder, value in (names | placeholders).items():
        text = text.replace(placeholder, value)
    # One sample was edited to quote numbers that the API does not.
    document = json.loads(re.sub(r'("hugepageSize\w+": *)"(\d+)"', r"\1\2", text))
    return document.get("clusters", [document])[index]


def applied(name):
    """Has the real provider create what the plan describes, and returns the plan."""
    text = (SHARED / "samples/gke/terraform-plan.json").read_text().replace("my-gke-cluster", name)
    plugin = stack("gke").plugin
    for it in json.loads(text)["planned_values"]["root_module"]["resources"]:
        if it["type"].startswith("google_container_"):
            # The plan is from an older provider, with arguments that are gone.
            values = {key: value for key, value in it["values"].items() if value not in (None, [])}
            plugin.apply(it["type"], plugin.plan(it["type"], None, values), 600)
    return text


def facing(sample, name):
    """Puts the sample in the cloud, which the cases share, under a name of its own."""
    if sample == "terraform-plan":
        return Story("gke", imported_text(f"gke-{name}.json", applied(name)))
    return facing_described(example(name) if sample == "example" else published(sample, name))


def facing_described(description):
    stack("gke").cloud.seed(description)
    return Story("gke", imported_text(f"gke-{description['name']}.json", json.dumps(description)))


def whole(story):
    with story.cloud.lock:
        cluster = story.cloud.clusters[story.cluster]
        pools = {name: it.body | {"sizes": it.sizes} for name, it in cluster.pools.items()}
        return json.loads(json.dumps({"cluster": cluster.body} | pools))


def beyond_labels(story, differences):
    """Takes over. Returns what else changed in the cloud and what else was asked, unless it was listed."""
    changes = take_over(story, whole)
    asked = [
        f"{call.name if call.role == 'pool' else 'cluster'}.{field}."
        for call in story.calls()
        if not call.is_busy
        for field in json.loads(call.detail).keys() - {"name"}
    ]
    listed = re.findall(r"^spec\.overrides\.(\w+)", "\n".join(differences), re.MULTILINE)
    listed = [f"cluster.{block}." for block in listed]
    for pool, name in cloud_names(story).items():
        assert changes.pop(f"{pool}.config.labels.{POOL_LABEL}") == name
        asked.remove(f"{pool}.labels.")
        blocks = re.findall(rf"\[{name}\]\.overrides\.(\w+)", " ".join(differences))
        listed += [f"{pool}.{block}." for block in blocks]
    unlisted = {path: it for path, it in changes.items() if not path.startswith(tuple(listed))}
    return unlisted, sorted(set(asked) - set(listed))


def adopted(sample, name):
    story = facing(sample, name)
    observe(story)
    story.edit({"adopt": "Manage"})
    return story


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_takeover_sends_only_the_pool_label(sample):
    story = facing(sample, sample)
    assert not observe(story)
    assert beyond_labels(story, {}) == ({}, [])
    story.edit({"adopt": None})
    assert not story.calls()


@pytest.mark.parametrize("sample", SAMPLES)
def test_so_does_a_claim_that_names_no_setting(sample):
    story = bare(facing(sample, f"bare-{sample}"))
    changes, asked = beyond_labels(story, observe(story))
    assert changes == {}
    # The provider reads only the taints that it was given, so it is sent the others as they are.
    assert [it for it in asked if not it.endswith(".taints.")] == []


def test_a_difference_is_listed_before_it_is_sent():
    story = facing("example", "listed")
    story.spec |= story.pool_patch("default-pool", {"overrides": {"management": {"autoRepair": False}}})
    differences = observe(story)
    assert list(differences) == ["spec.nodePools[default-pool].overrides.management.autoRepair"]
    assert beyond_labels(story, differences) == ({}, [])
    assert any("management" in it.detail.lower() for it in story.calls())


def test_the_check_sees_what_was_not_listed():
    story = facing("example", "unlisted")
    differences = observe(story)
    story.spec |= story.pool_patch("default-pool", {"upgrade": {"maxSurge": 2}})
    assert beyond_labels(story, differences) == (
        {"default-pool.upgradeSettings.maxSurge": 2},
        ["default-pool.upgradeSettings."],
    )


@pytest.mark.parametrize("sample", SAMPLES)
def test_its_pools_are_upgraded_resized_and_replaced(sample):
    story = adopted(sample, f"future-{sample}")
    upgrade(story)
    # A whole node in each zone, of one, two or three.
    resize(story, 6)
    lost = replace(story, whole, cloud_names(story).values())
    assert {path for path in lost if not FACTS.match(path)} == set()


@pytest.mark.shared
def test_an_adopted_pool_under_another_name_is_edited_and_replaced():
    story = facing("regional", "renamed")
    story.spec |= story.pool_patch("default-pool", {"name": "main", "cloudName": "default-pool"})
    observe(story)
    story.edit({"adopt": "Manage"})
    story.refuse(story.pool_patch("main", {"cloudName": "other"}))
    story.edit_pool("main", {"cloudName": None, "diskSizeGb": 200})
    assert effects(story) == [Effect.ROLL]
    story.edit_pool("main", {"maxPods": 64})
    assert "default-pool" not in story.pools() and story.pool("main").nodes == 3


def with_pool(name, settings):
    """The example's first pool, beside `web`, which is like it but for these."""
    description = example(name)
    del description["maintenancePolicy"]
    first = description["nodePools"][0]
    description["nodePools"] = [first, merge(deepcopy(first), settings | {"name": "web"})]
    return facing_described(description)


L4 = [{"acceleratorType": "nvidia-l4", "acceleratorCount": "1"}]
BLUE_GREEN = {
    "strategy": "BLUE_GREEN",
    "maxSurge": None,
    "blueGreenSettings": {"standardRolloutPolicy": {"batchNodeCount": 1}},
}
WINDOWS = {"imageType": "WINDOWS_LTSC_CONTAINERD", "windowsNodeConfig": {"osVersion": "OS_VERSION_LTSC2022"}}
RESERVED = {
    "consumeReservationType": "SPECIFIC_RESERVATION",
    "key": "compute.googleapis.com/reservation-name",
    "values": ["ours"],
}


def machine(name, **config):
    return {"config": {"machineType": name} | config}


def ssds(count):
    return {"ephemeralStorageLocalSsdConfig": {"localSsdCount": count}}


# What the pool comes with, an edit, and what the cloud must then have.
EDITS = {
    "n4": ({}, {"machineType": "n4-standard-4"}, {"config.diskType": "hyperdisk-balanced"}),
    "from-n4": (
        machine("n4-standard-4", bootDisk={"provisionedIops": "3000"}),
        {"machineType": "n2-standard-4"},
        {"config.diskType": "pd-balanced", "config.bootDisk.provisionedIops": None},
    ),
    "spot": (
        {"config": {"preemptible": True}},
        {"spot": True},
        {"config.spot": True, "config.preemptible": None},
    ),
    "no-gpu": (
        machine("g2-standard-8", accelerators=L4),
        {"machineType": "n2-standard-4"},
        {"config.accelerators": None},
    ),
    "other-gpus": (
        machine("g2-standard-8", accelerators=L4),
        {"machineType": "a2-highgpu-2g"},
        {"config.accelerators.acceleratorType": ["nvidia-tesla-a100"]},
    ),
    "own-ssds": (
        machine("c3-standard-4-lssd", **ssds(1)),
        {"machineType": "c3-standard-8-lssd"},
        {"config.ephemeralStorageLocalSsdConfig.localSsdCount": 2},
    ),
    "kept-ssds": (
        machine("n2-standard-4", minCpuPlatform="Intel Ice Lake", **ssds(2)),
        {"machineType": "n2d-standard-4"},
        {"config.ephemeralStorageLocalSsdConfig.localSsdCount": 2, "config.minCpuPlatform": None},
    ),
    "reserved": (
        {"config": {"reservationAffinity": RESERVED}},
        {"spot": True},
        {"config.reservationAffinity": None},
    ),
    "windows": (
        {"config": {"linuxNodeConfig": {"sysctls": {"net.core.somaxconn": "4096"}}}},
        {"os": "Windows"},
        {"config.imageType": "WINDOWS_LTSC_CONTAINERD", "config.linuxNodeConfig": None},
    ),
    "linux": (
        {"config": WINDOWS},
        {"os": None},
        {"config.imageType": "COS_CONTAINERD", "config.windowsNodeConfig": None},
    ),
    "surge": (
        {"upgradeSettings": BLUE_GREEN},
        {"upgrade": {"maxSurge": 2}},
        {"upgradeSettings.strategy": "SURGE", "upgradeSettings.maxSurge": 2},
    ),
    "no-strategy": (
        {"upgradeSettings": {"strategy": None}},
        {"upgrade": {"maxSurge": 2}},
        {"upgradeSettings.maxSurge": 2},
    ),
    "blue-green": (
        {"upgradeSettings": BLUE_GREEN},
        {"revision": "2"},
        {"upgradeSettings.strategy": "BLUE_GREEN"},
    ),
}


@pytest.mark.parametrize("name", EDITS)
def test_what_a_pool_came_with_gives_way_to_an_edit(name):
    settings, edit, expected = EDITS[name]
    story = bare(with_pool(f"edit-{name}", settings))
    story.edit({"adopt": "Manage"})
    story.edit_pool("web", edit)
    assert {path: pool_has(story, path) or None for path in expected} == expected
    story.edit_pool("web", {"labels": {"still": "so"}})
    assert effects(story) == [Effect.UPDATE]


def test_a_cluster_of_spot_pools_is_adopted_with_a_warning():
    description = example("spot-only")
    del description["maintenancePolicy"], description["nodePools"][1]
    description["nodePools"][0]["config"]["spot"] = True
    story = facing_described(description)
    assert beyond_labels(story, observe(story)) == ({}, [])
    assert "spot nodes" in str(story.status()["warnings"])
    upgrade(story)
    replace(story, whole, ["default-pool"])
    assert pool_has(story, "config.spot", "default-pool")


def test_the_successor_of_a_pool_that_lags_keeps_its_minor():
    story = with_pool("lagging", {"version": "1.34.3-gke.1200"})
    story.edit({"adopt": "Manage"})
    replace(story, whole, ["web"])
    assert (story.pool("web").minor, story.cloud.minor(story.cluster)) == (34, 35)
