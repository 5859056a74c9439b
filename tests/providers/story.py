"""Drives one claim through the function, a real provider and an emulated cloud, and judges each edit.

    story = Story("gke", example("gke/claim.yaml")["spec"])
    story.create()
    story.edit({"version": "1.36"})
    story.edit_pool("web", {"labels": {"tier": None}})
    assert story.pool("web").minor == 36
    story.delete()

Edits are JSON merge patches. Each asks `plan` first, waits for the rollout to end, approves every
token but a failure's, and then has the provider read everything again. For trouble on purpose,
`story.cloud.expect(...)` it, make the edit with `wait=False`, follow it with `until`, and end
with `settle`.
"""

import base64
import itertools
import json
import time
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import judge
from clouds.emulator import Call, Pool
from control_plane.api import ControlPlane, Object, condition
from control_plane.memory import Memory
from stack import FOLDER, command, function, stack
from upjet.controller import Controller, Upjet
from upjet.crds import REPOSITORY, load_yaml
from upjet.external import Attempt

API_VERSION = "compute.fn.crossplane.io/v1alpha1"
PATIENCE_SECONDS = 900
# Every field of a pool's `kubelet`.
KUBELET = {
    "allowedUnsafeSysctls": ["kernel.msg*", "net.*"],
    "containerLogMaxFiles": 4,
    "containerLogMaxSize": "50Mi",
    "cpuCFSQuota": False,
    "cpuCFSQuotaPeriod": "50ms",
    "cpuManagerPolicy": "static",
    "imageGCHighThresholdPercent": 75,
    "imageGCLowThresholdPercent": 60,
    "podPidsLimit": 4096,
    "topologyManagerPolicy": "best-effort",
}
_numbers = itertools.count()


def example(path: str) -> Object:
    """The first document of a file in examples/."""
    return load_yaml(REPOSITORY / "examples" / path)[0]


