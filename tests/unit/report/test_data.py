"""The JSON that users rely on."""

import json
from dataclasses import replace

from gitsync.model.plan import Report
from gitsync.report.json_report import render
from tests.unit.report.samples import COMMIT, DIFF, DIGEST, ERROR, SYNC


def test_a_sync():
    data = json.loads(render(replace(SYNC, findings=(ERROR,))))
    kata = {"kind": "KataConfig", "namespace": None, "name": "example"}
    reboot = {
        "causes": [], "rounds": 1,
        "pool": "worker", "poolKind": "MachineConfigPool", "effect": "reboot", "certain": True, "count": 2,
        "nodes": ["worker-3", "worker-4"], "reason": "leave the Kata pool", "notes": [],
    }  # fmt: skip
    assert [data[key] for key in ("version", "revision", "digest", "result")] == [1, COMMIT, DIGEST, "held"]
    assert data["summary"] == {"added": 0, "modified": 2, "removed": 0, "released": 0, "unchanged": 14}
    assert data["changes"][0]["written"] is False
    assert data["changes"][1] == {
        "cluster": "default", "action": "modified", **kata, "file": "kata.yaml", "line": 6, "cosmetic": False,
        "fields": [{
            "op": "added", "old": None, "new": "a", "path": ["spec", "zone"], "detail": None, "manager": None,
        }],
        "drift": False, "adoptedFrom": None, "renamedFrom": None, "releasedFields": [], "notes": [],
        "written": True,
    }  # fmt: skip
    assert data["impact"][0] == {"cluster": "default", **reboot}
    assert data["impact"][1]["pool"] == "clusters/web"
    assert data["findings"] == [{
        "severity": "error", "rule": "dangling-reference", "file": "a.yaml", "line": 9,
        "message": ERROR.message, "cluster": None, "cause": ERROR.cause, "fix": ERROR.fix,
        "object": {"kind": "NodePool", "namespace": "clusters", "name": "web"},
    }]  # fmt: skip
    assert data["clusters"] == [{
        "name": "default", "planned": True, "skipped": False, "digest": DIGEST, "result": "held",
        "message": "wave rest needs approval", "needsApproval": "14 nodes are disrupted, over 10",
        "nextWindow": "2026-03-07T21:00:00Z",
        "nextWindowLocal": "2026-03-07T22:00:00+01:00", "timezone": "Europe/Prague",
    }]  # fmt: skip
    assert data["schedule"][0] == {
        "cluster": "default", "wave": "canary", "changes": [kata], "impact": [reboot], "wait": None,
        "notes": ["larger than the budget, so it goes alone"],
    }  # fmt: skip
    wait = {"result": "held", "code": "approval", "reason": "it needs approval", "until": None}
    assert data["schedule"][1]["wait"] == wait
    assert data["progress"] == [{
        "cluster": "default", "pool": "worker", "poolKind": "MachineConfigPool", "wave": "canary",
        "effect": "reboot", "count": 2, "phase": "rolling", "detail": "1 of 2 nodes updated",
        "since": "2026-03-04T12:00:00Z",
        "verified": False, "timesOut": None, "paused": False, "surprise": False, "updated": None,
    }]  # fmt: skip


def test_a_failure_has_every_key_and_only_a_sync_has_a_result():
    keys = set(json.loads(render(SYNC)))
    failed = json.loads(render(Report("sync", findings=(ERROR,))))
    assert set(failed) == keys
    assert failed["result"] == "failed"
    assert set(json.loads(render(DIFF))) == keys - {"result"}
