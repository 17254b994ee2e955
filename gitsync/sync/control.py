"""Reads the record for people, and stores their orders."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from gitsync.cluster import lease
from gitsync.cluster.connection import ATTEMPTS
from gitsync.diff.draft import state_of
from gitsync.model.config import ClusterConfig, Config
from gitsync.model.control import Approval, Control, ControlCommand, Rollback
from gitsync.model.errors import ClusterError, GitsyncError
from gitsync.model.live import LiveState
from gitsync.model.record import Record
from gitsync.model.status import Status
from gitsync.nodes.health import POOLS
from gitsync.rollout import pauses
from gitsync.rollout.intents import settled
from gitsync.rollout.progress import between_passes, dismissal, judge
from gitsync.rollout.receipts import with_receipts
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently
from gitsync.sync import skips
from gitsync.sync.clusters import Clusters
from gitsync.sync.reading import rollouts

# The new orders, or None if this cluster has nothing to do with the order.
Decision = Callable[[Control, Record | None, ControlCommand], Control | None]


def status_of(clusters: Clusters, cluster: ClusterConfig, deadline: Deadline) -> Status:
    reader = clusters.reader(cluster)
    try:
        live, held = rollouts(reader, deadline), reader.lease(deadline)
    except GitsyncError as error:
        return Status(cluster.name, reader.now(), problem=error.finding(cluster.name))
    record, state = settled(live.record or Record(), live), state_of(live)
    tracked = pauses.with_pauses(record.watches, pauses.held_paused(state, live.instance), state)
    judged = judge(tracked, state, live.control)
    ours = {
        each.rollout.pool.short: order for each in judged if (order := dismissal(each.rollout, live.control))
    }
    since = record.in_the_way
    others = {
        name: order
        for name, order in live.control.dismissed.items()
        if name in since and order.time >= since[name]
    }
    return Status(
        cluster=cluster.name,
        time=live.time,
        record=live.record and record,
        control=replace(live.control, dismissed=others | ours),
        progress=tuple(between_passes(each, live.time) for each in judged),
        checked=lease.renewed(held),
        holder=lease.holder(held, live.time),
        receipts=with_receipts(record.receipts, judged, state, afresh=True),
    )


def statuses_of(
    clusters: Clusters, chosen: Sequence[ClusterConfig], config: Config, deadline: Deadline
) -> list[Status]:
    found = concurrently(lambda cluster: status_of(clusters, cluster, deadline), chosen)
    problems = [each.problem for each in found if each.problem]
    orders = [each.control for each in found if not each.problem]
    skipped = skips.excused(problems, orders, clusters, config, deadline)
    return [replace(each, problem=skipped.get(each.cluster, each.problem)) for each in found]


def save(
    clusters: Clusters, cluster: ClusterConfig, decide: Decision, by: str, reason: str, deadline: Deadline
) -> bool:
    """Returns whether the order applied to this cluster."""
    reader, attempt = clusters.reader(cluster), 0
    while True:
        stored = reader.stored(deadline)
        try:
            record = stored.record()
        except ClusterError:
            # A damaged record must not stand in the way of a suspension.
            record = None
        control = decide(stored.control(), record, ControlCommand(by, reader.now(), reason))
        if control is None:
            return False
        try:
            clusters.writer(cluster).save_control(stored, control, deadline)
            return True
        except ClusterError as error:
            attempt += 1
            if error.status != 409 or attempt == ATTEMPTS:
                raise


def pool_names(clusters: Clusters, cluster: ClusterConfig, deadline: Deadline) -> set[str]:
    """The short names of a cluster's pools; without the right to list all, of those in the record."""
    reader = clusters.reader(cluster)
    live = reader.extended(LiveState(reader.now()), POOLS, [""], deadline)
    record = reader.stored(deadline).record() if live.unknown else None
    known = (
        (*(each.ref for each in record.objects), *(each.pool for each in record.watches)) if record else ()
    )
    return {ref.short for ref in (*live.objects, *known) if ref.kind in POOLS}


def one_pool(name: str, known: Iterable[str]) -> str | None:
    """The short name of the one pool that `name` stands for, with or without its namespace."""
    known = set(known)
    found = [name] if name in known else [short for short in known if short.rpartition("/")[2] == name]
    return found[0] if len(found) == 1 else None


def suspend(pool: str | None = None) -> Decision:
    def decide(control: Control, _: Record | None, order: ControlCommand) -> Control:
        if pool is None:
            return replace(control, suspended=order)
        return replace(control, suspended_pools={**control.suspended_pools, pool: order})

    return decide


def resume(pool: str | None = None, *, unskip: bool = False) -> Decision:
    """Without a pool, it also ends a conflict over drift, and confirms that a list of pools is empty.

    With `unskip`, later waves wait again for the clusters that were skipped.
    """

    def decide(control: Control, record: Record | None, order: ControlCommand) -> Control | None:
        if pool is not None:
            name = one_pool(pool, control.suspended_pools)
            left = {each: old for each, old in control.suspended_pools.items() if each != name}
            return replace(control, suspended_pools=left) if name else None
        after = replace(control, skipped_clusters={}) if unskip else control
        if control.suspended or (record and (record.repairs or record.emptied)):
            return replace(after, suspended=None, resumed=order)
        return None if after == control else after

    return decide


def approve(
    digest: str, *, open_window: bool = False, ahead: bool = False, now: bool = False, pool: str = ""
) -> Decision:
    """The digest of a fleet's plan stands for that of each of its clusters."""

    def decide(control: Control, record: Record | None, order: ControlCommand) -> Control | None:
        if record and digest in record.digests:
            if control.approval and control.approval.digest in record.digests and not order.reason:
                order = replace(order, reason=control.approval.order.reason)
            seen = (record.last and record.last.revision) or "unknown"
            return replace(control, approval=Approval(record.digests[0], order, open_window, now, pool, seen))
        return replace(control, approval=Approval(digest, order, open_window, now, pool)) if ahead else None

    return decide


def dismiss(pool: str) -> Decision:
    def decide(control: Control, record: Record | None, order: ControlCommand) -> Control | None:
        rolling = {*(each.pool.short for each in record.watches), *record.in_the_way} if record else set()
        if (name := one_pool(pool, rolling)) is None:
            return None
        kept = {each: old for each, old in control.dismissed.items() if each in rolling}
        return replace(control, dismissed={**kept, name: order})

    return decide


def skip_cluster(name: str) -> Decision:
    return lambda control, _, order: replace(
        control, skipped_clusters={**control.skipped_clusters, name: order}
    )


def roll_back(rollback: Rollback) -> Decision:
    """It takes the place of earlier rollbacks of the same objects."""

    def decide(control: Control, _: Record | None, order: ControlCommand) -> Control:
        kept = (each for each in control.rollbacks if set(each.objects).isdisjoint(rollback.objects))
        return replace(control, rollbacks=(*kept, replace(rollback, order=order)))

    return decide


def end_rollback(pool: str | None) -> Decision:
    def decide(control: Control, _: Record | None, __: ControlCommand) -> Control | None:
        kept = tuple(r for r in control.rollbacks if pool and not one_pool(pool, (p.short for p in r.pools)))
        return replace(control, rollbacks=kept) if kept != control.rollbacks else None

    return decide
