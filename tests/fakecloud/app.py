"""The cloud as a whole: routes requests, and is what the machines know as `Cloud`."""

import socket
from collections.abc import Callable

from . import control, httpd
from .aws import lifecycle, metadata, ssm
from .aws.ec2.groups import admits
from .aws.gateway import Gateway
from .aws.world import World
from .backend import Backend, Cloud
from .httpd import Reply, Request


class FakeCloud:
    def __init__(self) -> None:
        self.world = World()
        self._gateway = Gateway(self.world)

    def boot_with(self, start: Callable[[Cloud], Backend]) -> None:
        self.world.backend = start(self)

    def close(self) -> None:
        self.world.lanes.close(timeout=10)
        self.world.backend.close()

    def serve(self, listener: socket.socket) -> None:
        httpd.serve(listener, self._handle)

    def allows(self, source_address: str, instance_id: str, port: int) -> bool:
        with self.world:
            instance = self.world.instance(instance_id)
            return instance is not None and admits(self.world, instance, source_address, port)

    def powered_off(self, instance_id: str) -> None:
        with self.world:
            if instance := self.world.instance(instance_id):
                lifecycle.powered_off(self.world, instance)

    def _handle(self, request: Request) -> Reply | None:
        reply: Reply | None
        if request.path.startswith(ssm.STREAM_ROUTE):
            reply = ssm.open_stream(self.world, request)
        elif request.path.startswith("/_fake/"):
            reply = control.handle(self.world, request)
        elif request.path.startswith("/latest/") and "authorization" not in request.headers:
            reply = metadata.handle(self.world, request)
        else:
            reply = self._gateway.handle(request)
        if reply:
            reply.headers["Date"] = httpd.http_date(self.world.now())
        return reply
