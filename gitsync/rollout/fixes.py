"""Which edits may be the fix for a stuck wave, and so may enter it."""

from collections.abc import Iterable

from gitsync.diff.draft import Draft
from gitsync.model.objects import Ref
from gitsync.model.tracking import TrackedRollout
from gitsync.rollout.groups import ChangeGroup
from gitsync.rollout.progress import Judged, wave_of
from gitsync.rollout.waves import Waves


def fixes_among(
    groups: Iterable[ChangeGroup], judged: Iterable[Judged], draft: Draft, waves: Waves
) -> dict[Ref, int]:
    """Each such edit, with the wave.

    A fix hits a stuck pool, and belongs to its wave or edits what brought it down. It takes along the new
    objects that it names.
    """
    stuck: dict[Ref, list[tuple[TrackedRollout, int]]] = {}
    for rollout in (each.rollout for each in judged if each.needs_person):
        stuck.setdefault(rollout.pool, []).append((rollout, wave_of(rollout, waves, draft.state)))
    found: dict[Ref, int] = {}
    for group in groups if stuck else ():
        hit = (each for row in group.impact for each in stuck.get(row.pool, ()))
        own = [wave for rollout, wave in hit if wave == group.wave or {*rollout.objects} & {*group.refs}]
        new = (ref for ref in group.needs if draft.edits[ref].live is None)
        found |= dict.fromkeys((*group.refs, *new), min(own)) if own else {}
    return found
