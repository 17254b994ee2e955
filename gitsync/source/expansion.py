"""Refuses a cluster's manifests if the gzip files in them unpack to more than gitsync reads."""

from collections.abc import Iterable, Iterator

from gitsync.kinds.machineconfig import ignition
from gitsync.kinds.table import KINDS
from gitsync.model.desired import Desired
from gitsync.model.limits import MIB, UNPACKED_BYTES
from gitsync.model.objects import mapping
from gitsync.source.files.texts import TooMuch


def _machine_configs(objects: Iterable[Desired]) -> Iterator[Desired]:
    for desired in objects:
        kind = KINDS[desired.ref.kind]
        if kind.name == "MachineConfig":
            yield desired
        elif kind.embeds and any("gzip" in str(text) for text in mapping(desired.manifest, "data").values()):
            yield from (inner.desired for inner in kind.embedded(desired))


def check_expansion(objects: Iterable[Desired]) -> None:
    room = UNPACKED_BYTES
    for desired in _machine_configs(objects):
        room -= ignition.unpacked_size(mapping(desired.manifest, "spec", "config"), room)
        if room < 0:
            raise TooMuch(
                f"gzip files in MachineConfigs unpack to more than the limit of {UNPACKED_BYTES // MIB} MiB",
                "put large files in the OS image",
                rule="source-too-large",
                file=desired.origin.file,
                line=desired.origin.line(("spec", "config")),
            )
