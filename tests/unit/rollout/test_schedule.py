"""Particular sequences of commits and operators' steps."""

from datetime import timedelta

import pytest

from gitsync.model.plan import Phase, Result
from gitsync.sandbox.simulator.simulator import FAILURE
from gitsync.sync import control
from tests.support import manifests as m
from tests.support.memory_fleet import Killed
from tests.unit.rollout.single import AT_NIGHT, WAVES, Single, library, started


def own(name, ratio):
    """A sysctl in a ConfigMap and a file of its own."""
    tuned = m.tuned(name, m.profile({"vm.dirty_ratio": ratio}), priority=30)
    return {f"{name}.yaml": m.config_map(name, tuned)}


def shared(argument):
    config = m.machine_config("60-shared", kernelArguments=[argument])
    return {"shared.yaml": m.config_map("shared", config, key="config")}


def test_a_soak_runs_from_the_end_of_the_rollout():
    single = started(waves=WAVES)
    single.configure(waves=[WAVES[0] | {"soak": "30m"}, WAVES[1]])
    single.commit(library("a=1"))
    single.sync()
    single.settle()
    for minutes in (0, 29):
        single.now += timedelta(minutes=minutes)
        assert (single.sync(), single.phases["canary", "replace"]) == (Result.WAITING, Phase.SOAKING)
    single.now += timedelta(minutes=1)
    assert (single.sync(), single.written) == (Result.SYNCED, ["base-web"])


def test_a_certain_rollout_that_never_starts_holds_until_it_is_dismissed():
    single = started(waves=WAVES)
    single.commit(library("a=1"))
    single.sync()
    single.now += timedelta(minutes=14)
    assert single.sync() is Result.WAITING
    single.now += timedelta(minutes=1)
    assert (single.sync(), single.phases["canary", "replace"]) == (Result.HELD, Phase.TIMED_OUT)
    single.order(control.dismiss("canary"))
    assert (single.sync(), single.written) == (Result.SYNCED, ["base-web"])


def test_a_write_that_a_kill_cut_off_from_the_record_is_still_waited_for():
    single = started(waves=WAVES)
    single.sync()
    single.commit(library("a=1"))
    with pytest.raises(Killed):
        single.sync(writes=2)
    assert (single.written, single.sync()) == (["base-canary"], Result.WAITING)
    single.now += timedelta(minutes=15)
    assert (single.sync(), single.written) == (Result.HELD, [])


def test_the_default_timeout_grows_with_the_pool():
    single = started(waves=WAVES)
    single.commit(library(FAILURE))
    single.sync()
    written = single.now
    single.settle()
    for minutes, phase in ((89, Phase.ROLLING), (90, Phase.TIMED_OUT)):
        single.now = written + timedelta(minutes=minutes)
        single.sync()
        assert (single.phases["canary", "replace"], single.written) == (phase, [])


def test_a_fix_passes_the_budget_and_the_approval_but_not_a_closed_window():
    single = started(waves=WAVES)
    single.commit(library(FAILURE))
    single.sync()
    single.settle()
    single.now += timedelta(hours=2)
    single.configure(waves=WAVES, maxDisruptedNodes=1, approvalAbove=0, windows=AT_NIGHT)
    single.commit(library())
    assert (single.sync(), single.waits) == (Result.HELD, {"base-canary": "window"})
    single.approve(open_window=True)
    single.sync()
    assert single.written == ["base-canary"]


@pytest.mark.parametrize("waiting_for", [{"windows": AT_NIGHT}, {"approvalAbove": 1}])
def test_a_change_that_waits_holds_back_its_own_file_but_no_unrelated_sysctl(waiting_for):
    # The match rule outranks the pool-wide one, so the kernel arguments never reach db.
    pinned = m.tuned("pinned", priority=10, match=[{"label": "kubernetes.io/os"}])
    pools = {
        "db.yaml": [m.pool("db", ["base", "pinned"]), m.config_map("pinned", pinned)],
        "batch.yaml": m.pool("batch", ["extra"]),
    }
    single = started(pools | own("extra", 10), waves=WAVES)
    single.configure(waves=WAVES, **waiting_for)
    single.commit(library("a=1") | own("extra", 20))
    single.sync()
    assert (single.written, single.waits["base-db"]) == (["extra"], "wave")


