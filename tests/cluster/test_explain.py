"""`explain` against a cluster, a snapshot and a fleet."""

import pytest

from gitsync.sandbox import fleet
from gitsync.yaml.writer import dump
from tests.support import deploy
from tests.support import manifests as m
from tests.support.results import synced

ZONE = [{"label": "topology.kubernetes.io/zone", "value": "a"}]
REALTIME = m.tuned("rt", m.profile({"vm.swappiness": 1}, "nosmt", include="base"), role="worker-rt")
BASE = m.tuned("base", m.profile({"vm.swappiness": 10, "vm.dirty_ratio": 5}), priority=25, match=ZONE)


@pytest.fixture
def tuned(project):
    project.write("rt.yaml", dump(REALTIME))
    project.write("base.yaml", dump(BASE))
    project.write("mc.yaml", dump(m.machine_config("60-audit", kernelArguments=["audit=1"])))
    project.write("gitsync.yaml", "version: 1\ntunings: tunings\n")
    project.write("tunings/fast.yaml", dump(m.tuned("fast", m.profile({"vm.swappiness": 2}, "hugepages=5"))))
    inner = m.machine_config("60-quiet", kernelArguments=["quiet"])
    project.write("config.yaml", dump(m.config_map("quiet", inner, key="config")))
    project.write("web.yaml", m.pool("web", ["fast"], ["quiet"]))
    synced(project.sync())
    return project


def explained(project, *words):
    result = project.run("explain", *words, "-o", "json")
    assert (result.code, result.json["version"]) == (0, 1), result
    return result.json


def stated(project, found):
    """The line that each setting and kernel argument points at."""
    sources = [
        each["source"] for each in (*found["groups"][0]["profile"]["settings"], *found["kernelArguments"])
    ]
    return [
        s["file"] and (project.root / s["file"]).read_text().split("\n")[s["line"] - 1].strip()
        for s in sources
    ]


def test_a_node_as_text(tuned):
    assert tuned.run("explain", "rt-0").out == TEXT


def test_a_node_pool_points_into_library_files_and_config_maps(tuned):
    for name in ("web", "clusters/web"):
        found = explained(tuned, name)
        assert (found["pool"], found["uncertain"]) == ("clusters/web", [])
        assert [each["value"] for each in found["kernelArguments"]] == ["hugepages=5", "quiet"]
        assert stated(tuned, found) == ["vm.swappiness=2", *["cmdline_own=hugepages=5"] * 2, "- quiet"]


def test_a_pool_has_a_group_for_each_answer(tuned):
    groups = explained(tuned, "worker")["groups"]
    assert [(group["nodes"], group["profile"]["name"]) for group in groups] == [
        (["worker-0", "worker-1", "worker-2"], "base"),
        (["worker-3", "worker-4", "worker-5"], "openshift-node"),
    ]


def test_an_edited_file_counts_only_after_the_plan_and_a_snapshot_agrees(tuned, cluster, tmp_path):
    (tmp_path / "saved").write_text(tuned.run("snapshot").out)
    tuned.write("rt.yaml", dump(REALTIME).replace("nosmt", "nosmt idle=poll"))
    tuned.remove("mc.yaml")
    cluster.clear_audit()
    live, after, hosted = (explained(tuned, *words) for words in (["rt-0"], ["rt-0", "--after"], ["web"]))
    assert [each["value"] for each in live["kernelArguments"]] == ["audit=1", "nosmt"]
    assert stated(tuned, live) == [None, "vm.dirty_ratio=5", None, None, None]
    assert live["kernelArguments"][1]["source"] == {
        "file": None,
        "line": None,
        "object": {"kind": "Tuned", "namespace": m.NTO, "name": "rt"},
        "profile": "rt",
        "profileLine": 6,
    }
    assert [each["value"] for each in after["kernelArguments"]] == ["nosmt", "idle=poll"]
    assert None not in stated(tuned, after)
    assert cluster.audit() == []

    tuned.env["GITSYNC_KUBECONFIG"] = str(tmp_path / "none")
    for words, expected in ((["rt-0"], live), (["rt-0", "--after"], after), (["web"], hosted)):
        saved = explained(tuned, *words, "--snapshot", tmp_path / "saved")
        assert ("old" in saved["notes"][0], {**saved, "notes": []}) == (True, {**expected, "uncertain": []})


def test_a_commit_gives_the_lines_and_no_repository_gives_the_objects(tuned, tmp_path):
    tuned.remove("rt.yaml")
    assert explained(tuned, "rt-0", "--repo", ".")["kernelArguments"][1]["source"]["file"] == "rt.yaml"
    tuned.root = tmp_path
    source = explained(tuned, "web")["kernelArguments"][0]["source"]
    assert (source["file"], source["object"]["name"], source["profileLine"]) == (None, "fast-web", 6)


def test_a_broken_repository_has_no_after_but_does_not_hide_the_live_state(project):
    project.write("a.yaml", m.tuned("bad", "no section\n"))
    assert explained(project, "worker-0")["groups"][0]["profile"]["name"] == "openshift-node"
    refused = project.run("explain", "worker-0", "--after")
    assert (refused.code, refused.out, "there is no plan" in refused.err) == (2, "", True)


def test_an_unknown_or_ambiguous_name_is_an_error(project, cluster):
    fleet.add(cluster.admin, fleet.node_pool("worker"))
    for name, said in (
        ("wroker-rt", "did you mean 'worker-rt'?"),
        ("clusters/wbe", "did you mean 'clusters/web'?"),
        ("zzz", "the pools are master, worker"),
        ("worker", "write one of mcp/worker, clusters/worker"),
    ):
        result = project.run("explain", name)
        assert (result.code, said in result.err) == (2, True), result
    assert explained(project, "mcp/worker")["target"]["kind"] == "MachineConfigPool"


