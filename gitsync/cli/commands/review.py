"""review: a diff, posted on a pull request."""

import logging
import os
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from gitsync.cli import console, wiring
from gitsync.cli.commands.preview import compare
from gitsync.forge.ci import running_job
from gitsync.forge.client import State, connect
from gitsync.forge.lookup import for_review
from gitsync.model.errors import GitsyncError, InputError
from gitsync.model.plan import Report
from gitsync.report import markdown
from gitsync.report.parts.verdict import verdict
from gitsync.source.git.local import head
from gitsync.sync.pull_request import check_checkout, check_fetched

log = logging.getLogger(__name__)


def review(settings: Namespace) -> int:
    path, given = settings.operand or settings.path, wiring.forge_settings(settings)
    if not (given.sha or running_job(os.environ).name or settings.repo) and (checked_out := head(Path(path))):
        given = replace(given, sha=checked_out.sha)
    context = for_review(given, os.environ)
    if not (base := settings.base or context.base) and not (settings.before or settings.after):
        raise InputError("the target branch is not known", "pass --base, such as origin/main", rule="usage")
    try:
        if not settings.repo:
            check_checkout(context, Path(path), wiring.deadline(settings))
        report = compare(settings, base)
        if settings.repo and report.revision:
            check_fetched(context, wiring.git_settings(settings), report.revision, wiring.deadline(settings))
    except GitsyncError as error:
        # An earlier comment must not stay behind and speak for this commit.
        report = Report("review", findings=(error.finding(),))
    report = replace(report, command="review", revision=context.sha)
    forge = connect(context, wiring.deadline(settings))
    # Jobs for different folders or clusters each keep a comment and a status of their own.
    scope = [part for part in (path, *(settings.cluster or ())) if part != "."]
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
