"""Options and values that TuneD's vm plugin passes over (tuned/plugins/plugin_vm.py)."""

import re
from collections.abc import Iterator

from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, closest, did_you_mean
from gitsync.model.objects import Path
from gitsync.tuned.ini import Section

_CHOICES = {
    **dict.fromkeys(("transparent_hugepages", "transparent_hugepage"), ("always", "madvise", "never")),
    "transparent_hugepage.defrag": ("always", "defer", "defer+madvise", "madvise", "never"),
}
_RATIOS = ("dirty_ratio", "dirty_background_ratio")
# The fewest bytes. The first is two pages of the smallest size.
_BYTES = {"dirty_bytes": 8192, "dirty_background_bytes": 1}
_OPTIONS = (*_CHOICES, *_RATIOS, *_BYTES)
# A node works out a variable. The rest, and a sysctl's name, are mistakes that `text_checks` reports.
_NOT_JUDGED = re.compile(r"[$;:\\\n]|^(vm|kernel|net|fs)\.")


def check_vm(desired: Desired, section: Section, path: Path) -> Iterator[Finding]:
    """An empty value passes: it is how a profile takes back one that it inherits."""
    for key, (value, line) in section.options.items():
        if value and not _NOT_JUDGED.search(key + value) and (fix := _fix(key, value)):
            yield desired.warning(
                "ignored-key", f"[{section.name}] {key}={value} has no effect", fix, path, line
            )


def _fix(key: str, value: str) -> str | None:
    if choices := _CHOICES.get(key):
        return None if value in choices else did_you_mean(value, choices, f"use one of {', '.join(choices)}")
    if key in _RATIOS:
        return None if _within(value, 0, 100) else "write a whole number from 0 to 100"
    if key in _BYTES:
        fits = (
            _within(value.rstrip("%"), 0, 100) if value.endswith("%") else _within(value, _BYTES[key], 2**64)
        )
        return None if fits else f"write {_BYTES[key]} or more bytes with no unit, or 0% to 100%"
    # A name that resembles none may be a newer TuneD's.
    return f"did you mean {likely!r}?" if (likely := closest(key, _OPTIONS)) else None


def _within(text: str, least: int, most: int) -> bool:
    try:
        return least <= int(text) <= most
    except ValueError:
        return False
