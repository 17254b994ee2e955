"""Pauses a pool around writes that would reboot it more than once, and unpauses it again."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from gitsync.model.desired import PAUSED
from gitsync.model.objects import Object, Ref, annotations, dig
from gitsync.model.plan import Effect, Impact
from gitsync.model.record import Instance
from gitsync.model.tracking import Baseline, TrackedRollout
from gitsync.model.write import Write
from gitsync.nodes import health
from gitsync.nodes.hosted.pool import stands_still
from gitsync.nodes.pause import PAUSE_MANAGER, is_paused, pause_note, paused_by
from gitsync.nodes.state import ClusterState
from gitsync.rollout.groups import ChangeGroup
from gitsync.rollout.legs import Leg

# A NodePool's pause ends by itself, should gitsync be gone. A pass renews it when half of this is left.
_LASTS = timedelta(hours=48)


@dataclass(frozen=True)
class PauseEdit:
    """Sets or lifts gitsync's pause of one pool. Without a `note`, it lifts it."""

    ref: Ref
    live: Object | None
    note: Object | None

    def _patch(self) -> Object:
        until = self.note and self.note["until"] if self.ref.kind == "NodePool" else None
        spec = {"pausedUntil": until} if self.ref.kind == "NodePool" else {"paused": bool(self.note)}
        return {"metadata": {"annotations": {PAUSED: self.note and json.dumps(self.note)}}, "spec": spec}

    def write(self, instance: Instance) -> Write:
        uid, version = (dig(self.live, "metadata", key) or "" for key in ("uid", "resourceVersion"))
        return Write(self.ref, uid, version, remove=self._patch(), manager=PAUSE_MANAGER)

    def against(self, live: Object | None) -> "PauseEdit":
        return replace(self, live=live)

    def rebased(self, fresh: Object | None, instance: Instance) -> "PauseEdit | None":
        def pause(pool: Object | None) -> object:
            until, paused = (dig(pool, "spec", key) or None for key in ("pausedUntil", "paused"))
            return annotations(pool).get(PAUSED), until, paused

        alike = fresh is not None and pause(fresh) in (pause(self.live), pause(self._patch()))
        return self.against(fresh) if alike else None


def _stamp(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


def pausing(ref: Ref, state: ClusterState, instance: Instance, revision: str) -> PauseEdit:
    note = {"by": str(instance), "since": _stamp(state.time), "commit": revision}
    note["reason"] = "rollout.oneReboot: unpaused once the whole change is rendered; see gitsync status"
    until = {"until": _stamp(state.time + _LASTS)} if ref.kind == "NodePool" else {}
    return PauseEdit(ref, state.get(ref), note | until)


def held_paused(state: ClusterState, instance: Instance) -> list[Ref]:
    pools = (pair for kind in health.POOLS for pair in state.all(kind).items())
    return [ref for ref, pool in pools if paused_by(ref, pool, state.time) == str(instance)]


def upkeep(state: ClusterState, instance: Instance) -> Iterator[tuple[PauseEdit, str]]:
    """Renews a pause that would run out, and takes the annotation off a pool that is no longer paused."""
    for ref, pool in (pair for kind in health.POOLS for pair in state.all(kind).items()):
        note = pause_note(pool)
        if note.get("by") != str(instance):
            continue
        if not is_paused(ref, pool, state.time):
            yield PauseEdit(ref, pool, None), "someone else, or the clock, has ended the pause"
        elif paused_by(ref, pool, state.time) and not is_paused(ref, pool, state.time + _LASTS / 2):
            yield PauseEdit(ref, pool, note | {"until": _stamp(state.time + _LASTS)}), "the pause is renewed"


def with_pauses(
    rollouts: Iterable[TrackedRollout], paused: Iterable[Ref], state: ClusterState
) -> list[TrackedRollout]:
    """Each pool that says gitsync paused it has a rollout that says so too, even if the record was lost."""
    found = {rollout.key: rollout for rollout in rollouts}
    for ref in paused:
        known, pool = found.get((ref, True)), state.get(ref)
        if known and (known.paused or not known.verdict):
            found[known.key] = replace(known, paused=True)
            continue
        running = dig(pool, "status", "configuration", "name") or health.marker(ref, state)
        found[ref, True] = TrackedRollout(
            pool=ref,
            wave="",
            effect=Effect.REBOOT,
            certain=False,
            count=health.POOLS[ref.kind].size(pool),
            nodes=(),
            causes=(),
            baseline=Baseline(running),
            written=state.time,
            revision=str(pause_note(pool).get("commit") or ""),
            paused=True,
        )
    return list(found.values())


def rounds_saved(row: Impact, leg: Leg) -> int:
    """A detour takes a round of its own, which no pause spares. Kata's operator moves the nodes itself."""
    if not row.effect.disruptive or any(ref.kind == "KataConfig" for ref in row.causes):
        return 0
    return row.rounds - (1 if leg.handover or not leg.partial else 2)


def worth_pausing(group: ChangeGroup, leg: Leg, state: ClusterState) -> set[Ref]:
    """The pools for which a pause saves a round, or hides a state in between."""
    rows = (row for row in group.impact if row.effect.disruptive and row.count != 0)
    return {
        row.pool
        for row in rows
        if (leg.handover or rounds_saved(row, leg) > 0) and _can_pause(row.pool, state)
    }


def _can_pause(ref: Ref, state: ClusterState) -> bool:
    pool = state.get(ref)
    if pool is None or is_paused(ref, pool, state.time):
        return False
    return not (stands_still(pool, state.time) or dig(pool, "spec", "platform", "type") == "None")
