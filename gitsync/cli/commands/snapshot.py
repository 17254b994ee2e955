"""snapshot: saves what planning needs of each cluster that can be reached."""

import logging
from argparse import Namespace

from gitsync.cli import console, wiring
from gitsync.cluster.snapshot import dumps
from gitsync.model.config import ClusterConfig
from gitsync.model.errors import GitsyncError
from gitsync.model.live import LiveState
from gitsync.runtime.threads import concurrently
from gitsync.sync import reading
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

        found = dict(concurrently(read, clusters.addressed(wiring.source(settings).config(deadline))))
    states = {name: live for name, live in found.items() if isinstance(live, LiveState)}
    for name, live in found.items():
        if isinstance(live, GitsyncError):
            log.error("cluster %s is not saved: %s", name, live)
            continue
        problems = (view.problem for view in live.hosted.values())
        for why in dict.fromkeys(filter(None, (*live.unknown.values(), *problems))):
            log.warning("cluster %s: %s, so a diff against this snapshot knows less", name, why)
    if states or not found:
        console.show(dumps(states))
    return console.FINE if len(states) == len(found) else console.ERROR
