"""The log of API calls."""

import zlib
from dataclasses import dataclass, field
from typing import Any

from .httpd import Reply, Request

# Objects in a bucket can be whole programs, and no check needs their content.
OBJECT_EXCERPT = 4096


@dataclass(eq=False)
class Entry:
    service: str
    action: str
    region: str
    mutates: bool
    start: float
    cloud: str = "aws"
    caller: str = ""
    end: float | None = None
    status: int = 0
    error: str | None = None
    fault: str | None = None
    _wire: dict[str, tuple[dict[str, Any], bytes]] = field(default_factory=dict)

    def keep_request(self, request: Request) -> None:
        head = {"method": request.method, "target": request.target, "headers": request.headers}
        self._keep("request", head, request.body, self.action in ("PutObject", "objects.insert"))

    def keep_reply(self, reply: Reply) -> None:
        head = {"status": reply.status, "headers": {name.lower(): value for name, value in reply.headers.items()}}
        is_object = self.action in ("GetObject", "HeadObject") or "x-goog-generation" in reply.headers
        self._keep("reply", head, reply.body, is_object)

    def _keep(self, side: str, head: dict[str, Any], body: bytes, is_object: bool) -> None:
        # Compressed, because a controller lists thousands of instances over and over.
        self._wire = {**self._wire, side: (head, zlib.compress(body[:OBJECT_EXCERPT] if is_object else body, 1))}

    def as_json(self, wire: bool = False) -> dict[str, Any]:
        shown = {name: value for name, value in vars(self).items() if name != "_wire"}
        if wire:
            shown["reply"] = None
            for side, (head, body) in self._wire.items():
                shown[side] = {**head, "body": zlib.decompress(body).decode(errors="replace")}
        return shown
