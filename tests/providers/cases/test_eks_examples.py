"""Whole claims, from creation to deletion."""

import pytest

from cases.eks_stories import BASE, SYSTEM, WEB, cluster, effects, running
from story import Story, example
from upjet.crds import REPOSITORY, SHARED, load_yaml

FILES = [
    *sorted(REPOSITORY.glob("examples/eks/*.yaml")),
    *sorted(REPOSITORY.glob("tests/crds/workloads/eks-*.yaml")),
]
FIRST_DOCUMENTS = {
    path.stem: load_yaml(path)[0] for path in FILES if path.stem not in ("observed", "production")
}
CLAIMS = {name: (it["spec"], {}) for name, it in FIRST_DOCUMENTS.items() if it["kind"] == "KubernetesCluster"}
CLAIMS["portable"] = (
    example("portable/claim.yaml")["spec"],
    example("portable/composition-eks.yaml")["spec"]["pipeline"][0]["input"],
)


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_yields_a_kubeconfig_and_leaves_nothing_behind(name):
    live_and_die(Story("eks", *CLAIMS[name]))


@pytest.mark.shared
def test_the_production_claim_yields_a_kubeconfig_and_leaves_nothing_behind():
    spec = load_yaml(SHARED / "production/eks.yaml")[0]["spec"]
    # As published it is refused, since this would take the place of the pool's maxPods.
    del spec["resourceOverrides"]["launch-template-web"]["userData"]
    live_and_die(Story("eks", spec))


def live_and_die(story):
    story.create()
    assert cluster(story).shown["endpoint"] in story.kubeconfig()
    assert story.pools().keys() == {it["name"] for it in story.spec["nodePools"]}
    assert cluster(story).addons.keys() >= {it["name"] for it in story.spec.get("addons", [])}
    if story.spec.get("deletionProtection"):
        story.edit({"deletionProtection": False})
    name = story.cluster
    story.delete()
    # EKS needs the roles and the templates to clear up after a cluster and its groups.
    deleted = [subject for effect, subject in effects(story) if effect == "delete"]
    assert deleted.index(name) < deleted.index(f"{name}-cluster-role")
    assert all(
        deleted.index(it["name"]) < deleted.index(f"{name}-node-role") for it in story.spec["nodePools"]
    )


def test_pools_join_an_existing_cluster_which_outlives_them():
    with running({"nodePools": [SYSTEM]}) as owner:
        arn = cluster(owner).shown["arn"]
    guest = Story("eks", {"existingCluster": {"id": arn}, "nodePools": [WEB]})
    guest.create()
    assert guest.pool("web").nodes == 2
    assert not [it for it in guest.calls() if it.role == "cluster"]
    guest.refuse({"existingCluster": {"id": f"{arn}-other"}})
    guest.refuse(BASE | {"existingCluster": None})
    guest.delete()
    assert owner.pools().keys() == {"system"}
