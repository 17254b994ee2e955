"""Carries out edits through the writer: first as dry runs, then for real, in order."""

import logging
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from gitsync.cluster.connection import ATTEMPTS, pause, transient
from gitsync.cluster.reader import Reader
from gitsync.cluster.writer import Writer
from gitsync.diff.draft import Draft, state_of
from gitsync.diff.edit import Edit
from gitsync.diff.removals import referrers
from gitsync.model.errors import ClusterError, GitsyncError
from gitsync.model.findings import Finding, Severity
from gitsync.model.live import LiveState
from gitsync.model.objects import Ref, dig
from gitsync.model.plan import Action
from gitsync.model.words import listed
from gitsync.model.write import Write
from gitsync.rollout.groups import prerequisites
from gitsync.rollout.schedule import Schedule
from gitsync.rollout.writes import batches, interims, rebased, write_of
from gitsync.runtime.deadline import Deadline
from gitsync.sync.clusters import concurrently

log = logging.getLogger(__name__)
T = TypeVar("T")
# A few writes go one by one. Many share a few connections, as the server spends most of the time.
_PER_CONNECTION, _CONNECTIONS = 25, 4
_CONFLICTS = 12


class _Refused(ClusterError):
    """The server has refused this write, and may well take the others."""


@dataclass
class Applier:
    """`uids` has the objects that were written. After `fatal`, nothing more is sent."""

    reader: Reader
    writer: Writer
    draft: Draft
    revision: str
    deadline: Deadline
    uids: dict[Ref, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    fatal: GitsyncError | None = None
    _failed: set[Ref] = field(default_factory=set)
    _no_events: threading.Event = field(default_factory=threading.Event)

    def dry_run(self, edits: Sequence[Edit]) -> None:
        self._each(
            edits,
            lambda edit: self._persist(edit, lambda write, _: self.writer.dry_run(write, self.deadline)),
        )

    def apply(self, schedule: Schedule) -> None:
        mates = {ref: step.changes for step in schedule.steps for ref in step.changes}

        def free(edit: Edit) -> bool:
            if self._failed and not self._failed.isdisjoint(
                (*mates[edit.ref], *prerequisites(edit, self.draft))
            ):
                self._failed.add(edit.ref)
                return False
            return True

        handed_over = interims(schedule.going, self.draft.state)
        self._each(handed_over, lambda edit: self._persist(edit, self._send))
        # Their final writes start from what was just written.
        fresh = {edit.ref: self.reader.get(edit.ref, self.deadline) for edit in handed_over if not self.fatal}
        for batch in batches(schedule.going, self.draft.state):
            edits = [edit.against(fresh[edit.ref]) if edit.ref in fresh else edit for edit in batch]
            self._spare_referenced([edit for edit in edits if edit.after is None])
            self._each(edits, lambda edit: self._write(edit) if free(edit) else None)

    def _spare_referenced(self, pruned: Sequence[Edit]) -> None:
        """The plan may be minutes old, and the server deletes what is still named without a word."""
        kinds = {name for edit in pruned for name in edit.kind.named_by}
        if self.fatal or not kinds:
            return
        namespaces = {edit.ref.namespace for edit in pruned}
        live = self.reader.extended(
            LiveState(self.draft.live.time),
            kinds,
            namespaces,
            self.deadline,
            required=kinds & self.draft.live.read - self.draft.live.missing,
        )
        named = referrers(state_of(live))
        for edit in pruned:
            if users := set(named.get(edit.ref, ())) - self._failed:
                cause = f"kept, because {listed(sorted(users))} has come to name it"
                self.findings.append(Finding(Severity.WARNING, "not-pruned", cause, ref=edit.ref))
                self._failed.add(edit.ref)

    def _each(self, edits: Sequence[Edit], work: Callable[[Edit], object]) -> None:
        def guarded(edit: Edit) -> None:
            if self.fatal:
                return
            try:
                work(edit)
            except _Refused as error:
                self._failed.add(edit.ref)
                change = edit.change
                cluster = self.draft.request.cluster.name
                found = Finding(
                    Severity.ERROR,
                    error.rule,
                    error.cause,
                    error.fix,
                    change.file,
                    change.line,
                    None,
                    cluster,
                )
                self.findings.append(found)
            except GitsyncError as error:
                self.fatal = self.fatal or error

        concurrently(guarded, edits, min(_CONNECTIONS, len(edits) // _PER_CONNECTION))

    def _send(self, write: Write, conflicts: int) -> str:
        if conflicts >= ATTEMPTS and write.by_generation:
            return self.writer.write_by_generation(write, self.deadline)
        return self.writer.write(write, self.deadline)

    def _write(self, edit: Edit) -> None:
        change = edit.change
        uid = self._persist(edit, self._send) or dig(edit.live, "metadata", "uid")
        self.uids[edit.ref] = uid
        log.debug("%s %s", change.action, edit.ref)
        if self._no_events.is_set() or (change.action is Action.RELEASED and not change.released):
            return
        verb = (
            "repaired"
            if change.drift
            else "adopted"
            if change.adopted_from is not None
            else str(change.action)
        )
        message = f"{verb} by gitsync at commit {self.revision}" + (
            f" ({change.file})" if change.file else ""
        )
        try:
            self.writer.emit_event(edit.ref, uid, verb.capitalize(), message, self.deadline)
        except ClusterError as error:
            if not self._no_events.is_set():
                self._no_events.set()
                self.findings.append(Finding(Severity.WARNING, "no-event", error.cause, error.fix))

    def _persist(self, edit: Edit, send: Callable[[Write, int], T]) -> T | None:
        """After a conflict or a lost answer, reads again, and goes on only if the change is the same."""
        failures = conflicts = 0
        while True:
            try:
                return send(write_of(edit, self.writer.instance), conflicts)
            except ClusterError as error:
                if error.status == 401:
                    raise
                if not transient(error) and error.status not in (404, 409, 422):
                    raise _refusal(error) from None
                if transient(error):
                    failures += 1
                    if failures == ATTEMPTS:
                        raise error if error.status == 0 else _refusal(error) from None
                    self.deadline.sleep(pause(failures - 1), f"writing {edit.ref}")
                fresh = self.reader.get(edit.ref, self.deadline)
                if edit.after is None and (fresh is None or dig(fresh, "metadata", "deletionTimestamp")):
                    return None
                if not transient(error):
                    conflicts += 1
                    version = ("metadata", "resourceVersion")
                    if dig(fresh, *version) == dig(edit.live, *version) or conflicts == _CONFLICTS:
                        raise _refusal(error) from None
            if (again := rebased(edit, fresh, self.writer.instance)) is None:
                cause = f"{edit.ref} was changed by someone else after it was planned, and is left alone"
                raise _Refused(cause, "the next pass plans it again", rule="changed-meanwhile")
            edit = again


def _refusal(error: ClusterError) -> _Refused:
    fixes = {404: "create the namespace first", 409: "something keeps changing it; the next pass tries again"}
    fix = (
        error.fix
        or fixes.get(error.status)
        or ("the next pass tries again" if transient(error) else "correct the file")
    )
    return _Refused(error.cause, fix, rule="rejected")
