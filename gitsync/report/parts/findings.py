"""Findings in reading order, with one that several clusters share shown once."""

from collections.abc import Iterable
from dataclasses import replace

from gitsync.model.findings import Finding, Severity
from gitsync.model.plan import Report
from gitsync.report.parts.clusters import on, worth_naming
from gitsync.report.parts.layout import Line, Tone, place, wrap


def merged(report: Report) -> dict[Finding, list[str]]:
    """Each finding, errors first, with the clusters to name for it."""
    names = {plan.cluster for plan in report.plans} | {
        each.cluster for each in report.findings if each.cluster
    }
    # A lone cluster is named above its plan, but a report that stops at errors has no plans.
    named = len(names) > 1 or (not report.plans and worth_naming(list(names)))
    found: dict[Finding, list[str]] = {}
    for finding in sorted(report.findings, key=_order):
        clusters = found.setdefault(replace(finding, cluster=None), [])
        if named and finding.cluster:
            clusters.append(finding.cluster)
    return found


def _order(finding: Finding) -> tuple[bool, bool, str, int]:
    """What gitsync merely passes over comes after what is wrong."""
    foreign = finding.rule in ("skipped-kind", "not-a-manifest")
    return finding.severity is not Severity.ERROR, foreign, finding.file or "", finding.line or 0


def tally(findings: Iterable[Finding]) -> tuple[int, int]:
    """The numbers of errors and of warnings."""
    severities = [finding.severity for finding in findings]
    return severities.count(Severity.ERROR), severities.count(Severity.WARNING)


def cause(finding: Finding) -> str:
    return replace(finding, fix="").message


def finding_lines(finding: Finding, clusters: list[str], width: int) -> list[Line]:
    where = place(finding.file, finding.line)
    head = on(f"{finding.severity} [{finding.rule}]", *clusters)
    tone = Tone.RED if finding.severity is Severity.ERROR else Tone.YELLOW
    lines = wrap("", f"{where}: {head}" if where else head, width, tone, hang=2)
    lines += wrap("    ", cause(finding), width)
    return lines + (wrap("    fix: ", finding.fix, width) if finding.fix else [])
