"""How the record and people's orders are laid out in ConfigMaps.

A small record is plain JSON in one ConfigMap. A large one is compressed and cut into parts, which are
named after their content and written before the head that lists them. So a reader sees one whole
version or another, wherever a writer was stopped.
"""

import base64
import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Hashable, Mapping
from functools import cache
from typing import Any, TypeVar, cast

from gitsync.model.control import Control
from gitsync.model.errors import ClusterError
from gitsync.model.objects import Object, mapping
from gitsync.model.record import Instance, Record

T = TypeVar("T")
VERSION = 1
ROLE, OWNER = "gitsync/state", "gitsync/instance"
_WITHOUT = {
    "record": "the next pass starts a new record and prunes nothing",
    "control": "that drops any suspension and approval",
}
_NAME = re.compile(r"(.+)-(record|control)(-[0-9a-f]{16})?")
_PLAIN, _PART = 256 << 10, 900 << 10


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def to_json(value: object) -> bytes:
    text: bytes = _adapter(cast(Hashable, type(value))).dump_json(value, exclude_defaults=True)
    return text


def from_json(kind: type[T], text: bytes | str) -> T:
    """Raises ValueError."""
    value: T = _adapter(cast(Hashable, kind)).validate_json(text)
    return value


def record_name(instance: Instance) -> str:
    return f"{instance.name}-record"


def control_name(instance: Instance) -> str:
    return f"{instance.name}-control"


def role_of(name: str) -> tuple[str, str] | None:
    """The instance and the role of a ConfigMap with this name, if it may be one of gitsync's own."""
    found = _NAME.fullmatch(name)
    return (found[1], "part" if found[3] else found[2]) if found else None


def _config_map(instance: Instance, name: str, role: str, **content: Object) -> Object:
    metadata = {"name": name, "namespace": instance.namespace, "labels": {ROLE: role, OWNER: instance.name}}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, **content}


def record_maps(instance: Instance, record: Record) -> list[Object]:
    """The parts, and last the head."""
    text, name = to_json(record), record_name(instance)
    if len(text) <= _PLAIN:
        return [
            _config_map(instance, name, "record", data={"version": str(VERSION), "record": text.decode()})
        ]
    packed = gzip.compress(text, compresslevel=4, mtime=0)
    parts = []
    for start in range(0, len(packed), _PART):
        chunk = packed[start : start + _PART]
        content = {"part": base64.b64encode(chunk).decode()}
        parts.append(
            _config_map(
                instance, f"{name}-{hashlib.sha256(chunk).hexdigest()[:16]}", "part", binaryData=content
            )
        )
    names = json.dumps([part["metadata"]["name"] for part in parts])
    return [*parts, _config_map(instance, name, "record", data={"version": str(VERSION), "parts": names})]


def control_map(instance: Instance, control: Control) -> Object:
    data = {"version": str(VERSION), "control": to_json(control).decode()}
    return _config_map(instance, control_name(instance), "control", data=data)


def _data(config_map: Object) -> Object:
    data = mapping(config_map, "data")
    if int(data.get("version", "")) > VERSION:
        raise ClusterError(
            f"ConfigMap {config_map['metadata']['name']} has format {data['version']}, from a newer gitsync",
            f"upgrade this one, which reads format {VERSION}",
            rule="newer-record",
        )
    return data


def damaged(config_map: Object) -> ClusterError:
    metadata = config_map["metadata"]
    consequence = _WITHOUT["control" if metadata["name"].endswith("-control") else "record"]
    command = f"kubectl -n {metadata['namespace']} delete configmap {metadata['name']}"
    cause = f"ConfigMap {metadata['namespace']}/{metadata['name']} is damaged"
    return ClusterError(cause, f"restore it, or run `{command}`: {consequence}", rule="damaged-record")


def read_record(head: Object, others: Mapping[str, Object]) -> Record:
    try:
        data = _data(head)
        if "parts" not in data:
            return from_json(Record, data["record"])
        chunks = (base64.b64decode(others[name]["binaryData"]["part"]) for name in json.loads(data["parts"]))
        return from_json(Record, gzip.decompress(b"".join(chunks)))
    except (ValueError, LookupError, TypeError, OSError, EOFError, zlib.error):
        raise damaged(head) from None


def read_control(config_map: Object) -> Control:
    try:
        return from_json(Control, _data(config_map)["control"])
    except (ValueError, LookupError):
        raise damaged(config_map) from None
