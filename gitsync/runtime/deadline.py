"""The time a piece of work has left, and the signal that ends it early."""

import math
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from gitsync.model.errors import Stopped
from gitsync.runtime.threads import ThreadPool

T = TypeVar("T")
_GLANCE = 0.1
# More than can be asked for at once, as work that was abandoned takes a while to notice.
_CALLS = ThreadPool(48)


class Deadline:
    """A time limit. `what` in each method completes "while ...", as in "fetching main"."""

    def __init__(self, seconds: float = math.inf, stop: threading.Event | None = None) -> None:
        self.seconds = seconds
        self.stop = stop or threading.Event()
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def check(self, what: str) -> None:
        if self.stop.is_set():
            raise Stopped(f"stopped by a signal while {what}", "the next pass carries on")
        if not self.remaining():
            raise Stopped(
                f"the deadline of {self.seconds:g}s passed while {what}",
                "check that the server answers, or raise --timeout",
                rule="deadline",
            )

    def sleep(self, seconds: float, what: str) -> None:
        self.stop.wait(min(seconds, self.remaining()))
        self.check(what)

    def call(self, work: Callable[[], T], what: str) -> T:
        """Run `work`, and abandon it when time is up. Socket timeouts alone do not bound a slow answer."""
        self.check(what)
        results: list[T] = []
        failures: list[BaseException] = []

        def guarded() -> None:
            try:
                results.append(work())
            except BaseException as error:
                failures.append(error)

        while not (thread := _CALLS.start(guarded, patience=_GLANCE)):
            self.check(what)
        while True:
            thread.join(_GLANCE)
            if not thread.is_alive():
                break
            self.check(what)
        if failures:
            raise failures.pop()
        return results[0]
