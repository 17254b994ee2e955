"""The part of a group that can be written now, where an operator has to act before the rest can."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from gitsync.diff.edit import Edit, written
from gitsync.model.objects import Object, Ref, dig, mapping, same
from gitsync.nodes.handover import Handover
from gitsync.rollout.groups import ChangeGroup


@dataclass(frozen=True)
class Leg:
    """The edits to write now, and by object why that is not all."""

    edits: tuple[Edit, ...]
    partial: Mapping[Ref, str]
    handover: bool = False  # nodes must not get the state in between


def _with(edit: Edit, manifest: Object) -> Edit:
    return replace(edit, manifest=manifest, after=written(edit.kind, edit.live, manifest, edit.schema))


def _without_config(edit: Edit) -> Edit | None:
    """The edit of a NodePool, but for its `spec.config`; None if that leaves nothing."""
    if edit.ref.kind != "NodePool" or edit.manifest is None:
        return None
    spec = mapping(edit.manifest, "spec")
    if same(
        spec.get("tuningConfig", dig(edit.live, "spec", "tuningConfig")) or [],
        dig(edit.live, "spec", "tuningConfig") or [],
    ):
        return None
    kept = {"config": dig(edit.live, "spec", "config") or []} if "config" in spec else {}
    return _with(edit, {**edit.manifest, "spec": {**spec, **kept}})


def next_leg(group: ChangeGroup, handovers: Sequence[Handover]) -> Leg:
    edits: dict[Ref, Edit | None] = {edit.ref: edit for edit in group.edits}
    partial = {}
    for edit in group.edits:
        if detour := edit.manifest and edit.live and edit.kind.detour(edit.manifest, edit.live):
            edits[edit.ref], partial[edit.ref] = _with(edit, detour[0]), detour[1]
    own = [each for each in handovers if not each.waiting.isdisjoint(edits)]
    firsts = {each.first for each in own}
    for handover in own:
        for edit in group.edits:
            if edit.ref in handover.waiting or (handover.first and edit.ref not in firsts):
                edits[edit.ref], partial[edit.ref] = _without_config(edit), handover.why
    return Leg(tuple(filter(None, edits.values())), partial, bool(own))
