"""Failures that reach the user as a finding instead of a traceback."""

from dataclasses import replace

from gitsync.model.findings import Finding, Severity


class GitsyncError(Exception):
    rule = "failed"

    def __init__(
        self, cause: str, fix: str = "", *, rule: str = "", file: str | None = None, line: int | None = None
    ) -> None:
        super().__init__(cause)
        self.cause, self.fix, self.file, self.line = cause, fix, file, line
        if rule:
            self.rule = rule

    def finding(self, cluster: str | None = None) -> Finding:
        found = Finding(Severity.ERROR, self.rule, self.cause, self.fix, self.file, self.line)
        return replace(found, cluster=cluster, stops_fleet=self.file is not None)

    def __str__(self) -> str:
        return str(self.finding())


class InputError(GitsyncError):
    """A file, flag or variable is wrong. Trying again will not help."""

    rule = "bad-input"


class SourceError(GitsyncError):
    """Git could not deliver the commit."""

    rule = "source-failed"


class ForgeError(GitsyncError):
    """The forge's API refused or did not answer."""

    rule = "forge-failed"


class ClusterError(GitsyncError):
    """The API server refused (`status` is its HTTP status) or did not answer (`status` is 0)."""

    rule = "cluster-failed"

    def __init__(self, cause: str, fix: str = "", *, rule: str = "", status: int = 0) -> None:
        super().__init__(cause, fix, rule=rule)
        self.status = status


class Stopped(GitsyncError):
    """The deadline passed, or a signal asked for a stop."""

    rule = "stopped"
