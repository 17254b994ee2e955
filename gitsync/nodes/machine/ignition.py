"""An Ignition config as the Machine Config Operator reads it, and how two of them merge.

See ParseAndConvertConfig and MergeMachineConfigs in its pkg/controller/common/helpers.go. Lists whose
entries merge by a key become mappings, and whatever Go would not store is dropped.
"""

from collections.abc import Mapping
from typing import Any

from gitsync.model.objects import Object, dig, mapping

_OWNER = {"id": None, "name": None}
_RESOURCE = {"source": None, "compression": None, "httpHeaders": None, "verification": {"hash": None}}
_NODE = {"path": None, "overwrite": None, "user": _OWNER, "group": _OWNER, "mode": None}
_USER_FIELDS = "passwordHash sshAuthorizedKeys gecos groups homeDir noCreateHome noLogInit noUserGroup"
_USER = dict.fromkeys(f"name {_USER_FIELDS} primaryGroup shell shouldExist system uid".split())
_UNIT = {"name": None, "contents": None, "enabled": None, "enable": None, "mask": None}
_SHAPE: Object = {
    "ignition": {"version": None},
    "kernelArguments": {"shouldExist": None, "shouldNotExist": None},
    "passwd": {"users": _USER, "groups": None},
    "storage": {
        "files": {**_NODE, "contents": _RESOURCE, "append": None},
        **dict.fromkeys(("directories", "disks", "filesystems", "links", "raid")),
    },
    "systemd": {"units": {**_UNIT, "dropins": {"name": None, "contents": None}}},
}
# The sections that are fixed at installation, with the key by which their entries merge.
FIXED = {
    "directories": "path",
    "disks": "device",
    "filesystems": "device",
    "links": "path",
    "raid": "name",
    "groups": "name",
}


def _known(value: Any, shape: Mapping[str, Any] | None) -> Any:
    """Go matches field names in any case, and has no place for a null, an empty list or an unknown field."""
    if isinstance(value, list):
        return [_known(item, shape) for item in value]
    if not isinstance(value, dict):
        return value
    names = {name.lower(): name for name in (value if shape is None else shape)}
    found = (
        (name, _known(item, shape and shape[name]))
        for key, item in value.items()
        if (name := names.get(key.lower()))
    )
    return {name: item for name, item in found if item not in (None, [], {})}


def _by(key: str, items: Any) -> Object:
    entries = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    return {str(entry.get(key, f"an entry without a {key}")): entry for entry in entries}


def _units_of_version_2(units: list[Object]) -> list[Object]:
    """The last entry of a name wins, but gains the others' drop-ins. Empty and false mean unset."""
    found: dict[str, Object] = {}
    for unit in reversed(units):
        kept = found.setdefault(str(unit.get("name")), {k: v for k, v in unit.items() if v or k == "enabled"})
        if unit.get("enable") and "enabled" not in kept:
            kept["enabled"] = True
        dropins = _by("name", kept.get("dropins"))
        for name, dropin in _by("name", unit.get("dropins")).items():
            dropins.setdefault(name, dropin)
        kept["dropins"] = [{k: v for k, v in dropin.items() if v} for dropin in dropins.values()]
    return list(found.values())


def parsed(config: Object) -> Object:
    """The keys are files, units, users, kernelArguments and those of FIXED."""
    config = _known(config, _SHAPE)
    version = str(dig(config, "ignition", "version"))
    sections = {**mapping(config, "storage"), **mapping(config, "passwd")}
    files, units = _by("path", sections.get("files")), dig(config, "systemd", "units")
    units = [unit for unit in units if isinstance(unit, dict)] if isinstance(units, list) else []
    if version.startswith("2."):
        units = _units_of_version_2(units)
    for file in files.values():
        # An entry without a compression also takes away that of an earlier one.
        file["contents"] = {"compression": "", **mapping(file, "contents")}
        if version.startswith("2."):
            file.setdefault("overwrite", True)
            file["contents"].setdefault("source", "")
    return {
        "files": files,
        "units": {
            name: {
                **{k: v for k, v in unit.items() if k != "enable"},
                "dropins": _by("name", unit.get("dropins")),
            }
            for name, unit in _by("name", units).items()
        },
        "users": _by("name", sections.get("users")),
        "kernelArguments": mapping(config, "kernelArguments") if version >= "3.3" else {},
        **{name: _by(key, sections.get(name)) for name, key in FIXED.items()},
    }


def merged(parent: Any, child: Any) -> Any:
    """The child's values over the parent's, field by field. A list gains the entries that it lacks."""
    if type(parent) is dict and type(child) is dict:
        return parent | {key: merged(parent.get(key), item) for key, item in child.items()}
    if isinstance(parent, list) and isinstance(child, list):
        return [*parent, *(item for item in child if item not in parent)]
    return child
