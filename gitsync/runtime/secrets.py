"""Keeps credentials out of whatever gitsync prints, posts or stores. All output passes `redact`.

It is called where output leaves: for each line of text and Markdown, each JSON document, log line, Event,
commit status and entry of the record. Code that only builds a message need not call it.
"""

import re
import threading
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from typing import Any, TypeVar, cast

from gitsync.runtime import credentials

T = TypeVar("T")
MASK = credentials.MASK
_USERINFO = re.compile(r"(?i)(?<=://)(?<!ssh://)[^/\s'\"]+@")
# Tokens rotate for as long as `run` lives, so those that were read longest ago are forgotten.
_MOST_KNOWN = 1024
SHORTEST_SECRET = 4  # hiding a shorter text everywhere would garble the output
_known: tuple[str, ...] = ()
_lock = threading.Lock()


def keep_secret(value: str) -> str:
    """Remember a credential as soon as it is read, so that `redact` hides it from then on."""
    global _known
    if len(value) >= SHORTEST_SECRET:
        with _lock:
            _known = (value, *(other for other in _known if other != value))[:_MOST_KNOWN]
    return value


def without_known(text: str) -> str:
    """`text` without the credentials that gitsync itself was given. For a page that is laid out already."""
    for secret in sorted((secret for secret in _known if secret in text), key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _USERINFO.sub(f"{MASK}@", text)


def redact(text: str) -> str:
    """`text` without the credentials that gitsync was given, or anything that looks like one."""
    return credentials.masked(without_known(text))


def redacted(value: T) -> T:
    """A dataclass or a JSON value with each string in it redacted. Do this before cutting or escaping."""
    return cast(T, _redacted(value))


def _redacted(value: Any) -> Any:
    """Gives back the same object where there is nothing to hide, which is nearly everywhere."""
    if isinstance(value, str):
        return value if isinstance(value, Enum) or (text := redact(value)) == value else text
    if isinstance(value, dict):
        return {key: _redacted(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_redacted(item) for item in value]
        same = all(new is old for new, old in zip(items, value, strict=True))
        return value if same else getattr(value, "_make", type(value))(items)
    if is_dataclass(value) and not isinstance(value, type):
        parts = ((field.name, getattr(value, field.name)) for field in fields(value) if field.init)
        changed = {name: new for name, old in parts if (new := _redacted(old)) is not old}
        return replace(value, **changed) if changed else value
    return value
