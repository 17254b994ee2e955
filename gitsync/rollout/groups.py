"""Groups the edits that have to move together, and puts each group in its wave."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from gitsync.diff.draft import Draft
from gitsync.diff.edit import Edit
from gitsync.diff.removals import referrers
from gitsync.model.findings import Finding
from gitsync.model.objects import Ref
from gitsync.model.plan import Action
from gitsync.model.words import listed
from gitsync.rollout.waves import Waves


@dataclass(frozen=True)
class Unit:
    """`needs` are edits of other units that have to be carried out first."""

    edits: tuple[Edit, ...]
    wave: int
    needs: frozenset[Ref]

    @cached_property
    def refs(self) -> tuple[Ref, ...]:
        return tuple(edit.ref for edit in self.edits)

    @property
    def newly_named(self) -> list[Ref]:
        return [ref for edit in self.edits for ref in _newly_named(edit)]

    @property
    def files(self) -> set[str]:
        return {edit.change.file for edit in self.edits if edit.change.file}


def _newly_named(edit: Edit) -> list[Ref]:
    known = set(edit.kind.references(edit.ref, edit.live or {}))
    return [ref for ref in edit.kind.references(edit.ref, edit.after or {}) if ref not in known]


def prerequisites(edit: Edit, draft: Draft) -> Iterator[Ref]:
    """Create, then reference; unreference, then prune."""
    named = _newly_named(edit) if edit.after else draft.state.derived(referrers).get(edit.ref, [])
    return (ref for ref in named if ref in draft.edits)


def write_order(edit: Edit) -> tuple[bool, int, Ref]:
    pruned = edit.change.action is Action.REMOVED
    return pruned, -edit.kind.stage if pruned else edit.kind.stage, edit.ref


def _grouped(draft: Draft) -> list[list[Edit]]:
    parents: dict[Hashable, Hashable] = {}

    def root(item: Hashable) -> Hashable:
        while parents.setdefault(item, item) != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    for link in draft.assessment.links:
        for one, other in pairwise(link - draft.assessment.loose):
            parents[root(other)] = root(one)
    groups: dict[Hashable, list[Edit]] = {}
    for edit in sorted(draft.edits.values(), key=write_order):
        groups.setdefault(root(edit.ref), []).append(edit)
    return list(groups.values())


def _pool_waves(edit: Edit, draft: Draft, waves: Waves) -> list[int]:
    pools = [edit.ref] if edit.ref.kind == "NodePool" else draft.state.derived(referrers).get(edit.ref, [])
    return [waves.of(draft.state.get(pool)) for pool in pools]


def _wave(edits: list[Edit], draft: Draft, waves: Waves) -> int:
    """With the last pool that it touches now; if there is none, with the first that is going to need it."""
    now = [wave for edit in edits for wave in _pool_waves(edit, draft, waves)]
    later = (pool for edit in edits for pool in draft.transition.after.derived(referrers).get(edit.ref, ()))
    return (
        max(now) if now else min((waves.of(draft.state.get(pool)) for pool in later), default=waves.of(None))
    )


def units_of(draft: Draft, waves: Waves) -> list[Unit]:
    """In the order in which they may go."""
    units = []
    for edits in _grouped(draft):
        needs = {ref for edit in edits for ref in prerequisites(edit, draft)} - {edit.ref for edit in edits}
        units.append(Unit(tuple(edits), _wave(edits, draft, waves), frozenset(needs)))
    # A prune follows the unit that frees it, which may go with a later wave than its pool's.
    wave_of = {ref: unit.wave for unit in units for ref in unit.refs}
    units = [Unit(u.edits, max([u.wave, *(wave_of[ref] for ref in u.needs)]), u.needs) for u in units]
    return sorted(units, key=lambda unit: (unit.wave, write_order(unit.edits[-1])))


def spanning(draft: Draft, waves: Waves) -> Iterator[Finding]:
    for ref, edit in draft.edits.items():
        spanned = sorted(set(_pool_waves(edit, draft, waves)))
        if len(spanned) > 1 and edit.manifest is not None:
            names = [waves[index].name for index in spanned]
            cause = f"pools of waves {listed(names)} share it, so all of them change with {names[-1]}"
            fix = "move the tuning to the library folder, or give each wave a ConfigMap of its own"
            yield draft.request.desired.objects[ref].warning("shared-across-waves", cause, fix)
