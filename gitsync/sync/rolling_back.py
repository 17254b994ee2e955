"""Works out what `gitsync rollback` would hold at an earlier commit, and what that does to nodes."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from gitsync.diff.draft import Draft, Request
from gitsync.model.config import ClusterConfig
from gitsync.model.control import ControlCommand, Rollback
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding
from gitsync.model.objects import Ref
from gitsync.model.plan import Plan
from gitsync.model.status import Status
from gitsync.nodes.impact import merged
from gitsync.rollout.groups import ChangeGroup, groups_of
from gitsync.rollout.rollbacks import content_name, overlaid
from gitsync.rollout.waves import Waves
from gitsync.runtime.deadline import Deadline
from gitsync.sync.clusters import Clusters
from gitsync.sync.control import one_pool
from gitsync.sync.earlier import state_at
from gitsync.sync.reading import read_cluster
from gitsync.sync.sources import GitSource, Loaded


def _previous(status: Status, pool: Ref) -> str:
    """The last commit that finished in a pool before the one that it has now."""
    tracked = [each for each in (status.record.watches if status.record else ()) if each.pool == pool]
    earlier = (each.revision for each in status.receipts if each.pool == pool and each.finished)
    latest = max(tracked, key=lambda each: each.written, default=None)
    return latest.previous if latest else next(iter(list(dict.fromkeys(earlier))[1:]), "")


def targets(statuses: Sequence[Status], status: Status, pool: str | None) -> dict[Ref, str]:
    """The pools to roll back in one cluster, each with the last commit that finished there.

    Without a `pool`, they are those that got the same commit in the same wave as one that has failed.
    """
    tracked = status.record.watches if status.record else ()
    if pool is not None:
        pools = {ref.short: ref for ref in (*(r.pool for r in tracked), *(r.pool for r in status.receipts))}
        name = one_pool(pool, pools)
        return {pools[name]: _previous(status, pools[name])} if name else {}
    failed = {
        (rollout.wave, rollout.revision)
        for each in statuses
        for rollout in (each.record.watches if each.record else ())
        if any(seen.pool == rollout.pool and seen.needs_person for seen in each.progress)
    }
    return {each.pool: each.previous for each in tracked if (each.wave, each.revision) in failed}


@dataclass(frozen=True)
class RollbackPlanner:
    """Plans one cluster's rollbacks against the commit that Git has now."""

    source: GitSource
    head: Loaded
    clusters: Clusters
    cluster: ClusterConfig
    deadline: Deadline

    def _draft(self, request: Request) -> Draft:
        return read_cluster(self.clusters.reader(self.cluster), replace(request, _checked=[]), self.deadline)

    def _groups(self, draft: Draft) -> list[ChangeGroup]:
        return groups_of(draft, Waves(draft.request.config, self.cluster))

    def planned(self, to: str, wanted: Collection[str] | None) -> tuple[Rollback, Plan, list[Finding]] | None:
        """`wanted` names the pools; None stands for all. None if the commit would change nothing in them."""
        earlier, request = (
            self.source.at(to).load(self.deadline),
            self.head.request(self.cluster, strict=False),
        )
        old, sha = state_at(earlier.repository, self.cluster.name), earlier.revision or to
        groups = self._groups(self._draft(replace(request, desired=old)))
        known = {pool.short for group in groups for pool in group.pools}
        names = known if wanted is None else {one_pool(name, known) for name in wanted}
        own = [group for group in groups if any(pool.short in names for pool in group.pools)]
        if not own:
            return None
        objects = tuple(sorted({ref for group in own for ref in (*group.refs, *group.needs)}))
        rollback = Rollback(
            to=sha,
            pools=tuple(sorted({pool for group in own for pool in group.pools})),
            objects=objects,
            content=content_name(objects, request.desired),
            order=ControlCommand("", self.clusters.reader(self.cluster).now()),
            wave=Waves(request.config, self.cluster)[min(group.wave for group in own)].name,
        )
        draft = self._draft(replace(request, desired=overlaid(request.desired, [rollback], {sha: old})))
        going = [group for group in self._groups(draft) if not set(objects).isdisjoint(group.refs)]
        changes = tuple(sorted((edit.change for group in going for edit in group.edits), key=lambda c: c.ref))
        impact = merged(row for group in going for row in group.impact)
        return rollback, Plan(self.cluster.name, changes, impact=impact), list(draft.findings)


def by_commit(found: dict[Ref, str], to: str | None) -> Iterator[tuple[str, list[str]]]:
    """The short names of the pools, by the commit that they go back to."""
    for revision in dict.fromkeys(to or previous for previous in found.values()):
        pools = [pool for pool, previous in found.items() if (to or previous) == revision]
        if not revision:
            cause = f"no earlier commit is known to have finished in {pools[0]}"
            raise InputError(cause, "name one with --to", rule="bad-rollback")
        yield revision, [pool.short for pool in pools]
