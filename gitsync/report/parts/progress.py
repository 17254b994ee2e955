"""How far each pool has come."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC

from gitsync.model.plan import Phase, Progress, Report
from gitsync.model.words import counted
from gitsync.report.parts.clusters import listed_on, named_plans, on
from gitsync.report.parts.layout import Line, Tone, moment, wrap

_URGENCY = [Phase.DEGRADED, Phase.TIMED_OUT, Phase.ROLLING, Phase.PENDING, Phase.SOAKING, Phase.DONE]

ClusterProgress = tuple[str, Progress]  # with its cluster's name, or ""


def unfinished(report: Report) -> list[ClusterProgress]:
    """A diff leaves the timeouts out, so that it reads the same whenever it is made."""
    return [
        (cluster, pool if report.result else replace(pool, times_out=None))
        for cluster, pool in _pools(report)
        if pool.phase is not Phase.DONE or pool.surprise
    ]


def finished(report: Report) -> str:
    """The pools that have finished and have nothing waiting, in a phrase. They are no news in a diff."""
    busy = {(cluster, pool.pool) for cluster, pool in unfinished(report)}
    waiting = ((cluster, step) for cluster, plan in named_plans(report) for step in plan.steps if step.wait)
    busy |= {(cluster, row.pool) for cluster, step in waiting for row in step.impact}
    done = [
        (cluster, pool.pool.short) for cluster, pool in _pools(report) if (cluster, pool.pool) not in busy
    ]
    return f"finished: {listed_on(sorted(done), 4)}" if done and report.result is not None else ""


def _pools(report: Report) -> list[ClusterProgress]:
    return [(cluster, progress) for cluster, plan in named_plans(report) for progress in plan.progress]


def urgent_first(found: Iterable[ClusterProgress]) -> list[ClusterProgress]:
    """A pool's re-tune and its reboot are followed apart. Where they say the same, the worse one stays."""
    alike: dict[object, list[ClusterProgress]] = defaultdict(list)
    for cluster, each in found:
        alike[cluster, each.pool, each.phase, each.detail].append((cluster, each))
    worst = (max(same, key=lambda pool: pool[1].effect.rank) for same in alike.values())
    return sorted(worst, key=lambda pool: _URGENCY.index(pool[1].phase))


def subject(cluster: str, progress: Progress) -> str:
    """As in: NodePool clusters/web (wave canary, replace, 12 nodes)."""
    facts = [f"wave {progress.wave}"] if progress.wave else []
    facts.append(progress.effect)
    if progress.count is not None:
        facts.append(counted(progress.count, "node"))
    return f"{on(progress.pool, cluster)} ({', '.join(facts)})"


def statement(cluster: str, progress: Progress) -> str:
    """A pool's line in a log."""
    return f"{subject(cluster, progress)}: {progress.phase}" + (
        f", {progress.detail}" if progress.detail else ""
    )


def tone_of(progress: Progress) -> Tone:
    return Tone.RED if progress.needs_person else Tone.GREEN if progress.phase is Phase.DONE else Tone.YELLOW


def detail(progress: Progress) -> str:
    """What was seen, and when the wait for it ends."""
    limit = f"; times out {moment(progress.times_out.astimezone(UTC))}" if progress.times_out else ""
    return (
        ("surprise: nothing promised this rollout; " if progress.surprise else "") + progress.detail + limit
    )


def pool_lines(found: list[ClusterProgress], width: int, most: int | None = None) -> list[Line]:
    ordered = urgent_first(found)
    shown = ordered[:most]
    column = max((len(progress.phase) for _, progress in shown), default=0)
    lines = []
    for cluster, progress in shown:
        lines += wrap(f"  {progress.phase:<{column}}  ", subject(cluster, progress), width, tone_of(progress))
        lines += wrap(" " * (column + 6), detail(progress), width) if progress.detail else []
    if rest := Counter(progress.phase for _, progress in ordered[len(shown) :]):
        phases = ", ".join(f"{count} {phase}" for phase, count in rest.items())
        lines += wrap("  ", f"... and {counted(rest.total(), 'more pool')}: {phases}", width, Tone.DIM)
    return lines
