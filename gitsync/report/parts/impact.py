"""The impact of a report, merged into a few rows or into one phrase."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from gitsync.model.plan import Effect, Impact, Report
from gitsync.model.words import counted
from gitsync.nodes.topology import ANY_POOL
from gitsync.report.parts.clusters import listed_on, named_plans, on, unplanned

_VERBS = {
    Effect.REPLACE: "replace",
    Effect.REBOOT: "reboot",
    Effect.RETUNE: "re-tune",
    Effect.DEFERRED: "defer tuning on",
}
_LONGEST_POOL_LIST = 50  # characters; a commit status holds 140
_MOST_NODES = 6


class ClusterImpact(NamedTuple):
    cluster: str
    impact: Impact


class ImpactRow(NamedTuple):
    effect: Effect
    label: str
    amount: str
    who: str
    reason: str
    notes: list[str]


def hits(report: Report) -> list[ClusterImpact]:
    return [ClusterImpact(cluster, impact) for cluster, plan in named_plans(report) for impact in plan.impact]


def _grouped(
    found: Iterable[ClusterImpact], key: Callable[[Impact], Hashable] = lambda _: None
) -> list[list[ClusterImpact]]:
    """By effect, certainty and `key`; worst first, and then largest first."""
    by_key: dict[Hashable, list[ClusterImpact]] = defaultdict(list)
    for hit in found:
        by_key[hit.impact.effect, hit.impact.certain, key(hit.impact)].append(hit)
    return sorted(
        by_key.values(),
        key=lambda group: (-group[0].impact.effect.rank, not group[0].impact.certain, -_count(group)),
    )


def _count(group: list[ClusterImpact]) -> int:
    return sum(impact.count or 0 for _, impact in group)


def _uncounted(group: list[ClusterImpact]) -> bool:
    return any(impact.count is None for _, impact in group)


def _pools(group: list[ClusterImpact]) -> list[tuple[str, str]]:
    return list(dict.fromkeys((cluster, impact.pool.short) for cluster, impact in group))


def _in_words(pools: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Without a cluster, a label of the team's own may stand for any pool."""
    return [(cluster, "some pool" if name == ANY_POOL else name) for cluster, name in pools]


def impact_rows(found: list[ClusterImpact], most: int) -> list[ImpactRow]:
    """Rows beyond `most` are folded into one for each effect, so that no effect and no node is dropped."""
    alike = _grouped(found, lambda impact: (impact.pool.kind, impact.reason, impact.notes, impact.rounds))
    folded = _grouped(hit for group in alike[most:] for hit in group)
    return [_row(group) for group in alike[:most] + folded]


def _row(group: list[ClusterImpact]) -> ImpactRow:
    first, count = group[0].impact, _count(group)
    reasons = {impact.reason for _, impact in group}
    others = f" (and {counted(len(reasons) - 1, 'other reason')})" if len(reasons) > 1 else ""
    notes = [note for note in first.notes if all(note in impact.notes for _, impact in group)]
    if (most := max((impact for _, impact in group), key=lambda impact: impact.rounds)).rounds > 1:
        notes.insert(0, f"{rounds_of(most)}: {most.rounds_reason}")
        notes[1:1] = ["rollout.oneReboot: true makes it one"] if most.pausing_helps else []
    amount = counted(count, "node")
    if _uncounted(group):
        amount = f"{count}+ nodes" if count else "? nodes"
    label = first.effect if first.certain else f"may {first.effect}".replace("deferred", "defer")
    return ImpactRow(first.effect, label, amount, _who(group), first.reason + others, notes)


def rounds_of(impact: Impact) -> str:
    return f"up to {impact.rounds} {'reboots' if impact.effect is Effect.REBOOT else 'replacements'} each"


def _who(group: list[ClusterImpact]) -> str:
    pools, kinds = _pools(group), {impact.pool.kind for _, impact in group}
    kind = "NodePool" if kinds == {"NodePool"} else "pool"
    who = f"{kind if len(pools) == 1 else f'{len(pools)} {kind}s:'} {listed_on(pools, 3)}"
    if not all(impact.nodes for _, impact in group):
        return who
    # Sites often have nodes of the same names.
    several = len({cluster for cluster, _ in group}) > 1
    nodes = ((cluster if several else "", node) for cluster, impact in group for node in impact.nodes)
    return f"{listed_on(nodes, _MOST_NODES)} ({who})"


def phrase(found: Iterable[ClusterImpact]) -> str:
    """As in: replaces 12 nodes in clusters/web, may reboot 40 nodes in 7 pools."""
    return ", ".join(_clause(group) for group in _grouped(found))


def _clause(group: list[ClusterImpact]) -> str:
    first, count, pools = group[0].impact, _count(group), _pools(group)
    verb, space, rest = _VERBS[first.effect].partition(" ")
    does = f"{verb}s{space}{rest}" if first.certain else f"may {_VERBS[first.effect]}"
    nodes = counted(count, "node")
    if _uncounted(group):
        nodes = f"at least {nodes}" if count else "an unknown number of nodes"
    names = listed_on(_in_words(pools), 2).replace(", ", " and ").replace("; ", " and ")
    few = len(pools) <= 2 and len(names) <= _LONGEST_POOL_LIST
    clusters = {cluster for cluster, _ in pools}
    many = on(counted(len(pools), "pool"), *(clusters if len(clusters) == 1 else ()))
    return f"{does} {nodes} in {names if few else many}"


def conclusion(report: Report) -> str:
    """What closes the rows: totals where they are not plain to see, or the word that there are no rows."""
    if found := hits(report):
        rows = impact_rows(found, len(found))
        plain = len({row.label for row in rows}) == len(rows)
        return "" if plain else f"in all: {phrase(found)}"
    if not any(plan.changes for plan in report.plans):
        return ""
    if report.unassessed:
        return "no node is affected by what was assessed"
    return "no node is affected" + (" in the planned clusters" if any(map(unplanned, report.plans)) else "")
