"""report: the receipt of a rollout."""

from argparse import Namespace

from gitsync.cli import console
from gitsync.cli.commands.status import statuses
from gitsync.model.errors import InputError
from gitsync.model.status import Status
from gitsync.model.words import listed
from gitsync.report.receipts import render, selection


def _named(found: list[Status], typed: str) -> list[Status]:
    known = selection.revisions(found)
    meant = [revision for revision in known if revision.startswith(typed.strip().lower())]
    if len(meant) > 1:
        raise InputError(
            f"{typed!r} begins several commits: {listed(meant)}", "type more of it", rule="usage"
        )
    # A cluster that cannot be read may know it.
    if not meant and not any(status.unreadable for status in found):
        some = f"name one of {listed((each[:12] for each in known), 6)}, or " if known else ""
        fix = f"{some}leave it out for the latest rollout"
        raise InputError(f"no commit on record begins with {typed!r}", fix, rule="usage")
    return selection.of_commit(found, meant[0] if meant else typed)


def report(settings: Namespace) -> int:
    found = statuses(settings)
    chosen = _named(found, settings.operand) if settings.operand else selection.latest(found)
    if settings.output == "text":
        console.show(render.as_text(chosen, width=console.width(), colour=console.colour()))
    else:
        console.show((render.as_json if settings.output == "json" else render.as_markdown)(chosen))
    return console.ERROR if any(status.unreadable for status in found) else console.FINE
