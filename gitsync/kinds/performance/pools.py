"""The pools that a PerformanceProfile is for."""

from gitsync.model.objects import Object, mapping
from gitsync.nodes.performance.components import config_labels
from gitsync.nodes.topology import Topology


def pools_of(profile: Object, topology: Topology) -> set[str]:
    selector = {"matchLabels": mapping(profile, "spec", "machineConfigPoolSelector")}
    return {*topology.taking(config_labels(profile)), *topology.labelled(selector)}
