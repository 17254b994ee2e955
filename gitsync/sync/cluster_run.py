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
from gitsync.model.control import Control
from gitsync.model.desired import Commit
from gitsync.model.errors import ClusterError, GitsyncError
from gitsync.model.findings import Finding, errors
from gitsync.model.notice import Outbox
from gitsync.model.plan import Plan, Progress, Result, Verb
from gitsync.model.record import Pass, Record
from gitsync.notify.notifier import Notifier
from gitsync.notify.outbox import queued
from gitsync.rollout import bookkeeping, events, outcome, progress
from gitsync.rollout.history import Account
from gitsync.rollout.progress import Judged
from gitsync.rollout.schedule import Schedule
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.secrets import redact
from gitsync.sync.execute import Executor
from gitsync.sync.reading import read_cluster

log = logging.getLogger(__name__)
# Tells the forge how a commit fared in a cluster. Given what was last posted, returns what is now.
StatusPoster = Callable[[str, Pass, Sequence[Progress], str], str]


@dataclass
class ClusterRun:
    """One cluster in one pass. Once its result is FAILED or BUSY, it takes no further part."""

    name: str
    reader: Reader
    writer: Writer
    commit: Commit | None
    deadline: Deadline
    post_status: StatusPoster | None = None
    notifier: Notifier | None = None
    flag: str = ""  # what names this cluster in a command
    findings: list[Finding] = field(default_factory=list)
    draft: Draft | None = None
    schedule: Schedule | None = None
    record: Record | None = None
    last_held: datetime | None = None  # the Lease, before this pass took it
    moved: bool = False  # the last round did something that another may follow up
    _judged: Sequence[Judged] = ()
    _account: Account = field(default_factory=Account)
    _stored: Stored | None = None
    _held: ExitStack = field(default_factory=ExitStack)
    _holding: bool = False
    _unsaved: Record | None = None

    def __post_init__(self) -> None:
        self.plan = Plan(self.name)

    @property
    def active(self) -> bool:
        return self.plan.result not in (Result.FAILED, Result.BUSY)

    @property
    def is_rendering(self) -> bool:
        """Whether operators are at work on what this pass has written to a pool that it holds paused."""
        waiting = (each for each in self._judged if each.rollout.paused and each.times_out)
        ours = {each.ref for each in self.plan.operations if each.done}
        return self.active and any(not ours.isdisjoint(each.rollout.objects) for each in waiting)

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
        """A record that cannot be read is never overwritten, not even with the news of that."""
        stored = self.reader.stored(self.deadline)
        self.record, self._stored = stored.record(), stored

    def read_cluster(self, request_for: Callable[[Control], Request]) -> None:
        """What to plan for depends on the rollbacks among the cluster's orders."""
        self.read_record()
        assert self._stored
        request = request_for(self._stored.control())
        self.draft = read_cluster(
            self.reader, request, self.deadline, stored=self._stored, record=self.record
        )
        self._add(self.draft.findings)

    def _add(self, findings: Sequence[Finding]) -> None:
        known = set(self.findings)
        self.findings += [finding for finding in findings if finding not in known]

    def set_plan(self, schedule: Schedule) -> None:
        """Takes a schedule as the plan, on top of what earlier rounds of this pass did."""
        self.schedule, self.moved = schedule, False
        self.plan = outcome.continued(self.plan, outcome.plan_of(schedule))
        self._add(outcome.warnings(schedule))
        self._conclude_round(schedule, schedule.situation.judged)
        if found := errors(schedule.situation.draft.findings):
            self.fail(str(found[0]))

    def _conclude_round(self, schedule: Schedule, judged: Sequence[Judged]) -> None:
        result, message = outcome.outcome(schedule, judged)
        self._judged, seen = judged, tuple(each.progress for each in judged)
        self.plan = replace(self.plan, result=result, message=message, progress=seen)

    def _executor(self, schedule: Schedule) -> Executor:
        draft = schedule.situation.draft
        return Executor(self.reader, self.writer, draft.live, draft.request.revision, self.deadline)

    def _collect(self, executor: Executor) -> None:
        self._add([replace(finding, cluster=self.name) for finding in sorted(executor.findings, key=str)])
        if executor.fatal:
            raise executor.fatal
        if found := errors(self.findings):
            self.fail(str(found[0]))

    def dry_run(self, *, first_round: bool, everything: bool) -> None:
        """A commit that is new here is tried whole, so that the last wave's mistake stops the first."""
        assert self.schedule
        last = self.record.last if self.record else None
        tried = last and self.commit and last.revision == self.commit.sha and last.result is not Result.FAILED
        executor = self._executor(self.schedule)
        whole = first_round and (everything or not tried)
        executor.dry_run(self.schedule.trial if whole else self.schedule.operations)
        self._collect(executor)

    def apply(self, orders: Control, digests: tuple[str, ...]) -> None:
        """Notes what is about to be written, runs the operations, and settles the record."""
        assert self.schedule
        schedule, executor = self.schedule, self._executor(self.schedule)
        before = bookkeeping.before_writing(schedule, digests)
        try:
            if schedule.operations or orders != schedule.situation.control:
                self._save(before, self.deadline)
            if self._save_orders(orders, schedule):
                executor.run(schedule.operations)
        finally:
            self._unsaved = bookkeeping.after_writing(schedule, before, executor.done, executor.uids)
            self._account.add(schedule, executor.done)
            self.plan = outcome.carried_out(self.plan, schedule, executor.done)
        self._collect(executor)
        verbs, situation = {operation.verb for operation in executor.done}, schedule.situation
        paused = situation.paused or not verbs.isdisjoint((Verb.PAUSE, Verb.UNPAUSE))
        self.moved |= executor.too_late or bool(verbs and (situation.rollout.waves or paused))
        if self.active and executor.uids:
            judged = progress.judge(self._unsaved.watches, schedule.transition.after, situation.control)
            self._conclude_round(schedule, judged)

    def _save_orders(self, orders: Control, schedule: Schedule) -> bool:
        """False if a person has just given another, which has to be seen before anything is sent."""
        if orders == schedule.situation.control or self._stored is None:
            return True
        try:
            self._stored = self.writer.save_control(self._stored, orders, self.deadline)
        except ClusterError as error:
            if error.status != 409:
                raise
            self.moved = True
            return False
        self.moved |= orders.rollbacks != schedule.situation.rollbacks
        return True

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
        result, before = self.plan.result or Result.FAILED, self._unsaved or self.record or Record()
        reverted = bool(self.schedule and self.schedule.situation.rollbacks)
        entry = Pass(self.reader.now(), result, message=redact(self.plan.message), reverted=reverted)
        record = self._account.noted(before, entry, self.commit)
        entry = (
            replace(entry, revision=self.commit.sha, subject=self.commit.subject) if self.commit else entry
        )
        if self.post_status:
            record = replace(
                record, posted=self.post_status(self.name, entry, self.plan.progress, record.posted)
            )
        stopped = self.deadline.stop.is_set()  # a pod that is told to stop is no news
        if not stopped:
            notices = events.notices(entry, record, self.schedule, self._judged, self.flag)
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
