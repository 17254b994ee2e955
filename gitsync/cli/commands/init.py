"""init: a commented example repository."""

from argparse import Namespace
from pathlib import Path

from gitsync.cli import console
from gitsync.cli.new_repository import layout_files, write_all
from gitsync.model.words import counted


def init(settings: Namespace) -> int:
    root, files = Path(settings.operand), layout_files()
    write_all(root, files, replaceable=(), fix="choose an empty folder")
    console.show(
        f"Wrote {counted(len(files), 'file')} to {root}. Start with its README.md and gitsync.yaml.\n"
    )
    return console.FINE
