"""Rollbacks, and the orders that let a fix past the queue or keep gitsync off a pool."""

from contextlib import suppress
from datetime import timedelta
from itertools import count

import pytest

from gitsync.model.plan import Result
from gitsync.report.status import status_text
from gitsync.sandbox.simulator.simulator import FAILURE
from gitsync.sandbox.simulator.statuses import ROLE
from gitsync.sync import control
from tests.support import manifests as m
from tests.support.memory_fleet import Killed
from tests.unit.rollout.single import AT_NIGHT, WAVES, library, started
from tests.unit.rollout.sites import RT_FIRST, Sites, events, ratio, run_into_timeout, told, wave

BAD = library(FAILURE, 66)


def ratios(single):
    return ratio(single.site), ratio(single.site, "web")


def failing(**rollout):
    """The canary has failed, and no pass has seen that yet."""
    single = started(delay=0, waves=WAVES, onFailure="revert", **rollout)
    single.good = single.site.record.finished
    told(single.site)
    single.commit(BAD)
    run_into_timeout(single)
    return single


def reverted():
    single = failing()
    assert (single.finish(), ratios(single), single.simulator.degraded) == (Result.HELD, (10, 10), set())
    return single


def test_a_revert_tells_once_what_failed_and_once_that_it_was_undone():
    single = reverted()
    degraded, undone = told(single.site)
    assert (degraded.event, undone.event) == ("degraded", "reverted")
    assert "clusters/canary in wave canary is timed-out" in degraded.lines[0]
    assert single.good[:12] in undone.lines[0]
    assert "clusters/canary was timed-out" in single.plan.message


def test_the_hold_outlasts_other_commits_and_the_fix_starts_at_the_canary():
    single = reverted()
    single.commit({"README.md": {}})
    single.now += timedelta(days=2)
    assert (single.finish(), ratios(single)) == (Result.HELD, (10, 10))
    single.commit(library("a=1", 20))
    assert (single.sync(), ratios(single)) == (Result.WAITING, (20, 10))
    assert (single.finish(), ratios(single), single.site.control.rollbacks) == (Result.SYNCED, (20, 20), ())


def test_a_revert_in_git_ends_the_hold_and_disrupts_nothing():
    single = reverted()
    single.commit(library())
    assert (single.sync(), single.written, single.site.control.rollbacks) == (Result.SYNCED, [], ())


def test_a_fix_that_fails_too_goes_back_to_the_same_commit():
    single = reverted()
    single.commit(library(FAILURE, 67))
    run_into_timeout(single)
    assert (single.finish(), ratios(single)) == (Result.HELD, (10, 10))
    assert [each.to for each in single.site.control.rollbacks] == [single.good]


def test_an_automatic_rollback_that_reboots_waits_for_the_window():
    single = failing()
    single.configure(waves=WAVES, onFailure="revert", windows=AT_NIGHT)
    assert (single.finish(), ratios(single)) == (Result.HELD, (66, 10))
    assert "no maintenance window is open" in single.plan.message
    assert events(single.site) == ["degraded"]
    single.now += timedelta(hours=10)
    assert (single.finish(), ratios(single), events(single.site)) == (Result.HELD, (10, 10), ["reverted"])


def test_the_command_that_it_shows_opens_the_window_for_a_rollback():
    single = failing()
    single.configure(waves=WAVES, onFailure="revert", windows=AT_NIGHT)
    single.finish()
    assert f"gitsync approve {single.plan.digest} --open-window" in single.plan.message
    single.approve(open_window=True)
    assert (single.finish(), ratios(single)) == (Result.HELD, (10, 10))


def test_an_approval_that_hurries_a_rollback_does_not_send_the_bad_change_on():
    single = failing()
    single.configure(waves=WAVES, onFailure="revert", windows=AT_NIGHT)
    single.finish()
    single.approve(now=True)
    assert (single.finish(), ratios(single)) == (Result.HELD, (10, 10))


def test_no_approval_sends_on_the_other_files_of_a_commit_that_was_rolled_back():
    def files(argument):
        config = m.machine_config("60-boot", kernelArguments=[argument])
        return {f"boot-{p}.yaml": m.config_map(f"boot-{p}", config, key="config") for p in ("canary", "web")}

    pools = {f"{p}.yaml": m.pool(p, ["base"], [f"boot-{p}"]) for p in ("canary", "web")}
    single = started(files("a=1") | pools, delay=0, waves=WAVES, onFailure="revert")
    single.commit(files(FAILURE))
    run_into_timeout(single)
    single.finish()
    single.approve(now=True)
    assert single.finish() is Result.HELD
    assert FAILURE not in str(single.store.get("ConfigMap", "clusters", "boot-web"))
    single.commit({"boot-web.yaml": files("urgent=1")["boot-web.yaml"]})
    single.finish()
    single.approve(now=True)
    single.finish()
    assert "urgent=1" in str(single.store.get("ConfigMap", "clusters", "boot-web"))


