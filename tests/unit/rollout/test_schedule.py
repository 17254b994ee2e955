"""Particular sequences of commits and operators' steps, over values."""

from datetime import timedelta

import pytest

from gitsync.model.plan import Phase, Result
from gitsync.rollout.fleet import outcome
from gitsync.sandbox.simulator.simulator import FAILURE
from gitsync.sync import control
from tests.support import manifests as m
from tests.unit.rollout.bench import Bench, Killed

WAVES = [{"name": "canary", "selector": {"matchLabels": {"tier": "canary"}}}, {"name": "rest"}]
AT_NIGHT = [{"from": "22:00", "to": "04:00"}]


def library(cmdline=None):
    return {"tunings/base.yaml": m.tuned("base", m.profile(cmdline=cmdline))}


def own(name, ratio):
    """A sysctl in a ConfigMap and a file of its own."""
    tuned = m.tuned(name, m.profile({"vm.dirty_ratio": ratio}), priority=30)
    return {f"{name}.yaml": m.config_map(name, tuned)}


def shared(argument):
    config = m.machine_config("60-shared", kernelArguments=[argument])
    return {"shared.yaml": m.config_map("shared", config, key="config")}


def started(files=None, *, delay=1, **rollout):
    bench = Bench(delay)
    bench.configure(**rollout)
    pools = {"canary.yaml": m.pool("canary", ["base"]), "web.yaml": m.pool("web", ["base"])}
    bench.commit(library() | pools | (files or {}))
    assert bench.sync() is Result.SYNCED
    bench.settle()
    return bench


def test_a_soak_runs_from_the_end_of_the_rollout():
    bench = started(waves=WAVES)
    bench.configure(waves=[WAVES[0] | {"soak": "30m"}, WAVES[1]])
    bench.commit(library("a=1"))
    bench.sync()
    bench.settle()
    for minutes in (0, 29):
        bench.now += timedelta(minutes=minutes)
        assert (bench.sync(), bench.phases["canary", "replace"]) == (Result.WAITING, Phase.SOAKING)
    bench.now += timedelta(minutes=1)
    assert (bench.sync(), bench.written) == (Result.SYNCED, ["base-web"])


def test_a_certain_rollout_that_never_starts_holds_until_it_is_dismissed():
    bench = started(waves=WAVES)
    bench.commit(library("a=1"))
    bench.sync()
    bench.now += timedelta(minutes=14)
    assert bench.sync() is Result.WAITING
    bench.now += timedelta(minutes=1)
    assert (bench.sync(), bench.phases["canary", "replace"]) == (Result.HELD, Phase.TIMED_OUT)
    bench.order(control.dismiss("canary"))
    assert (bench.sync(), bench.written) == (Result.SYNCED, ["base-web"])


def test_an_uncertain_rollout_counts_as_done_after_the_start_timeout():
    bench = started(waves=WAVES)
    bench.sync()
    bench.commit(library("a=1"))
    with pytest.raises(Killed):
        bench.sync(writes=2)
    assert (bench.written, bench.sync()) == (["base-canary"], Result.WAITING)
    bench.now += timedelta(minutes=15)
    assert (bench.sync(), bench.written) == (Result.SYNCED, ["base-web"])


def test_the_default_timeout_grows_with_the_pool():
    bench = started(waves=WAVES)
    bench.commit(library(FAILURE))
    bench.sync()
    written = bench.now
    bench.settle()
    for minutes, phase in ((89, Phase.ROLLING), (90, Phase.TIMED_OUT)):
        bench.now = written + timedelta(minutes=minutes)
        bench.sync()
        assert (bench.phases["canary", "replace"], bench.written) == (phase, [])


def test_a_fix_passes_the_budget_and_the_approval_but_not_a_closed_window():
    bench = started(waves=WAVES)
    bench.commit(library(FAILURE))
    bench.sync()
    bench.settle()
    bench.now += timedelta(hours=2)
    bench.configure(waves=WAVES, maxDisruptedNodes=1, approvalAbove=0, windows=AT_NIGHT)
    bench.commit(library())
    assert (bench.sync(), bench.waits) == (Result.HELD, {"base-canary": "window"})
    bench.approve(open_window=True)
    bench.sync()
    assert bench.written == ["base-canary"]


