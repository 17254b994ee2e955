"""What Go's encoding/json makes of the parts of a manifest that the API server stores unread."""

import re
from typing import Any

from gitsync.kinds.schema import ANYTHING
from gitsync.model.objects import Object

_ZERO: Object = {"string": "", "integer": 0, "boolean": False, "object": {}}
_SECONDS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_TERM = rf"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)({'|'.join(_SECONDS)})"


def as_decoded(value: Any, schema: Object) -> Any:
    """Field names match in any case. A null field is absent, and a null in a list or a map is a zero."""
    if value is None:
        return _ZERO.get(schema.get("type", ""))
    if isinstance(value, list):
        return [as_decoded(item, schema.get("items", ANYTHING)) for item in value]
    if not isinstance(value, dict):
        return value
    if "properties" not in schema:
        return {
            k: as_decoded(item, schema.get("additionalProperties", ANYTHING)) for k, item in value.items()
        }
    known, decoded = schema["properties"], {}
    for key, item in value.items():
        name = key if key in known else next((name for name in known if name.lower() == key.lower()), key)
        if item is not None:
            decoded[name] = as_decoded(item, known.get(name, ANYTHING))
    return decoded


def parse_duration(text: str) -> float | None:
    """The seconds in a duration such as 1h30m, or None if Go's time.ParseDuration refuses it."""
    if not re.fullmatch(rf"[+-]?(?:0|(?:{_TERM})+)", text):
        return None
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_TERM, text))
    return -seconds if text.startswith("-") else seconds
