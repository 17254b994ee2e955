"""Judges the rollouts that the record lists, by the cluster's status and the clock."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from gitsync.model.durations import format_duration
from gitsync.model.objects import Ref
from gitsync.model.plan import Impact, Phase, Progress
from gitsync.model.record import Control, ControlCommand, TrackedRollout
from gitsync.nodes import health
from gitsync.nodes.impact import Assessment, disrupted
from gitsync.nodes.seen import State
from gitsync.nodes.state import ClusterState
from gitsync.rollout.groups import Unit
from gitsync.rollout.waves import Waves

_TIMEOUT, _TIMEOUT_PER_NODE = timedelta(hours=1), timedelta(minutes=15)
# A finished rollout stays in view this long, and holds later waves again if its pool degrades.
_KEPT = timedelta(hours=24)


def with_limits(watch: TrackedRollout, waves: Waves, world: ClusterState) -> TrackedRollout:
    """The watch under today's gitsync.yaml."""
    wave = waves[waves.named(watch.wave, world.get(watch.pool))]
    timeout = wave.timeout or _TIMEOUT + _TIMEOUT_PER_NODE * (watch.count or 0)
    return replace(
        watch,
        wave=wave.name,
        start_timeout=waves.rollout.start_timeout.total_seconds(),
        timeout=timeout.total_seconds(),
        soak=wave.soak.total_seconds(),
    )


def judge(
    watches: Iterable[TrackedRollout], world: ClusterState, control: Control, now: datetime
) -> list[tuple[TrackedRollout, Progress]]:
    """Each watch that is still of interest, brought up to date."""
    judged = []
    for watch in watches:
        watch, phase, detail = _judge(watch, world, control, now)
        if phase is not Phase.DONE or now - (watch.finished or now) < _KEPT:
            judged.append(
                (
                    watch,
                    Progress(watch.pool, watch.wave, watch.effect, phase, detail, watch.count, watch.written),
                )
            )
    return judged


def dismissal(watch: TrackedRollout, control: Control) -> ControlCommand | None:
    """An order is for one rollout, and says nothing of the pool's next."""
    order = control.dismissed.get(watch.pool.short)
    return order if order and order.time >= watch.written else None


def _span(seconds: float) -> str:
    return format_duration(timedelta(seconds=seconds))


def _judge(
    watch: TrackedRollout, world: ClusterState, control: Control, now: datetime
) -> tuple[TrackedRollout, Phase, str]:
    if order := dismissal(watch, control):
        verdict = f"dismissed by {order.by}"
        return replace(watch, finished=order.time, verdict=verdict), Phase.DONE, verdict
    state, detail = health.observe(watch, world)
    age = (now - watch.written).total_seconds()
    if state is State.DEGRADED:
        if detail == watch.baseline.get("failure") and age < watch.start_timeout and not watch.verdict:
            return watch, Phase.PENDING, f"still as before the write: {detail}"
        return replace(watch, finished=None, verdict=""), Phase.DEGRADED, detail
    if watch.verdict:
        return watch, Phase.DONE, watch.verdict
    if state is State.NOT_BEGUN:
        if age < watch.start_timeout:
            return watch, Phase.PENDING, detail
        detail = f"no rollout began within the start timeout of {_span(watch.start_timeout)}"
        if watch.certain:
            return watch, Phase.TIMED_OUT, detail
    elif state is State.DONE and age < watch.start_timeout and _overtook(watch, world):
        return (
            watch,
            Phase.PENDING,
            f"{detail}, but that may be an earlier change's; the start timeout decides",
        )
    elif state is State.ROLLING:
        begun = watch.begun or health.has_begun(watch, world)
        watch = replace(watch, begun=begun, finished=None)
        if age >= watch.timeout + watch.soak:
            return (
                watch,
                Phase.TIMED_OUT,
                f"not finished within the timeout of {_span(watch.timeout)}: {detail}",
            )
        return watch, Phase.ROLLING, detail
    return _soak(watch, state, detail, now)


def _overtook(watch: TrackedRollout, world: ClusterState) -> bool:
    """Whether the rollout that has ended may be one that was under way, or due, at the time of the write."""
    doubtful = "due" in watch.baseline or ("busy" in watch.baseline and "failure" not in watch.baseline)
    return (
        watch.effect.disruptive and doubtful and health.marker(watch.pool, world) != watch.baseline["marker"]
    )


def _soak(
    watch: TrackedRollout, state: State, detail: str, now: datetime
) -> tuple[TrackedRollout, Phase, str]:
    finished = watch.finished or (now if state is State.DONE or watch.begun else watch.written)
    if state is State.UNSEEN:
        detail += (
            f", so the soak of {_span(watch.soak)} decides" if watch.soak else ", and the wave has no soak"
        )
    elif state is State.STANDING:
        detail += "; not waited for"
    until = finished + timedelta(seconds=watch.soak)
    if now < until:
        return (
            replace(watch, finished=finished),
            Phase.SOAKING,
            f"{detail}; soaking until {until:%H:%M:%S} UTC",
        )
    return replace(watch, finished=finished, verdict=detail), Phase.DONE, detail


def watching(
    watches: Iterable[TrackedRollout],
    caused: Assessment,
    reaching: Mapping[Ref, Sequence[Unit]],
    waves: Waves,
    world: ClusterState,
    now: datetime,
) -> tuple[TrackedRollout, ...]:
    """`watches`, and one for each pool that a write hits. Without waves, only disruption is worth one."""
    found = {(watch.pool, watch.effect.disruptive): watch for watch in watches}
    rows: dict[tuple[Ref, bool], list[Impact]] = {}
    for impact in caused.impact:
        if impact.effect.disruptive or waves.rollout.waves:
            rows.setdefault((impact.pool, impact.effect.disruptive), []).append(impact)
    for key, own in rows.items():
        pool, effect = key[0], own[0].effect
        earlier = found[key] if key in found and not found[key].verdict else None
        nodes = tuple(
            sorted({*(earlier.nodes if earlier else ()), *(node for row in own for node in row.nodes)})
        )
        causes = tuple(
            sorted({*(ref.kind for row in own for ref in row.causes), *(earlier.causes if earlier else ())})
        )
        count = len(nodes) or disrupted(own).get(pool, own[0].count)
        # A revert that overtakes a rollout which never began leaves nothing to see.
        certain = any(row.certain for row in own) and earlier is None
        baseline = health.baseline(pool, effect, causes, nodes, world)
        if earlier and not (earlier.begun or earlier.finished):
            baseline["due"] = "true"
        units = reaching.get(pool, ())
        # A ConfigMap that the pool comes to name may have been written, to no effect, long before.
        written = {ref for unit in units for ref in (*unit.refs, *unit.newly_named)}
        written = {ref for ref in written if ref.kind != pool.kind or ref == pool}
        objects = tuple(sorted({*written, *(earlier.objects if earlier else ())}))
        # A fix that comes with a later wave must not open that wave before the pool has recovered.
        indexes = [unit.wave for unit in units] + (
            [waves.named(earlier.wave, world.get(pool))] if earlier else []
        )
        wave = waves[min(indexes)].name if indexes else ""
        watch = TrackedRollout(pool, wave, effect, certain, count, nodes, causes, baseline, now, objects)
        found[key] = with_limits(watch, waves, world)
        # From now on, the pool's health speaks of this write and not of one that had finished.
        if (other := (pool, not key[1])) in found and found[other].verdict:
            del found[other]
    return tuple(found.values())
