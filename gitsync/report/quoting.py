"""Keeps text from a repository inert in Markdown.

Backslashes are not enough: forges look for mentions and references after parsing, everywhere but in code.
So whatever is not an ordinary word goes into code.
"""

import re
from collections.abc import Iterable
from itertools import groupby

from gitsync.report.parts.layout import safe

_ORDINARY = re.compile(
    r"""[("']?(?:[A-Za-z0-9]+(?:[-/'][A-Za-z0-9]+)*|\d\d:\d\d|gitsync\.yaml)["')]*[,;:.?]?|->"""
)
_REFERENCE = re.compile(r"(?:[A-Z]|\b[Gg]h)-\d|\b[0-9a-f]{7,}\b")  # GH-1, a tracker's key, a commit
_WORD = re.compile(r"`([^`\s][^`]*)`([,;:]?)(?!\S)|(\S+)")  # what a message has in backticks is one word
_LIST_MARKER = re.compile(r"\d+[.)]")


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    text = safe(text)
    ticks, pad = _ticks(text, 1), " " if "`" in text else ""
    return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


def prose(text: str) -> str:
    found = _WORD.findall(safe(text))
    words = ["".join(parts) for parts in found]
    plain = [bool(_ORDINARY.fullmatch(bare)) and not _REFERENCE.search(bare) for *_, bare in found]
    if words and _LIST_MARKER.fullmatch(words[0]):
        plain[0] = False
    parts = []
    for ordinary, run in groupby(zip(plain, words, strict=True), key=lambda pair: pair[0]):
        joined = " ".join(word for _, word in run)
        body = joined.rstrip(",;:" if "(" in joined else ",;:)")
        parts.append(joined if ordinary else code(body) + joined[len(body) :])
    return " ".join(parts)


def table_row(cells: Iterable[str]) -> str:
    """`cells` are Markdown already. Parsers disagree on a pipe after a backslash, so that is spelled out."""
    escaped = (cell.replace("\\|", "\\\\x7c").replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(escaped)} |\n"


def table_head(columns: list[str]) -> str:
    return table_row(columns) + table_row("---" for _ in columns)


def fenced(lines: Iterable[str], language: str) -> str:
    body = "".join(f"{line}\n" for line in lines)
    ticks = _ticks(body, 3)
    return f"{ticks}{language}\n{body}{ticks}\n"


def html_code(text: str) -> str:
    """For a <summary>, where Markdown does not apply."""
    escaped = re.sub(r"[^\w ./,-]", lambda found: f"&#{ord(found[0])};", safe(text))
    return f"<code>{escaped}</code>"
