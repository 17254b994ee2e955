"""The files of a tree, as a build reads them."""

from typing import Any

from gitsync.model.errors import InputError
from gitsync.model.limits import FILE_BYTES, MIB, TOTAL_BYTES
from gitsync.model.objects import Path
from gitsync.runtime.text import decode
from gitsync.source.files.listing import KUSTOMIZATIONS, joined
from gitsync.source.files.texts import LFS_POINTER
from gitsync.source.files.tree import EntryKind, Tree
from gitsync.yaml.reader import Document, read_documents


class Files:
    """A tree whose files are read and parsed at most once."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.entries = {entry.path: entry for entry in tree.entries()}
        self.contents: dict[str, bytes] = {}
        self._documents: dict[str, list[Document]] = {}
        self._size = 0

    def kustomization(self, folder: str) -> str | None:
        return next((path for name in KUSTOMIZATIONS if (path := joined(folder, name)) in self.entries), None)

    def load(self, paths: list[str]) -> None:
        """Read those that are plain files within the limits, in one batch."""
        wanted = []
        for path in dict.fromkeys(paths):
            entry = self.entries.get(path)
            if not entry or entry.kind is not EntryKind.FILE or path in self.contents:
                continue
            if entry.size <= min(FILE_BYTES, TOTAL_BYTES - self._size):
                self._size += entry.size
                wanted.append(path)
        self.contents.update(zip(wanted, self.tree.read(wanted), strict=True))

    def content(self, path: str) -> bytes:
        if path not in self.contents:
            self.load([path])
        kind = self.entries[path].kind
        if kind is not EntryKind.FILE:
            cause = f"this is a {kind.value}, which gitsync never follows"
        elif path not in self.contents:
            cause = f"a file may have {FILE_BYTES // MIB} MiB, and a build {TOTAL_BYTES // MIB} MiB in all"
        elif self.contents[path].startswith(LFS_POINTER):
            cause = "this is a Git LFS pointer, which gitsync never follows"
        else:
            return self.contents[path]
        raise InputError(cause, "commit a plain, small file", rule="kustomize-unusable-file", file=path)

    def documents(self, path: str) -> list[Document]:
        if path not in self._documents:
            try:
                self._documents[path] = read_documents(decode(self.content(path)))
            except InputError as error:
                error.file = path
                raise
        return self._documents[path]


def value_at(value: Any, path: Path) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
