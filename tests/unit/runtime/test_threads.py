"""The number of threads does not depend on the number of clusters."""

import threading
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from gitsync.cluster.lease import Lease
from gitsync.model.record import Instance
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently
from tests.support.waiting import until


def test_nested_work_stays_in_order_and_within_the_bound():
    before, counts = threading.active_count(), []

    def request(number):
        threading.Event().wait(0.01)
        counts.append(threading.active_count() - before)
        return number

    def cluster(start):
        return concurrently(
            lambda n: Deadline(60).call(lambda: request(n), "asking"), range(start, start + 10)
        )

    found = concurrently(cluster, range(0, 450, 10), most=45)
    assert [number for numbers in found for number in numbers] == list(range(450))
    assert max(counts) < 75


def test_the_first_failure_is_raised():
    with pytest.raises(KeyError, match="2"):
        concurrently({0: "a", 1: "b"}.__getitem__, range(20))


def test_one_thread_keeps_all_leases():
    before, renewals = threading.active_count(), {}

    def put(lease, _):
        renewals.setdefault(lease["metadata"]["name"], []).append(lease["spec"]["holderIdentity"])
        return lease

    def take(name, seconds):
        lease = Lease(Instance(name), seconds, lambda _: None, put, lambda: datetime.now(UTC), Deadline())
        held.callback(lease.release, Deadline())

    with ExitStack() as held:
        for number in range(45):
            take(f"long-{number}", 3600)
        assert threading.active_count() <= before + 1
    with ExitStack() as held:
        for number in range(45):
            take(f"short-{number}", 1)
        until(lambda: all(len(renewals[f"short-{number}"]) > 1 for number in range(45)), "renewals")
    assert {holders[-1] for holders in renewals.values()} == {""}
