"""Estimates each wave's duration, from the pools' pace and the receipts of earlier rollouts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from math import ceil
from statistics import median
from typing import NamedTuple

from gitsync.model.durations import format_duration
from gitsync.model.estimate import Estimate, elapsed
from gitsync.model.objects import Ref, dig, mapping
from gitsync.model.plan import Effect, Impact, Phase
from gitsync.model.words import counted, listed
from gitsync.nodes.hosted import pool as hosted
from gitsync.nodes.impact import merged
from gitsync.nodes.pause import is_paused
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import scaled
from gitsync.rollout import windows
from gitsync.rollout.groups import ChangeGroup
from gitsync.rollout.schedule import Schedule
from gitsync.rollout.situation import Situation

# For one batch of nodes, where no receipt tells. These are assumptions, and the output says so.
_DEFAULTS = {
    Effect.RETUNE: timedelta(minutes=1),
    Effect.REBOOT: timedelta(minutes=10),
    Effect.REPLACE: timedelta(minutes=15),
}
_RECENT = 10  # receipts


class _PoolTime(NamedTuple):
    span: timedelta
    disrupted: int
    basis: tuple[str, ...]


def _at_once(pool: Ref, state: ClusterState) -> int:
    obj = state.get(pool) or {}
    if pool.kind == "NodePool":
        return hosted.at_once(obj)
    amount = mapping(obj, "spec").get("maxUnavailable", 1)
    return max(1, scaled(amount, dig(obj, "status", "machineCount") or 0))


class _Pace:
    """How fast the pools of one cluster roll."""

    def __init__(self, situation: Situation) -> None:
        self._situation = situation
        self._in_fleet = len(situation.waves.config.clusters) > 1

    @cached_property
    def _measured(self) -> dict[tuple[Effect, Ref | None], list[timedelta]]:
        """The time of a batch in each rollout that was seen to finish, by pool and for all, newest first."""
        found: dict[tuple[Effect, Ref | None], list[timedelta]] = {}
        for receipt in self._situation.record.receipts:
            effect, count = receipt.observed.effect, receipt.observed.count
            clean = receipt.phase is Phase.DONE and not (receipt.surprise or receipt.dismissed)
            if clean and receipt.finished and effect and effect.disruptive and count:
                batches = ceil(count / _at_once(receipt.pool, self._situation.state)) * receipt.rounds
                span = (receipt.finished - (receipt.unpaused or receipt.started)) / batches
                for key in (receipt.pool, None):
                    found.setdefault((effect, key), []).append(span)
        return found

    def _batch(self, row: Impact) -> tuple[timedelta, str]:
        for key, whose in ((row.pool, "this pool"), (None, "other pools")):
            if spans := self._measured.get((row.effect, key), [])[:_RECENT]:
                span = timedelta(seconds=median(each.total_seconds() for each in spans))
                return span, f"from {counted(len(spans), 'earlier rollout')} of {whose}"
        where = " in this cluster" if self._in_fleet else ""
        return _DEFAULTS[row.effect], f"a default, as no earlier rollout was measured{where}"

    def stands_still(self, pool: Ref) -> bool:
        situation = self._situation
        obj = situation.draft.transition.after.get(pool)
        still = hosted.stands_still(obj, situation.now) if pool.kind == "NodePool" else None
        return pool not in situation.paused and bool(still or is_paused(pool, obj, situation.now))

    def of(self, row: Impact) -> _PoolTime:
        if not row.effect.disruptive:
            span = _DEFAULTS[row.effect]
            return _PoolTime(span, 0, (f"{format_duration(span)} for a re-tune, a default",))
        count, at_once = row.count or 0, _at_once(row.pool, self._situation.draft.transition.after)
        span, source = self._batch(row)
        rounds = f", in {row.rounds} rounds" if row.rounds > 1 else ""
        pool = f"{row.pool.short} on {self._situation.name}" if self._in_fleet else row.pool.short
        pace = f"{pool} has {counted(count, 'node')} to {row.effect}, {at_once} at a time{rounds}"
        basis = (pace, f"{format_duration(span)} each time, {source}")
        return _PoolTime(span * ceil(count / at_once) * row.rounds, count, basis)


def _of_wave(index: int, groups: Sequence[ChangeGroup], schedule: Schedule, pace: _Pace) -> Estimate | None:
    """None where no node is hit, or the nodes cannot be counted."""
    situation = schedule.situation
    rows = [schedule.as_paused(row) for row in merged(row for group in groups for row in group.impact)]
    if any(row.count is None for row in rows):
        return None
    rows = [row for row in rows if row.count and row.effect is not Effect.DEFERRED]
    still = [row.pool for row in rows if row.effect.disruptive and pace.stands_still(row.pool)]
    times = [pace.of(row) for row in rows if not (row.effect.disruptive and row.pool in still)]
    if not times:
        return None
    wave, limit = situation.waves[index], situation.rollout.max_disrupted_nodes
    slowest = max(times, key=lambda each: each.span)
    rolling = max(slowest.span, elapsed(((t.span, t.disrupted) for t in times if t.disrupted), limit))
    in_turn = f"pools take turns under maxDisruptedNodes {limit}, {format_duration(rolling)} in all"
    more = {
        in_turn: rolling > slowest.span,
        f"then a soak of {format_duration(wave.soak)}": wave.soak,
        f"not counted, as it does not roll by itself: {listed(pool.short for pool in still)}": still,
    }
    basis = (*slowest.basis, *(text for text, applies in more.items() if applies))
    disruptive = any(each.disrupted for each in times)
    return Estimate(wave.name, rolling, wave.soak, basis, disruptive, max_clusters=wave.max_clusters)


def estimates(schedule: Schedule) -> Iterator[Estimate]:
    """In wave order. Each wave is taken to start as soon as those before it and its window allow."""
    situation, by_wave = schedule.situation, dict[int, list[ChangeGroup]]()
    for group in schedule.waits:
        by_wave.setdefault(group.wave, []).append(group)
    pace, start = _Pace(situation), situation.now
    for index, groups in sorted(by_wave.items()):
        if (estimate := _of_wave(index, groups, schedule, pace)) is None:
            continue
        stated = situation.waves.windows(index)
        if stated and any(group.disrupted and situation.keeps_to_windows(group) for group in groups):
            start = start if windows.is_open(stated, start) else windows.next_opening(stated, start) or start
            closes = windows.next_closing(stated, start)
            estimate = replace(estimate, window=closes - start if closes else None)
        yield estimate
        start += estimate.duration


def in_window_zone(opening: datetime | None, situation: Situation) -> datetime | None:
    """The moment at which a window opens, in that window's time zone."""
    if opening is None:
        return None
    waves = {*(group.wave for group in situation.groups), *map(situation.wave_of, situation.judged)}
    stated = [window for wave in sorted(waves) for window in situation.waves.windows(wave)]
    return windows.local(stated, opening)
