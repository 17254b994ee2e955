"""What gitsync has to say against its input or a cluster."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from gitsync.model.objects import Ref


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True, slots=True)
class Finding:
    """An error or a warning.

    `rule` is a stable name from `rules.RULES`. `cause` and `fix` have no full stop.
    """

    severity: Severity
    rule: str
    cause: str
    fix: str = ""
    file: str | None = None
    line: int | None = None
    ref: Ref | None = None
    cluster: str | None = None
    stops_fleet: bool = True  # an error is the commit's, and not just the trouble of one cluster
    since: int = 0  # the first minor release of OpenShift 4 in which it holds

    @property
    def is_outage(self) -> bool:
        """Of a cluster that could not be read: whether it is down, as against one that refuses gitsync."""
        return self.rule in ("unreachable", "cluster-failed", "stopped")

    @property
    def message(self) -> str:
        subject = f"{self.ref}: " if self.ref else ""
        return subject + self.cause + (f"; {self.fix}" if self.fix else "")

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{place}: {self.message}" if place else self.message


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity is Severity.ERROR]


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for."""
    by_lower = {name.lower(): name for name in sorted(known)}
    found = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=0.75)
    return by_lower[found[0]] if found else None


def did_you_mean(word: str, known: Iterable[str], otherwise: str) -> str:
    """A fix: the likely word if there is one."""
    likely = closest(word, known)
    return f"did you mean {likely!r}?" if likely else otherwise
