"""What an edit of a MachineConfigPool may do that comparing its merged configs does not show."""

from collections.abc import Iterator

from gitsync.model.objects import Object, Ref, differing, dig, labels, mapping
from gitsync.model.plan import Effect
from gitsync.model.words import listed
from gitsync.nodes.kata_choice import selection
from gitsync.nodes.machine.compare import Difference
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import Topology

_SELECTORS = ("nodeSelector", "machineConfigSelector")
# Pinned images are pulled while the nodes run.
_HARMLESS = ("maxUnavailable", "pinnedImageSets", "paused", "configuration")
_BY_LABELS = ("KubeletConfig", "ContainerRuntimeConfig", "PerformanceProfile")


def beyond_the_model(
    ref: Ref, old: Object | None, new: Object | None, state: ClusterState, topology: Topology
) -> Iterator[Difference]:
    def reselects(name: str) -> bool:
        return selection(dig(old, "spec", name)) != selection(dig(new, "spec", name))

    def unseen(*kinds: str) -> str:
        return topology.assumed or next((state.unknown[kind] for kind in kinds if kind in state.unknown), "")

    if topology.assumed and reselects("nodeSelector"):
        yield Difference(Effect.REBOOT, f"{ref} selects other nodes")
    elif reselects("machineConfigSelector") and (why := unseen("MachineConfig")):
        yield Difference(Effect.REBOOT, f"{ref} selects other MachineConfigs", why)
    elif labels(old) != labels(new) and (why := unseen(*_BY_LABELS)):
        yield Difference(Effect.REBOOT, f"{ref} gets other labels, by which configs select it", why)
    changed = differing(mapping(old, "spec"), mapping(new, "spec"))
    if fields := [name for name in changed if name not in (*_SELECTORS, *_HARMLESS)]:
        yield Difference(Effect.REBOOT, f"{ref} changes {listed(fields)}", "its effect is not known")
