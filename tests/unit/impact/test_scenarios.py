"""Exact nodes, counts, effects and certainty for each scenario of the tables, live and from a snapshot.

The expected answers are model-labelled: worked out from the operators' rules and source, never seen on real
nodes. Where those only suggest an effect or leave its timing open, the tables follow gitsync in expecting it
as uncertain. Where a recorded answer says otherwise, they follow that.
A name that starts with "trap" is a mistake that the rules invite.
"""

import pytest

from gitsync.diff.base import as_if_synced, no_cluster
from gitsync.model.findings import errors
from tests.support.planning import NOW, after_sync, desired, draft, seeded, through_snapshot
from tests.unit.impact import hosted_table, machine_table, pool_table, tuned_table
from tests.unit.impact.scenario import Hit

SCENARIOS = {
    f"{topic}: {scenario.name}": scenario
    for module in (tuned_table, hosted_table, machine_table, pool_table)
    for topic, table in module.TABLES.items()
    for scenario in table
}


def cluster_of(scenario):
    if scenario.offline:
        return as_if_synced(no_cluster(NOW), desired(scenario.before))
    live = seeded(scenario.live, scenario.without, scenario.denied)
    return after_sync(live, scenario.before, scenario.drift)


@pytest.mark.parametrize("name", SCENARIOS)
def test_impact(name):
    scenario = SCENARIOS[name]
    live = cluster_of(scenario)
    plan = draft(live, scenario.after)
    impact = plan.assessment.impact
    hits = [Hit(each.effect.value, each.pool.short, each.count, each.nodes, each.certain) for each in impact]
    assert sorted(hits) == sorted(scenario.hits), impact
    assert all(each.reason for each in impact)
    said = " ".join(text for each in impact for text in (each.reason, each.rounds_reason, *each.notes))
    assert [words for words in scenario.says if words not in said] == [], said
    assert {finding.rule for finding in errors(plan.findings)} == set(scenario.errors)
    assert {finding.rule for finding in plan.findings} >= set(scenario.warns)

    if not scenario.offline:
        saved = draft(through_snapshot(live), scenario.after)
        # A snapshot has no Profiles, so it cannot rule out that a node has an edit to catch up with.
        rows = tuple(row for row in saved.assessment.impact if row in impact or "held back" not in row.reason)
        assert (rows, saved.edits.keys()) == (impact, plan.edits.keys())
