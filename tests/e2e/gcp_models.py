"""Checks fakecloud's wire log against Google's discovery documents, so neap and its fake cannot share a misreading."""

import importlib.util
import json
import re
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

Json = dict[str, Any]
Problems = Iterator[str]

# The token endpoint and the tunnel are not described by any document, and the library has none for Lustre.
UNDOCUMENTED = ("oauth2", "iap", "lustre")
TYPES = {"string": (str,), "boolean": (bool,), "integer": (int,), "number": (int, float), "array": (list,)}
RANGES = {"int32": (-(2**31), 2**31), "uint32": (0, 2**32), "int64": (-(2**63), 2**63), "uint64": (0, 2**64)}


def violations(calls: list[Json]) -> list[str]:
    """What is wrong in the answer to `GET /_fake/calls?wire=1`, one line each."""
    seen: set[str] = set()  # a controller asks and hears the same over and over
    found = []
    for index, call in enumerate(calls):
        request, reply = call["request"], call["reply"] or {}
        exchange = repr((request["method"], request["target"], request["body"], reply.get("body")))
        if call["cloud"] == "gcp" and call["service"] not in UNDOCUMENTED and exchange not in seen:
            seen.add(exchange)
            found += [f"call {index}, {call['service']}:{call['action']}: {problem}" for problem in _check(call)]
    return found


@cache
def document(service: str, version: str) -> Json:
    package = importlib.util.find_spec("googleapiclient")
    assert package and package.origin
    folder = Path(package.origin).parent / "discovery_cache/documents"
    found: Json = json.loads((folder / f"{service}.{version}.json").read_text())
    return found


@cache
def _routes(service: str, version: str) -> list[tuple[str, Json]]:
    """Each method with the pattern of its path, the most literal first."""

    def methods(resource: Json) -> Iterator[Json]:
        yield from resource.get("methods", {}).values()
        for child in resource.get("resources", {}).values():
            yield from methods(child)

    def pattern(template: str, method: Json) -> str:
        def variable(found: re.Match[str]) -> str:
            whole = method["parameters"][found[2]].get("pattern", ".+").strip("^$")
            return f"(?P<{found[2]}>{whole if found[1] else '[^/]+'})"

        return re.sub(r"\{(\+?)(\w+)\}", variable, template)

    api, routes = document(service, version), []
    for method in methods(api):
        routes.append((pattern("/" + (api["servicePath"] or f"{service}/") + method["path"], method), method))
        if upload := method.get("mediaUpload"):
            routes.append((pattern(upload["protocols"]["simple"]["path"], method), method))
    return sorted(routes, key=lambda route: (":" not in route[1]["path"], -len(re.sub(r"\(.*?\)", "", route[0]))))


@cache
def find_method(service: str, version: str, verb: str, path: str) -> tuple[Json, dict[str, str]] | None:
    words = set(re.split("[/:]", path))
    for pattern, method in _routes(service, version):
        literals = set(re.split("[/:]", re.sub(r"\{.*?\}", "", method["path"])))
        if method["httpMethod"] == verb and literals <= words and (found := re.fullmatch(pattern, path)):
            return method, {name: unquote(text) for name, text in found.groupdict().items()}
    return None


def _check(call: Json) -> Problems:
    request, reply = call["request"], call["reply"]
    path, _, query_text = request["target"].partition("?")
    version = "beta" if path.startswith("/compute/beta/") else "v1"
    if not (found := find_method(call["service"], version, request["method"], path)):
        yield f"no method is at {request['method']} {path}"
        return
    (method, parts), api = found, document(call["service"], version)
    query, schemas = parse_qsl(query_text, keep_blank_values=True), api["schemas"]
    yield from _parameters(api["parameters"] | method.get("parameters", {}), [*parts.items(), *query])
    if selection := dict(query).get("fields"):
        yield from _selection(schemas, method.get("response", {}), selection)
    try:
        if request["body"] and not path.startswith("/upload/"):
            patch = request["method"] == "PATCH"
            yield from _value(schemas, method.get("request", {}), json.loads(request["body"]), "request", patch)
        if reply and reply["status"] >= 400:
            yield from _error(reply["status"], json.loads(reply["body"]))
        elif reply and reply["body"] and dict(query).get("alt") != "media":
            yield from _value(schemas, method.get("response", {}), json.loads(reply["body"]), "reply", False)
    except json.JSONDecodeError as problem:
        yield f"a body does not parse: {problem}"


