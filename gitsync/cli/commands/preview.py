"""validate, diff, review and snapshot: the commands that change no cluster."""

import logging
import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from gitsync.cli import console, wiring
from gitsync.cluster.snapshot import dumps
from gitsync.model.config import ClusterConfig
from gitsync.model.errors import GitsyncError, InputError
from gitsync.model.live import LiveState
from gitsync.model.plan import Report
from gitsync.sync import preview, reading
from gitsync.sync.clusters import concurrently
from gitsync.sync.hosted import with_hosted

log = logging.getLogger(__name__)


def validate(settings: Namespace) -> int:
    loaded = wiring.source(settings, settings.operand).load(wiring.deadline(settings), review=True)
    clusters = wiring.clusters(settings)
    report = preview.validate(loaded, clusters, strict=settings.strict, allow_empty=settings.allow_empty)
    console.show_report(report, settings.output)
    return console.ERROR if report.failed else console.FINE


def _diff(settings: Namespace, base: str | None) -> Report:
    if settings.live and settings.snapshot:
        raise InputError("--live and --snapshot exclude each other", "leave one out", rule="usage")
    deadline = wiring.deadline(settings)
    rendered = wiring.rendered(settings, deadline)
    live = settings.live or not (base or rendered or settings.snapshot)
    looking = preview.DiffOptions(live, wiring.snapshots(settings), settings.strict, settings.allow_empty)
    loaded = rendered or wiring.source(settings, settings.operand).load(deadline, base)
    with wiring.clusters(settings) as clusters:
        return preview.diff(loaded, clusters, looking, deadline)


def diff(settings: Namespace) -> int:
    report = _diff(settings, settings.base)
    console.show_report(report, settings.output)
    return console.ERROR if report.failed else console.CHANGES if report.changed else console.FINE


def review(settings: Namespace) -> int:
    from gitsync.forge.client import State, connect
    from gitsync.forge.context import for_review
    from gitsync.report import markdown
    from gitsync.report.parts.verdict import verdict
    from gitsync.source.git.local import head
    from gitsync.sync.pull_request import check_checkout, check_fetched

    given, checked_out = wiring.forge_settings(settings), head(Path(settings.operand or settings.path))
    in_ci = any(os.environ.get(name) for name in ("GITHUB_ACTIONS", "GITEA_ACTIONS", "GITLAB_CI"))
    if checked_out and not (given.sha or in_ci or settings.repo):
        given = replace(given, sha=checked_out.sha)
    context = for_review(given, os.environ)
    if not (base := settings.base or context.base) and not (settings.before or settings.after):
        raise InputError("the target branch is not known", "pass --base, such as origin/main", rule="usage")
    try:
        if not settings.repo:
            check_checkout(context, Path(settings.operand or settings.path), wiring.deadline(settings))
        report = _diff(settings, base)
        if settings.repo and report.revision:
            check_fetched(context, wiring.git_settings(settings), report.revision, wiring.deadline(settings))
    except GitsyncError as error:
        # An earlier comment must not stay behind and speak for this commit.
        report = Report("review", findings=(error.finding(),))
    report = replace(report, command="review", revision=context.sha)
    forge = connect(context, wiring.deadline(settings))
    # Jobs for different folders or clusters each keep a comment and a status of their own.
    scope = [part for part in (settings.operand or settings.path, *(settings.cluster or ())) if part != "."]
    name = "/".join((settings.name, "review", *scope))
    try:
        log.info("commented: %s", forge.comment(markdown.render(report, limit=forge.comment_limit), name))
        forge.status(
            context.sha or "", State.FAILURE if report.failed else State.SUCCESS, name, verdict(report)
        )
    except GitsyncError as error:
        report = replace(report, findings=(*report.findings, error.finding()))
    console.show_report(report, settings.output)
    return console.ERROR if report.failed else console.FINE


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
