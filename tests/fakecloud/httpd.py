"""A small threaded HTTP/1.1 server. Unlike http.server it can drop a reply, and it starts and parses quickly."""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from io import BufferedReader
from urllib.parse import parse_qsl

MAX_LINE = 65536


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]  # names in lower case
    body: bytes
    source: str

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    # Gets the connection once the headers are sent.
    takeover: Callable[[socket.socket, BufferedReader], None] | None = None


# None closes the connection without a word.
Handler = Callable[[Request], Reply | None]


def http_date(seconds: float) -> str:
    return time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(seconds))


def serve(listener: socket.socket, handler: Handler) -> None:
    """Serve in the background until the listener is closed."""
    threading.Thread(target=_accept, args=(listener, handler), daemon=True).start()


def _accept(listener: socket.socket, handler: Handler) -> None:
    while listener.fileno() >= 0:
        try:
            connection, peer = listener.accept()
        except OSError:
            time.sleep(0.01)  # out of descriptors, or the peer gave up
            continue
        threading.Thread(target=_converse, args=(connection, peer[0], handler), daemon=True).start()


def _converse(connection: socket.socket, source: str, handler: Handler) -> None:
    with suppress(OSError), connection, connection.makefile("rb") as reader:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while line := reader.readline(MAX_LINE):
            try:
                method, target, version = line.decode("latin-1").split()
                headers = _read_headers(reader)
                if headers.get("expect", "").lower() == "100-continue":
                    connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
                body = _read_body(reader, headers)
            except ValueError:
                _send(connection, Reply(400, b"malformed request\n", {"Connection": "close"}), "GET")
                return
            if target.startswith("http://"):  # as a proxy is asked; it leads nowhere but here
                target, headers["via"] = "/" + "".join(target.split("/", 3)[3:]), "proxy"
            reply = handler(Request(method, target, headers, body, source))
            if reply is None:
                return
            _send(connection, reply, method)
            if reply.takeover:
                reply.takeover(connection, reader)
                return
            if version != "HTTP/1.1" or headers.get("connection", "").lower() == "close":
                return


def _read_headers(reader: BufferedReader) -> dict[str, str]:
    headers: dict[str, str] = {}
    while (line := reader.readline(MAX_LINE)) != b"\r\n":
        name, value = line.decode("latin-1").split(":", 1)
        name, value = name.lower(), value.strip()
        headers[name] = f"{headers[name]},{value}" if name in headers else value
    return headers


def _read_exactly(reader: BufferedReader, size: int) -> bytes:
    if not 0 <= size <= 1 << 31 or len(data := reader.read(size)) != size:
        raise ValueError("the body is not of the stated length")
    return data


def _read_body(reader: BufferedReader, headers: dict[str, str]) -> bytes:
    if headers.get("transfer-encoding", "").lower() != "chunked":
        return _read_exactly(reader, int(headers.get("content-length", "0")))
    chunks = []
    while size := int(reader.readline(MAX_LINE).partition(b";")[0], 16):
        chunks.append(_read_exactly(reader, size + 2)[:-2])
    _read_headers(reader)
    return b"".join(chunks)


def _send(connection: socket.socket, reply: Reply, method: str) -> None:
    lines = [f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}"]
    lines += [f"{name}: {value}" for name, value in reply.headers.items()]
    if reply.status not in (101, 204, 304):
        lines.append(f"Content-Length: {len(reply.body)}")
    head = ("\r\n".join(lines) + "\r\n\r\n").encode("latin-1")
    connection.sendall(head if method == "HEAD" or reply.status == 304 else head + reply.body)
