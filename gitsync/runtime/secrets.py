"""Keeps credentials out of whatever gitsync prints or stores."""

import re

MASK = "***"
_USERINFO = re.compile(r"(?i)(?<=://)(?<!ssh://)[^/\s'\"]+@")
_known: set[str] = set()


def keep_secret(value: str) -> str:
    """Remember a credential as soon as it is read, so that `redact` hides it from then on."""
    if len(value) >= 4:
        _known.add(value)
    return value


def redact(text: str) -> str:
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _USERINFO.sub(f"{MASK}@", text)
