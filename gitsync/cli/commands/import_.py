"""import: a cluster's tuning, written as a repository."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from gitsync.cli import console, wiring
from gitsync.cli.new_repository import write_all
from gitsync.importer import importing
from gitsync.model.config import CONFIG_FILE
from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, errors
from gitsync.model.words import counted, listed
from gitsync.report.parts.findings import finding_lines
from gitsync.report.parts.layout import Line, Tone, page, titled, wrap


def run(settings: Namespace) -> int:
    root, deadline = Path(settings.operand), wiring.deadline(settings)
    with wiring.clusters(settings) as clusters:
        done = importing.prepare(
            root, clusters, deadline, adopt=settings.adopt, credentials=settings.include_credentials
        )
    if not done.files:
        _show(done, done.findings, [] if done.new else ["There is nothing new to import."])
        if not done.new:
            return console.FINE
        fix = "check --context; to start from nothing, use `gitsync init`"
        raise InputError("the cluster has no tuning to import", fix, rule="nothing-to-import")
    replaceable = done.files if settings.overwrite else [CONFIG_FILE]
    write_all(root, done.files, replaceable=replaceable, fix="pass --overwrite, or choose another folder")
    found = importing.review(root, done, deadline)
    closing = [
        f"Imported {counted(len(done.objects), 'object')} into {root}, as the cluster {done.cluster.name}."
    ]
    if mistakes := errors(found):
        closing.append(
            f"With {counted(len(mistakes), 'error')}, nothing syncs yet. Correct each file named above, "
            "or delete it to leave its object unmanaged."
        )
    _show(done, [*done.findings, *found], closing)
    return console.FINE


def _show(done: importing.Import, findings: Sequence[Finding], closing: Sequence[str]) -> None:
    width = console.width()
    reasons: dict[str, dict[str, list[str]]] = {}
    for ref, why in done.left.items():
        reasons.setdefault(why, {}).setdefault(ref.kind, []).append(
            ref.short if ref.kind != "Tuned" else ref.name
        )
    left: list[Line] = []
    for why, kinds in sorted(reasons.items()):
        left += wrap("  ", why, width, hang=6)
        for kind, names in kinds.items():
            # An old cluster has hundreds of rendered configs.
            shown = listed(sorted(names, key=lambda name: name.startswith("rendered-")), 30)
            left += wrap(f"    {kind} ", shown, width, Tone.DIM, hang=6)
    sections = [
        titled("Wrote", [line for name in sorted(done.files) for line in wrap("  ", name, width)]),
        titled("Left out", left),
        *(finding_lines(finding, [], width) for finding in findings),
        [line for note in done.notes for line in wrap("note: ", note, width)],
        [line for text in closing for line in wrap("", text, width)],
    ]
    console.show(page(sections, console.colour()))
