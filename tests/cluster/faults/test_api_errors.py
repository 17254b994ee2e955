"""The API server throttles, fails, hangs up or restarts."""

import itertools
import re
from collections import Counter

import pytest

from gitsync.cluster import listing
from gitsync.cluster.connection import ATTEMPTS
from tests.cluster.faults.scenario import generation, tuning
from tests.support.invariants import Invariants, expire_lease
from tests.support.project import Project
from tests.support.proxy import Proxy
from tests.support.results import managed_writes, rules, synced

FAULTS = {
    "429": lambda rule: rule.answer(429, {"Retry-After": "7"}),
    "500": lambda rule: rule.answer(500),
    "500 after acting": lambda rule: rule.answer(500, forward=True),
    "reset": lambda rule: rule.reset(),
    "reset after acting": lambda rule: rule.reset(forward=True),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_one_failure_of_each_request_is_ridden_out(fleet, cluster, proxy, proxied, pauses, fault):
    fleet.commit(generation(1))
    rule, failed = FAULTS[fault](proxy.on()), set()

    def first_try(request):
        """Takes each request in turn, and spares its retry."""
        failed.symmetric_difference_update({key := (request.method, request.target, request.body)})
        if key in failed:
            rule.hits.append(request)
        return key in failed

    rule.takes = first_try
    result = synced(proxied())
    fleet.check_converged()
    assert "no-event" not in rules(result)
    assert all(change["written"] for change in result.json["changes"])
    assert {request.method for request in rule.hits} == {"GET", "PUT", "POST", "PATCH", "DELETE"}
    assert pauses and (fault != "429" or set(pauses) == {7})
    events = Counter(e["involvedObject"]["name"] for e in cluster.admin.list("Event", "clusters"))
    assert events["t1"] == 1


def test_each_request_in_turn_fails_for_good(fleet, cluster, proxy, proxied, pauses):
    """The faults take turns as well. One that the server has acted on may still count as a success."""
    outcomes, generations = Counter(), map(generation, itertools.count(1))
    fleet.commit(next(generations))
    for nth, fault in zip(itertools.count(1), itertools.cycle(FAULTS.values()), strict=False):
        cluster.clear_audit()
        proxy.clear()
        first, again = fault(proxy.on(nth=nth)), []

        def persist(first=first, again=again, fault=fault):
            request = first.hits[0]
            path = re.escape(request.target) + "$"
            again.append(fault(proxy.on(request.method, path, dry_run=request.dry_run)))

        first.before(persist)
        result = proxied()
        if not first.hits:
            break
        request, outcome = first.hits[0], result.json["result"]
        what = f"{request.method} {request.target}: {result.out}"
        outcomes[outcome] += 1
        assert (result.code, outcome) in ((0, "synced"), (2, "failed")), what
        assert set(rules(result, "error")) <= {"cluster-failed", "unreachable", "rejected"}, what
        # A 429 is retried at two levels, and the record is tried again to note the failure.
        assert len(again[0].hits) < 2 * ATTEMPTS**2, what
        if request.method == "GET":
            assert outcome == "failed", what
        fleet.check()
        expire_lease(cluster.admin)
        # After a pass that wrote nothing, the next turn is the next pass.
        if managed_writes(cluster):
            fleet.converge()
            fleet.commit(next(generations))
    synced(result)
    fleet.check_converged()
    assert outcomes["failed"] > 15


def test_a_failed_list_is_not_an_empty_one(fleet, project, cluster, proxy, proxied, pauses):
    cluster.admin.patch("NodePool", "clusters", "canary", {"spec": {"tuningConfig": [{"name": "t0"}]}})
    fleet.by_hand(("NodePool", "clusters", "canary"))
    fleet.commit(generation(1))
    cluster.clear_audit()
    for resource in ("nodepools", "clusters/configmaps", "gitsync/configmaps"):
        for status, tries in ((403, 1), (503, ATTEMPTS)):
            proxy.clear()
            rule = proxy.on("GET", rf"/{resource}\?").answer(status)
            assert (proxied().code, managed_writes(cluster), len(rule.hits)) == (2, [], tries), resource
    assert "not-pruned" in rules(synced(project.sync()))
    fleet.check()


@pytest.mark.parametrize("times", [1, None], ids=["once", "always"])
def test_a_list_that_expires_between_pages(fleet, cluster, proxy, proxied, monkeypatch, times):
    monkeypatch.setattr(listing, "_PAGE", "1")
    fleet.commit(generation(1))
    rule = proxy.on("GET", r"/nodepools\?.*continue=", nth=times).answer(410)
    cluster.clear_audit()
    result = proxied()
    if times:
        synced(result)
        assert len(rule.hits) == 1
    else:
        assert (result.code, len(rule.hits), managed_writes(cluster)) == (2, ATTEMPTS, [])
        fleet.converge()
    fleet.check_converged()


def test_the_api_server_restarts_in_the_middle_of_a_pass(own_server, tmp_path, pauses):
    server = own_server()
    project = Project(tmp_path, server.kubeconfig)
    project.env["GITSYNC_LEASE_DURATION"] = "1h"
    fleet = Invariants(project, server)
    fleet.commit(generation(0))
    fleet.converge()
    fleet.commit(generation(1))
    with Proxy(server) as proxy:
        proxy.on("PATCH", "/nodepools/web", nth=1, dry_run=False).after(server.stop).reset(forward=True)
        result = project.sync("--kubeconfig", proxy.kubeconfig)
    assert (result.code, rules(result, "error")) == (2, ["unreachable"])
    server.start()
    fleet.check()
    assert tuning(0) in fleet.live
    assert project.sync().json["result"] == "busy"
    expire_lease(server.admin)
    fleet.converge()
