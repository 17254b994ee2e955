"""Edits by hand, kills and lost records in the middle of a rollout. Operators are simulated."""

import json
from datetime import timedelta

import pytest

from gitsync.model.plan import Phase, Result
from gitsync.sandbox.simulator.simulator import FAILURE
from gitsync.sync import control
from tests.support import manifests as m
from tests.support.memory_fleet import Killed
from tests.unit.rollout.single import AT_NIGHT, WAVES, library, started
from tests.unit.rollout.sites import RT_FIRST, ratio

CONFIG = ("MachineConfig", "", "60-rt")
CARRIER = ("ConfigMap", "clusters", "boot")


def standalone(argument):
    return {"rt.yaml": argument and m.machine_config("60-rt", "worker-rt", kernelArguments=[argument])}


def sysctl(value):
    return {"tuned.yaml": m.tuned("a", m.profile({"vm.dirty_ratio": value}), role="worker-rt")}


def hosted(argument):
    config = m.config_map("boot", m.machine_config("60-boot", kernelArguments=[argument]), key="config")
    return {"boot.yaml": config, "canary.yaml": m.pool("canary", ["base"], ["boot"])}


def edit_by_hand(single, ref):
    single.store.apply(json.loads(json.dumps(single.store.get(*ref)).replace("a=1", "a=by-hand")))


def surprises(single):
    return [seen.pool.name for seen in single.plan.progress if seen.surprise]


@pytest.mark.parametrize("first", ["hand", "gitsync"])
@pytest.mark.parametrize(
    ("files", "harmless", "ref", "next_in_git"),
    [
        (standalone("a=1") | sysctl(10), sysctl(20), CONFIG, {}),
        (standalone("a=1") | sysctl(10), sysctl(20), CONFIG, standalone("a=2")),
        (standalone("a=1") | sysctl(10), sysctl(20), CONFIG, standalone(None)),
        (hosted("a=1"), library(ratio=20), CARRIER, hosted("a=2")),
    ],
    ids=["drift", "edited in Git too", "removed from Git", "hosted"],
)
def test_the_roll_after_an_edit_by_hand_is_no_surprise(files, harmless, ref, next_in_git, first):
    single = started(files, windows=AT_NIGHT)
    single.commit(harmless | next_in_git)
    if first == "gitsync":
        single.sync()
    edit_by_hand(single, ref)
    if first == "hand":
        single.sync()
    single.simulator.forget_reboots()
    single.settle()
    assert any(count for nodes in single.simulator.reboots().values() for count in nodes.values())
    assert (single.sync(), surprises(single)) == (Result.WAITING, [])


def test_a_repair_that_the_operators_never_saw_does_not_time_out_beside_a_harmless_edit():
    single = started(hosted("a=1"), onFailure="revert")
    edit_by_hand(single, CARRIER)
    single.commit(library(ratio=20))
    single.finish()
    single.now += timedelta(hours=1)
    assert (single.finish(), set(single.phases.values()), ratio(single.site)) == (
        Result.SYNCED,
        {Phase.DONE},
        20,
    )


def test_a_commit_that_returns_to_what_a_soaking_pool_runs_does_not_time_out():
    single = started(delay=0, waves=[WAVES[0] | {"soak": "10m"}, WAVES[1]])
    single.commit(hosted("a=1"))
    single.sync()
    single.settle()
    for argument in ("a=2", "a=1"):
        single.commit(hosted(argument))
        single.sync()
    single.settle()
    single.now += timedelta(hours=1)
    assert single.finish() is Result.SYNCED, single.plan.message


def test_what_a_killed_pass_wrote_to_the_canary_holds_later_waves_until_it_has_rolled():
    single = started(waves=WAVES)
    single.commit(library("a=1") | hosted("b=1"))
    with pytest.raises(Killed):
        single.sync(writes=2)
    assert single.written == ["base-canary"]
    single.commit({"boot.yaml": None, "canary.yaml": m.pool("canary", ["base"])})
    single.now += timedelta(hours=1)
    assert (single.sync(), "base-web" in single.written) == (Result.HELD, False)


def test_with_waves_what_left_git_while_the_record_was_lost_is_pruned_once_approved():
    single = started(standalone("a=1"), waves=RT_FIRST)
    single.site.lose_record()
    single.commit(standalone(None))
    for _ in range(2):
        assert (single.finish(), CONFIG in single.store.objects) == (Result.HELD, True)
        assert "60-rt, which came from a record that was lost" in single.plan.message
        single.now += timedelta(hours=1)
    single.approve()
    assert (single.finish(), CONFIG in single.store.objects) == (Result.SYNCED, False)


def test_an_object_whose_edit_waited_when_the_record_was_lost_is_still_pruned_later():
    single = started(standalone("a=1"), windows=AT_NIGHT)
    single.commit(standalone("a=2"))
    single.site.lose_record()
    assert single.finish() is Result.WAITING
    single.commit(standalone(None))
    single.now += timedelta(hours=11)
    assert (single.finish(), CONFIG in single.store.objects) == (Result.SYNCED, False)


