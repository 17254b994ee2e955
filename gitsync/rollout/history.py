"""The entry that a pass leaves in the record."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from gitsync.diff.operation import Operation
from gitsync.model.control import ControlCommand
from gitsync.model.desired import Commit
from gitsync.model.plan import Result
from gitsync.model.record import Drift, Pass, Record
from gitsync.rollout.schedule import Schedule

_HISTORY, _CHANGES, _MESSAGE, _HEADER = 30, 50, 1000, 200


def _line(operation: Operation) -> str:
    change = operation.change
    if change is None:
        return f"{operation.verb}d {operation.ref}"
    remark = " (interim)" if operation.interim else " (drift)" if change.drift else ""
    return f"{change.action} {change.ref}{remark}"


@dataclass
class Account:
    """What the rounds of one pass have written in one cluster, and on whose word."""

    changes: list[str] = field(default_factory=list)
    drifts: list[Drift] = field(default_factory=list)
    approval: ControlCommand | None = None

    def add(self, schedule: Schedule, done: Sequence[Operation]) -> None:
        self.changes += map(_line, sorted(done, key=lambda operation: (operation.stage, operation.ref)))
        for change in (
            each.change for each in done if each.change and each.change.drift and not each.interim
        ):
            self.drifts += [
                Drift(str(change.ref), ".".join(each.path), each.manager or "") for each in change.fields
            ]
        approval, written = schedule.situation.approval, {operation.ref for operation in done}
        if approval.approval and any(
            approval.covers(g) and written.intersection(g.refs) for g in schedule.ready
        ):
            self.approval = approval.approval.order

    def noted(self, record: Record, entry: Pass, commit: Commit | None) -> Record:
        """A pass that ends as the last one did leaves the record alone, so a cron job does not flood it."""
        entry = replace(
            entry,
            message=entry.message[:_MESSAGE],
            changes=tuple(self.changes[:_CHANGES]),
            more=max(0, len(self.changes) - _CHANGES),
            drifts=tuple(self.drifts[:_CHANGES]),
            approval=self.approval,
        )
        if commit:
            author, subject = commit.author[:_HEADER], commit.subject[:_HEADER]
            entry = replace(entry, revision=commit.sha, author=author, subject=subject)
        last, ending = record.last, (entry.revision, entry.result, entry.message)
        if last and not self.changes and (last.revision, last.result, last.message) == ending:
            return record
        recovered = last is not None and (last.result is Result.FAILED or last.reverted > entry.reverted)
        newly_held = entry.result is Result.HELD and (last is None or last.result is not Result.HELD)
        notable = self.changes or entry.result is Result.FAILED or recovered or newly_held
        history = (entry, *record.history)[:_HISTORY] if notable else record.history
        return replace(record, last=entry, history=history)
