"""The rounds of a pass: read the clusters, schedule them together, try the operations, and run them.

A round can set the next one's work free: the next wave, an unpause or a rollback.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial

from gitsync.diff.draft import Draft, Request
from gitsync.model.errors import GitsyncError, InputError
from gitsync.model.findings import Finding, errors
from gitsync.model.plan import Result
from gitsync.rollout import bookkeeping, fleet
from gitsync.rollout.gates import Gate
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently
from gitsync.sync.cluster_run import ClusterRun
from gitsync.sync.clusters import Clusters
from gitsync.sync.earlier import EarlierCommits
from gitsync.sync.sources import GitSource, Loaded

_CLOCK_MARGIN = 2
_FIRST_LOOK, _LONGEST_LOOK = 0.25, 4.0


class Overtaken(Exception):
    """The branch has moved on, and another process may already have written its newer commit."""


@dataclass(frozen=True)
class PassOptions:
    """How passes behave. `patience` is how many seconds one waits for a paused pool to be rendered."""

    strict: bool = False
    allow_empty: bool = False
    dry_run: bool = False
    patience: float = 55


def each_cluster(members: Sequence[ClusterRun], work: Callable[[ClusterRun], None]) -> None:
    concurrently(lambda member: member.attempt(work), members)


@dataclass
class Rounds:
    """The work of one pass, between taking the Leases and noting how it ended."""

    source: GitSource
    clusters: Clusters
    loaded: Loaded
    members: Sequence[ClusterRun]
    began: float
    deadline: Deadline
    options: PassOptions

    @cached_property
    def _requests(self) -> dict[str, Request]:
        clusters = self.loaded.repository.config.clusters
        return {c.name: self.loaded.request(c, strict=self.options.strict, writes=True) for c in clusters}

    @cached_property
    def _earlier(self) -> EarlierCommits:
        return EarlierCommits(self.source, self.deadline)

    @property
    def _drafts(self) -> list[Draft]:
        return [member.draft for member in self.members if member.active and member.draft]

    def run(self) -> list[Finding]:
        """Returns what it has found of the fleet as a whole."""
        left, look = 4 * (len(self.loaded.repository.config.rollout.waves) + 2), _FIRST_LOOK
        found, patience = self._round(first=True), None
        while not self.options.dry_run:
            if left and any(member.active and member.moved for member in self.members):
                left -= 1
            elif any(member.is_rendering for member in self.members):
                patience = patience or Deadline(min(self.options.patience, self.deadline.remaining() / 3))
                if patience.remaining() <= look:
                    break
                self.deadline.sleep(look, "waiting for a paused pool to be rendered")
                look = min(look * 2, _LONGEST_LOOK)
            else:
                break
            self._round(first=False)
        return found

    def _read(self, member: ClusterRun) -> None:
        member.checkpoint()
        member.read_cluster(partial(self._earlier.request_for, self._requests[member.name]))
        emptied = not (self._requests[member.name].desired.objects or self.options.allow_empty)
        if emptied and member.draft and member.draft.edits:
            cause = f"the source holds no tuning objects for cluster {member.name}"
            raise InputError(cause, "check its paths; to mean it, pass --allow-empty", rule="empty-source")

    def _round(self, *, first: bool) -> list[Finding]:
        members = self.members
        each_cluster(members, self._read)
        drafts = self._drafts
        if first and any(draft.edits for draft in drafts):
            self._check_current()
        returned = {
            m.name for m in members if m.active and m.draft and not m.draft.failed and self._is_in_step(m)
        }
        schedules, everywhere = fleet.schedules(drafts, self._other_gates(drafts, returned))
        by_name = {schedule.situation.name: schedule for schedule in schedules}
        each_cluster(members, lambda member: member.set_plan(by_name[member.name]))
        found = list(fleet.wave_warnings(self._requests.values(), drafts)) if first else []
        self._stop_all_at_mistake(found)
        each_cluster(
            members, lambda member: member.dry_run(first_round=first, everything=self.options.dry_run)
        )
        self._stop_all_at_mistake(found)
        whole = fleet.fleet_digest(schedule.situation.request.digest for schedule in schedules)

        def apply(member: ClusterRun) -> None:
            schedule = by_name[member.name]
            digests = tuple(dict.fromkeys(filter(None, (schedule.situation.request.digest, whole))))
            member.apply(bookkeeping.orders_after(schedule, everywhere, returned), digests)

        if not self.options.dry_run:
            each_cluster(members, apply)
        return found

    def _is_in_step(self, member: ClusterRun) -> bool:
        return fleet.is_current(member.record, self.loaded.revision or "")

    def _stop_all_at_mistake(self, more: Sequence[Finding]) -> None:
        """An error in the commit stops every cluster. A cluster's own trouble stops only that one."""
        found = errors([*more, *(finding for member in self.members for finding in member.findings)])
        if mistake := next((finding for finding in found if finding.stops_fleet and finding.file), None):
            for member in self.members:
                member.fail(str(mistake))

    def _check_current(self) -> None:
        """The fetch came before the Lease. Writing its commit over a newer one could reboot a pool twice."""
        since = timedelta(seconds=time.monotonic() - self.began + _CLOCK_MARGIN)
        contested = any(m.last_held and m.reader.now() - m.last_held < since for m in self.members)
        if contested and self.source.load(self.deadline).revision != self.loaded.revision:
            raise Overtaken

    def _other_gates(self, drafts: Sequence[Draft], returned: set[str]) -> dict[str, Gate]:
        """What the clusters that this round does not plan hold back. Those in step join `returned`."""
        planned, ours = {draft.request.cluster.name for draft in drafts}, {m.name: m for m in self.members}
        revision, rollout = self.loaded.revision or "", self.loaded.repository.config.rollout
        at_stake = any(d.edits or (d.live.record and d.live.record.watches) for d in drafts)
        if not (rollout.waves and (at_stake or fleet.skipped_clusters(drafts))):
            return {}

        def gate(name: str) -> Gate:
            request = self._requests[name]
            if name in ours and ours[name].plan.result is Result.FAILED:
                return fleet.unknown_gate(request, "has failed")
            try:
                stored = self.clusters.reader(request.cluster, chosen=name in ours).stored(self.deadline)
                record, control = stored.record(), stored.control()
            except GitsyncError as error:
                return fleet.unknown_gate(request, f"cannot be read ({error.cause})")
            returned.update([name] if fleet.is_current(record, revision) else ())
            return fleet.recorded_gate(request, record, control, revision)

        absent = [name for name in self._requests if name not in planned]
        return dict(zip(absent, concurrently(gate, absent), strict=True))
