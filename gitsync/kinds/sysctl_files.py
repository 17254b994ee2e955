"""The sysctls that a node's files set, and how a sysctl's name is spelled (sysctl.d(5))."""

import re

from gitsync.kinds.machineconfig.data_url import decoded
from gitsync.model.objects import Object, mapping

_SYSCTL_FILE = re.compile(r"/etc/sysctl\.conf|/(etc|run)/sysctl\.d/[^/]+\.conf")


def dotted(key: str) -> str:
    """A name may be written with slashes, and then a dot is part of a device's name."""
    return key.translate(str.maketrans("/.", "./")).lstrip(".") if re.match(r"[^.]*/", key) else key


def sysctls_of(where: str, file: Object) -> dict[str, str]:
    """What a MachineConfig's file sets, if it is one of those that TuneD and systemd take sysctls from."""
    if not _SYSCTL_FILE.fullmatch(where) or not (found := decoded(mapping(file, "contents"))):
        return {}
    pairs = (line.strip().partition("=") for line in found.data.decode(errors="replace").splitlines())
    return {
        dotted(key.strip().removeprefix("-")): " ".join(value.split())
        for key, equals, value in pairs
        if equals and not key.startswith(("#", ";"))
    }
