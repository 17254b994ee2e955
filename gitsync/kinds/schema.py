"""The part of OpenAPI that CRDs use: to describe a body, to check one, and to fill in its defaults."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gitsync.model.findings import closest, did_you_mean
from gitsync.model.objects import Object, Path

STRING: Object = {"type": "string"}
INTEGER: Object = {"type": "integer"}
BOOLEAN: Object = {"type": "boolean"}
ANYTHING: Object = {}
OPEN: Object = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "text"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
    "array": ((list,), "a list"),
    "object": ((dict,), "a mapping"),
}
_UNQUOTED = {"integer": r"-?\d+", "number": r"-?\d+(\.\d+)?", "boolean": "true|false"}
_KEPT = {"type", "required", "enum", "default", "minimum", "minLength", *OPEN}


def fields(*required: str, **properties: Object) -> Object:
    return {"type": "object", "required": list(required), "properties": properties}


def list_of(items: Object) -> Object:
    return {"type": "array", "items": items}


def one_of(*values: str) -> Object:
    return {"type": "string", "enum": list(values)}


STRINGS = list_of(STRING)
LABELS: Object = {"type": "object", "additionalProperties": STRING}
SELECTOR = fields(
    matchLabels=LABELS,
    matchExpressions=list_of(fields("key", "operator", key=STRING, operator=STRING, values=STRINGS)),
)
METADATA = fields(
    "name",
    name=STRING,
    namespace=STRING,
    labels=LABELS,
    annotations=LABELS,
    **dict.fromkeys(("finalizers", "generateName", "managedFields", "ownerReferences", "uid"), ANYTHING),
    **dict.fromkeys(("creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp"), ANYTHING),
    **dict.fromkeys(("generation", "resourceVersion", "selfLink"), ANYTHING),
)


class Mismatch(NamedTuple):
    """A value that does not fit its schema.

    `unknown`: the field is not in the schema. `typo`: and its name is close to one that is.
    """

    path: Path
    cause: str
    fix: str
    unknown: bool = False
    typo: bool = False


def spelled(path: Path) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")


def essentials(schema: Object) -> Object:
    """A CRD's schema without the descriptions and rules that nothing here reads."""
    kept = {key: value for key, value in schema.items() if key in _KEPT}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            kept[key] = essentials(schema[key])
        elif schema.get(key) is True:
            kept[key] = ANYTHING
    if "properties" in schema:
        kept["properties"] = {name: essentials(part) for name, part in schema["properties"].items()}
    return kept


def mismatches(value: Any, schema: Object, path: Path) -> Iterator[Mismatch]:
    wanted = schema.get("type")
    if wanted in _TYPES and type(value) not in _TYPES[wanted][0]:
        yield Mismatch(path, f"{spelled(path)} must be {_TYPES[wanted][1]}", _type_fix(value, wanted))
    elif isinstance(value, dict):
        yield from _field_mismatches(value, schema, path)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from mismatches(item, schema.get("items", ANYTHING), (*path, index))
    elif "enum" in schema and value not in schema["enum"]:
        allowed = [str(option) for option in schema["enum"] if option]
        fix = did_you_mean(str(value), allowed, f"use one of {', '.join(allowed)}")
        yield Mismatch(path, f"{spelled(path)} cannot be {value!r}", fix)
    elif wanted == "integer" and value < schema.get("minimum", value):
        yield Mismatch(path, f"{spelled(path)} is {value}", f"use {schema['minimum']} or more")
    elif value == "" and schema.get("minLength"):
        yield Mismatch(path, f"{spelled(path)} is empty", "give it a value")


def _type_fix(value: Any, wanted: str) -> str:
    if wanted == "string" and isinstance(value, int | float):
        return "put the value in quotes"
    if wanted in _UNQUOTED and isinstance(value, str) and re.fullmatch(_UNQUOTED[wanted], value):
        return "remove the quotes"
    return "correct the value, or its indentation"


def _field_mismatches(value: Object, schema: Object, path: Path) -> Iterator[Mismatch]:
    properties = schema.get("properties", {})
    closed = schema.get("type") == "object" and not schema.get("x-kubernetes-preserve-unknown-fields")
    absent = [name for name in schema.get("required", ()) if value.get(name) is None]
    for key, item in value.items():
        if key in properties:
            if item is not None:
                yield from mismatches(item, properties[key], (*path, key))
        elif "additionalProperties" in schema:
            yield from mismatches(item, schema["additionalProperties"], (*path, key))
        elif closed:
            likely = closest(key, properties)
            fix = f"did you mean {likely!r}?" if likely else "remove it, or correct its indentation"
            # A slip in a required name is one mistake, and one that no newer operator excuses.
            slip = likely in absent
            absent = [name for name in absent if name != likely]
            yield Mismatch(
                (*path, key), f"unknown field {spelled((*path, key))}", fix, not slip, bool(likely)
            )
    for name in absent:
        if "default" not in properties.get(name, ANYTHING):
            yield Mismatch(path, f"{spelled((*path, name))} is missing", "add it")


def without_nulls(value: Any) -> Any:
    """To an operator, a null field is an absent one."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def with_defaults(value: Any, schema: Object) -> Any:
    """The value as the server would store it: no nulls, and defaults wherever their parent exists."""
    if not isinstance(value, dict | list):
        return value
    # What stays as it is, as most does, is shared and not copied.
    return value if (stored := _with_defaults(value, schema)) == value else stored


def _with_defaults(value: Object | list[Any], schema: Object) -> Any:
    if isinstance(value, list):
        return [with_defaults(item, schema.get("items", ANYTHING)) for item in value]
    properties = schema.get("properties", {})
    stated = {key: item for key, item in value.items() if item is not None}
    defaults = {key: part["default"] for key, part in properties.items() if "default" in part}
    other = schema.get("additionalProperties", ANYTHING)
    return {
        key: with_defaults(item, properties.get(key, other))
        for key, item in {**stated, **defaults, **stated}.items()
    }
