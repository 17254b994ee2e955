"""Waves, health and following a rollout, with simulated operators that the test steps."""

import json
import threading

from gitsync.sandbox.simulator.simulator import FAILURE
from tests.cluster.rollout.staging import (
    CANARY,
    LIBRARY,
    WAVES,
    configure,
    message,
    operators,
    outcome,
    progress,
    start,
    sync_until,
    tune,
    waits,
)
from tests.support import manifests as m
from tests.support.results import managed_writes


def db_is_a_canary(cluster):
    """It is upgraded in place, so it reports a failure instead of timing out."""
    cluster.admin.patch("NodePool", "clusters", "db", {"metadata": {"labels": {"tier": "canary"}}})


def test_one_library_edit_reaches_the_pools_wave_by_wave(project, cluster):
    cluster.admin.patch("NodePool", "clusters", "db", {"metadata": {"labels": {"tier": "early"}}})
    early = {"name": "early", "selector": {"matchLabels": {"tier": "early"}}}
    start(project, "canary", "db", "batch", waves=[CANARY, early])
    simulator = operators(cluster, delay=1)
    tune(project, "a=1")
    planned = project.diff().json
    assert {(change["name"], change["file"]) for change in planned["changes"]} == {
        (f"base-{pool}", LIBRARY) for pool in ("canary", "db", "batch")
    }
    assert [(step["wave"], step["impact"][0]["count"]) for step in planned["schedule"]] == [
        ("canary", 2),
        ("early", 3),
        ("(rest)", 4),
    ]

    first = project.sync("--detailed-exit-code")
    assert (first.code, outcome(first)) == (3, ("waiting", {"base-canary"}))
    simulator.step()
    assert progress(project)["clusters/canary", "replace"][0] == "pending"
    second = project.sync()
    assert (second.code, outcome(second)) == (0, ("waiting", set()))
    while not simulator.disrupted:
        assert simulator.step()
    assert simulator.disrupted == {"clusters/canary": 2}
    assert progress(project)["clusters/canary", "replace"][0] == "rolling"
    simulator.settle()
    assert outcome(project.sync()) == ("waiting", {"base-db"})
    simulator.settle()
    last = project.sync("--detailed-exit-code")
    assert (last.code, outcome(last)) == (0, ("synced", {"base-batch"}))
    assert "1 pool not finished" in message(last)


def test_a_shared_config_map_goes_last_and_moving_to_the_library_disturbs_no_node(project, cluster):
    tuned = m.tuned("base", m.profile(cmdline="a=1"))
    project.write("shared.yaml", m.config_map("shared", m.tuned("base", m.profile())))
    for name in ("canary", "db"):
        project.write(f"{name}.yaml", m.pool(name, ["shared"]))
    assert outcome(project.sync())[0] == "synced"
    project.write(LIBRARY, tuned)
    configure(project, waves=WAVES)
    project.write("shared.yaml", m.config_map("shared", tuned))
    shared = project.sync()
    assert [(step["wave"], len(step["impact"])) for step in shared.json["schedule"]] == [("rest", 2)]
    [warning] = [finding for finding in shared.json["findings"] if finding["rule"] == "shared-across-waves"]
    assert (warning["severity"], warning["file"]) == ("warning", "shared.yaml")
    assert "library" in warning["fix"]
    simulator = operators(cluster)

    project.remove("shared.yaml")
    for name in ("canary", "db"):
        project.write(f"{name}.yaml", m.pool(name, ["base"]))
    cluster.clear_audit()
    moved = project.sync()
    assert (outcome(moved)[0], moved.json["impact"]) == ("synced", [])
    writes = managed_writes(cluster)
    assert [name for _, _, name in writes] == ["base-canary", "canary", "base-db", "db", "shared"]
    assert writes[-1][0] == "delete"
    simulator.forget_reboots()
    simulator.settle()
    assert not any(any(nodes.values()) for nodes in simulator.reboots().values())


def test_a_degraded_wave_holds_later_ones_until_a_revert(project, cluster):
    db_is_a_canary(cluster)
    start(project, "db", "batch", waves=WAVES)
    tune(project, FAILURE)
    assert outcome(project.sync()) == ("waiting", {"base-db"})
    simulator = operators(cluster)
    assert simulator.degraded == {"clusters/db"}
    for _ in range(2):
        held = project.sync()
        assert (held.code, outcome(held), waits(held)) == (0, ("held", set()), {"base-batch": "wave"})
    assert "clusters/db is degraded" in message(held)
    assert project.sync("--wait", "--detailed-exit-code").code == 3
    assert project.run("status", "--detailed-exit-code").code == 3

    tune(project)
    assert outcome(project.sync())[1] == {"base-db"}
    simulator.settle()
    assert (outcome(project.sync()), simulator.degraded) == (("synced", set()), frozenset())
    assert progress(project)["clusters/db", "reboot"][0] == "done"
    assert project.run("status", "--detailed-exit-code").code == 0


