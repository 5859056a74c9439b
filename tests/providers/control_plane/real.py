"""One new namespace on a real API server, under real Crossplane."""

import base64
import hashlib
import json
import time
import uuid
from copy import deepcopy

from control_plane.api import KEY, Object, condition
from control_plane.kube import Kube, version_of

# While things move faster than this, Crossplane is not asked whether it has caught up.
QUIET_SECONDS = 0.5
# Crossplane stamps its conditions with the generation at the end of a pass, which the function may
# not have seen. So only the second of two stamps comes from a pass that began after a change.
PROBES = 2
APPLY_ERRORS = ("cannot apply composed resource", "cannot apply composite resource status")


class Real:
    def __init__(self, kube: Kube, prefix: str) -> None:
        self.kube = kube
        self.namespace = f"{prefix}-{uuid.uuid4().hex[:6]}"
        kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}})
        self._edits = 0
        self._last_seen: object = None
        self._quiet_since = 0.0
        self._probes_left = 0

    def managed(self) -> list[Object]:
        return [it for it in self._objects() if "forProvider" in it.get("spec", {})]

    def get(self, resource: Object) -> Object | None:
        return deepcopy(self._find(resource["kind"], resource["metadata"]["name"]))

    def update(self, resource: Object) -> Object:
        return self.kube.put(resource)

    def update_status(self, resource: Object) -> None:
        self.kube.put(resource, "/status")

    def secret(self, namespace: str, name: str) -> dict[str, str]:
        data = (self._find("Secret", name) or {}).get("data", {})
        return {key: base64.b64decode(it).decode() for key, it in data.items()}

    def put_secret(self, name: str, data: dict[str, str], owners: list[Object] | None = None) -> None:
        metadata = {"name": name, "namespace": self.namespace, "ownerReferences": owners or []}
        encoded = {key: base64.b64encode(it.encode()).decode() for key, it in data.items()}
        self.kube.apply({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": encoded})

    def publish(self, resource: Object, details: dict[str, str]) -> None:
        name = resource["spec"].get("writeConnectionSecretToRef", {}).get("name")
        if name and details and details != self.secret(self.namespace, name):
            owner = {key: resource[key] for key in ("apiVersion", "kind")}
            owner |= {key: resource["metadata"][key] for key in ("name", "uid")}
            self.put_secret(name, details, [owner])

    def apply(self, claim: Object, input: Object) -> None:
        # Each Input has a Composition of its own, so that a new one is an edit of the XR too.
        name = f"input-{hashlib.sha256(json.dumps(input).encode()).hexdigest()[:12]}"
        step = {"step": "cluster", "functionRef": {"name": "function-kubernetes-cluster"}, "input": input}
        composite = {key: claim[key] for key in ("apiVersion", "kind")}
        self.kube.apply(
            {
                "apiVersion": "apiextensions.crossplane.io/v1",
                "kind": "Composition",
                "metadata": {"name": name},
                "spec": {"compositeTypeRef": composite, "mode": "Pipeline", "pipeline": [step]},
            }
        )
        self.kube.apply(claim | {"spec": claim["spec"] | {"crossplane": {"compositionRef": {"name": name}}}})
        self._edits += 1

    def delete(self) -> None:
        if xr := self.xr():
            self.kube.delete(xr)

    def xr(self) -> Object | None:
        return next(filter(is_xr, self._objects()), None)

    def composed(self) -> dict[str, Object]:
        # Crossplane strips its labels from a resource that it drops.
        return {
            it["metadata"]["annotations"][KEY]: it
            for it in self._objects()
            if it["metadata"].get("labels", {}).get("crossplane.io/composite") == "shop"
            and KEY in it["metadata"].get("annotations", {})
        }

    def refusals(self) -> list[str]:
        """Only an event has the API server's words, but events are rationed, so the XR's Synced counts too."""
        history = self.kube.history(self.namespace)
        messages = {it["message"] for it in history if it["kind"] == "Event"}
        messages |= {condition(it, "Synced").get("message", "") for it in history if is_xr(it)}
        return [it for it in messages if any(words in it for words in (*APPLY_ERRORS, "Unsynced resources"))]

    def step(self) -> bool:
        xr = self.xr()
        if not xr or "deletionTimestamp" in xr["metadata"]:
            return True
        seen = self._edits, {key: version_of(it) for key, it in self.composed().items()}
        if seen != self._last_seen:
            self._last_seen, self._quiet_since, self._probes_left = seen, time.monotonic(), PROBES
        synced = condition(xr, "Synced")
        if synced.get("observedGeneration") != xr["metadata"]["generation"]:
            return False
        if not self._probes_left:
            return bool(synced["status"] == "True")
        if time.monotonic() > self._quiet_since + QUIET_SECONDS:
            self._probes_left -= 1
            self._raise_generation(xr)
        return False

    def _raise_generation(self, xr: Object) -> None:
        """Beside a reference to a Composition, a selector means nothing."""
        selector = {"matchLabels": {"probe": str(xr["metadata"]["generation"])}}
        self.kube.patch(xr, {"spec": {"crossplane": {"compositionSelector": selector}}})

    def _objects(self) -> list[Object]:
        return self.kube.objects(self.namespace)

    def _find(self, kind: str, name: str) -> Object | None:
        return next(
            (it for it in self._objects() if (it["kind"], it["metadata"]["name"]) == (kind, name)), None
        )


def is_xr(resource: Object) -> bool:
    return bool(resource["apiVersion"].startswith("compute.fn.crossplane.io/"))
