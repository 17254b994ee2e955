"""Quantities, durations and CPU lists, in the one spelling that the operators write back."""

import re
from decimal import Decimal
from typing import Any

_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_DECIMAL = ("", "k", "M", "G", "T", "P", "E")
_SECONDS = {"ms": Decimal("0.001"), "s": Decimal(1), "m": Decimal(60), "h": Decimal(3600)}
_SPAN = r"(\d+(?:\.\d+)?)(ms|s|m|h)"


def amount(quantity: Any) -> int:
    """A quantity in bytes. Raises ValueError."""
    found = re.fullmatch(r"([-+]?\d+(?:\.\d+)?)([A-Za-z]*)", str(quantity))
    if found is None:
        raise ValueError(f"{quantity} is not a quantity")
    base, suffixes = _scale(found[2])
    return int(Decimal(found[1]) * base ** suffixes.index(found[2]))


def canonical(quantity: Any) -> str:
    """With the largest suffix of its own family that leaves a whole number: 1024Mi becomes 1Gi."""
    value, power = amount(quantity), 0
    base, suffixes = _scale(str(quantity))
    while value and value % base == 0 and power < len(suffixes) - 1:
        value, power = value // base, power + 1
    return f"{value}{suffixes[power]}"


def _scale(text: str) -> tuple[int, tuple[str, ...]]:
    return (1024, _BINARY) if text.endswith("i") else (1000, _DECIMAL)


def duration(text: str) -> str | None:
    """A duration in seconds, such as "90s", or None if the text is not a duration."""
    if not re.fullmatch(f"(?:{_SPAN})+", text):
        return None
    return f"{float(sum(Decimal(number) * _SECONDS[unit] for number, unit in re.findall(_SPAN, text))):g}s"


def cpus(text: str) -> list[int]:
    """The members of a CPU list, in order. Raises ValueError."""
    spans = [[int(end) for end in part.split("-")] for part in text.split(",") if part]
    return sorted({cpu for span in spans for cpu in range(span[0], min(span[-1], 8191) + 1)})


def cpu_list(text: str) -> str:
    """A CPU list with its ranges sorted and joined."""
    members = set(cpus(text))
    firsts = sorted(cpu for cpu in members if cpu - 1 not in members)
    lasts = sorted(cpu for cpu in members if cpu + 1 not in members)
    return ",".join(str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
