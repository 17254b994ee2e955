"""Rollouts and approvals that the first release left in a cluster carry on.

The sample has what that release stored: the canary is rolling out the files in `merged`, and a person has
approved those in `approved`.
"""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from gitsync.model.plan import Result
from tests.support import manifests as m
from tests.unit.rollout.single import Single

SAMPLE = json.loads((Path(__file__).parents[2] / "formats/first-release-rollouts.json").read_text())
CANARY = ("NodePool", "clusters", "canary")
CURRENT = "hypershift.openshift.io/nodePoolCurrentConfig"


def upgraded(case):
    """After the first pass of this release."""
    single = Single()
    for obj in SAMPLE["clusters"][case]:
        metadata = obj["metadata"]
        if metadata["namespace"] == "gitsync":
            single.site.maps[metadata["name"]] = obj
        else:
            single.store.objects["ConfigMap", "clusters", metadata["name"]] = obj
    record = single.site.record
    [rollout] = record.watches
    pool = single.store.patch(*CANARY, {"spec": {"tuningConfig": [{"name": "canary"}]}})
    pool["metadata"]["uid"] = next(entry.uid for entry in record.objects if entry.ref == CANARY)
    single.store.patch(*CANARY, {"metadata": {"annotations": {CURRENT: rollout.baseline.marker}}})
    single.now, single.git.url = rollout.written + timedelta(minutes=1), record.source
    single.commit(SAMPLE["merged"] | ({} if case == "ahead" else SAMPLE["approved"]))
    single.sync()
    single.commit(SAMPLE["approved"])
    return single


def finish_canary(single):
    single.store.patch(*CANARY, {"metadata": {"annotations": {CURRENT: "5f3c9a1e"}}})


@pytest.mark.parametrize("case", SAMPLE["clusters"])
def test_the_rollout_goes_on_under_its_approval(case):
    single = upgraded(case)
    assert (single.written, single.site.record.cluster) == ([], "default")
    assert (single.sync(), single.written, single.waits["60-worker"]) == (Result.WAITING, [], "wave")
    finish_canary(single)
    assert (single.sync(), set(single.written)) == (Result.SYNCED, {"db", "60-worker", "rt"})

    single.store.delete("MachineConfig", "", "60-worker")
    assert (single.sync(), single.waits) == (Result.HELD, {"60-worker": "approval"})


@pytest.mark.parametrize("case", SAMPLE["clusters"])
def test_the_approval_covers_no_other_arguments(case):
    single = upgraded(case)
    finish_canary(single)
    other = m.config_map("db", m.tuned("db", m.profile(cmdline="mitigations=off")))
    single.commit({"db.yaml": [other, m.pool("db", ["db"])]})
    assert (single.sync(), single.waits["db"]) == (Result.HELD, "approval")