@pytest.mark.parametrize("waiting_for", [{"windows": AT_NIGHT}, {"approvalAbove": 1}])
def test_a_change_that_waits_holds_back_its_own_file_but_no_unrelated_sysctl(waiting_for):
    # The match rule outranks the pool-wide one, so the kernel arguments never reach db.
    pinned = m.tuned("pinned", priority=10, match=[{"label": "kubernetes.io/os"}])
    pools = {
        "db.yaml": [m.pool("db", ["base", "pinned"]), m.config_map("pinned", pinned)],
        "batch.yaml": m.pool("batch", ["extra"]),
    }
    bench = started(pools | own("extra", 10), waves=WAVES)
    bench.configure(waves=WAVES, **waiting_for)
    bench.commit(library("a=1") | own("extra", 20))
    bench.sync()
    assert (bench.written, bench.waits["base-db"]) == (["extra"], "wave")


def test_a_prune_that_follows_a_waiting_change_holds_back_no_unrelated_sysctl():
    bench = started({"batch.yaml": m.pool("batch", ["extra"])} | own("extra", 10), waves=WAVES)
    bench.configure(waves=WAVES, windows=AT_NIGHT)
    other = m.tuned("other", m.profile(cmdline="a=1"))
    bench.commit({"tunings/other.yaml": other, "canary.yaml": m.pool("canary", ["other"])} | own("extra", 20))
    bench.sync()
    assert (bench.written, bench.waits["canary"]) == (["extra"], "window")


def test_a_failure_does_not_set_free_a_shared_change_that_was_waiting_for_its_wave():
    bench = started(waves=WAVES)
    pools = {f"{name}.yaml": m.pool(name, ["base"], ["shared"]) for name in ("canary", "web")}
    bench.commit(shared("a=1") | pools)
    for _ in range(3):
        bench.sync()
        bench.settle()
    bench.commit(library(FAILURE))
    bench.sync()
    bench.commit(shared("a=2") | {"web.yaml": m.pool("web", ["steady"], ["shared"])})
    bench.commit({"tunings/steady.yaml": m.tuned("base", m.profile())})
    bench.settle()
    assert (bench.sync(), bench.waits["shared"]) == (Result.WAITING, "wave")
    bench.now += timedelta(hours=2)
    assert (bench.sync(), bench.written) == (Result.HELD, [])


def test_a_fix_takes_along_the_new_config_map_that_it_needs():
    bench = started(waves=WAVES)
    bench.commit(shared(FAILURE) | own("extra", 10) | {"canary.yaml": m.pool("canary", ["base"], ["shared"])})
    bench.commit(
        {"web.yaml": m.pool("web", ["base", "extra"], ["shared"]), "db.yaml": m.pool("db", ["extra"])}
    )
    bench.sync()
    bench.settle()
    bench.now += timedelta(hours=2)
    assert bench.sync() is Result.HELD
    bench.commit(shared("a=1"))
    bench.sync()
    assert "shared" in bench.written


def test_a_shared_fix_enters_after_another_write_to_the_stuck_pool():
    pools = {f"{name}.yaml": m.pool(name, ["base"], ["shared"]) for name in ("canary", "web")}
    bench = started(shared("a=1") | pools)
    bench.configure(waves=WAVES)
    for files in ({}, shared(FAILURE), library("b=1")):
        bench.commit(files)
        bench.sync()
        bench.settle()
        bench.now += timedelta(hours=5)
    bench.commit(shared("a=1"))
    bench.sync()
    assert "shared" in bench.written


def test_a_fix_is_not_held_by_an_earlier_wave_that_waits_for_the_stuck_pools_budget():
    bench = started(waves=WAVES, maxDisruptedNodes=4)
    bench.commit(shared(FAILURE) | {"db.yaml": m.pool("db", config=["shared"])})
    bench.sync()
    bench.settle()
    bench.commit(shared("a=1") | library("b=1"))
    bench.sync()
    assert (bench.written, bench.waits["base-canary"]) == (["shared"], "budget")


