"""`status` for a fleet, the orders that it shows, and `--watch`."""

import json
import threading
from argparse import Namespace
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta

import pytest

from gitsync.cli import console
from gitsync.cli.commands import status as command
from gitsync.model.control import Approval, Control, Rollback
from gitsync.model.findings import Finding, Severity
from gitsync.model.plan import Phase, Result
from gitsync.model.record import Drift
from gitsync.model.status import Status
from gitsync.report.status import history_json, history_text, status_json, status_text
from gitsync.report.watch import LiveView, watch_lines
from tests.unit.report.samples import COMMIT, DIGEST, LAST, NOW, ORDER, RECORD, ROLLING, STATUS, WEB
from tests.unit.rollout.single import AT_NIGHT, WAVES, library, started

CALM = replace(RECORD, last=replace(LAST, result=Result.SYNCED, message=""), digests=(), awaiting="")


def site(name, **changes):
    return replace(Status(name, NOW, CALM, checked=NOW), **changes)


def test_a_fleet_is_a_row_each_and_detail_only_where_someone_must_act():
    asking = [replace(RECORD, digests=(own, "whole")) for own in ("d1", "d2")]
    fleet = [
        site("a", progress=(ROLLING,), control=Control(skipped_clusters={"e": ORDER})),
        site("b", progress=(replace(ROLLING, phase=Phase.DEGRADED, detail="no disk"),)),
        site("c", record=asking[0]),
        site("d", record=asking[1]),
        Status("e", NOW, problem=Finding(Severity.WARNING, "unreachable", "refused")),
    ]
    assert (
        status_text(fleet)
        == """\
CLUSTER  RESULT   COMMIT        CHECKED  PLAN  POOLS
a        synced   0123456789ab  0s ago         1 rolling
b        synced   0123456789ab  0s ago         1 degraded
c        held     0123456789ab  0s ago   d1
d        held     0123456789ab  0s ago   d2
e        skipped

Cluster b
  degraded  MachineConfigPool worker (wave canary, reboot, 2 nodes)
              no disk

Clusters c, d
Result     held: needs approval
Approval   awaited: too many nodes
           to go on: gitsync approve whole

Cluster e
warning [unreachable]
    refused

Skipped    cluster e by oncall: incident
"""
    )


def test_every_hold_is_shown():
    rollback = Rollback(COMMIT, (WEB,), (), "", ORDER)
    control = Control(suspended_pools={"gpu": ORDER}, skipped_clusters={"e": ORDER}, rollbacks=(rollback,))
    status = site("a", control=control, progress=(replace(ROLLING, paused=True),))
    for fleet in ([status], [status, site("b")]):
        text = status_text(fleet)
        for shown in ("resume --pool gpu", "clusters/web held at commit 0123456789ab", "cluster e by oncall"):
            assert shown in text
        assert "paused" in text.lower()
    [data] = json.loads(status_json([status]))["clusters"]
    assert (data["rollbacks"][0]["to"], data["pausedPools"]) == (COMMIT, ["worker"])
    assert (data["suspendedPools"][0]["pool"], data["skippedClusters"][0]["cluster"]) == ("gpu", "e")


def test_an_approval_stands_only_while_some_of_it_is_left():
    single = started(approvalAbove=1)
    single.commit(library("a=1"))
    single.sync()
    single.approve()
    assert "Approved" in status_text([single.status()])
    single.sync()
    assert "Approved" not in status_text([single.status()])
    assert json.loads(history_json([single.status()]))["clusters"][0]["history"][0]["approvedBy"] == "oncall"
    assert "    approved by oncall\n" in history_text([single.status()])
    lost = replace(STATUS, control=Control(approval=Approval(DIGEST, ORDER, taken=True)))
    assert (lost.approval, lost.awaited_digest) == (None, DIGEST)


def test_a_plan_that_only_waits_shows_its_digest():
    single = started(windows=AT_NIGHT)
    single.commit(library("a=1"))
    single.sync()
    assert f"gitsync approve {single.plan.digest} --now" in status_text([single.status()])


