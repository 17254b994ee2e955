"""Judges the rollouts that the record lists, by the cluster's status and the clock."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from gitsync.model.control import Control, ControlCommand
from gitsync.model.durations import format_duration
from gitsync.model.plan import Effect, Phase, Progress
from gitsync.model.tracking import TrackedRollout
from gitsync.nodes import health
from gitsync.nodes.awaited import missing
from gitsync.nodes.observation import Health, Observation
from gitsync.nodes.pause import paused_by
from gitsync.nodes.state import ClusterState
from gitsync.rollout.waves import Waves
from gitsync.tuned.stock import PERFORMANCE_PREFIX

_TIMEOUT, _TIMEOUT_PER_NODE = timedelta(hours=1), timedelta(minutes=15)
# A finished rollout stays in view this long, and holds later waves again if its pool degrades.
_KEPT, _KEPT_IN_A_FLEET = timedelta(hours=24), timedelta(days=8)
_NEVER = datetime.min.replace(tzinfo=UTC)
_SOAKING_UNTIL = "; soaking until"
# What TuneD says of a patch that reaches a node before the profile that it includes.
_NOT_GENERATED = f"Cannot find profile '{PERFORMANCE_PREFIX}"


@dataclass(frozen=True)
class Judged:
    """A rollout, brought up to date, and what it comes to."""

    rollout: TrackedRollout
    phase: Phase
    detail: str
    times_out: datetime | None = None
    may_unpause: bool = False
    to_blame: bool = False  # it has failed in a way that points at the change
    dismissed: bool = False
    updated: int | None = None

    @property
    def progress(self) -> Progress:
        rollout = self.rollout
        return Progress(
            pool=rollout.pool,
            wave=rollout.wave,
            effect=rollout.effect,
            phase=self.phase,
            detail=self.detail,
            count=rollout.count,
            since=rollout.written,
            verified=rollout.verified and self.phase in (Phase.SOAKING, Phase.DONE),
            times_out=self.times_out,
            paused=rollout.paused,
            surprise=bool(rollout.surprise) and not self.dismissed,
            updated=self.updated,
        )

    @property
    def needs_person(self) -> bool:
        return self.phase.failed or (bool(self.rollout.surprise) and not self.dismissed)

    @property
    def is_over(self) -> bool:
        """Whether later waves need not wait for it."""
        return self.phase is Phase.DONE and not self.needs_person


def default_timeout(count: int | None) -> timedelta:
    return _TIMEOUT + _TIMEOUT_PER_NODE * (count or 0)


def wave_of(rollout: TrackedRollout, waves: Waves, state: ClusterState) -> int:
    return waves.named(rollout.wave, rollout.pool, state.get(rollout.pool))


def with_limits(rollout: TrackedRollout, waves: Waves, state: ClusterState) -> TrackedRollout:
    """The rollout under today's gitsync.yaml."""
    wave = waves[wave_of(rollout, waves, state)]
    return _with(
        rollout,
        wave=wave.name,
        start_timeout=waves.rollout.start_timeout.total_seconds(),
        timeout=(wave.timeout or default_timeout(rollout.count)).total_seconds(),
        soak=wave.soak.total_seconds(),
    )


def _with(rollout: TrackedRollout, **values: Any) -> TrackedRollout:
    """Like `replace`, without the copy where nothing changes, which is so for most pools in most passes."""
    unchanged = all(getattr(rollout, name) == value for name, value in values.items())
    return rollout if unchanged else replace(rollout, **values)


def dismissal(rollout: TrackedRollout, control: Control) -> ControlCommand | None:
    """An order is for one rollout, and says nothing of the pool's next."""
    order = control.dismissed.get(rollout.pool.short)
    return order if order and order.time >= rollout.written else None


def kept_for(waves: Waves, *, has_changes: bool) -> timedelta:
    """A later wave may wait days for its window or its approval, and the earlier ones still count then."""
    if not waves.rollout.waves:
        return _KEPT
    return timedelta.max if has_changes else _KEPT_IN_A_FLEET if waves.config.clusters[1:] else _KEPT


def judge(
    rollouts: Iterable[TrackedRollout], state: ClusterState, control: Control, kept: timedelta = _KEPT
) -> list[Judged]:
    """Each rollout that is still of interest."""
    judged = (_judge(_refreshed(rollout, state), state, control) for rollout in rollouts)
    found = [
        each
        for each in judged
        if not each.is_over
        or each.rollout.paused
        or state.time - (each.rollout.finished or state.time) < kept
    ]
    # Only the last write to a pool answers for it: the roll after a failed re-tune may be its fix.
    rolls = {each.rollout.pool: each.rollout.written for each in found if each.rollout.effect.disruptive}
    return [
        replace(each, to_blame=False) if each.rollout.written < rolls.get(each.rollout.pool, _NEVER) else each
        for each in found
    ]