def test_in_a_fleet_the_cluster_is_found(project, cluster, second_cluster, tmp_path):
    (tmp_path / "config").write_text(deploy.kubeconfig(a=cluster, b=second_cluster))
    project.env["GITSYNC_KUBECONFIG"] = str(tmp_path / "config")
    project.write("gitsync.yaml", {"version": 1, "clusters": [{"name": n, "context": n} for n in "abc"]})
    fleet.add(second_cluster.admin, fleet.node_pool("edge"))
    found = explained(project, "edge")
    assert (found["cluster"], "cluster c was not searched" in found["notes"][0]) == ("b", True)
    assert "is in the clusters a, b; pick one with --cluster" in project.run("explain", "web").err
    assert explained(project, "web", "--cluster", "a")["cluster"] == "a"


def surveyed(project, key, *words):
    found = explained(project, "--key", key, *words)
    return [
        (row["pool"], row["nodes"], row["setting"]["value"], row["setting"]["source"]["file"], row["certain"])
        for row in found["pools"]
        if row["setting"]
    ]


def test_one_key_in_every_pool(tuned, tmp_path):
    assert tuned.run("explain", "--key", "vm.swappiness").out == KEY_TEXT
    expected = [
        ("worker", ["worker-0", "worker-1", "worker-2"], "10", "base.yaml", True),
        ("worker-rt", [], "1", "rt.yaml", True),
        ("clusters/web", [], "2", "tunings/fast.yaml", True),
    ]
    (tmp_path / "saved").write_text(tuned.run("snapshot").out)
    assert surveyed(tuned, "vm.swappiness") == expected
    assert surveyed(tuned, "vm/swappiness", "--snapshot", tmp_path / "saved") == expected
    assert surveyed(tuned, "audit") == [(pool, [], "1", "mc.yaml", True) for pool in ("worker", "worker-rt")]

    pods = m.tuned(
        "pods", m.profile({"vm.dirty_ratio": 7}), priority=1, match=[{"label": "a", "type": "pod"}]
    )
    tuned.write(
        "more.yaml", [pods, m.machine_config("70-a", files={"/etc/sysctl.d/a.conf": "vm.dirty_ratio=9"})]
    )
    assert [row[2:] for row in surveyed(tuned, "vm.dirty_ratio", "--after") if row[0] == "worker-rt"] == [
        ("5", "base.yaml", False),
        ("7", "more.yaml", False),
        ("9", "more.yaml", True),
    ]


def test_explain_takes_a_name_or_a_key(offline):
    for words in ((), ("web", "--key", "a")):
        result = offline.run("explain", *words)
        assert (result.code, "either a node or pool, or --key" in result.err) == (2, True)


def test_a_cluster_that_is_down_is_named_and_hides_no_other(project, cluster, second_cluster, tmp_path):
    (tmp_path / "config").write_text(deploy.kubeconfig(a=cluster, b=second_cluster))
    project.env["GITSYNC_KUBECONFIG"] = str(tmp_path / "config")
    project.write("gitsync.yaml", {"version": 1, "clusters": [{"name": n, "context": n} for n in "abc"]})
    saved = project.run("snapshot")
    assert (saved.code, list(saved.json["clusters"])) == (2, ["a", "b"])
    assert "cluster c is not saved" in saved.err
    (tmp_path / "saved").write_text(saved.out)
    for words in ((), ("--snapshot", tmp_path / "saved")):
        found = explained(project, "--key", "vm.swappiness", *words)
        assert {row["cluster"] for row in found["pools"]} == {"a", "b"}
        assert "cluster c was not searched" in found["notes"][0]
    nothing = project.run("snapshot", "--cluster", "c")
    assert (nothing.code, nothing.out) == (2, "")


KEY_TEXT = """\
vm.swappiness, live

Cluster default
  worker        [sysctl] vm.swappiness = 10  base.yaml:13
                  on worker-0, worker-1, worker-2
  worker        not set
                  on worker-3, worker-4, worker-5
  worker-rt     [sysctl] vm.swappiness = 1   rt.yaml:13
  clusters/web  [sysctl] vm.swappiness = 2   tunings/fast.yaml:13

Not set in 4 other pools: master, clusters/batch, clusters/canary, clusters/db

Uncertain
  worker of default: the profile openshift-node is still reported by worker-0,
    worker-1, worker-2
  worker-rt of default: the profile openshift-node is still reported by rt-0,
    rt-1

Notes
  where it is not set, a stock profile or the node's own default decides
"""

TEXT = """\
Node rt-0 in MachineConfigPool worker-rt, cluster default, live

Rules
  wins     20  rt                       rt.yaml:17
               a pool of the node takes its machineConfigLabels
               machineconfiguration.openshift.io/role=worker-rt
  loses    25  base                     base.yaml:16
               its match fails: topology.kubernetes.io/zone=a
  loses    30  openshift-control-plane  Tuned default
               its match fails: node-role.kubernetes.io/control-plane or
               node-role.kubernetes.io/infra
  loses    40  openshift-node           Tuned default
               priority 20 comes first

Profile rt
  merged from base, rt
  on top of the stock openshift-node, openshift and 3 more, not listed
  [sysctl] vm.swappiness = 1        rt.yaml:13
  [sysctl] vm.dirty_ratio = 5       base.yaml:14
  [bootloader] cmdline_own = nosmt  rt.yaml:15

Kernel command line
  audit=1  mc.yaml:9
  nosmt    rt.yaml:15

Uncertain
  the profile openshift-node is still reported by rt-0
"""
