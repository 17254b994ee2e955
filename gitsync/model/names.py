"""What Kubernetes accepts as a name, a namespace and a label. Each check returns what is wrong, or None."""

import re

LONGEST_NAME = 253
_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_NAME = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
_NAMESPACE = re.compile(_LABEL)
_WORD = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")
_WORD_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"


def name_fix(text: str) -> str | None:
    if len(text) <= LONGEST_NAME and _NAME.fullmatch(text):
        return None
    return (
        f"use at most {LONGEST_NAME} small letters, digits, '-' and '.', with a letter or digit at each end"
    )


def namespace_fix(text: str) -> str | None:
    if len(text) <= 63 and _NAMESPACE.fullmatch(text):
        return None
    return "use at most 63 small letters, digits and '-', with a letter or digit at each end"


def word_fix(text: str) -> str | None:
    return None if _WORD.fullmatch(text) else f"use {_WORD_RULE}"


def label_key_fix(text: str) -> str | None:
    prefix, slash, word = text.rpartition("/")
    if _WORD.fullmatch(word) and not (slash and name_fix(prefix)):
        return None
    return f"use an optional prefix such as example.com/, then {_WORD_RULE}"


def label_value_fix(text: str) -> str | None:
    return word_fix(text) if text else None
