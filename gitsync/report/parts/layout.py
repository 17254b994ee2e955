"""Lines of terminal text: escaped, wrapped and coloured."""

import re
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from gitsync.model.words import printable
from gitsync.runtime.secrets import redact

_NARROWEST = 40
_WORD = re.compile(r"( *)([^ ]+)")


class Tone(StrEnum):
    """The values are ANSI codes."""

    PLAIN = ""
    BOLD = "1"
    DIM = "2"
    RED = "31"
    GREEN = "32"
    YELLOW = "33"


class Line(NamedTuple):
    text: str
    tone: Tone = Tone.PLAIN


def safe(text: str) -> str:
    """The text as one printable line. Secrets go first: escaped or wrapped, they are not recognised."""
    return printable(redact(text))


def place(file: str | None, line: int | None) -> str:
    return f"{file}:{line}" if file and line else file or ""


def moment(time: datetime) -> str:
    return f"{time:%a %Y-%m-%d %H:%M %Z}".rstrip()


def wrap(lead: str, text: str, width: int, tone: Tone = Tone.PLAIN, *, hang: int | None = None) -> list[Line]:
    """`text` after `lead`, continued at column `hang`. Only a word that no line holds is split, at . or /."""
    current, text, width = safe(lead), safe(text).rstrip(), max(width, _NARROWEST)
    if len(current) + len(text) <= width:
        return [Line((current + text).rstrip(), tone)]
    hang = min(len(current) if hang is None else hang, width // 2)
    lines = []
    for gap, word in _WORD.findall(text):
        if len(current) + len(gap) + len(word) <= width:
            current += gap + word
        elif len(word) <= width - 2:
            lines.append(current)
            current = " " * min(hang, width - len(word)) + word
        else:
            current += gap
            for piece in re.findall(rf"[^./]{{1,{width - hang - 1}}}[./]?|[./]", word):
                if len(current) + len(piece) > width:
                    lines.append(current)
                    current = " " * hang
                current += piece
    return [Line(line.rstrip(), tone) for line in [*lines, current] if line.strip()]


def row(lead: str, label: str, column: int, parts: list[str], width: int, tone: Tone) -> list[Line]:
    """A label, `column` wide, with the parts beside it if they fit there and else below it."""
    label, value = safe(label), safe(" ".join(parts))
    for padded in (label.ljust(column), label):
        if len(lead) + len(padded) + 2 + len(value) <= width:
            return wrap(lead, f"{padded}  {value}", width, tone)
    below = " " * (len(lead) + 2)
    lines = wrap(lead, label, width, tone)
    if value and len(lines) > 1 and len(lines[-1].text) + 2 + len(value) <= width:
        return [*lines[:-1], Line(f"{lines[-1].text}  {value}", tone)]
    for part in [value] if len(below) + len(value) <= width else parts:
        lines += wrap(below, part, width, tone) if part else []
    return lines


def column_for(labels: Iterable[str], most: int) -> int:
    """The width of a column. One overlong label does not push every other row aside."""
    return max((len(label) for label in labels if len(label) <= most), default=0)


def titled(title: str, lines: list[Line]) -> list[Line]:
    return [Line(title, Tone.BOLD), *lines] if lines else []


def page(sections: Iterable[list[Line]], colour: bool) -> str:
    """The sections that are not empty, a blank line apart."""
    return "\n".join(
        "".join(f"\x1b[{tone}m{text}\x1b[0m\n" if colour and tone else f"{text}\n" for text, tone in lines)
        for lines in sections
        if lines
    )
