"""validate and diff: what a repository holds, and what it would change."""

from argparse import Namespace

from gitsync.cli import console, wiring
from gitsync.model.errors import InputError
from gitsync.model.plan import Report
from gitsync.sync import preview


def validate(settings: Namespace) -> int:
    loaded = wiring.source(settings, settings.operand).load(wiring.deadline(settings), review=True)
    clusters = wiring.clusters(settings)
    report = preview.validate(loaded, clusters, strict=settings.strict, allow_empty=settings.allow_empty)
    console.show_report(report, settings.output)
    return console.ERROR if report.failed else console.FINE


def compare(settings: Namespace, base: str | None) -> Report:
    if settings.live and settings.snapshot:
        raise InputError("--live and --snapshot exclude each other", "leave one out", rule="usage")
    deadline = wiring.deadline(settings)
    rendered = wiring.rendered(settings, deadline)
    live = settings.live or not (base or rendered or settings.snapshot)
    options = preview.DiffOptions(live, wiring.snapshots(settings), settings.strict, settings.allow_empty)
    loaded = rendered or wiring.source(settings, settings.operand).load(deadline, base)
    with wiring.clusters(settings) as clusters:
        return preview.diff(loaded, clusters, options, deadline)


def diff(settings: Namespace) -> int:
    report = compare(settings, settings.base)
    console.show_report(report, settings.output)
    return console.ERROR if report.failed else console.CHANGES if report.changed else console.FINE
