"""Checks fakecloud's wire log against botocore's service models, so neap and its fake cannot share a misreading."""

import base64
import importlib
import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

Message = dict[str, Any]  # a request or a reply, as the log has it
Problems = Iterator[str]

# They belong to signing or to every reply, not to an operation.
TRANSPORT_HEADERS = {"x-amz-date", "x-amz-content-sha256", "x-amz-security-token", "x-amz-request-id"}
# The models' patterns are Java's.
UNICODE_CLASSES = {r"\p{L}": r"\w", r"\p{N}": r"\d", r"\p{Z}": r"\s"}


def violations(calls: list[dict[str, Any]]) -> list[str]:
    """What is wrong in the answer to `GET /_fake/calls?wire=1`, one line each."""
    return [
        f"call {index}, {call['service']}:{call['action']}: {problem}"
        for index, call in enumerate(calls)
        for problem in _check(call)
    ]


@cache
def _model(service: str) -> Any:
    service = {
        "elasticfilesystem": "efs",
        "elasticloadbalancing": "elbv2",
        "monitoring": "cloudwatch",
        "servicequotas": "service-quotas",
    }.get(service, service)
    session = importlib.import_module("botocore.session").get_session()
    return session.get_service_model(service) if service in session.get_available_services() else None


def _check(call: dict[str, Any]) -> Problems:
    model = _model(call["service"])
    if not model or call["action"] not in model.operation_names:
        yield "unknown operation"
        return
    operation, reply = model.operation_model(call["action"]), call["reply"]
    protocol = model.protocol
    if "query" in model.metadata.get("protocols", []):  # CloudWatch takes several
        protocol = "json" if "x-amz-target" in call["request"]["headers"] else "query"
    check_request, check_reply = {
        "ec2": (_query_request, _query_reply),
        "query": (_query_request, _query_reply),
        "json": (_json_request, _json_reply),
        "rest-xml": (_rest_request, _rest_reply),
        "rest-json": (_rest_json_request, _rest_json_reply),
    }[protocol]
    try:
        yield from check_request(operation, call["request"])
        if reply and reply["status"] < 300:
            yield from check_reply(operation, reply)
        elif reply and reply["status"] != 304:
            yield from _error_reply("query" if call["service"] == "route53" else protocol, reply)
    except (ParseError, json.JSONDecodeError) as problem:
        yield f"a body does not parse: {problem}"


def _parses(parse: Callable[[str], object], text: str) -> bool:
    try:
        parse(text)
    except ValueError:
        return False
    return True


def _bounds(shape: Any, size: float, where: str) -> Problems:
    if not shape.metadata.get("min", size) <= size <= shape.metadata.get("max", size):
        yield f"{where}: {size} is outside {shape.metadata.get('min', '')}..{shape.metadata.get('max', '')}"


def _scalar(shape: Any, text: str, where: str) -> Problems:
    kind = shape.type_name
    if kind == "string":
        yield from _bounds(shape, len(text), f"{where} length")
        if shape.enum and text not in shape.enum:
            yield f"{where}: {text!r} is not in the enum"
        pattern = shape.metadata.get("pattern", "(?s).*")
        for java, python in UNICODE_CLASSES.items():
            pattern = pattern.replace(java, python)
        if not re.fullmatch(pattern, text):
            yield f"{where}: {text[:80]!r} does not match the pattern"
    elif kind in ("integer", "long") and re.fullmatch("-?[0-9]+", text):
        yield from _bounds(shape, int(text), where)
    elif kind in ("float", "double") and _parses(float, text):
        yield from _bounds(shape, float(text), where)
    elif not (
        (kind == "boolean" and text in ("true", "false"))
        or (kind == "timestamp" and (_parses(datetime.fromisoformat, text) or _parses(parsedate_to_datetime, text)))
        or (kind == "blob" and _parses(lambda data: base64.b64decode(data, validate=True), text))
    ):
        yield f"{where}: {text[:80]!r} is not of type {kind}"


def _members(shape: Any, by_wire_name: dict[str, str], present: list[str], where: str) -> Problems:
    for name in present:
        if name not in by_wire_name:
            yield f"{where}.{name}: not a member"
    for wire, name in by_wire_name.items():
        if name in shape.required_members and wire not in present:
            yield f"{where}.{wire}: required but missing"


def _query_name(name: str, member: Any, ec2: bool) -> str:
    wire: str = member.serialization.get("name", name)
    return str(member.serialization.get("queryName", wire[0].upper() + wire[1:])) if ec2 else wire


