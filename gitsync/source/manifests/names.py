"""Names and values in a manifest: what Kubernetes accepts, and how a message shows them."""

import json
from typing import Any

from gitsync.model.names import (
    LONGEST_NAME,
    label_key_fix,
    label_value_fix,
    name_fix,
    namespace_fix,
    word_fix,
)

__all__ = [
    "LONGEST_NAME",
    "described",
    "label_key_fix",
    "label_value_fix",
    "name_fix",
    "namespace_fix",
    "quoted",
    "word_fix",
]


def described(value: Any) -> str:
    """What YAML made of a value, for a message."""
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "a mapping"
    if isinstance(value, str):
        return f"the text {quoted(value)}"
    if value is None:
        return "empty"
    return f"the {'boolean' if isinstance(value, bool) else 'number'} {json.dumps(value)}"


def quoted(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:77]}...")
