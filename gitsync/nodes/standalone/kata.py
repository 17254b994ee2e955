"""The machine config that a KataConfig becomes. See openshift_controller.go of the Kata operator."""

from gitsync.model.objects import Ref, dig, mapping
from gitsync.nodes.kata_choice import KATA_POOL
from gitsync.nodes.machine.config import ConfigPart
from gitsync.nodes.placement import kata_in_force
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import CONFIG_ROLE, Topology

EXTENSION = "50-enable-sandboxed-containers-extension"
GATES = Ref("KataFeatureGates", "openshift-sandboxed-containers-operator", "osc-feature-gates")
_CHOICE = ("kataConfigPoolSelector", "checkNodeEligibility")


def kata_parts(state: ClusterState, topology: Topology) -> list[ConfigPart]:
    if (config := kata_in_force(state)) is None:
        return []
    source = Ref("KataConfig", "", str(dig(config, "metadata", "name")))
    role = {CONFIG_ROLE: "master" if topology.converged else KATA_POOL}
    settings = {
        name: value
        for name, value in mapping(config, "spec").items()
        if value and name not in _CHOICE and (name, value) != ("logLevel", "info")
    }
    doubt = "if the operator writes that to the nodes"
    return [
        ConfigPart(EXTENSION, role, source, system={"extensions": ("sandboxed-containers",)}),
        ConfigPart("99-kata-settings", role, source, system=settings, doubt=doubt),
    ]


def by_daemon_set(state: ClusterState) -> bool:
    """In this mode the operator installs Kata, and waits for someone else to reboot the nodes."""
    mode = dig(state.get(GATES), "data", "deploymentMode")
    without_pools = not state.all("MachineConfigPool") and "MachineConfigPool" not in state.unknown
    return bool(mode == "DaemonSet" or (mode == "DaemonSetFallback" and without_pools))
