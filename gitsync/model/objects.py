"""Kubernetes objects as plain JSON values, and the references that name them."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

Object = dict[str, Any]
Path = tuple[str | int, ...]


class Ref(NamedTuple):
    """One object in one cluster. `namespace` is "" for a cluster-scoped kind.

    `kind` is the manifest's kind. Two API groups have a Node: "Node" is the config.openshift.io one,
    which Git can hold, and "CoreNode" is a machine.
    """

    kind: str
    namespace: str
    name: str

    @property
    def short(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    def __str__(self) -> str:
        return f"{self.kind} {self.short}"


def dig(value: Any, *path: str) -> Any:
    """The value under nested keys, or None where one is missing or its parent is no mapping."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def mapping(value: Any, *path: str) -> Object:
    """Like `dig`, with an empty mapping for anything that is not one."""
    found = dig(value, *path)
    return found if isinstance(found, dict) else {}


def mappings(value: Any, *path: str) -> list[Object]:
    """The mappings in the list at `path`. Checks report malformed input; this only survives it."""
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def labels(obj: Object | None) -> Object:
    return mapping(obj, "metadata", "labels")


def annotations(obj: Object | None) -> Object:
    return mapping(obj, "metadata", "annotations")


def conditions(obj: Object | None) -> Mapping[str, Object]:
    return {str(item.get("type")): item for item in mappings(obj, "status", "conditions")}


def managers(obj: Object | None) -> list[tuple[str, list[str]]]:
    """Each managedFields entry, as the reader condenses it: the manager, and paths such as "spec/cpu"."""
    return dig(obj, "metadata", "managers") or []


def same(a: Any, b: Any) -> bool:
    """Equality as JSON has it: unlike in Python, true is not 1."""
    if a != b:
        return False
    if isinstance(a, dict):
        return all(same(item, b[key]) for key, item in a.items() if not isinstance(item, str))
    if isinstance(a, list):
        return all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool)


def fingerprint(value: Any) -> str:
    """A short, stable name for a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def differing(before: Mapping[str, Any], after: Mapping[str, Any]) -> list[str]:
    """The keys whose values differ, sorted."""
    return sorted(key for key in {*before, *after} if before.get(key) != after.get(key))
