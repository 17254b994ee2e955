"""Ignition configs, as the Machine Config Operator parses and merges them."""

from collections.abc import Iterable
from typing import Any

from gitsync.model.objects import Object, dig, mappings

VERSION = "3.5.0"
_VERSIONS = ("2.2.0", *(f"3.{minor}.0" for minor in range(6)))
_OWNER = {"id": None, "name": None}
# The fields that decide what a node does. A list stands for its items, and None for a value taken whole.
_FIELDS: Object = {
    "storage": {
        "files": [
            {
                **dict.fromkeys(("path", "mode", "overwrite", "append")),
                "user": _OWNER,
                "group": _OWNER,
                "contents": {"source": None, "compression": None, "verification": {"hash": None}},
            }
        ]
    },
    "systemd": {
        "units": [
            {
                **dict.fromkeys(("name", "enabled", "mask", "contents")),
                "dropins": [{"name": None, "contents": None}],
            }
        ]
    },
    "passwd": {"users": [dict.fromkeys(("name", "passwordHash", "sshAuthorizedKeys"))]},
}


class InvalidConfig(Exception):
    """The Machine Config Operator's reason for refusing a configuration."""


def merged(configs: Iterable[Any]) -> Object:
    """Field by field, with later configs winning. `overwrite` gets its default only at the end."""
    result: Object = {}
    for config in configs:
        result = _merge(result, _parse(config))
    for file in mappings(result, "storage", "files"):
        file.setdefault("overwrite", True)
        if dig(file, "contents", "compression") == "":
            del file["contents"]["compression"]
    return {"ignition": {"version": VERSION}, **result}


def _parse(config: Any) -> Object:
    version = dig(config, "ignition", "version")
    if version not in _VERSIONS:
        raise InvalidConfig(f"unknown Ignition version {version}")
    parsed: Object = _known(config, _FIELDS)
    files = mappings(parsed, "storage", "files")
    if version == "2.2.0":
        # Version 2 cannot tell false from unset, and lets a later entry of one name stand.
        for unit in mappings(parsed, "systemd", "units"):
            if unit.get("mask") is False:
                del unit["mask"]
        for file in files:
            file.setdefault("overwrite", True)
    elif len({str(file.get("path")) for file in files}) < len(files):
        raise InvalidConfig("a path is listed twice")
    for file in files:
        path, mode = str(file.get("path")), file.get("mode", 0)
        if not path.startswith("/") or file.get("append") or not isinstance(mode, int) or mode > 0o777:
            raise InvalidConfig(f"file {path} has a relative path, a mode above 0777 or an append")
        if "source" in file.get("contents", {}):
            # A new source does not inherit the compression of the one that it replaces.
            file["contents"].setdefault("compression", "")
    return parsed


def _known(value: Any, fields: Any) -> Any:
    """A copy without unknown fields, nulls, or empty lists and mappings."""
    if isinstance(fields, list):
        return [_known(item, fields[0]) for item in value] if isinstance(value, list) else []
    if fields is None:
        return value
    pairs = value.items() if isinstance(value, dict) else ()
    kept = {key: _known(item, fields[key]) for key, item in pairs if key in fields}
    return {key: item for key, item in kept.items() if item not in (None, [], {})}


def _merge(old: Any, new: Any) -> Any:
    if isinstance(new, dict):
        old = old or {}
        return old | {key: _merge(old.get(key), item) for key, item in new.items()}
    if isinstance(new, list):
        by_key = {_key(item): item for item in old or []}
        for item in new:
            by_key[_key(item)] = _merge(by_key.get(_key(item)), item)
        return list(by_key.values())
    return new


def _key(item: Any) -> str:
    return str(item.get("path") or item.get("name") if isinstance(item, dict) else item)
