"""Reads the record for people, and stores their orders."""

from collections.abc import Callable
from dataclasses import replace

from gitsync.cluster import lease
from gitsync.cluster.connection import ATTEMPTS
from gitsync.diff.draft import state_of
from gitsync.model.config import ClusterConfig
from gitsync.model.errors import ClusterError, GitsyncError
from gitsync.model.record import Approval, Control, ControlCommand, Record
from gitsync.model.status import Status
from gitsync.rollout.progress import dismissal, judge
from gitsync.runtime.deadline import Deadline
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
    judged = judge(live.record.watches if live.record else (), state_of(live), live.control, live.time)
    progress = tuple(seen for _, seen in judged)
    dismissed = {w.pool.short: order for w, _ in judged if (order := dismissal(w, live.control))}
    return Status(
        cluster.name,
        live.time,
        live.record,
        replace(live.control, dismissed=dismissed),
        progress,
        lease.renewed(held),
        lease.holder(held, live.time),
    )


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


def suspend(control: Control, _: Record | None, order: ControlCommand) -> Control:
    return replace(control, suspended=order)


def resume(control: Control, record: Record | None, order: ControlCommand) -> Control | None:
    """Also lets gitsync repair again what it had stopped fighting over."""
    if control.suspended is None and not (record and record.repairs):
        return None
    return replace(control, suspended=None, resumed=order)


def approve(digest: str, *, open_window: bool, ahead: bool) -> Decision:
    """The digest of a fleet's plan stands for that of each of its clusters."""

    def decide(control: Control, record: Record | None, order: ControlCommand) -> Control | None:
        digests = record.digests if record else ()
        if digest not in digests and not ahead:
            return None
        return replace(
            control, approval=Approval(digests[0] if digest in digests else digest, order, open_window)
        )

    return decide


def dismiss(pool: str) -> Decision:
    def decide(control: Control, record: Record | None, order: ControlCommand) -> Control | None:
        watched = {watch.pool for watch in record.watches} if record else set()
        named = [ref.short for ref in watched if ref.short == pool] or [
            r.short for r in watched if r.name == pool
        ]
        if len(named) != 1:
            return None
        kept = {
            name: old for name, old in control.dismissed.items() if any(ref.short == name for ref in watched)
        }
        return replace(control, dismissed={**kept, named[0]: order})

    return decide
