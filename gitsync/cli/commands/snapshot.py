"""snapshot: saves what planning needs of each cluster that can be reached."""

import logging
from argparse import Namespace

from gitsync.cli import console, wiring
from gitsync.cluster.snapshot import dumps
from gitsync.model.config import ClusterConfig
from gitsync.model.errors import GitsyncError
from gitsync.model.live import LiveState
from gitsync.runtime.threads import concurrently
from gitsync.sync import reading, skips
from gitsync.sync.hosted import with_hosted

log = logging.getLogger(__name__)


def snapshot(settings: Namespace) -> int:
    deadline = wiring.deadline(settings)
    with wiring.clusters(settings) as clusters:

        def read(cluster: ClusterConfig) -> tuple[str, LiveState | GitsyncError]:
            namespaces = [cluster.namespace] if cluster.namespace else []
            try:
                reader = clusters.reader(cluster)
                live = reading.everything(reader, deadline, namespaces)
                return cluster.name, with_hosted(reader, live, live.objects, deadline)
            except GitsyncError as error:
                return cluster.name, error

        config = wiring.source(settings).config(deadline)
        found = dict(concurrently(read, clusters.addressed(config)))
        states = {name: live for name, live in found.items() if isinstance(live, LiveState)}
        unread = [error.finding(name) for name, error in found.items() if isinstance(error, GitsyncError)]
        orders = [live.control for live in states.values()]
        skipped = skips.excused(unread, orders, clusters, config, deadline) if states else {}
    for name, live in found.items():
        if isinstance(live, GitsyncError):
            level = logging.WARNING if name in skipped else logging.ERROR
            log.log(level, "cluster %s is not saved: %s", name, skipped.get(name, live))
            continue
        problems = (view.problem for view in live.hosted.values())
        for why in dict.fromkeys(filter(None, (*live.unknown.values(), *problems))):
            log.warning("cluster %s: %s, so a diff against this snapshot knows less", name, why)
    if states or not found:
        console.show(dumps(states))
    return console.FINE if len(states) + len(skipped) == len(found) else console.ERROR
