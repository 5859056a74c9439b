"""Access entries and their policies. Rules are from EKS's API reference. Writes take no time."""

import json
import re
import time

from clouds.eks.model import Cluster, Refusal, in_use, not_found, require
from clouds.emulator import Call, Effect, Object, Request

ROUTE = re.compile(
    r"/clusters/(?P<cluster>[^/]+)/access-entries"
    r"(?:/(?P<principal>.+?)(?P<policies>/access-policies(?:/(?P<policy>.+))?)?)?"
)
TAGS = re.compile(r"/tags/[^/]+:access-entry/(?P<cluster>[^/]+)/.+")


def handle(clusters: dict[str, Cluster], calls: list[Call], request: Request) -> Object | None:
    """None if the request is about something else."""
    route = ROUTE.fullmatch(request.path) or TAGS.fullmatch(request.path)
    if not route:
        return None
    if route["cluster"] not in clusters:
        raise not_found(f"No cluster found for name: {route['cluster']}.")
    is_tagging = route.re is TAGS
    effect = Effect.UPDATE if is_tagging else {"POST": Effect.CREATE}.get(request.method, Effect.DELETE)
    detail = f"{request.method} {request.path} {json.dumps(request.json())}"
    call = Call(route["cluster"], "support", "access", effect, detail)
    try:
        cluster = clusters[route["cluster"]]
        answer = tag(cluster, request) if is_tagging else respond(cluster, route, request)
    except Refusal as refusal:
        # Deleting what is already gone is no fault.
        if request.method == "POST":
            call.refusal, call.is_busy = refusal.words, refusal.is_busy
            calls.append(call)
        raise
    if request.method != "GET":
        calls.append(call)
    return answer


def respond(cluster: Cluster, route: re.Match[str], request: Request) -> Object:
    principal, body = route["principal"], request.json()
    if not principal:
        return {"accessEntry": create(cluster, body)}
    if principal not in cluster.entries:
        raise not_found("The specified access entry resource is not found.")
    policies = cluster.policies.setdefault(principal, {})
    match request.method, bool(route["policies"]):
        case "GET", False:
            return {"accessEntry": cluster.entries[principal]}
        case "DELETE", False:
            del cluster.entries[principal], cluster.policies[principal]
        case "GET", True:
            return {"associatedAccessPolicies": list(policies.values())}
        case "POST", True:
            is_policy = re.fullmatch(r"arn:aws:eks::aws:cluster-access-policy/\w+", body["policyArn"])
            require(is_policy, "The policyArn parameter format is not valid")
            policies[body["policyArn"]] = body | {"associatedAt": time.time(), "modifiedAt": time.time()}
            return {"associatedAccessPolicy": policies[body["policyArn"]]}
        case "DELETE", True:
            policies.pop(route["policy"], None)
        case _:
            raise NotImplementedError(request.path)
    return {}


def create(cluster: Cluster, asked: Object) -> Object:
    principal = asked["principalArn"]
    if cluster.shown["status"] != "UPDATING":
        cluster.require_active()
    if cluster.shown["accessConfig"]["authenticationMode"] == "CONFIG_MAP":
        raise Refusal(
            400, "InvalidRequestException", "The cluster's authentication mode takes no access entries"
        )
    if principal in cluster.entries:
        raise in_use("The specified access entry resource is already in use on this cluster.")
    name = principal.split("/")[-1]
    cluster.entries[principal] = {
        "accessEntryArn": f"{cluster.shown['arn'].replace(':cluster/', ':access-entry/')}/role/{name}",
        "clusterName": cluster.shown["name"],
        "kubernetesGroups": [],
        "username": f"arn:aws:sts::{principal.split(':')[4]}:assumed-role/{name}/{{{{SessionName}}}}",
        "type": "STANDARD",
        "tags": {},
        "createdAt": time.time(),
        "modifiedAt": time.time(),
    } | asked
    return cluster.entries[principal]


def tag(cluster: Cluster, request: Request) -> Object:
    (entry,) = (it for it in cluster.entries.values() if request.path.endswith(it["accessEntryArn"]))
    removed = [value for name, value in request.query_pairs if name == "tagKeys"]
    entry["tags"] = {key: it for key, it in entry["tags"].items() if key not in removed} | request.json().get(
        "tags", {}
    )
    return {"tags": entry["tags"]}
