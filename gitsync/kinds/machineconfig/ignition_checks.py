"""Mistakes in a MachineConfig's Ignition config. The API server stores it unread, and the pool degrades.

The rules are those of Ignition's config/*/types, of ign-converter, and of the operator's
pkg/controller/common/helpers.go.
"""

import posixpath
from collections.abc import Iterator
from typing import Any

from gitsync.kinds.go_json import as_decoded
from gitsync.kinds.machineconfig.file_checks import check_file
from gitsync.kinds.machineconfig.ignition_schema import VERSIONS, Version, schema_of
from gitsync.kinds.machineconfig.source_checks import source_problems
from gitsync.kinds.machineconfig.unit_checks import check_unit
from gitsync.kinds.schema import ANYTHING, Mismatch, fields, mismatches, spelled
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Object, Path, dig, mapping, mappings

CONFIG = ("spec", "config")
_VERSION_ONLY = fields(ignition=fields(version=ANYTHING))
_NODES = ("directories", "files", "links")
# Lists in which no two entries may be alike: where they are ("*" is every entry of a list), the lists that
# count as one, and the field that tells entries apart.
_DISTINCT: tuple[tuple[tuple[str, ...], tuple[str, ...], str | None], ...] = (
    (("storage",), _NODES, "path"),
    *((("storage",), (name,), "device") for name in ("disks", "filesystems")),
    *((("storage",), (name,), "name") for name in ("luks", "raid")),
    (("systemd",), ("units",), "name"),
    (("systemd", "units", "*"), ("dropins",), "name"),
    *((("passwd",), (name,), "name") for name in ("users", "groups")),
    *((("passwd", "users", "*"), (name,), None) for name in ("sshAuthorizedKeys", "groups")),
    (("kernelArguments",), ("shouldExist", "shouldNotExist"), None),
    (("ignition", "proxy"), ("noProxy",), None),
    (("ignition", "config"), ("merge",), "source"),
    (("ignition", "security", "tls"), ("certificateAuthorities",), "source"),
)
# Where a config names content by URL, and whether it must.
_RESOURCES = {
    ("storage", "files", "*", "contents"): False,
    ("storage", "files", "*", "append", "*"): False,
    ("ignition", "config", "replace"): False,
    ("ignition", "config", "merge", "*"): True,
    ("ignition", "security", "tls", "certificateAuthorities", "*"): True,
}


def check_ignition(desired: Desired) -> Iterator[Finding]:
    if not isinstance(given := dig(desired.manifest, *CONFIG), dict):
        return
    stated = dig(given, "ignition", "version") or dig(as_decoded(given, _VERSION_ONLY), "ignition", "version")
    if not (version := VERSIONS.get(str(stated))):
        cause = (
            f"the operator does not read Ignition {stated}"
            if str(stated).count(".") == 2
            else "spec.config has no ignition.version of three numbers, so the pool cannot render it"
        )
        fix = "write a version from 3.0.0 to 3.5.0" if given else "remove spec.config"
        # HyperShift takes an empty config. What its Ignition server makes of one is not known here.
        severity = Severity.WARNING if desired.embedded and not given else Severity.ERROR
        yield desired.finding(severity, "bad-ignition", cause, fix, (*CONFIG, "ignition", "version"))
        return
    config = as_decoded(given, schema_of(version))
    problems = list(mismatches(config, schema_of(version), CONFIG))
    if all(problem.unknown for problem in problems):
        ignored = {problem.path for problem in problems}
        config = _without(config, ignored, CONFIG) if ignored else config
        problems += _problems(config, version)
        if desired.embedded and any(mapping(config, "kernelArguments").values()):
            cause = "only a new node reads Ignition's own kernelArguments, so they cannot change in place"
            fix = "list them under spec.kernelArguments"
            yield desired.warning("unreconcilable", cause, fix, (*CONFIG, "kernelArguments"))
        for path, unit in entries(config, ("systemd", "units", "*")):
            yield from check_unit(desired, unit, path)
        for path, file in entries(config, ("storage", "files", "*")):
            yield from check_file(desired, file, version, path)
    for problem in problems:
        yield _finding(desired, problem, version)


def _finding(desired: Desired, problem: Mismatch, version: Version) -> Finding:
    if not problem.unknown:
        return desired.error("bad-ignition", problem.cause, problem.fix, problem.path)
    fix = problem.fix
    if problem.path[-2:] in (("contents", "inline"), ("contents", "local")):
        fix = "that is Butane's: run butane on the file, or write a source"
    elif problem.path == (*CONFIG, "kernelArguments"):
        fix = "list them under spec.kernelArguments"
    cause = f"{problem.cause}, which Ignition {version[0]}.{version[1]} ignores"
    return desired.warning("unknown-field", cause, fix, problem.path)


