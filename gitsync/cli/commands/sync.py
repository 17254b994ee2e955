"""sync and run: the commands that write."""

import logging
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from gitsync.cli import console, wiring
from gitsync.forge.lookup import for_sync
from gitsync.model.config import DEFAULT_CLUSTER
from gitsync.model.errors import InputError
from gitsync.model.findings import errors
from gitsync.model.plan import Phase, Report, Result
from gitsync.notify.notifier import Notifier
from gitsync.rollout.outcome import continued
from gitsync.runtime.deadline import Deadline
from gitsync.sync.clusters import Clusters
from gitsync.sync.passes import Syncer
from gitsync.sync.rounds import PassOptions
from gitsync.sync.sources import GitSource

log = logging.getLogger(__name__)


def _syncer(settings: Namespace, clusters: Clusters) -> Syncer:
    source = GitSource(wiring.git_settings(settings), settings.path)
    options = PassOptions(settings.strict, settings.allow_empty, getattr(settings, "dry_run", False))
    syncer = Syncer(source, clusters, options)
    _refresh(syncer, settings)
    return syncer


def _refresh(syncer: Syncer, settings: Namespace) -> None:
    """Tokens and URLs are read again for each pass, as Kubernetes rotates mounted Secrets in place."""
    syncer.source.settings = wiring.git_settings(settings)
    if context := for_sync(wiring.forge_settings(settings), syncer.source.settings.public_url):
        from gitsync.sync.commit_status import poster_for

        syncer.status_poster = partial(poster_for, context, settings.name)
    if settings.notify_file:
        syncer.notifier = _notifier(settings.notify_file, syncer.notifier)


def _notifier(path: Path, last: Notifier | None) -> Notifier:
    """A file that breaks while gitsync runs must not stop the passes, nor the news of them."""
    from gitsync.notify.url_file import read_destinations

    try:
        return Notifier(read_destinations(path))
    except InputError as error:
        if last is None:
            raise
        log.error("%s; until then, the URLs read earlier are used", error)
        return Notifier(last.destinations)


def _error_lines(report: Report) -> list[str]:
    fleet = any(plan.cluster != DEFAULT_CLUSTER for plan in report.plans)
    return [f"cluster {f.cluster}: {f}" if fleet and f.cluster else str(f) for f in errors(report.findings)]


def _log(report: Report, level: int) -> None:
    written = sum(len(plan.written) for plan in report.plans)
    why = next(iter(_error_lines(report)), None) or next(
        (plan.message for plan in report.plans if plan.result is report.result and not plan.skipped), ""
    )
    fields = {"result": report.result, "revision": report.revision, "written": written}
    text = f"{report.result} at {(report.revision or 'no commit')[:12]}, {written} written" + (
        f": {why}" if why else ""
    )
    log.log(logging.ERROR if report.failed else level, "%s", text, extra={"fields": fields})


def _settled(report: Report) -> bool:
    moving = (Phase.PENDING, Phase.ROLLING, Phase.SOAKING)
    if report.result is Result.SYNCED:
        return not any(seen.phase in moving for plan in report.plans for seen in plan.progress)
    return report.result not in (Result.WAITING, Result.BUSY)


def _follow(syncer: Syncer, settings: Namespace, report: Report) -> Report:
    from gitsync.report.text import progress_lines

    said: list[str] = []
    while True:
        lines = progress_lines(report)
        for line in (line for line in lines if line not in said):
            log.info("%s", line)
        said = lines
        if _settled(report):
            return report
        Deadline(stop=settings.stop).sleep(settings.wait_interval.total_seconds(), "waiting for the rollout")
        _refresh(syncer, settings)
        earlier = {plan.cluster: plan for plan in report.plans}
        report = syncer.one_pass(wiring.deadline(settings))
        plans = (
            continued(earlier[plan.cluster], plan) if plan.cluster in earlier else plan
            for plan in report.plans
        )
        report = replace(report, plans=tuple(plans))


def sync(settings: Namespace) -> int:
    if settings.wait and settings.dry_run:
        raise InputError(
            "a dry run starts nothing to wait for", "leave out --wait or --dry-run", rule="usage"
        )
    with wiring.clusters(settings) as clusters:
        syncer = _syncer(settings, clusters)
        report = syncer.one_pass(wiring.deadline(settings))
        if settings.wait:
            report = _follow(syncer, settings, report)
    console.show_report(report, settings.output)
    if settings.log_format == "json":
        _log(report, logging.INFO)
    if report.result is Result.FAILED:
        wiring.write_termination_log(settings, "\n".join(_error_lines(report)))
        return console.ERROR
    failed = any(seen.needs_person for plan in report.plans for seen in plan.progress)
    done = report.result is Result.SYNCED and not (settings.wait and failed)
    return console.NOT_DONE if settings.detailed_exit_code and not done else console.FINE


def run(settings: Namespace) -> int:
    from gitsync.daemon.endpoints import Hook, serve
    from gitsync.daemon.loop import Loop
    from gitsync.daemon.metrics import Metrics

    if settings.webhook_secret_file and not (settings.forge and settings.listen):
        raise InputError("--webhook-secret-file needs --forge and --listen", "pass both", rule="usage")

    def hook_secret() -> bytes:
        return (wiring.secret(settings.webhook_secret_file, "--webhook-secret-file") or "").encode()

    with wiring.clusters(settings) as clusters, ExitStack() as serving:
        syncer, metrics = _syncer(settings, clusters), Metrics()
        last: list[object] = []

        def one_pass() -> Report:
            nonlocal last
            _refresh(syncer, settings)
            report = syncer.one_pass(wiring.deadline(settings))
            state: list[object] = [
                report.revision,
                report.result,
                errors(report.findings),
                [plan.message for plan in report.plans],
            ]
            news = state != last or any(plan.written for plan in report.plans)
            last = state
            if news and settings.log_format == "text":
                console.show_report(report, settings.output)
            _log(report, logging.INFO if news else logging.DEBUG)
            return report

        loop = Loop(one_pass, settings.interval, settings.stop, metrics)
        if settings.listen:
            hook = None
            if settings.webhook_secret_file:
                hook_secret()  # an unreadable file is refused at the start
                hook = Hook(settings.forge, hook_secret, syncer.source.following)
            serving.enter_context(serve(settings.listen, loop, metrics, hook, settings.timeout * 2))
        loop.run()
    return console.FINE
