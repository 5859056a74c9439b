"""The plain GKE fan-out, in Crossplane's Python SDK. Usage: fan_out.py HOST:PORT."""

import sys
from typing import Any, cast

import grpc
from crossplane.function import resource, response, runtime
from crossplane.function.proto.v1 import run_function_pb2 as fn
from crossplane.function.proto.v1 import run_function_pb2_grpc as fn_grpc

Object = dict[str, Any]

EFFECTS = {
    "NoSchedule": "NO_SCHEDULE",
    "PreferNoSchedule": "PREFER_NO_SCHEDULE",
    "NoExecute": "NO_EXECUTE",
}


def managed(kind: str, name: str, settings: Object) -> Object:
    return {
        "apiVersion": "container.gcp.m.upbound.io/v1beta1",
        "kind": kind,
        "metadata": {"annotations": {"crossplane.io/external-name": name}},
        "spec": {"forProvider": settings},
    }


def cluster(name: str, spec: Object) -> Object:
    settings = {
        "location": spec["location"],
        "minMasterVersion": spec["version"],
        "initialNodeCount": 1,
        "removeDefaultNodePool": True,
    }
    return managed("Cluster", name, settings)


def node_pool(pool: Object, spec: Object) -> Object:
    taints = pool.get("taints", [])
    settings = {
        "clusterSelector": {"matchControllerRef": True},
        "version": spec["version"],
        "nodeConfig": {
            "machineType": pool["machineType"],
            "spot": pool.get("spot", False),
            "labels": {"pool": pool["name"]},
            "taint": [taint | {"effect": EFFECTS[taint["effect"]]} for taint in taints],
        },
    }
    if "zones" in pool:
        settings["nodeLocations"] = pool["zones"]
    if bounds := pool.get("autoscaling"):
        settings["autoscaling"] = {
            "totalMinNodeCount": bounds["min"],
            "totalMaxNodeCount": bounds["max"],
        }
    else:
        settings["nodeCount"] = pool["count"]
    return managed("NodePool", pool["name"], settings)


class FanOut(fn_grpc.FunctionRunnerServiceServicer):
    async def RunFunction(
        self, request: fn.RunFunctionRequest, _: object
    ) -> fn.RunFunctionResponse:
        reply = response.to(request)
        xr: Any = request.observed.composite.resource
        spec = resource.struct_to_dict(xr["spec"])

        def compose(key: str, body: Object) -> bool:
            desired = reply.desired.resources[key]
            resource.update(desired, body)
            observed = request.observed.resources.get(key)
            is_ready = resource.get_condition(observed, "Ready").status == "True"
            desired.ready = fn.READY_TRUE if is_ready else fn.READY_FALSE
            return is_ready

        compose("cluster", cluster(xr["metadata"]["name"], spec))
        pools = spec["nodePools"]
        ready = sum(compose(f"pool-{it['name']}", node_pool(it, spec)) for it in pools)
        status = {"readyPools": f"{ready}/{len(pools)}"}
        resource.update_status(reply.desired.composite, status)
        return reply


if __name__ == "__main__":
    runtime.serve(
        FanOut(),
        sys.argv[1],
        creds=cast(grpc.ServerCredentials, None),
        insecure=True,
        options=[("grpc.max_receive_message_length", 32 << 20)],
    )
