"""Takes an EKS cluster over, and tells everything that this does to the cloud."""

import json
from copy import deepcopy
from dataclasses import asdict

from cases.eks_stories import cluster
from cases.takeover import POOL_LABEL
from stack import stack
from story import Story

PROVIDER_TAGS = {"crossplane-kind", "crossplane-name", "crossplane-providerconfig"}


def observe(spec, *described):
    """Puts what is described into the cloud, and applies a claim that only observes it."""
    cloud = stack("eks").cloud
    cloud.seed(*described)
    before = stored(cloud, spec["clusterName"])
    story = Story("eks", spec | {"adopt": "Observe"})
    # The provider never rests while it looks for what is not there.
    story.edit({}, wait=False)
    story.until("all is read", lambda: story.holds("Ready") and story.holds("RolloutComplete"))
    assert not story.calls() and stored(cloud, story.cluster) == before
    return story


def differences(story):
    """Each as its field without `spec.`, and with a `!` if it blocks."""
    found = story.status().get("differences", [])
    return sorted(it["field"].removeprefix("spec.") + "!" * it["blocking"] for it in found)


def take_over(story):
    """Returns the values that change and the requests that are sent, but for the pool label and the provider's tags."""
    before = stored(story.cloud, story.cluster)
    story.edit({"adopt": "Manage"})
    after = stored(story.cloud, story.cluster)
    changed = {
        "/".join(path): (before.get(path), after.get(path))
        for path in before.keys() | after.keys()
        if before.get(path) != after.get(path) and not is_ours(path)
    }
    requests = [f"{it.effect.value} {it.name}" for it in story.calls() if not only_marks(it)]
    for pool in story.spec["nodePools"]:
        assert story.pool(pool["name"]).labels[POOL_LABEL] == pool["name"]
    assert cluster(story).shown["endpoint"] in story.kubeconfig()
    assert not story.spec.get("rollout", {}).get("approved")
    # These would be objects outside the cluster.
    assert not {it["kind"] for it in story.plane.composed().values()} & {"Role", "LaunchTemplate"}
    return changed, sorted(requests)


def adopt(spec, *described):
    """A takeover that lists no difference, and makes none."""
    story = observe(spec, *described)
    assert differences(story) == []
    assert take_over(story) == ({}, [])
    return story


def stored(cloud, name):
    """Every value that EKS holds of a cluster and of all that is in it, by its path."""

    def leaves(value, path):
        if not isinstance(value, dict):
            return {path: value}
        return {inner: leaf for key, it in value.items() for inner, leaf in leaves(it, (*path, key)).items()}

    with cloud.lock:
        whole = deepcopy(asdict(cloud.clusters[name]))
    # The log of the requests, which are judged by themselves.
    del whole["updates"], whole["last_update"]
    return leaves(whole, ())


def is_ours(path):
    return path[-2:] == ("labels", POOL_LABEL) or path[-2] == "tags" and path[-1] in PROVIDER_TAGS


def only_marks(call):
    method, path, body = (*call.detail.split(" ", 2), "", "")[:3]
    if method != "POST" or not body.endswith("}"):
        return False
    asked = json.loads(body)
    if path.startswith("/tags/"):
        return asked.keys() == {"tags"} and asked["tags"].keys() <= PROVIDER_TAGS
    name = asked.get("labels", {}).get("addOrUpdateLabels", {}).get(POOL_LABEL)
    return path.endswith("/update-config") and asked == {"labels": {"addOrUpdateLabels": {POOL_LABEL: name}}}