def entries(value: Any, steps: tuple[str, ...], path: Path = CONFIG) -> Iterator[tuple[Path, Object]]:
    """The mappings that `steps` lead to, with their paths. "*" is every entry of a list."""
    if not steps:
        if isinstance(value, dict):
            yield path, value
    elif steps[0] == "*":
        for index, item in enumerate(value if isinstance(value, list) else ()):
            yield from entries(item, steps[1:], (*path, index))
    elif isinstance(value, dict) and steps[0] in value:
        yield from entries(value[steps[0]], steps[1:], (*path, steps[0]))


def _without(value: Any, ignored: set[Path], path: Path) -> Any:
    if isinstance(value, list):
        return [_without(item, ignored, (*path, index)) for index, item in enumerate(value)]
    if isinstance(value, dict):
        return {
            k: _without(item, ignored, (*path, k)) for k, item in value.items() if (*path, k) not in ignored
        }
    return value


def _problems(config: Object, version: Version) -> Iterator[Mismatch]:
    for steps, required in _RESOURCES.items():
        for path, resource in entries(config, steps):
            yield from source_problems(resource, version, path)
            if required and not resource.get("source"):
                yield Mismatch(path, f"{spelled(path)} has no source", "add it")
    links = [str(link.get("path")) for link in mappings(config, "storage", "links")]
    units = {file: part["name"] for file, _, part in unit_files(config)}
    for name in _NODES:
        for path, node in entries(config, ("storage", name, "*")):
            yield from _node_problems(node, version, path)
            where = node.get("path", "")
            if link := next((link for link in links if where.startswith(f"{link}/")), None):
                yield Mismatch((*path, "path"), f"{where} is below the link {link}", "use the link's target")
            if where in units:
                yield Mismatch(
                    (*path, "path"), f"systemd's {units[where]} is written to {where} too", "keep one"
                )
    yield from _duplicates(config) if version >= (3, 0) else _untranslatable(config)


def unit_files(config: Any) -> Iterator[tuple[str, Path, Object]]:
    """The file that each unit or drop-in with contents writes, and where it stands in the manifest."""
    for path, unit in entries(config, ("systemd", "units", "*")):
        file = f"/etc/systemd/system/{unit.get('name')}"
        if unit.get("contents"):
            yield file, path, unit
        for inner, dropin in entries(unit, ("dropins", "*"), path):
            if dropin.get("contents"):
                yield f"{file}.d/{dropin.get('name')}", inner, dropin


def _node_problems(node: Object, version: Version, path: Path) -> Iterator[Mismatch]:
    where = node.get("path", "")
    if not where.startswith("/"):
        yield Mismatch(path, f"{spelled(path[-3:])} has no absolute path", "start its path with /")
    elif version >= (3, 0) and where != (clean := "/" + posixpath.normpath(where).lstrip("/")):
        yield Mismatch((*path, "path"), f"the path {where} is not in its simplest form", f"write {clean}")
    if version < (3, 0) and where and not node.get("filesystem"):
        yield Mismatch(path, f"Ignition 2 needs a filesystem for {where}", "add filesystem: root")
    for name in ("user", "group"):
        if dig(node, name, "name") and dig(node, name, "id") is not None:
            yield Mismatch((*path, name), f"the {name} of {where} has both a name and an id", "keep one")
    if "directories" in path and not 0 <= node.get("mode", 0) <= 0o7777:
        yield Mismatch((*path, "mode"), f"{node['mode']} is not a mode", "write it in octal, as in 0755")
    if (
        "files" in path
        and version >= (3, 0)
        and node.get("overwrite")
        and "source" not in mapping(node, "contents")
    ):
        cause = f"{where} has overwrite: true, but no contents.source"
        yield Mismatch((*path, "overwrite"), cause, "add the source; for an empty file it is data:,")


def _duplicates(config: Object) -> Iterator[Mismatch]:
    for steps, names, key in _DISTINCT:
        for path, parent in entries(config, steps):
            seen: dict[str, Path] = {}
            for name in names:
                for index, item in enumerate(parent.get(name, ())):
                    identity, here = str(item.get(key) if key else item), (*path, name, index)
                    if seen.setdefault(identity, here) != here:
                        what = identity if key in ("path", "name", "device") else spelled(here[2:])
                        yield Mismatch(here, f"{what} repeats {spelled(seen[identity][2:])}", "keep one")


def _untranslatable(config: Object) -> Iterator[Mismatch]:
    """The operator turns Ignition 2 into 3. Of repeated files and units, it keeps the last."""
    if mappings(config, "networkd", "units"):
        yield Mismatch((*CONFIG, "networkd"), "the operator takes no networkd units", "write them as files")
    for path, user in entries(config, ("passwd", "users", "*")):
        if user.get("name") != "core":
            yield Mismatch(path, "in Ignition 2 the operator takes no user but core", "remove this one")
    for path, filesystem in entries(config, ("storage", "filesystems", "*")):
        if filesystem.get("name") != "root":
            yield Mismatch(path, "in Ignition 2 the operator takes no filesystem but root", "use Ignition 3")
