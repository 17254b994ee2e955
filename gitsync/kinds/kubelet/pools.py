"""The pools that a KubeletConfig or a ContainerRuntimeConfig selects."""

from gitsync.model.objects import Object, dig
from gitsync.model.selectors import keys
from gitsync.nodes.topology import Topology

POOL_SELECTOR = "machineConfigPoolSelector"


def pools_of(obj: Object | None, topology: Topology) -> set[str]:
    selector = dig(obj, "spec", POOL_SELECTOR)
    found = set(topology.labelled(selector))
    # Without the cluster, a label of the team's own could be on any pool.
    return set(topology.pools) if topology.assumed and keys(selector) and not found else found
