"""Writes tidy YAML that kubectl and gitsync both read back as the same value.

ruamel's emitter quotes for YAML 1.2, and gives up on a literal block at the first trailing space or tab.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from gitsync.yaml.scalars import UNPRINTABLE, double_quoted, resolve

_INDENT = "  "
_PLAIN = re.compile(r"[\w/$(][^\t\n]*(?<![ :])")
# Strings to kubectl, but dates, times or numbers to other YAML readers.
_LOOKS_TYPED = re.compile(r"[0-9_:.]+|[0-9]{4}-[0-9]+-[0-9]+(?:[Tt ].*)?")
_LONGEST_SIMPLE_KEY = 200


def dump(value: Any) -> str:
    """One document, without a leading `---`."""
    lines = _block(value) if _is_nested(value) else [_inline(value)]
    return "".join(f"{line}\n" for line in lines)


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list | tuple) and bool(value)


def _block(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, item in value.items():
            name = _inline(key)
            if len(name) > _LONGEST_SIMPLE_KEY:
                yield f"? {name}"
                name = ""
            yield from _entry(f"{name}:", item)
    else:
        for item in value:
            yield from _entry("-", item)


def _entry(lead: str, value: Any) -> Iterator[str]:
    below: Iterator[str]
    if _is_nested(value):
        below = _block(value)
        yield f"- {next(below)}" if lead == "-" else lead
    elif isinstance(value, str) and "\n" in value and value.strip() and not UNPRINTABLE.search(value):
        indent = str(len(_INDENT)) if value[0] in " \t\n" else ""
        ending = "+" if value.endswith("\n\n") else "" if value.endswith("\n") else "-"
        below = iter(value.removesuffix("\n").split("\n"))
        yield f"{lead} |{indent}{ending}"
    else:
        below = iter(())
        yield f"{lead} {_inline(value)}"
    yield from (line and _INDENT + line for line in below)


def _inline(value: Any) -> str:
    if not isinstance(value, str):
        return json.dumps(value, allow_nan=False)
    plain = (
        _PLAIN.fullmatch(value)
        and value.isprintable()
        and ": " not in value
        and " #" not in value
        and resolve(value) is value
        and not _LOOKS_TYPED.fullmatch(value)
    )
    return value if plain else double_quoted(value)
