"""A public address: a listener in fakecloud's own network namespace that passes SSH on to an instance."""

import contextlib
import socket
import threading
from collections.abc import Callable

SSH_PORT = 22


def pump(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


class Relay:
    """`connect` takes the client's address, and raises OSError to turn the client away."""

    def __init__(self, address: str, connect: Callable[[str], socket.socket]) -> None:
        self._connect = connect
        self._listener = socket.create_server((address, SSH_PORT))
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._listener.close()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, (source, _) = self._listener.accept()
                threading.Thread(target=self._relay, args=(client, source), daemon=True).start()

    def _relay(self, client: socket.socket, source: str) -> None:
        with client, contextlib.suppress(OSError), self._connect(source) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            upstream = threading.Thread(target=pump, args=(client, server), daemon=True)
            upstream.start()
            pump(server, client)
            upstream.join()