def _form(shape: Any, node: dict[str, Any], where: str, ec2: bool) -> Problems:
    """`node` is the form split at its dots; a value is under the key "."."""
    if shape.type_name == "structure":
        names = {_query_name(name, member, ec2): name for name, member in shape.members.items()}
        yield from _members(shape, names, list(node), where)
        for wire in node.keys() & names.keys():
            yield from _form(shape.members[names[wire]], node[wire], f"{where}.{wire}", ec2)
    elif shape.type_name == "list":
        if not ec2 and node.keys() == {"member"}:
            node = node["member"]
        elif not ec2 and node == {".": ""}:
            node = {}
        elif not ec2:
            yield f"{where}: a list's items go under .member"
            return
        if node.keys() != {str(index + 1) for index in range(len(node))}:
            yield f"{where}: a list's items are numbered from 1"
            return
        yield from _bounds(shape, len(node), f"{where} length")
        for index, item in node.items():
            yield from _form(shape.member, item, f"{where}.{index}", ec2)
    elif node.keys() != {"."}:
        yield f"{where}: a {shape.type_name} has no members"
    else:
        yield from _scalar(shape, node["."], where)


def _query_request(operation: Any, request: Message) -> Problems:
    form = dict(parse_qsl(request["body"] or request["target"].partition("?")[2], keep_blank_values=True))
    if (form.pop("Action", ""), form.pop("Version", "")) != (operation.name, operation.metadata["apiVersion"]):
        yield "request: wrong Action or Version"
    tree: dict[str, Any] = {}
    for name, value in form.items():
        node = tree
        for part in name.split("."):
            node = node.setdefault(part, {})
        node["."] = value
    if operation.input_shape:
        yield from _form(operation.input_shape, tree, "request", operation.metadata["protocol"] == "ec2")
    elif tree:
        yield "request: the operation takes no parameters"


def _parse_xml(text: str) -> Element:
    root = fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _xml(shape: Any, element: Element, where: str) -> Problems:
    if shape.type_name in ("structure", "list") and (element.text or "").strip():
        yield f"{where}: text in a {shape.type_name}"
    if shape.type_name == "structure":
        inside = {name: member for name, member in shape.members.items() if "location" not in member.serialization}
        names = {member.serialization.get("name", name): name for name, member in inside.items()}
        yield from _members(shape, names, [child.tag for child in element], where)
        for wire, name in names.items():
            member, found = inside[name], element.findall(wire)
            if member.serialization.get("flattened"):
                member = member.member
            elif len(found) > 1:
                yield f"{where}.{wire}: repeated"
            for child in found:
                yield from _xml(member, child, f"{where}.{wire}")
    elif shape.type_name == "list":
        item = shape.member.serialization.get("name", "member")
        yield from _bounds(shape, len(element), f"{where} length")
        for child in element:
            if child.tag != item:
                yield f"{where}.{child.tag}: items are called {item}"
            yield from _xml(shape.member, child, f"{where}.{item}")
    elif len(element):
        yield f"{where}: a {shape.type_name} has no members"
    else:
        yield from _scalar(shape, element.text or "", where)


def _query_reply(operation: Any, reply: Message) -> Problems:
    root, shape = _parse_xml(reply["body"]), operation.output_shape
    ec2 = operation.metadata["protocol"] == "ec2"
    if root.tag != f"{operation.name}Response":
        yield f"reply: the root is {root.tag}"
    envelope = ["ResponseMetadata"] if not ec2 else ["requestId"] if shape else ["requestId", "return"]
    root[:] = [child for child in root if child.tag not in envelope]
    expected = [shape.serialization["resultWrapper"]] if shape and not ec2 else []
    if shape and ec2:
        yield from _xml(shape, root, "reply")
    elif [child.tag for child in root] != expected:
        yield f"reply: holds {[child.tag for child in root]}, not {expected}"
    elif shape:
        yield from _xml(shape, root[0], "reply")


def _json(shape: Any, value: Any, where: str) -> Problems:
    kind = shape.type_name
    if kind == "structure" and isinstance(value, dict):
        yield from _members(shape, {name: name for name in shape.members}, list(value), where)
        for name in value.keys() & shape.members.keys():
            yield from _json(shape.members[name], value[name], f"{where}.{name}")
    elif kind == "map" and isinstance(value, dict):
        for name, inner in value.items():
            yield from _scalar(shape.key, name, f"{where} key")
            yield from _json(shape.value, inner, f"{where}.{name}")
    elif kind == "list" and isinstance(value, list):
        yield from _bounds(shape, len(value), f"{where} length")
        for inner in value:
            yield from _json(shape.member, inner, f"{where}[]")
    elif (kind in ("string", "blob")) != isinstance(value, str):
        yield f"{where}: {value!r} is not of type {kind}"
    elif kind != "timestamp" or not isinstance(value, int | float):
        yield from _scalar(shape, value if isinstance(value, str) else json.dumps(value), where)


def _json_request(operation: Any, request: Message) -> Problems:
    headers, facts = request["headers"], operation.metadata
    if headers.get("x-amz-target") != f"{facts['targetPrefix']}.{operation.name}":
        yield "request: wrong X-Amz-Target"
    if headers.get("content-type") != f"application/x-amz-json-{facts['jsonVersion']}":
        yield "request: wrong Content-Type"
    yield from _json(operation.input_shape, json.loads(request["body"]), "request")


