"""Turns files into text, and refuses input past the limits before any of it is parsed."""

import re

from gitsync.model import limits
from gitsync.model.errors import InputError
from gitsync.runtime.text import decode
from gitsync.source.files.listing import IGNORE_IT

LFS_POINTER = b"version https://git-lfs."
_DOCUMENT = re.compile(r"\n---\s++(?!---|#|\Z)")
_FIRST_ITEM = re.compile(r"\nitems: *(?:\n *(?:#.*)?)*?(\n *-\s)")


class TooMuch(InputError):
    """The source as a whole is past a limit, so loading ends at once."""


def check_size(file: str, size: int) -> None:
    if size > limits.FILE_BYTES:
        cause = f"the file is larger than the limit of {limits.FILE_BYTES // limits.MIB} MiB"
        raise InputError(cause, f"split it, or {IGNORE_IT}", rule="file-too-large", file=file)


def check_totals(*, size: int = 0, objects: int = 0) -> None:
    fix = "split the repository among several instances, or use `ignore` in gitsync.yaml"
    if size > limits.TOTAL_BYTES:
        cause = f"the manifests are larger than the limit of {limits.TOTAL_BYTES // limits.MIB} MiB in all"
        raise TooMuch(cause, fix, rule="source-too-large")
    if objects > limits.OBJECTS:
        cause = f"there are more objects or manifest files than the limit of {limits.OBJECTS:,}"
        raise TooMuch(cause, fix, rule="too-many-objects")


def text_of(file: str, data: bytes) -> str:
    check_size(file, len(data))
    if data.startswith(LFS_POINTER):
        cause = "this is a Git LFS pointer, which gitsync never follows"
        raise InputError(cause, f"commit the file itself, or {IGNORE_IT}", rule="not-followed", file=file)
    return decode(data)


def objects_at_least(text: str) -> int:
    """A count by layout alone: of documents, of a List's items, or of JSON objects."""
    if len(text) < 4096:
        return text.count("\nkind:")
    text = f"\n{text}"
    counts = [text.count("\nkind:"), _DOCUMENT.subn("", text, limits.OBJECTS + 1)[1]]
    if item := _FIRST_ITEM.search(text):
        counts.append(text.count(item[1], item.start()) if text.count("\nkind:") == 1 else 0)
    if text.lstrip().startswith("{"):
        # One of them may be the List's own.
        counts.append(text.count('"metadata":') - 1)
    return max(counts)
