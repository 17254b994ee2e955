"""Collects the findings about one manifest."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gitsync.model.desired import Origin
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Path
from gitsync.source.manifests.names import described, quoted
from gitsync.source.manifests.placeholders import placeholder


@dataclass(slots=True)
class Remarks:
    origin: Origin
    findings: list[Finding]
    silenced: frozenset[str] = frozenset()

    def error(self, rule: str, cause: str, fix: str, path: Path = (), inner: int | None = None) -> None:
        line = self.origin.line(path, inner)
        self.findings.append(Finding(Severity.ERROR, rule, cause, fix, self.origin.file, line))

    def warning(self, rule: str, cause: str, fix: str, path: Path = ()) -> None:
        if rule not in self.silenced:
            line = self.origin.line(path)
            self.findings.append(Finding(Severity.WARNING, rule, cause, fix, self.origin.file, line))

    def not_rendered(self, found: str, path: Path, inner: int | None = None) -> None:
        cause = f"{quoted(found)} is a template variable that was not rendered"
        fix = "write the value itself, or commit rendered manifests"
        if found.lstrip("${ ").startswith("vars."):
            fix = "write ${{ vars.NAME }}, and define it under the cluster's `vars` in gitsync.yaml"
        self.error("not-rendered", cause, fix, path, inner)

    def is_text(self, what: str, value: Any, path: Path, check: Callable[[str], str | None]) -> bool:
        """Whether `value` is a string with which `check` finds nothing wrong."""
        if not isinstance(value, str):
            self.error(
                "not-a-string", f"{what} is {described(value)}, not a string", "put it in quotes", path
            )
        elif not (fix := check(value)):
            return True
        elif found := placeholder(value):
            self.not_rendered(found, path)
        else:
            self.error("invalid-metadata", f"{what} cannot be {quoted(value)}", fix, path)
        return False
