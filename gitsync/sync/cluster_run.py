"""One cluster's part in a pass: its Lease, its writes and its record."""

import logging
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime

from gitsync.cluster.lease import Busy
from gitsync.cluster.reader import Reader
from gitsync.cluster.stored import Stored
from gitsync.cluster.writer import GRACE_SECONDS, Writer
from gitsync.diff.draft import Draft, Request
from gitsync.model.desired import Commit
from gitsync.model.errors import GitsyncError
from gitsync.model.findings import Finding, Severity, errors
from gitsync.model.notice import Event, Notice, Outbox
from gitsync.model.plan import Plan, Progress, Result
from gitsync.model.record import Pass, Record
from gitsync.notify.notifier import Notifier
from gitsync.notify.outbox import queued
from gitsync.rollout import bookkeeping, fleet, progress
from gitsync.rollout.schedule import Schedule, next_step
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.secrets import redact
from gitsync.sync.execute import Applier
from gitsync.sync.reading import read_cluster

log = logging.getLogger(__name__)
# Tells the forge how a commit fared in a cluster. Given what was last posted, returns what is now.
StatusPoster = Callable[[str, Pass, Sequence[Progress], str], str]


@dataclass
class ClusterRun:
    """Once `plan.result` is FAILED or BUSY, it takes no further part."""

    name: str
    reader: Reader
    writer: Writer
    commit: Commit | None
    source: str
    deadline: Deadline
    post_status: StatusPoster | None = None
    notifier: Notifier | None = None
    findings: list[Finding] = field(default_factory=list)
    draft: Draft | None = None
    record: Record | None = None
    last_held: datetime | None = None  # the Lease, before this pass took it
    _stored: Stored | None = None
    _held: ExitStack = field(default_factory=ExitStack)
    _holding: bool = False
    _unsaved: Record | None = None
    _changes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.plan = Plan(self.name)

    @property
    def active(self) -> bool:
        return self.plan.result not in (Result.FAILED, Result.BUSY)

    def attempt(self, work: Callable[["ClusterRun"], None]) -> None:
        if not self.active:
            return
        try:
            work(self)
        except Busy as error:
            self.plan = replace(self.plan, result=Result.BUSY, message=error.cause)
        except GitsyncError as error:
            self.findings.append(error.finding(self.name))
            self.fail(str(error))

    def fail(self, message: str) -> None:
        if self.active:
            self.plan = replace(self.plan, result=Result.FAILED, message=message)

    def take_lease(self) -> None:
        self.last_held = self._held.enter_context(self.writer.holding(self.deadline))
        self._holding = True

    def read_record(self) -> None:
        stored = self.reader.stored(self.deadline)
        self.record, self._stored = stored.record(), stored

    def read_cluster(self, request: Request) -> None:
        stored = self.reader.stored(self.deadline)
        try:
            self.draft = read_cluster(self.reader, request, self.deadline, stored=stored)
        except GitsyncError:
            # A record that cannot be read is never overwritten, not even with the news of that.
            self.record, self._stored = stored.record(), stored
            raise
        self.record, self._stored = self.draft.live.record, stored
        self.findings += [finding for finding in self.draft.findings if finding not in self.findings]
        if self.record and self.record.source not in ("", self.source) and self.draft.edits:
            cause = f"the last sync came from {self.record.source}"
            fix = "if both sources are in use, give each its own --name"
            self.findings.append(Finding(Severity.WARNING, "source-changed", cause, fix, cluster=self.name))

    def adopt(self, draft: Draft, schedule: Schedule) -> None:
        """Takes a schedule as the plan, on top of what earlier rounds of this pass did."""
        self.plan = fleet.continued(self.plan, fleet.plan_of(draft, schedule))
        self.findings += [
            finding for finding in fleet.warnings(draft, schedule) if finding not in self.findings
        ]
        result, message = fleet.outcome(schedule)
        if order := draft.live.control.suspended:
            schedule.going.clear()
            result, message = Result.SUSPENDED, f"ordered by {order.by}: {order.reason}"
        self.plan = replace(self.plan, result=result, message=message)
        for first in errors(draft.findings)[:1]:
            self.fail(str(first))

    def _applier(self, draft: Draft) -> Applier:
        return Applier(self.reader, self.writer, draft, self.commit.sha if self.commit else "", self.deadline)

    def _collect(self, applier: Applier) -> None:
        self.findings += sorted(applier.findings, key=str)
        if applier.fatal:
            raise applier.fatal
        for first in errors(self.findings)[:1]:
            self.fail(str(first))

    def dry_run(self, draft: Draft, schedule: Schedule, *, everything: bool) -> None:
        """A commit that is new here is tried whole, so that the last wave's mistake stops the first."""
        last = self.record.last if self.record else None
        tried = last and self.commit and last.revision == self.commit.sha and last.result is not Result.FAILED
        again = self.plan.written or (tried and not everything)
        applier = self._applier(draft)
        applier.dry_run(schedule.going if again else [next_step(edit)[0] for edit in draft.edits.values()])
        self._collect(applier)

    def apply(self, draft: Draft, schedule: Schedule, digests: tuple[str, ...]) -> None:
        if self.plan.result is Result.SUSPENDED:
            return
        applier = self._applier(draft)
        wide = bookkeeping.widened(draft, schedule)
        try:
            if schedule.going:
                self._save(wide, self.deadline)
                applier.apply(schedule)
        finally:
            record = bookkeeping.narrowed(draft, schedule, wide, applier.uids)
            waits = any(step.wait for step in schedule.steps)
            needed = self.plan.needs_approval or ""
            self._unsaved = replace(
                record, source=self.source, digests=digests if waits else (), awaiting=needed
            )
            done = [edit.change for edit in schedule.going if edit.ref in applier.uids]
            self._changes += [f"{change.action} {change.ref}" + " (drift)" * change.drift for change in done]
            self.plan = replace(self.plan, written=(*self.plan.written, *(change.ref for change in done)))
        self._collect(applier)
        if self.active and done:
            world = draft.state.edited({edit.ref: edit.after for edit in schedule.going})
            judged = progress.judge(record.watches, world, draft.live.control, draft.live.time)
            schedule.progress = tuple(seen for _, seen in judged)
            result, message = fleet.outcome(schedule)
            self.plan = replace(self.plan, result=result, message=message, progress=schedule.progress)

    def _save(self, record: Record, deadline: Deadline) -> None:
        if self._stored and record != self.record:
            self._stored, self.record = self.writer.save_record(self._stored, record, deadline), record

    def checkpoint(self) -> None:
        """Between rounds, so that the next one reads what this one did."""
        if self._unsaved:
            self._save(self._unsaved, self.deadline)
            self._unsaved = None

    def abandon(self) -> None:
        """Frees the Lease, and notes nothing."""
        self._held.close()

    def finish(self) -> None:
        """Notes how the pass ended and frees the Lease, also when it is out of time."""
        with self._held:
            if not (self._holding and self._stored):
                return
            late = self.deadline.stop.is_set() or self.deadline.remaining() < GRACE_SECONDS
            try:
                self._conclude(Deadline(GRACE_SECONDS) if late else self.deadline)
            except GitsyncError as error:
                if self.active:
                    self.findings.append(error.finding(self.name))
                    self.fail(str(error))
                else:
                    log.warning("could not record the failure: %s", error.cause)

    def _conclude(self, deadline: Deadline) -> None:
        commit, result = self.commit, self.plan.result or Result.FAILED
        entry = Pass(self.reader.now(), result, message=redact(self.plan.message))
        if commit:
            entry = replace(
                entry, revision=commit.sha, author=commit.author[:200], subject=commit.subject[:200]
            )
        before = self._unsaved or self.record or Record()
        record = bookkeeping.with_pass(before, entry, self._changes)
        if self.post_status:
            posted = self.post_status(self.name, entry, self.plan.progress, record.posted)
            record = replace(record, posted=posted)
        stopped = self.deadline.stop.is_set()  # a pod that is told to stop is no news
        if not stopped:
            failure = Notice(
                Event.FAILED, entry.revision or "", entry.revision, entry.message, "gitsync status"
            )
            notices = [failure] if result is Result.FAILED else []
            record = replace(record, outbox=queued(record.outbox, notices, entry.time))
        self._save(record, deadline)

        def save(outbox: Outbox) -> None:
            self._save(replace(record, outbox=outbox), deadline)

        if result in (Result.FAILED, Result.HELD) and record.last != before.last:
            message = f"{entry.message} (commit {entry.revision or 'unknown'})"
            try:
                self.writer.emit_event(None, "", f"Sync{result.capitalize()}", message, deadline)
            except GitsyncError as error:
                log.warning("could not write an Event: %s", error.cause)
        if self.notifier and not stopped:
            self.notifier.deliver(self.name, record.outbox, save, deadline)
