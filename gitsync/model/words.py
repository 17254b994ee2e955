"""Counts and lists in sentences."""

from collections import Counter
from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(names: Iterable[object], most: int = 4) -> str:
    """As in: a, b, c and 7 more."""
    shown = [str(name) for name in names]
    if len(shown) <= most:
        return ", ".join(shown)
    return f"{', '.join(shown[: most - 1])} and {len(shown) - most + 1} more"


def printable(text: str) -> str:
    """The text on one line, with whatever a terminal would obey or hide spelled as an escape."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def token_diff(old: Iterable[str], new: Iterable[str]) -> str:
    """As in "+hugepages=50 -quiet"."""
    before, after = list(old), list(new)
    changed = [
        *(f"+{token}" for token in (Counter(after) - Counter(before)).elements()),
        *(f"-{token}" for token in (Counter(before) - Counter(after)).elements()),
    ]
    return " ".join(changed) if changed or before == after else f"reordered to {' '.join(after)}"
