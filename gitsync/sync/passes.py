"""One pass: fetch a commit, load, check, read the clusters, plan, write, record."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from gitsync.cluster.access import warming_up
from gitsync.cluster.writer import GRACE_SECONDS
from gitsync.model.config import DEFAULT_CLUSTER, ClusterConfig, Config
from gitsync.model.desired import Commit
from gitsync.model.errors import GitsyncError
from gitsync.model.findings import Finding, errors
from gitsync.model.plan import Report, Result
from gitsync.notify.notifier import Notifier
from gitsync.rollout import fleet
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently
from gitsync.sync import skips
from gitsync.sync.cluster_run import ClusterRun, StatusPoster
from gitsync.sync.clusters import Clusters
from gitsync.sync.preview import offline_findings
from gitsync.sync.rounds import Overtaken, PassOptions, Rounds, each_cluster
from gitsync.sync.sources import GitSource

_RESTARTS = 3


@dataclass
class Syncer:
    """Runs passes from one source to some clusters."""

    source: GitSource
    clusters: Clusters
    options: PassOptions = field(default_factory=PassOptions)
    status_poster: Callable[[Deadline], StatusPoster] | None = None
    notifier: Notifier | None = None
    # The last usable gitsync.yaml says where to report a commit that has none.
    _config: Config | None = None

    def one_pass(self, deadline: Deadline) -> Report:
        for _ in range(_RESTARTS):
            try:
                return self._pass(deadline)
            except Overtaken:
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
                deadline,
                post_status,
                self.notifier,
                "" if c.name == DEFAULT_CLUSTER else f" --cluster {c.name}",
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
        findings = loaded.findings(strict=self.options.strict, allow_empty=self.options.allow_empty)
        chosen = self.clusters.chosen(config) if config.clusters else []
        if errors(findings):
            findings += offline_findings(loaded, chosen, strict=self.options.strict)
            return self._refuse(findings, loaded.commit, deadline)
        members = self._members(chosen, loaded.commit, deadline)
        try:
            if not self.options.dry_run:
                each_cluster(members, ClusterRun.take_lease)
            findings += Rounds(
                self.source, self.clusters, loaded, members, began, deadline, self.options
            ).run()
        except GitsyncError as error:
            findings.append(error.finding())
            for member in members:
                member.fail(str(error))
        except BaseException:
            concurrently(ClusterRun.abandon, members)
            raise
        concurrently(ClusterRun.finish, members)
        unread = (finding for member in members if not member.draft for finding in member.findings)
        orders = [member.draft.live.control for member in members if member.draft]
        skipped = {} if errors(findings) else skips.excused(unread, orders, self.clusters, config, deadline)
        plans = tuple(replace(member.plan, skipped=member.name in skipped) for member in members)
        findings += [skipped.get(member.name, each) for member in members for each in member.findings]
        return Report(
            "sync",
            loaded.revision,
            plans,
            tuple(findings),
            fleet.fleet_digest(plan.digest for plan in plans),
            Result.worst(plan.result or Result.FAILED for plan in plans if not plan.skipped),
            self.options.dry_run,
            config.rollout.stated,
        )

    def _refuse(self, findings: list[Finding], commit: Commit | None, deadline: Deadline) -> Report:
        """Nothing is written but the news, so that `status` and an Event show it."""
        report = Report(
            "sync",
            commit.sha if commit else None,
            findings=tuple(findings),
            result=Result.FAILED,
            dry_run=self.options.dry_run,
        )
        if self.options.dry_run or deadline.stop.is_set():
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

        each_cluster(members, tell)
        concurrently(lambda m: m.abandon() if m.findings else m.finish(), members)
        failed = (replace(member.plan, result=Result.FAILED, message="") for member in members)
        return replace(report, plans=tuple(failed) if self._config else ())
