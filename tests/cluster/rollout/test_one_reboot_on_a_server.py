"""The five-object change on a real API server, with simulated operators that count each node's reboots."""

import pytest

from gitsync.model.desired import PAUSED
from gitsync.model.objects import annotations
from tests.cluster.rollout.staging import operators
from tests.support import telco
from tests.support.results import synced

each_kind = pytest.mark.parametrize(
    "change", [telco.STANDALONE, telco.REPLACED], ids=["standalone", "hosted"]
)


def rounds(result):
    return max(row["rounds"] for row in result.json["impact"])


@each_kind
def test_each_node_reboots_once(project, cluster, change):
    simulator = operators(cluster)
    change.write(project, change.five(), oneReboot=True)
    with simulator:
        result = synced(project.sync())
    assert (rounds(result), telco.pauses(result)) == (1, ["pause", "unpause"])
    simulator.settle()
    assert (change.is_paused(cluster.admin), change.reboots(simulator)) == (False, {1})
    assert PAUSED not in annotations(cluster.admin.get(*change.pool))


@each_kind
def test_without_one_reboot_the_plan_says_how_often(project, cluster, change):
    simulator = operators(cluster)
    change.write(project, change.five())
    said = " ".join(project.run("diff").out.split())
    result = synced(project.sync())
    assert f"up to {rounds(result)} re" in said
    assert "rollout.oneReboot: true makes it one" in said
    simulator.settle()
    assert 1 < max(change.reboots(simulator)) <= rounds(result)