def unpaused(rollout: TrackedRollout, now: datetime) -> TrackedRollout:
    """The nodes begin only now, and so do the timeouts."""
    sure = tuple(each for each in rollout.awaited if each.sure)
    return replace(rollout, paused=False, partial=False, started=now, awaited=sure)


def _refreshed(rollout: TrackedRollout, state: ClusterState) -> TrackedRollout:
    pool = rollout.pool
    if rollout.paused and pool.kind not in state.unknown and not paused_by(pool, state.get(pool), state.time):
        rollout = unpaused(rollout, state.time)
    if rollout.verdict:
        return rollout
    if not rollout.begun and health.POOLS[pool.kind].has_begun(rollout, state):
        rollout = replace(rollout, begun=True)
    lack = missing(rollout, state)
    return (
        replace(rollout, stale=health.marker(pool, state))
        if lack and lack.health is Health.NOT_BEGUN
        else rollout
    )


def _span(seconds: float) -> str:
    return format_duration(timedelta(seconds=seconds))


def _after(rollout: TrackedRollout, seconds: float) -> datetime:
    return (rollout.started or rollout.written) + timedelta(seconds=seconds)


def _pending(rollout: TrackedRollout, detail: str) -> Judged:
    detail = f"the record was lost, so a rollout may yet begin; {detail}" if rollout.assumed else detail
    return Judged(rollout, Phase.PENDING, detail, _after(rollout, rollout.start_timeout))


def _judge(rollout: TrackedRollout, state: ClusterState, control: Control) -> Judged:
    if order := dismissal(rollout, control):
        verdict = f"dismissed by {order.by}"
        rollout = replace(rollout, finished=rollout.finished or order.time, verdict=verdict)
        return Judged(rollout, Phase.DONE, verdict, may_unpause=True, dismissed=True)
    early = state.time < _after(rollout, rollout.start_timeout)
    if rollout.paused:
        return _while_paused(rollout, state, early=early)
    seen = health.trouble(rollout, state) if rollout.verdict else health.observe(rollout, state)
    if seen and seen.health is Health.DEGRADED:
        return _degraded(rollout, seen.detail, early=early)
    if rollout.verdict or seen is None:
        return _after_the_end(rollout, seen, state)
    at_rest = rollout.assumed and seen.health in (Health.NOT_BEGUN, Health.DOUBTFUL, Health.DONE)
    if at_rest and (owed := health.POOLS[rollout.pool.kind].owed(rollout.pool, state)):
        return _owed(rollout, owed, state.time)
    if seen.health in (Health.NOT_BEGUN, Health.DOUBTFUL) and early:
        return _pending(replace(rollout, finished=None), seen.detail)
    if seen.health is Health.NOT_BEGUN:
        limit = f"within the start timeout of {_span(rollout.start_timeout)}"
        lack = missing(rollout, state)
        sure = lack is not None and lack.health is Health.NOT_BEGUN
        if rollout.certain or rollout.begun:
            what = "not all was rendered" if rollout.begun else "no rollout began"
            detail = f"{what} {limit}: {(lack or seen).detail}"
            return Judged(rollout, Phase.TIMED_OUT, detail, to_blame=sure or not rollout.begun)
        seen = seen._replace(detail=f"no rollout began {limit}")
    if seen.health in (Health.ROLLING, Health.UNKNOWN):
        return _under_way(replace(rollout, finished=None), seen, state.time)
    return _soak(rollout, seen, state.time)


def _owed(rollout: TrackedRollout, detail: str, now: datetime) -> Judged:
    """The record was lost before the operators acted. Once they do, the pool has the start timeout anew."""
    limit = rollout.written + timedelta(seconds=rollout.start_timeout)
    rollout = replace(rollout, started=now, finished=None)
    if now < limit:
        return replace(_pending(rollout, detail), times_out=limit)
    return Judged(rollout, Phase.TIMED_OUT, f"no rollout began since the record was lost: {detail}")


def _degraded(rollout: TrackedRollout, detail: str, *, early: bool) -> Judged:
    as_before = detail == rollout.baseline.failure
    if as_before and early and not rollout.verdict:
        return _pending(rollout, f"still as before the write: {detail}")
    if _NOT_GENERATED in detail and "PerformanceProfile" in rollout.causes and early and not rollout.verdict:
        return _pending(rollout, f"the Tuned of the PerformanceProfile may be yet to come: {detail}")
    return Judged(replace(rollout, finished=None, verdict=""), Phase.DEGRADED, detail, to_blame=not as_before)