def test_a_prune_that_follows_a_waiting_change_holds_back_no_unrelated_sysctl():
    single = started({"batch.yaml": m.pool("batch", ["extra"])} | own("extra", 10), waves=WAVES)
    single.configure(waves=WAVES, windows=AT_NIGHT)
    other = m.tuned("other", m.profile(cmdline="a=1"))
    single.commit(
        {"tunings/other.yaml": other, "canary.yaml": m.pool("canary", ["other"])} | own("extra", 20)
    )
    single.sync()
    assert (single.written, single.waits["canary"]) == (["extra"], "window")


def test_a_failure_does_not_set_free_a_shared_change_that_was_waiting_for_its_wave():
    single = started(waves=WAVES)
    pools = {f"{name}.yaml": m.pool(name, ["base"], ["shared"]) for name in ("canary", "web")}
    single.commit(shared("a=1") | pools)
    for _ in range(3):
        single.sync()
        single.settle()
    single.commit(library(FAILURE))
    single.sync()
    single.commit(shared("a=2") | {"web.yaml": m.pool("web", ["steady"], ["shared"])})
    single.commit({"tunings/steady.yaml": m.tuned("base", m.profile())})
    single.settle()
    assert (single.sync(), single.waits["shared"]) == (Result.WAITING, "wave")
    single.now += timedelta(hours=2)
    assert (single.sync(), single.written) == (Result.HELD, [])


def test_a_fix_takes_along_the_new_config_map_that_it_needs():
    single = started(waves=WAVES)
    single.commit(
        shared(FAILURE) | own("extra", 10) | {"canary.yaml": m.pool("canary", ["base"], ["shared"])}
    )
    single.commit(
        {"web.yaml": m.pool("web", ["base", "extra"], ["shared"]), "db.yaml": m.pool("db", ["extra"])}
    )
    single.sync()
    single.settle()
    single.now += timedelta(hours=2)
    assert single.sync() is Result.HELD
    single.commit(shared("a=1"))
    single.sync()
    assert "shared" in single.written


def test_a_shared_fix_enters_after_another_write_to_the_stuck_pool():
    pools = {f"{name}.yaml": m.pool(name, ["base"], ["shared"]) for name in ("canary", "web")}
    single = started(shared("a=1") | pools)
    single.configure(waves=WAVES)
    for files in ({}, shared(FAILURE), library("b=1")):
        single.commit(files)
        single.sync()
        single.settle()
        single.now += timedelta(hours=5)
    single.commit(shared("a=1"))
    single.sync()
    assert "shared" in single.written


def test_a_fix_is_not_held_by_an_earlier_wave_that_waits_for_the_stuck_pools_budget():
    single = started(waves=WAVES, maxDisruptedNodes=4)
    single.commit(shared(FAILURE) | {"db.yaml": m.pool("db", config=["shared"])})
    single.sync()
    single.settle()
    single.commit(shared("a=1") | library("b=1"))
    single.sync()
    assert (single.written, single.waits["base-canary"]) == (["shared"], "budget")


def test_the_end_of_an_earlier_rollout_is_not_taken_for_that_of_the_next():
    single = started(delay=3, waves=WAVES)
    single.commit(library("a=1"))
    single.sync()
    while single.simulator.disrupted != {"clusters/canary": 1}:
        single.step()
    single.commit(library(FAILURE))
    single.sync()
    assert single.written == ["base-canary"]
    while single.step():
        assert (single.sync(), single.written) == (Result.WAITING, [])
    assert single.simulator.degraded == {"clusters/canary"}


