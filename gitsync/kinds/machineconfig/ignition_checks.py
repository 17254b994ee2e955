"""Mistakes in a MachineConfig's Ignition config. The API server stores it unread, and the pool degrades."""

import re
from collections.abc import Iterator

from gitsync.kinds.schema import ANYTHING, BOOLEAN, INTEGER, STRING, fields, list_of, mismatches
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding
from gitsync.model.objects import dig, mapping, mappings

_CONFIG = ("spec", "config")
_CONTENTS = fields(source=STRING, compression=STRING, verification=ANYTHING, httpHeaders=ANYTHING)
_FILE = fields(
    path=STRING,
    mode=INTEGER,
    overwrite=BOOLEAN,
    contents=_CONTENTS,
    **dict.fromkeys(("append", "user", "group"), ANYTHING),
)
_UNIT = fields(
    "name",
    name=STRING,
    contents=STRING,
    enabled=BOOLEAN,
    mask=BOOLEAN,
    dropins=list_of(fields("name", name=STRING, contents=STRING)),
)
_VERSION_3 = fields(
    storage=fields(
        files=list_of(_FILE),
        **dict.fromkeys(("directories", "disks", "filesystems", "links", "luks", "raid"), ANYTHING),
    ),
    systemd=fields(units=list_of(_UNIT)),
    **dict.fromkeys(("ignition", "kernelArguments", "passwd"), ANYTHING),
)
_UNIT_NAME = re.compile(
    r".+\.(service|socket|device|mount|automount|swap|target|path|timer|snapshot|slice|scope)"
)
_MEANT_AS_OCTAL = (400, 440, 444, 500, 550, 555, 600, 640, 644, 660, 664, 700, 750, 755)


def check_ignition(desired: Desired) -> Iterator[Finding]:
    config = mapping(desired.manifest, *_CONFIG)
    version = dig(config, "ignition", "version")
    if config and not re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]+", str(version)):
        cause = "spec.config has no ignition.version of three numbers, so the pool cannot render it"
        yield desired.error("bad-ignition", cause, "write ignition: {version: 3.2.0}", (*_CONFIG, "ignition"))
    for problem in mismatches(config, _VERSION_3, _CONFIG) if str(version).startswith("3.") else ():
        if problem.unknown:
            yield desired.warning("unknown-field", problem.cause, problem.fix, problem.path)
        else:
            yield desired.error("bad-ignition", problem.cause, problem.fix, problem.path)
    for index, file in enumerate(mappings(config, "storage", "files")):
        path = (*_CONFIG, "storage", "files", index)
        if not str(file.get("path")).startswith("/"):
            yield desired.error("bad-ignition", "a file has no absolute path", "start its path with /", path)
        source = dig(file, "contents", "source")
        if isinstance(source, str) and source and not re.match(r"[a-z0-9]+:", source):
            fix = "write data:, and then the text with URL escapes"
            yield desired.error(
                "bad-ignition", "a file's source is no URL", fix, (*path, "contents", "source")
            )
        if isinstance(mode := file.get("mode"), int) and mode in _MEANT_AS_OCTAL:
            cause = f"mode {mode} is decimal, which is 0{mode:o} in octal"
            yield desired.warning("decimal-mode", cause, f"write 0{mode}", (*path, "mode"))
    for index, unit in enumerate(mappings(config, "systemd", "units")):
        if isinstance(name := unit.get("name"), str) and not _UNIT_NAME.fullmatch(name):
            where = (*_CONFIG, "systemd", "units", index, "name")
            yield desired.error(
                "bad-ignition", f"unit {name!r} has no type", "end it in .service, say", where
            )
