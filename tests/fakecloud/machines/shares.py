"""Answers guest/bind-share on behalf of managed file systems, as guest/nfsd does for a machine's own exports."""

import contextlib
import socket
import threading

from ..backend import Cloud
from .host import Host

KINDS = {2049: "nfs", 988: "lustre", 8082: "gcsfuse"}


class ShareServer:
    def __init__(self, cloud: Cloud, host: Host) -> None:
        self._cloud = cloud
        self._host = host
        self._listeners = [host.new_socket() for _ in KINDS]
        for listener, (port, kind) in zip(self._listeners, KINDS.items(), strict=True):
            listener.bind(("", port))
            listener.listen(socket.SOMAXCONN)
            threading.Thread(target=self._accept, args=(listener, kind), daemon=True).start()

    def close(self) -> None:
        for listener in self._listeners:
            listener.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener: socket.socket, kind: str) -> None:
        with listener, contextlib.suppress(OSError):
            while True:
                client, (source, _) = listener.accept()
                threading.Thread(target=self._answer, args=(client, source, kind), daemon=True).start()

    def _answer(self, client: socket.socket, source: str, kind: str) -> None:
        with client, contextlib.suppress(OSError), client.makefile(errors="replace") as reader:
            share = self._cloud.share(source, kind, client.getsockname()[0], reader.readline().strip())
            granted = share and f"granted {'rw' if share.writable else 'ro'} {self._host.share(share.volume_id)}"
            client.sendall(f"{granted or 'denied'}\n".encode())
