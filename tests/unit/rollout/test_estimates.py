"""How long waves take, and whether they fit their windows. The operators are simulated."""

import json
from datetime import timedelta

import pytest

from gitsync.model.estimate import Estimate, across_clusters, elapsed
from gitsync.report import json_report, markdown, text
from gitsync.sync import control
from tests.unit.rollout.single import WAVES, library, started
from tests.unit.rollout.sites import Sites

MINUTE = timedelta(minutes=1)
# 12:00 UTC is 21:00 in Tokyo.
TOKYO = [{"from": "23:00", "to": "23:45", "timezone": "Asia/Tokyo"}]


def flat(report):
    return " ".join(text.render(report).split())


def planned(**rollout):
    single = started(**rollout)
    single.commit(library("a=1"))
    single.sync()
    return single


@pytest.mark.parametrize(("limit", "minutes"), [(None, 30), (6, 30), (4, 30), (3, 60), (1, 60)])
def test_jobs_take_turns_under_a_limit(limit, minutes):
    assert elapsed([(30 * MINUTE, 2), (20 * MINUTE, 2), (10 * MINUTE, 2)], limit) == minutes * MINUTE


def test_clusters_take_turns_under_max_clusters():
    site = Estimate("prod", 20 * MINUTE, 5 * MINUTE, window=50 * MINUTE, max_clusters=2)
    assert not across_clusters([site] * 4).outlasts_window
    five = across_clusters([site] * 5)
    assert (five.duration, five.outlasts_window) == (65 * MINUTE, True)


def test_without_receipts_it_rests_on_a_stated_default():
    single = planned(waves=[WAVES[0] | {"soak": "10m"}, WAVES[1]])
    nodes = {row.pool.name: row.count for row in single.plan.impact if row.effect.disruptive}
    minutes = {each.wave: each.duration / MINUTE for each in single.plan.estimates}
    assert minutes == {"canary": 15 * nodes["canary"] + 10, "rest": 15 * nodes["web"]}
    assert "Estimate for wave canary: about 40m (" in flat(single.report)
    assert "15m each time, a default" in flat(single.report)


def test_a_rollout_like_the_last_is_expected_to_take_as_long():
    single = planned(waves=WAVES)
    single.finish()
    receipts = single.site.record.receipts
    took = {r.wave: r.finished - r.started for r in receipts if r.promised.effect.disruptive}
    single.commit(library("a=2"))
    single.sync()
    assert {each.wave: each.duration for each in single.plan.estimates} == pytest.approx(
        took, abs=timedelta(seconds=1)
    )
    assert "from 1 earlier rollout of this pool" in flat(single.report)


def test_the_window_is_told_in_its_own_zone_with_a_warning_if_it_is_too_short():
    single = planned(waves=WAVES, windows=TOKYO)
    data = json.loads(json_report.render(single.report))
    [cluster] = data["clusters"]
    assert (cluster["nextWindow"], cluster["nextWindowLocal"], cluster["timezone"]) == (
        "2030-01-07T14:00:00Z", "2030-01-07T23:00:00+09:00", "Asia/Tokyo"
    )  # fmt: skip
    # The canary's two nodes take 30 of the 45 minutes.
    assert [(e["wave"], e["windowSeconds"], e["outlastsWindow"]) for e in data["estimates"]] == [
        ("canary", 45 * 60, False),
        ("rest", 15 * 60, True),
    ]
    for shown in (flat(single.report), markdown.render(single.report)):
        assert "Next window: Mon 2030-01-07 23:00 JST" in shown
        assert "Warning: wave rest will outlast its window" in shown
    stored = single.site.record
    single.step()
    single.sync()
    assert single.site.record == stored


def test_a_suspended_pool_reads_as_a_sentence():
    single = started(waves=WAVES)
    single.order(control.suspend("clusters/canary"))
    single.commit(library("a=1"))
    single.sync()
    assert "suspended 1 change, replaces 2 nodes" in flat(single.report)
    assert "is suspended by oncall; `gitsync resume --pool clusters/canary` ends that" in flat(single.report)


@pytest.mark.parametrize(
    ("minutes", "limit", "total", "terms"),
    [
        ((20, 20, 20), 1, 60, "3 clusters, 1 at a time, so 3 x 20m"),
        ((10, 30, 10), 1, 50, "3 clusters, 1 at a time, so 2 x 10m + 30m"),
        # The third begins when the first ends, and outlasts the second.
        ((10, 30, 25), 2, 35, "3 clusters, 2 at a time, so 10m + 25m"),
    ],
)
def test_the_terms_of_a_fleet_add_up_to_its_estimate(minutes, limit, total, terms):
    sites = [
        Estimate("prod", n * MINUTE, timedelta(0), basis=(f"pace {n}",), max_clusters=limit) for n in minutes
    ]
    found, slowest = across_clusters(sites), max(minutes)
    assert found.duration == total * MINUTE
    assert found.basis == (terms, f"the slowest takes {slowest}m", f"pace {slowest}")


def test_the_estimate_of_a_fleet_names_the_cluster_that_it_rests_on():
    fleet = Sites(["a", "b"], waves=[{"name": "prod", "maxClusters": 1}])
    fleet.git.commit(library("a=1"))
    fleet.sync()
    # Each has two nodes to replace, at the default of 15 minutes each.
    assert "about 1h (2 clusters, 1 at a time, so 2 x 30m;" in flat(fleet.report)
    assert "clusters/canary on a has 2 nodes to replace" in flat(fleet.report)
