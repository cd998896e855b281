"""Partial replies: the parameter `fields`."""

import re
from typing import Any

from .errors import ApiError

# A name leads to what is wanted below it. An empty selection takes everything.
Selection = dict[str, "Selection"]


def parse(text: str) -> Selection:
    tokens = [*re.findall(r"[\w*-]+|\S", text), ""][::-1]

    def refuse() -> ApiError:
        return ApiError(400, "invalidParameter", f"Invalid field selection {text}")

    def add_one(into: Selection) -> None:
        if not re.fullmatch(r"[\w-]+|\*", tokens[-1]):
            raise refuse()
        name = tokens.pop()
        is_whole = into.get(name) == {}
        below = {} if is_whole else into.setdefault(name, {})
        if tokens[-1] in ("/", "."):
            tokens.pop()
            add_one(below)
        elif tokens[-1] == "(":
            tokens.pop()
            add_all(below, ")")
        else:
            below.clear()

    def add_all(into: Selection, end: str) -> None:
        add_one(into)
        while (token := tokens.pop()) == ",":
            add_one(into)
        if token != end:
            raise refuse()

    selection: Selection = {}
    add_all(selection, "")
    return selection


def select(value: Any, selection: Selection) -> Any:
    if selection and isinstance(value, list):
        return [select(item, selection) for item in value]
    if not selection or not isinstance(value, dict):
        return value
    keys = {name: name if name in selection else "*" for name in value}
    chosen = {name: select(value[name], selection[key]) for name, key in keys.items() if key in selection}
    return {name: item for name, item in chosen.items() if item != {}}
