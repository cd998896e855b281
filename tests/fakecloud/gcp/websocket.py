"""The server's end of a WebSocket (RFC 6455), for binary messages."""

import base64
import hashlib
import socket
import struct
import threading
from io import BufferedReader

from ..httpd import Request

CONTINUATION, BINARY, CLOSE, PING, PONG = 0, 2, 8, 9, 10
PROTOCOL_ERROR = 1002
MOST_BYTES = 1 << 20


class Violation(Exception):
    """The client broke the protocol."""


def acceptance(request: Request, subprotocol: str) -> dict[str, str] | None:
    """The headers that accept this handshake, if it is one."""
    headers = request.headers
    key, offered = headers.get("sec-websocket-key"), headers.get("sec-websocket-protocol", "")
    upgrades = headers.get("upgrade", "").lower() == "websocket" and "upgrade" in headers.get("connection", "").lower()
    if not key or not upgrades or headers.get("sec-websocket-version") != "13" or request.method != "GET":
        return None
    if subprotocol not in offered.replace(" ", "").split(","):
        return None
    proof = base64.b64encode(hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()).decode()
    agreed = {"Sec-WebSocket-Accept": proof, "Sec-WebSocket-Protocol": subprotocol}
    return {"Upgrade": "websocket", "Connection": "Upgrade", **agreed}


class WebSocket:
    """One thread receives, and any may send."""

    def __init__(self, connection: socket.socket, reader: BufferedReader) -> None:
        self._connection, self._reader = connection, reader
        self._lock = threading.Lock()
        self._closed = False

    def send(self, payload: bytes, opcode: int = BINARY) -> None:
        size = bytes([len(payload)]) if len(payload) < 126 else struct.pack(">BH", 126, len(payload))
        with self._lock:
            if not self._closed:
                self._closed = opcode == CLOSE
                self._connection.sendall(bytes([0x80 | opcode]) + size + payload)

    def close(self, code: int, reason: str = "") -> None:
        self.send(code.to_bytes(2) + reason.encode()[:120], CLOSE)

    def receive(self) -> bytes | None:
        """None when the client has closed."""
        message = b""
        try:
            while True:
                is_last, opcode, payload = self._frame()
                if opcode == CLOSE:
                    return None
                if opcode == PING:
                    self.send(payload, PONG)
                elif opcode in (BINARY, CONTINUATION):
                    message += payload
                    if is_last:
                        return message
                elif opcode != PONG:
                    raise Violation("only binary messages are expected")
        except EOFError:
            return None

    def _read(self, size: int) -> bytes:
        if len(data := self._reader.read(size)) < size:
            raise EOFError
        return data

    def _frame(self) -> tuple[bool, int, bytes]:
        first, second = self._read(2)
        size = second & 0x7F
        if size > 125:
            size = int.from_bytes(self._read(2 if size == 126 else 8))
        if not second & 0x80 or first & 0x70 or size > MOST_BYTES:
            raise Violation("a client's frame must be masked, plain and of a sane size")
        mask = (self._read(4) * (size // 4 + 1))[:size]
        payload = (int.from_bytes(self._read(size)) ^ int.from_bytes(mask)).to_bytes(size)
        return bool(first & 0x80), first & 0x0F, payload
