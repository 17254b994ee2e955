"""A report for a GitHub Actions log: findings as workflow commands, then the text."""

import re

from gitsync.model.findings import Finding, Severity
from gitsync.model.plan import Report
from gitsync.report import text
from gitsync.report.parts.clusters import on
from gitsync.report.parts.findings import merged
from gitsync.report.parts.layout import safe

# The runner obeys "::" after any indentation, and its older form "##[" anywhere in a line.
_COMMAND = re.compile(r"(?m)^( *):(?=:)")
_UNASSESSED = "unassessed"


def render(report: Report) -> str:
    commands = "".join(_command(finding, clusters) for finding, clusters in merged(report).items())
    for entry in report.unassessed:
        commands += _command(
            Finding(Severity.WARNING, _UNASSESSED, entry.reason, "", entry.file, entry.line), []
        )
    return (commands + _COMMAND.sub(r"\1\\x3a", text.render(report))).replace("##[", "##\\x5b")


def _command(finding: Finding, clusters: list[str]) -> str:
    properties = {
        "file": finding.file,
        "line": finding.line if finding.file else None,
        "title": on(finding.rule, *clusters),
    }
    stated = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items() if value)
    return f"::{finding.severity} {stated}::{_message(finding.message)}\n"


def _message(value: str) -> str:
    return "%0A".join(safe(line).replace("%", "%25") for line in value.split("\n"))


def _property(value: str) -> str:
    return _message(value).replace(":", "%3A").replace(",", "%2C")
