"""Two writers, one of which is slow."""

import json
import signal
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest

from gitsync.cluster import connection
from tests.cluster.faults.scenario import generation
from tests.support.invariants import LEASE, expire_lease, lease_holder
from tests.support.results import managed_writes, rules, synced
from tests.support.waiting import until


@pytest.mark.parametrize("answer", ["accepted", "throttled"])
def test_a_stopped_holder_writes_nothing_more(fleet, project, cluster, proxy, child, answer):
    frozen = threading.Event()
    rule = proxy.on("PATCH", "/configmaps/t1", dry_run=False, nth=1).after(child.freeze).after(frozen.set)
    if answer == "throttled":
        rule.answer(429, {"Retry-After": "0"})
    fleet.commit(generation(1))
    # On an overloaded machine, a pass cannot keep a short Lease for long enough to write.
    for seconds in (1, 4, 16, 64):
        expire_lease(cluster.admin)
        child.sync(project, "--kubeconfig", proxy.kubeconfig, "--lease-duration", seconds)
        until(lambda: frozen.is_set() or child.ended(), "the first write", 600)
        if frozen.is_set():
            break
        child.wait()
    expiry = time.monotonic() + seconds
    fleet.check()
    fleet.commit(generation(2))
    until(lambda: time.monotonic() > expiry, "the Lease to expire", 600)
    until(lambda: project.sync().json["result"] != "busy", "another to take over")
    fleet.check_converged()

    lease = cluster.admin.get(*LEASE)
    proxy.clear()
    child.send(signal.SIGCONT)
    result = child.wait()
    assert [r.target for r in proxy.requests if r.method != "GET" and "/leases/" not in r.path] == []
    assert cluster.admin.get(*LEASE) == lease
    assert (result.code, rules(result, "error")) == (2, ["lease-lost"])
    fleet.check_converged()


def test_of_two_that_find_the_lease_free_one_gets_it(fleet, cluster, proxy, proxied):
    fleet.commit(generation(1))
    rival = {"holderIdentity": "rival", "renewTime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}
    proxy.on("PUT", "/leases/", nth=1).before(lambda: cluster.admin.patch(*LEASE, {"spec": rival}))
    cluster.clear_audit()
    result = proxied()
    assert (result.code, result.json["result"], managed_writes(cluster)) == (0, "busy", [])
    assert lease_holder(cluster.admin) == "rival"


def test_a_lease_that_was_touched_is_still_held(fleet, cluster, proxy, proxied):
    """A renewal whose answer came too late leaves the holder in the same place: with an old version."""
    fleet.commit(generation(1))
    note = {"metadata": {"annotations": {"example.com/seen": "true"}}}
    proxy.on("DELETE", dry_run=False).before(lambda: cluster.admin.patch(*LEASE, note))
    synced(proxied())
    fleet.check_converged()


def test_a_late_answer_does_not_backdate_the_lease(fleet, proxy, proxied, monkeypatch):
    """By the pass's clock, an answer takes an hour to arrive. Its Date header is that old too."""
    answered = []

    class Clock(datetime):
        @classmethod
        def now(cls, tz):
            return datetime.now(tz) + timedelta(hours=len(answered))

    monkeypatch.setattr(connection, "datetime", Clock)
    proxy.on("GET", "/leases/", nth=1).after(lambda: answered.append(Clock.now(UTC) + timedelta(hours=1)))
    taking = proxy.on("PUT", "/leases/", nth=1)
    synced(proxied())
    assert datetime.fromisoformat(json.loads(taking.hits[0].body)["spec"]["renewTime"]) >= answered[0]


@pytest.mark.parametrize("newer", ["finished", "killed"])
def test_an_overtaken_pass_does_not_write_its_older_commit(
    fleet, project, cluster, proxy, proxied, child, newer
):
    newest = []

    def overtake():
        newest.append(fleet.commit(generation(2)))
        if newer == "killed":
            proxy.on("DELETE", "/configmaps/t0", nth=1, dry_run=False).after(child.kill)
        child.sync(project, "--kubeconfig", proxy.kubeconfig)
        assert child.wait().code == (0 if newer == "finished" else -signal.SIGKILL)
        if newer == "killed":
            cluster.admin.patch(*LEASE, {"spec": {"holderIdentity": ""}})
        cluster.clear_audit()

    fleet.commit(generation(1))
    proxy.on("GET", "/leases/", nth=1).before(overtake)
    result = synced(proxied())
    assert (result.json["revision"], managed_writes(cluster)) == (newest[0], [])
    fleet.check_converged()
