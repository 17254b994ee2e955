"""`status --watch`, `report` and `rollback`, as typed. The operators are simulated."""

import os
import pty
import signal

from tests.cluster.rollout.staging import configure, operators, start, tune


def test_a_rollout_is_watched_reported_and_rolled_back(project, cluster):
    start(project, "db", startTimeout="10m")
    tune(project, "hugepages=50")
    revision = project.sync().json["revision"]

    screen, terminal = pty.openpty()
    watch = project.spawn(
        "status", "--watch", stdout=terminal, env=os.environ | project.env | {"TERM": "xterm"}
    )
    os.close(terminal)
    with open(screen) as shown:
        assert any("[--------------------]" in line and "clusters/db" in line for line in shown)
        watch.send_signal(signal.SIGINT)
        assert (watch.wait(60), watch.stderr.read()) == (0, "")

    operators(cluster)
    project.sync()
    assert project.run("status", "--watch").code == 0
    [entry] = project.run("report", revision[:7], "-o", "json").json["clusters"]
    [reboot] = (each for each in entry["rollouts"] if each["promised"]["effect"] == "reboot")
    assert (reboot["pool"], reboot["observed"]["effect"], reboot["surprise"]) == (
        "clusters/db",
        "reboot",
        False,
    )

    undo = project.run("rollback", "--repo", project.root, "--to", project.git("rev-parse", "HEAD~"))
    assert undo.out.endswith("rollback of 1 change: ordered; the next pass writes it\n")
    assert "Rollback   clusters/db held at commit" in project.run("status").out


def test_a_rollback_says_that_it_was_ordered_although_another_cluster_is_down(project):
    start(project, "db")
    good = project.git("rev-parse", "HEAD")
    tune(project, ratio=20)
    project.sync()
    configure(project, [{"name": "default"}, {"name": "down", "context": "gone"}])
    project.commit()

    undo = project.run("rollback", "--repo", project.root, "--to", good)
    assert "clusters/db held at commit" in project.run("status", "--cluster", "default").out
    assert (undo.code, undo.out.splitlines()[-1]) == (
        2,
        "rollback of 1 change: ordered; the next pass writes it",
    )
