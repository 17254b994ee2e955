"""Runs passes one after another, and decides when the next one starts."""

import logging
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from gitsync.daemon.metrics import Metrics
from gitsync.model.errors import GitsyncError, Stopped
from gitsync.model.plan import Report, Result
from gitsync.runtime.secrets import redact

log = logging.getLogger(__name__)

_JITTER = 0.1
_MOST_DOUBLINGS = 3
_LONGEST_BACKOFF = 300.0
_BUSY_RETRY = 2.0
_SHORTEST_WAIT = 1.0
_GLANCE = 0.1


@dataclass(frozen=True)
class Clock:
    """The loop's sources of time and chance. `wait` returns early, with True, if the event is set."""

    monotonic: Callable[[], float] = time.monotonic
    unix: Callable[[], float] = time.time
    wait: Callable[[threading.Event, float], bool] = threading.Event.wait
    uniform: Callable[[float, float], float] = random.uniform


class Loop:
    """Starts a pass at each interval, and sooner on a trigger or when a wait ends. Failures slow it."""

    def __init__(
        self,
        one_pass: Callable[[], Report],
        interval: timedelta,
        stop: threading.Event,
        metrics: Metrics,
        clock: Clock | None = None,
    ) -> None:
        self._one_pass, self._stop, self._metrics = one_pass, stop, metrics
        self._interval = interval.total_seconds()
        self._clock = clock or Clock()
        self._triggered = threading.Event()
        self._failures = 0
        self._heartbeat = self._clock.monotonic()

    def trigger(self) -> None:
        """Ask, from any thread, for a pass that starts after this call."""
        self._triggered.set()

    def silence(self) -> timedelta:
        """The time since the last sign of life: next to nothing when idle, else the age of the pass."""
        return timedelta(seconds=self._clock.monotonic() - self._heartbeat)

    def run(self) -> None:
        while not self._stop.is_set():
            # Cleared before the fetch, so a push is either in this pass or causes the next.
            self._triggered.clear()
            began = self._heartbeat = self._clock.monotonic()
            started = self._clock.unix()
            report = self._attempt()
            self._metrics.observe(report, self._clock.monotonic() - began, self._clock.unix())
            self._failures = self._failures + 1 if report.result is Result.FAILED else 0
            self._idle(self._delay(report, started))

    def _attempt(self) -> Report:
        try:
            return self._one_pass()
        except Exception as error:
            cause = str(error) if isinstance(error, GitsyncError) else f"{type(error).__name__}: {error}"
            asked_for = isinstance(error, Stopped) and self._stop.is_set()
            log.log(
                logging.INFO if asked_for else logging.ERROR, "the pass did not finish: %s", redact(cause)
            )
            log.debug("where it happened", exc_info=True)
            return Report("sync", result=Result.FAILED)

    def _delay(self, report: Report, started: float) -> float:
        doublings = min(max(self._failures - 1, 0), _MOST_DOUBLINGS)
        delay = min(self._interval * 2**doublings, max(self._interval, _LONGEST_BACKOFF))
        # The Lease's holder may have fetched before the push. In a fleet, a worse result can hide this one.
        if Result.BUSY in (report.result, *(plan.result for plan in report.plans)):
            delay = min(delay, _BUSY_RETRY)
        delay *= self._clock.uniform(1 - _JITTER, 1 + _JITTER)

        waits = (step.wait for plan in report.plans for step in plan.steps)
        for until in (wait.until.timestamp() for wait in waits if wait and wait.until):
            if until > started:  # an earlier time did not free this pass, so it would not free the next
                delay = min(delay, max(until - self._clock.unix(), _SHORTEST_WAIT))
        return delay

    def _idle(self, seconds: float) -> None:
        log.debug("next pass in %.1fs", seconds)
        end = self._clock.monotonic() + seconds
        # `stop` is only looked at: a signal handler that sets an event its own thread waits on can deadlock.
        while not self._stop.is_set():
            self._heartbeat = self._clock.monotonic()
            left = end - self._heartbeat
            if left <= 0 or self._clock.wait(self._triggered, min(left, _GLANCE)):
                return
