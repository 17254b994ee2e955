"""Finds template variables that nobody filled in."""

import re
from collections.abc import Iterator
from typing import Any

from gitsync.model.errors import InputError
from gitsync.model.objects import Path, dig
from gitsync.yaml.reader import read_documents

_TEMPLATE = re.compile(r"\{\{[^{}\n]*\}\}")
_ANY = re.compile(rf"{_TEMPLATE.pattern}|\$(?:\{{[^{{}}\n]+\}}|\(\w+\)|[A-Za-z_]\w*)")
_NONE = re.compile("(?!)")
# Text in another language: TuneD has its own ${...}, and a unit or file can hold anything.
_FOREIGN = {
    ("Tuned", "data"): _TEMPLATE,
    ("PerformanceProfile", "additionalKernelArgs"): _TEMPLATE,
    ("MachineConfig", "config"): _NONE,
}

Found = tuple[str, Path, int | None]


def may_hold_placeholder(text: str) -> bool:
    return "$" in text or "{{" in text


def placeholder(text: str) -> str | None:
    found = _ANY.search(text)
    return found[0] if found else None


def placeholders(kind: str, value: Any, path: Path, pattern: re.Pattern[str] = _ANY) -> Iterator[Found]:
    """Each placeholder with its path, and with its line if it is inside a string."""
    if isinstance(value, dict):
        for key, item in value.items():
            if found := pattern.search(key):
                yield found[0], (*path, key), None
            if key != "annotations":
                yield from placeholders(kind, item, (*path, key), _FOREIGN.get((kind, key), pattern))
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from placeholders(kind, item, (*path, at), pattern)
    elif isinstance(value, str) and may_hold_placeholder(value):
        if kind == "ConfigMap":
            yield from _embedded(value, path)
            return
        for number, line in enumerate(value.split("\n"), 1):
            if (found := pattern.search(line)) and not line.lstrip().startswith("#"):
                yield found[0], path, number


def _embedded(text: str, path: Path) -> Iterator[Found]:
    try:
        documents = read_documents(text)
    except InputError:
        return  # The ConfigMap's own check reports it.
    for document in documents:
        kind = str(dig(document.value, "kind"))
        if kind != "ConfigMap":
            for found, below, inner in placeholders(kind, document.value, ()):
                yield found, path, document.locate(below, inner)
