"""Session Manager's SSH sessions. The stream is a raw relay, which bin/session-manager-plugin speaks."""

import json
import os
import re
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from io import BufferedReader
from typing import Any

from ..httpd import Reply, Request
from . import policy
from .call import Call, resource_tags, role_subject
from .errors import ApiError, refusal
from .managed import SSM_AGENT_ACTIONS
from .records import Instance
from .secrets import PARAMETERS
from .world import Session, World, new_id

STREAM_ROUTE = "/_fake/sessions/"
CONTENT_TYPE = "application/x-amz-json-1.1"
DOCUMENT = "AWS-StartSSHSession"


class SsmService:
    def identify(self, request: Request) -> tuple[str, bool]:
        prefix, _, action = request.headers.get("x-amz-target", "").partition(".")
        return action if prefix == "AmazonSSM" else "", False

    def run(self, call: Call) -> Callable[[], Reply]:
        if call.action == "GetParameter":
            return PARAMETERS.run(call)
        handler = {"StartSession": _start, "TerminateSession": _terminate}.get(call.action)
        if not handler or call.request.method != "POST" or call.request.headers.get("content-type") != CONTENT_TYPE:
            raise refusal("ssm", "action", f"The operation '{call.action}' is not known in this form")
        result = handler(call)
        return lambda: Reply(200, json.dumps(result).encode(), {"Content-Type": CONTENT_TYPE})

    def refuse(self, error: ApiError, request_id: str) -> Reply:
        body = json.dumps({"__type": error.code, "message": error.message})
        return Reply(error.status, body.encode(), {"Content-Type": CONTENT_TYPE})


SERVICE = SsmService()


def _members(call: Call, required: str, **optional: type) -> dict[str, Any]:
    types: dict[str, type] = {required: str, **optional}
    try:
        given = json.loads(call.request.body)
    except ValueError:
        raise ApiError("SerializationException", "The body is not JSON") from None
    if not isinstance(given, dict) or required not in given or any(type(given[k]) is not types.get(k) for k in given):
        raise ApiError("ValidationException", f"The request needs {required}, and may have {list(optional)}")
    return given


def _agent_connected(world: World, instance: Instance) -> bool:
    if instance.state != "running" or not instance.role or not world.core.settings.instances_reach("ssm"):
        return False
    agent = role_subject(world, instance.role, instance.id)
    return all(policy.permits(agent, action, "*", {}) for action in SSM_AGENT_ACTIONS)


def _start(call: Call) -> dict[str, str]:
    given = _members(call, "Target", DocumentName=str, Reason=str, Parameters=dict)
    instance = call.region.table(Instance).get(given["Target"])
    tags = resource_tags("ssm", instance.tags if instance else {})
    call.authorize("ssm:StartSession", call.arn("ec2", f"instance/{given['Target']}"), tags)
    if given.get("DocumentName") != DOCUMENT:
        raise ApiError("InvalidDocument", f"fakecloud has only the document {DOCUMENT}")
    call.authorize("ssm:StartSession", call.arn("ssm", f"document/{DOCUMENT}", account=""))
    parameters = json.dumps(given.get("Parameters") or {"portNumber": ["22"]})
    if not (port := re.fullmatch(r'\{"portNumber": \["([0-9]+)"\]\}', parameters)) or not 0 < int(port[1]) < 65536:
        raise ApiError("InvalidParameters", "The only parameter is portNumber, a list of one string")
    if not instance or not _agent_connected(call.world, instance):
        raise ApiError("TargetNotConnected", f"{given['Target']} is not connected.")
    session_id, token = new_id(call.credentials.session or "operator"), os.urandom(32).hex()
    call.world.sessions[session_id] = Session(token, instance, int(port[1]))
    url = f"http://{call.request.headers['host']}{STREAM_ROUTE}{session_id}"
    return {"SessionId": session_id, "TokenValue": token, "StreamUrl": url}


def _terminate(call: Call) -> dict[str, str]:
    session_id = _members(call, "SessionId")["SessionId"]
    call.authorize("ssm:TerminateSession", call.arn("ssm", f"session/{session_id}"))
    session = call.world.sessions.pop(session_id, None)
    if session and session.stream:
        with suppress(OSError):
            session.stream.shutdown(socket.SHUT_RDWR)
    return {"SessionId": session_id}


def open_stream(world: World, request: Request) -> Reply:
    with world.core:
        session = world.sessions.get(request.path.removeprefix(STREAM_ROUTE))
        if not session or not session.token or request.headers.get("authorization") != f"Bearer {session.token}":
            return Reply(403)
        session.token = None
    try:
        guest = session.stream = world.core.backend.connect(session.instance.id, session.port)
    except OSError as problem:
        return Reply(502, f"{problem}\n".encode())

    def to_guest(reader: BufferedReader) -> None:
        with suppress(OSError, ValueError):
            while data := reader.read1(65536):
                guest.sendall(data)
        with suppress(OSError):
            guest.shutdown(socket.SHUT_WR)

    def relay(client: socket.socket, reader: BufferedReader) -> None:
        guest.settimeout(None)
        threading.Thread(target=to_guest, args=(reader,), daemon=True).start()
        with guest, suppress(OSError):
            while data := guest.recv(65536):
                client.sendall(data)
        client.shutdown(socket.SHUT_RDWR)

    return Reply(101, headers={"Connection": "Upgrade", "Upgrade": "fakecloud-relay"}, takeover=relay)
