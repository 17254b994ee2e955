"""A working tree on disk, seen as Git would commit it."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gitsync.model.config import CONFIG_FILE
from gitsync.model.errors import InputError
from gitsync.source.files.listing import is_kustomization, is_under, with_parents
from gitsync.source.files.tree import Entry, EntryKind

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# The .gitignore files in force, innermost first, each with the prefix of its folder.
_Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]


class FolderTree:
    """The files below a folder.

    It lists only the scope of `within`, without dot-folders, unless a kustomization may need the rest.
    """

    def __init__(self, root: Path, within: str = ".") -> None:
        self._root = os.fspath(root)
        self._within = posixpath.normpath(within)
        self._entries: list[Entry] | None = None

    def entries(self) -> Sequence[Entry]:
        if self._entries is None:
            found = list(self._walk(everything=False))
            if any(is_kustomization(entry.path) for entry in found):
                found = list(self._walk(everything=True))
            self._entries = sorted(found)
        return self._entries

    def read(self, paths: Sequence[str]) -> Iterator[bytes]:
        for path in paths:
            full = f"{self._root}/{path}"
            with _reading(path):
                if os.path.islink(full):
                    data = os.fsencode(os.readlink(full))
                else:
                    with open(full, "rb", buffering=0) as file:
                        data = file.readall()
            yield data

    def _walk(self, everything: bool) -> Iterator[Entry]:
        scope = self._scope()
        modules = re.findall(r"(?m)^\s*path\s*=\s*(.*\S)", self._git_file(".gitmodules"))
        pending: list[tuple[str, _Ignores]] = [("", ())]
        while pending:
            prefix, ignores = pending.pop()
            with _reading(prefix or "."), os.scandir(f"{self._root}/{prefix}") as scan:
                items = {item.name: item for item in scan}
                if prefix and (".git" in items or prefix[:-1] in modules):
                    yield Entry(prefix[:-1], EntryKind.SUBMODULE, 0)
                    continue
                if ".gitignore" in items:
                    ignores = ((prefix, _compiled(self._git_file(f"{prefix}.gitignore"))), *ignores)
                for name, item in items.items():
                    path, is_folder = prefix + name, item.is_dir(follow_symlinks=False)
                    asked_for = is_under(self._within, path)
                    wanted = everything or (is_under(path, scope) and not (is_folder and name[0] == "."))
                    if name == ".git" or not (asked_for or wanted):
                        continue
                    ignored = _ignored(path + "/" * is_folder, ignores)
                    if ignored and not asked_for:
                        continue
                    if is_folder:
                        pending.append((f"{path}/", () if ignored else ignores))
                    elif item.is_symlink() or item.is_file():
                        kind = EntryKind.SYMLINK if item.is_symlink() else EntryKind.FILE
                        yield Entry(path, kind, item.stat(follow_symlinks=False).st_size)

    def _scope(self) -> str:
        """The folder of the nearest gitsync.yaml, else the nearest folder, for a mistyped path's meaning."""
        for folder in (*with_parents(self._within), "."):
            if os.path.lexists(f"{self._root}/{folder}/{CONFIG_FILE}"):
                return folder
        scope = self._within
        while scope and not os.path.isdir(f"{self._root}/{scope}") and scope != "/":
            scope = posixpath.dirname(scope)
        return scope or "."

    def _git_file(self, path: str) -> str:
        file = Path(self._root, path)
        with _reading(path):
            return file.read_text("utf-8-sig", "replace") if file.is_file() and not file.is_symlink() else ""


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "check that it exists and that this user may read it"
        raise InputError(f"cannot read it: {error.strerror}", fix, rule="unreadable", file=path) from None


def _compiled(text: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec.from_lines([])
    for line in text.splitlines():
        # Git passes over a malformed pattern too.
        with suppress(ValueError, re.error):
            spec += GitIgnoreSpec.from_lines([line])
    return spec


def _ignored(path: str, ignores: _Ignores) -> bool:
    for prefix, spec in ignores:
        verdict = spec.check_file(path.removeprefix(prefix)).include
        if verdict is not None:
            return verdict
    return False
