"""Works out the topology of a cluster's state: as it was read, and as Kata's operator changes it."""

from dataclasses import replace

from gitsync.model.objects import Object, dig, labels
from gitsync.nodes.imagined import imagined
from gitsync.nodes.kata_choice import KATA_POOL, is_stalled, kata_config, kata_nodes
from gitsync.nodes.state import ClusterState, Transition
from gitsync.nodes.topology import NODE_ROLE, Topology, pools_in, standard_pool
from gitsync.tuned.host import Host

_VENDOR = "feature.node.kubernetes.io/cpu-model.vendor_id"


def topologies(transition: Transition) -> tuple[Topology, Topology]:
    """Before and after. Use it through `transition.derived`."""
    unknown = transition.before.unknown
    if why := unknown.get("CoreNode") or unknown.get("MachineConfigPool"):
        topology = imagined(transition, why)
        return topology, topology
    return topology_of(transition.before), topology_of(transition.after)


def topology_of(state: ClusterState) -> Topology:
    return state.derived(_with_kata)


def kata_in_force(state: ClusterState) -> Object | None:
    """The KataConfig that the operator last acted on."""
    config = kata_config(state)
    if "CoreNode" in state.unknown or not is_stalled(config, state.root.derived(_as_read)):
        return config
    return kata_in_force(state.parent) if state.parent else None


def _with_kata(state: ClusterState) -> Topology:
    """With the nodes moved as the Kata operator moves them."""
    if state.parent and {ref.kind for ref in state.edits}.isdisjoint(("KataConfig", "MachineConfigPool")):
        return topology_of(state.parent)
    live = replace(state.root.derived(_as_read), pools=pools_in(state))
    config = kata_in_force(state)
    if config is None or live.converged:
        return live
    chosen, role = kata_nodes(config, live), NODE_ROLE + KATA_POOL
    nodes = {
        node: {**given, role: ""} if node in chosen else {k: v for k, v in given.items() if k != role}
        for node, given in live.nodes.items()
    }
    return replace(live, pools={KATA_POOL: standard_pool(KATA_POOL), **live.pools}, nodes=nodes)


def host_of(node: Object) -> Host:
    vendor = str(labels(node).get(_VENDOR, "")).lower() or None
    architecture = dig(node, "status", "nodeInfo", "architecture") or labels(node).get("kubernetes.io/arch")
    return Host(architecture, vendor, dig(node, "spec", "provider"))


def _as_read(state: ClusterState) -> Topology:
    nodes = {ref.name: node for ref, node in state.all("CoreNode").items()}
    linux = {n: node for n, node in nodes.items() if labels(node).get("kubernetes.io/os", "linux") == "linux"}
    return Topology(
        pools_in(state),
        {name: labels(node) for name, node in linux.items()},
        hosts={name: host_of(node) for name, node in linux.items()},
        foreign={name: labels(node) for name, node in nodes.items() if name not in linux},
    )
