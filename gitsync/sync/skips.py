"""Finds the clusters that are down and that a person has skipped. They get a warning, and fail nothing."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from gitsync.model.config import ClusterConfig, Config
from gitsync.model.control import Control
from gitsync.model.errors import GitsyncError
from gitsync.model.findings import Finding, Severity
from gitsync.runtime.deadline import Deadline
from gitsync.runtime.threads import concurrently
from gitsync.sync.clusters import Clusters

_FIX = "it catches up when it is back; to wait for it again, run `gitsync resume`"


def orders_of(clusters: Clusters, cluster: ClusterConfig, deadline: Deadline) -> Control | None:
    """Those of any cluster of the fleet, addressed or not. None if it cannot be read."""
    try:
        return clusters.reader(cluster, chosen=False).stored(deadline).control()
    except GitsyncError:
        return None


def excused(
    problems: Iterable[Finding],
    seen: Collection[Control],
    clusters: Clusters,
    config: Config,
    deadline: Deadline,
) -> dict[str, Finding]:
    """By cluster, the warning that takes the place of its problem.

    `problems` say why clusters could not be read, and `seen` has the orders of those that could. A skip is
    kept in the other clusters, so with none seen, as in a shard of one, the rest of the fleet is asked.
    """
    known = {cluster.name for cluster in config.clusters}
    down = {each.cluster: each for each in problems if each.cluster in known and each.is_outage}
    orders: Sequence[Control | None] = list(seen)
    if down and not orders:
        others = [cluster for cluster in config.clusters if cluster.name not in down]
        orders = concurrently(lambda cluster: orders_of(clusters, cluster, deadline), others)
    skips = {name: order for each in orders if each for name, order in each.skipped_clusters.items()}
    return {
        name: replace(
            problem, severity=Severity.WARNING, cause=f"skipped by {order.by}: {problem.cause}", fix=_FIX
        )
        for name, order in skips.items()
        if (problem := down.get(name))
    }