def _parameters(declared: Json, given: list[tuple[str, str]]) -> Problems:
    names = [name for name, _ in given]
    for name, text in given:
        if not (schema := declared.get(name)):
            yield f"parameter {name}: unknown"
        elif names.count(name) > 1 and not schema.get("repeated"):
            yield f"parameter {name}: repeated"
        elif name == "alt" and text == "media":
            continue  # Storage's document lists only json, yet declares downloads
        elif schema["type"] == "boolean" and text.lower() not in ("true", "false"):
            yield f"parameter {name}: {text!r} is not a boolean"
        else:
            yield from _text(schema, text, f"parameter {name}")
    yield from (f"parameter {name}: missing" for name, s in declared.items() if s.get("required") and name not in names)


def _text(schema: Json, text: str, where: str) -> Problems:
    form = schema.get("format")
    if "enum" in schema and text not in schema["enum"]:
        yield f"{where}: {text!r} is not in its enumeration"
    if "pattern" in schema and not re.fullmatch(schema["pattern"], text):
        yield f"{where}: {text!r} does not match {schema['pattern']}"
    if form in RANGES and not (re.fullmatch(r"-?\d+", text) and RANGES[form][0] <= int(text) < RANGES[form][1]):
        yield f"{where}: {text!r} is not an {form}"
    if form == "byte" and not re.fullmatch(r"[\w+/-]*={0,2}", text):
        yield f"{where}: {text!r} is not base64"
    if form in ("date-time", "google-datetime"):
        try:
            datetime.fromisoformat(text)
        except ValueError:
            yield f"{where}: {text!r} is not a time"


def resolved(schemas: Json, schema: Json) -> Json:
    found: Json = schemas[schema["$ref"]] if "$ref" in schema else schema
    return found


def member(schemas: Json, schema: Json, name: str) -> Json | None:
    schema = resolved(schemas, schema)
    found: Json | None = schema.get("properties", {}).get(name) or schema.get("additionalProperties")
    return found


def _value(schemas: Json, schema: Json, value: Any, where: str, may_be_null: bool) -> Problems:
    schema = resolved(schemas, schema)
    kind = schema.get("type", "object")
    if kind == "any" or (value is None and may_be_null):
        return
    if type(value) not in TYPES.get(kind, (dict,)):
        yield f"{where}: {value!r} is not of type {kind}"
    elif kind == "object":
        for name, item in value.items():
            if inner := member(schemas, schema, name):
                yield from _value(schemas, inner, item, f"{where}.{name}", may_be_null)
            else:
                yield f"{where}.{name}: unknown"
    elif kind == "array":
        for index, item in enumerate(value):
            yield from _value(schemas, schema["items"], item, f"{where}[{index}]", False)
    elif kind in ("string", "integer"):
        yield from _text(schema, str(value), where)


def _selection(schemas: Json, response: Json, text: str) -> Problems:
    """The fake does not know Google's schemas, so a misspelt name in `fields` is caught here."""
    groups, current = [response], response
    for token in re.findall(r"[^\s,/.()]+|[,()]", text):
        if token == "(":
            groups.append(current)
        elif token == ")" and len(groups) > 1:
            groups.pop()
        elif token == ",":
            current = groups[-1]
        elif found := member(schemas, current.get("items", current), token):
            current = found
        elif token != "*":
            yield f"fields: {token!r} is unknown"
            return


def _error(status: int, body: Json) -> Problems:
    error = body.get("error", {})
    if error.get("code") != status or not error.get("message") or not (error.get("status") or error.get("errors")):
        yield "reply: an error without its code, message and reason"
