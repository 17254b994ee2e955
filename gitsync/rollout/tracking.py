"""Starts to track the rollouts that some writes are going to cause."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from gitsync.model.control import ControlCommand
from gitsync.model.objects import Ref
from gitsync.model.plan import Impact
from gitsync.model.tracking import Awaited, Baseline, TrackedRollout
from gitsync.nodes import evidence, health
from gitsync.nodes.awaited import outstanding
from gitsync.nodes.forecast import Forecast
from gitsync.nodes.impact import disrupted
from gitsync.nodes.state import ClusterState
from gitsync.rollout.progress import wave_of, with_limits
from gitsync.rollout.waves import Waves


@dataclass(frozen=True)
class PoolWrite:
    """All that one round of writes means for one pool."""

    pool: Ref
    rows: Sequence[Impact]
    forecast: Forecast
    objects: frozenset[Ref]
    wave: int
    revision: str
    previous: str  # the last commit that finished there
    whole: bool = True
    partial: bool = False
    # Has True if its roll only undoes drift, which operators may never have seen; False for its re-tune.
    repairs: Collection[bool] = ()
    paused: bool = False
    rollback: bool = False
    approval: ControlCommand | None = None


def _reverts(write: PoolWrite, earlier: TrackedRollout | None) -> bool:
    return earlier is not None and write.forecast.target == earlier.baseline.origin != ""


def _awaited(write: PoolWrite, earlier: TrackedRollout | None, state: ClusterState) -> tuple[Awaited, ...]:
    """What an earlier write still awaits is awaited with this one's, unless this one takes it back."""
    left = {each.ref: each for each in outstanding(earlier.awaited, state)} if earlier else {}
    if _reverts(write, earlier):
        return tuple(each for each in write.forecast.awaited if each.ref not in left)
    kept = {ref: each for ref, each in left.items() if write.forecast.wanted.issuperset(each.gains)}
    return tuple((kept | {each.ref: each for each in write.forecast.awaited}).values())


def _unsettled(write: PoolWrite, earlier: TrackedRollout | None, state: ClusterState) -> datetime | None:
    """The time of an earlier write whose results may yet come, and could be taken for this one's."""
    if earlier is None or earlier.partial:
        return None
    left = {each.ref for each in outstanding(earlier.awaited, state) if each.sure}
    if _reverts(write, earlier):
        overtakes = bool(left) or not earlier.begun
    else:
        overtakes = any(each.ref in left and not each.gains for each in write.forecast.awaited)
    return earlier.written if overtakes else earlier.unsettled


def _tracked(
    write: PoolWrite,
    rows: Sequence[Impact],
    earlier: TrackedRollout | None,
    waves: Waves,
    state: ClusterState,
) -> TrackedRollout:
    pool, rolls, forecast = write.pool, rows[0].effect.disruptive, write.forecast
    named = {node for row in rows for node in row.nodes} or health.POOLS[pool.kind].nodes(pool, state).keys()
    nodes = tuple(sorted({*(earlier.nodes if earlier else ()), *named}))
    count = disrupted(rows).get(pool, rows[0].count)
    # A fix that comes with a later wave must not open that wave before the pool has recovered.
    wave = min(write.wave, wave_of(earlier, waves, state)) if earlier else write.wave
    # What a killed pass has written to a paused pool may have led to the whole of its new config already.
    cut_short = write.paused and earlier is not None and not (earlier.whole or earlier.partial)
    rollout = TrackedRollout(
        pool=pool,
        wave=waves[wave].name,
        effect=rows[0].effect,
        certain=any(row.certain for row in rows) and not (rolls in write.repairs or cut_short),
        count=len(nodes) if nodes and pool.kind != "NodePool" else count,
        nodes=nodes if rolls or pool.kind != "NodePool" else (),
        causes=tuple(
            sorted({*(r.kind for row in rows for r in row.causes), *(earlier.causes if earlier else ())})
        ),
        baseline=Baseline(),
        written=state.time,
        objects=tuple(sorted({*write.objects, *(earlier.objects if earlier else ())})),
        revision=write.revision,
        rollback=write.rollback,
        previous=earlier.previous if earlier else write.previous,
        whole=write.whole,
        partial=write.partial and rolls,
        rounds=max(row.rounds for row in rows),
        awaited=_awaited(write, earlier, state) if rolls else forecast.retuned,
        paused=write.paused and rolls,
        unsettled=_unsettled(write, earlier, state) if write.paused and rolls else None,
        boots=evidence.boots(pool, nodes, state) if rolls else "",
        approval=write.approval,
    )
    baseline = health.POOLS[pool.kind].baseline(rollout, state)
    origin = forecast.origin if forecast.origin != forecast.target else ""
    origin = earlier.baseline.origin if earlier and not earlier.finished else origin
    rollout = replace(rollout, baseline=replace(baseline, origin=origin if rolls else ""))
    if earlier and rolls and not (earlier.begun or earlier.finished):
        rollout = _overtaking(rollout, earlier, reverts=_reverts(write, earlier))
    return with_limits(rollout, waves, state)


def _overtaking(rollout: TrackedRollout, earlier: TrackedRollout, *, reverts: bool) -> TrackedRollout:
    """The earlier rollout has not begun. If this write takes it back, there may never be anything to see."""
    rollout = replace(rollout, baseline=replace(rollout.baseline, due=True))
    if reverts:
        return replace(rollout, certain=False, started=earlier.started or earlier.written)
    # Once the pool has another config, that may be the earlier rollout's, which then is owed no more.
    owed = earlier.certain and rollout.baseline.marker == earlier.baseline.marker
    return replace(rollout, certain=rollout.certain or owed)


def tracked(
    write: PoolWrite, current: Mapping[tuple[Ref, bool], TrackedRollout], waves: Waves, state: ClusterState
) -> Iterator[TrackedRollout]:
    """The pool's rollouts that the write starts or changes."""
    for rolls in (True, False):
        rows = [row for row in write.rows if row.effect.disruptive == rolls]
        earlier = current.get((write.pool, rolls))
        earlier = earlier if earlier and not earlier.verdict and not (earlier.surprise and rows) else None
        if rows:
            yield _tracked(write, rows, earlier, waves, state)
        elif earlier and rolls and not write.objects.isdisjoint(earlier.objects):
            # The nodes stay as they are, and so may no longer be going to get what was promised.
            never = _reverts(write, earlier) and not earlier.begun
            awaited = _awaited(write, earlier, state)
            yield replace(
                earlier, awaited=awaited, certain=earlier.certain and not never, partial=write.partial
            )
