"""Plain values as XML."""

import time
from typing import Any

from ..httpd import Reply

View = dict[str, Any]


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(seconds))


def xml_reply(root: str, view: View, namespace: str = "", item: str = "item", status: int = 200) -> Reply:
    """None is left out. A list wraps each value in `item`; a tuple repeats the element itself."""
    parts = [f'<?xml version="1.0" encoding="UTF-8"?>\n<{root}', f' xmlns="{namespace}">' if namespace else ">"]
    for name, value in view.items():
        _write(parts, name, value, item)
    parts.append(f"</{root}>")
    return Reply(status, "".join(parts).encode(), {"Content-Type": "text/xml;charset=UTF-8"})


def _write(parts: list[str], name: str, value: object, item: str) -> None:
    if isinstance(value, str):
        text = value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;")
        parts.append(f"<{name}>{text}</{name}>" if text else f"<{name}/>")
    elif isinstance(value, dict):
        parts.append(f"<{name}>")
        for member, inner in value.items():
            _write(parts, member, inner, item)
        parts.append(f"</{name}>")
    elif isinstance(value, list):
        _write(parts, name, {item: tuple(value)} if value else "", item)
    elif isinstance(value, tuple):
        for inner in value:
            _write(parts, name, inner, item)
    elif value is not None:
        parts.append(f"<{name}>{str(value).lower()}</{name}>")
