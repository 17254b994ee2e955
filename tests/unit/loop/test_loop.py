import logging
import random
import threading
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from gitsync.daemon.loop import Clock, Loop
from gitsync.daemon.metrics import Metrics
from gitsync.model.errors import SourceError
from gitsync.model.plan import Plan, Report, Result, Step, Wait
from gitsync.runtime.secrets import keep_secret

SYNCED, FAILED, BUSY = (
    Report("sync", result=result) for result in (Result.SYNCED, Result.FAILED, Result.BUSY)
)


class Run:
    """A loop in simulated time. Each pass takes a second and follows the script; `events` happen on time."""

    def __init__(self, script, interval=60, uniform=lambda low, high: 1, events=()):
        self.now, self.starts, self.silences = 0.0, [], []
        self.script, self.events = list(script), list(events)
        self.stop, self.metrics = threading.Event(), Metrics()
        clock = Clock(lambda: self.now, lambda: self.now, self.wait, uniform)
        self.loop = Loop(self.one_pass, timedelta(seconds=interval), self.stop, self.metrics, clock)
        self.loop.run()
        self.pauses = [round(later - earlier - 1, 1) for earlier, later in pairwise(self.starts)]

    def advance(self, seconds):
        self.now += seconds
        self.silences.append(self.loop.silence().total_seconds())
        while self.events and self.events[0][0] <= self.now:
            self.events.pop(0)[1](self)

    def wait(self, event, seconds):
        if not event.is_set():
            self.advance(seconds)
        return event.is_set()

    def one_pass(self):
        self.starts.append(self.now)
        self.advance(1)
        step = self.script.pop(0)
        if not self.script:
            self.stop.set()
        if isinstance(step, Exception):
            raise step
        return step


def push(run):
    run.loop.trigger()


def waiting_until(*moments):
    waits = [Wait(Result.WAITING, "window", "", datetime.fromtimestamp(moment, UTC)) for moment in moments]
    plan = Plan("prod", steps=tuple(Step("", (), wait=wait) for wait in waits), result=Result.WAITING)
    return Report("sync", plans=(plan,), result=Result.WAITING)


def test_polls_at_once_and_then_with_jitter():
    run = Run([SYNCED] * 20, uniform=random.Random(1).uniform)
    assert run.starts[0] == 0
    assert 54 <= min(run.pauses) < 58 and 62 < max(run.pauses) <= 66


@pytest.mark.parametrize(
    ("interval", "pauses"),
    [(60, [60, 120, 240, 300, 300, 60, 60]), (1, [1, 2, 4, 8, 8, 1, 1]), (600, [600] * 7)],
)
def test_backoff_is_bounded_and_ends_with_a_good_pass(interval, pauses):
    assert Run([FAILED] * 5 + [SYNCED, FAILED, FAILED], interval).pauses == pauses


def test_a_burst_is_one_pass_at_once_even_while_backing_off():
    assert Run([FAILED, FAILED, SYNCED, SYNCED], events=[(71.95, push)] * 50).pauses == [60, 10, 60]


def test_pushes_during_a_pass_cause_exactly_one_more():
    assert Run([SYNCED] * 3, events=[(0.2, push), (0.7, push)]).pauses == [0, 60]


def test_a_busy_lease_is_tried_again_soon_even_in_a_failing_fleet():
    fleet = Report("sync", plans=(Plan("a", result=Result.BUSY), Plan("b")), result=Result.FAILED)
    assert Run([BUSY, fleet, SYNCED, SYNCED]).pauses == [2, 2, 60]


@pytest.mark.parametrize(("moments", "pause"), [((500, 21), 20), ((500,), 60), ((0.5,), 1), ((-5,), 60)])
def test_wakes_when_a_wait_ends(moments, pause):
    assert Run([waiting_until(*moments), SYNCED]).pauses == [pause]


def test_an_idle_loop_ends_promptly():
    run = Run([SYNCED] * 2, events=[(10, lambda run: run.stop.set())])
    assert run.starts == [0] and run.now < 10.3


def test_only_a_pass_makes_the_loop_silent():
    first_pass, *idle, second_pass = Run([SYNCED] * 2).silences
    assert (first_pass, second_pass) == (1, 1) and max(idle) < 0.2


@pytest.mark.parametrize("level", [logging.INFO, logging.DEBUG])
def test_an_exception_is_a_failed_pass(caplog, level):
    caplog.set_level(level, "gitsync.daemon.loop")
    run = Run([KeyError(keep_secret("loop-test-secret")), SourceError("no branch", "push it"), SYNCED])
    assert run.pauses == [60, 120]
    assert run.metrics.registry.get_sample_value("gitsync_passes_total", {"result": "failed"}) == 2
    assert [
        (record.message, record.exc_info) for record in caplog.records if record.levelname == "ERROR"
    ] == [
        ("the pass did not finish: KeyError: '***'", None),
        ("the pass did not finish: no branch; push it", None),
    ]
    assert ("Traceback" in caplog.text) == (level == logging.DEBUG)
