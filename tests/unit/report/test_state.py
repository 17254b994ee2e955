"""`status` and `history`."""

import json
from dataclasses import replace

from gitsync.model.control import Approval, Control, ControlCommand
from gitsync.model.findings import Finding, Severity
from gitsync.model.status import Status
from gitsync.report.status import history_json, history_text, status_json, status_text
from tests.unit.report.samples import COMMIT, DIGEST, NOON, NOW, RECORD, STATUS

LAST_DATA = {
    "time": "2026-03-04T12:00:00Z", "result": "held", "message": "needs approval", "revision": COMMIT,
    "author": "oncall", "subject": "Add hugepages", "changes": ["modified Tuned a"], "moreChanges": 2,
    "approvedBy": None, "approval": None, "drifts": [], "reverted": False,
}  # fmt: skip


def test_status():
    assert (
        status_text([STATUS])
        == """\
Result     held: needs approval
Suspended  by oncall, Wed 2026-03-04 12:00 UTC (5m ago): incident
           to go on: gitsync resume
Approval   awaited: too many nodes
           to go on: gitsync approve feedfacecafe0123
Source     https://example.com/t.git
Commit     0123456789ab Add hugepages
Author     oncall
When       Wed 2026-03-04 12:00 UTC (5m ago)
Checked    Wed 2026-03-04 12:05 UTC (0s ago)
Lease      held by pod-1
Managed    1 object

Progress
  rolling  MachineConfigPool worker (wave canary, reboot, 2 nodes)
             1 of 2 nodes updated
"""
    )


def test_status_says_things_once():
    last = replace(RECORD.last, message=f"too many nodes; `gitsync approve {DIGEST}` lets it go")
    text = status_text([replace(STATUS, record=replace(RECORD, source="/srv/tuning#.", last=last))])
    assert (text.count("too many nodes"), text.count(DIGEST)) == (1, 1)
    assert "Source     /srv/tuning\n" in text


def test_an_approval_shows_until_it_is_used_up():
    given = replace(STATUS, control=Control(approval=Approval(DIGEST, ControlCommand("oncall", NOON))))
    assert "Approved   feedfacecafe0123 by oncall, Wed 2026-03-04 12:00 UTC (5m ago)\n" in status_text(
        [given]
    )
    assert "awaited" not in status_text([given])
    spent = status_text([replace(given, record=replace(RECORD, spent=NOON))])
    assert "Approved" not in spent
    assert "awaited" in spent


def test_an_unreadable_cluster_is_not_one_that_never_synced():
    problem = Finding(Severity.ERROR, "unreachable", "connection refused")
    fleet = [Status("east", NOW), Status("west", NOW, problem=problem)]
    west = "\nCluster west\nerror [unreachable]\n    connection refused\n"
    rows = "CLUSTER  RESULT\neast     never synced\nwest     unreadable\n"
    assert status_text(fleet) == rows + west
    assert history_text(fleet) == "Cluster east\nnever synced\n" + west
    east, west = json.loads(status_json(fleet))["clusters"]
    assert (east["problem"], west["problem"]["message"]) == (None, "connection refused")
    assert east.keys() == json.loads(status_json([STATUS]))["clusters"][0].keys()


def test_history():
    assert (
        history_text([STATUS])
        == """\
Wed 2026-03-04 12:00 UTC  held  0123456789ab  oncall
    Add hugepages
    held: needs approval
      modified Tuned a
      and 2 more

Tue 2026-03-03 12:00 UTC  failed
    failed: no such branch
"""
    )


def test_json():
    assert json.loads(status_json([replace(STATUS, progress=())])) == {"version": 1, "clusters": [{
        "name": "default", "problem": None, "skipped": False, "source": "https://example.com/t.git",
        "last": LAST_DATA,
        "checked": "2026-03-04T12:05:00Z", "holder": "pod-1", "managed": 1,
        "suspended": {"by": "oncall", "time": "2026-03-04T12:00:00Z", "reason": "incident"},
        "resumed": None, "approval": None, "awaitedDigest": DIGEST, "dismissed": [], "progress": [],
        "digest": DIGEST, "rollbacks": [], "pausedPools": [], "suspendedPools": [], "skippedClusters": [],
    }]}  # fmt: skip
    history = json.loads(history_json([STATUS]))
    assert history["version"] == 1
    assert history["clusters"][0]["history"][0] == LAST_DATA