@pytest.mark.parametrize("on_failure", ["hold", "revert"])
def test_status_does_not_offer_to_hurry_a_change_that_has_failed(on_failure):
    single = failing()
    single.configure(waves=WAVES, onFailure=on_failure)
    single.finish()
    assert single.status().digest
    assert "--now" not in status_text([single.status()])


def test_only_the_failed_wave_goes_back():
    single = started(delay=0, waves=WAVES, onFailure="revert")
    single.commit(library("a=1", 20))
    for _ in range(2):
        single.simulator.outages = {"clusters/web"}
        single.sync()
        single.settle()
    single.now += timedelta(hours=5)
    assert (single.sync(), ratios(single)) == (Result.HELD, (20, 10))


def test_a_commit_that_is_gone_holds_and_says_so():
    single = failing()
    del single.git.loaded[single.good]
    assert (single.finish(), ratios(single)) == (Result.HELD, (66, 10))
    assert f"cannot be rolled back to commit {single.good[:12]}" in single.plan.message
    assert sorted(events(single.site)) == ["degraded", "failed"]
    single.commit(library("a=1", 20))
    assert (single.finish(), ratios(single)) == (Result.SYNCED, (20, 20))


def test_an_object_that_the_bad_commit_added_is_taken_out_again():
    single = started(delay=0, waves=WAVES, onFailure="revert")
    extra = m.tuned("extra", m.profile(cmdline=FAILURE), priority=10)
    single.commit({"tunings/extra.yaml": extra, "canary.yaml": m.pool("canary", ["base", "extra"])})
    run_into_timeout(single)
    assert (single.finish(), single.simulator.degraded) == (Result.HELD, set())
    assert single.store.get("NodePool", "clusters", "canary")["spec"]["tuningConfig"] == [
        {"name": "base-canary"}
    ]
    assert (single.sync(), single.plan.changes) == (Result.HELD, ())


@pytest.mark.parametrize("one_reboot", [False, True])
def test_a_standalone_pool_goes_back(one_reboot):
    single = started(delay=0, waves=RT_FIRST, onFailure="revert", oneReboot=one_reboot)
    pools = ("worker-rt", "master")
    single.commit({"mc.yaml": [m.machine_config(f"60-{p}", p, kernelArguments=[FAILURE]) for p in pools]})
    assert (single.finish(), single.simulator.degraded) == (Result.HELD, set())
    assert not [ref for ref in single.store.objects if ref[2].startswith("60-")]
    assert not any(single.simulator.reboots()["master"].values())


def test_a_kill_after_any_write_loses_no_hold_and_no_news():
    for writes in count():
        single, killed = failing(), True
        with suppress(Killed):
            single.sync(writes)
            killed = False
        single.settle()
        assert (single.finish(), ratios(single)) == (Result.HELD, (10, 10)), writes
        assert events(single.site) == ["degraded", "reverted"], writes
        if not killed:
            break
    assert writes > 3


def test_a_lost_record_lifts_no_rollback():
    single = reverted()
    single.site.lose_record()
    assert (single.finish(), ratios(single)) == (Result.HELD, (10, 10))


def test_a_lost_record_does_not_let_a_change_past_a_stuck_canary():
    single = started(delay=0, waves=WAVES)
    single.commit(BAD)
    run_into_timeout(single)
    assert single.finish() is Result.HELD
    single.site.lose_record()
    assert (single.finish(), ratios(single)) == (Result.WAITING, (66, 10))
    single.now += timedelta(hours=2)
    assert (single.finish(), ratios(single)) == (Result.HELD, (66, 10))
    single.commit(library("a=1", 20))
    assert (single.finish(), ratios(single)) == (Result.SYNCED, (20, 20))


def boots(argument):
    text = m.profile({}, argument)
    return {"t.yaml": [m.tuned(role, text, role=role) for role in ("worker-rt", "master")]}


def configs(argument):
    roles = ("worker-rt", "master")
    return {"mc.yaml": [m.machine_config(f"60-{role}", role, kernelArguments=[argument]) for role in roles]}


