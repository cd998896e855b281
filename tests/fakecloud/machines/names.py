"""The VPC's resolver. It speaks only TCP, and knows only the addresses that the cloud gives it."""

import contextlib
import socket
import struct
import threading

from ..backend import BRIDGE_ADDRESS, Cloud
from .host import Host

HEADER = struct.Struct("!6H")
ANSWERED, NO_SUCH_NAME, TYPE_A = 0x8180, 0x8183, 1


def _answer(cloud: Cloud, source: str, query: bytes) -> bytes:
    labels, end = [], HEADER.size
    while length := query[end]:
        labels.append(query[end + 1 : end + 1 + length].decode(errors="replace"))
        end += 1 + length
    address = cloud.resolve(source, ".".join(labels).lower())
    record = b""
    if address and int.from_bytes(query[end + 1 : end + 3]) == TYPE_A:
        record = struct.pack("!3HIH", 0xC000 | HEADER.size, TYPE_A, 1, 0, 4) + socket.inet_aton(address)
    header = HEADER.pack(int.from_bytes(query[:2]), ANSWERED if address else NO_SUCH_NAME, 1, bool(record), 0, 0)
    return header + query[HEADER.size : end + 5] + record


class NameServer:
    def __init__(self, cloud: Cloud, host: Host) -> None:
        self._cloud = cloud
        self._listener = host.new_socket()
        self._listener.bind((BRIDGE_ADDRESS, 53))
        self._listener.listen(socket.SOMAXCONN)
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with self._listener, contextlib.suppress(OSError):
            while True:
                client, (source, _) = self._listener.accept()
                threading.Thread(target=self._serve, args=(client, source), daemon=True).start()

    def _serve(self, client: socket.socket, source: str) -> None:
        with client, contextlib.suppress(OSError, IndexError), client.makefile("rb") as reader:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while size := int.from_bytes(reader.read(2)):
                reply = _answer(self._cloud, source, reader.read(size))
                client.sendall(len(reply).to_bytes(2) + reply)