def test_a_pool_that_is_unpaused_after_a_lost_record_is_no_surprise():
    single = started(oneReboot=True, waves=WAVES)
    single.commit(library("a=1") | hosted("b=1"))
    single.sync()
    single.site.lose_record()
    single.settle()
    assert single.sync() is Result.HELD
    single.commit(library("a=1", 20))
    assert single.order(control.dismiss("canary"))
    for _ in range(3):
        single.sync()
        assert surprises(single) == []
        single.settle()


def test_a_repair_after_a_fix_that_rolled_unseen_does_not_time_out():
    single = started(delay=0)
    for argument in (f"{FAILURE}=1", "a=1"):
        single.commit(hosted(argument))
        single.sync()
        single.settle()
    edit_by_hand(single, CARRIER)
    single.sync()
    single.now += timedelta(hours=1)
    assert single.finish() is Result.SYNCED, single.plan.message


def test_a_pool_whose_fix_is_in_git_has_nothing_else_rolled_back():
    single = started(hosted("a=1"), waves=WAVES, onFailure="revert")
    for files in (hosted(f"{FAILURE}=1"), library(ratio=20)):
        single.commit(files)
        single.sync()
        single.settle()
    single.commit(hosted("a=2"))
    single.now += timedelta(hours=3)
    single.finish()
    assert (single.site.control.rollbacks, ratio(single.site)) == ((), 20)
    single.now += timedelta(hours=1)
    assert single.finish() is Result.SYNCED, single.plan.message


def test_a_paused_pool_does_not_wait_for_a_prune_that_waits_for_its_budget():
    single = started(waves=WAVES, oneReboot=True, maxDisruptedNodes=1)
    own = m.config_map("own", m.machine_config("60-own", kernelArguments=["b=1"]), key="config")
    tuning = m.tuned("more", m.profile({"vm.swappiness": 1}, "c=1"))
    single.commit(
        {"own.yaml": own, "tunings/more.yaml": tuning, "web.yaml": m.pool("web", ["more"], ["own"])}
    )
    single.sync()
    single.settle()
    assert single.store.get("NodePool", "clusters", "web")["spec"]["pausedUntil"]
    single.commit(hosted("a=1") | {"own.yaml": None, "web.yaml": m.pool("web", ["more"], [])})
    assert single.finish() is Result.SYNCED, single.plan.message


@pytest.mark.parametrize("reverted", [False, True])
def test_the_end_of_an_earlier_roll_is_not_taken_for_that_of_the_next(reverted):
    """HyperShift is a step late, so the pool is at rest for a moment, on the config that it had."""

    def pool():
        return single.store.get("NodePool", "clusters", "canary")

    for steps in range(1, 12):
        single = started(hosted("a=1"), waves=WAVES)
        for argument, wait in (("a=2", 3 if reverted else steps), *([("a=1", steps)] * reverted)):
            single.commit(hosted(argument))
            single.sync()
            for _ in range(wait):
                single.step()
        before = pool()["metadata"]["annotations"]
        single.commit(hosted("a=3") | library(ratio=20))
        for _ in range(4):
            single.sync()
            assert "base-web" not in single.written or pool()["metadata"]["annotations"] != before
            single.step()


def standalone_tuned(argument):
    return {"tuned.yaml": m.tuned("a", m.profile({"vm.dirty_ratio": 10}, argument), role="worker-rt")}


@pytest.mark.parametrize("one_reboot", [False, True])
@pytest.mark.parametrize(("tuned", "config"), [(library, hosted), (standalone_tuned, standalone)])
def test_first_kernel_arguments_that_are_taken_back_unseen_are_not_waited_for(tuned, config, one_reboot):
    single = started(tuned(None), oneReboot=one_reboot)
    single.commit(tuned("a=1") | config("b=1"))
    single.sync()
    single.commit(tuned(None))
    single.finish()
    single.now += timedelta(minutes=20)
    single.finish()
    single.now += timedelta(minutes=20)
    assert (single.finish(), set(single.phases.values())) == (Result.SYNCED, {Phase.DONE})


@pytest.mark.parametrize(("argument", "severity"), [("a=1", "warning"), ("a=2", "error")])
def test_an_object_that_only_a_finalizer_keeps_is_not_passed_over_in_silence(argument, severity):
    single = started(standalone("a=1"))
    kept = {"finalizers": ["example.com/slow"], "deletionTimestamp": "2030-01-07T12:00:00Z"}
    live = single.store.objects[CONFIG]
    single.store.objects[CONFIG] = live | {"metadata": live["metadata"] | kept}
    single.commit(standalone(argument))
    single.sync()
    assert [(each.rule, each.severity) for each in single.report.findings] == [("being-deleted", severity)]
    assert single.written == []
