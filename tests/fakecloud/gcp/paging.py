"""Pages of a listing. A token holds the last key given, so a listing survives changes between its pages."""

import base64
import json
import zlib
from typing import TypeVar

from .errors import invalid
from .methods import Call

T = TypeVar("T")


def page(call: Call, items: dict[str, T], size_parameter: str, most: int) -> tuple[dict[str, T], str | None]:
    """The items of this page in the order of their keys, and the next page's token."""
    asked, setting = call.number(size_parameter) or most, call.core.settings.page_size
    if asked < 0 or (asked > most and call.method.service == "compute"):
        raise invalid(size_parameter, asked, f"Must be between 0 and {most}.")
    size = min(asked, most, setting or most)
    listing = zlib.crc32(repr([call.request.path, call.query.get("filter"), call.query.get("prefix")]).encode())

    def token(last: str) -> str:
        # The padding shows up a client that does not escape its query.
        return base64.b64encode(json.dumps([listing, last]).encode()).decode() + "+="

    after = ""
    if given := call.query.get("pageToken"):
        try:
            after = str(json.loads(base64.b64decode(given[:-2]))[1])
        except (ValueError, LookupError, TypeError):
            after = ""
        if given != token(after):
            raise invalid("pageToken", given, "It is not from this listing.")
    elif setting and call.query.get("filter"):
        return {}, token("")  # a filtered page may be empty and still not be the last
    keys = sorted(key for key in items if key > after)
    return {key: items[key] for key in keys[:size]}, token(keys[size - 1]) if len(keys) > size else None
