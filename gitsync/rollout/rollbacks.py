"""Holds objects at an earlier commit, until Git changes one of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace

from gitsync.diff.draft import Draft
from gitsync.model.control import Control, ControlCommand, Rollback
from gitsync.model.desired import DesiredState
from gitsync.model.objects import Ref, fingerprint
from gitsync.model.tracking import TrackedRollout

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


def automatic(failed: Iterable[TrackedRollout], held: Collection[Ref], draft: Draft) -> Iterator[Rollback]:
    """Returns these rollouts' pools to the last commit that finished there.

    Where Git has moved on already, its next commit is the fix, and there is nothing to roll back.
    """
    head = draft.request.head or draft.request.desired
    found: dict[tuple[str, str], list[TrackedRollout]] = {}
    for rollout in failed:
        if rollout.previous and not any(ref in held or ref in draft.edits for ref in rollout.objects):
            found.setdefault((rollout.previous, rollout.wave), []).append(rollout)
    for (previous, wave), rollouts in found.items():
        objects = tuple(sorted({ref for rollout in rollouts for ref in rollout.objects}))
        why = f"wave {wave} has failed" if wave else "the rollout has failed"
        yield Rollback(
            to=previous,
            pools=tuple(sorted({rollout.pool for rollout in rollouts})),
            objects=objects,
            content=content_name(objects, head),
            order=ControlCommand(AUTOMATIC, draft.live.time, why),
            wave=wave,
            automatic=True,
        )
