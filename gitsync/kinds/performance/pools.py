"""The pools that a PerformanceProfile is for."""

from gitsync.model.objects import Object, mapping
from gitsync.nodes.topology import CONFIG_ROLE, Topology


def config_labels(profile: Object) -> Object:
    """The labels of the MachineConfig that it generates: stated, or the role that its nodeSelector names."""
    roles = [key.partition("/")[2] for key in mapping(profile, "spec", "nodeSelector")]
    return mapping(profile, "spec", "machineConfigLabel") or {CONFIG_ROLE: next(iter(roles), "")}


def pools_of(profile: Object | None, topology: Topology) -> set[str]:
    if profile is None:
        return set()
    selector = {"matchLabels": mapping(profile, "spec", "machineConfigPoolSelector")}
    return {*topology.taking(config_labels(profile)), *topology.labelled(selector)}
