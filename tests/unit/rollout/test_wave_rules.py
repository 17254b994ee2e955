"""Waves with rules of their own, the labels that they select by, and sites that are down."""

from datetime import timedelta

import pytest

from gitsync.model.plan import Effect, Phase, Result
from gitsync.report.parts.progress import finished
from gitsync.sandbox.simulator.simulator import FAILURE
from gitsync.sync import control
from tests.support import manifests as m
from tests.unit.rollout.single import AT_NIGHT, WAVES, library, started
from tests.unit.rollout.sites import Sites, events, ratio, told, wave


def ratios(single):
    return ratio(single.site), ratio(single.site, "web")


def test_a_waves_approval_is_asked_for_once_its_turn_has_come():
    single = started(delay=0, waves=[WAVES[0], WAVES[1] | {"approval": True}])
    told(single.site)
    single.commit(library("a=1", 20))
    assert (single.sync(), ratios(single), events(single.site)) == (Result.WAITING, (20, 10), [])
    assert (single.finish(), ratios(single)) == (Result.HELD, (20, 10))
    [asking] = told(single.site)
    assert asking.commands == (f"gitsync approve {single.plan.digest}",)
    single.approve()
    assert (single.finish(), ratios(single)) == (Result.SYNCED, (20, 20))
    single.commit(library("a=1", 30))
    assert (single.finish(), ratios(single)) == (Result.SYNCED, (30, 30))


def test_an_approval_given_while_the_canary_rolls_still_holds_for_its_wave():
    single = started(delay=0, waves=[WAVES[0], WAVES[1] | {"approval": True}])
    single.commit(library("a=1", 20))
    single.sync()
    single.approve()
    assert (single.sync(), ratios(single)) == (Result.WAITING, (20, 10))
    assert (single.finish(), ratios(single)) == (Result.SYNCED, (20, 20))


@pytest.mark.parametrize("sharded", [False, True])
def test_a_waves_approval_across_clusters(sharded):
    fleet = Sites("abc", sharded, waves=[wave("canary", "a"), {"name": "prod", "approval": True}])
    fleet.git.commit(library("a=1", 20))
    fleet.run(3)
    assert fleet.ratios == [20, 10, 10]
    for digest in {fleet.plans[name].digest for name in "bc"} if sharded else [fleet.report.digest]:
        assert fleet.order(control.approve(digest))
    fleet.run(1)
    assert fleet.ratios == [20, 20, 20]


def test_a_waves_windows_take_the_place_of_the_rollouts():
    noon = [{"from": "11:00", "to": "15:00"}]
    single = started(delay=0, windows=AT_NIGHT, waves=[WAVES[0] | {"windows": noon}, WAVES[1]])
    single.commit(library("a=1", 20))
    assert (single.finish(), ratios(single), single.plan.next_window.hour) == (Result.WAITING, (20, 10), 22)
    single.now += timedelta(hours=10)
    assert (single.finish(), ratios(single)) == (Result.SYNCED, (20, 20))
    single.commit(library("a=2", 30))
    assert (single.finish(), ratios(single), single.plan.next_window.hour) == (Result.WAITING, (20, 20), 11)


@pytest.mark.parametrize("sharded", [False, True])
def test_max_clusters_roll_at_once(sharded):
    fleet = Sites("abcd", sharded, waves=[wave("canary", "d"), {"name": "prod", "maxClusters": 2}])
    fleet.git.commit(library("a=1", 20))
    at_once = []
    for _ in range(6):
        before = fleet.ratios
        fleet.sync()
        fleet.sync()
        at_once.append(fleet.ratios.count(20) - before.count(20))
        fleet.settle()
    assert list(filter(None, at_once)) == [1, 2, 1]


