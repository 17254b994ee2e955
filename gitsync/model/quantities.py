"""Kubernetes quantities, such as 500m, 1.5Gi and 1e3 (apimachinery, pkg/api/resource/quantity.go)."""

import math
import re
from fractions import Fraction

_BINARY = {f"{letter}i": 1024**power for power, letter in enumerate("KMGTPE", 1)}
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_SUFFIXES = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
# The bounds on digits keep a value such as 1e999999999 from taking minutes.
_QUANTITY = re.compile(
    r"([+-]?)(\d{1,64}\.?\d{0,64}|\.\d{1,64})(?:([KMGTPE]i)|[eE]([+-]?\d{1,3})|([numkMGTPE]?))", re.ASCII
)
_NANO = 10**9
_LARGEST_BINARY = 2**63 - 1


def _matched(value: object) -> re.Match[str] | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    return _QUANTITY.fullmatch(str(value).strip())


def _amount(match: re.Match[str]) -> Fraction:
    sign, number, binary, exponent, decimal = match.groups()
    if binary:
        size = min(Fraction(number) * _BINARY[binary], Fraction(_LARGEST_BINARY))
    else:
        size = Fraction(number) * Fraction(10) ** (int(exponent) if exponent else _DECIMAL[decimal])
    return Fraction(math.ceil(size * _NANO), _NANO) * (-1 if sign == "-" else 1)


def parse_quantity(value: object) -> Fraction | None:
    """The amount that a string or a number stands for, or None if it is not a quantity."""
    match = _matched(value)
    return _amount(match) if match else None


def canonical(value: object) -> str | None:
    """Kubernetes' canonical form: a whole number, with the largest suffix of the same family.

    Kubernetes leaves a few other spellings as they are, such as 007. So compare two canonical forms.
    """
    if not (match := _matched(value)):
        return None
    amount, binary, scientific = _amount(match), match[3], match[4]
    if not amount:
        return "0"
    if binary and abs(amount) >= 1024 and amount.denominator == 1:
        fitting = (f"{amount // unit}{name}" for name, unit in reversed(_BINARY.items()) if not amount % unit)
        return next(fitting, str(amount))
    number, exponent = int(amount * _NANO), -9
    while number % 1000 == 0 and (scientific or exponent < max(_SUFFIXES)):
        number, exponent = number // 1000, exponent + 3
    return f"{number}e{exponent}" if scientific and exponent else f"{number}{_SUFFIXES[exponent]}"
