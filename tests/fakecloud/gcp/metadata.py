"""The metadata server. It knows a VM by the connection's source address."""

import json
import zlib
from ipaddress import IPv4Network
from typing import Any
from urllib.parse import unquote

from ..httpd import Reply, Request
from . import oauth
from .compute.lifecycle import full_name
from .errors import Json
from .records import Vm, last_part, path_of
from .world import World

ROOT = "/computeMetadata/v1/"
PARAMETERS = {"alt", "recursive", "wait_for_change", "timeout_sec", "last_etag", "scopes"}
# The server hands out one token until it has this long left.
RENEWAL_SECONDS = 300


def concerns(request: Request) -> bool:
    is_probe = request.path == "/" and "metadata-flavor" in request.headers
    return is_probe or request.path.startswith("/computeMetadata/")


def handle(world: World, request: Request) -> Reply:
    with world.core:
        vm = world.vm_at.get(request.source)
        if not vm:
            return Reply(404)
        reply = _answer(world, vm, request)
    reply.headers |= {"Metadata-Flavor": "Google", "Server": "Metadata Server for VM"}
    return reply


def _answer(world: World, vm: Vm, request: Request) -> Reply:
    query = request.query
    if request.headers.get("metadata-flavor") != "Google" or "x-forwarded-for" in request.headers:
        return Reply(403, b"Missing Metadata-Flavor:Google header.\n")
    if request.method != "GET":
        return Reply(405)
    if query.keys() - PARAMETERS or not query.get("timeout_sec", "0").isdecimal():
        return Reply(400, b"fakecloud does not model this query\n")
    if request.path == "/":
        return Reply(200, b"computeMetadata/\n")

    def look() -> Reply:
        return _value(world, vm, request) if vm.id in world.vms else Reply(503)

    if query.get("wait_for_change", "").lower() == "true" and look().status == 200:
        known = query.get("last_etag") or look().headers["ETag"]
        world.core.wait_until(lambda: look().headers.get("ETag") != known, float(query.get("timeout_sec", 3600)))
    return look()


def _value(world: World, vm: Vm, request: Request) -> Reply:
    names = [unquote(name) for name in request.path.removeprefix(ROOT).split("/") if name]
    node: Any = _tree(world, vm)
    for name in names:
        node = node.get(name) if isinstance(node, dict) else None
    if callable(node):
        node = node()
    if node is None:
        return Reply(404, b"Not Found\n")
    is_json = names[-1:] == ["token"] and names[1] == "service-accounts"
    if request.query.get("alt") == "json" or (isinstance(node, dict) and request.query.get("recursive") == "true"):
        node, is_json = json.dumps(node, default=lambda _: None), True
    elif isinstance(node, dict):
        node = "".join(f"{name}{'/' * isinstance(value, dict)}\n" for name, value in node.items())
    elif isinstance(node, list):
        node = "".join(f"{line}\n" for line in node)
    body = str(node).encode()
    kind = "application/json" if is_json else "application/text"
    return Reply(200, body, {"Content-Type": kind, "ETag": f"{zlib.crc32(body):016x}"})


def _attributes(metadata: Json) -> Json:
    return {item["key"]: item.get("value", "") for item in metadata.get("items", [])}


def _token(world: World, vm: Vm) -> str | None:
    if not (account := world.accounts.get(vm.account or "")):
        return None
    margin = min(RENEWAL_SECONDS, world.core.settings.token_lifetime / 2)
    if not vm.token or vm.token.account is not account or vm.token.expires < world.core.now() + margin:
        scopes = vm.body["serviceAccounts"][0].get("scopes", [])
        vm.token = world.issue(f"account/{account.email}/{vm.name}", account, scopes)
    return json.dumps(oauth.bearer(world, vm.token))


def _interface(world: World, interface: Json, number: str) -> Json:
    subnet = IPv4Network(world.at(path_of(interface["subnetwork"])).body["ipCidrRange"])
    configs = interface.get("accessConfigs", [])
    return {
        "ip": interface["networkIP"],
        "gateway": str(subnet[1]),
        "subnetmask": str(subnet.netmask),
        "network": f"projects/{number}/networks/{last_part(interface['network'])}",
        "access-configs": {str(i): {"external-ip": config.get("natIP", "")} for i, config in enumerate(configs)},
    }


def _tree(world: World, vm: Vm) -> Json:
    project, accounts = world.project(vm.project), {}
    for wanted in vm.body.get("serviceAccounts", []):
        account = {"email": wanted["email"], "scopes": wanted.get("scopes", []), "token": lambda: _token(world, vm)}
        accounts = {"default": account, wanted["email"]: account}
    interfaces = [_interface(world, one, project.number) for one in vm.body["networkInterfaces"]]
    return {
        "instance": {
            "attributes": _attributes(vm.body["metadata"]),
            "hostname": full_name(vm),
            "id": int(vm.id),
            "image": vm.image,
            "machine-type": f"projects/{project.number}/machineTypes/{last_part(vm.body['machineType'])}",
            "maintenance-event": "NONE",
            "name": vm.name,
            "network-interfaces": {str(index): interface for index, interface in enumerate(interfaces)},
            "preempted": str(vm.preempted).upper(),
            "scheduling": {"preemptible": str(vm.market == "spot").upper()},
            "service-accounts": accounts,
            "tags": json.dumps(vm.body["tags"].get("items", [])),
            "zone": f"projects/{project.number}/zones/{vm.location}",
        },
        "project": {
            "attributes": _attributes(project.metadata),
            "numeric-project-id": int(project.number),
            "project-id": project.id,
        },
    }
