"""What `status --watch` shows: progress bars on a terminal, and plain lines elsewhere."""

from collections import Counter
from collections.abc import Sequence

from gitsync.model.plan import Phase, Progress
from gitsync.model.status import Status
from gitsync.report.parts import progress
from gitsync.report.parts.clusters import distinct, on, worth_naming
from gitsync.report.parts.layout import Line, Tone, page, safe

_BAR = 20


def _named(statuses: Sequence[Status]) -> list[tuple[str, Status]]:
    named = worth_naming([status.cluster for status in statuses])
    return [(status.cluster if named else "", status) for status in statuses]


def _result(status: Status) -> str:
    if status.problem:
        return "skipped" if status.skipped else "unreadable"
    return status.last.result if status.last else "never synced"


def _why(status: Status) -> str:
    if status.problem:
        # The result before it says "skipped" already.
        return status.problem.cause.removeprefix("skipped ")
    return status.last.message if status.last else ""


def watch_lines(statuses: Sequence[Status]) -> list[str]:
    """One statement for each pool and each cluster. A line stays the same until what it says changes."""
    lines = []
    for cluster, status in _named(statuses):
        lines += [progress.statement(cluster, pool) for pool in status.current]
        lines.append(": ".join(filter(None, (on(_result(status), cluster), _why(status)))))
    return distinct(map(safe, lines))


def _bar(cluster: str, pool: Progress) -> Line:
    finished = pool.phase in (Phase.SOAKING, Phase.DONE)
    updated = pool.count if finished else 0 if pool.phase is Phase.PENDING else pool.updated
    if updated is None or not pool.count:
        filled, count = _BAR * finished, f"?/{'?' if pool.count is None else pool.count}"
    else:
        updated = min(updated, pool.count)
        filled, count = _BAR * updated // pool.count, f"{updated}/{pool.count}"
    phase = "surprise" if pool.surprise else "paused" if pool.paused and not pool.phase.failed else pool.phase
    facts = ", ".join(filter(None, (pool.wave and f"wave {pool.wave}", pool.effect)))
    text = f"[{'#' * filled:-<{_BAR}}] {count:>7}  {phase:<9}  {on(pool.pool.short, cluster)} ({facts})"
    return Line(text, progress.tone_of(pool))


def _frame(statuses: Sequence[Status], height: int) -> list[Line]:
    if len(statuses) == 1:
        head = ": ".join(filter(None, (_result(statuses[0]), _why(statuses[0]))))
    else:
        head = "Clusters: " + ", ".join(f"{n} {what}" for what, n in Counter(map(_result, statuses)).items())
    pools = ((cluster, each) for cluster, status in _named(statuses) for each in status.current)
    bars, room = [_bar(*pool) for pool in progress.urgent_first(pools)], max(1, height - 3)
    more = [Line(f"... and {len(bars) - room} more", Tone.DIM)] if bars[room:] else []
    return [Line(head, Tone.BOLD), *bars[:room], *more]


class LiveView:
    """A block of lines on a terminal. It fits the screen, as the cursor cannot go back beyond that."""

    def __init__(self) -> None:
        self._drawn = 0

    def redrawn(self, statuses: Sequence[Status], width: int, height: int, colour: bool) -> str:
        """What to print to put these statuses in the place of the last."""
        lines = [Line(safe(text)[: width - 1], tone) for text, tone in _frame(statuses, height)]
        erase = f"\x1b[{self._drawn}F\x1b[J" if self._drawn else ""
        self._drawn = len(lines)
        return erase + page([lines], colour)
