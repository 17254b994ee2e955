"""explain: a node's or a pool's effective tuning, and where it comes from."""

from argparse import Namespace
from pathlib import Path

from gitsync.cli import console, wiring
from gitsync.explain.lookup import ExplainRequest
from gitsync.model.errors import InputError
from gitsync.report import explanation
from gitsync.source.git.local import top_level


def _has_repository(settings: Namespace) -> bool:
    """The current folder may be anything, such as a home directory, and is then not searched."""
    here = Path.cwd()
    asked = settings.repo or settings.after or settings.path != "."
    return bool(asked or any(here.glob("*.y*ml")) or top_level(here))


def explain(settings: Namespace) -> int:
    if bool(settings.operand) == bool(settings.key):
        fix = "write `gitsync explain worker-0`, or `gitsync explain --key vm.dirty_ratio`"
        raise InputError("explain takes either a node or pool, or --key", fix, rule="usage")
    deadline, source = wiring.deadline(settings), wiring.source(settings)
    loaded = source.load(deadline) if _has_repository(settings) else None
    # Loading keeps a broken gitsync.yaml as findings, but without it no cluster can be chosen.
    config = loaded.repository.config if loaded and loaded.repository.clusters else source.config(deadline)
    with wiring.clusters(settings) as clusters:
        inquiry = ExplainRequest(
            config, loaded, clusters, wiring.snapshots(settings), settings.after, deadline
        )
        found = inquiry.survey(settings.key) if settings.key else inquiry.answer(settings.operand)
    if settings.output == "json":
        console.show(explanation.as_json(found))
    else:
        console.show(explanation.as_text(found, width=console.width(), colour=console.colour()))
    return console.FINE
