"""Both clouds as a whole: routes requests, and is what the machines know as `Cloud`."""

import socket
from collections.abc import Callable

from . import control, httpd
from .aws import lifecycle, metadata, ssm
from .aws.ec2.groups import admits, interface_admits
from .aws.gateway import Gateway
from .aws.storage import shares
from .aws.world import World
from .backend import Backend, Cloud, Share
from .core import Core
from .gcp.google import Google
from .httpd import Reply, Request


class FakeCloud:
    def __init__(self) -> None:
        self.core = Core()
        self.world = World(self.core)
        self.google = Google(self.core)
        self._gateway = Gateway(self.world)

    def boot_with(self, start: Callable[[Cloud], Backend]) -> None:
        self.core.backend = start(self)
        with self.core:
            self.google.serve_shares()
        for address in self.guarded_shares():
            self.core.backend.serve_shares_at(address)

    def close(self) -> None:
        self.core.lanes.close(timeout=10)
        self.core.backend.close()

    def serve(self, listener: socket.socket) -> None:
        httpd.serve(listener, self._handle)

    def allows(self, source_address: str, instance_id: str, port: int) -> bool:
        with self.core:
            if instance := self.world.instance(instance_id):
                return admits(self.world, instance, source_address, port)
            if interface := self.world.addresses.get(instance_id):
                return interface_admits(self.world, interface, source_address, port)
            return self.google.allows(source_address, instance_id, port)

    def share(self, source_address: str, kind: str, server: str, path: str) -> Share | None:
        with self.core:
            if instance := self.world.instance_at(source_address):
                return shares.share(self.world, instance, kind, server, path)
            return self.google.share(source_address, kind, server, path)

    def guarded_shares(self) -> list[str]:
        with self.core:
            return shares.addresses(self.world)

    def resolve(self, source_address: str, name: str) -> str | None:
        with self.core:
            instance = self.world.instance_at(source_address)
            return shares.resolve(self.world, instance, name) if instance else None

    def powered_off(self, instance_id: str) -> None:
        with self.core:
            if instance := self.world.instance(instance_id):
                lifecycle.powered_off(self.world, instance)
            else:
                self.google.powered_off(instance_id)

    def _handle(self, request: Request) -> Reply | None:
        reply: Reply | None
        if request.path.startswith(ssm.STREAM_ROUTE):
            reply = ssm.open_stream(self.world, request)
        elif request.path.startswith("/_fake/"):
            reply = control.handle(self.world, self.google, request)
        elif request.path.startswith("/latest/") and "authorization" not in request.headers:
            reply = metadata.handle(self.world, request)
        elif handle := self.google.handler_for(request):
            reply = handle(self.google.world, request)
        else:
            reply = self._gateway.handle(request)
        if reply:
            reply.headers["Date"] = httpd.http_date(self.core.now())
        return reply
