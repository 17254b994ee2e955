"""A report as a pull-request comment."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

from gitsync.model.plan import Report
from gitsync.model.words import counted, listed
from gitsync.report.parts import progress
from gitsync.report.parts.changes import ClusterChange, clusters_of, group_lines, groups, objects_of
from gitsync.report.parts.clusters import on, sole_cluster
from gitsync.report.parts.findings import cause, merged
from gitsync.report.parts.impact import conclusion, hits, impact_rows
from gitsync.report.parts.layout import Line, Tone, place
from gitsync.report.parts.operations import OTHER_WRITES, operation_rows
from gitsync.report.parts.schedule import remarks, step_rows
from gitsync.report.parts.unassessed import TITLE, unassessed_rows
from gitsync.report.parts.values import line_diff
from gitsync.report.parts.verdict import outcomes, summary, verdict, writes
from gitsync.report.quoting import code, fenced, html_code, prose, table_head, table_row
from gitsync.report.text import CONFIG_CHANGE

_WIDTH = 96  # what a comment's code block shows without scrolling
_MOST_IMPACT_ROWS = 30
_GUTTER = {Tone.GREEN: "+", Tone.RED: "-", Tone.YELLOW: "!"}


@dataclass
class _Section:
    """Items that are each whole Markdown, so that any of them can be left out."""

    noun: str
    opening: str
    items: list[str]
    kept: list[str] = field(default_factory=list)


def render(report: Report, *, limit: int = 65536) -> str:
    """The verdict and the totals are always there, even if they alone exceed `limit`."""
    cluster = sole_cluster(report)
    totals = (f"Cluster {cluster}: " if cluster else "") + "; ".join(summary(report))
    head = f"### {prose(verdict(report))}\n\n{prose(totals)}\n"
    if report.config_change:
        head += f"\n> **{CONFIG_CHANGE}**\n"
    diffs = _Section("diff", "\n#### Changes\n", [_diff(group) for group in groups(report)])
    sections = [*_sections(report), diffs]
    whole = head + "".join(section.opening + "".join(section.items) for section in sections if section.items)
    if len(whole) <= limit:
        return whole
    room = limit - len(head) - len(_left_out(sections))
    _fill([diffs], _fill(sections[:-1], room))
    body = "".join(section.opening + "".join(section.kept) for section in sections if section.kept)
    cut = head + body + _left_out(sections)
    return cut if len(cut) <= limit else head


def _fill(sections: list[_Section], room: int) -> int:
    """Keep items from each section in turn, so that a flood of one kind cannot crowd out the others."""
    for items in zip_longest(*(section.items for section in sections)):
        for section, item in zip(sections, items, strict=True):
            if item and (size := len(item) + (0 if section.kept else len(section.opening))) <= room:
                section.kept.append(item)
                room -= size
    return room


def _left_out(sections: list[_Section]) -> str:
    missing = ((len(section.items) - len(section.kept), section.noun) for section in sections)
    what = ", ".join(counted(count, noun) for count, noun in missing if count)
    return f"\n**Left out to fit:** {what}. `-o json` has everything.\n"


def _sections(report: Report) -> list[_Section]:
    results = [writes(report), progress.finished(report), *(text for _, text in outcomes(report))]
    config = line_diff(*report.config_change, "", _WIDTH, 200) if report.config_change else []
    closing = conclusion(report)
    operations = [[prose(cell) for cell in row] for row in operation_rows(report)]
    impact, schedule = _impact(report), _schedule(report)
    return [
        _Section("settings diff", "\n", [fenced((line.text for line in config), "diff")] if config else []),
        _Section("result", "\n", [f"- {prose(text)}\n" for text in results if text]),
        _Section("finding", "\n#### Findings\n\n", _findings(report)),
        _Section("unassessed item", f"\n#### {TITLE}\n\n", _unassessed(report)),
        _table("impact row", "Impact", ["Effect", "Nodes", "Where", "Why"], impact),
        _Section("impact total", _under("Impact", impact), [f"\n{prose(closing)}\n"] if closing else []),
        _table("schedule row", "Schedule", ["Wave", "When", "What", "Details"], schedule),
        _Section("schedule remark", _under("Schedule", schedule), _remarks(report)),
        _table("other write", OTHER_WRITES, ["Write", "Object", "Why"], operations),
        _table("pool", "Progress", ["Phase", "Pool", "Detail"], _progress(report)),
        _Section("note", "", [f"\nNote: {prose(note)}\n" for note in report.notes]),
    ]


def _table(noun: str, title: str, columns: list[str], rows: list[list[str]]) -> _Section:
    opening = f"\n#### {title}\n\n{table_head(columns)}"
    return _Section(noun, opening, [table_row(cells) for cells in rows])


def _under(title: str, rows: list[list[str]]) -> str:
    """The heading for what follows a table, if there is no table to bring it."""
    return "" if rows else f"\n#### {title}\n"


def _lines(texts: Iterable[str]) -> str:
    return "<br>".join(prose(text) for text in texts if text)


def _findings(report: Report) -> list[str]:
    items = []
    for finding, clusters in merged(report).items():
        where = f" at {code(place(finding.file, finding.line))}" if finding.file else ""
        head = f"**{finding.severity}** {code(finding.rule)}{where} {prose(on('', *clusters))}".rstrip()
        items.append(f"- {head}<br>{_lines([cause(finding), finding.fix and f'Fix: {finding.fix}'])}\n")
    return items


def _unassessed(report: Report) -> list[str]:
    return [
        f"- {listed(map(code, places), 10)}<br>{prose(reason)}\n"
        for reason, places in unassessed_rows(report).items()
    ]


def _impact(report: Report) -> list[list[str]]:
    return [
        [
            f"**{row.label}**" if row.effect.disruptive else row.label,
            row.amount.split()[0],
            prose(row.who),
            _lines([row.reason, *row.notes]),
        ]
        for row in impact_rows(hits(report), _MOST_IMPACT_ROWS)
    ]


def _schedule(report: Report) -> list[list[str]]:
    return [
        [
            prose(row.wave),
            row.state,
            prose(row.what),
            _lines([*(detail.removeprefix("why: ") for detail in row.details), row.objects]),
        ]
        for row in step_rows(report)
    ]


def _remarks(report: Report) -> list[str]:
    # `approve` takes only a digest that a sync is waiting for.
    verb = "After the merge, run" if report.command == "review" else "Run"
    return [
        f"\n{prose(text)}" + (f"<br>{verb} {code(run)}\n" if run else "\n") for text, run in remarks(report)
    ]


def _progress(report: Report) -> list[list[str]]:
    return [
        [pool.phase, prose(progress.subject(cluster, pool)), prose(pool.detail)]
        for cluster, pool in progress.urgent_first(progress.unfinished(report))
    ]


def _diff(group: list[ClusterChange]) -> str:
    change, others = group[0].change, len(objects_of(group)) - 1
    title = f"{change.action} {html_code(str(change.ref))}" + (f" and {others} more" if others else "")
    title += f" on {html_code(listed(clusters))}" if (clusters := clusters_of(group)) else ""
    title += " (cosmetic)" if change.cosmetic else ""
    body = fenced(map(_marked, group_lines(group, _WIDTH)), "diff")
    return f"\n<details><summary>{title}</summary>\n\n{body}\n</details>\n"


def _marked(line: Line) -> str:
    """Forges colour a diff by its first column."""
    return f"{_GUTTER.get(line.tone, ' ')} {line.text}"
