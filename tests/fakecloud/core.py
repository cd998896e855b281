"""What the two clouds share, behind one lock: `with core:`."""

import threading
import time
import traceback
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import NamedTuple

from .backend import Backend, NullBackend
from .calls import Entry
from .faults import Faults
from .lanes import Lanes
from .settings import Settings


class Birth(NamedTuple):
    date: float  # by the cloud's clock
    monotonic: float
    lag: float


# Of whatever was not made through the API.
ASSUMED = Birth(1700000000, 0, 0)


@dataclass(eq=False)
class Transition:
    due: float
    finish: Callable[[], None]
    worked: bool


class Core:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.settings = Settings()
        self.faults = Faults()
        self.log: list[Entry] = []
        self.backend: Backend = NullBackend()
        self.lanes = Lanes()
        self._transitions: dict[Hashable, Transition] = {}

    def __enter__(self) -> None:
        self.changed.acquire()
        try:
            self._finish_transitions()
        except BaseException:
            self.changed.release()
            raise

    def __exit__(self, *_: object) -> None:
        self.changed.release()

    def _finish_transitions(self) -> None:
        """States move on when someone looks, which needs no timers."""
        now = time.monotonic()
        for subject, transition in list(self._transitions.items()):
            if transition.worked and transition.due <= now and self._transitions.get(subject) is transition:
                del self._transitions[subject]
                transition.finish()
                self.changed.notify_all()

    def wait_until(self, holds: Callable[[], bool], seconds: float) -> None:
        """Lets go of the lock meanwhile, and looks whenever a transition is due."""
        deadline = time.monotonic() + seconds
        while not holds() and time.monotonic() < deadline:
            due = [transition.due for transition in self._transitions.values() if transition.worked]
            self.changed.wait(min([deadline, *due]) - time.monotonic())
            self._finish_transitions()

    def after(self, seconds: float, act: Callable[[], None]) -> None:
        """For what must happen on time even if nobody looks."""

        def locked() -> None:
            with self:
                act()
                self.changed.notify_all()

        timer = threading.Timer(seconds, locked)
        timer.daemon = True
        timer.start()

    def now(self) -> float:
        return time.time() + self.settings.clock_offset

    def birth(self, iam: bool = False) -> Birth:
        return Birth(self.now(), time.monotonic(), self.settings.iam_lag if iam else self.settings.visibility_lag)

    def visible(self, birth: Birth, iam: bool = False) -> bool:
        """Lowering a lag reveals at once; raising it hides nothing that was there."""
        lag = self.settings.iam_lag if iam else self.settings.visibility_lag
        return time.monotonic() >= birth.monotonic + min(birth.lag, lag)

    def tell_backend(self, lane: str, work: Callable[[Backend], None]) -> None:
        if not isinstance(self.backend, NullBackend):
            self.lanes.submit(lane, lambda: work(self.backend))

    def pass_through(
        self,
        subject: Hashable,
        state: str,
        finish: Callable[[], None],
        lane: str = "",
        work: Callable[[Backend], None] | None = None,
    ) -> None:
        """Call `finish` once the state has lasted its time and the backend has done `work`, unless superseded."""
        due = time.monotonic() + self.settings.transitions.get(state, 0)
        transition = Transition(due, finish, worked=work is None or isinstance(self.backend, NullBackend))
        self._transitions[subject] = transition
        self.changed.notify_all()

        def job(backend: Backend) -> None:
            try:
                if work:
                    work(backend)
            except Exception:  # a broken backend must not leave the state passing for ever
                traceback.print_exc()
            with self.changed:
                transition.worked = True
                self.changed.notify_all()

        if not transition.worked:
            self.tell_backend(lane, job)

    def abandon_transition(self, subject: Hashable) -> None:
        self._transitions.pop(subject, None)
