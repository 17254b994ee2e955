"""JSON values as people read them, and the difference between two texts."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any

from gitsync.model.words import counted
from gitsync.report.parts.layout import Line, Tone, safe, wrap

_LONGEST_VALUE = 2000
_CONTEXT = 2
_LONGEST_MATCH = 1000  # lines; matching takes quadratic time
_BARE = re.compile(r"(?!(?:true|false|null)$)[A-Za-z_][\w./=-]*")
_TONES = {"+": Tone.GREEN, "-": Tone.RED, " ": Tone.PLAIN, "@": Tone.DIM}


def shown(value: Any) -> str:
    return _clipped(_spelled(value))


def shown_pair(old: Any, new: Any) -> list[str]:
    """As in: 55, -> 40. Where the type changes, the string is quoted."""
    spell = _spelled if isinstance(old, str) and isinstance(new, str) else _literal
    before, after = spell(old), spell(new)
    if max(len(before), len(after)) > _LONGEST_VALUE:
        alike = _shared(before, after) - 40
        if alike > 0:
            before, after = f"...{before[alike:]}", f"...{after[alike:]}"
    return [_clipped(before), f"-> {_clipped(after)}"]


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    """The length of the common start."""
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))


def _spelled(value: Any) -> str:
    """A string stands bare unless that would hide something. In a TuneD profile, numbers are strings too."""
    plain = isinstance(value, str) and value.isprintable() and value == " ".join(value.split())
    return safe(value) if plain and value and value[0] != '"' and "->" not in value else _literal(value)


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return '"' + safe(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_nested(key)}: {_nested(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_nested, value)) + "]"
    return json.dumps(value, default=str)


def _nested(value: Any) -> str:
    return safe(value) if isinstance(value, str) and _BARE.fullmatch(value) else _literal(value)


def _clipped(text: str) -> str:
    rest = len(text) - _LONGEST_VALUE
    return f"{text[:_LONGEST_VALUE]}... ({counted(rest, 'more character')})" if rest > 0 else text


def line_diff(old: str, new: str, indent: str, width: int, most: int) -> list[Line]:
    """About `most` lines of the difference at most, with a count of the changed lines left out."""
    lines: list[Line] = []
    hidden = 0
    for sign, run in _runs(*_split(old, new)):
        # A long removal must leave room for what takes its place.
        room = max(0, min(most // 2, most - len(lines)))
        for text in run[:room]:
            body = text.rstrip(" ")
            visible = _clipped(safe(body + "·" * (len(text) - len(body))))
            lines += wrap(f"{indent}{sign} ", visible, width, _TONES[sign], hang=len(indent) + 4)
        if sign in "+-":
            hidden += len(run[room:])
    if hidden:
        lines += wrap(indent, f"... and {counted(hidden, 'more changed line')}", width, Tone.DIM)
    return lines


def _split(old: str, new: str) -> tuple[list[str], list[str]]:
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    if old and new and old.endswith("\n") != new.endswith("\n"):
        (after if old.endswith("\n") else before)[-1] += " (no newline at the end)"
    return before, after


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Runs of lines by sign. "@" says where a hunk starts in the new text."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    start, spare = max(0, head - _CONTEXT), max(0, tail - _CONTEXT)
    old, new = old[start : len(old) - spare], new[start : len(new) - spare]
    if max(len(old), len(new)) > _LONGEST_MATCH:
        yield "@", [f"line {head + 1}"]
        yield "-", old[head - start : len(old) - tail + spare]
        yield "+", new[head - start : len(new) - tail + spare]
        return
    for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        if first := start + hunk[0][3]:
            yield "@", [f"line {first + 1}"]
        for tag, old_from, old_to, new_from, new_to in hunk:
            yield " " if tag == "equal" else "-", old[old_from:old_to]
            if tag != "equal":
                yield "+", new[new_from:new_to]
