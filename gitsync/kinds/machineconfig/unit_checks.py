"""What Ignition refuses in a systemd unit. Its grammar is that of go-systemd's unit/deserialize.go."""

import re
from collections.abc import Iterator

from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import Object, Path, mappings

_UNIT_NAME = re.compile(
    r".*\.(service|socket|device|mount|automount|swap|target|path|timer|snapshot|slice|scope)"
)
_COMMENT = r"[#;](?:[^\n]*\\ ?\n)*[^\n]*"
# Whatever stands before the first section is passed over.
_PREAMBLE = re.compile(rf"(?:[^\[#;]+|{_COMMENT})*+")
_BODY = re.compile(rf"(?:\s+|{_COMMENT}|\[[^\]]*\][^\S\n]*(?:\n|\Z)|(?!\[)[^=\r\n]*=(?:[^\n]*\\\n)*[^\n]*)*+")
# The parser measures only what is in its buffer, so only an early line is certain to be refused.
_LONG_LINE = re.compile(r"(.{,2000}?\n)[^\r\n]{2048}", re.DOTALL)


def check_unit(desired: Desired, unit: Object, path: Path) -> Iterator[Finding]:
    """The fields have the right types."""
    if not _UNIT_NAME.fullmatch(name := unit["name"]):
        yield desired.error(
            "bad-ignition", f"unit {name!r} has no type", "end it in .service, say", (*path, "name")
        )
    yield from _check_text(desired, unit, path)
    for index, dropin in enumerate(mappings(unit, "dropins")):
        here = (*path, "dropins", index)
        if not dropin["name"].endswith(".conf"):
            cause = f"drop-in {dropin['name']!r} does not end in .conf"
            yield desired.error("bad-ignition", cause, "add that ending", (*here, "name"))
        yield from _check_text(desired, dropin, here)


def _check_text(desired: Desired, part: Object, path: Path) -> Iterator[Finding]:
    text = part.get("contents", "")
    end = _end(_BODY, text, _end(_PREAMBLE, text, 0))
    if end < len(text) and text[end] == "[":
        cause, fix = "a section's name is not closed, or has text after it", "write it alone, as in [Service]"
    elif end < len(text):
        cause, fix = "a line has no '='", "write KEY=VALUE, or end the line above in a backslash"
    elif long := _LONG_LINE.match(text):
        cause, fix, end = "a line is 2,048 bytes or longer", "continue it with a backslash", long.end(1)
    else:
        return
    line = text.count("\n", 0, end) + 1
    yield desired.error("bad-ignition", f"in {part['name']}, {cause}", fix, (*path, "contents"), line)


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
