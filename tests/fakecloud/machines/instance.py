"""One instance through all its boots."""

import contextlib
import os
import select
import signal
import threading
from collections.abc import Callable

from ..backend import Machine
from .channel import Channel
from .vpc import join_network, number_of

CONSOLE_LIMIT = 64 << 10
SHUTDOWN_SECONDS = 10
POWER_BUTTON = signal.SIGRTMIN + 4
# How the kernel reports that the first process of a PID namespace asked for a reboot.
REBOOTED = 128 + signal.SIGHUP


class Instance:
    def __init__(self, machine: Machine, launcher: Channel, powered_off: Callable[[], None]) -> None:
        self.machine = machine
        self._launcher = launcher
        self._powered_off = powered_off
        self._console = b""
        self._lock = threading.Lock()
        self._first_process: int | None = None
        self._wanted = False
        self._watcher: threading.Thread | None = None

    @property
    def running(self) -> bool:
        return self._wanted

    def console(self) -> str:
        return self._console.decode(errors="replace")

    def power_on(self) -> None:
        with self._lock:
            self._boot()
            self._wanted = True

    def power_off(self, *, gently: bool) -> None:
        with self._lock:
            self._wanted = False
            watcher = self._watcher
        if watcher is None:
            return
        # Pressed again and again, as a systemd that is still starting does not notice.
        for _ in range(SHUTDOWN_SECONDS * 2 if gently else 0):
            self._signal(POWER_BUTTON)
            watcher.join(0.5)
        self._signal(signal.SIGKILL)
        watcher.join()

    def _signal(self, number: int) -> None:
        with self._lock, contextlib.suppress(ProcessLookupError):
            if self._first_process is not None:
                signal.pidfd_send_signal(self._first_process, number)

    def _boot(self) -> None:
        descriptors = self._launcher.ask("boot", self.machine.id, str(number_of(self.machine))).descriptors
        self._first_process = descriptors[0]
        self._watcher = threading.Thread(target=self._watch, args=descriptors, daemon=True)
        self._watcher.start()
        if self.machine.google:
            join_network(descriptors[0], self.machine.private_address, self.machine.google)

    def _watch(self, first_process: int, console: int, guest_console: int) -> None:
        """`guest_console` is only held, so that the console stays readable while the guest has it closed."""
        events = select.poll()
        events.register(first_process, select.POLLIN)
        events.register(console, select.POLLIN)
        while console in dict(events.poll()):
            self._console = (self._console + os.read(console, CONSOLE_LIMIT))[-CONSOLE_LIMIT:]
        with self._lock:
            self._first_process = None
            for descriptor in (first_process, console, guest_console):
                os.close(descriptor)
            status = int(self._launcher.ask("reap", self.machine.id).text)
            if not self._wanted:
                return
            if status == REBOOTED:
                self._boot()
                return
            self._wanted = False
        self._powered_off()
