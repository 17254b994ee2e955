"""Whether a change reaches a pool in parts, so that a node may reboot twice for it.

The operators generate and render all parts within seconds, and none waits for a reboot. A node that has begun
to update keeps its target, and minutes later gets the pool's newest config, not the next one. So more parts
do not make more rounds. See getAllCandidateMachines in the Machine Config Operator's node_controller.go.
"""

from collections.abc import Callable, Collection, Hashable, Iterable

from gitsync.nodes.machine.compare import Difference, changed_parts, compare
from gitsync.nodes.machine.config import ConfigPart, PoolConfig, pool_config
from gitsync.nodes.machine.controllers import GENERATED_NAME
from gitsync.nodes.machine.policy import DisruptionPolicy


def disrupts(found: Iterable[Difference]) -> bool:
    return any(each.effect.disruptive for each in found)


def writer_of(part: ConfigPart) -> str:
    """Who writes a MachineConfig. Each writer does so in its own time."""
    if GENERATED_NAME.fullmatch(part.name):
        return "controllers"
    return next((name for name in ("50-nto-", "50-performance-") if part.name.startswith(name)), "gitsync")


def reboots_twice(
    before: PoolConfig,
    after: PoolConfig,
    policy: DisruptionPolicy,
    key: Callable[[ConfigPart], Hashable],
    among: Collection[Hashable] | None = None,
) -> bool:
    """Whether the parts with one `key` reboot the nodes if they come first, and the rest does so again."""
    keys = dict.fromkeys(map(key, changed_parts(before, after)))
    firsts = [each for each in keys if among is None or each in among]
    for first in firsts if len(firsts) > 1 else ():
        parts = {part.name: part for part in before.parts if key(part) != first}
        parts |= {part.name: part for part in after.parts if key(part) == first}
        between = pool_config(parts.values(), policy.release)
        if disrupts(compare(before, between, policy)) and disrupts(compare(between, after, policy)):
            return True
    return False
