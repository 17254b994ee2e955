"""Decides which entries of a tree are manifests."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from gitsync.model.errors import InputError
from gitsync.model.findings import Finding, Severity, did_you_mean
from gitsync.source.files.tree import Entry, EntryKind, Tree

IGNORE_IT = "list it under `ignore` in gitsync.yaml"
_SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def is_under(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")


def is_manifest(path: str) -> bool:
    return path.lower().endswith(_SUFFIXES)


def is_values(path: str) -> bool:
    """Whether it is named as Helm's values are."""
    return bool(re.search(r"(?i)(^|[/._-])values([/._-].*)?\.ya?ml$", path))


def is_kustomization(path: str) -> bool:
    return path.rpartition("/")[2] in KUSTOMIZATIONS


def joined(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    """Patterns are those of .gitignore. Raises ValueError for a malformed one."""
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).match_file
    except re.error as error:
        raise ValueError(error) from None


def not_followed(entry: Entry) -> InputError:
    return InputError(
        f"this is a {entry.kind.value}, which gitsync never follows",
        f"commit the files themselves, or {IGNORE_IT}",
        rule="not-followed",
        file=entry.path,
    )


class Listing:
    """The entries of a tree, looked up by folder."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.entries = {entry.path: entry for entry in tree.entries()}
        self._paths = sorted(self.entries)

    def under(self, path: str) -> list[Entry]:
        """The entry at `path`, or all below it."""
        if path in self.entries:
            return [self.entries[path]]
        # "0" is the character after "/".
        span = slice(bisect_left(self._paths, f"{path}/"), bisect_left(self._paths, f"{path}0"))
        return [self.entries[found] for found in (self._paths if path == "." else self._paths[span])]

    def require(self, path: str) -> None:
        if path == "." or self.under(path):
            return
        for above in with_parents(path):
            if (entry := self.entries.get(above)) and entry.kind is not EntryKind.FILE:
                raise not_followed(entry)
        known = {above for entry in self._paths for above in with_parents(entry)}
        fix = did_you_mean(path, known, "check the path; Git keeps no empty folder")
        raise InputError(f"there is no file at or below {path!r}", fix, rule="path-not-found")

    def unfollowed(self, entry: Entry, base: str) -> Finding:
        """An error, unless it is plain that the entry holds no manifest."""
        if entry.kind is EntryKind.SYMLINK and not is_manifest(entry.path):
            link = next(self.tree.read([entry.path])).decode(errors="replace")
            target = self.entries.get(joined(posixpath.dirname(entry.path), link))
            if target and target.kind is EntryKind.FILE and is_under(target.path, base):
                cause = "this symlink leads to no manifest, and is passed over"
                return Finding(Severity.WARNING, "not-followed", cause, IGNORE_IT, entry.path)
        return not_followed(entry).finding()


def ignorer(base: str, patterns: Sequence[str]) -> Callable[[str], bool]:
    """Whether a path is hidden or matches `ignore`, both as seen from the folder `base`."""
    matches = matcher(patterns)
    prefix = "" if base == "." else f"{base}/"

    def ignored(path: str) -> bool:
        below = path.removeprefix(prefix)
        return is_under(path, base) and ("/." in f"/{below}" or matches(below))

    return ignored


def visible(entries: Sequence[Entry], ignored: Callable[[str], bool]) -> list[Entry]:
    """A link may stand for a folder, so a pattern for its contents covers it too."""
    return [
        entry
        for entry in entries
        if not ignored(entry.path) and (entry.kind is EntryKind.FILE or not ignored(f"{entry.path}/*"))
    ]


def with_parents(path: str) -> Iterator[str]:
    while path.strip("/"):
        yield path
        path = posixpath.dirname(path)
