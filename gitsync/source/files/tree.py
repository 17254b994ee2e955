"""A set of files to load, wherever they are kept."""

from collections.abc import Iterator, Sequence
from enum import Enum
from typing import NamedTuple, Protocol


class EntryKind(Enum):
    FILE = "file"
    SYMLINK = "symlink"
    SUBMODULE = "submodule"


class Entry(NamedTuple):
    """One entry of a tree. `path` is relative to the root of the tree, with forward slashes."""

    path: str
    kind: EntryKind
    size: int


class Tree(Protocol):
    def entries(self) -> Sequence[Entry]:
        """Everything but folders and `.git`, sorted by path. Links are listed, never followed."""

    def read(self, paths: Sequence[str]) -> Iterator[bytes]:
        """The contents of these entries, in order. A symlink's content is its target."""
