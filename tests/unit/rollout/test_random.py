"""Random histories through the real pass, with an independent checker. GITSYNC_TEST_SEEDS=N runs N seeds."""

import os
from collections import Counter

import pytest

from tests.unit.rollout.wandering import Wandering

SEEDS, AT_A_TIME = int(os.environ.get("GITSYNC_TEST_SEEDS", 200)), 50
MUST_REACH = (
    *(
        "a disruption",
        "an approved disruption",
        "a fix",
        "a rollback",
        "an unpause",
        "a kill",
        "two pools at once",
    ),
    *(f"waiting for {code}" for code in ("wave", "window", "budget", "approval", "unknown", "suspended")),
    *(f"phase {phase}" for phase in ("pending", "rolling", "soaking", "done", "degraded", "timed-out")),
)


@pytest.mark.parametrize("first", range(0, SEEDS, AT_A_TIME))
def test_no_history_breaks_a_guard_and_each_converges(first):
    reached = Counter()
    for seed in range(first, first + AT_A_TIME):
        history = Wandering(seed)
        history.wander()
        history.converge()
        reached += history.checker.reached
    assert [state for state in MUST_REACH if not reached[state]] == []