@pytest.mark.parametrize(
    ("labels", "first"),
    [
        ({"gitsync/pool": "worker-rt"}, ["60-rt"]),
        ({"pools.operator.machineconfiguration.openshift.io/worker-rt": ""}, ["60-rt"]),
        ({"gitsync/hosted-cluster": "hosted"}, ["base-canary", "base-web"]),
        ({"gitsync/cluster": "default", "gitsync/pool": "web"}, ["base-web"]),
    ],
)
def test_a_selector_sees_the_built_in_labels_and_a_pools_own(labels, first):
    single = started(waves=[{"name": "first", "selector": {"matchLabels": labels}}])
    single.commit(library("a=1") | {"rt.yaml": m.machine_config("60-rt", "worker-rt", kernelType="realtime")})
    single.sync()
    assert sorted(single.written) == first
    assert "empty-wave" not in {finding.rule for finding in single.report.findings}


def test_a_wave_that_selects_nothing_is_pointed_out():
    single = started(waves=[{"name": "canary", "selector": {"matchLabels": {"tier": "Canary"}}}])
    single.sync()
    [finding] = (each for each in single.report.findings if each.rule == "empty-wave")
    assert (finding.file, finding.fix) == ("gitsync.yaml", "did you mean 'tier: canary'?")


def skipping(sharded, **rollout):
    fleet = Sites("abc", sharded, waves=[wave("canary", "a", "b"), {"name": "rest"}], **rollout)
    fleet.sites["b"].down = True
    fleet.git.commit(library("a=1", 20))
    fleet.run(3)
    assert fleet.ratios == [20, 10, 10]
    assert "gitsync dismiss --skip-cluster b" in fleet.plans["c"].message
    assert fleet.order(control.skip_cluster("b"))
    fleet.run(2)
    assert fleet.ratios == [20, 10, 20]
    return fleet


@pytest.mark.parametrize("sharded", [False, True])
def test_a_skipped_site_catches_up_under_the_guards_and_then_counts_again(sharded):
    fleet = skipping(sharded)
    fleet.configure(waves=[wave("canary", "a", "b"), {"name": "rest"}], windows=AT_NIGHT)
    fleet.sites["b"].down = False
    fleet.run(2)
    assert (fleet.ratios, fleet.results["b"]) == ([20, 10, 20], Result.WAITING)
    fleet.now += timedelta(hours=10)
    fleet.run(2)
    assert fleet.ratios == [20, 20, 20]
    fleet.sites["b"].down = True
    fleet.git.commit(library("a=2", 30))
    fleet.run(3)
    assert fleet.ratios == [30, 20, 20]


def test_skipping_a_site_does_not_skip_the_failure_of_another():
    fleet = skipping(sharded=False)
    fleet.git.commit(library(FAILURE, 66))
    fleet.run(1)
    fleet.now += timedelta(hours=2)
    fleet.run(1)
    assert (fleet.ratios, fleet.results["c"]) == ([66, 10, 20], Result.HELD)


def test_a_site_that_is_down_is_named_as_such_where_it_takes_a_place_of_max_clusters():
    fleet = Sites("ab", waves=[{"name": "all", "maxClusters": 1}])
    fleet.sites["b"].down = True
    fleet.git.commit(library("a=1", 20))
    fleet.run(1)
    assert fleet.ratios == [10, 10]
    assert "it may be under way in b: cluster b " in fleet.plans["a"].message
    assert "gitsync dismiss --skip-cluster b" in fleet.plans["a"].message


def test_the_digest_of_the_whole_fleet_still_approves_after_the_canary_has_rolled():
    fleet = Sites("abc", waves=[wave("canary", "a"), {"name": "prod", "approval": True}])
    fleet.git.commit(library("a=1", 20))
    fleet.sync()
    reviewed = fleet.report.digest
    fleet.run(3)
    assert (fleet.ratios, fleet.report.digest != reviewed) == ([20, 10, 10], True)
    assert fleet.order(control.approve(reviewed))
    fleet.run(2)
    assert fleet.ratios == [20, 20, 20]


def test_a_pool_whose_change_waits_is_not_called_finished():
    single = started(waves=WAVES)
    single.commit(library("a=1"))
    single.sync()
    assert (single.phases["web", Effect.RETUNE], single.waits) == (Phase.DONE, {"base-web": "wave"})
    assert finished(single.report) == ""
