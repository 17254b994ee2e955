"""The files of a new repository, and how they get to disk."""

import shutil
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from gitsync.model.errors import InputError
from gitsync.model.words import listed

# In a checkout this is a link to repo-layout/ at the top, and a build copies the files through it.
_ROOT = Path(__file__).with_name("repo-layout")


def layout_files() -> dict[str, bytes]:
    """Each file's content by its relative path."""
    files = sorted(path for path in _ROOT.rglob("*") if path.is_file())
    return {path.relative_to(_ROOT).as_posix(): path.read_bytes() for path in files}


def write_all(root: Path, files: Mapping[str, bytes], *, replaceable: Collection[str], fix: str) -> None:
    """All or nothing: each file is written beside its place, and none moves there until all are written."""
    try:
        for name in files:
            for path in (root / step for step in (Path(name), *Path(name).parents[:-1])):
                if path.is_symlink() or (path == root / name and path.is_dir()):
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
