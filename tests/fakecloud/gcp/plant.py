"""Makes things exist that neap did not make. Mostly through the API's own methods, unlogged and at once."""

import json
from collections.abc import Callable
from urllib.parse import quote

from ..calls import Entry
from ..httpd import Request
from . import methods, rsa
from .compute import images
from .errors import Json
from .methods import Call
from .records import FileSystem
from .world import World

COLLECTIONS = {
    "network": "global/networks",
    "subnetwork": "regions/{region}/subnetworks",
    "firewall": "global/firewalls",
    "router": "regions/{region}/routers",
    "address": "regions/{region}/addresses",
    "globalAddress": "global/addresses",
    "instanceTemplate": "global/instanceTemplates",
    "resourcePolicy": "regions/{region}/resourcePolicies",
    "reservation": "zones/{zone}/reservations",
    "disk": "zones/{zone}/disks",
    "instance": "zones/{zone}/instances",
}
DEFAULTS: dict[str, Json] = {
    "network": {"autoCreateSubnetworks": False},
    "subnetwork": {"ipCidrRange": "10.0.0.0/24", "privateIpGoogleAccess": True},
    "resourcePolicy": {"groupPlacementPolicy": {"collocation": "COLLOCATED"}},
    "reservation": {"specificReservationRequired": True},
}


class Planter:
    def __init__(self, world: World, project: str) -> None:
        self.world, self.project = world, world.project(project)

    def call(self, verb: str, target: str, body: Json | bytes | None = None) -> Json:
        text = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
        request = Request(verb, target, {"content-type": "application/json", "content-length": ""}, text, "")
        found = methods.route(request)
        if not found:
            raise ValueError(f"there is no method at {verb} {target}")
        entry, operator = Entry("", "", "", True, 0), self.world.tokens["testing"]
        result = found[0].run(Call(self.world, found[0], found[1], request, entry, operator, "planted"))
        if not isinstance(result, dict) or "error" in result:
            raise ValueError(f"{verb} {target}: {result}")
        return result

    def plant(self, kind: str, **fields: object) -> None:
        special: dict[str, Callable[..., None]] = {
            "binding": self._binding,
            "bucket": self._bucket,
            "connection": self._connection,
            "filestore": self._filestore,
            "image": self._image,
            "metadata": self._metadata,
            "nfs": self._nfs,
            "serviceAccount": self._account,
        }
        if kind in special:
            special[kind](**fields)
        elif kind in COLLECTIONS:
            self._compute(kind, DEFAULTS.get(kind, {}) | fields)
        else:
            raise ValueError(f"kind must be toolkit or one of {sorted([*special, *COLLECTIONS])}")

    def _compute(self, kind: str, body: Json) -> None:
        place = COLLECTIONS[kind].format(region=body.pop("region", None), zone=body.pop("zone", None))
        if "/" not in body.get("network", "/"):
            body["network"] = f"global/networks/{body['network']}"
        self.call("POST", f"/compute/beta/projects/{self.project.id}/{place}", body)
        if body.get("labels") and kind in ("address", "globalAddress"):
            path = f"projects/{self.project.id}/{place}/{body['name']}"
            labels = {"labels": body["labels"], "labelFingerprint": self.world.at(path).body["labelFingerprint"]}
            self.call("POST", f"/compute/v1/{path}/setLabels", labels)

    def _image(self, name: str = "", **body: object) -> None:
        images.add(self.world, self.project.id, name or f"{body['family']}-v1", body, "planted")

    def _bucket(self, name: str, objects: dict[str, str] | None = None, **body: object) -> None:
        uniform = {"iamConfiguration": {"uniformBucketLevelAccess": {"enabled": True}}}
        self.call("POST", f"/storage/v1/b?project={self.project.id}", {"name": name, **uniform, **body})
        for key, text in (objects or {}).items():
            self.call("POST", f"/upload/storage/v1/b/{name}/o?uploadType=media&name={quote(key)}", text.encode())

    def _binding(self, role: str, member: str, bucket: str = "", account: str = "") -> None:
        policy = self.world.accounts[account].policy if account else self.project.policy
        (self.world.buckets[bucket].policy if bucket else policy).grants[role, member, ""] = "planted"

    def _account(self, name: str, roles: list[str] | None = None, public_key: str = "") -> None:
        email = name if "@" in name else self.project.email_of(name)
        account = self.world.accounts.get(email) or self.world.add_account(email, self.project.id, {}, "planted")
        account.keys += [rsa.read_public_key(public_key)] if public_key else []
        for role in roles or []:
            self._binding(role, f"serviceAccount:{email}")

    def _metadata(self, items: dict[str, str]) -> None:
        held = self.project.metadata
        wanted = held.get("items", []) + [{"key": key, "value": value} for key, value in items.items()]
        self.call("POST", f"/compute/v1/projects/{self.project.id}/setCommonInstanceMetadata", held | {"items": wanted})

    def _connection(self, network: str, ranges: list[str]) -> None:
        body = {"network": f"projects/{self.project.number}/global/networks/{network}", "reservedPeeringRanges": ranges}
        self.call("POST", "/servicenetworking/v1/services/servicenetworking.googleapis.com/connections", body)

    def _filestore(self, name: str, location: str, network: str = "default", **body: object) -> None:
        share = {"name": "nfsshare", "capacityGb": "1024"}
        usual = {"tier": "BASIC_HDD", "fileShares": [share], "networks": [{"network": network, "modes": ["MODE_IPV4"]}]}
        target = f"/file/v1/projects/{self.project.id}/locations/{location}/instances?instanceId={name}"
        self.call("POST", target, usual | body)

    def _nfs(self, address: str, path: str, lustre: bool = False) -> None:
        """Someone's own server, which no API lists."""
        service, name, birth = "lustre" if lustre else "nfs", f"{address}:{path}", self.world.birth("planted")
        share = FileSystem(service, name, {"state": "READY"}, birth, "planted", None, address, path)
        self.world.file_systems[service, name] = share
        self.world.serve_shares_at(address)
