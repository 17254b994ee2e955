"""`report`, on the record that real passes leave under simulated operators."""

import json
from argparse import Namespace
from dataclasses import replace
from datetime import timedelta

import pytest

from gitsync.cli.commands import report as command
from gitsync.model.errors import InputError
from gitsync.model.objects import Ref
from gitsync.model.plan import Effect, Phase
from gitsync.model.tracking import Outcome, Receipt
from gitsync.model.version import VERSION
from gitsync.report.receipts.render import as_text
from gitsync.report.receipts.selection import latest
from gitsync.sandbox.simulator.simulator import FAILURE
from tests.unit.report.samples import COMMIT, NOON, STATUS, WORKER
from tests.unit.rollout.single import WAVES, library, started


@pytest.fixture
def report(monkeypatch, capsys):
    def run(status, revision=None, output="json"):
        monkeypatch.setattr(command, "statuses", lambda _: [status])
        assert command.report(Namespace(operand=revision, output=output)) == 0
        printed = capsys.readouterr().out
        return json.loads(printed)["clusters"][0]["rollouts"] if output == "json" else printed

    return run


def test_the_receipt_of_an_approved_rollout(report):
    single = started(waves=WAVES, approvalAbove=1)
    bad = single.commit(library("hugepages=50"))
    single.sync()
    promised = {row.pool.short: row.count for row in single.plan.impact if row.effect.disruptive}
    single.approve()
    single.finish()
    idle = single.commit({"README.md": {}})
    single.sync()
    status = single.status()

    rollouts = [each for each in report(status) if each["promised"]["effect"] == "replace"]
    assert {each["pool"]: each["observed"]["count"] for each in rollouts} == promised
    assert {(each["revision"], each["approvedBy"], each["surprise"]) for each in rollouts} == {
        (bad, "oncall", False)
    }
    assert all(each["started"] < each["finished"] for each in rollouts)
    assert report(status, bad[:7].upper()) == report(status)
    assert report(status, idle) == []
    assert "approved  by oncall\n" in report(status, output="text")
    assert "| by oncall |" in report(status, output="markdown")
    with pytest.raises(InputError, match="no commit on record begins with 'main'"):
        report(status, "main")


def test_what_was_not_seen_is_not_told_as_nothing(report):
    unseen = Receipt(COMMIT, WORKER, "", Outcome(Effect.RETUNE, 3), Outcome(), Phase.DONE, NOON, NOON)
    status = replace(STATUS, receipts=(unseen,))
    assert report(status)[0]["observed"] == {
        "effect": None, "count": None, "nodes": None, "basis": "not observed"
    }  # fmt: skip
    assert "observed  not observed\n" in report(status, output="text")


def test_a_surprise_prints_what_a_bug_report_needs(report):
    seen = Outcome(Effect.REBOOT, 1, ("worker-0",), "boot IDs")
    surprise = Receipt(COMMIT, WORKER, "", Outcome(count=0), seen, Phase.ROLLING, NOON)
    surprise = replace(surprise, surprise="worker-0 rebooted", objects=(Ref("Tuned", "nto", "web"),))
    for output in ("text", "markdown"):
        printed = report(replace(STATUS, receipts=(surprise,)), output=output)
        for needed in (VERSION, COMMIT, "Tuned nto/web", "worker-0 rebooted", "gitsync snapshot >"):
            assert needed in printed


def test_a_surprise_stands_against_the_re_tune_that_was_promised(report):
    single = started(waves=[WAVES[0] | {"soak": "10m"}, WAVES[1]])
    single.commit(library(ratio=20))
    single.sync()
    rolled = {"hypershift.openshift.io/nodePoolCurrentConfig": "5d1c07aa"}
    single.store.patch("NodePool", "clusters", "canary", {"metadata": {"annotations": rolled}})
    single.sync()
    [one] = report(single.status())
    assert (one["promised"]["effect"], one["observed"]["effect"], one["surprise"]) == (
        "retune",
        "replace",
        True,
    )
    assert one["evidence"]["written"] == ["ConfigMap clusters/base-canary"]


def test_a_rollback_is_shown_with_the_commit_that_it_undid():
    single = started(waves=WAVES, onFailure="revert")
    single.sync()
    good = single.git.head
    bad = single.commit(library(FAILURE))
    single.finish()
    single.now += timedelta(hours=2)
    single.finish()
    single.finish()
    [status] = latest([single.status()])
    assert {(each.revision, each.rollback) for each in status.receipts} == {(bad, False), (good, True)}
    assert "until a later write overtook it" in as_text([status])
    assert f"Rollback to commit {good[:12]}" in as_text([status])