def test_the_end_of_an_earlier_rollout_is_not_taken_for_that_of_the_next():
    bench = started(delay=3, waves=WAVES)
    bench.commit(library("a=1"))
    bench.sync()
    while bench.simulator.disrupted != {"clusters/canary": 1}:
        bench.step()
    bench.commit(library(FAILURE))
    bench.sync()
    assert bench.written == ["base-canary"]
    while bench.step():
        assert (bench.sync(), bench.written) == (Result.WAITING, [])
    assert bench.simulator.degraded == {"clusters/canary"}


def test_a_version_upgrade_is_not_taken_for_the_rollout():
    bench = started(waves=WAVES)
    status = bench.store.get("NodePool", "clusters", "canary")["status"]
    upgrading = [
        c | {"status": "True"} if c["type"] == "UpdatingVersion" else c for c in status["conditions"]
    ]
    bench.store.patch_status("NodePool", "clusters", "canary", {"conditions": upgrading})
    bench.commit(library("a=1"))
    assert (bench.sync(), bench.written) == (Result.WAITING, ["base-canary"])


@pytest.mark.parametrize(
    "spec", [{"pausedUntil": "true"}, {"management": {"replace": {"strategy": "OnDelete"}}}, {"replicas": 0}]
)
def test_a_pool_that_stands_still_holds_neither_a_wave_nor_the_budget(spec):
    bench = started(waves=WAVES, maxDisruptedNodes=12)
    bench.store.patch("NodePool", "clusters", "canary", {"spec": spec})
    for argument in ("a=1", "a=2"):
        bench.commit(library(argument))
        assert (bench.sync(), bench.written) == (Result.SYNCED, ["base-canary", "base-web"])
        bench.settle()


def test_a_finished_wave_holds_later_ones_again_if_it_degrades():
    bench = started(waves=WAVES, maxDisruptedNodes=12)
    bench.commit(library("a=1"))
    bench.sync()
    bench.settle()
    bench.configure(waves=WAVES, windows=AT_NIGHT)
    assert (bench.sync(), bench.phases["canary", "replace"]) == (Result.WAITING, Phase.DONE)
    invalid = {"type": "ValidGeneratedPayload", "status": "False"}
    bench.store.patch_status("NodePool", "clusters", "canary", {"conditions": [invalid]})
    bench.configure(waves=WAVES)
    assert (bench.sync(), bench.written) == (Result.HELD, [])


def failed_canary(**rollout):
    bench = started(waves=WAVES, **rollout)
    bench.commit(library(FAILURE))
    bench.sync()
    bench.settle()
    bench.now += timedelta(hours=2)
    assert bench.sync() is Result.HELD
    return bench


def test_a_dismissed_pool_no_longer_takes_up_the_budget():
    bench = failed_canary(maxDisruptedNodes=10)
    bench.order(control.dismiss("canary"))
    assert (bench.sync(), bench.written) == (Result.SYNCED, ["base-web"])


def test_a_revert_that_waits_for_a_window_says_how_to_let_it_in():
    bench = failed_canary()
    bench.configure(waves=WAVES, windows=AT_NIGHT)
    bench.commit(library())
    assert (bench.sync(), bench.written) == (Result.HELD, [])
    assert f"gitsync approve {bench.schedule.standing.digest} --open-window" in outcome(bench.schedule)[1]


def test_a_pool_is_followed_for_its_latest_write_only():
    bench = failed_canary()
    assert [key for key in bench.phases if key[0] == "canary"] == [("canary", "replace")]


def test_a_schedule_without_a_rollout_section_still_has_its_impact():
    bench = Bench()
    bench.commit({"node.yaml": m.node_config(workerLatencyProfile="LowUpdateSlowReaction")})
    bench.sync()
    assert ("worker", 6) in [(row.pool.name, row.count) for row in bench.schedule.steps[0].impact]
