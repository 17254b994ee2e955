"""The starter repository and the example scenarios do what their READMEs say."""

import contextlib
import math
import re
import shutil

import pytest

from gitsync.sandbox.simulator.simulator import Simulator
from gitsync.sync import rounds
from tests.support import deploy

IMPACT = {
    "sysctls": [("worker", "retune", 3, ["worker-0", "worker-1", "worker-2"])],
    "hugepages": [("clusters/web", "replace", 12, [])],
    "kata-selector": [("kata-oc", "reboot", 1, ["worker-2"]), ("kata-oc", "reboot", 1, ["worker-4"])],
    "one-reboot": [("worker-rt", "reboot", 2, ["rt-0", "rt-1"])],
    "latency-profile": [
        ("worker", "reboot", 6, [f"worker-{n}" for n in range(6)]),
        ("worker-rt", "reboot", 2, ["rt-0", "rt-1"]),
    ],
}


def impact(result):
    return sorted((row["pool"], row["effect"], row["count"], row["nodes"]) for row in result.json["impact"])


def use(project, **servers):
    config = project.root.parent / "kubeconfig"
    config.write_text(deploy.kubeconfig(**servers))
    project.env["GITSYNC_KUBECONFIG"] = str(config)


@pytest.fixture
def starter(offline, monkeypatch):
    # No operator runs, so a pass would wait in vain for the pool that it pauses.
    monkeypatch.setattr(rounds, "_FIRST_LOOK", math.inf)
    shutil.copytree(deploy.CHECKOUT / "repo-layout", offline.root, dirs_exist_ok=True)
    return offline


def test_init_writes_the_starter_repository(offline, tmp_path):
    def content(root):
        files = (
            path for path in root.rglob("*") if path.is_file() and ".git" not in path.relative_to(root).parts
        )
        return {path.relative_to(root): path.read_bytes() for path in files}

    assert offline.run("init", tmp_path / "new").code == 0
    assert content(tmp_path / "new") == content(deploy.CHECKOUT / "repo-layout")


def test_the_starter_repository_has_no_finding(starter):
    result = starter.run("validate", "-o", "json")
    assert (result.code, result.json["findings"]) == (0, [])


def test_the_starter_repository_syncs_two_clusters(starter, cluster, second_cluster):
    use(starter, management=cluster, standalone=second_cluster)
    plan = starter.diff()
    assert (plan.code, plan.json["findings"]) == (1, [])
    disrupted = {pool: count for pool, effect, count, _ in impact(plan) if effect != "retune"}
    assert disrupted == {"clusters/db": 3, "kata-oc": 1, "master": 3, "worker-rt": 2}

    assert starter.sync().code == 0
    assert starter.diff().code == 0
    assert cluster.admin.find("ConfigMap", "clusters", "web-server-canary")
    assert second_cluster.admin.find("PerformanceProfile", "", "realtime")


def test_the_starter_clusters_sync_one_at_a_time(starter, cluster, second_cluster):
    use(starter, management=cluster, standalone=second_cluster)
    for name in ("management", "standalone"):
        result = starter.sync("--cluster", name)
        assert (result.code, result.json["findings"]) == (0, [])
        assert starter.diff("--cluster", name).code == 0


@pytest.mark.parametrize("name", ["management", "standalone"])
def test_a_starter_cluster_syncs_once_the_other_is_deleted(starter, cluster, name):
    (config,) = deploy.read_yaml((starter.root / "gitsync.yaml").read_text())
    (other,) = (entry for entry in config["clusters"] if entry["name"] != name)
    config["clusters"].remove(other)
    shutil.rmtree(starter.root / other["paths"][0])
    starter.write("gitsync.yaml", config)
    use(starter, **{name: cluster})
    assert starter.sync().code == 0
    assert starter.diff().code == 0


def test_the_pre_commit_hook_fails_only_on_a_mistake(starter):
    (hook,) = deploy.read_yaml((deploy.CHECKOUT / ".pre-commit-hooks.yaml").read_text())[0]
    program, *argv = hook["entry"].split()
    assert (program, hook["pass_filenames"]) == ("gitsync", False)
    assert starter.run(*argv).code == 0
    tuning = starter.root / "tunings/web-server.yaml"
    tuning.write_text(tuning.read_text().replace("somaxconn=", "somaxconn: "))
    assert starter.run(*argv).code == 2


def test_every_scenario_is_tested():
    assert {path.parent.name for path in deploy.CHECKOUT.glob("examples/*/before")} == set(IMPACT)


@pytest.mark.parametrize("name", IMPACT)
def test_a_scenario_prints_the_diff_in_its_readme(project, cluster, name):
    example = deploy.CHECKOUT / "examples" / name
    shutil.copytree(example / "before", project.root, dirs_exist_ok=True)
    assert project.sync().code == 0

    # With its old modification time, Git would overlook a file that keeps its size.
    shutil.copytree(example / "after", project.root, dirs_exist_ok=True, copy_function=shutil.copy)
    shown = re.search(r"^\$ gitsync diff\n(.*?)^```", (example / "README.md").read_text(), re.M | re.S)[1]
    printed = project.run("diff")
    assert (printed.code, printed.out) == (1, shown)
    plan = project.diff()
    assert (impact(plan), plan.json["findings"]) == (IMPACT[name], [])

    # A pool that is paused has to be rendered.
    with Simulator(cluster.admin, delay=0) if name == "one-reboot" else contextlib.nullcontext():
        assert project.sync().json["result"] == "synced"
    assert project.diff().code == 0
