"""The schema of the kubelet's settings, made from their Go types."""

from typing import Any

from gitsync.kinds.schema import ANYTHING, BOOLEAN, INTEGER, OPEN, STRING, STRINGS, fields, list_of
from gitsync.model.objects import Object
from gitsync.nodes.machine.kubelet_fields import FIELDS

DURATION: Object = {"type": "string", "format": "duration"}
INT32: Object = {"type": "integer", "format": "int32"}
QUANTITY: Object = {"format": "quantity"}
_MAP = "map[string]"
_NAMED = {
    "any": ANYTHING,
    "bool": BOOLEAN,
    "Duration": DURATION,
    "float64": {"type": "number"},
    "int32": INT32,
    "int64": INTEGER,
    "Quantity": QUANTITY,
    "string": STRING,
    "[]string": STRINGS,
    "struct": OPEN,
}


def _schema(go_type: Any) -> Object:
    if isinstance(go_type, dict):
        return fields(**{name: _schema(each) for name, each in go_type.items()})
    if isinstance(go_type, list):
        return list_of(_schema(go_type[0]))
    if go_type.startswith(_MAP):
        return {"type": "object", "additionalProperties": _schema(go_type.removeprefix(_MAP))}
    return _NAMED[go_type.removeprefix("*")]


SETTINGS = _schema(FIELDS)
