"""One pass: fetch a commit, load, check, read the clusters, plan, write, record."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from gitsync.cluster.access import warming_up
from gitsync.cluster.writer import GRACE_SECONDS
from gitsync.model.config import ClusterConfig, Config
from gitsync.model.desired import Commit
from gitsync.model.errors import GitsyncError, InputError
from gitsync.model.findings import Finding, errors
from gitsync.model.plan import Report, Result
from gitsync.notify.notifier import Notifier
from gitsync.rollout import fleet
from gitsync.rollout.schedule import Schedule
from gitsync.rollout.waves import Gate
from gitsync.runtime.deadline import Deadline
from gitsync.sync.cluster_run import ClusterRun, StatusPoster
from gitsync.sync.clusters import Clusters, concurrently
from gitsync.sync.preview import offline_findings
from gitsync.sync.sources import GitSource, Loaded

_RESTARTS = 3
_CLOCK_MARGIN = 2


class _Overtaken(Exception):
    """The branch has moved on, and another process may already have written its newer commit."""


@dataclass
class Syncer:
    source: GitSource
    clusters: Clusters
    strict: bool = False
    allow_empty: bool = False
    dry_run: bool = False
    status_poster: Callable[[Deadline], StatusPoster] | None = None
    notifier: Notifier | None = None
    # The last usable gitsync.yaml says where to report a commit that has none.
    _config: Config | None = None

    def one_pass(self, deadline: Deadline) -> Report:
        for _ in range(_RESTARTS):
            try:
                return self._pass(deadline)
            except _Overtaken:
                continue
        return Report(
            "sync", result=Result.BUSY, notes=("the branch keeps moving; the next pass carries on",)
        )

    def _members(
        self, chosen: Sequence[ClusterConfig], commit: Commit | None, deadline: Deadline
    ) -> list[ClusterRun]:
        post_status = self.status_poster(deadline) if self.status_poster else None
        return [
            ClusterRun(
                c.name,
                self.clusters.reader(c),
                self.clusters.writer(c),
                commit,
                str(self.source),
                deadline,
                post_status,
                self.notifier,
            )
            for c in chosen
        ]

    def _pass(self, deadline: Deadline) -> Report:
        began = time.monotonic()
        try:
            with warming_up():
                loaded = self.source.load(deadline)
        except GitsyncError as error:
            return self._refuse([error.finding()], getattr(error, "commit", None), deadline)
        config = loaded.repository.config
        self._config = config if config.clusters else self._config
        findings = loaded.findings(strict=self.strict, allow_empty=self.allow_empty)
        chosen = self.clusters.chosen(config) if config.clusters else []
        if errors(findings):
            findings += offline_findings(loaded, chosen, strict=self.strict)
            return self._refuse(findings, loaded.commit, deadline)
        members = self._members(chosen, loaded.commit, deadline)
        try:
            if not self.dry_run:
                _each(members, ClusterRun.take_lease)
            # Each further round is for a wave that the last one has set free.
            for _ in range(len(config.rollout.waves) + 2):
                if not self._round(
                    loaded, dict(zip((c.name for c in chosen), members, strict=True)), began, deadline
                ):
                    break
        except GitsyncError as error:
            findings.append(error.finding())
            for member in members:
                member.fail(str(error))
        except BaseException:
            concurrently(ClusterRun.abandon, members)
            raise
        concurrently(ClusterRun.finish, members)
        plans = tuple(member.plan for member in members)
        return Report(
            "sync",
            loaded.revision,
            plans,
            (*findings, *(finding for member in members for finding in member.findings)),
            fleet.fleet_digest(plan.digest for plan in plans),
            Result.worst(plan.result or Result.FAILED for plan in plans),
            self.dry_run,
            config.rollout.stated,
        )

    def _round(
        self, loaded: Loaded, members: dict[str, ClusterRun], began: float, deadline: Deadline
    ) -> bool:
        """Returns whether another round may find more to do."""
        config, everyone = loaded.repository.config, list(members.values())
        requests = {c.name: loaded.request(c, strict=self.strict) for c in config.clusters}
        _each(everyone, ClusterRun.checkpoint)
        _each(everyone, lambda member: member.read_cluster(requests[member.name]))
        _each(everyone, self._refuse_emptied)
        drafts = {member.name: member.draft for member in everyone if member.active and member.draft}
        if any(draft.edits for draft in drafts.values()) and not any(m.plan.written for m in everyone):
            self._check_current(loaded, everyone, began, deadline)
        absent = [request for name, request in requests.items() if name not in drafts]
        gates: dict[str, Gate] = {}
        if config.rollout.waves and any(draft.edits for draft in drafts.values()):
            found = concurrently(
                lambda request: self._gate(loaded, request.cluster, members, deadline), absent
            )
            gates = {request.cluster.name: gate for request, gate in zip(absent, found, strict=True)}
        schedules: dict[str, Schedule] = dict(
            zip(drafts, fleet.schedules(list(drafts.values()), gates), strict=True)
        )
        for name, draft in drafts.items():
            members[name].adopt(draft, schedules[name])
        _stop_all_at_mistake(everyone)
        _each(everyone, lambda m: m.dry_run(drafts[m.name], schedules[m.name], everything=self.dry_run))
        _stop_all_at_mistake(everyone)
        if self.dry_run:
            return False
        written = [set(member.plan.written) for member in everyone]
        digest = fleet.fleet_digest(member.plan.digest for member in everyone)

        def apply(member: ClusterRun) -> None:
            schedule = schedules[member.name]
            digests = tuple(dict.fromkeys(filter(None, (schedule.standing.digest, digest))))
            member.apply(drafts[member.name], schedule, digests)

        _each(everyone, apply)
        return bool(config.rollout.waves) and written != [set(member.plan.written) for member in everyone]

    def _refuse_emptied(self, member: ClusterRun) -> None:
        if (
            member.draft
            and member.draft.edits
            and not (member.draft.request.desired.objects or self.allow_empty)
        ):
            cause = f"the source holds no tuning objects for cluster {member.name}"
            raise InputError(cause, "check its paths; to mean it, pass --allow-empty", rule="empty-source")

    def _check_current(
        self, loaded: Loaded, members: Sequence[ClusterRun], began: float, deadline: Deadline
    ) -> None:
        """The fetch came before the Lease. Writing its commit over a newer one could reboot a pool twice."""
        since = timedelta(seconds=time.monotonic() - began + _CLOCK_MARGIN)
        contested = any(m.last_held and m.reader.now() - m.last_held < since for m in members)
        if contested and self.source.load(deadline).revision != loaded.revision:
            raise _Overtaken

    def _gate(
        self, loaded: Loaded, cluster: ClusterConfig, members: dict[str, ClusterRun], deadline: Deadline
    ) -> Gate:
        """What a cluster that this pass does not plan holds back."""
        request = loaded.request(cluster, strict=self.strict)
        if cluster.name in members and members[cluster.name].plan.result is Result.FAILED:
            return fleet.unknown_gate(request, "has failed")
        try:
            record = self.clusters.reader(cluster, chosen=cluster.name in members).stored(deadline).record()
        except GitsyncError as error:
            return fleet.unknown_gate(request, f"cannot be read ({error.cause})")
        return fleet.recorded_gate(request, record, loaded.revision or "")

    def _refuse(self, findings: list[Finding], commit: Commit | None, deadline: Deadline) -> Report:
        """Nothing is written but the news, so that `status` and an Event show it."""
        report = Report(
            "sync",
            commit.sha if commit else None,
            findings=tuple(findings),
            result=Result.FAILED,
            dry_run=self.dry_run,
        )
        if self.dry_run or deadline.stop.is_set():
            return report
        late = deadline.remaining() < GRACE_SECONDS
        chosen = self.clusters.chosen(self._config) if self._config else [ClusterConfig()]
        members = self._members(chosen, commit, Deadline(GRACE_SECONDS, deadline.stop) if late else deadline)

        def tell(member: ClusterRun) -> None:
            member.read_record()
            # Without a gitsync.yaml to go by, the current context may be any cluster at all.
            if self._config or member.record:
                member.take_lease()
                member.read_record()
                member.fail(str(errors(findings)[0]))

        _each(members, tell)
        concurrently(lambda m: m.abandon() if m.findings else m.finish(), members)
        failed = (replace(member.plan, result=Result.FAILED, message="") for member in members)
        return replace(report, plans=tuple(failed) if self._config else ())


def _each(members: Sequence[ClusterRun], work: Callable[[ClusterRun], None]) -> None:
    concurrently(lambda member: member.attempt(work), members)


def _stop_all_at_mistake(members: Sequence[ClusterRun]) -> None:
    """An error in the commit stops every cluster. A cluster's own trouble stops only that one."""
    for mistake in (finding for member in members for finding in errors(member.findings) if finding.file):
        for member in members:
            member.fail(str(mistake))