def test_history_names_the_field_and_manager_of_a_drift():
    entry = replace(LAST, drifts=(Drift("Tuned a", "spec.recommend", "kubectl-edit"),))
    status = site("a", record=replace(RECORD, history=(entry,)))
    assert "drift: spec.recommend of Tuned a was set by kubectl-edit\n" in history_text([status])
    assert json.loads(history_json([status]))["clusters"][0]["history"][0]["drifts"] == [
        {"object": "Tuned a", "field": "spec.recommend", "manager": "kubectl-edit"}
    ]


@pytest.fixture
def watch(monkeypatch, capsys):
    def run(look, terminal=False):
        monkeypatch.setattr(command, "_reading", lambda _: nullcontext(look))
        monkeypatch.setattr(console, "is_terminal", lambda: terminal)
        flags = {"watch": True, "watch_interval": timedelta(0), "detailed_exit_code": False}
        assert command.status(Namespace(output="text", stop=threading.Event(), **flags)) == 0
        return capsys.readouterr().out

    return run


def test_watch_draws_bars_until_every_wave_has_finished(watch):
    single = started(waves=WAVES)
    single.commit(library("a=1"))

    def look():
        single.step()
        single.sync()
        return [single.status()]

    shown = watch(look, terminal=True)
    assert "[##########----------]     1/2  rolling    clusters/canary" in shown
    assert "retune" not in shown.partition("Result")[0], "that was an earlier commit's rollout"
    assert set(single.phases.values()) == {Phase.DONE}
    assert single.waits == {}


def test_watch_tells_each_change_once_and_ends_cleanly_on_ctrl_c(watch):
    details = ["0 of 2", "0 of 2", "1 of 2"]

    def look():
        if not details:
            raise KeyboardInterrupt
        return [site("default", progress=(replace(ROLLING, detail=details.pop(0)),))]

    changes = watch(look).split("\n\n")[0].splitlines()
    assert [line.rpartition(", ")[2] for line in changes] == ["0 of 2", "synced", "1 of 2"]


def test_the_bars_fit_the_screen():
    fleet, view = [site(f"s{n}", progress=(ROLLING,)) for n in range(30)], LiveView()
    lines = view.redrawn(fleet, 60, 10, False).splitlines()
    assert (len(lines), max(map(len, lines)), lines[-1]) == (9, 59, "... and 23 more")
    assert view.redrawn(fleet, 60, 10, False).startswith("\x1b[9F\x1b[J")


def waiting(name, why, **changes):
    return site(name, record=replace(CALM, last=replace(LAST, result=Result.WAITING, message=why)), **changes)


def test_a_fleet_says_why_its_clusters_wait():
    fleet = [waiting("a", "no window"), waiting("b", "no window"), site("c")]
    assert status_text(fleet).endswith("\n\nClusters a, b\nResult     waiting: no window\n")
    assert "no window" not in status_text(
        [waiting("a", "no window", control=Control(suspended=ORDER)), site("c")]
    )


def test_only_the_three_commonest_reasons_to_wait_are_shown():
    fleet = [
        *(waiting(name, f"reason {name}") for name in "abcd"),
        waiting("e", "both"),
        waiting("f", "both"),
    ]
    shown = status_text(fleet)
    assert [line.partition("waiting: ")[2] for line in shown.splitlines() if line.startswith("Result")] == [
        "reason a",
        "reason b",
        "both",
    ]
    assert shown.endswith("Also waiting: c, d. To see why: gitsync status --cluster c\n")


def test_watch_tells_a_skipped_cluster_from_an_unreadable_one():
    skipped = Finding(Severity.WARNING, "unreachable", "skipped by oncall: refused")
    down = Finding(Severity.ERROR, "unreachable", "refused")
    fleet = [site("a"), Status("b", NOW, problem=skipped), Status("c", NOW, problem=down)]
    assert LiveView().redrawn(fleet, 80, 24, False) == "Clusters: 1 synced, 1 skipped, 1 unreadable\n"
    assert watch_lines(fleet) == [
        "synced on a",
        "skipped on b: by oncall: refused",
        "unreadable on c: refused",
    ]
