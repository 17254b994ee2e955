"""An unlucky user against the guards, through the command line. Variants and clocks are in tests/unit."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from gitsync.sandbox import fleet
from tests.cluster.rollout.staging import (
    WAVES,
    configure,
    message,
    outcome,
    progress,
    start,
    status,
    tune,
    waits,
)
from tests.cluster.rollout.test_fleet import write_kubeconfig
from tests.support import manifests as m
from tests.support.project import Project
from tests.support.proxy import Proxy
from tests.support.results import managed_writes

HELD = ("held", set())
CURRENT = "hypershift.openshift.io/nodePoolCurrentConfig"
NOW = "2026-01-10T22:00:00Z"


def closed():
    opening = datetime.now(UTC) + timedelta(hours=12)
    return [{"from": f"{opening:%H:%M}", "to": f"{opening + timedelta(hours=1):%H:%M}"}]


def booting(name, cmdline):
    return m.config_map(name, m.tuned(name, m.profile(cmdline=cmdline)))


def approve(project, result, *flags):
    approved = project.run("approve", result.json["digest"], *flags)
    assert approved.code == 0, approved


def set_conditions(server, ref, message="", **states):
    """The others stay as they are."""
    found = {each["type"]: each for each in server.admin.get(*ref).get("status", {}).get("conditions", [])}
    for name, state in states.items():
        stated = {"status": str(state), "reason": "ByHand", "message": message, "lastTransitionTime": NOW}
        found[name] = {"type": name, **stated}
    server.admin.patch_status(*ref, {"conditions": list(found.values())})


def roll_node_pool(server, name, config):
    server.admin.patch("NodePool", "clusters", name, {"metadata": {"annotations": {CURRENT: config}}})


def roll_machine_pool(server, name, config):
    ref, named = ("MachineConfigPool", "", name), {"configuration": {"name": config}}
    generation = server.admin.patch(*ref, {"spec": named}, "operator")["metadata"]["generation"]
    server.admin.patch_status(*ref, {**named, "observedGeneration": generation})


@pytest.fixture
def proxy(cluster):
    with Proxy(cluster) as started:
        yield started


def test_an_approval_covers_the_text_of_a_config_map_that_pools_are_pointed_at(project, cluster):
    for name in ("east", "west"):
        fleet.add(cluster.admin, fleet.node_pool(name, replicas=20))
    configure(project, approvalAbove=10)
    project.write("pools.yaml", [m.pool(name, ["shared"]) for name in ("east", "west")])
    project.write("shared.yaml", booting("shared", "a=1"))
    approve(project, project.sync())
    project.write("shared.yaml", booting("shared", "mitigations=off"))
    lapsed = project.sync()
    assert (outcome(lapsed)[0], waits(lapsed)) == ("held", {"east": "approval", "west": "approval"})


@pytest.mark.parametrize("mishap", ["undone by hand", "away and back", "record lost"])
def test_an_approval_opens_the_window_once(project, cluster, mishap):
    def commit(argument):
        project.write("mc.yaml", m.machine_config("60-own", kernelArguments=[argument]))
        return project.sync()

    configure(project, windows=closed())
    approve(project, commit("a=1"), "--open-window")
    if mishap == "away and back":
        assert outcome(commit("b=1")) == ("waiting", set())
    else:
        assert outcome(project.sync())[1] == {"60-own"}
        cluster.admin.delete("MachineConfig", "", "60-own")
    if mishap == "record lost":
        cluster.admin.delete("ConfigMap", "gitsync", "gitsync-record")
    assert waits(commit("a=1")) == {"60-own": "window"}


def test_a_second_commit_does_not_get_past_a_canary_that_never_rolled(project):
    start(project, "canary", "db", waves=WAVES, startTimeout="1ms")
    tune(project, "a=1")
    assert outcome(project.sync())[1] == {"base-canary"}
    tune(project, "a=2")
    assert outcome(project.sync())[1] == {"base-canary"}
    time.sleep(1)  # the server's clock counts whole seconds
    held = project.sync()
    assert (outcome(held), "no rollout began" in message(held)) == (HELD, True)


def test_a_canary_is_not_done_between_its_two_reboots(project, cluster):
    waves = [{"name": "canary", "selector": {"matchLabels": {m.ROLE: "worker-rt"}}}, {"name": "rest"}]
    configure(project, waves=waves)
    project.write("rt.yaml", m.machine_config("60-rt", "worker-rt", kernelArguments=["a=1"]))
    project.write("tuned.yaml", m.tuned("rt", m.profile(cmdline="b=1"), role="worker-rt"))
    project.write("master.yaml", m.machine_config("60-master", "master", kernelArguments=["a=1"]))
    assert outcome(project.sync())[1] >= {"60-rt", "rt"}
    roll_machine_pool(cluster, "worker-rt", "rendered-first")
    assert progress(project)["worker-rt", "reboot"][0] != "done"
    assert outcome(project.sync()) == ("waiting", set())

    cluster.admin.create(m.machine_config("50-nto-worker-rt", "worker-rt", kernelArguments=["b=1"]))
    assert outcome(project.sync()) == ("waiting", set())
    roll_machine_pool(cluster, "worker-rt", "rendered-second")
    for node in ("rt-0", "rt-1"):
        spec = {
            "config": {"tunedProfile": "rt"},
            "profile": [{"name": "rt", "data": m.profile(cmdline="b=1")}],
        }
        cluster.admin.patch("Profile", m.NTO, node, {"spec": spec})
        cluster.admin.patch_status("Profile", m.NTO, node, {"tunedProfile": "rt"})
    assert outcome(project.sync()) == ("synced", {"60-master"})


def test_a_finished_canary_that_stops_being_ready_holds_later_waves(project, cluster):
    def commit(**rollout):
        configure(project, waves=WAVES, **rollout)
        return project.sync()

    for name in ("canary", "db"):
        config = m.config_map(name, m.machine_config("60-own", kernelArguments=["a=1"]), key="config")
        project.write(f"{name}.yaml", [config, m.pool(name, config=[name])])
    assert "canary" in outcome(commit())[1]
    roll_node_pool(cluster, "canary", "new")
    commit(windows=closed())
    assert [row["phase"] for row in status(project)["progress"]] == ["done"]
    set_conditions(cluster, ("NodePool", "clusters", "canary"), "1 of 2 machines is down", Ready=False)
    later = commit()
    assert (waits(later)["db"], "1 of 2 machines is down" in message(later)) == ("wave", True)


@pytest.fixture
def two_clusters(project, cluster, second_cluster, tmp_path):
    def contexts(**servers):
        write_kubeconfig(tmp_path / "kubeconfig", **servers)

    project.env["GITSYNC_KUBECONFIG"] = str(tmp_path / "kubeconfig")
    contexts(stage=cluster, prod=second_cluster)
    configure(project, [{"name": name, "context": name, "paths": [name]} for name in ("stage", "prod")])
    for name in ("stage", "prod"):
        project.write(f"{name}/own.yaml", m.config_map(name))
    return contexts


def test_a_record_knows_its_cluster(project, cluster, second_cluster, two_clusters):
    assert outcome(project.sync()) == ("synced", {"stage", "prod"})
    assert outcome(project.sync("--cluster", "stage", "--context", "prod")) == HELD
    two_clusters(stage=second_cluster, prod=cluster)
    swapped = project.sync()
    assert (outcome(swapped), "last synced as prod" in message(swapped)) == (HELD, True)
    two_clusters(stage=cluster, prod=second_cluster)
    assert outcome(project.sync()) == ("synced", set())


def test_a_dry_run_that_one_cluster_refuses_fails_only_that_one(project, second_cluster, two_clusters, proxy):
    two_clusters(stage=proxy, prod=second_cluster)
    for code in (403, 500):
        proxy.clear()
        proxy.on("PATCH|POST", "/namespaces/clusters/", dry_run=True).answer(code, {"Retry-After": "0"})
        project.write("prod/own.yaml", m.config_map(f"prod-{code}"))
        results = {each["name"]: each["result"] for each in project.sync().json["clusters"]}
        assert results == {"stage": "failed", "prod": "synced"}
        assert second_cluster.admin.find("ConfigMap", "clusters", f"prod-{code}")


def test_another_repository_prunes_nothing_until_a_person_approves(project, cluster, tmp_path):
    project.write("own.yaml", m.config_map("first"))
    assert outcome(project.sync("--repo", ".")) == ("synced", {"first"})
    other = Project(tmp_path, cluster.kubeconfig)
    other.write("own.yaml", m.config_map("second"))
    other.commit()
    for flags in ((), ("--repo", other.root)):
        assert "came from" in (other.diff(*flags).json["clusters"][0]["needsApproval"] or "")
    other.git("remote", "add", "origin", f"file://{project.root}/.git")
    assert other.diff().json["clusters"][0]["needsApproval"] is None
    assert outcome(other.sync("--repo", ".")) == ("held", {"second"})
    held = other.sync()
    assert outcome(held) == HELD
    approve(other, held)
    assert outcome(other.sync()) == ("synced", {"first"})


def test_a_folder_keeps_the_guards_of_the_file_above_it(project):
    project.write("gitsync.yaml", {"version": 1, "prune": False, "rollout": {"windows": closed()}})
    project.write("b/own.yaml", m.config_map("old"))
    assert outcome(project.sync("--path", "b")) == ("synced", {"old"})
    project.write("b/own.yaml", m.machine_config("60-own", kernelArguments=["a=1"]))
    result = project.sync("--path", "b")
    assert waits(result) == {"60-own": "window"}
    assert "removed" not in {change["action"] for change in result.json["changes"]}


@pytest.mark.parametrize("answer", [404, 403, "empty"])
def test_node_pools_that_cannot_be_seen_hold_their_config_maps(project, cluster, proxy, answer):
    def point(pool, name):
        cluster.admin.patch("NodePool", "clusters", pool, {"spec": {"tuningConfig": [{"name": name}]}})

    project.write("own.yaml", [booting(name, "a=1") for name in ("canary", "web", "db")])
    assert outcome(project.sync())[0] == "synced"
    for name in ("canary", "web", "db"):
        point(name, name)
    configure(project, waves=WAVES, **{} if answer == 403 else {"approvalAbove": 1, "windows": closed()})
    project.write("own.yaml", [booting(name, "a=2") for name in ("canary", "web")])
    if answer == "empty":
        for name in ("canary", "web", "db", "batch"):
            cluster.admin.delete("NodePool", "clusters", name)
    else:
        proxy.on("GET", "/nodepools").answer(answer)
    cluster.clear_audit()
    held = project.sync("--kubeconfig", proxy.kubeconfig)
    assert (outcome(held), managed_writes(cluster)) == (HELD, [])
    cause = {
        404: "does not serve nodepools",
        403: "no right to list nodepools",
        "empty": "lists no nodepools",
    }
    assert cause[answer] in message(held)


def test_a_failed_rollout_of_someone_else_can_be_dismissed(project, cluster):
    worker = ("MachineConfigPool", "", "worker")
    set_conditions(cluster, worker, "worker-0 is stuck", Updated=False, Updating=True, NodeDegraded=True)
    configure(project, maxDisruptedNodes=6)
    project.write("rt.yaml", m.machine_config("60-rt", "worker-rt", kernelArguments=["a=1"]))
    held = project.sync()
    assert (outcome(held), "gitsync dismiss worker" in message(held)) == (HELD, True)
    assert project.run("dismiss", "worker").code == 0
    assert outcome(project.sync()) == ("synced", {"60-rt"})


def test_a_suspension_stands_without_its_labels(project, cluster):
    project.write("own.yaml", m.config_map("own"))
    assert project.run("suspend").code == 0
    cluster.admin.patch("ConfigMap", "gitsync", "gitsync-control", {"metadata": {"labels": None}})
    assert outcome(project.sync()) == ("suspended", set())
    assert project.run("resume").code == 0
    assert outcome(project.sync()) == ("synced", {"own"})


@pytest.mark.parametrize(
    ("written", "ref", "condition"),
    [
        (
            m.machine_config("60-own", kernelArguments=["a=1"]),
            ("MachineConfigPool", "", "worker"),
            "NodeDegraded",
        ),
        (m.tuned("own"), ("Profile", m.NTO, "worker-1"), "Degraded"),
    ],
    ids=["pool", "profile"],
)
def test_pools_are_watched_without_a_rollout_section(project, cluster, written, ref, condition):
    project.write("own.yaml", written)
    assert outcome(project.sync())[0] == "synced"
    set_conditions(cluster, ref, "worker-1 is out of memory", **{condition: True})
    for flags in ((), ("--wait",)):
        held = project.sync(*flags)
        assert (outcome(held), "worker-1 is out of memory" in message(held)) == (HELD, True)


def test_kata_is_done_when_the_selected_nodes_are(project, cluster):
    configure(project, waves=WAVES)
    project.write("kata.yaml", m.kata(kataConfigPoolSelector=m.zone("a")))
    assert outcome(project.sync())[1] == {"kata"}
    nodes = {"installed": ["worker-0", "worker-1", "worker-2"], "waitingToInstall": ["master-0", "rt-0"]}
    cluster.admin.patch_status("KataConfig", "", "kata", {"kataNodes": nodes})
    set_conditions(cluster, ("KataConfig", "", "kata"), InProgress=False)
    assert [row["phase"] for row in status(project)["progress"]] == ["done"]
