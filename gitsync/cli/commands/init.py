"""init, and the writing of a new repository's files."""

import shutil
from argparse import Namespace
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from gitsync.cli import console
from gitsync.cli.new_repository import layout_files
from gitsync.model.errors import InputError
from gitsync.model.words import counted, listed


def init(settings: Namespace) -> int:
    root, files = Path(settings.operand), layout_files()
    write_all(root, files, replaceable=(), fix="choose an empty folder")
    console.show(
        f"Wrote {counted(len(files), 'file')} to {root}. Start with its README.md and gitsync.yaml.\n"
    )
    return console.FINE


def write_all(root: Path, files: Mapping[str, bytes], *, replaceable: Collection[str], fix: str) -> None:
    """All or nothing: each file is written beside its place, and none moves there until all are written."""
    try:
        for name in files:
            inside = [root / step for step in (Path(name), *Path(name).parents[:-1])]
            for path in (
                path for path in inside if path.is_symlink() or (path == root / name and path.is_dir())
            ):
                cause = f"{path} is a {'symlink' if path.is_symlink() else 'folder'}, and is in the way"
                raise InputError(cause, "move it, or choose another folder", rule="would-overwrite")
        if taken := [name for name in files if name not in replaceable and (root / name).exists()]:
            raise InputError(f"{root} already has {listed(taken)}", fix, rule="would-overwrite")
        with ExitStack() as undo:
            staged = {root / name: _staged(root / name, content, undo) for name, content in files.items()}
            for target, draft in staged.items():
                draft.replace(target)
            undo.pop_all()
    except OSError as error:
        cause = f"cannot write {error.filename or root}: {error.strerror}"
        raise InputError(cause, "choose another folder", rule="unwritable") from None


def _staged(target: Path, content: bytes, undo: ExitStack) -> Path:
    for folder in reversed(target.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(_remove, folder)
    draft = target.with_name(f".{target.name}.new")
    with draft.open("xb") as file:
        undo.callback(_remove, draft)
        file.write(content)
    if target.exists():
        shutil.copymode(target, draft)
    return draft


def _remove(path: Path) -> None:
    with suppress(OSError):
        (path.rmdir if path.is_dir() else path.unlink)()
