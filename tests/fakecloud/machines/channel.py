"""A running fakecloud-machines, and requests to it. host/channel.h describes the packets."""

import os
import socket
import subprocess
import threading
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[3]


class MachineError(OSError):
    """fakecloud-machines refused a request, or has gone."""


class Reply(NamedTuple):
    text: str
    descriptors: list[int]


def find_program() -> Path:
    program = Path(os.environ.get("FAKECLOUD_MACHINES") or CHECKOUT / "build/release/fakecloud-machines")
    if not program.is_file():
        raise MachineError(f"{program} is missing: build it, or name it in FAKECLOUD_MACHINES")
    return program


class Channel:
    """For any number of threads. The program ends when this end closes, however that comes about."""

    def __init__(self, *arguments: str) -> None:
        self._lock = threading.Lock()
        self._socket, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        with theirs:
            # In a session of its own, it outlives a signal to fakecloud's group for long enough to clean up.
            self._process = subprocess.Popen(
                [find_program(), *arguments], stdin=theirs.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
            )
        try:
            self.greeting = self._receive().text
        except OSError:
            self.close()
            raise

    def ask(self, *words: str) -> Reply:
        with self._lock:
            self._socket.send("".join(word + "\0" for word in words).encode())
            return self._receive()

    def close(self) -> None:
        with self._lock:
            self._socket.close()
        self._process.wait()

    def _receive(self) -> Reply:
        packet, descriptors, _, _ = socket.recv_fds(self._socket, 65536, 4)
        text = packet.decode(errors="replace")
        if not text.startswith("+"):
            raise MachineError(text[1:] or "fakecloud-machines has ended")
        return Reply(text[1:], descriptors)
