"""MachineConfigPools in Git, with and without `managePools`. Where operators act, they are simulated."""

import pytest

from tests.cluster.rollout.staging import operators, progress
from tests.support.manifests import ROLE
from tests.support.results import actions, managed_writes, rules, synced
from tests.unit.impact.pool_table import EDGE, FOR_RT, hosts, kubelet, rt_pool, zoned
from tests.unit.impact.scenario import RT, ZONE_A

KIND = "MachineConfigPool"
ON, OFF = {"version": 1, "managePools": True}, {"version": 1}
EDGE_POOL = "machineconfigpools", "edge"


@pytest.fixture
def managed(project):
    project.write("gitsync.yaml", ON)
    return project


def live(cluster, name="worker-rt"):
    return cluster.admin.get(KIND, "", name)


def owned(pool):
    return [entry["fieldsV1"] for entry in pool["metadata"]["managedFields"] if entry["manager"] == "gitsync"]


def hits(result):
    return [(row["pool"], row["effect"], tuple(row["nodes"])) for row in result.json["impact"]]


def assert_at_rest(project, cluster):
    cluster.clear_audit()
    result = project.sync()
    assert (result.code, actions(result), managed_writes(cluster)) == (0, set(), [])


def test_a_new_pool_and_its_tuning_in_one_commit(managed, cluster):
    simulator = operators(cluster)
    boots = {n["metadata"]["name"]: n["status"]["nodeInfo"]["bootID"] for n in cluster.admin.list("CoreNode")}
    managed.write("a.yaml", [zoned(), EDGE, kubelet({"matchLabels": {ROLE: "edge"}})])
    cluster.clear_audit()
    assert hits(managed.sync()) == [("edge", "reboot", ZONE_A)]
    assert managed_writes(cluster)[-1] == ("patch", *EDGE_POOL)
    simulator.settle()
    pool = live(cluster, "edge")
    sources = {source["name"] for source in pool["status"]["configuration"]["source"]}
    assert {"60-edge", "99-edge-generated-kubelet"} <= sources
    nodes = cluster.admin.list("CoreNode")
    rebooted = [
        n["metadata"]["name"] for n in nodes if n["status"]["nodeInfo"]["bootID"] not in boots.values()
    ]
    assert tuple(rebooted) == ZONE_A
    assert progress(managed)["edge", "reboot"][0] == "done"
    assert_at_rest(managed, cluster)


def test_a_node_that_joins_or_leaves_is_followed_to_the_end(managed, cluster):
    simulator = operators(cluster)
    managed.write("a.yaml", FOR_RT)
    managed.sync()
    simulator.settle()
    for nodes, pool in (((*RT, "worker-0"), "worker-rt"), (RT, "worker")):
        managed.write("pool.yaml", rt_pool(nodeSelector=hosts(*nodes)))
        assert hits(managed.sync()) == [(pool, "reboot", ("worker-0",))]
        assert progress(managed)[pool, "reboot"][0] == "pending"
        simulator.settle()
        assert progress(managed)[pool, "reboot"][0] == "done"


def test_a_pool_lets_go_of_a_node_only_after_another_has_taken_it(managed, cluster):
    managed.write(
        "a.yaml", [rt_pool(nodeSelector=hosts("rt-0")), zoned(name="zz", nodeSelector=hosts("rt-1"))]
    )
    assert managed.sync().code == 0
    assert [name for _, _, name in managed_writes(cluster)][:2] == ["zz", "worker-rt"]


def test_only_stated_labels_and_fields_are_owned(managed, cluster):
    theirs = live(cluster)["metadata"]["labels"]
    images = [{"name": "a"}, {"name": "b"}]
    cluster.admin.patch(KIND, "", "worker-rt", {"spec": {"pinnedImageSets": images}})
    managed.write(
        "pool.yaml", rt_pool({"example.com/a": "1", "b": "2"}, maxUnavailable=2, pinnedImageSets=images)
    )
    synced(managed.sync())
    managed.write("pool.yaml", rt_pool({"example.com/a": "1"}, pinnedImageSets=images[:1]))
    synced(managed.sync())
    pool = live(cluster)
    assert pool["metadata"]["labels"] == theirs | {"example.com/a": "1"}
    assert (pool["spec"]["maxUnavailable"], pool["spec"]["pinnedImageSets"]) == (2, images[:1])
    assert "gitsync/managed-by" not in pool["metadata"].get("annotations", {})
    assert_at_rest(managed, cluster)

    cluster.admin.patch(KIND, "", "worker-rt", {"metadata": {"labels": {"example.com/a": "other"}}})
    assert [change["drift"] for change in managed.sync().json["changes"]] == [True]
    managed.write("pool.yaml", rt_pool())
    synced(managed.sync())
    assert live(cluster)["metadata"]["labels"] == theirs