def _json_reply(operation: Any, reply: Message) -> Problems:
    if operation.output_shape:
        yield from _json(operation.output_shape, json.loads(reply["body"]), "reply")


def _located(shape: Any, location: str, given: dict[str, str], where: str) -> Problems:
    """The members that travel in the path, the query or the headers."""
    members = shape.members if shape else {}
    placed = {name: member for name, member in members.items() if member.serialization.get("location") == location}
    names = {member.serialization.get("name", name): name for name, member in placed.items()}
    if location == "header":
        names = {wire.lower(): name for wire, name in names.items()}
        maps = [member.serialization for member in members.values()]
        free = tuple(one["name"] for one in maps if one.get("location") == "headers")
        given = {
            name: value
            for name, value in given.items()
            if name in names or (name.startswith(("x-amz-", "if-")) and not name.startswith(free))
            if name not in TRANSPORT_HEADERS
        }
    yield from _members(shape, names, list(given), where)
    for wire in given.keys() & names.keys():
        member = placed[names[wire]]
        yield from _scalar(member.member if member.type_name == "list" else member, given[wire], f"{where}.{wire}")


def _rest_body(shape: Any, body: str, where: str) -> Problems:
    name = shape.serialization.get("payload") if shape else None
    payload = shape.members[name] if name else shape
    if not body:
        if name and name in shape.required_members:
            yield f"{where}.{name}: required but missing"
    elif not payload:
        yield f"{where}: has a body"
    elif payload.type_name == "structure":
        root = _parse_xml(body)
        if name and root.tag != payload.serialization.get("name", name):
            yield f"{where}: the root is {root.tag}"
        yield from _xml(payload, root, where)


def _rest_request(operation: Any, request: Message) -> Problems:
    shape, headers = operation.input_shape, dict(request["headers"])
    path, _, query_text = request["target"].partition("?")
    template, _, fixed_text = operation.http["requestUri"].partition("?")
    query, fixed = (dict(parse_qsl(text, keep_blank_values=True)) for text in (query_text, fixed_text))
    pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template.replace("{Key+}", "(?P<Key>.+)"))
    route = re.fullmatch(pattern + "/?", path)
    if not route or request["method"] != operation.http["method"] or not fixed.items() <= query.items():
        yield f"request: not {operation.http['method']} {operation.http['requestUri']}"
        return
    checksums = [name for name in headers if name.startswith("x-amz-checksum-") or name == "content-md5"]
    if operation.http_checksum:
        if operation.http_checksum.get("requestChecksumRequired") and not checksums:
            yield "request: a checksum is required but missing"
        headers = {name: value for name, value in headers.items() if name not in checksums}
    yield from _located(shape, "uri", {name: unquote(text) for name, text in route.groupdict().items()}, "request")
    yield from _located(shape, "querystring", {k: v for k, v in query.items() if k not in (*fixed, "x-id")}, "request")
    yield from _located(shape, "header", headers, "request")
    yield from _rest_body(shape, request["body"], "request")


def _rest_reply(operation: Any, reply: Message) -> Problems:
    yield from _located(operation.output_shape, "header", reply["headers"], "reply")
    if operation.http["method"] != "HEAD":
        yield from _rest_body(operation.output_shape, reply["body"], "reply")


def _rest_json_request(operation: Any, request: Message) -> Problems:
    shape, (path, _, query) = operation.input_shape, request["target"].partition("?")
    route = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", operation.http["requestUri"]), path)
    if not route or request["method"] != operation.http["method"]:
        yield f"request: not {operation.http['method']} {operation.http['requestUri']}"
        return
    yield from _located(shape, "uri", route.groupdict(), "request")
    yield from _located(shape, "querystring", dict(parse_qsl(query)), "request")
    body = json.loads(request["body"] or "{}")
    placed = [name for name, member in shape.members.items() if "location" in member.serialization]
    for name in body.keys() & placed:
        yield f"request.{name}: not a member of the body"
    if request["body"]:
        yield from _json(shape, route.groupdict() | body, "request")


def _rest_json_reply(operation: Any, reply: Message) -> Problems:
    if reply["status"] != operation.http.get("responseCode", 200):
        yield f"reply: the status is {reply['status']}"
    if operation.output_shape:
        yield from _json_reply(operation, reply)


def _error_reply(protocol: str, reply: Message) -> Problems:
    if protocol.endswith("json"):
        code = json.loads(reply["body"]).get("__type") or reply["headers"].get("x-amzn-errortype")
    else:
        root, path = {
            "ec2": ("Response", "Errors/Error/Code"),
            "query": ("ErrorResponse", "Error/Code"),
            "rest-xml": ("Error", "Code"),
        }[protocol]
        document = _parse_xml(reply["body"])
        code = document.tag == root and document.findtext(path)
    if not code:
        yield "reply: an error without a code in its place"
