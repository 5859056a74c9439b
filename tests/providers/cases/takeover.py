"""Imports a claim. On AKS and GKE: what its takeover may do, and what its pools must be able to do afterwards."""

import json

import yaml

from clouds.emulator import Effect
from stack import FOLDER, command

POOL_LABEL = "compute.fn.crossplane.io/pool"


def imported(*files):
    """The spec that `import` writes for the files."""
    result = command("import", *files)
    assert result.returncode == 0 and result.stdout, result.stderr
    return yaml.safe_load(result.stdout)["spec"]


def imported_text(name, text):
    path = FOLDER / f"described-{name}"
    path.write_text(text)
    return imported(path)


def bare(story):
    """Leaves the claim only what says which objects it is about, and how large they are."""
    defaults = story.spec.get("nodePoolDefaults", {})
    of_pool = [
        "name",
        "cloudName",
        "default",
        "machineType",
        "count",
        "autoscaling",
        "version",
        "os",
        "zones",
    ]
    pools = [
        {key: it for key, it in (defaults | pool).items() if key in of_pool}
        for pool in story.spec["nodePools"]
    ]
    of_cluster = ["adopt", "clusterName", "location", "version", "account"]
    story.spec = {key: it for key, it in story.spec.items() if key in of_cluster} | {"nodePools": pools}
    return story


def leaves(value, path=()):
    """Unlike Terraform, a cloud can tell a zero from no value. A list's order means nothing."""
    if isinstance(value, dict):
        return {at: leaf for key, it in value.items() for at, leaf in leaves(it, (*path, key)).items()}
    if isinstance(value, list):
        value = sorted(value, key=lambda it: json.dumps(it, sort_keys=True))
    return {} if value in (None, []) else {path: value}


def changed(before, after):
    """By dotted path, the new value of each leaf that differs."""
    old, new = leaves(before), leaves(after)
    return {".".join(at): new.get(at) for at in old.keys() | new.keys() if old.get(at) != new.get(at)}


def observe(story):
    """Returns the differences, as the claim's value by its field."""
    story.edit({}, wait=False)
    story.until("all is read", lambda: story.holds("Ready") and story.is_quiet())
    assert not story.calls()
    return {it["field"]: it["claim"] for it in story.status().get("differences", [])}


def take_over(story, whole):
    """Returns all that changed in `whole(story)`, which is everything that the cloud stores."""
    before = whole(story)
    story.edit({"adopt": "Manage"})
    assert {call.effect for call in story.calls()} <= {Effect.UPDATE}
    assert story.status()["endpoint"] in story.kubeconfig()
    return changed(before, whole(story))


def cloud_names(story):
    """Each pool's name in the claim, by its name in the cloud."""
    return {story.pool_status(it["name"])["cloudName"]: it["name"] for it in story.spec["nodePools"]}


def edit_pools(story, patch_of):
    story.edit({"nodePools": [it | patch_of(it["name"]) for it in story.spec["nodePools"]]})


def upgrade(story):
    minor = story.cloud.minor(story.cluster) + 1
    story.spec.get("nodePoolDefaults", {}).pop("version", None)
    pools = [{key: it for key, it in pool.items() if key != "version"} for pool in story.spec["nodePools"]]
    story.edit({"adopt": None, "version": f"1.{minor}", "nodePools": pools})
    assert {story.cloud.minor(story.cluster), *(story.pool(it["name"]).minor for it in pools)} == {minor}


def resize(story, step):
    """Gives each pool `step` more nodes, or room for them."""

    def size(name):
        pool = story.pool(name)
        return pool.bounds or pool.nodes

    def patch(name):
        old = size(name)
        if isinstance(old, int):
            wanted[name] = old + step
            return {"count": old + step}
        wanted[name] = old[0], old[1] + step
        return {"autoscaling": {"min": old[0], "max": old[1] + step}}

    wanted = {}
    edit_pools(story, patch)
    assert {name: size(name) for name in wanted} == wanted
    assert {call.effect for call in story.calls()} == {Effect.UPDATE}


def replace(story, whole, names):
    """Returns the paths of the values that a pool had and its successor does not."""
    old, before = {name: cloud for cloud, name in cloud_names(story).items()}, whole(story)
    edit_pools(story, lambda name: {"revision": "2"} if name in names else {})
    new, after = {name: cloud for cloud, name in cloud_names(story).items()}, whole(story)
    assert not {old[name] for name in names} & story.pools().keys()
    return {
        ".".join(path)
        for name in names
        for path, value in leaves(before[old[name]]).items()
        if value and leaves(after[new[name]]).get(path) != value
    }
