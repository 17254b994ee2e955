"""Runs a list of operations through the writer. It decides nothing: what is not in the list is not sent."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import TypeVar

from gitsync.cluster.connection import ATTEMPTS, pause, transient
from gitsync.cluster.reader import Reader
from gitsync.cluster.writer import Writer
from gitsync.diff.operation import Operation, Writable
from gitsync.kinds.table import KINDS
from gitsync.model.errors import ClusterError, GitsyncError
from gitsync.model.findings import Finding, Severity
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref, dig
from gitsync.model.plan import Verb
from gitsync.model.words import listed
from gitsync.model.write import Write
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently

log = logging.getLogger(__name__)
T = TypeVar("T")
# A few writes go one by one. Many share a few connections, as the server spends most of the time.
_PER_CONNECTION, _CONNECTIONS = 25, 8
_CONFLICTS = 12
# With these the server says that the content is wrong, and so it would in any cluster.
_INVALID = (400, 422)


class _Refused(ClusterError):
    """The server has refused this write, and may well take the others."""


class _TooLate(Exception):
    """The maintenance window has closed."""


@dataclass
class Executor:
    """Sends one cluster's operations. After `fatal`, nothing more is sent."""

    reader: Reader
    writer: Writer
    live: LiveState  # what they were planned against
    revision: str
    deadline: Deadline
    done: list[Operation] = field(default_factory=list)
    uids: dict[Ref, str] = field(default_factory=dict)  # of the objects that got their content
    findings: list[Finding] = field(default_factory=list)
    fatal: GitsyncError | None = None
    too_late: bool = False  # a window closed on some operation
    _failed: set[Ref] = field(default_factory=set)
    _no_events: threading.Event = field(default_factory=threading.Event)

    def dry_run(self, operations: Sequence[Operation]) -> None:
        def send(write: Write, _: int) -> None:
            self.writer.dry_run(write, self.deadline)

        self._each(operations, lambda operation: self._persist(operation, operation.content, send))

    def run(self, operations: Sequence[Operation]) -> None:
        for _, members in groupby(operations, lambda operation: operation.stage):
            stage = list(members)
            self._spare_referenced([operation.ref for operation in stage if operation.verb is Verb.DELETE])
            touched = {
                operation.ref for operation in self.done if operation.interim or operation.verb is Verb.PAUSE
            }
            interim = {operation.ref for operation in self.done if operation.interim}
            self._each(stage, partial(self._run, touched=touched, interim=interim))

    def _spare_referenced(self, pruned: Sequence[Ref]) -> None:
        """The plan may be minutes old, and the server deletes what is still named without a word."""
        kinds = {name for ref in pruned for name in KINDS[ref.kind].named_by}
        if self.fatal or not kinds:
            return
        namespaces, required = {ref.namespace for ref in pruned}, kinds & self.live.read - self.live.missing
        live = self.reader.extended(
            LiveState(self.live.time), kinds, namespaces, self.deadline, required=required
        )
        users: dict[Ref, set[Ref]] = {}
        for ref, obj in live.objects.items():
            for target in KINDS[ref.kind].references(ref, obj) if ref not in self._failed else ():
                users.setdefault(target, set()).add(ref)
        for ref in (ref for ref in pruned if ref in users):
            cause = f"not pruned: {listed(sorted(users[ref]))} now references it"
            self.findings.append(Finding(Severity.WARNING, "not-pruned", cause, ref=ref))
            self._failed.add(ref)

    def _each(self, operations: Sequence[Operation], work: Callable[[Operation], object]) -> None:
        def guarded(operation: Operation) -> None:
            if self.fatal:
                return
            try:
                work(operation)
            except _TooLate:
                self._failed.add(operation.ref)
                self.too_late = True
            except _Refused as error:
                self._failed.add(operation.ref)
                change = operation.change
                found = (
                    error.finding()
                    if change is None
                    else replace(error.finding(), file=change.file, line=change.line)
                )
                self.findings.append(
                    replace(found, stops_fleet=bool(found.file) and error.status in _INVALID)
                )
            except GitsyncError as error:
                self.fatal = self.fatal or error

        concurrently(guarded, operations, min(_CONNECTIONS, len(operations) // _PER_CONNECTION))

    def _run(self, operation: Operation, touched: set[Ref], interim: set[Ref]) -> None:
        ref, content = operation.ref, operation.content
        if self._failed and not self._failed.isdisjoint(operation.needs):
            self._failed.add(ref)
            return
        if ref in touched:
            # This write starts from what an earlier operation has made of the object.
            fresh = self.reader.get(ref, self.deadline)
            content = (
                content.against(fresh)
                if ref in interim
                else content.rebased(fresh, self.writer.instance) or content
            )

        def send(write: Write, conflicts: int) -> str:
            if operation.not_after and self.reader.now() >= operation.not_after:
                raise _TooLate
            if conflicts >= ATTEMPTS and write.by_generation:
                return self.writer.write_by_generation(write, self.deadline)
            return self.writer.write(write, self.deadline)

        uid = self._persist(operation, content, send) or dig(content.live, "metadata", "uid")
        self.done.append(operation)
        if operation.change and not operation.interim:
            self.uids[ref] = uid
        log.debug("%s %s", operation.verb, ref)
        self._emit_event(operation, uid)

    def _emit_event(self, operation: Operation, uid: str) -> None:
        change = operation.change
        if self._no_events.is_set() or (change and operation.verb is Verb.RELEASE and not change.released):
            return
        if change is None:
            verb, detail = f"{operation.verb}d", operation.note
        else:
            adopted = "adopted" if change.adopted_from is not None else str(change.action)
            verb, detail = "repaired" if change.drift else adopted, change.file or ""
        message = f"{verb} by gitsync at commit {self.revision}" + (f" ({detail})" if detail else "")
        try:
            self.writer.emit_event(operation.ref, uid, verb.capitalize(), message, self.deadline)
        except ClusterError as error:
            if not self._no_events.is_set():
                self._no_events.set()
                self.findings.append(Finding(Severity.WARNING, "no-event", error.cause, error.fix))

    def _persist(self, operation: Operation, content: Writable, send: Callable[[Write, int], T]) -> T | None:
        """After a conflict or a lost answer, reads again, and goes on only if the change is the same."""
        ref, failures, conflicts = operation.ref, 0, 0
        while True:
            try:
                return send(content.write(self.writer.instance), conflicts)
            except ClusterError as error:
                if error.status == 401:
                    raise
                if not transient(error) and error.status not in (404, 409, 422):
                    raise _refusal(error, operation) from None
                if transient(error):
                    failures += 1
                    if failures == ATTEMPTS:
                        raise error if error.status == 0 else _refusal(error, operation) from None
                    self.deadline.sleep(pause(failures - 1), f"writing {ref}")
                fresh = self.reader.get(ref, self.deadline)
                if operation.verb is Verb.DELETE and (
                    fresh is None or dig(fresh, "metadata", "deletionTimestamp")
                ):
                    return None
                if not transient(error):
                    conflicts += 1
                    version = ("metadata", "resourceVersion")
                    if dig(fresh, *version) == dig(content.live, *version) or conflicts == _CONFLICTS:
                        raise _refusal(error, operation) from None
            if (again := content.rebased(fresh, self.writer.instance)) is None:
                cause = f"{ref} was changed by someone else after it was planned, and is left alone"
                raise _Refused(cause, "the next pass plans it again", rule="changed-meanwhile")
            content = again


def _refusal(error: ClusterError, operation: Operation) -> _Refused:
    fixes = {404: "create the namespace first", 409: "something keeps changing it; the next pass tries again"}
    fix = (
        error.fix
        or fixes.get(error.status)
        or ("the next pass tries again" if transient(error) else "correct the file")
    )
    if operation.change is None and not transient(error) and error.status != 409:
        right = f"patch on {KINDS[operation.ref.kind].qualified}"
        fix = f"rollout.oneReboot needs the right to {operation.verb} the pool: grant {right}, or turn it off"
    return _Refused(error.cause, fix, rule="rejected", status=error.status)
