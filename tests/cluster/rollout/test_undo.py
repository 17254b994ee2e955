"""A bad hosted tuning, from the notification to the fix. A second API server plays the hosted cluster."""

import pytest

from gitsync.sandbox import fleet
from gitsync.sandbox.simulator.simulator import FAILURE, Simulator
from tests.support import forges
from tests.support import manifests as m
from tests.support.gitservers import ssh_key
from tests.support.receiver import receiving

WAVES = [{"name": "canary", "selector": {"matchLabels": {"gitsync/pool": "canary"}}}, {"name": "prod"}]


class Story:
    """The pools canary and db have finished the commit `good`. The operators are simulated."""

    def __init__(self, project, cluster, inside):
        self.project, self.cluster = project, cluster
        hosted = fleet.attach(cluster.admin, inside.admin, inside.token)
        self.simulator = Simulator(cluster.admin, delay=0, hosted=hosted)
        project.write("pools.yaml", [m.pool("canary", ["base"]), m.pool("db", ["base"])])
        self.good = self.commit(10)
        self.unverified = self.sync()
        project.env["GITSYNC_HOSTED_SECRETS"] = "true"

    def commit(self, ratio, bad=False, **rollout):
        sysctl = {"vm.dirty_ratio": ratio} | ({f"vm.{FAILURE}": 1} if bad else {})
        self.project.write("gitsync.yaml", {"version": 1, "tunings": "tunings", "rollout": rollout})
        self.project.write("tunings/base.yaml", m.tuned("base", m.profile(sysctl)))
        return self.project.commit()

    def sync(self, *flags):
        result = self.project.sync(*flags)
        if result.json["changes"]:
            self.simulator.settle()
        return result

    @property
    def ratios(self):
        maps = (self.cluster.admin.get("ConfigMap", "clusters", f"base-{pool}") for pool in ("canary", "db"))
        return tuple(int(each["data"]["tuning"].partition("dirty_ratio=")[2][:2]) for each in maps)


@pytest.fixture
def story(project, cluster, second_cluster):
    made = Story(project, cluster, second_cluster)
    assert made.sync().json["result"] == "synced"
    return made


def verified(result):
    return {each["verified"] for each in result.json["progress"]}


def test_a_bad_tuning_stops_at_the_canary_and_is_told_and_reverted(story, project, cluster, tmp_path):
    assert verified(story.unverified) == {False}
    with receiving() as receiver, forges.serving(forges.GitHub()) as forge:
        (urls := tmp_path / "urls").write_text(receiver.url)
        project.env["GITSYNC_FORGE_TOKEN"] = forges.TOKEN
        flags = (
            "--notify-file",
            urls,
            "--forge",
            "github",
            "--forge-url",
            forge.url,
            "--forge-repo",
            forge.repo,
        )
        bad = story.commit(66, bad=True, waves=WAVES, onFailure="revert")
        results = [story.sync(*flags) for _ in range(3)]
    del project.env["GITSYNC_FORGE_TOKEN"]
    assert [each.json["result"] for each in results] == ["waiting", "held", "held"]
    assert (story.ratios, story.simulator.degraded, verified(results[-1]) >= {True}) == (
        (10, 10),
        set(),
        True,
    )
    heard = [each for each in receiver.documents if each["revision"] == bad]
    assert [each["event"] for each in heard] == ["degraded", "reverted"]
    assert "Degraded=True" in heard[0]["text"]
    assert [each["state"] for each in forge.statuses if each["sha"] == bad] == ["pending", "failure"]
    for command in ("diff", "status", "rollback"):
        result = project.run(command)
        assert f"is held at commit {story.good[:12]}" in " ".join((result.out + result.err).split())

    story.commit(20, waves=WAVES, onFailure="revert")
    assert (story.sync().json["result"], story.ratios) == ("waiting", (20, 10))
    secret = cluster.admin.get("Secret", "clusters", "hosted-admin-kubeconfig")
    cluster.admin.delete("Secret", "clusters", secret["metadata"]["name"])
    assert ("cannot be read" in story.sync().out, story.ratios) == (True, (20, 10))
    digest = project.diff().json["digest"]
    assert project.run("suspend", "--pool", "db").code == 0
    assert project.run("approve", digest, "--now", "--pool", "db").code == 0
    assert (project.sync().json["result"], story.ratios) == ("suspended", (20, 10))
    assert project.run("resume", "--pool", "db").code == 0
    project.sync()
    assert story.ratios == (20, 20)


def test_a_rollback_by_hand_from_a_clone(story, project, tmp_path):
    assert "no rollout has failed" in project.run("rollback").err
    story.commit(66, bad=True, waves=WAVES)
    story.sync()
    assert "did you mean 'canary'" in project.run("rollback", "--pool", "canry").err
    assert "this clone has no commit" in project.run("rollback", "--to", "deadbeef").err
    shown = project.run("rollback", "--dry-run", "--pool", "canary", "--to", "HEAD~1")
    assert (shown.code, "66 -> 10" in shown.out, "canary-0, canary-1" in shown.out) == (0, True, True)
    assert "nothing was rolled back" in project.run("rollback", "--clear").out

    # The clone has gone ahead of what the syncs follow.
    project.git("switch", "--quiet", "--create", "fix")
    story.commit(20, waves=WAVES)
    assert project.run("rollback", "--reason", "paged").code == 0
    project.git("switch", "--quiet", "main")

    # Only the newest commit is signed.
    (signers := tmp_path / "signers").write_text(f"* {ssh_key(tmp_path / 'key')}\n")
    project.git("-c", "gpg.format=ssh", "commit", f"-S{tmp_path / 'key'}", "--allow-empty", "-m", "Signed")
    refused = project.sync("--allowed-signers", signers)
    assert (refused.json["result"], "not signed" in refused.out, story.ratios) == ("held", True, (66, 10))

    assert (project.sync().json["result"], story.ratios) == ("held", (10, 10))
    assert project.run("rollback", "--clear").code == 0
    project.sync()
    assert story.ratios == (66, 10)
