"""Receipts in words, for both text and Markdown."""

from collections.abc import Iterator, Sequence
from datetime import UTC
from typing import NamedTuple

from gitsync.model.durations import format_duration
from gitsync.model.status import Status
from gitsync.model.tracking import Outcome, Receipt
from gitsync.model.version import VERSION
from gitsync.model.words import counted, listed
from gitsync.report.parts.clusters import on, worth_naming
from gitsync.report.parts.layout import moment
from gitsync.report.receipts.selection import rollouts

NOT_OBSERVED = "not observed"
_MOST_NODES = 8


class ReceiptRow(NamedTuple):
    """One rollout of a cluster. `cluster` is empty where its name is not worth showing."""

    receipt: Receipt
    status: Status
    cluster: str

    @property
    def is_open(self) -> bool:
        """A rollout that has neither finished nor stayed in view was overtaken by a later write."""
        followed = ((each.pool, each.since) for each in self.status.progress)
        return self.receipt.finished is None and (self.receipt.pool, self.receipt.started) in followed

    @property
    def where(self) -> str:
        wave = f" (wave {self.receipt.wave})" if self.receipt.wave else ""
        return on(self.receipt.pool, self.cluster) + wave

    @property
    def promised(self) -> str:
        if self.receipt.promised.effect is None:
            return "no disruption"
        return ("" if self.receipt.certain else "may ") + _effect(self.receipt.promised)

    @property
    def observed(self) -> str:
        seen = self.receipt.observed
        if not seen.basis:
            return NOT_OBSERVED
        what = _effect(seen) if seen.effect else "no node disrupted"
        nodes = f": {listed(seen.nodes, _MOST_NODES)}" if seen.nodes else ""
        return f"{what}{' so far' if self.is_open else ''} (by {seen.basis}){nodes}"

    @property
    def approved(self) -> str:
        return self.receipt.approval.told if self.receipt.approval else ""

    @property
    def took(self) -> str:
        started, finished = self.receipt.started, self.receipt.finished
        span = format_duration((finished or self.status.time) - started)
        start = moment(started.astimezone(UTC))
        if finished:
            return f"{span}, from {start}"
        if self.is_open:
            return f"{span} so far, from {start}"
        return f"from {start} until a later write overtook it"

    @property
    def evidence(self) -> dict[str, str]:
        """What a bug report needs. It names objects, and holds nothing of their content."""
        return {
            "gitsync": VERSION,
            "commit": self.receipt.revision,
            "written": ", ".join(map(str, self.receipt.objects)),
            "seen": self.receipt.surprise,
        }

    @property
    def commands(self) -> list[str]:
        """Those that write the files for a bug report."""
        cluster = f" --cluster {self.cluster}" if self.cluster else ""
        return [
            f"gitsync snapshot{cluster} > snapshot.json",
            f"gitsync report {self.receipt.revision[:12]}{cluster} -o json > report.json",
        ]


def _effect(outcome: Outcome) -> str:
    nodes = "an unknown number of nodes" if outcome.count is None else counted(outcome.count, "node")
    return f"{outcome.effect}, {nodes}"


def by_commit(statuses: Sequence[Status]) -> Iterator[tuple[str, list[ReceiptRow]]]:
    """Each commit's heading and rollouts, in the order in which they began."""
    named = worth_naming([status.cluster for status in statuses])
    rows = (ReceiptRow(each, s, s.cluster if named else "") for s in statuses for each in rollouts(s))
    found: dict[tuple[str, bool], list[ReceiptRow]] = {}
    for row in sorted(rows, key=lambda row: row.receipt.started):
        found.setdefault((row.receipt.revision, row.receipt.rollback), []).append(row)
    subjects = {p.revision: p.subject for s in statuses if s.record for p in s.record.history}
    for (revision, rollback), some in found.items():
        what = "Rollback to commit" if rollback else "Commit"
        yield f"{what} {revision[:12] or '(unknown)'} {subjects.get(revision, '')}".rstrip(), some


def summary(rows: list[ReceiptRow]) -> str:
    receipts = [row.receipt for row in rows]
    surprises = sum(bool(each.surprise) for each in receipts)
    counts = {
        "failed": sum(each.phase.failed for each in receipts),
        "under way": sum(row.is_open and not row.receipt.phase.failed for row in rows),
        NOT_OBSERVED: sum(not each.observed.basis for each in receipts),
    }
    parts = [counted(len(receipts), "rollout"), *(f"{n} {what}" for what, n in counts.items() if n)]
    parts.append(counted(surprises, "surprise") if surprises else "no surprise")
    ends = [each.finished for each in receipts if each.finished]
    if len(ends) == len(receipts):
        parts.append(f"{format_duration(max(ends) - min(each.started for each in receipts))} in all")
    return ", ".join(parts)
