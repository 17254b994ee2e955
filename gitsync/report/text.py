"""A report for a terminal or a log."""

from gitsync.model.plan import Effect, Report, Result
from gitsync.report.parts import progress
from gitsync.report.parts.changes import change_sections, cluster_heading
from gitsync.report.parts.clusters import distinct, named_plans, on, sole_cluster
from gitsync.report.parts.findings import finding_lines, merged
from gitsync.report.parts.impact import conclusion, hits, impact_rows
from gitsync.report.parts.layout import Line, Tone, column_for, page, row, safe, titled, wrap
from gitsync.report.parts.operations import OTHER_WRITES, operation_rows
from gitsync.report.parts.schedule import approve_command, remarks, step_rows, wait_text
from gitsync.report.parts.unassessed import TITLE, unassessed_lines
from gitsync.report.parts.values import line_diff
from gitsync.report.parts.verdict import outcomes, result_tone, summary, writes

CONFIG_CHANGE = "gitsync.yaml changes. It decides which clusters get what, and how fast."
_EFFECT_TONES = {Effect.REPLACE: Tone.RED, Effect.REBOOT: Tone.YELLOW}
_MOST_IMPACT_ROWS = 5
_MOST_POOLS = 10


def render(report: Report, *, width: int = 80, colour: bool = False) -> str:
    findings = [line for item in merged(report).items() for line in finding_lines(*item, width)]
    sections = [
        *change_sections(report, width),
        findings,
        titled("Impact", _impact(report, width)),
        titled(TITLE, unassessed_lines(report, width)),
        titled("Schedule", _schedule(report, width)),
        titled(OTHER_WRITES, _operations(report, width)),
        titled("Progress", _progress(report, width)),
        _notes(report, width),
        _config_change(report, width),
        _ending(report, width),
    ]
    first, *rest = filter(None, sections)
    return page([cluster_heading(distinct([sole_cluster(report)]), width) + first, *rest], colour)


def progress_lines(report: Report) -> list[str]:
    """One statement for each pool and each wait. A line stays the same until what it says changes."""
    plans = named_plans(report)
    lines = [progress.statement(cluster, pool) for cluster, plan in plans for pool in plan.progress]
    for cluster, plan in plans:
        waits = [(step.wave, step.wait) for step in plan.steps if step.wait]
        for wave, wait in waits:
            lines.append(
                f"{on(f'wave {wave}' if wave else 'changes', cluster)}: {wait.result}, {wait_text(wait)}"
            )
        if plan.needs_approval and plan.digest:
            lines.append(f"{on('to go on', cluster)}: {approve_command(plan.digest)}")
        # While pools roll, the message only repeats their lines.
        explained = waits or (plan.progress and plan.result is Result.WAITING)
        if plan.result and plan.message and not explained:
            lines.append(f"{on('skipped' if plan.skipped else plan.result, cluster)}: {plan.message}")
    return distinct(map(safe, lines))


def _impact(report: Report, width: int) -> list[Line]:
    rows = impact_rows(hits(report), _MOST_IMPACT_ROWS)
    labels, amounts = column_for((r.label for r in rows), width), column_for((r.amount for r in rows), width)
    column = column_for((r.who for r in rows), width // 2)
    lines = []
    for each in rows:
        # "1 node " keeps its digit in line with those of "12 nodes".
        amount = (
            each.amount if each.amount.endswith("s") or amounts == len(each.amount) else f"{each.amount} "
        )
        lead = f"  {each.label:<{labels}}  {amount:>{amounts}}  "
        lines += row(lead, each.who, column, [each.reason], width, _EFFECT_TONES.get(each.effect, Tone.PLAIN))
        if each.notes:
            lines += wrap(" " * (len(lead) + 2), "; ".join(each.notes), width)
    closing = conclusion(report)
    return lines + (wrap("  ", closing, width, hang=4) if closing else [])


def _schedule(report: Report, width: int) -> list[Line]:
    rows = step_rows(report)
    states = column_for((each.state for each in rows), width)
    lines, wave = [], ""
    for each in rows:
        if each.wave != wave:
            wave = each.wave
            lines += wrap("  ", f"wave {wave}" if wave else "in no wave", width)
        lead = f"{'    ' if wave else '  '}{each.state:<{states}}  "
        lines += wrap(lead, each.what, width, result_tone(each.state))
        for detail in distinct([each.objects, *each.details]):
            lines += wrap(" " * len(lead), detail, width, hang=len(lead) + 2)
    for text, command in remarks(report):
        lines += wrap("  ", text, width, hang=4)
        if command:  # never wrapped, so that it can be pasted
            lines.append(Line(f"    {safe(command)}", Tone.BOLD))
    return lines


def _operations(report: Report, width: int) -> list[Line]:
    rows = operation_rows(report)
    verbs, lines = column_for((each.verb for each in rows), width), []
    for verb, objects, why in rows:
        lines += row(f"  {verb:<{verbs}}  ", objects, 0, [why], width, Tone.PLAIN)
    return lines


def _notes(report: Report, width: int) -> list[Line]:
    """Those of a rollback say what has been ordered, which is what it is run for."""
    if report.command == "rollback":
        return [line for note in report.notes for line in wrap("", note, width, Tone.BOLD, hang=2)]
    return [line for note in report.notes for line in wrap("note: ", note, width)]


def _progress(report: Report, width: int) -> list[Line]:
    lines = progress.pool_lines(progress.unfinished(report), width, _MOST_POOLS)
    done = progress.finished(report)
    return lines + (wrap("  ", done, width, Tone.GREEN, hang=4) if done else [])


def _config_change(report: Report, width: int) -> list[Line]:
    if report.config_change is None:
        return []
    return wrap("! ", CONFIG_CHANGE, width, Tone.YELLOW) + line_diff(
        *report.config_change, "    ", width, 200
    )


def _ending(report: Report, width: int) -> list[Line]:
    tone = Tone.RED if report.failed else Tone.BOLD
    lines = [line for text in summary(report) for line in wrap("", text, width, tone, hang=2)]
    if written := writes(report):
        lines += wrap("", written, width, hang=2)
    for result, text in outcomes(report):
        lines += wrap("", text, width, result_tone(result), hang=2)
    return lines
