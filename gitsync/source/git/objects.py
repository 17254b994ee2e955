"""Reads commits, trees and blobs out of a repository, with one process for each batch."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

from gitsync.model.desired import Commit
from gitsync.model.errors import InputError, SourceError
from gitsync.source.files.tree import Entry, EntryKind, Tree
from gitsync.source.git.command import Git
from gitsync.source.git.failures import complaint

T = TypeVar("T")
_KINDS = {"120000": EntryKind.SYMLINK, "160000": EntryKind.SUBMODULE}
_BATCH_BYTES = 32 << 20


@dataclass(frozen=True)
class Checkout:
    """One commit. Paths in `tree` start at the repository's root. `ref` is the full name that led here."""

    commit: Commit
    tree: Tree
    ref: str | None = None
    base: "Checkout | None" = None


class Unreadable(SourceError):
    def __init__(self, errors: str) -> None:
        super().__init__(
            f"git cannot read the repository's objects: {complaint(errors)}",
            "check it with git fsck; a partial clone must be made again without --filter",
            rule="unreadable-objects",
        )


class RawObject(NamedTuple):
    sha: str
    content: bytes


def check_ref(ref: str) -> None:
    if not ref or ref.startswith("-") or not ref.isprintable() or re.search(r"[ :*?\[\\]|\.\.", ref):
        raise InputError(f"{ref!r} is not a ref", "name a branch, a tag or a commit id", rule="bad-ref")


def find_commits(git: Git, names: Sequence[str]) -> list[RawObject | None]:
    return _read_objects(git, [f"{name}^{{commit}}" for name in names])


def describe(commit: RawObject) -> Commit:
    head, _, message = commit.content.decode(errors="replace").partition("\n\n")
    author = re.search(r"^author (.*>)", head, re.M)
    return Commit(commit.sha, author[1].strip() if author else "", message.strip().partition("\n")[0].strip())


def merge_base(git: Git, one: str, other: str) -> RawObject | None:
    result = git.run("finding the merge base", "merge-base", one, other)
    if result.code and result.errors:
        raise Unreadable(result.errors)
    return None if result.code else find_commits(git, [result.output.decode().strip()])[0]


def _read_objects(git: Git, names: Sequence[str]) -> list[RawObject | None]:
    request = "".join(f"{name}\n" for name in names).encode()
    code, output, errors = git.run("reading the commit", "cat-file", "--batch", "--buffer", stdin=request)
    if code:
        raise Unreadable(errors)
    found: list[RawObject | None] = []
    start = 0
    for _ in names:
        end = output.index(b"\n", start)
        header = output[start:end].split()
        start = end + 1
        if header[-1].isdigit():
            end = start + int(header[-1])
            found.append(RawObject(header[0].decode(), output[start:end]))
            start = end + 1
        else:
            found.append(None)
    return found


class CommitTree:
    """The files of one commit, listed on first use. `refetch` gives a sound copy of a damaged repository."""

    def __init__(self, git: Git, sha: str, refetch: Callable[[], Git] | None = None) -> None:
        self._git, self._sha, self._refetch = git, sha, refetch

    def entries(self) -> Sequence[Entry]:
        return [entry for entry, _ in self._listing.values()]

    def read(self, paths: Sequence[str]) -> Iterator[bytes]:
        batch: list[str] = []
        size = 0
        for number, path in enumerate(paths, 1):
            entry, blob = self._listing[path]
            batch.append(blob)
            size += entry.size
            if size > _BATCH_BYTES or number == len(paths):
                yield from self._healing(lambda: self._blobs(batch))
                batch.clear()
                size = 0

    @cached_property
    def _listing(self) -> dict[str, tuple[Entry, str]]:
        return dict(sorted(self._healing(self._list).items()))

    def _list(self) -> dict[str, tuple[Entry, str]]:
        code, output, errors = self._git.run(
            "listing the commit", "ls-tree", "-rlz", "--full-tree", self._sha
        )
        if code:
            raise Unreadable(errors)
        listing = {}
        for row in output.decode(errors="backslashreplace").split("\0")[:-1]:
            facts, _, path = row.partition("\t")
            mode, _, blob, size = facts.split()
            if size == "BAD":
                raise Unreadable(errors or f"{path} is missing")
            listing[path] = (
                Entry(path, _KINDS.get(mode, EntryKind.FILE), 0 if size == "-" else int(size)),
                blob,
            )
        return listing

    def _blobs(self, names: Sequence[str]) -> list[bytes]:
        contents = [found.content for found in _read_objects(self._git, names) if found]
        if len(contents) < len(names):
            raise Unreadable("a file is missing")
        return contents

    def _healing(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except Unreadable:
            if not self._refetch:
                raise
        self._git = self._refetch()
        return work()
