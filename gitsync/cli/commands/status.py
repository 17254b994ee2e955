"""status and history: the commands that read the record."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from gitsync.cli import console, wiring
from gitsync.model.errors import Stopped
from gitsync.model.plan import Result
from gitsync.model.status import Status
from gitsync.report.status import history_json, history_text, status_json, status_text
from gitsync.report.watch import LiveView, watch_lines
from gitsync.sync import control


@contextmanager
def _reading(settings: Namespace) -> Iterator[Callable[[], list[Status]]]:
    """Gives a function that takes one look at every cluster."""
    with wiring.clusters(settings) as clusters:
        config = wiring.source(settings).config(wiring.deadline(settings))
        chosen = clusters.addressed(config)
        yield lambda: control.statuses_of(clusters, chosen, config, wiring.deadline(settings))


def statuses(settings: Namespace) -> list[Status]:
    with _reading(settings) as look:
        return look()


def _is_clean(status: Status) -> bool:
    ordered = status.control.suspended or status.control.suspended_pools or status.control.rollbacks
    troubled = ordered or any(seen.needs_person for seen in status.progress)
    return status.last is not None and status.last.result is Result.SYNCED and not troubled


def _looks(settings: Namespace) -> Iterator[list[Status]]:
    """Until nothing moves. A cluster that stops answering in the middle of a rollout is waited for."""
    moving: dict[str, bool] = {}
    with _reading(settings) as look:
        while True:
            found = look()
            if settings.stop.is_set():
                return
            yield found
            moving |= {each.cluster: each.is_moving for each in found if not each.problem}
            skipped = {each.cluster for each in found if each.skipped}
            if not any(moves and name not in skipped for name, moves in moving.items()):
                return
            if settings.stop.wait(settings.watch_interval.total_seconds()):
                return


def _watch(settings: Namespace) -> list[Status]:
    """Shows each change, and returns the last look."""
    found: list[Status] = []
    view, told = LiveView(), list[str]()
    animated = settings.output == "text" and console.is_terminal()
    with suppress(KeyboardInterrupt, Stopped):
        for found in _looks(settings):
            lines = watch_lines(found)
            if animated:
                console.show(view.redrawn(found, console.width(), console.height(), console.colour()))
            elif settings.output == "text":
                console.show("".join(f"{line}\n" for line in lines if line not in told))
            elif lines != told:
                console.show(status_json(found))
            told = lines
    if found and settings.output == "text":
        console.show("\n")
    return found


def status(settings: Namespace) -> int:
    found = _watch(settings) if settings.watch else statuses(settings)
    if settings.output == "json" and not settings.watch:
        console.show(status_json(found))
    elif settings.output == "text" and (found or not settings.watch):
        console.show(status_text(found, width=console.width(), colour=console.colour()))
    if any(each.unreadable for each in found):
        return console.ERROR
    clean = found and all(each.skipped or _is_clean(each) for each in found)
    return console.NOT_DONE if settings.detailed_exit_code and not clean else console.FINE


def history(settings: Namespace) -> int:
    found = statuses(settings)
    if settings.output == "json":
        console.show(history_json(found))
    else:
        console.show(history_text(found, width=console.width(), colour=console.colour()))
    return console.ERROR if any(each.unreadable for each in found) else console.FINE
