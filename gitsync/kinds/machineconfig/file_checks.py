"""Files that Ignition takes, and that the operator's daemon cannot write or that do not do what was meant.

The rules are those of the operator's pkg/controller/common/helpers.go and pkg/daemon/file_writers.go.
"""

import re
from collections.abc import Iterator

from gitsync.kinds.machineconfig.ignition_schema import Version
from gitsync.kinds.machineconfig.source_checks import AS_DATA_URL, REMOTE_SCHEMES, fails_to_unpack, scheme_of
from gitsync.kinds.schema import Mismatch
from gitsync.kinds.sysctl_files import sysctls_of
from gitsync.model.desired import Desired
from gitsync.model.findings import Finding, Severity
from gitsync.model.objects import Object, Path, mapping

_MEANT_AS_OCTAL = (400, 440, 444, 500)
_READ_ONLY = re.compile(r"/(usr/(?!local/)|s?bin/|lib(64)?/)")
# Folders that every node has, and that get mistaken for the path of the file to put in them.
_FOLDER = re.compile(
    r"/(etc|opt|var|usr/local(/s?bin)?|etc/(crio|containers|kubernetes|ssh|systemd(/system)?|udev/rules\.d"
    r"|(modprobe|modules-load|sysctl|tmpfiles)\.d|crio/crio\.conf\.d|NetworkManager/system-connections))"
)
_FORCE_FILE = "/run/machine-config-daemon-force"


def check_file(desired: Desired, file: Object, version: Version, path: Path) -> Iterator[Finding]:
    """The fields have the right types."""
    yield from _check_mode(desired, file.get("mode", 0), (*path, "mode"))
    yield from _check_writable(desired, file, version, path)
    yield from _check_sysctls(desired, file, path)


def _check_mode(desired: Desired, mode: int, path: Path) -> Iterator[Finding]:
    refused = not 0 <= mode <= 0o777
    if mode in _MEANT_AS_OCTAL or (refused and 0 < mode <= 777 and set(str(mode)) <= set("01234567")):
        cause = f"mode {mode} is decimal, which is 0{mode:o} in octal" + (
            ", and above 0777" if refused else ""
        )
        severity = Severity.ERROR if refused else Severity.WARNING
        yield desired.finding(severity, "decimal-mode", cause, f"write 0{mode}", path)
    elif refused:
        cause = f"mode {mode} (0{mode:o} in octal) is not between 0 and 0777"
        yield desired.error("bad-ignition", cause, "the operator sets no setuid, setgid or sticky bit", path)


def _check_sysctls(desired: Desired, file: Object, path: Path) -> Iterator[Finding]:
    if settings := sysctls_of(file.get("path", ""), file):
        from gitsync.kinds.sysctl_checks import sysctl_problem

        for cause, fix in filter(None, map(sysctl_problem, settings, settings.values())):
            here = (*path, "contents", "source")
            yield desired.warning("bad-sysctl", f"in {file['path']}, {cause}", fix, here)


def _check_writable(desired: Desired, file: Object, version: Version, path: Path) -> Iterator[Finding]:
    """What Ignition can do at a machine's first boot, and the operator's daemon cannot do later."""
    where, contents = file.get("path", ""), mapping(file, "contents")
    source, here = contents.get("source"), (*path, "contents", "source")
    # The translation from Ignition 2 makes an absent source an empty one.
    if source == "" or (source is None and version < (3, 0) and not file.get("append")):
        yield desired.error("unwritable-file", f"the source of {where} is empty", "write data:,", here)
    elif fails_to_unpack(contents):
        cause = f"{where} has compression: gzip, but its source does not unpack"
        yield desired.error("unwritable-file", cause, "compress it, or remove that line", here)
    if _FOLDER.fullmatch(where):
        cause = f"{where} is a folder on every node"
        yield desired.error("unwritable-file", cause, "add the file's name", (*path, "path"))
    elif _READ_ONLY.match(where):
        cause = f"{where} is on a file system that is read-only on CoreOS"
        yield desired.warning("unwritable-file", cause, "use /etc, /var or /usr/local", (*path, "path"))
    problems = []
    if source and scheme_of(source) in REMOTE_SCHEMES:
        problems.append(Mismatch(here, f"the operator does not fetch the source of {where}", AS_DATA_URL))
    if file.get("append"):
        problems.append(
            Mismatch((*path, "append"), f"the operator cannot append to {where}", "state all of it")
        )
    if where == _FORCE_FILE:
        problems.append(
            Mismatch((*path, "path"), f"the operator refuses to write {where}", "remove the file")
        )
    for problem in problems:
        if desired.embedded:
            cause = f"{problem.cause}, so this works only where nodes are replaced"
            yield desired.warning("unwritable-file", cause, problem.fix, problem.path)
        else:
            yield desired.error("unwritable-file", problem.cause, problem.fix, problem.path)
