"""The routes, the stored objects and the operations on them."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from clouds.aks import clusters, login, pools, versions
from clouds.aks.arm import GUID, Refusal, merged, require
from clouds.aks.extensions import Extensions
from clouds.emulator import Call, Effect, Emulator, Object, Operation, Pool, Request, Response
from terraform.plugin import Plugin
from terraform.schema import differences

GROUP = "/subscriptions/[^/]+/resourceGroups/([^/]+)"
CLUSTER = f"{GROUP}/providers/Microsoft.ContainerService/managedClusters/([^/]+)"
# Nothing in a request marks the temporary pool of a rotation, but the name that the function gives it.
TEMPORARY_PREFIX = "tmp"
BUSY_STATES = ("Creating", "Updating", "Upgrading", "Deleting")
STATES = {Effect.CREATE: "Creating", Effect.UPGRADE: "Upgrading", Effect.DELETE: "Deleting"}


@dataclass
class Cluster:
    group: str
    # As ARM shows it, but for the pools.
    body: Object
    # The `properties` of each, in the order of creation.
    pools: dict[str, Object]
    default_pool: str
    maintenance: dict[str, Object] = field(default_factory=dict)
    offered: frozenset[versions.Version] = versions.OFFERED
    # Until the provider reads it back, which ends its creation.
    is_new: bool = False
    # Says why a call is refused at once, as it is for want of quota, or None.
    obstacle: Callable[[Call], str | None] = lambda call: None

    @property
    def properties(self) -> Object:
        properties: Object = self.body["properties"]
        return properties


class Cloud(Emulator):
    provider = "azurerm"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.groups: dict[str, Object] = {}
        self.clusters: dict[str, Cluster] = {}
        self._others_groups: set[str] = set()
        self._operations: list[Operation] = []
        self._ended = threading.Condition(self.lock)
        self._url = f"http://127.0.0.1:{self.serve()}"
        self.extensions = Extensions(
            self.calls, lambda scope: "/subnets/" in scope or scope.split("/")[-1] in self.clusters
        )
        self._routes: dict[str, Callable[..., Response]] = {
            **self.extensions.routes,
            "/metadata/endpoints": lambda _: Response(200, login.endpoints(self._url)),
            "/[^/]+/oauth2/v2.0/token": lambda _: Response(200, login.token()),
            r"/operations/(\d+)": self._poll,
            GROUP: self._group,
            f"{GROUP}/resources": self._group_contents,
            CLUSTER: self._cluster,
            f"{CLUSTER}/agentPools/([^/]+)": self._pool,
            f"{CLUSTER}/availableAgentPoolVersions": self._pool_versions,
            f"{CLUSTER}/listCluster(User|Admin)Credential": self._credentials,
            f"{CLUSTER}/maintenanceConfigurations/([^/]+)": self._maintenance,
            # Every network exists, and no key vault.
            ".*/virtualNetworks/.*": lambda _: Response(
                200, {"properties": {"provisioningState": "Succeeded"}}
            ),
            "/subscriptions/[^/]+/(?:resources|providers/Microsoft.KeyVault/vaults)": lambda _: Response(
                200, {"value": []}
            ),
        }

    def start_provider(self) -> Plugin:
        return login.start_provider(self)

    def minor(self, cluster: str) -> int:
        return versions.parse(self.clusters[cluster].properties["currentKubernetesVersion"])[0]

    def pools(self, cluster: str) -> dict[str, Pool]:
        with self.lock:
            return {name: pools.summary(pool) for name, pool in self.clusters[cluster].pools.items()}

    def names(self) -> set[str]:
        with self.lock:
            extensions = self.extensions.assignments | self.extensions.diagnostics
            return self.clusters.keys() | extensions.keys() | (self.groups.keys() - self._others_groups)

    def autoscale(self, cluster: str, pool: str, nodes: int) -> None:
        with self.lock:
            self.clusters[cluster].pools[pool]["count"] = nodes

    def seed_group(self, name: str) -> None:
        """A resource group that someone else made."""
        with self.lock:
            self.groups[name] = {"name": name, "location": "westeurope"}
            self._others_groups.add(name)

    def seed(self, description: Object) -> None:
        """Takes ARM's answer to a GET of a cluster. An operation that it shows has ended."""
        body = deepcopy(description)
        properties, done = body["properties"], {"provisioningState": "Succeeded"}
        properties.setdefault("currentKubernetesVersion", properties["kubernetesVersion"])
        properties |= done
        members = {pool.pop("name"): pool | done for pool in properties.pop("agentPoolProfiles")}
        for pool in members.values():
            pool["currentOrchestratorVersion"] = pools.running(pool)
        default = next(name for name, pool in members.items() if pool["mode"] == "System")
        group = body["id"].split("/")[4]
        with self.lock:
            self.seed_group(group)
            self.clusters[body["name"]] = Cluster(group, body, members, default)

    def handle(self, request: Request) -> Response:
        for pattern, route in self._routes.items():
            if match := re.fullmatch(pattern, request.path, re.IGNORECASE):
                return route(request, *match.groups())
        raise NotImplementedError

    def _group(self, request: Request, name: str) -> Response:
        old = self.groups.get(name)
        if not old and request.method != "PUT":
            raise Refusal("ResourceGroupNotFound", f"Resource group '{name}' could not be found.", 404)
        if request.method == "GET":
            self._pace(self.groups[name])
            return Response(200, self.groups[name]) if name in self.groups else self._group(request, name)
        if request.method == "DELETE":
            call = Call(name, "support", name, Effect.DELETE)
            return self._start(call, self.groups[name], lambda: self.groups.pop(name))
        self.calls.append(Call(name, "support", name, Effect.UPDATE if old else Effect.CREATE))
        self.groups[name] = merged(old or {"id": request.path, "name": name}, request.json())
        return Response(200, self.groups[name])

    def _group_contents(self, request: Request, group: str) -> Response:
        contents = [{"id": it.body["id"]} for it in self.clusters.values() if it.group == group]
        if contents:
            self._ended.wait(1)
        return Response(200, {"value": contents})

    def _find(self, group: str, name: str) -> Cluster:
        if name not in self.clusters or self.clusters[name].group.lower() != group.lower():
            raise Refusal("ResourceNotFound", f"The Resource '{name}' under '{group}' was not found.", 404)
        return self.clusters[name]

    def _cluster(self, request: Request, group: str, name: str) -> Response:
        if request.method == "PUT" and name not in self.clusters:
            return self._create_cluster(request.json(), group, name)
        cluster = self._find(group, name)
        if request.method == "GET":
            self._pace(cluster.properties)
            return Response(200, clusters.shown(self._find(group, name).body, cluster.pools))
        if request.method == "DELETE":
            with self._judging(Call(name, "cluster", name, Effect.DELETE)) as call:
                self._admit(call, cluster, [])
            return self._start(call, cluster.properties, lambda: self.clusters.pop(name, None))
        asked = request.json()
        goal = asked["properties"]["kubernetesVersion"]
        effect = Effect.UPDATE if goal == cluster.properties["kubernetesVersion"] else Effect.UPGRADE
        with self._judging(Call(name, "cluster", name, effect)) as call:
            running = [pools.running(it) for it in cluster.pools.values()]
            body, call.effect = clusters.updated(cluster.body, asked, running)
            call.detail = edits(cluster.body, body)
            if call.effect == Effect.UPGRADE:
                require_offered(body["properties"]["currentKubernetesVersion"], cluster.offered)
            self._admit(call, cluster, [cluster.properties, *cluster.pools.values()])
        cluster.body = body
        return self._start(call, cluster.properties)

    def _create_cluster(self, asked: Object, group: str, name: str) -> Response:
        with self._judging(Call(name, "cluster", name, Effect.CREATE)) as call:
            if group not in self.groups:
                raise Refusal("ResourceGroupNotFound", f"Resource group '{group}' could not be found.", 404)
            (first,) = asked["properties"]["agentPoolProfiles"]
            body, default = clusters.created(group, name, asked), first.pop("name")
            require_offered(body["properties"]["currentKubernetesVersion"], versions.OFFERED)
            # azurerm's create notes that this pool gets the control plane's version, whatever is asked.
            first["orchestratorVersion"] = body["properties"]["kubernetesVersion"]
            pool = pools.created(default, first, body["properties"], []) | {"provisioningState": "Succeeded"}
        self.clusters[name] = Cluster(group, body, {default: pool}, default, is_new=True)
        self.calls.append(Call(name, "pool", default, Effect.CREATE, "with its cluster"))
        return self._start(call, body["properties"])

    def _pool(self, request: Request, group: str, cluster_name: str, name: str) -> Response:
        cluster = self._find(group, cluster_name)
        if request.method == "GET" and name in cluster.pools:
            self._pace(cluster.pools[name])
        old = cluster.pools.get(name)
        if old and request.method == "GET":
            id = f"{cluster.body['id']}/agentPools/{name}"
            return Response(200, {"id": id, "name": name, "properties": old})
        if not old and request.method != "PUT":
            raise Refusal("NotFound", f"Could not find the agentpool: {name}.", 404)

        effect = Effect.DELETE if request.method == "DELETE" else Effect.UPDATE if old else Effect.CREATE
        call = Call(cluster_name, "pool", name, effect, f"{request.method} {name}")
        is_rotation = name.startswith(TEMPORARY_PREFIX) or (
            name == cluster.default_pool and any(it.startswith(TEMPORARY_PREFIX) for it in cluster.pools)
        )
        with self._judging(call):
            try:
                pool = None if effect == Effect.DELETE else self._put_pool(call, cluster, request.json())
            finally:
                if is_rotation:
                    call.name, call.effect = cluster.default_pool, Effect.ROLL
            remaining = [it for it in (cluster.pools | {name: pool}).values() if it]
            require(
                any(it["mode"] == "System" for it in remaining),
                "MustDefineAtLeastOneSystemPool",
                "Must define at least one system pool.",
            )
            self._admit(call, cluster, [cluster.properties, old or {}])
        if not pool:
            return self._start(call, cluster.pools[name], lambda: cluster.pools.pop(name))
        cluster.pools[name] = pool
        return self._start(call, pool)

    def _put_pool(self, call: Call, cluster: Cluster, body: Object) -> Object:
        asked, old = body["properties"], cluster.pools.get(call.name)
        if old:
            pool, call.effect = pools.updated(old, asked, cluster.properties)
            call.detail += f": {edits(old, pool)}"
        else:
            pool = pools.created(call.name, asked, cluster.properties, list(cluster.pools.values()))
        if (
            call.effect in (Effect.CREATE, Effect.UPGRADE)
            and asked.get("orchestratorVersion", "").count(".") > 1
        ):
            require_offered(asked["orchestratorVersion"], cluster.offered)
        return pool

    def _pool_versions(self, request: Request, group: str, name: str) -> Response:
        cluster = self._find(group, name)
        control_plane = versions.parse(cluster.properties["currentKubernetesVersion"])
        usable = sorted(it for it in cluster.offered if versions.fits(it, control_plane))
        listed = [{"kubernetesVersion": versions.spell(it)} for it in usable]
        return Response(200, {"properties": {"agentPoolVersions": listed}})

    def _credentials(self, request: Request, group: str, name: str, role: str) -> Response:
        cluster = self._find(group, name)
        cluster.is_new = False
        return Response(200, clusters.credentials(cluster.body, role))

    def _maintenance(self, request: Request, group: str, cluster_name: str, name: str) -> Response:
        cluster = self._find(group, cluster_name)
        if request.method != "GET":
            effect = Effect.CREATE if cluster.is_new else Effect.UPDATE
            self.calls.append(Call(cluster_name, "cluster", cluster_name, effect, f"{request.method} {name}"))
        if request.method == "DELETE":
            cluster.maintenance.pop(name, None)
            return Response(200)
        if request.method == "PUT":
            cluster.maintenance[name] = merged({}, request.json()["properties"])
            cluster.maintenance[name].get("maintenanceWindow", {}).setdefault("startDate", str(date.today()))
        if name not in cluster.maintenance:
            raise Refusal("NotFound", f"Could not find the maintenance configuration {name}.", 404)
        return Response(200, {"name": name, "properties": cluster.maintenance[name]})

    @contextmanager
    def _judging(self, call: Call) -> Iterator[Call]:
        """Logs the call if it is refused inside."""
        try:
            yield call
        except Refusal as refusal:
            call.refusal, call.is_busy = "{code}: {message}".format(**refusal.body), refusal.status == 409
            self.calls.append(call)
            raise

    def _admit(self, call: Call, cluster: Cluster, rivals: list[Object]) -> None:
        for state in (it["provisioningState"] for it in rivals if it.get("provisioningState") in BUSY_STATES):
            raise Refusal(
                "OperationNotAllowed",
                f"Operation is not allowed because there's an in progress {state.lower()} operation "
                f"(operation ID: {GUID}) on the managed cluster. Please wait for it to finish before "
                "starting a new operation.",
                409,
            )
        if reason := cluster.obstacle(call):
            raise Refusal("BadRequest", reason)

    def _start(self, call: Call, subject: Object, remove: Callable[[], object] | None = None) -> Response:
        """ARM shows what was asked from now on, even if the operation fails."""
        subject["provisioningState"] = "Deleting" if remove else STATES.get(call.effect, "Updating")

        def end(failure: str | None) -> None:
            subject["provisioningState"] = "Failed" if failure else "Succeeded"
            if remove and not failure:
                remove()
            self._ended.notify_all()

        self._operations.append(self.begin(call, end))
        headers = {"Azure-AsyncOperation": f"{self._url}/operations/{len(self._operations) - 1}"}
        return Response(202, None, headers) if remove else Response(200, {}, headers)

    def _poll(self, request: Request, index: str) -> Response:
        operation = self._operations[int(index)]
        if not self._ended.wait_for(lambda: operation.is_done, 1):
            return Response(200, {"status": "InProgress"})
        if operation.failure:
            error = {"code": "OperationFailed", "message": operation.failure}
            return Response(200, {"status": "Failed", "error": error})
        return Response(200, {"status": "Succeeded"})

    def _pace(self, subject: Object) -> None:
        """The provider waits for a deletion by reading the object, with no pause of its own."""
        self._ended.wait_for(lambda: subject.get("provisioningState") != "Deleting", 1)


def require_offered(version: str, offered: frozenset[versions.Version]) -> None:
    require(
        versions.parse(version) in offered,
        "AgentPoolK8sVersionNotSupported",
        f"Version {version} is not supported in this region.",
    )


def edits(old: Object, new: Object) -> str:
    return ", ".join(f"{path}={value}" for path, _, value in differences(old, new))
