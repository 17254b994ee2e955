"""Holds objects at an earlier commit, until Git changes one of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from gitsync.diff.draft import Draft
from gitsync.model.control import Control, ControlCommand, Rollback
from gitsync.model.desired import DesiredState
from gitsync.model.objects import Ref, fingerprint
from gitsync.nodes.state import ClusterState
from gitsync.rollout.gates import Barrier, Gate
from gitsync.rollout.progress import Judged
from gitsync.rollout.waves import Waves

AUTOMATIC = "rollout.onFailure"


def content_name(objects: Iterable[Ref], head: DesiredState) -> str:
    return fingerprint([(ref, ref in head.objects and head.objects[ref].manifest) for ref in objects])


def in_force(control: Control, head: DesiredState) -> tuple[Rollback, ...]:
    return tuple(each for each in control.rollbacks if content_name(each.objects, head) == each.content)


def overlaid(
    head: DesiredState, rollbacks: Iterable[Rollback], earlier: Mapping[str, DesiredState]
) -> DesiredState:
    """`head`, with each rollback's objects as its commit has them. `earlier` lacks those that are gone."""
    objects = dict(head.objects)
    for rollback in rollbacks:
        for ref in rollback.objects if rollback.to in earlier else ():
            objects.pop(ref, None)
            objects |= {ref: old} if (old := earlier[rollback.to].objects.get(ref)) else {}
    return replace(head, objects=objects)


def gate_of(
    rollbacks: Iterable[Rollback], head: DesiredState, waves: Waves, state: ClusterState | None = None
) -> Gate:
    """What a cluster's rollbacks hold back: later waves, and in their own wave the files that they undo."""
    gate = Gate()
    where = f" of cluster {waves.cluster.name}" if waves.config.clusters[1:] else ""
    for rollback in rollbacks:
        wave = min(
            waves.named(rollback.wave, pool, state.get(pool) if state else None) for pool in rollback.pools
        )
        reason = f"wave {waves[wave].name}{where} is rolled back to commit {rollback.to[:12]}"
        gate.block(barrier := Barrier(wave, reason, stuck=True))
        files = (head.objects[ref].origin.file for ref in rollback.objects if ref in head.objects)
        gate.rolled_back |= dict.fromkeys(files, barrier)
        gate.reverted |= {(wave, rollback.blamed)} if rollback.blamed else set()
    return gate


def _why(wave: str, judged: Iterable[Judged]) -> str:
    """A pool may be well, and go back because its wave has failed elsewhere."""
    failure = next((f"{each.rollout.pool} was {each.phase}" for each in judged if each.phase.failed), None)
    return failure or (f"wave {wave} has failed" if wave else "the rollout has failed")


def automatic(failed: Collection[Judged], held: Collection[Ref], draft: Draft) -> Iterator[Rollback]:
    """Returns these rollouts' pools to the last commit that finished there.

    Where Git has moved on already, its next commit is the pool's fix, and there is nothing to roll back.
    """
    head = draft.request.head or draft.request.desired
    fixed = {each.rollout.pool for each in failed if not draft.edits.keys().isdisjoint(each.rollout.objects)}
    found: dict[tuple[str, str, str], list[Judged]] = {}
    for each in failed:
        rollout = each.rollout
        if rollout.previous and rollout.pool not in fixed and not any(ref in held for ref in rollout.objects):
            found.setdefault((rollout.previous, rollout.wave, rollout.revision), []).append(each)
    for (previous, wave, blamed), judged in found.items():
        objects = tuple(sorted({ref for each in judged for ref in each.rollout.objects}))
        yield Rollback(
            to=previous,
            pools=tuple(sorted({each.rollout.pool for each in judged})),
            objects=objects,
            content=content_name(objects, head),
            order=ControlCommand(AUTOMATIC, draft.live.time, _why(wave, judged)),
            wave=wave,
            automatic=True,
            blamed=blamed,
        )
