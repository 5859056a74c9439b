"""AWS: EKS itself, and moto for the services around it, all on one port."""

import base64
import json
import re
from copy import deepcopy
from pathlib import Path

from clouds.eks import access, addons, clusters, groups
from clouds.eks.api import Api
from clouds.eks.model import Cluster, minor_of
from clouds.eks.neighbours import Neighbours
from clouds.emulator import Emulator, Object, Pool, Request, Response
from terraform.plugin import Plugin

SIGNATURE_SCOPE = re.compile(r"Credential=[^/]+/\d+/(?P<region>[^/]+)/(?P<service>[^/]+)/aws4_request")


class Cloud(Emulator):
    provider = "aws"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.neighbours = Neighbours(self.calls)
        self._api = Api(self, self.neighbours)
        self.clusters = self._api.clusters
        # Of every service, once started.
        self.url = ""

    def start(self) -> None:
        self.url = self.url or f"http://127.0.0.1:{self.serve()}"

    def start_provider(self) -> Plugin:
        self.start()
        environment = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": self.url}
        plugin = Plugin(self.provider, environment, self.folder / "aws.log")
        plugin.configure(
            {
                "region": "us-east-1",
                "access_key": "made-up",
                "secret_key": "made-up",
                "skip_metadata_api_check": "true",
                "skip_credentials_validation": True,
                "endpoints": [dict.fromkeys(["eks", "iam", "ec2", "sts"], self.url)],
            }
        )
        return plugin

    def handle(self, request: Request) -> Response:
        scope = SIGNATURE_SCOPE.search(request.headers.get("authorization", ""))
        if not scope:
            return Response(403, {"message": "Missing Authentication Token"})
        if scope["service"] == "eks":
            return Response(200, self._api.handle(scope["region"], request))
        return self.neighbours.handle(scope["service"], scope["region"], request)

    def seed(self, *described: Object) -> None:
        """Puts a running cluster there, from the outputs of `describe-cluster` and of EKS's other `describe-`."""

        def each(word: str) -> list[Object]:
            return [deepcopy(it[word]) for it in described if word in it]

        (shown,) = each("cluster")
        cluster = Cluster(clusters.filled_in(shown, shown["arn"].split(":")[3]))
        clusters.activate(cluster.shown)
        for group in each("nodegroup"):
            cluster.groups[group["nodegroupName"]] = groups.filled_in(group, cluster.shown) | {
                "status": "ACTIVE"
            }
        for addon in each("addon"):
            cluster.addons[addon["addonName"]] = addons.filled_in(addon, cluster.shown) | {"status": "ACTIVE"}
        cluster.associations = {it["associationArn"].split("/")[-1]: it for it in each("association")}
        for entry in each("accessEntry"):
            access.create(cluster, entry)
            cluster.policies[entry["principalArn"]] = {}
        with self.lock:
            self.clusters[cluster.shown["name"]] = cluster

    def connection(self, name: str) -> dict[str, str]:
        """What the provider's ClusterAuth publishes. Raises LookupError until the cluster has an authority."""
        with self.lock:
            shown = self.clusters[name].shown
            authority, endpoint = shown["certificateAuthority"]["data"], shown["endpoint"]
        kubeconfig = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [
                {"name": name, "cluster": {"server": endpoint, "certificate-authority-data": authority}}
            ],
            "users": [{"name": name, "user": {"token": "k8s-aws-v1.made-up"}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name,
        }
        certificate = base64.b64decode(authority).decode()
        return {"kubeconfig": json.dumps(kubeconfig), "endpoint": endpoint, "clusterCA": certificate}

    def minor(self, cluster: str) -> int:
        with self.lock:
            return minor_of(self.clusters[cluster].shown["version"])

    def pools(self, cluster: str) -> dict[str, Pool]:
        with self.lock:
            found = self.clusters[cluster].groups
            return {name: groups.as_pool(it, self.neighbours) for name, it in found.items()}

    def names(self) -> set[str]:
        with self.lock:
            return {*self.clusters, *self.neighbours.roles(), *self.neighbours.templates()}

    def autoscale(self, cluster: str, pool: str, nodes: int) -> None:
        with self.lock:
            self.clusters[cluster].groups[pool]["scalingConfig"]["desiredSize"] = nodes
