"""The status of a fleet: one row for each cluster, then why clusters wait, and where someone must act."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gitsync.model.durations import format_duration
from gitsync.model.plan import Result
from gitsync.model.status import Status
from gitsync.model.words import listed
from gitsync.report.parts import facts
from gitsync.report.parts.findings import finding_lines
from gitsync.report.parts.layout import Line, Tone, safe, wrap
from gitsync.report.parts.progress import pool_lines, urgent_first
from gitsync.report.parts.verdict import result_tone

_COLUMNS = ("CLUSTER", "RESULT", "COMMIT", "CHECKED", "PLAN", "POOLS")
_MOST_POOLS = 5
_MOST_REASONS = 3


def fleet_sections(statuses: Sequence[Status], width: int) -> list[list[Line]]:
    """Clusters with the same to say share one section."""
    skipped = {name for status in statuses for name in status.control.skipped_clusters}
    down = {each.cluster for each in statuses if each.problem and each.problem.is_outage} - skipped
    waiting = {each.cluster: why for each in statuses if (why := _wait(each, skipped)) is not None}
    # A reason may name a cluster's own digest, so a large fleet can have as many reasons as clusters.
    reasons = dict(Counter(waiting.values()).most_common(_MOST_REASONS))
    untold = [name for name, reason in waiting.items() if reason not in reasons]
    whole = Counter(_fleet_digest(status) for status in statuses if status.awaited_digest)
    alike: dict[tuple[Line, ...], list[str]] = {}
    for status in statuses:
        told = waiting.get(status.cluster) in reasons
        lines = facts.fact_lines(facts.result_fact(status), width) if told else []
        lines += _detail(status, width, shared=whole[_fleet_digest(status)] > 1)
        # Time alone may never end a wait while a cluster is down.
        if waiting and status.cluster in down:
            command = f"gitsync dismiss --skip-cluster {status.cluster}"
            lines.append(Line(f"    to go on without it: {safe(command)}", Tone.BOLD))
        if lines:
            alike.setdefault(tuple(lines), []).append(status.cluster)
    details = [
        [*wrap("Clusters " if names[1:] else "Cluster ", listed(names, 8), width, Tone.BOLD), *lines]
        for lines, names in alike.items()
    ]
    if untold:
        more = f"Also waiting: {listed(untold, 8)}. To see why: gitsync status --cluster {untold[0]}"
        details.append(wrap("", more, width, hang=2))
    # Each cluster that could be reached has its own copy of such an order.
    orders = dict.fromkeys(fact for status in statuses for fact in facts.skipped(status, None))
    return [_table(statuses), *details, facts.fact_lines(orders, width)]


def _wait(status: Status, skipped: set[str]) -> str | None:
    """What its last pass waited for, unless that is a cluster which has been skipped since."""
    if status.last is None or _result(status)[0] is not Result.WAITING:
        return None
    why = status.last.message
    return None if any(f"--skip-cluster {name}`" in why for name in skipped) else why


def _fleet_digest(status: Status) -> str:
    return status.record.digests[-1] if status.record and status.record.digests else ""


def _result(status: Status) -> tuple[str, Tone]:
    if status.problem:
        return ("skipped", Tone.YELLOW) if status.skipped else ("unreadable", Tone.RED)
    if status.control.suspended:
        return Result.SUSPENDED, Tone.YELLOW
    if status.last is None:
        return "never synced", Tone.YELLOW
    troubled = any(each.needs_person for each in status.progress)
    return status.last.result, Tone.RED if troubled else result_tone(status.last.result)


def _pools(status: Status) -> str:
    # A pool counts once, by the most urgent of its rollouts.
    seen = reversed(urgent_first(("", each) for each in status.current))
    phases = {each.pool: "surprise" if each.surprise else str(each.phase) for _, each in seen}
    counts = Counter(reversed(phases.values()))
    counts["paused"] = len(status.paused_pools)
    counts["suspended"] = len(status.control.suspended_pools)
    counts["rolled back"] = len({pool for each in status.control.rollbacks for pool in each.pools})
    return ", ".join(f"{count} {what}" for what, count in counts.items() if count)


def _table(statuses: Sequence[Status]) -> list[Line]:
    rows, tones = [], []
    for status in statuses:
        result, tone = _result(status)
        commit = (status.last and status.last.revision) or ""
        checked = f"{format_duration(status.time - status.checked)} ago" if status.checked else ""
        cells = (status.cluster, result, commit[:12], checked, status.digest or "", _pools(status))
        rows.append([safe(cell) for cell in cells])
        tones.append(tone)
    widths = {
        column: max(len(title), *(len(row[column]) for row in rows))
        for column, title in enumerate(_COLUMNS)
        if any(row[column] for row in rows)
    }
    return [
        Line("  ".join(row[column].ljust(room) for column, room in widths.items()).rstrip(), tone)
        for row, tone in zip([list(_COLUMNS), *rows], [Tone.BOLD, *tones], strict=True)
    ]


def _to_act_on(status: Status, *, shared: bool) -> Iterator[facts.Fact]:
    last, digest = status.last, status.awaited_digest
    if last and last.result in (Result.HELD, Result.FAILED):
        yield from facts.result_fact(status)
    yield from facts.holds(status, None, f" --cluster {status.cluster}")
    if any(each.paused and each.needs_person for each in status.progress):
        yield from facts.paused(status)
    if digest:
        yield from facts.awaited(status, _fleet_digest(status) if shared else digest)


def _detail(status: Status, width: int, *, shared: bool) -> list[Line]:
    """With `shared`, other clusters wait for the same approval."""
    if status.problem:
        return finding_lines(status.problem, [], width)
    stuck = [("", each) for each in status.progress if each.needs_person]
    return facts.fact_lines(_to_act_on(status, shared=shared), width) + pool_lines(stuck, width, _MOST_POOLS)
