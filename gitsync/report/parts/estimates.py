"""How long the waves of a report are expected to take."""

from collections.abc import Iterator
from datetime import timedelta
from math import ceil

from gitsync.model.durations import format_duration
from gitsync.model.estimate import Estimate, across_clusters
from gitsync.model.plan import Report


def by_wave(report: Report, order: list[str]) -> list[Estimate]:
    """One estimate for each of the waves in `order` that has any."""
    parts: dict[str, list[Estimate]] = {wave: [] for wave in order}
    for estimate in (each for plan in report.plans for each in plan.estimates):
        parts.setdefault(estimate.wave, []).append(estimate)
    return [across_clusters(some) for some in parts.values() if some]


def _about(span: timedelta) -> str:
    return f"about {format_duration(timedelta(minutes=max(1, ceil(span.total_seconds() / 60))))}"


def overrun(estimate: Estimate) -> str | None:
    if estimate.window is None or not estimate.outlasts_window:
        return None
    who = f"wave {estimate.wave}" if estimate.wave else "the rollout"
    return (
        f"{who} will outlast its window: it rolls for {_about(estimate.rolling)}, and has "
        f"{format_duration(estimate.window)} until the window closes. A pool that has begun rolls on; "
        "the others wait for the next window"
    )


def statements(estimates: list[Estimate]) -> Iterator[str]:
    """A re-tune without a soak takes no time worth telling."""
    for each in (each for each in estimates if each.disruptive or each.soak):
        which = f" for wave {each.wave}" if each.wave else ""
        yield f"Estimate{which}: {_about(each.duration)} ({'; '.join(each.basis)})"
        if warning := overrun(each):
            yield f"Warning: {warning}"
