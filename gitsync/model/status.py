"""What `status` and `history` show of one cluster."""

from dataclasses import dataclass, field
from datetime import datetime

from gitsync.model.control import Approval, Control
from gitsync.model.findings import Finding, Severity
from gitsync.model.plan import Phase, Progress, Result
from gitsync.model.record import Pass, Record
from gitsync.model.tracking import Receipt


@dataclass(frozen=True)
class Status:
    """One cluster's state.

    `record` is None where gitsync has never synced, or where `problem` says why it cannot be read.
    """

    cluster: str
    time: datetime
    record: Record | None = None
    control: Control = field(default_factory=Control)
    progress: tuple[Progress, ...] = ()
    checked: datetime | None = None  # when a pass last held the Lease
    holder: str | None = None  # who holds it now
    problem: Finding | None = None
    receipts: tuple[Receipt, ...] = ()  # also of the rollouts under way, newest first

    @property
    def skipped(self) -> bool:
        """Whether it is down and a person has skipped it."""
        return self.problem is not None and self.problem.severity is Severity.WARNING

    @property
    def unreadable(self) -> bool:
        return self.problem is not None and not self.skipped

    @property
    def last(self) -> Pass | None:
        return self.record.last if self.record else None

    @property
    def approval(self) -> Approval | None:
        """The approval that has been given, while some of it is left."""
        approval, record = self.control.approval, self.record or Record()
        if approval is None or approval.order.time == record.spent:
            return None
        if record.grant is None or record.grant.approved != approval.order.time:
            return None if approval.taken else approval
        all_written = not record.digests and record.last is not None and record.last.result is Result.SYNCED
        return approval if record.grant.changes and not all_written else None

    @property
    def digest(self) -> str | None:
        """Names the plan that waits, whether or not it needs an approval."""
        return self.record.digests[0] if self.record and self.record.digests else None

    @property
    def awaited_digest(self) -> str | None:
        """An approval for one pool leaves the rest of the plan waiting for another."""
        if not (self.record and self.record.awaiting):
            return None
        approval = self.approval
        given = approval and not approval.pool and approval.digest in self.record.digests
        return None if given else self.digest

    @property
    def current(self) -> list[Progress]:
        """The progress, less what earlier commits finished: a pool that waits for this one is not done."""
        revision = self.last and self.last.revision
        earlier = {(each.pool, each.started) for each in self.receipts if each.revision != revision}
        return [
            each
            for each in self.progress
            if each.phase is not Phase.DONE or each.surprise or (each.pool, each.since) not in earlier
        ]

    @property
    def paused_pools(self) -> list[str]:
        """The short names of those that gitsync holds paused."""
        return sorted({each.pool.short for each in self.progress if each.paused})

    @property
    def is_moving(self) -> bool:
        """Whether a pool, or the next pass, will go on without a person."""
        if any(each.phase is not Phase.DONE and not each.phase.failed for each in self.progress):
            return True
        if self.last is None or self.control.suspended:
            return False
        just_approved = self.approval is not None and not self.approval.taken and self.digest is not None
        return just_approved or self.last.result is Result.WAITING
