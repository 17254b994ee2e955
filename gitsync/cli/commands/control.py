"""status, history, suspend, resume, approve and dismiss: reading and steering the record."""

import getpass
import logging
from argparse import Namespace

from gitsync.cli import console, wiring
from gitsync.model.config import ClusterConfig
from gitsync.model.errors import GitsyncError, InputError
from gitsync.model.plan import Result
from gitsync.model.status import Status
from gitsync.report import status as state
from gitsync.sync import control
from gitsync.sync.clusters import concurrently

log = logging.getLogger(__name__)


def _statuses(settings: Namespace) -> list[Status]:
    deadline = wiring.deadline(settings)
    with wiring.clusters(settings) as clusters:
        chosen = clusters.addressed(wiring.source(settings).config(deadline))
        return concurrently(lambda cluster: control.status_of(clusters, cluster, deadline), chosen)


def _at_rest(status: Status) -> bool:
    last = status.record.last if status.record else None
    troubled = status.control.suspended or any(seen.phase.failed for seen in status.progress)
    return last is not None and last.result is Result.SYNCED and not troubled


def status(settings: Namespace) -> int:
    found = _statuses(settings)
    as_text = state.status_text(found, width=console.width(), colour=console.colour())
    console.show(state.status_json(found) if settings.output == "json" else as_text)
    if any(each.problem for each in found):
        return console.ERROR
    return console.NOT_DONE if settings.detailed_exit_code and not all(map(_at_rest, found)) else console.FINE


def history(settings: Namespace) -> int:
    found = _statuses(settings)
    as_text = state.history_text(found, width=console.width(), colour=console.colour())
    console.show(state.history_json(found) if settings.output == "json" else as_text)
    return console.ERROR if any(each.problem for each in found) else console.FINE


def _login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "an unnamed user"


def _order(settings: Namespace, decide: control.Decision, done: str) -> tuple[int, bool]:
    """The exit code, and whether any cluster took the order. One that cannot be reached stops no other."""
    deadline, by = wiring.deadline(settings), settings.by or _login()
    with wiring.clusters(settings) as clusters:

        def save(cluster: ClusterConfig) -> bool | GitsyncError:
            try:
                return control.save(clusters, cluster, decide, by, settings.reason, deadline)
            except GitsyncError as error:
                return error

        chosen = clusters.addressed(wiring.source(settings).config(deadline))
        results = concurrently(save, chosen)
    for cluster, result in zip(chosen, results, strict=True):
        if isinstance(result, GitsyncError):
            log.error("cluster %s: %s", cluster.name, result)
        elif result:
            console.show(f"cluster {cluster.name}: {done}\n")
    failed = any(isinstance(result, GitsyncError) for result in results)
    return console.ERROR if failed else console.FINE, any(results)


def suspend(settings: Namespace) -> int:
    settings.reason = settings.reason or "no reason given"
    return _order(settings, control.suspend, "suspended; a pass that is already writing finishes its wave")[0]


def resume(settings: Namespace) -> int:
    code, taken = _order(settings, control.resume, "resumed; the next pass carries on")
    if not taken:
        console.show("nothing was suspended\n")
    return code


def approve(settings: Namespace) -> int:
    decide = control.approve(settings.operand, open_window=settings.open_window, ahead=settings.ahead)
    limits = "waves and the budget" if settings.open_window else "windows, waves and the budget"
    code, taken = _order(settings, decide, f"plan {settings.operand} approved; it goes as {limits} allow")
    if not taken:
        fix = "`gitsync status` shows what is; to approve a plan that no pass has seen yet, add --ahead"
        raise InputError(f"no plan with the digest {settings.operand} is waiting", fix, rule="unknown-digest")
    return code


def dismiss(settings: Namespace) -> int:
    code, taken = _order(
        settings, control.dismiss(settings.operand), f"no longer waiting for {settings.operand}"
    )
    if not taken:
        cause = f"{settings.operand!r} does not name one pool with a rollout"
        raise InputError(cause, "`gitsync status` lists them", rule="unknown-pool")
    return code
