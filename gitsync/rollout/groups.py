"""Groups the edits that have to move together, and gives each group its impact and its wave."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from gitsync.diff.draft import Draft
from gitsync.diff.edit import Edit
from gitsync.diff.removals import referrers
from gitsync.model.findings import Finding
from gitsync.model.objects import Ref
from gitsync.model.plan import Action, Impact
from gitsync.model.words import listed
from gitsync.nodes.impact import disrupted, merged
from gitsync.rollout.waves import Waves


@dataclass(frozen=True, eq=False)
class ChangeGroup:
    """Edits that reach the same nodes, or depend on each other. They go, or wait, as one."""

    edits: tuple[Edit, ...]
    impact: tuple[Impact, ...]
    pools: frozenset[Ref]  # those that it hits, or whose lists it has a part in
    wave: int = 0
    needs: frozenset[Ref] = frozenset()  # the edits of other groups that have to be written first

    @cached_property
    def refs(self) -> tuple[Ref, ...]:
        return tuple(edit.ref for edit in self.edits)

    @cached_property
    def disrupted(self) -> dict[Ref, int | None]:
        return disrupted(self.impact)

    @cached_property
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


def _linked(draft: Draft, links: Iterable[Collection[Ref]]) -> list[list[Edit]]:
    parents: dict[Ref, Ref] = {}

    def root(ref: Ref) -> Ref:
        while parents.setdefault(ref, ref) != ref:
            parents[ref] = parents[parents[ref]]
            ref = parents[ref]
        return ref

    for link in links:
        for one, other in pairwise(ref for ref in link if ref not in draft.assessment.loose):
            parents[root(other)] = root(one)
    groups: dict[Ref, list[Edit]] = {}
    for edit in sorted(draft.edits.values(), key=write_order):
        groups.setdefault(root(edit.ref), []).append(edit)
    return list(groups.values())


def _shares(draft: Draft, members: list[list[Edit]]) -> list[list[Impact]]:
    """Each row of the plan's impact goes to the group of its causes, so none is worked out twice."""
    place = {edit.ref: index for index, edits in enumerate(members) for edit in edits}
    found: list[list[Impact]] = [[] for _ in members]
    for row in draft.assessment.rows:
        causes = [ref for ref in row.causes if ref not in draft.assessment.loose] or row.causes
        for index in {place[ref] for ref in causes if ref in place}:
            found[index].append(row)
    return found


def _pools_of(ref: Ref, draft: Draft) -> list[Ref]:
    return (
        [ref]
        if ref.kind in ("NodePool", "MachineConfigPool")
        else draft.state.derived(referrers).get(ref, [])
    )


def _wave(group: ChangeGroup, draft: Draft, waves: Waves) -> int:
    """That of the last pool that it reaches. If it reaches none yet, that of the first one to need it."""
    after = draft.transition.after
    if group.pools:
        return max(waves.of(pool, after.get(pool)) for pool in group.pools)
    later = (pool for ref in group.refs for pool in after.derived(referrers).get(ref, ()))
    return min((waves.of(pool, after.get(pool)) for pool in later), default=waves.of())


def groups_of(draft: Draft, waves: Waves, also_linked: Collection[Ref] = ()) -> list[ChangeGroup]:
    """In the order in which they may go."""
    members, groups = _linked(draft, (*draft.assessment.links, also_linked)), []
    for edits, rows in zip(members, _shares(draft, members), strict=True):
        pools = {
            *(row.pool for row in rows),
            *(pool for edit in edits for pool in _pools_of(edit.ref, draft)),
        }
        needs = {ref for edit in edits for ref in prerequisites(edit, draft)} - {edit.ref for edit in edits}
        group = ChangeGroup(tuple(edits), merged(rows), frozenset(pools), needs=frozenset(needs))
        groups.append(replace(group, wave=_wave(group, draft, waves)) if waves.rollout.waves else group)
    # A prune follows the group that frees it, which may go with a later wave than its pool's.
    wave_of = {ref: group.wave for group in groups for ref in group.refs}
    groups = [
        replace(g, wave=max(g.wave, *map(wave_of.__getitem__, g.needs))) if g.needs else g for g in groups
    ]
    return sorted(groups, key=lambda group: (group.wave, write_order(group.edits[-1])))


def shared_across_waves(draft: Draft, waves: Waves) -> Iterator[Finding]:
    reached: dict[Ref, set[Ref]] = {}
    for row in draft.assessment.rows if waves.rollout.waves else ():
        for ref in row.causes if row.pool.kind != "NodePool" else ():
            reached.setdefault(ref, set()).add(row.pool)
    for ref, edit in draft.edits.items() if waves.rollout.waves else ():
        pools = reached.get(ref) or _pools_of(ref, draft)
        spanned = sorted({waves.of(pool, draft.transition.after.get(pool)) for pool in pools})
        if len(spanned) > 1 and edit.manifest is not None:
            names = [waves[index].name for index in spanned]
            cause = f"pools of waves {listed(names)} share it, so all of them change with {names[-1]}"
            fix = "move the tuning to the library folder, or give each wave a ConfigMap of its own"
            fix = fix if ref.kind == "ConfigMap" else "give each pool an object of its own"
            yield draft.request.desired.objects[ref].warning("shared-across-waves", cause, fix)
