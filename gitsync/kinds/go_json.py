"""What Go's encoding/json makes of the parts of a manifest that the API server stores unread."""

from typing import Any

from gitsync.kinds.schema import ANYTHING
from gitsync.model.objects import Object

_ZERO: Object = {"string": "", "integer": 0, "boolean": False, "object": {}}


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
