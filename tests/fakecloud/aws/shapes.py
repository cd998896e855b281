"""Reads a query-protocol form against a declaration of the parameters that the fake models.

A declaration lists members by their wire names. After a name, `!` means required; then comes the type:
nothing for a string, `#` an integer, `%` a number, `?` a boolean, `=a|b` a choice, `{members}` a structure,
`[type]` a list, and in JSON `*` a map.
"""

import re
from collections import deque
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from .errors import ApiError

Params = dict[str, Any]


@dataclass(frozen=True)
class Shape:
    kind: str
    members: dict[str, "Shape"] = field(default_factory=dict)
    required: tuple[str, ...] = ()


def read_form(form: dict[str, str], declaration: str, ec2: bool) -> Params:
    tree: dict[str, Any] = {}
    for name, value in form.items():
        node = tree
        for part in name.split("."):
            node = node.setdefault(part, {})
        node[_VALUE] = value
    params: Params = _read(tree, compiled(declaration), "", ec2)
    return params


_VALUE = "."  # no part of a name can be this


@cache
def compiled(declaration: str) -> Shape:
    return _shape(deque(re.findall(r"\w+|=[\w|-]+|\S", f"{{{declaration}}}")))


def _shape(tokens: deque[str]) -> Shape:
    if tokens[0][0] not in "#%?={[*":
        return Shape("string")
    kind = tokens.popleft()
    members, required = {}, []
    if kind == "[":
        members["item"] = _shape(tokens)
        tokens.popleft()
    while kind == "{" and (name := tokens.popleft()) != "}":
        if tokens[0] == "!":
            tokens.popleft()
            required.append(name)
        members[name] = _shape(tokens)
    return Shape(kind, members, tuple(required))


def _unknown(name: str, ec2: bool) -> ApiError:
    message = f"The parameter {name.rstrip('.')} is not recognized (or fakecloud does not model it)"
    return ApiError("UnknownParameter" if ec2 else "ValidationError", message)


def _read(node: dict[str, Any], shape: Shape, path: str, ec2: bool) -> Any:
    if shape.kind == "{":
        for name in node.keys() - shape.members.keys():
            raise _unknown(path + name, ec2)
        for name in shape.required:
            if name not in node:
                code = "MissingParameter" if ec2 else "ValidationError"
                raise ApiError(code, f"The request must contain the parameter {path}{name}")
        return {name: _read(inner, shape.members[name], f"{path}{name}.", ec2) for name, inner in node.items()}
    if shape.kind == "[":
        if not ec2:
            if node == {_VALUE: ""}:
                return []
            for name in node.keys() - {"member"}:
                raise _unknown(path + name, ec2)
            node, path = node["member"], f"{path}member."
        for index in node:
            if not re.fullmatch("[1-9][0-9]*", index):
                raise _unknown(path + index, ec2)
        return [_read(node[index], shape.members["item"], f"{path}{index}.", ec2) for index in sorted(node, key=int)]
    for name in node.keys() - {_VALUE}:
        raise _unknown(path + name, ec2)
    return _scalar(node[_VALUE], shape.kind, path[:-1], ec2)


def _scalar(text: str, kind: str, name: str, ec2: bool) -> Any:
    if kind == "string" or (kind[0] == "=" and text in kind[1:].split("|")):
        return text
    if kind == "?" and text in ("true", "false"):
        return text == "true"
    if kind == "#" and re.fullmatch("-?[0-9]{1,10}", text):
        return int(text)
    if kind == "%" and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
        return float(text)
    raise ApiError("InvalidParameterValue" if ec2 else "ValidationError", f"Invalid value '{text}' for {name}")
