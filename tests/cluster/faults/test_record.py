"""The record is damaged, lost, or from a newer gitsync."""

import pytest

from tests.cluster.faults.scenario import generation, tuning
from tests.support.invariants import RECORD, lease_holder
from tests.support.results import managed_writes, rules

DELETE = "kubectl -n gitsync delete configmap gitsync-record"


@pytest.mark.parametrize(
    ("data", "rule", "advice"),
    [
        ({"record": '{"objects": [{"ref": ["Conf'}, "damaged-record", DELETE),
        ({"record": None, "parts": '["gitsync-record-gone"]'}, "damaged-record", DELETE),
        ({"version": "2"}, "newer-record", "upgrade"),
    ],
    ids=["cut short", "missing part", "newer"],
)
def test_an_unreadable_record_stops_everything_and_is_kept(fleet, project, cluster, data, rule, advice):
    good = cluster.admin.get(*RECORD)["data"]
    bad = cluster.admin.patch(*RECORD, {"data": data})
    fleet.commit(generation(1))
    cluster.clear_audit()
    result = fleet.sync()
    assert (result.code, rules(result, "error"), managed_writes(cluster)) == (2, [rule], [])
    assert advice in result.out
    assert (cluster.admin.get(*RECORD), lease_holder(cluster.admin)) == (bad, None)
    status = project.run("status", "-o", "json")
    assert (status.code, status.json["clusters"][0]["problem"]["rule"]) == (2, rule)
    cluster.admin.patch(*RECORD, {"data": {"parts": None, **good}})
    fleet.converge()


def test_a_lost_record_means_no_pruning(fleet, cluster):
    cluster.admin.delete(*RECORD)
    fleet.by_hand(tuning(0), foreign=True)
    fleet.commit(generation(1))
    assert "orphan" in rules(fleet.converge(orphans=[tuning(0)]))
    fleet.commit(generation(2))
    fleet.converge(orphans=[tuning(0)])


def test_a_record_that_is_lost_during_a_pass(fleet, cluster, proxy, proxied):
    fleet.commit(generation(1))
    proxy.on("DELETE", dry_run=False).before(lambda: cluster.admin.delete(*RECORD))
    assert proxied().code == 2
    fleet.check()
    fleet.converge()


def test_a_record_that_has_lost_its_labels_still_prunes(fleet, cluster):
    cluster.admin.patch(*RECORD, {"metadata": {"labels": None}})
    fleet.commit(generation(1))
    fleet.converge()
    assert tuning(0) not in fleet.live
    assert cluster.admin.get(*RECORD)["metadata"]["labels"]["gitsync/state"] == "record"


def test_a_suspension_stands_without_its_labels(fleet, project, cluster):
    assert project.run("suspend").code == 0
    cluster.admin.patch("ConfigMap", "gitsync", "gitsync-control", {"metadata": {"labels": None}})
    fleet.commit(generation(1))
    cluster.clear_audit()
    assert (fleet.sync().json["result"], managed_writes(cluster)) == ("suspended", [])
    assert project.run("resume").code == 0
    fleet.converge()