def _while_paused(rollout: TrackedRollout, state: ClusterState, *, early: bool) -> Judged:
    """A pool that gitsync has paused stays so until all is rendered, and a fix then costs no reboot."""
    if not rollout.causes:
        return Judged(
            rollout, Phase.TIMED_OUT, "gitsync paused it, and has lost the record of what it waits for"
        )
    if rollout.partial:
        seen: Observation | None = Observation(
            Health.NOT_BEGUN, "the rest of the change has yet to be written"
        )
    else:
        seen = health.trouble(rollout, state)
    if seen and seen.health is Health.DEGRADED:
        if seen.detail != rollout.baseline.failure or not health.ends_only_by_rolling(seen.detail):
            return _degraded(rollout, seen.detail, early=early)
        seen = None
    seen = seen or health.unrendered(rollout, state)
    if seen and early:
        return _pending(rollout, f"paused: {seen.detail}")
    needed = seen and (rollout.certain or rollout.begun or rollout.partial or seen.health is Health.UNKNOWN)
    if seen and needed and seen.health is not Health.DOUBTFUL:
        detail = f"paused, and not rendered within {_span(rollout.start_timeout)}: {seen.detail}"
        return Judged(rollout, Phase.TIMED_OUT, detail, to_blame=seen.health is not Health.UNKNOWN)
    settled = rollout.unsettled and rollout.unsettled + timedelta(seconds=rollout.start_timeout)
    if settled and state.time < settled:
        detail = (
            f"paused until {settled:%H:%M} UTC, as the operators may still be at work on the commit before"
        )
        return Judged(rollout, Phase.PENDING, detail)
    return Judged(rollout, Phase.PENDING, "paused: all is rendered", may_unpause=True)


def _under_way(rollout: TrackedRollout, seen: Observation, now: datetime) -> Judged:
    if now < (limit := _after(rollout, rollout.timeout + rollout.soak)):
        return Judged(rollout, Phase.ROLLING, seen.detail, limit, updated=seen.updated)
    detail = f"not finished within the timeout of {_span(rollout.timeout)}: {seen.detail}"
    return Judged(rollout, Phase.TIMED_OUT, detail, to_blame=seen.health is Health.ROLLING)


def _after_the_end(rollout: TrackedRollout, unknown: Observation | None, state: ClusterState) -> Judged:
    """Nodes come and go, so a finished pool that is not well has the start timeout to recover."""
    why = unknown.detail if unknown else health.POOLS[rollout.pool.kind].unwell(rollout, state)
    if not why or rollout.effect is Effect.DEFERRED:
        return Judged(_with(rollout, unwell=None), Phase.DONE, rollout.verdict)
    since = rollout.unwell or state.time
    limit, rollout = since + timedelta(seconds=rollout.start_timeout), replace(rollout, unwell=since)
    detail = f"it had finished, but now: {why}"
    return (
        Judged(rollout, Phase.ROLLING, detail, limit)
        if state.time < limit
        else Judged(rollout, Phase.DEGRADED, detail)
    )


def _soak(rollout: TrackedRollout, seen: Observation, now: datetime) -> Judged:
    ran = seen.health in (Health.DONE, Health.DOUBTFUL) or rollout.begun
    finished, detail = rollout.finished or (now if ran else rollout.written), seen.detail
    if seen.health is Health.UNSEEN:
        detail += (
            f", so the soak of {_span(rollout.soak)} decides" if rollout.soak else ", and there is no soak"
        )
    elif seen.health is Health.DOUBTFUL:
        detail = f"the pool is at rest, and the start timeout is over; {detail}"
    elif seen.health is Health.NOT_WAITED_FOR:
        detail += "; not waited for"
    rollout = replace(rollout, finished=finished, verified=seen.verified)
    if now < (until := finished + timedelta(seconds=rollout.soak)):
        return Judged(rollout, Phase.SOAKING, f"{detail}{_SOAKING_UNTIL} {until:%H:%M:%S} UTC")
    return Judged(replace(rollout, verdict=detail), Phase.DONE, detail)


def between_passes(judged: Judged, now: datetime) -> Progress:
    """A soak counts from the pass that records it, so until then its end is not known."""
    if judged.phase is Phase.SOAKING and judged.rollout.finished == now:
        detail = judged.detail.partition(_SOAKING_UNTIL)[0]
        return replace(judged.progress, detail=f"{detail}; the next pass starts the soak")
    return judged.progress
