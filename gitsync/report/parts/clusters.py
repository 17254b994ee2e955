"""When output names a cluster, and what it says of one that has no plan."""

from collections.abc import Iterable, Sequence

from gitsync.model.plan import Plan, Report, Result
from gitsync.model.words import counted, listed

_MOST_LISTS = 3


def worth_naming(clusters: Sequence[str]) -> bool:
    return any(name != "default" for name in clusters) or len(clusters) > 1


def sole_cluster(report: Report) -> str:
    """The cluster of a report that is about one alone, to be named once instead of in each line."""
    names = [plan.cluster for plan in report.plans]
    return names[0] if len(names) == 1 and report.command != "validate" and worth_naming(names) else ""


def named_plans(report: Report) -> list[tuple[str, Plan]]:
    """Each plan with the name that its lines carry: its cluster's in a fleet, and otherwise none."""
    return [(plan.cluster if report.plans[1:] else "", plan) for plan in report.plans]


def on(subject: object, *clusters: str) -> str:
    """As in: clusters/web on east, west."""
    names = listed(distinct(clusters))
    return f"{subject} on {names}" if names else str(subject)


def listed_on(subjects: Iterable[tuple[str, object]], most: int) -> str:
    """Subjects before their clusters, which share a list if they can: a, b on east, west; a on north."""
    by_cluster: dict[str, list[object]] = {}
    for cluster, subject in dict.fromkeys(subjects):
        by_cluster.setdefault(cluster, []).append(subject)
    alike: dict[tuple[object, ...], list[str]] = {}
    for cluster, own in by_cluster.items():
        alike.setdefault(tuple(own), []).append(cluster)
    lists = list(alike.items())
    parts = [on(listed(own, most), *clusters) for own, clusters in lists[:_MOST_LISTS]]
    if rest := sum(len(clusters) for _, clusters in lists[_MOST_LISTS:]):
        parts.append(f"more on {counted(rest, 'other cluster')}")
    return "; ".join(parts)


def distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]


def unplanned(plan: Plan) -> bool:
    """Whether the pass ended before it compared anything, so that an empty plan means "unknown"."""
    stood_back = plan.result in (Result.BUSY, Result.SUSPENDED) and not plan.unchanged
    return not plan.changes and (plan.result is Result.FAILED or stood_back)


def uncounted(report: Report, plan: Plan) -> bool:
    """Whether a diff lacks the pools, as it does offline. Then its waves, guards and digest are guesses."""
    return report.result is None and any(impact.count is None for impact in plan.impact)


def nothing_planned(report: Report) -> bool:
    if report.plans:
        return all(map(unplanned, report.plans))
    return report.failed or report.result not in (None, Result.SYNCED)
