"""Random histories through the real pass, with an independent checker. GITSYNC_TEST_SEEDS=N runs N seeds."""

import os
from collections import Counter

import pytest

from gitsync.rollout import guards
from tests.unit.rollout.wandering import Wandering

IN_CI, AT_A_TIME = 200, 50
SEEDS = int(os.environ.get("GITSYNC_TEST_SEEDS", IN_CI))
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
    # This is about the generator. By chance, about one batch in eight lacks one of the rarest states.
    wanted = MUST_REACH if first < IN_CI else ("a disruption", "a kill", "waiting for wave")
    assert [state for state in wanted if not reached[state]] == []


@pytest.mark.parametrize(
    ("guard", "complaint"),
    [
        (guards.window, "outside the window"),
        (guards.waves, "passes|goes before"),
        (guards.budget, "over the budget"),
        (guards.approval, "without an approval"),
    ],
)
def test_the_checker_notices_a_missing_guard(monkeypatch, guard, complaint):
    monkeypatch.setattr(guards, "GUARDS", tuple(each for each in guards.GUARDS if each is not guard))
    with pytest.raises(AssertionError, match=complaint):
        for seed in range(AT_A_TIME):
            Wandering(seed).wander()


def test_an_old_retune_does_not_have_the_fix_of_its_pool_rolled_back():
    history = Wandering(1135)
    history.wander()
    history.converge()
    assert history.checker.reached["a fix"]
