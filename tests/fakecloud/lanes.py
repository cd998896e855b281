"""Runs slow work outside the core's lock: in order within a lane, lanes side by side."""

import threading
import traceback
from collections import deque
from collections.abc import Callable


class Lanes:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._queues: dict[str, deque[Callable[[], None]]] = {}
        self._closed = False

    def submit(self, lane: str, job: Callable[[], None]) -> None:
        with self._changed:
            if lane not in self._queues:
                self._queues[lane] = deque()
                threading.Thread(target=self._drain, args=(lane,), daemon=True).start()
            self._queues[lane].append(job)

    def close(self, timeout: float) -> None:
        """Drop what waits, and let what runs finish."""
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._queues, timeout)

    def _drain(self, lane: str) -> None:
        while True:
            with self._changed:
                if self._closed or not self._queues[lane]:
                    del self._queues[lane]
                    self._changed.notify_all()
                    return
                job = self._queues[lane].popleft()
            try:
                job()
            except Exception:  # the lane's later jobs must still run
                traceback.print_exc()