def test_a_pasted_pool_leaves_the_pause_and_the_rendered_config_alone(managed, cluster):
    pasted = live(cluster)
    pasted["spec"] |= {"paused": False, "configuration": {"name": "rendered-old"}}
    pasted["metadata"]["annotations"] = {"gitsync/paused": "once"}
    managed.write("pool.yaml", pasted)
    pause = {"metadata": {"annotations": {"gitsync/paused": "now"}}, "spec": {"paused": True}}
    before = cluster.admin.patch(KIND, "", "worker-rt", pause, manager="gitsync")
    result = managed.sync()
    assert (result.code, hits(result), [f["rule"] for f in result.json["findings"]]) == (
        0,
        [],
        ["fields-left-alone"],
    )
    after = live(cluster)
    assert (after["spec"], after["metadata"]["annotations"]) == (before["spec"], {"gitsync/paused": "now"})
    assert_at_rest(managed, cluster)


@pytest.mark.parametrize("how", ["the file goes", "managePools goes"])
def test_a_pool_is_released_and_never_deleted(managed, cluster, how):
    managed.write("a.yaml", EDGE)
    managed.write("pool.yaml", zoned("z"))
    synced(managed.sync())
    before = live(cluster, "edge")
    managed.remove("pool.yaml") if how == "the file goes" else managed.write("gitsync.yaml", OFF)
    result = managed.sync()
    assert [(change["action"], change["name"]) for change in result.json["changes"]] == [("released", "edge")]
    after = live(cluster, "edge")
    assert (after["spec"], after["metadata"]["labels"]) == (before["spec"], before["metadata"]["labels"])
    assert not any(entry["manager"] == "gitsync" for entry in after["metadata"].get("managedFields", ()))
    assert_at_rest(managed, cluster)


def test_a_node_in_two_custom_pools_stops_the_sync(managed, cluster):
    managed.write("a.yaml", [zoned(nodeSelector=hosts("rt-0")), EDGE])
    result = managed.sync()
    assert (result.code, "two-custom-pools" in rules(result, "error"), managed_writes(cluster)) == (
        2,
        True,
        [],
    )


def test_without_manage_pools_a_diff_shows_what_a_sync_passes_over(project, cluster):
    project.write("a.yaml", [EDGE, FOR_RT])
    digest = project.diff().json["digest"]
    project.write("pool.yaml", zoned())
    shown = project.diff()
    assert hits(shown) == [("edge", "reboot", ZONE_A), ("worker-rt", "reboot", RT)]
    assert shown.json["digest"] == digest
    for output in ("text", "markdown"):
        assert "gitsync will not apply this" in project.run("diff", "-o", output).out
    cluster.clear_audit()
    result = project.sync()
    assert (result.code, hits(result)) == (0, [("worker-rt", "reboot", RT)])
    assert {resource for _, resource, _ in managed_writes(cluster)} == {"machineconfigs"}
    assert cluster.admin.find(KIND, "", "edge") is None
    assert '"MachineConfigPool","","edge"' not in str(cluster.admin.list("ConfigMap"))


def test_import_takes_custom_pools_and_a_sync_changes_nothing(project, cluster):
    cluster.admin.create(zoned("z", "kata-oc"))
    cluster.admin.patch(KIND, "", "worker-rt", {"spec": {"paused": True}})
    before = live(cluster)
    assert project.run("import", ".").code == 0
    folder = project.root / "clusters/default/machineconfigpools"
    assert [file.name for file in folder.iterdir()] == ["worker-rt.yaml"]
    settings = (project.root / "gitsync.yaml").read_text()
    assert "managePools: true" in settings and "oneReboot: true" in settings
    result = project.sync()
    assert (result.code, hits(result), result.json["findings"]) == (0, [], [])
    assert live(cluster)["metadata"]["generation"] == before["metadata"]["generation"]
    assert owned(live(cluster))


@pytest.mark.parametrize("file", ["gitsync.yaml", "pools/edge.yaml"])
def test_import_does_not_switch_pools_on_in_an_existing_repository(project, file):
    project.write(file, "version: 1\n" if file == "gitsync.yaml" else zoned())
    said = " ".join(project.run("import", ".", "--cluster", "default").out.split())
    assert "add `managePools: true`" in said and "import-ignored" not in said
    assert not any("managePools" in file.read_text() for file in project.root.glob("gitsync.yaml"))
