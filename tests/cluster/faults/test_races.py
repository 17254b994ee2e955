"""Someone else changes an object between the plan and the write."""

import itertools

import pytest

from gitsync.model.desired import MARK
from tests.cluster.faults.scenario import TUNED, WEB, generation, tuning
from tests.support import manifests as m
from tests.support.results import actions, rules, synced

ARGO = {"argocd.argoproj.io/tracking-id": "tuning"}


@pytest.fixture
def race(fleet, cluster, proxy, proxied):
    """Runs a pass to generation 1, and `meddle` just before its first real write of `ref`."""

    def run(ref, meddle, *, foreign=False):
        fleet.commit(generation(1))
        path = cluster.admin.resource(ref[0]).path(*ref[1:])
        rule = proxy.on("PATCH|DELETE", path, nth=1, dry_run=False)
        rule.before(meddle).before(lambda: fleet.by_hand(ref, foreign=foreign))
        result = proxied()
        assert rule.hits
        return result

    return run


def recreate(admin, ref):
    """As a restore from a backup does: all is the same but the UID."""
    old = admin.get(*ref)
    admin.delete(*ref)
    kept = ("name", "namespace", "labels", "annotations")
    admin.create({**old, "metadata": {key: old["metadata"][key] for key in kept if key in old["metadata"]}})


def left_alone(fleet, result, ref):
    theirs = fleet.live.get(ref)
    assert (result.code, rules(result, "error")) == (2, ["changed-meanwhile"]), result.out
    fleet.check()
    assert fleet.live.get(ref) == theirs


@pytest.mark.parametrize("ref", [TUNED, WEB], ids=["whole", "partial"])
def test_a_recreated_object_is_planned_again(fleet, cluster, race, ref):
    left_alone(fleet, race(ref, lambda: recreate(cluster.admin, ref)), ref)
    result = synced(fleet.sync())
    fleet.check()
    assert ("modified", ref[0], ref[2]) in actions(result)
    assert tuning(0) not in fleet.live


def test_a_recreated_object_is_not_pruned(fleet, cluster, race):
    old = tuning(0)
    left_alone(fleet, race(old, lambda: recreate(cluster.admin, old), foreign=True), old)
    assert ("released", "ConfigMap", "t0") in actions(fleet.converge(orphans=[old]))
    assert "orphan" in rules(fleet.converge(orphans=[old]))


def test_an_object_that_gets_another_instances_mark_is_not_pruned(fleet, cluster, race):
    old, theirs = tuning(0), {"metadata": {"annotations": {MARK: "other/gitsync"}}}
    left_alone(fleet, race(old, lambda: cluster.admin.patch(*old, theirs), foreign=True), old)
    assert ("released", "ConfigMap", "t0") in actions(fleet.converge(orphans=[old]))


def test_an_object_that_is_gone_needs_no_pruning(fleet, cluster, race):
    synced(race(tuning(0), lambda: cluster.admin.delete(*tuning(0))))
    fleet.check_converged()


def test_a_deleted_node_pool_is_not_created_again(fleet, cluster, race):
    left_alone(fleet, race(WEB, lambda: cluster.admin.delete(*WEB)), WEB)
    assert rules(fleet.sync(), "error") == ["missing-target"]


def test_an_object_that_another_tool_creates_first_stays_its_own(fleet, cluster, race):
    new, theirs = tuning(1), m.config_map("t1", m.tuned("other"), annotations=ARGO)
    left_alone(fleet, race(new, lambda: cluster.admin.create(theirs), foreign=True), new)
    assert fleet.live[WEB]["spec"]["tuningConfig"] == [{"name": "t0"}]
    assert rules(fleet.sync(), "error") == ["managed-elsewhere"]
    fleet.commit(generation(2))
    fleet.converge()


@pytest.mark.parametrize(
    ("ref", "spec"),
    [
        (TUNED, m.tuned("search", priority=7)["spec"]),
        (WEB, {"tuningConfig": [{"name": "t0"}, {"name": "theirs"}]}),
    ],
    ids=["whole", "partial"],
)
def test_an_edit_of_a_managed_field_is_planned_again(fleet, cluster, race, ref, spec):
    left_alone(fleet, race(ref, lambda: cluster.admin.patch(*ref, {"spec": spec})), ref)
    fleet.converge()


def test_an_edit_of_another_field_is_kept(fleet, cluster, race):
    synced(race(WEB, lambda: cluster.admin.patch(*WEB, {"spec": {"replicas": 13}})))
    fleet.check_converged()
    assert fleet.live[WEB]["spec"]["replicas"] == 13


def test_a_config_map_that_gains_a_user_is_not_pruned(fleet, cluster, race):
    canary = ("NodePool", "clusters", "canary")

    def use():
        cluster.admin.patch(*canary, {"spec": {"tuningConfig": [{"name": "t0"}]}})
        fleet.by_hand(canary)

    race(WEB, use)
    fleet.check()
    assert "not-pruned" in rules(synced(fleet.sync()))


@pytest.mark.parametrize("name", ["web", "db"], ids=["modified", "released"])
def test_a_status_update_before_every_write(fleet, cluster, proxy, proxied, name):
    replicas = itertools.count(100)
    rule = proxy.on("PATCH", f"/nodepools/{name}").before(
        lambda: cluster.admin.patch_status("NodePool", "clusters", name, {"replicas": next(replicas)})
    )
    fleet.commit(generation(1))
    synced(proxied())
    fleet.check_converged()
    assert fleet.live["NodePool", "clusters", name]["status"]["replicas"] == 99 + len(rule.hits)
    assert fleet.converge().json["changes"] == []
