"""The notation in which methods declare the JSON that they take, and its check.

str, bool, int    a value of that type; Int64 is a number in a string
"A|B"             one of these words
[shape]           a list
{name: shape}     an object; "name!" is required, and "name?" exists in Compute's beta API only
Map(shape)        an object with keys of any name
"""

import copy
import re
from dataclasses import dataclass
from typing import Any

from .errors import Json, bad_request, invalid

Shape = Any
NAME = r"[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?"


class Int64:
    pass


@dataclass(frozen=True)
class Map:
    values: Shape


LABELS = Map(str)


def check(value: Any, shape: Shape, where: str, beta: bool = False, partial: bool = False) -> None:
    """In a `partial` document, which is a patch, nothing is required and null removes a member."""
    if isinstance(shape, dict) and isinstance(value, dict):
        members = {key.rstrip("!?"): member for key, member in shape.items() if beta or not key.endswith("?")}
        for name, item in value.items():
            if name not in members:
                why = "It exists in the beta API only" if f"{name}?" in shape else "Google or fakecloud lacks it"
                raise bad_request(f"Invalid JSON payload received. Unknown name \"{name}\" at '{where}'. {why}.")
            if item is not None or not partial:
                check(item, members[name], f"{where}.{name}", beta, partial)
        for key in shape:
            if key.endswith("!") and not partial and value.get(key[:-1]) in (None, "", []):
                raise bad_request(f"Required field '{where}.{key[:-1]}' not specified")
    elif isinstance(shape, Map) and isinstance(value, dict):
        for name, item in value.items():
            if item is not None or not partial:
                check(item, shape.values, f"{where}.{name}", beta, partial)
    elif isinstance(shape, list) and isinstance(value, list):
        for index, item in enumerate(value):
            check(item, shape[0], f"{where}[{index}]", beta)
    elif isinstance(shape, str):
        if value not in shape.split("|"):
            raise invalid(where, value, f"fakecloud knows {shape}.")
    elif shape is Int64:
        if not isinstance(value, str) or not re.fullmatch(r"-?[0-9]{1,19}", value):
            raise invalid(where, value, "A 64-bit number travels as a string.")
    elif type(value) is not shape:
        wanted = shape.__name__ if isinstance(shape, type) else "list" if isinstance(shape, list) else "object"
        raise invalid(where, value, f"Expected {wanted}.")


def check_name(name: str, field: str = "resource.name") -> None:
    if not re.fullmatch(NAME, name):
        raise invalid(field, name, f"Must be a match of regex '{NAME}'")


def check_labels(labels: dict[str, str], field: str = "resource.labels") -> None:
    def is_legal(text: str) -> bool:
        return bool(re.fullmatch(r"[\w-]{0,63}", text)) and text == text.lower()

    if len(labels) > 64:
        raise invalid(field, "", "At most 64 labels are allowed.")
    for key, value in labels.items():
        if not is_legal(key) or not key[:1].isalpha():
            raise invalid(field, "", f"Label key '{key}' violates format constraints.")
        if not is_legal(value):
            raise invalid(field, "", f"Label value '{value}' violates format constraints.")


def merged(base: Json, patch: Json) -> Json:
    """A JSON merge patch: lists are replaced whole. The result shares nothing with either."""
    result = copy.deepcopy(base)
    for name, value in patch.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, dict):
            result[name] = merged(result.get(name, {}), value)
        else:
            result[name] = copy.deepcopy(value)
    return result


def without_empty(document: Json) -> Json:
    """Google leaves out an empty list or map."""
    return {name: value for name, value in document.items() if value not in (None, [], {})}
