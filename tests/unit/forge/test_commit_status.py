import pytest

from gitsync.forge.context import Context
from gitsync.model.objects import Ref
from gitsync.model.plan import Effect, Phase, Progress, Result
from gitsync.model.record import Pass
from gitsync.runtime.deadline import Deadline
from gitsync.sync.commit_status import poster_for
from tests.support.forges import TOKEN, GitHub, serving

A, B = "a" * 40, "b" * 40


@pytest.fixture
def forge():
    with serving(GitHub()) as running:
        yield running


def post(forge, posted, sha, result, *phases, reverted=False):
    pools = (Ref("NodePool", "clusters", f"web-{number}") for number in range(len(phases)))
    progress = [
        Progress(pool, "", Effect.REPLACE, phase, "", 3, None)
        for pool, phase in zip(pools, phases, strict=True)
    ]
    poster = poster_for(Context(forge.name, forge.url, forge.repo, TOKEN), "gitsync", Deadline())
    return poster("prod", Pass(None, result, sha, reverted=reverted), progress, posted)


def states(forge):
    return [(status["sha"], status["state"]) for status in forge.statuses]


def test_each_stage_of_a_rollout_is_posted_once(forge):
    posted = ""
    for result, phases, reverted, news in [
        (Result.WAITING, [Phase.PENDING], False, ["pending"]),
        (Result.WAITING, [Phase.ROLLING], False, []),
        (Result.SYNCED, [Phase.DONE, Phase.PENDING], False, ["pending"]),
        (Result.SYNCED, [Phase.DONE, Phase.ROLLING], False, []),
        (Result.SYNCED, [Phase.DONE, Phase.SOAKING], False, []),
        (Result.SYNCED, [Phase.DONE, Phase.TIMED_OUT], False, ["failure"]),
        (Result.HELD, [Phase.ROLLING, Phase.DEGRADED], False, []),
        (Result.HELD, [Phase.DONE], True, ["failure"]),
        (Result.SYNCED, [Phase.DONE], False, ["success"]),
        (Result.SYNCED, [], False, []),
        (Result.FAILED, [], False, ["failure"]),
    ]:
        forge.statuses.clear()
        posted = post(forge, posted, A, result, *phases, reverted=reverted)
        assert states(forge) == [(A, state) for state in news], (result, phases)


@pytest.mark.parametrize("result", [Result.SYNCED, Result.FAILED, Result.WAITING, Result.HELD])
def test_what_the_first_release_posted_is_understood(forge, result):
    post(forge, f"{A} {result}", A, result)
    assert states(forge) == []
    post(forge, f"{A} {result}", B, Result.SYNCED)
    settled = [] if result in (Result.SYNCED, Result.FAILED) else [(A, "error")]
    assert states(forge) == [(B, "success"), *settled]


@pytest.mark.parametrize(("refusal", "later"), [(403, [(A, "error")]), (422, [])])
def test_settling_is_tried_again_unless_the_commit_is_gone(forge, refusal, later):
    answer = forge.answer
    forge.answer = lambda method, path, *rest: (refusal, {}, {}) if A in path else answer(method, path, *rest)
    posted = post(forge, f"{A} rolling", B, Result.SYNCED)
    forge.answer = answer
    for _ in range(2):
        posted = post(forge, posted, B, Result.SYNCED)
    assert states(forge) == [(B, "success"), *later]
