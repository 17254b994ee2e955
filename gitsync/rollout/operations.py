"""Turns the groups that may go into the list of operations, in the order in which to send them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from gitsync.diff.edit import Edit, owned_metadata, written
from gitsync.diff.operation import Operation
from gitsync.diff.writes import ContentWrite
from gitsync.model.objects import Ref, mapping
from gitsync.model.plan import Action, Verb
from gitsync.nodes.handover import after_the_lists
from gitsync.nodes.state import Transition
from gitsync.rollout import guards, pauses
from gitsync.rollout.groups import ChangeGroup, prerequisites, write_order
from gitsync.rollout.situation import Situation

_VERBS = {Action.REMOVED: Verb.DELETE, Action.RELEASED: Verb.RELEASE}
# The order of what is not placed by its kind.
_PAUSE, _INTERIM, _EDIT, _LATE, _PRUNE = range(5)
Place = tuple[int, int, bool]


def transition_of(groups: Iterable[ChangeGroup], situation: Situation) -> Transition:
    """From the cluster as it is to what these groups leave."""
    draft, legs = situation.draft, [situation.leg(group) for group in groups]
    edits = {edit.ref: edit for leg in legs for edit in leg.edits}
    if len(edits) == len(draft.edits) and not any(leg.partial for leg in legs):
        return draft.transition
    whole = draft.transition.edits
    return Transition(
        draft.state, {r: whole[r] if e is draft.edits[r] else e.after for r, e in edits.items()}
    )


def _interim(edit: Edit, transition: Transition) -> tuple[bool, Edit | None]:
    """Whether an object hands something over, and what has to be written to it before all else."""
    kind = edit.kind
    body = kind.interim(edit.ref, transition) if edit.live else None
    if body is None or body == mapping(edit.live, kind.body):
        return body is not None, None
    manifest = {"metadata": owned_metadata(kind, edit.live, edit.manifest or {}), kind.body: body}
    change = replace(edit.change, action=Action.MODIFIED)
    return True, Edit(
        change, edit.live, manifest, written(kind, edit.live, manifest, edit.schema), edit.schema
    )


def _of_group(
    group: ChangeGroup, situation: Situation, transition: Transition, late: set[Ref]
) -> Iterator[tuple[Place, Operation]]:
    draft, leg, paused = situation.draft, situation.leg(group), situation.to_pause(group)
    bound = group.disrupted and situation.keeps_to_windows(group)
    closes = situation.window(group.wave)[1] if bound else None
    mates = frozenset((*group.refs, *paused))

    template = Operation(
        Verb.APPLY, ContentWrite(group.edits[0]), 0, None, mates, group.impact, guards.NAMES, closes
    )

    def operation(verb: Verb, edit: Edit, note: str) -> Operation:
        first = tuple(prerequisites(edit, draft))
        needs = mates.union(first) if first else mates
        return replace(
            template, verb=verb, content=ContentWrite(edit), change=edit.change, needs=needs, note=note
        )

    for pool in sorted(paused):
        pause = pauses.pausing(pool, draft.state, draft.live.instance, draft.request.revision)
        yield (
            (_PAUSE, 0, False),
            replace(template, verb=Verb.PAUSE, content=pause, note="so that its nodes are disrupted once"),
        )
    for edit in leg.edits:
        hands_over, interim = _interim(edit, transition)
        if interim:
            note = "first gets the new text of a profile that moves to another Tuned"
            yield (_INTERIM, 0, False), replace(operation(Verb.APPLY, interim, note), interim=True)
        pruned, stage, _ = write_order(edit)
        place = (_PRUNE if pruned else _LATE if edit.ref in late else _EDIT, stage, hands_over)
        yield (
            place,
            operation(_VERBS.get(edit.change.action, Verb.APPLY), edit, leg.partial.get(edit.ref, "")),
        )


def operations_of(
    groups: Sequence[ChangeGroup],
    situation: Situation,
    transition: Transition,
    last: Iterable[Operation] = (),
) -> tuple[Operation, ...]:
    """Pause, create, reference, unreference, prune. An object that hands something over follows the taker."""
    late = after_the_lists(transition) if "ConfigMap" in transition.kinds else set()
    placed = [pair for group in groups for pair in _of_group(group, situation, transition, late)]
    stages = {place: number for number, place in enumerate(sorted({place for place, _ in placed}))}
    ordered = sorted(placed, key=lambda pair: (pair[0], pair[1].ref))
    return (
        *(replace(operation, stage=stages[place]) for place, operation in ordered),
        *(replace(operation, stage=len(stages)) for operation in last),
    )