def test_a_timed_out_wave_holds_later_ones_until_a_revert(project, cluster):
    start(project, "canary", "batch", waves=WAVES)
    tune(project, FAILURE)
    project.sync()
    simulator = operators(cluster)
    assert outcome(project.sync()) == ("waiting", set())
    configure(project, waves=[CANARY | {"timeout": "1ms"}])
    sync_until(project, "held")
    assert outcome(project.sync()) == ("held", set())
    phase, detail = progress(project)["clusters/canary", "replace"]
    assert (phase, "not finished within the timeout" in detail) == ("timed-out", True)

    configure(project, waves=WAVES)
    tune(project)
    assert outcome(project.sync())[1] == {"base-canary"}
    simulator.settle()
    assert (outcome(project.sync()), simulator.degraded) == (("synced", set()), frozenset())
    assert progress(project)["clusters/canary", "replace"][0] == "done"


def test_a_rollout_that_never_starts_holds_until_it_is_dismissed(project):
    start(project, "canary", "batch", waves=WAVES, startTimeout="1ms")
    tune(project, "a=1")
    held = sync_until(project, "held")
    assert "start timeout" in message(held)
    assert "gitsync dismiss clusters/canary" in message(held)
    wrong = project.run("dismiss", "web")
    assert (wrong.code, "does not name one pool" in wrong.out + wrong.err) == (2, True)

    assert project.run("dismiss", "canary", "--by", "oncall").code == 0
    configure(project, waves=WAVES)
    assert outcome(project.sync()) == ("synced", {"base-batch"})
    assert progress(project)["clusters/canary", "replace"] == ("done", "dismissed by oncall")

    tune(project, "a=2")
    assert outcome(project.sync()) == ("waiting", {"base-canary"})


def test_the_soak_decides_a_hosted_retune(project):
    start(project, "canary", "batch", waves=[CANARY | {"soak": "1d"}])
    tune(project, ratio=20)
    assert outcome(project.sync()) == ("waiting", {"base-canary"})
    phase, detail = progress(project)["clusters/canary", "retune"]
    assert (phase, "cannot be observed, so the soak of 1d decides" in detail) == ("soaking", True)
    configure(project, waves=WAVES)
    assert outcome(project.sync()) == ("synced", {"base-batch"})


def test_status_follows_kata_and_tuned_profiles_node_by_node(project, cluster):
    simulator = operators(cluster)
    configure(project, waves=[{"name": "all"}])
    project.write("kata.yaml", m.kata(kataConfigPoolSelector=m.zone("a")))
    project.write("rt.yaml", m.tuned("rt", match=[{"label": "node-role.kubernetes.io/worker-rt"}]))
    assert outcome(project.sync()) == ("synced", {"kata", "rt"})
    seen = [progress(project)]
    while simulator.step():
        seen.append(progress(project))
    kata = list(dict.fromkeys(each["kata-oc", "reboot"] for each in seen))
    assert kata[0] == ("pending", "the Kata operator has not begun")
    assert kata[-3:] == [
        ("rolling", "Kata is installed on 1 of 3 nodes"),
        ("rolling", "Kata is installed on 2 of 3 nodes"),
        ("done", "Kata is installed on 3 of 3 nodes"),
    ]
    assert [seen[index]["worker-rt", "retune"] for index in (0, -1)] == [
        ("pending", "no node's Profile has the new text yet"),
        ("done", "2 of 2 nodes re-tuned"),
    ]
    assert "Kata is installed on 3 of 3 nodes" in project.run("status").out


def test_wait_follows_every_wave_to_its_end(project, cluster, request):
    start(project, "canary", "db", waves=WAVES)
    simulator = operators(cluster)
    tune(project, "a=1")
    project.commit()
    flags = ("--wait", "--wait-interval", "50ms", "--detailed-exit-code", "-o", "json")
    child = project.spawn("sync", "--repo", project.root, *flags)

    def says(pool, phase):
        return any(f"clusters/{pool} (" in line and f"): {phase}" in line for line in child.stderr)

    # Ends the reading, should a line never come.
    watchdog = threading.Timer(240, child.kill)
    request.addfinalizer(watchdog.cancel)
    watchdog.start()
    for pool in ("canary", "db"):
        assert says(pool, "pending")
        while not simulator.disrupted:
            assert simulator.step()
        assert says(pool, "rolling")
        while simulator.disrupted:
            simulator.step()
        # The status follows a step later. No further, or the next pool could begin before it is pending.
        simulator.step()
    out, _ = child.communicate(timeout=60)
    report = json.loads(out)
    assert (child.returncode, report["result"]) == (0, "synced")
    assert [change["written"] for change in report["changes"]] == [True, True]
    assert {row["phase"] for row in report["progress"]} == {"done"}
