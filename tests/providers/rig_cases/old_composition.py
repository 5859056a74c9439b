"""Somebody else's way to make a cluster: an XR inside an XR, held by a Usage, as in Upbound's platforms."""

import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import grpc
import yaml
from crossplane.function import resource, response, runtime
from crossplane.function.proto.v1 import run_function_pb2 as fn
from crossplane.function.proto.v1 import run_function_pb2_grpc as fn_grpc

from control_plane.api import condition
from stack import FOLDER
from upjet.crds import REPOSITORY

PORT = 19446
_lock = threading.Lock()


class InOrder(fn_grpc.FunctionRunnerServiceServicer):
    """Composes what its Input lists, each once the one before is ready."""

    def RunFunction(self, request, _):
        reply, previous = response.to(request), {}
        for index, body in enumerate(resource.struct_to_dict(request.input)["resources"]):
            key = f"old-{index}"
            parent = previous.get("status", {}).get("atProvider", {}).get("id", "")
            resource.update(
                reply.desired.resources[key], json.loads(json.dumps(body).replace("PREVIOUS", parent))
            )
            observed = request.observed.resources.get(key)
            previous = resource.struct_to_dict(observed.resource) if observed else {}
            if condition(previous, "Ready").get("status") == "True":
                reply.desired.resources[key].ready = fn.READY_TRUE
            elif f"old-{index + 1}" not in request.observed.resources:
                break
        return reply


def run(*words, input=None):
    return subprocess.run(words, input=input, text=True, check=True, capture_output=True).stdout


def kubectl(*words, input=None):
    return run("kubectl", f"--cache-dir={FOLDER}/kubectl-{threading.get_ident()}", *words, input=input)


def apply(*objects):
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    kubectl("apply", "--filename=-", input=text)


def group_of(has_claim):
    return "claims.example.org" if has_claim else "xrs.example.org"


def definition(kind, has_claim):
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    schema = {"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object"}}}}
    version = {"name": "v1", "served": True, "referenceable": True, "schema": schema}
    spec = {"group": group_of(has_claim), "names": names, "versions": [version]}
    if has_claim and kind == "XPlatform":
        spec["claimNames"] = {"kind": "Platform", "plural": "platforms"}
    return {
        "apiVersion": f"apiextensions.crossplane.io/{'v1' if has_claim else 'v2'}",
        "kind": "CompositeResourceDefinition",
        "metadata": {"name": f"{names['plural']}.{spec['group']}"},
        "spec": spec,
    }


@cache
def _install():
    server = grpc.server(ThreadPoolExecutor(4))
    fn_grpc.add_FunctionRunnerServiceServicer_to_server(InOrder(), server)
    server.add_secure_port(f"127.0.0.1:{PORT}", runtime.load_credentials(os.environ["TLS_SERVER_CERTS_DIR"]))
    server.start()
    script = REPOSITORY / "scripts/rig.sh"
    run(script, "register", os.environ["RIG"], "in-order", str(PORT))
    apply(*(definition(kind, it) for kind in ("XPlatform", "XCluster") for it in (False, True)))
    kubectl("wait", "xrd", "--all", "--for=condition=Established", "--timeout=5m")
    kubectl("wait", "xrd/xplatforms.claims.example.org", "--for=condition=Offered", "--timeout=5m")
    run(script, "await-crds", os.environ["RIG"])
    return server


def compose(cloud, namespace, has_claim):
    """Starts to make a cluster that is named after the namespace, and returns how many resources that takes."""
    with _lock:
        _install()
    text = Path(__file__).with_name("old_resources.yaml").read_text().replace("NAME", namespace)
    resources = yaml.safe_load(text)[cloud]
    for it in resources:
        it.setdefault("metadata", {})["namespace"] = namespace
    api_version = f"{group_of(has_claim)}/v1"

    def composition(kind, composed):
        input = {"apiVersion": api_version, "kind": "Input", "resources": composed}
        step = {"step": "compose", "functionRef": {"name": "in-order"}, "input": input}
        return {
            "apiVersion": "apiextensions.crossplane.io/v1",
            "kind": "Composition",
            "metadata": {"name": f"{namespace}-{kind.lower()}"},
            "spec": {"compositeTypeRef": {"apiVersion": api_version, "kind": kind}, "pipeline": [step]},
        }

    def instance(kind, of):
        choice = {"compositionRef": {"name": f"{namespace}-{of.lower()}"}}
        return {
            "apiVersion": api_version,
            "kind": kind,
            "spec": choice if has_claim else {"crossplane": choice},
        }

    outermost = instance("Platform" if has_claim else "XPlatform", "XPlatform")
    user = {"apiVersion": "v1", "kind": "Namespace" if has_claim else "ConfigMap"}
    usage = {
        "apiVersion": "protection.crossplane.io/v1beta1",
        "kind": "ClusterUsage" if has_claim else "Usage",
        "spec": {
            "replayDeletion": True,
            "of": {
                "apiVersion": api_version,
                "kind": "XCluster",
                "resourceSelector": {"matchControllerRef": True},
            },
            "by": user | {"resourceRef": {"name": namespace}},
        },
    }
    inner = instance("XCluster", "XCluster") | {"metadata": {"labels": {"made-for": namespace}}}
    apply(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": namespace, "namespace": namespace}},
        composition("XCluster", resources),
        composition("XPlatform", [inner, usage]),
        outermost | {"metadata": {"name": "old", "namespace": namespace}},
    )
    return len(resources)


def is_in_use(namespace, has_claim):
    selector = f"--selector=made-for={namespace},crossplane.io/in-use"
    return bool(kubectl("get", f"xclusters.{group_of(has_claim)}", "-A", selector))
