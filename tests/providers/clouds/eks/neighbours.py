"""IAM, EC2 and STS, which moto plays. Their writes take no time."""

import os
import re
from typing import Any
from urllib.parse import parse_qsl

from moto.core.models import DEFAULT_ACCOUNT_ID as ACCOUNT
from moto.core.request import Request as MotoRequest
from moto.ec2.models import ec2_backends
from moto.ec2.responses import EC2Response
from moto.iam.models import iam_backends
from moto.iam.responses import IamResponse
from moto.sts.responses import TokenResponse

from clouds.emulator import Call, Effect, Request, Response

__all__ = ["ACCOUNT", "Neighbours"]

SERVICES: dict[str, Any] = {"iam": IamResponse, "ec2": EC2Response, "sts": TokenResponse}
EFFECTS = {
    "CreateRole": Effect.CREATE,
    "DeleteRole": Effect.DELETE,
    "CreateLaunchTemplate": Effect.CREATE,
    "DeleteLaunchTemplate": Effect.DELETE,
}


class Neighbours:
    def __init__(self, calls: list[Call]) -> None:
        os.environ["MOTO_IAM_LOAD_MANAGED_POLICIES"] = "true"
        self._calls = calls
        self._regions: set[str] = set()
        # The roles that are being created or deleted, which takes several calls.
        self._under_way: dict[str, Effect] = {}

    def roles(self) -> dict[str, Any]:
        return {role.name: role for role in iam_backends[ACCOUNT]["aws"].roles.values()}

    def templates(self) -> dict[str, Any]:
        backends = [ec2_backends[ACCOUNT][region] for region in self._regions]
        return {it.name: it for backend in backends for it in backend.launch_templates.values()}

    def template(self, id_or_name: str) -> Any:
        return next((it for it in self.templates().values() if id_or_name in (it.id, it.name)), None)

    def seed_template(self, region: str, name: str, first: dict[str, Any], *later: dict[str, Any]) -> str:
        """Makes a template from the data of each version, and returns its id."""
        self._regions.add(region)
        template = ec2_backends[ACCOUNT][region].create_launch_template(name, "", first, {})
        for data in later:
            template.create_version(data, "")
        return str(template.id)

    def lets_in(self, arn: str, service: str) -> bool:
        """Whether the service can assume the role. Other accounts' roles stand for those made beforehand."""
        if not arn.startswith(f"arn:aws:iam::{ACCOUNT}:"):
            return re.fullmatch(r"arn:aws[-\w]*:iam::\d{12}:role/.+", arn) is not None
        return any(
            it.arn == arn and service in it.assume_role_policy_document for it in self.roles().values()
        )

    def handle(self, service: str, region: str, request: Request) -> Response:
        form = dict(parse_qsl(request.body.decode()))
        action, name = form["Action"], self._subject(form)
        if service == "ec2":
            self._regions.add(region)
        # Moto finds the region in the host's name, which it never calls.
        host = "iam.amazonaws.com" if service == "iam" else f"{service}.{region}.amazonaws.com"
        headers = request.headers | {"host": host}
        passed = MotoRequest.from_values(
            base_url=f"https://{host}", method="POST", headers=headers, data=request.body
        )
        status, _, body = SERVICES[service].dispatch(passed, passed.url, passed.headers)
        text = body if isinstance(body, str) else body.decode()
        if action == "CreateLaunchTemplate" and status == 200:
            self._keep_own_tags_out_of_data(name)
        self._log(action, name, text if status >= 400 else None)
        return Response(status, text.encode(), {"Content-Type": "text/xml"})

    def _subject(self, form: dict[str, str]) -> str:
        template = self.template(form.get("LaunchTemplateId") or form.get("ResourceId.1", ""))
        return template.name if template else form.get("RoleName") or form.get("LaunchTemplateName", "")

    def _log(self, action: str, name: str, refusal: str | None) -> None:
        # In the provider's iam/role.go a creation ends with GetRole, and a deletion starts with this listing.
        if action == "CreateRole":
            self._under_way[name] = Effect.CREATE
        elif action == "ListInstanceProfilesForRole":
            self._under_way[name] = Effect.DELETE
        elif action == "GetRole":
            self._under_way.pop(name, None)
        if not action.startswith(("Get", "List", "Describe")):
            effect = EFFECTS.get(action) or self._under_way.get(name, Effect.UPDATE)
            self._calls.append(Call(name, "support", name, effect, action, refusal))

    def _keep_own_tags_out_of_data(self, name: str) -> None:
        """Moto adds a template's own tags to those for its instances. EC2's API has them apart."""
        data = self.template(name).latest_version().data
        specifications = data.get("TagSpecifications", [])
        data["TagSpecifications"] = [it for it in specifications if it["ResourceType"] != "launch-template"]