def test_a_version_upgrade_is_not_taken_for_the_rollout():
    single = started(waves=WAVES)
    status = single.store.get("NodePool", "clusters", "canary")["status"]
    upgrading = [
        c | {"status": "True"} if c["type"] == "UpdatingVersion" else c for c in status["conditions"]
    ]
    single.store.patch_status("NodePool", "clusters", "canary", {"conditions": upgrading})
    single.commit(library("a=1"))
    assert (single.sync(), single.written) == (Result.WAITING, ["base-canary"])


@pytest.mark.parametrize(
    "spec", [{"pausedUntil": "true"}, {"management": {"replace": {"strategy": "OnDelete"}}}, {"replicas": 0}]
)
def test_a_pool_that_stands_still_holds_neither_a_wave_nor_the_budget(spec):
    single = started(waves=WAVES, maxDisruptedNodes=12)
    single.store.patch("NodePool", "clusters", "canary", {"spec": spec})
    for argument in ("a=1", "a=2"):
        single.commit(library(argument))
        assert (single.sync(), single.written) == (Result.SYNCED, ["base-canary", "base-web"])
        single.settle()


def test_a_finished_wave_holds_later_ones_again_if_it_degrades():
    single = started(waves=WAVES, maxDisruptedNodes=12)
    single.commit(library("a=1"))
    single.sync()
    single.settle()
    single.configure(waves=WAVES, windows=AT_NIGHT)
    assert (single.sync(), single.phases["canary", "replace"]) == (Result.WAITING, Phase.DONE)
    invalid = {"type": "ValidGeneratedPayload", "status": "False"}
    single.store.patch_status("NodePool", "clusters", "canary", {"conditions": [invalid]})
    single.configure(waves=WAVES)
    assert (single.sync(), single.written) == (Result.HELD, [])


def failed_canary(**rollout):
    single = started(waves=WAVES, **rollout)
    single.commit(library(FAILURE))
    single.sync()
    single.settle()
    single.now += timedelta(hours=2)
    assert single.sync() is Result.HELD
    return single


def test_a_dismissed_pool_no_longer_takes_up_the_budget():
    single = failed_canary(maxDisruptedNodes=10)
    single.order(control.dismiss("canary"))
    assert (single.sync(), single.written) == (Result.SYNCED, ["base-web"])


def test_a_revert_that_waits_for_a_window_says_how_to_let_it_in():
    single = failed_canary()
    single.configure(waves=WAVES, windows=AT_NIGHT)
    single.commit(library())
    assert (single.sync(), single.written) == (Result.HELD, [])
    assert f"gitsync approve {single.plan.digest} --open-window" in single.plan.message


def test_a_pool_is_followed_for_its_latest_write_only():
    single = failed_canary()
    assert [key for key in single.phases if key[0] == "canary"] == [("canary", "replace")]


def test_a_schedule_without_a_rollout_section_still_has_its_impact():
    single = Single()
    single.commit({"node.yaml": m.node_config(workerLatencyProfile="LowUpdateSlowReaction")})
    single.sync()
    assert ("worker", 6) in [(row.pool.name, row.count) for row in single.plan.steps[0].impact]


def test_a_config_map_that_a_later_pool_comes_to_share_is_edited_for_the_canary_first():
    single = started(shared("a=1") | {"canary.yaml": m.pool("canary", ["base"], ["shared"])}, waves=WAVES)
    single.commit(shared("a=2") | {"web.yaml": m.pool("web", ["base"], ["shared"])})
    assert (single.sync(), single.written, single.waits) == (Result.WAITING, ["shared"], {"web": "wave"})


def test_an_approval_lapses_when_its_nodes_would_get_only_a_part():
    single = started(approvalAbove=0, windows=AT_NIGHT)
    single.commit({f"{name}.yaml": m.machine_config(name, kernelArguments=[name]) for name in "ab"})
    single.sync()
    single.approve()
    assert single.sync() is Result.WAITING
    single.commit({"b.yaml": None})
    assert (single.sync(), single.waits) == (Result.HELD, {"a": "approval"})
