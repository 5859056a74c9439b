"""Follows docs/from-crossplane.md, command by command, on a cluster that another Composition made."""

import os
import re
import subprocess
import time
from collections import Counter

import old_composition
import pytest

import rig
from clouds.emulator import Effect
from control_plane.api import condition
from control_plane.kube import version_of
from stack import FOLDER, command
from story import PATIENCE_SECONDS, Story
from upjet.crds import REPOSITORY, load_yaml

GUIDE = (REPOSITORY / "docs/from-crossplane.md").read_text()
COMPOSITE = "crossplane.io/composite"
TAKEN_OVER = {"KubernetesCluster", "KubernetesClusterNodePool", "Cluster", "NodePool", "NodeGroup", "Addon"}


class Move:
    def __init__(self, cloud, has_claim):
        self.plane, self.upjet = rig.namespace(cloud)
        self.cloud, self.has_claim, self.name = cloud, has_claim, self.plane.namespace
        self.folder = FOLDER / self.name
        self.folder.mkdir()
        count = old_composition.compose(cloud, self.name, has_claim)
        self.wait(lambda: sum(condition(it, "Ready").get("status") == "True" for it in self.old()) == count)
        self.wait(lambda: old_composition.is_in_use(self.name, has_claim))
        self.upjet.poll()
        self.wait(self.upjet.is_idle)
        self.xr = self.old()[0]["metadata"]["labels"][COMPOSITE]

    def wait(self, done):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not done():
            errors = self.upjet.bugs + [it.error for it in self.upjet.attempts() if it.error]
            assert not errors, errors
            assert time.monotonic() < deadline, self.old()
            time.sleep(0.2)

    def old(self):
        return [it for it in self.plane.managed() if not is_ours(it)]

    def follow(self, step):
        section = GUIDE.split(f"\n## {step}. ")[1].split("\n## ")[0]
        for block in re.findall(r"```sh\n(.*?)```", section, re.DOTALL):
            if self.has_claim or "platform/old" not in block:
                script = block.replace("team-a", self.name).replace("shop", self.name)
                script = script.replace(f"{COMPOSITE}=old", f"{COMPOSITE}={self.xr}")
                script = script.replace("function-kubernetes-cluster", os.environ["FUNCTION"])
                done = subprocess.run(
                    ["bash", "-ec", script],
                    cwd=self.folder,
                    env=os.environ | {"KUBECACHEDIR": str(self.folder / "cache")},
                    capture_output=True,
                    text=True,
                    check=False,
                )
                assert done.returncode == 0, f"{script}\n{done.stderr}"

    def story(self):
        return Story(self.cloud, load_yaml(self.folder / "new.yaml")[0]["spec"], None, self.plane, self.upjet)


def is_ours(resource):
    return resource["metadata"]["name"].startswith("shop-")


def may(resource, policy):
    return bool({policy, "*"} & set(resource["spec"].get("managementPolicies", ["*"])))


def dangers(namespace):
    """Replays every state that the resources have had. Each kind has one object in the cloud."""
    found, now = set(), {}
    history = [it for it in rig.KUBE.history(namespace) if "forProvider" in it.get("spec", {})]
    history = sorted((it for it in history if it["kind"] in TAKEN_OVER), key=version_of)
    last = {it["metadata"]["uid"]: it for it in history}
    alive = {it["metadata"]["uid"] for it in rig.KUBE.objects(namespace)}
    for state in history:
        uid = state["metadata"]["uid"]
        now[uid] = state
        if state is last[uid] and uid not in alive:
            del now[uid]
        writers = Counter(it["kind"] for it in now.values() if may(it, "Update") or may(it, "Create"))
        if any(count > 1 for count in writers.values()):
            found.add("two resources manage one object")
        if len(set(map(is_ours, now.values()))) == 2 and any(may(it, "Delete") for it in now.values()):
            found.add("one of two could delete it")
    return found


@pytest.mark.parametrize(
    ("cloud", "has_claim"), [*((it, False) for it in rig.CLOUDS), ("eks", True)], ids=lambda it: str(it)
)
def test_the_guide_hands_a_cluster_over_with_no_overlap(cloud, has_claim):
    move = Move(cloud, has_claim)
    bystanders = {it["metadata"]["uid"] for it in move.old() if it["kind"] not in TAKEN_OVER}
    move.follow(1)
    assert "still manages it" in (move.folder / "new.yaml").read_text()
    move.follow(2)

    story = move.story()
    story.edit({})
    assert story.holds("Ready") and not story.calls()
    assert not story.status().get("differences")
    before = story.pools()
    # Beside ours, `import` still finds the old ones: they have stopped, but their XR could start them again.
    early = command("import", "--live", "-n", move.name, "--released")
    assert not early.stdout and "has an owner" in early.stderr
    move.follow(1)
    assert "still manages it" not in (move.folder / "new.yaml").read_text()

    move.follow(4)
    story.edit({"adopt": "Manage"})
    assert {it.effect for it in story.calls()} == {Effect.UPDATE}
    assert all(it.detail.startswith("POST /tags/") for it in story.calls() if it.role == "addon")
    assert {name: it.nodes for name, it in story.pools().items()} == {
        name: it.nodes for name, it in before.items()
    }
    assert story.pool("web").labels["tier"] == "front"
    assert {it["metadata"]["uid"] for it in move.old()} == bystanders
    assert all(may(it, "Update") and not it["metadata"].get("ownerReferences") for it in move.old())
    assert not dangers(move.name)

    story.edit_pool("web", {"revision": "2"})
    assert "web" not in story.pools()
    story.upjet.stop()


def test_a_takeover_that_skips_the_guide_is_seen_to_overlap():
    move = Move("eks", False)
    move.follow(1)
    story = move.story()
    story.edit({})
    story.edit({"adopt": "Manage"}, wait=False)
    story.until("ours manage", lambda: len(dangers(move.name)) == 2, is_judged=False)
    # The two would otherwise go on rewriting each other's tags.
    move.follow(2)
    story.upjet.stop()
