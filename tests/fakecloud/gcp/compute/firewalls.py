"""Firewall rules, and whether they admit a connection."""

import re
from ipaddress import IPv4Address, IPv4Network

from ..errors import Json, bad_request, invalid
from ..methods import Call
from ..records import Resource, Vm, link, path_of
from ..shapes import check_name, merged, without_empty
from ..world import World
from .collection import Collection, referenced
from .networks import parse_range
from .operations import operate, operating

TRAFFIC = [{"IPProtocol!": str, "ports": [str]}]
FIREWALLS = Collection(
    "firewalls",
    "firewall",
    "global",
    {
        "name!": str,
        "description": str,
        "network": str,
        "direction": "INGRESS|EGRESS",
        "priority": int,
        "disabled": bool,
        "allowed": TRAFFIC,
        "denied": TRAFFIC,
        "sourceRanges": [str],
        "destinationRanges": [str],
        "sourceTags": [str],
        "targetTags": [str],
        "sourceServiceAccounts": [str],
        "targetServiceAccounts": [str],
        "logConfig": {"enable": bool, "metadata": "EXCLUDE_ALL_METADATA|INCLUDE_ALL_METADATA"},
    },
)
USUAL = {"direction": "INGRESS", "priority": 1000, "disabled": False, "logConfig": {"enable": False}}
SOURCES = {"sourceRanges", "sourceTags", "sourceServiceAccounts"}


def add_defaults(world: World, network: Resource) -> None:
    everything = [{"IPProtocol": name, "ports": ["0-65535"]} for name in ("tcp", "udp")] + [{"IPProtocol": "icmp"}]
    for name, source, allowed in (
        ("internal", "10.128.0.0/9", everything),
        ("ssh", "0.0.0.0/0", [{"IPProtocol": "tcp", "ports": ["22"]}]),
        ("icmp", "0.0.0.0/0", [{"IPProtocol": "icmp"}]),
    ):
        body = USUAL | {"network": link(network.path), "priority": 65534, "sourceRanges": [source], "allowed": allowed}
        path = f"projects/{network.project}/global/firewalls/default-allow-{name}"
        FIREWALLS.add(world, path, body, "google", [network.path])


def _checked(given: Json) -> Json:
    """A rule for ingress that names no source admits the whole internet."""
    rule = without_empty(USUAL | given)
    if ("allowed" in rule) == ("denied" in rule):
        raise bad_request("Exactly one of allowed and denied must be specified.")
    if not 0 <= rule["priority"] <= 65535:
        raise invalid("resource.priority", rule["priority"], "Must be between 0 and 65535.")
    if rule.keys() & {"sourceTags", "targetTags"} and rule.keys() & {"sourceServiceAccounts", "targetServiceAccounts"}:
        raise bad_request("Tags and service accounts cannot be used in one firewall rule.")
    for tag in rule.get("sourceTags", []) + rule.get("targetTags", []):
        check_name(tag, "resource.tags")
    for text in rule.get("sourceRanges", []) + rule.get("destinationRanges", []):
        parse_range(text, "resource.ranges", strict=False)
    for traffic in rule.get("allowed") or rule["denied"]:
        if not re.fullmatch(r"tcp|udp|icmp|esp|ah|sctp|ipip|all|[0-9]{1,3}", traffic["IPProtocol"]):
            raise invalid("resource.allowed.IPProtocol", traffic["IPProtocol"], "Unknown protocol.")
        for ports in traffic.get("ports", []):
            if traffic["IPProtocol"] not in ("tcp", "udp", "sctp", "6", "17"):
                raise invalid("resource.allowed.ports", ports, "Ports may only be specified for TCP, UDP and SCTP.")
            if not re.fullmatch(r"[0-9]+(-[0-9]+)?", ports) or max(map(int, ports.split("-"))) > 65535:
                raise invalid("resource.allowed.ports", ports, "Must be a port or a range of ports.")
    if rule["direction"] == "INGRESS" and not rule.keys() & SOURCES:
        rule["sourceRanges"] = ["0.0.0.0/0"]
    return rule


@FIREWALLS.inserting()
def insert(call: Call) -> Json:
    path, reference = FIREWALLS.new_path(call), call.body.get("network", "global/networks/default")
    network = referenced(call, reference, "networks", "resource.network", "networks.updatePolicy")
    body = _checked(call.body | {"network": link(network.path)})
    return FIREWALLS.create(call, path, body, [network.path], {"FIREWALLS": 1})


@operating("firewalls.patch", f"PATCH {FIREWALLS.one}", body=FIREWALLS.shape)
def patch(call: Call) -> Json:
    rule, given = FIREWALLS.settled(call, "update"), dict(call.body)
    if given.get("network"):
        given["network"] = link(referenced(call, given["network"], "networks", "resource.network").path)
    for name in ("name", "network", "direction"):
        if given.get(name, rule.body[name]) != rule.body[name]:
            raise invalid(f"resource.{name}", given[name], "It cannot be changed.")
    rule.body = _checked(merged(rule.body, given))
    return operate(call, rule.path)


def _names(rule: Json, side: str, vm: Vm | None) -> bool:
    if not vm:
        return False
    tagged = set(rule.get(f"{side}Tags", [])) & set(vm.body["tags"].get("items", []))
    return bool(tagged) or vm.account in rule.get(f"{side}ServiceAccounts", [])


def _within(address: str, ranges: list[str]) -> bool:
    return any(IPv4Address(address) in IPv4Network(text, strict=False) for text in ranges)


def _covers(rule: Json, port: int) -> bool:
    return any(
        int(ports.partition("-")[0]) <= port <= int(ports.rpartition("-")[2])
        for traffic in rule.get("allowed") or rule["denied"]
        if traffic["IPProtocol"] in ("tcp", "6", "all")
        for ports in traffic.get("ports") or ["0-65535"]
    )


def _rules_of(world: World, vm: Vm, direction: str, port: int) -> list[Json]:
    rules = [one.body for one in world.users(path_of(vm.interface["network"]), "firewalls")]
    return [
        rule
        for rule in rules
        if rule["direction"] == direction and not rule["disabled"] and _covers(rule, port)
        if not rule.keys() & {"targetTags", "targetServiceAccounts"} or _names(rule, "target", vm)
    ]


def _verdict(rules: list[Json], implied: bool) -> bool:
    """The lowest priority number wins, and a denial wins a tie."""
    return min(((rule["priority"], "allowed" in rule) for rule in rules), default=(0, implied))[1]


def admits(world: World, target: Vm, source: Vm | str, port: int) -> bool:
    """TCP to the first interface, from a VM or from an address outside."""
    peer = source if isinstance(source, Vm) else None
    origin, destination = peer.interface["networkIP"] if peer else str(source), target.interface["networkIP"]

    def arrives(rule: Json) -> bool:
        return _within(destination, rule.get("destinationRanges", ["0.0.0.0/0"]))

    if peer and peer.interface["network"] != target.interface["network"]:
        return False
    if peer and not _verdict(list(filter(arrives, _rules_of(world, peer, "EGRESS", port))), True):
        return False
    inbound = filter(arrives, _rules_of(world, target, "INGRESS", port))
    return _verdict(
        [r for r in inbound if _within(origin, r.get("sourceRanges", [])) or _names(r, "source", peer)], False
    )


FIREWALLS.serve_reads(has_aggregated=False)
FIREWALLS.serve_delete()
