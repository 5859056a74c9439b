"""Published claims, from creation to deletion."""

import pytest
from aks_stories import LARGE, prepared

from story import example
from upjet.crds import REPOSITORY, SHARED, load_yaml

CLAIMS = [
    *(
        it
        for it in REPOSITORY.glob("examples/aks/*.yaml")
        if "nodePools" in load_yaml(it)[0]["spec"] and it.stem != "production"
    ),
    *REPOSITORY.glob("tests/crds/workloads/aks-*.yaml"),
]
PRODUCTION = pytest.param(SHARED / "production/aks.yaml", marks=pytest.mark.shared)


def input_of(composition):
    return example(composition)["spec"]["pipeline"][0]["input"]


def assert_lives_and_leaves_nothing(story):
    assert story.status()["endpoint"] in story.kubeconfig()
    assert story.pools().keys() == {pool["name"] for pool in story.spec["nodePools"]}
    if story.spec.get("deletionProtection"):
        story.edit({"deletionProtection": False})
    story.delete()


@pytest.mark.parametrize(
    "path", [*sorted(CLAIMS), PRODUCTION], ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_claim_yields_a_kubeconfig_and_leaves_nothing(path):
    story = prepared(load_yaml(path)[0]["spec"])
    story.create()
    assert_lives_and_leaves_nothing(story)


@pytest.mark.parametrize(
    ("claim", "composition"),
    [
        ("portable/claim.yaml", "portable/composition-aks.yaml"),
        ("fleet/staging.yaml", "fleet/composition.yaml"),
        ("fleet/production.yaml", "fleet/composition.yaml"),
    ],
)
def test_a_claim_is_completed_by_its_composition(claim, composition):
    story = prepared(example(claim)["spec"], input_of(composition))
    story.create()
    assert_lives_and_leaves_nothing(story)


def test_the_example_is_upgraded_by_two_minors_and_a_pool_is_replaced():
    story = prepared(example("aks/claim.yaml")["spec"] | {"version": "1.35"})
    story.create()
    story.edit({"version": "1.37"})
    assert {story.cloud.minor(story.cluster), *(it.minor for it in story.pools().values())} == {37}
    story.edit_pool("batch", {"machineType": LARGE})
    assert story.pool("batch").machine_type == LARGE
    assert "batch" not in story.pools()
    story.delete()
