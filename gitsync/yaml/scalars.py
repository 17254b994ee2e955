"""What an unquoted scalar means to kubectl: Go's YAML 1.1 (go-yaml v2, resolve.go), then JSON."""

import json
import math
import re

Scalar = str | int | float | bool | None


def _spellings(meaning: Scalar, *words: str) -> dict[str, Scalar]:
    return {form: meaning for word in words for form in (word, word.title(), word.upper())}


_WORDS = {
    **_spellings(True, "y", "yes", "on", "true"),
    **_spellings(False, "n", "no", "off", "false"),
    **_spellings(None, "", "~", "null"),
    **_spellings(math.inf, ".inf", "+.inf"),
    **_spellings(-math.inf, "-.inf"),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_NUMBER_STARTS = frozenset("+-.0123456789")
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"\.[0-9]+(?:_[0-9]+)*(?:[eE][-+]?[0-9]+(?:_[0-9]+)*)?")
# Characters that YAML refuses, or reads as a line break other than LF.
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS or (text[0] == "." and not _FRACTION.fullmatch(text)):
        return text
    digits = text.replace("_", "")
    if integer := _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if integer[1] else 0)
        if -(2**63) <= whole < 2**64:
            return whole if whole < 2**63 else float(whole)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        # On the way through JSON, 1.0 becomes 1.
        return int(number) if number.is_integer() and abs(number) <= 2**53 else number
    return text


def double_quoted(text: str) -> str:
    """JSON's escapes are YAML's too, except for surrogate pairs."""
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))