@pytest.mark.parametrize("first", [False, True], ids=["edited", "first"])
@pytest.mark.parametrize(("files", "waves"), [(library, WAVES), (boots, RT_FIRST), (configs, RT_FIRST)])
def test_a_lost_record_does_not_let_a_change_past_a_canary_that_never_began(files, waves, first):
    single = started(None if first else files("a=1"), waves=waves)
    single.settle()
    single.commit(files("a=2"))
    single.sync()
    [later] = single.waits
    single.site.lose_record()
    # The operators are down.
    for result in (Result.WAITING, Result.HELD, Result.HELD):
        assert (single.sync(), single.waits.get(later)) == (result, "wave")
        single.now += timedelta(minutes=20)
    single.now -= timedelta(minutes=19)
    while single.step() and not single.simulator.disrupted:
        single.sync()
        assert single.waits.get(later) == "wave"
    assert single.finish() is Result.SYNCED


@pytest.mark.parametrize("answer", [403, 404])
def test_a_record_that_is_lost_while_no_pool_can_be_read_lets_nothing_past_a_failed_canary(answer):
    single = started(configs("a=1"), delay=0, waves=RT_FIRST)
    single.commit(configs(FAILURE))
    assert single.finish() is Result.HELD
    single.site.lose_record()
    single.site.answers["MachineConfigPool"] = answer
    single.finish()
    single.site.answers.clear()
    for _ in range(2):
        assert (single.finish(), single.waits.get("60-master")) == (Result.HELD, "wave")
        single.now += timedelta(hours=2)


def test_a_lost_record_does_not_let_a_sysctl_past_nodes_that_could_not_load_it():
    single = started(delay=0, waves=RT_FIRST)
    text, roles = m.profile({FAILURE: 1}), ("worker-rt", "master")
    single.commit({"t.yaml": [m.tuned(r, text, match=[{"label": ROLE + r}]) for r in roles]})
    assert single.finish() is Result.HELD
    single.site.lose_record()
    assert (single.finish(), single.waits["master"]) == (Result.HELD, "wave")


@pytest.mark.parametrize("sharded", [False, True])
def test_the_failed_wave_goes_back_in_every_cluster(sharded):
    waves = [wave("first", "a"), wave("second", "b", "c"), {"name": "rest"}]
    fleet = Sites("abcd", sharded, waves=waves, onFailure="revert")
    fleet.sites["b"].simulator._view.fails = lambda text: "a=1" in text
    fleet.git.commit(library("a=1", 20))
    fleet.run(3)
    fleet.now += timedelta(hours=2)
    fleet.run(3)
    assert fleet.ratios == [20, 10, 10, 10]
    assert {fleet.results[name] for name in "bcd"} == {Result.HELD}
    fleet.git.commit(library("a=2", 30))
    fleet.run(1)
    assert fleet.ratios == [30, 10, 10, 10]
    fleet.run(5)
    assert fleet.ratios == [30] * 4


@pytest.mark.parametrize("sharded", [False, True])
def test_a_cluster_whose_turn_had_not_come_never_gets_the_reverted_commit(sharded):
    fleet = Sites("ab", sharded, waves=[{"name": "all", "maxClusters": 1}], onFailure="revert")
    fleet.git.commit(BAD)
    for _ in range(4):
        fleet.run(1)
        fleet.now += timedelta(hours=2)
        assert fleet.ratios[1] == 10
    assert (fleet.ratios, fleet.results["b"]) == ([10, 10], Result.HELD)


@pytest.mark.parametrize(("pool", "expected"), [("", (20, 20)), ("clusters/web", (10, 20))])
def test_approve_now_skips_waves_soaks_and_windows_once(pool, expected):
    single = started(delay=0, waves=[WAVES[0] | {"soak": "1h"}, WAVES[1]], windows=AT_NIGHT)
    single.commit(library("a=1", 20))
    assert single.sync() is Result.WAITING
    single.approve(now=True, pool=pool)
    single.finish()
    assert ratios(single) == expected
    single.commit(library("a=2", 30))
    assert (single.finish(), ratios(single)) == (Result.WAITING, expected)


def test_a_suspended_pool_keeps_a_repair_by_hand_even_from_an_automatic_rollback():
    single = failing()
    single.order(control.suspend("clusters/canary"))
    by_hand = m.config_map("base-canary", m.tuned("base", m.profile({"vm.dirty_ratio": 11})))
    single.store.patch("ConfigMap", "clusters", "base-canary", {"data": by_hand["data"]})
    single.settle()
    single.finish()
    assert ratios(single) == (11, 10)
    assert "gitsync resume --pool clusters/canary" in single.plan.message
