"""IAP's TCP tunnel, as gcloud's client speaks it. A refusal comes after the handshake, as a code of closing."""

import os
import socket
import struct
import threading
import time
from contextlib import suppress
from io import BufferedReader

from ..calls import Entry
from ..httpd import Reply, Request
from ..passage import Passage, Withheld
from . import oauth, policies, websocket
from .compute.firewalls import admits
from .records import CLOUD_PLATFORM, Token, Vm, region_of
from .websocket import Violation, WebSocket
from .world import World

ROUTE = "/iap/v4/connect"
SUBPROTOCOL = "relay.tunnel.cloudproxy.app"
ORIGIN = "bot:iap-tunneler"
SOURCE = "35.235.240.1"
CONNECTED, DATA, ACK = 1, 4, 7
MOST_DATA = 16384
REQUIRED = {"project", "zone", "instance", "interface", "port"}
NO_BACKEND = (4003, "failed to connect to backend")


class Refused(Exception):
    """With the code and reason of closing."""


def handle(world: World, request: Request) -> Reply | None:
    query, scheme_and_token = request.query, request.headers.get("authorization", "").partition(" ")
    entry = Entry("iap", "tunnel.connect", region_of(query.get("zone", "")), False, time.time(), cloud="gcp")
    passage, headers = Passage(world.core, entry, request), websocket.acceptance(request, SUBPROTOCOL)
    is_whole = (
        query.keys() - {"newWebsocket"} == REQUIRED and query["port"].isdecimal() and query["interface"] == "nic0"
    )
    if not headers or not is_whole or request.headers.get("origin") != ORIGIN:
        entry.error = "invalid"
        wanted = f"a WebSocket of {SUBPROTOCOL} with the Origin {ORIGIN}, to nic0, with {sorted(REQUIRED)}"
        return passage.leave(Reply(400, f"Expected {wanted}\n".encode()))
    try:
        with world.core:
            token = oauth.live_token(world, scheme_and_token[2]) if scheme_and_token[0] == "Bearer" else None
            entry.caller = token.caller if token else ""
            with passage.acting(True, False) as fault:
                if fault:
                    raise Refused(*NO_BACKEND)
                vm = _admitted(world, token, query)
        outcome: socket.socket | Refused = _reach(world, vm, int(query["port"]))
    except Withheld:
        return passage.leave(None)
    except Refused as refusal:
        outcome, entry.error = refusal, str(refusal.args[0])

    def take_over(connection: socket.socket, reader: BufferedReader) -> None:
        client = WebSocket(connection, reader)
        if isinstance(outcome, Refused):
            client.close(*outcome.args)
            with suppress(Violation):
                while client.receive() is not None:
                    pass  # closing with unread data would reset the connection, and lose the reason
        else:
            _relay(client, outcome)

    return passage.leave(Reply(101, headers=headers, takeover=take_over))


def _admitted(world: World, token: Token | None, query: dict[str, str]) -> Vm:
    if not token:
        raise Refused(4004, "reauthentication required")
    project = world.projects.get(query["project"])
    attached, permission = [project.policy] if project else [], "iap.tunnelInstances.accessViaIAP"
    if CLOUD_PLATFORM not in token.scopes or not policies.permits(world, token, permission, attached, {}):
        raise Refused(4033, "not authorized")
    wanted = f"projects/{query['project']}/zones/{query['zone']}/instances/{query['instance']}"
    vm = world.table(query["project"], "instances").get(wanted)
    if not isinstance(vm, Vm):
        raise Refused(4047, "Failed to lookup instance")
    if vm.body["status"] != "RUNNING" or not admits(world, vm, SOURCE, int(query["port"])):
        raise Refused(*NO_BACKEND)
    return vm


def _reach(world: World, vm: Vm, port: int) -> socket.socket:
    try:
        return world.core.backend.connect(vm.id, port)
    except (OSError, OverflowError):
        raise Refused(*NO_BACKEND) from None


def _relay(client: WebSocket, guest: socket.socket) -> None:
    sent = 0

    def to_client() -> None:
        nonlocal sent
        with suppress(OSError):
            while data := guest.recv(MOST_DATA):
                sent += len(data)
                client.send(struct.pack(">HI", DATA, len(data)) + data)
        with suppress(OSError):
            client.close(1000)

    session = os.urandom(16).hex().encode()
    client.send(struct.pack(">HI", CONNECTED, len(session)) + session)
    downstream = threading.Thread(target=to_client, daemon=True)
    downstream.start()
    received = 0
    try:
        while (message := client.receive()) is not None:
            tag, size = int.from_bytes(message[:2]), len(message) - 6
            if tag == DATA and int.from_bytes(message[2:6]) == size <= MOST_DATA:
                guest.sendall(message[6:])
                received += size
                client.send(struct.pack(">HQ", ACK, received))
            elif tag != ACK or len(message) != 10 or int.from_bytes(message[2:]) > sent:
                raise Violation("expected one frame of data or one acknowledgement of what was sent")
    except Violation as violation:
        client.close(websocket.PROTOCOL_ERROR, str(violation))
    finally:
        with suppress(OSError):
            guest.shutdown(socket.SHUT_RDWR)
        downstream.join()
        guest.close()
