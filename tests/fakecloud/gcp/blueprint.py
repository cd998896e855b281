"""As much of a Toolkit blueprint as is plain: values and variables, but no outputs and no functions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .errors import Json

VARIABLE = r"\$\(vars\.([\w.-]+)\)|\(\(var\.([\w.-]+)\)\)"
MOST_INDIRECTIONS = 16


@dataclass(frozen=True)
class Module:
    kind: str  # the last part of its source
    settings: Json
    inputs: Json  # with the variables, which feed inputs of their own name


def text_of(record: Any, *keys: str) -> str:
    """The first of these that holds a text, or nothing."""
    values = [record.get(key) for key in keys] if isinstance(record, dict) else []
    return next((value for value in values if isinstance(value, str) and value), "")


def records_in(node: Any) -> Iterator[Json]:
    if isinstance(node, dict):
        yield node
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from records_in(child)


def modules_of(document: Json, overrides: dict[str, str]) -> list[Module]:
    given = _mapping(document.get("vars")) | overrides
    variables, modules = _plain(given, given), []
    for record in records_in(document["deployment_groups"]):
        for module in record["modules"] if isinstance(record.get("modules"), list) else ():
            settings = _plain(_mapping(_mapping(module).get("settings")), given)
            modules.append(Module(text_of(module, "source").rpartition("/")[2], settings, variables | settings))
    return modules


def _mapping(node: Any) -> Json:
    return node if isinstance(node, dict) else {}


def _plain(node: Any, variables: Json, depth: int = 0) -> Any:
    """None stands for null, for a placeholder, and for what only the deployment will know."""
    if isinstance(node, dict):
        return {key: _plain(value, variables, depth) for key, value in node.items()}
    if isinstance(node, list):
        return [_plain(value, variables, depth) for value in node]
    if not isinstance(node, str) or depth > MOST_INDIRECTIONS:
        return None

    def value_of(reference: re.Match[str]) -> Any:
        found: Any = variables
        for name in (reference[1] or reference[2]).split("."):
            found = _mapping(found).get(name)
        return _plain(found, variables, depth + 1)

    if whole := re.fullmatch(VARIABLE, node):
        return value_of(whole)
    text = re.sub(VARIABLE, lambda one: value if isinstance(value := value_of(one), str) else one[0], node)
    return None if text in ("", "~", "null") or "$(" in text or text.startswith(("((", "<")) else text
