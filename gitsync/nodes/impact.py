"""What a set of edits does to nodes: the answers of the standalone and the hosted model, merged."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from gitsync.model.objects import Ref, same
from gitsync.model.plan import Effect, Impact
from gitsync.nodes.forecast import Forecast, Forecaster
from gitsync.nodes.hosted import effects as hosted
from gitsync.nodes.hosted.access import nodes_of
from gitsync.nodes.hosted.outcome import hosted_outcomes
from gitsync.nodes.placement import topologies
from gitsync.nodes.prediction import Prediction, worst_of
from gitsync.nodes.standalone import model as standalone
from gitsync.nodes.standalone.effects import standalone_steps
from gitsync.nodes.state import Transition
from gitsync.nodes.topology import pool_ref

_LONG_REASON = 400  # characters; past that, only `causes` grows


@dataclass(frozen=True)
class Assessment:
    """What some edits do to nodes. `rows` may overlap, and each names its causes.

    Each of `links` is a set of edits that have to be written together, but for those that are `loose`.
    """

    rows: tuple[Impact, ...] = ()
    links: tuple[set[Ref], ...] = ()
    loose: frozenset[Ref] = frozenset()

    @cached_property
    def impact(self) -> tuple[Impact, ...]:
        return merged(self.rows)


def _unmodelled(transition: Transition) -> Iterator[Impact]:
    """Nothing says what such a kind does, so it may reboot every pool."""
    for ref, new in transition.edits.items():
        if ref.kind in standalone.KINDS | hosted.KINDS or same(transition.before.get(ref), new):
            continue
        reason, topology = f"gitsync does not know what a {ref.kind} does", transition.derived(topologies)[1]
        rows = [topology.impact(pool, Effect.REBOOT, reason, certain=False) for pool in topology.pools]
        for pool, obj in transition.before.all("NodePool").items():
            nodes = tuple(nodes_of(pool, transition.before) or ())
            rows.append(Impact(pool, Effect.REBOOT, reason, hosted.size(obj, nodes), nodes, certain=False))
        yield from (replace(row, causes=(ref,)) for row in rows)


def assess(transition: Transition) -> Assessment:
    found = [Prediction(0, list(_unmodelled(transition)), [])]
    if transition.kinds & standalone.KINDS:
        found.append(worst_of([step.prediction for step in transition.derived(standalone_steps)]))
    found += (each.prediction for each in transition.derived(hosted_outcomes))
    rows = tuple(row for each in found for row in each.rows)
    links = (*(link for each in found for link in each.links), *(set(row.causes) for row in rows))
    loose = hosted.loose_edits(transition) if "ConfigMap" in transition.kinds else ()
    return Assessment(rows, tuple(link for link in links if len(link) > 1), frozenset(loose))


def forecasts(transition: Transition) -> dict[Ref, Forecast]:
    """One for each pool that the edits come near."""
    found = {}
    if transition.kinds & standalone.KINDS:
        step, forecaster = transition.derived(standalone_steps)[0], Forecaster(transition)
        found = {pool_ref(pool): forecaster.of_standalone(step, pool) for pool in step.topology.pools}
    return found | {each.ref: each.forecast for each in transition.derived(hosted_outcomes)}


def _places(row: Impact) -> dict[object, str]:
    """A name is unique only in its cluster, and a hosted node has one pool. A nameless pool is one node."""
    scope = row.pool if row.pool.kind == "NodePool" else None
    return {(scope, node): node for node in row.nodes} or {row.pool: ""}


def merged(found: Iterable[Impact]) -> tuple[Impact, ...]:
    """Each node once, under its worst effect and with every cause."""
    result: list[Impact] = []
    taken: dict[object, int] = {}
    alike: dict[object, int] = {}
    for row in sorted(found, key=lambda i: (-i.effect.rank, not i.certain, -(i.count or 0), i.pool)):
        places = _places(row)
        for index in {taken[place] for place in places if place in taken}:
            result[index] = _with_causes(result[index], row)
        if not (left := [place for place in places if place not in taken]):
            continue
        if len(left) < len(places):
            row = replace(row, nodes=tuple(places[place] for place in left), count=len(left))
        index = alike.setdefault((row.pool, row.effect, row.certain, row.reason, row.notes), len(result))
        if index == len(result):
            result.append(row)
        else:
            nodes = tuple(sorted((*result[index].nodes, *row.nodes)))
            result[index] = replace(_with_causes(result[index], row), nodes=nodes, count=len(nodes))
        taken |= dict.fromkeys(left, index)
    return tuple(sorted(result, key=lambda i: (-i.effect.rank, i.pool, not i.certain)))


def _with_causes(row: Impact, other: Impact) -> Impact:
    """A milder effect is worth a word only if it comes from an edit that the row does not name yet."""
    causes = tuple(sorted({*row.causes, *other.causes}))
    more = other.reason if len(row.reason) < _LONG_REASON else "and other edits"
    news = more not in row.reason and other.reason not in row.reason
    news &= causes != row.causes or other.effect is row.effect
    row = replace(row, causes=causes, reason=f"{row.reason}; {more}" if news else row.reason)
    return (
        replace(row, rounds=other.rounds, rounds_reason=other.rounds_reason)
        if other.rounds > row.rounds
        else row
    )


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
