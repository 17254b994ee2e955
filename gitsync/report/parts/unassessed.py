"""What a report could not judge."""

from gitsync.model.plan import Report
from gitsync.model.words import counted, listed
from gitsync.report.parts.layout import Line, Tone, place, wrap

TITLE = "Not assessed"
_MOST_ROWS = 30


def unassessed_phrase(report: Report) -> str:
    """As in: 2 unassessed changes may affect nodes."""
    if not report.unassessed:
        return ""
    noun = "change" if any(entry.changed for entry in report.unassessed) else "object"
    return f"{counted(len(report.unassessed), f'unassessed {noun}')} may affect nodes"


def unassessed_rows(report: Report) -> dict[str, list[str]]:
    """Each reason, with the places that it holds for."""
    rows: dict[str, list[str]] = {}
    for entry in report.unassessed:
        rows.setdefault(entry.reason, []).append(place(entry.file, entry.line))
    return rows


def unassessed_lines(report: Report, width: int) -> list[Line]:
    rows = list(unassessed_rows(report).items())
    lines = []
    for reason, places in rows[:_MOST_ROWS]:
        lines += wrap("  ? ", listed(places, 10), width, Tone.YELLOW) + wrap("      ", reason, width)
    if rest := sum(len(places) for _, places in rows[_MOST_ROWS:]):
        lines += wrap("  ", f"... and {rest} more; `-o json` has them all", width, Tone.DIM)
    return lines
