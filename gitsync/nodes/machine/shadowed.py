"""Files that a MachineConfig writes, and the operator also generates from a kubelet or runtime config."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from gitsync.model.objects import Ref, dig
from gitsync.nodes.machine.config import PoolConfig
from gitsync.nodes.machine.controllers import GENERATED_NAME
from gitsync.nodes.machine.kubelet import SIZING
from gitsync.nodes.topology import CONFIG_ROLE


class ShadowedFile(NamedTuple):
    """One such file. The MachineConfig `name` is, or is in, the object `source`."""

    path: str
    name: str
    source: Ref
    generated_from: Ref
    wins: bool


def shadowed_files(config: PoolConfig) -> Iterator[ShadowedFile]:
    generated = [p for p in config.parts if p.name.startswith("99-") and GENERATED_NAME.fullmatch(p.name)]
    # A KubeletConfig is the usual way to replace the sizing that a MachineConfig has set.
    for path in sorted({path for part in generated for path in part.ignition.get("files", ())} - {SIZING}):
        # An entry without a source changes only the mode or the owner.
        parts = [p for p in config.parts if dig(p.ignition, "files", path, "contents", "source") is not None]
        for loser, winner in product(parts[:-1], parts[-1:]):
            made, stated = (winner, loser) if winner in generated else (loser, winner)
            # A custom pool's config is meant to replace what the workers have.
            same_role = made.labels.get(CONFIG_ROLE) == stated.labels.get(CONFIG_ROLE)
            if stated.manifest and same_role and made in generated and stated not in generated:
                yield ShadowedFile(path, stated.name, stated.source, made.source, stated is winner)
