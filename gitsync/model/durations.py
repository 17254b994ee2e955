"""Durations as Kubernetes tools spell them: 90s, 10m, 1h30m."""

import re
from datetime import timedelta

_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_PART = r"([0-9]{1,6}(?:\.[0-9]+)?)(ms|[dhms])"
_GO_UNITS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_GO_PART = rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_GO_UNITS)})"


def go_seconds(text: str) -> float | None:
    """The seconds in a duration that an operator reads, or None if Go's time.ParseDuration refuses it."""
    if not re.fullmatch(rf"[+-]?(?:0|(?:{_GO_PART})+)", text):
        return None
    seconds = round(sum(float(number) * _GO_UNITS[unit] for number, unit in re.findall(_GO_PART, text)), 9)
    return -seconds if text.startswith("-") else seconds


def parse_duration(text: str) -> timedelta:
    if text != "0" and not re.fullmatch(f"(?:{_PART}){{1,5}}", text):
        raise ValueError(f"{text!r} is not a duration such as 90s, 10m or 1h30m")
    return timedelta(seconds=sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text)))


def format_duration(span: timedelta) -> str:
    """The two largest units."""
    left = max(0, round(span.total_seconds()))
    parts: list[str] = []
    for unit in "dhms":
        count, left = divmod(left, int(_UNITS[unit]))
        if count or parts:
            parts.append(f"{count}{unit}" if count else "")
    return "".join(parts[:2]) or "0s"
