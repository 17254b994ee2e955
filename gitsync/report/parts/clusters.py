"""When output names a cluster, and what it says of one that has no plan."""

from collections.abc import Iterable, Sequence

from gitsync.model.plan import Phase, Plan, Report, Result
from gitsync.model.words import listed


def worth_naming(clusters: Sequence[str]) -> bool:
    return any(name != "default" for name in clusters) or len(clusters) > 1


def _involved(report: Report) -> list[Plan]:
    """The plans with a change or a rollout to tell of."""
    return [
        plan
        for plan in report.plans
        if plan.changes or plan.impact or any(pool.phase is not Phase.DONE for pool in plan.progress)
    ]


def sole_cluster(report: Report) -> str:
    """The one cluster that all changes and rollouts are in, to be named once instead of in each line."""
    plans = _involved(report) or report.plans
    named = report.command != "validate" and worth_naming([plan.cluster for plan in report.plans])
    return plans[0].cluster if named and len(plans) == 1 else ""


def named_plans(report: Report, *, sole: bool = False) -> list[tuple[str, Plan]]:
    """Each plan with the name that its lines carry, or "". With `sole`, a fleet's sole cluster keeps its."""
    unnamed = "" if sole else sole_cluster(report)
    fleet = len(report.plans) > 1
    return [(plan.cluster if fleet and plan.cluster != unnamed else "", plan) for plan in report.plans]


def on(subject: object, *clusters: str) -> str:
    """As in: clusters/web on east, west."""
    names = listed(distinct(clusters))
    return f"{subject} on {names}" if names else str(subject)


def listed_on(subjects: Iterable[tuple[str, object]], most: int) -> str:
    """Subjects after their clusters, as in: a, b on east. A cluster that all are in is named once."""
    found = list(dict.fromkeys(subjects))
    if len({cluster for cluster, _ in found}) == 1:
        return on(listed((subject for _, subject in found), most), found[0][0])
    return listed((on(subject, cluster) for cluster, subject in found), most)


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