def merge(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return deepcopy(patch)
    target = target if isinstance(target, dict) else {}
    merged = target | {key: merge(target.get(key), it) for key, it in patch.items()}
    return {key: it for key, it in merged.items() if it is not None}


def claim_fields() -> set[str]:
    """Every leaf of a claim's spec, such as network.vpc. A pool's are written like pool.upgrade.maxSurge."""

    def leaves(schema: Object, path: str) -> Iterator[str]:
        for name, inner in schema["properties"].items():
            yield from leaves(inner, f"{path}{name}.") if "properties" in inner else [path + name]

    xrd = load_yaml(REPOSITORY / "package/namespaced/api/definition.yaml")[0]
    spec = xrd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    own = {it for it in leaves(spec, "") if not it.startswith("nodePool")}
    return own | set(leaves(spec["properties"]["nodePools"]["items"], "pool."))


def played_upjet(cloud: str, plane: ControlPlane) -> Upjet:
    shared = stack(cloud)
    return Controller(plane, shared.cloud, shared.plugin, shared.kinds)


class Story:
    def __init__(
        self,
        cloud: str,
        spec: Object,
        input: Object | None = None,
        plane: ControlPlane | None = None,
        upjet: Upjet | None = None,
    ):
        """The Input allows every guarded field, and `input` is merged into it."""
        self.plane = plane or Memory(f"{cloud}-{next(_numbers)}", function())
        self.spec: Object = deepcopy(spec)
        self.input: Object = merge(
            {"apiVersion": API_VERSION, "kind": "Input", "provider": cloud, "policy": {"allow": ["*"]}},
            input or {},
        )
        # The JSON of the last `plan`.
        self.plan: Object = {"steps": []}
        # Whether the cloud may refuse a call, and an operation or a read may fail.
        self.expects_trouble = False
        self._cloud_names: set[str] = set()
        self._announced: list[Object] = []
        self._first_call = 0
        self._is_settled = True
        self._judged_attempts: list[Attempt] = []
        self.upjet = upjet or played_upjet(cloud, self.plane)
        self.cloud = self.upjet.cloud

    # What the user does.

    def create(self) -> None:
        self.edit({})
        assert self.holds("Ready"), self.describe()

    def edit(self, patch: Object, wait: bool = True) -> None:
        """The edit must be accepted."""
        self._apply(merge(self.spec, patch))
        assert not self.plan["faults"] and not self.plan["stuck"], f"{patch}: {self.plan}"
        if wait:
            self.settle()

    def edit_pool(self, name: str, patch: Object, wait: bool = True) -> None:
        self.edit(self.pool_patch(name, patch), wait)

    def pool_patch(self, name: str, patch: Object) -> Object:
        """The patch of the claim that patches one pool."""
        return {
            "nodePools": [merge(it, patch) if it["name"] == name else it for it in self.spec["nodePools"]]
        }

    def refuse(self, patch: Object) -> str:
        """Makes an edit that must be refused with no call, takes it back, and returns the refusal."""
        before = self.spec
        self._apply(merge(self.spec, patch))
        assert self.plan["faults"], f"{patch} was accepted: {self.plan}"
        self.until("it is refused", lambda: not self.holds("SpecValid") and self.is_quiet())
        refusal = str(condition(self._xr(), "SpecValid")["message"])
        self.spec = before
        self._send()
        self.until("it is valid again", lambda: self.holds("SpecValid"))
        assert not self.calls(), self.describe()
        return refusal

    def approve(self, token: str) -> None:
        approved = self.spec.get("rollout", {}).get("approved", [])
        if token not in approved:
            self.spec = merge(self.spec, {"rollout": {"approved": [*approved, token]}})
            self._send()

    def delete(self) -> None:
        """Nothing may be left in the cloud, but an `existingCluster`."""
        others = {self.cluster} if "existingCluster" in self.spec else set()
        self.plane.delete()
        self.until("everything is gone", lambda: not self.plane.managed(), is_judged=False)
        with self.cloud.lock:
            assert not self._cloud_names & self.cloud.names() - others, self.describe()
        self.upjet.stop()

    # Time passes only in these.

    def settle(self) -> None:
        def is_complete() -> bool:
            for wait in self.awaiting():
                if wait["reason"] != "Failure":
                    self.approve(wait["token"])
            return self.holds("SpecValid") and self.holds("RolloutComplete") and self.is_quiet()

        self.until("the rollout is complete", is_complete)
        self.poll()
        self.until("it is complete after another read", is_complete)
        self._fail_on(judge.unkept(self.calls(), self._announced))
        self._is_settled, self._judged_attempts = True, self.attempts(everything=True)

    def poll(self) -> None:
        """Has the provider read everything again."""
        self.upjet.poll()

    def until(self, what: str, done: Callable[[], object], is_judged: bool = True) -> None:
        """Fails at once when nothing more can happen before the provider's next poll."""
        deadline, quiet_rounds = time.monotonic() + PATIENCE_SECONDS, 0
        while True:
            is_current = self.plane.step()
            self._note_cloud_names()
            if is_judged:
                self._fail_on(self._faults())
            if is_current and done():
                return
            quiet_rounds = quiet_rounds + 1 if isinstance(self.plane, Memory) and self.is_quiet() else 0
            if quiet_rounds > 20 or time.monotonic() > deadline:
                raise AssertionError(f"waited in vain until {what}\n{self.describe()}")
            time.sleep(0.1)

    # What there is to see.

    def is_quiet(self) -> bool:
        return self.upjet.is_idle() and self.plane.step()

    def holds(self, type: str) -> bool:
        return condition(self._xr(), type).get("status") == "True"

    def status(self) -> Object:
        status: Object = self._xr().get("status", {})
        return status

    def awaiting(self) -> list[Object]:
        return list(self.status().get("rollout", {}).get("awaiting", []))

    def pool_status(self, name: str) -> Object:
        return next((it for it in self.status().get("nodePools", []) if it["name"] == name), {})

    def resource(self, key: str) -> Object:
        return self.plane.composed()[key]

    def kubeconfig(self) -> str:
        secret = self.plane.composed().get("kubeconfig", {})
        return base64.b64decode(secret.get("data", {}).get("kubeconfig", "")).decode()

    @property
    def cluster(self) -> str:
        """Its name in the cloud."""
        return str(self.resource("cluster")["metadata"]["annotations"]["crossplane.io/external-name"])

    def pools(self) -> dict[str, Pool]:
        with self.cloud.lock:
            return self.cloud.pools(self.cluster)

    def pool(self, name: str) -> Pool:
        """The generation that carries the load of the claim's pool."""
        return self.pools()[self.pool_status(name)["cloudName"]]

    def actions(self) -> list[tuple[str, str]]:
        """Each step of the last plan as its action and subject, without the waits."""
        return [(it["action"], it["subject"]) for it in self.plan["steps"] if it["action"] != "wait"]

    def calls(self) -> list[Call]:
        """What the cloud was asked for this claim since the edit began."""
        return [it for it in self.cloud.calls[self._first_call :] if it.cluster in self._cloud_names]

    def attempts(self, everything: bool = False) -> list[Attempt]:
        """What upjet has started since the claim last settled."""
        judged = set() if everything else set(map(id, self._judged_attempts))
        return [it for it in self.upjet.attempts() if id(it) not in judged]

    def describe(self) -> str:
        resources = [
            f"{key}: {it.get('status', {}).get('conditions')}" for key, it in self.plane.composed().items()
        ]
        lines = [
            f"logs: {FOLDER}",
            f"spec: {self.spec}",
            f"plan: {self.actions()}",
            f"status: {self.status()}",
        ]
        return "\n".join(map(str, [*lines, *resources, *self.attempts()[-12:], *self.calls()[-12:]]))

    def _xr(self) -> Object:
        return self.plane.xr() or {}

    def _claim(self) -> Object:
        metadata = {"name": "shop", "namespace": self.plane.namespace}
        return {
            "apiVersion": API_VERSION,
            "kind": "KubernetesCluster",
            "metadata": metadata,
            "spec": self.spec,
        }

    def _send(self) -> None:
        self.plane.apply(self._claim(), self.input)

    def _apply(self, spec: Object) -> None:
        self.spec = spec
        if self._is_settled:
            self._announced, self._first_call, self._is_settled = [], len(self.cloud.calls), False
        self.plan = self._ask_plan()
        self._announced += [] if self.plan["faults"] else self.plan["steps"]
        self._send()

    def _ask_plan(self) -> Object:
        step = {
            "step": "cluster",
            "functionRef": {"name": "function-kubernetes-cluster"},
            "input": self.input,
        }
        composite = {"apiVersion": API_VERSION, "kind": "KubernetesCluster"}
        composition = {
            "apiVersion": "apiextensions.crossplane.io/v1",
            "kind": "Composition",
            "spec": {"compositeTypeRef": composite, "mode": "Pipeline", "pipeline": [step]},
        }
        observed = {"apiVersion": "v1", "kind": "List", "items": list(self.plane.composed().values())}
        paths = [
            FOLDER / f"{self.plane.namespace}-{name}.json" for name in ("claim", "composition", "observed")
        ]
        for path, document in zip(paths, (self._claim(), composition, observed), strict=True):
            path.write_text(json.dumps(document))
        start = ["--observed-resources", paths[2]] if observed["items"] else []
        plan = command("plan", *paths[:2], *start, "--output", "json")
        assert plan.stdout, plan.stderr
        parsed: Object = json.loads(plan.stdout)
        return parsed

    def _note_cloud_names(self) -> None:
        for key, resource in self.plane.composed().items():
            name = resource["metadata"].get("annotations", {}).get("crossplane.io/external-name")
            if key.startswith("launch-template-"):
                self._cloud_names.add(resource["spec"]["forProvider"]["name"])
            elif name and not key.startswith(("pool-", "addon-")):
                self._cloud_names.add(name)

    def _faults(self) -> Iterator[str]:
        yield from self.cloud.bugs + self.upjet.bugs + self.plane.refusals()
        yield from judge.provider_faults(self.attempts())
        yield from judge.unannounced(self.calls(), self._announced)
        if not self.expects_trouble:
            calls = self.calls()
            yield from (f"the cloud refused {it}" for it in calls if it.refusal and not it.is_busy)
            if not any(it.is_busy for it in calls):
                yield from (f"{it.resource}: {it.error}" for it in self.attempts() if it.error)
            for key, resource in self.plane.composed().items():
                message = condition(resource, "Synced").get("message", "")
                # That is how the function learns that a name is free, or that an adopted cluster lacks something.
                is_look_up = key.startswith(("reread-", "addon-", "access-"))
                is_free_name = is_look_up and message.endswith("does not exist")
                if message.startswith(("observe failed", "`spec.")) and not is_free_name:
                    yield f"{key}: {message}"

    def _fail_on(self, faults: Iterator[str]) -> None:
        if found := list(faults):
            raise AssertionError("\n".join([*found, self.describe()]))
