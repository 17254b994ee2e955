"""status and history: the commands that read the record."""

from argparse import Namespace

from gitsync.cli import console, wiring
from gitsync.model.plan import Result
from gitsync.model.status import Status
from gitsync.report import status as state
from gitsync.sync import control
from gitsync.sync.clusters import concurrently


def statuses(settings: Namespace) -> list[Status]:
    deadline = wiring.deadline(settings)
    with wiring.clusters(settings) as clusters:
        chosen = clusters.addressed(wiring.source(settings).config(deadline))
        return concurrently(lambda cluster: control.status_of(clusters, cluster, deadline), chosen)


def _at_rest(status: Status) -> bool:
    last = status.record.last if status.record else None
    ordered = status.control.suspended or status.control.suspended_pools or status.control.rollbacks
    troubled = ordered or any(seen.needs_person for seen in status.progress)
    return last is not None and last.result is Result.SYNCED and not troubled


def status(settings: Namespace) -> int:
    found = statuses(settings)
    as_text = state.status_text(found, width=console.width(), colour=console.colour())
    console.show(state.status_json(found) if settings.output == "json" else as_text)
    if any(each.problem for each in found):
        return console.ERROR
    return console.NOT_DONE if settings.detailed_exit_code and not all(map(_at_rest, found)) else console.FINE


def history(settings: Namespace) -> int:
    found = statuses(settings)
    as_text = state.history_text(found, width=console.width(), colour=console.colour())
    console.show(state.history_json(found) if settings.output == "json" else as_text)
    return console.ERROR if any(each.problem for each in found) else console.FINE
