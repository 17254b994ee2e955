"""Asks each operator what a set of edits does to nodes, and merges the answers."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from gitsync.kinds.table import KINDS
from gitsync.model.objects import Ref
from gitsync.model.plan import Impact
from gitsync.nodes.state import Transition
from gitsync.nodes.topology import topologies
from gitsync.nodes.tuning import effects as tuned_effects
from gitsync.runtime import credentials


@dataclass(frozen=True)
class Assessment:
    """`causes` has the kinds behind the impact on each pool, apart for disruptive and other effects."""

    impact: tuple[Impact, ...] = ()
    causes: dict[tuple[Ref, bool], set[str]] = field(default_factory=dict)


def _deserted(impact: Impact, transition: Transition) -> bool:
    """A pool whose nodes all move to another. They are reported there."""
    if impact.count != 0 or impact.pool.kind != "MachineConfigPool":
        return False
    return bool(transition.derived(topologies)[0].members.get(impact.pool.name))


def assess(transition: Transition) -> Assessment:
    found: list[Impact] = []
    causes: dict[tuple[Ref, bool], set[str]] = {}
    predictors = {KINDS[name].predict: None for name in sorted(transition.kinds)}
    if "KataConfig" in transition.kinds:
        # Nodes that change pool may change profile too.
        predictors[tuned_effects.predict] = None
    for predict in predictors:
        kinds = {name for name in transition.kinds if KINDS[name].predict is predict} or {"Tuned"}
        for impact in predict(transition):
            if _deserted(impact, transition):
                continue
            found.append(replace(impact, reason=credentials.masked(impact.reason)))
            causes.setdefault((impact.pool, impact.effect.disruptive), set()).update(kinds)
    return Assessment(merged(found), causes)


def merged(found: Iterable[Impact]) -> tuple[Impact, ...]:
    """Each node once, under its worst effect; a pool whose nodes are not named counts as one node."""
    result: list[Impact] = []
    taken: set[object] = set()
    alike: dict[object, int] = {}
    for impact in sorted(found, key=lambda i: (-i.effect.rank, not i.certain, -(i.count or 0), i.pool)):
        left = tuple(node for node in impact.nodes if node not in taken)
        key = (impact.pool, impact.effect, impact.certain, impact.nodes)
        if left or (not impact.nodes and impact.pool not in taken):
            alike[key] = len(result)
            result.append(replace(impact, nodes=left, count=len(left)) if left else impact)
            taken.update(left or [impact.pool])
        elif key in alike and impact.reason not in (first := result[alike[key]]).reason:
            notes = tuple(dict.fromkeys((*first.notes, *impact.notes)))
            result[alike[key]] = replace(first, reason=f"{first.reason}; {impact.reason}", notes=notes)
    return tuple(sorted(result, key=lambda i: (-i.effect.rank, i.pool, not i.certain)))


def disrupted(found: Iterable[Impact]) -> dict[Ref, int | None]:
    """How many nodes reboot or are replaced in each pool; None where that is not known."""
    counts: dict[Ref, int | None] = {}
    for impact in found:
        if impact.effect.disruptive:
            so_far = counts.get(impact.pool, 0)
            counts[impact.pool] = (
                None if None in (so_far, impact.count) else (so_far or 0) + (impact.count or 0)
            )
    return counts


def exceeds(counts: Iterable[int | None], limit: int) -> bool:
    """An unknown number exceeds every limit."""
    return sum(limit + 1 if count is None else count for count in counts) > limit
