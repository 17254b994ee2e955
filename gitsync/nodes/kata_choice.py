"""Which nodes a KataConfig chooses.

See sandboxed-containers-operator's controllers/openshift_controller.go.
"""

from typing import Any

from gitsync.model import selectors
from gitsync.model.objects import Object, dig, mapping, mappings
from gitsync.nodes.state import ClusterState
from gitsync.nodes.topology import NODE_ROLE, Topology

KATA_POOL = "kata-oc"
KATA_ELIGIBLE = "feature.node.kubernetes.io/runtime.kata"


def kata_config(state: ClusterState) -> Object | None:
    return next(iter(state.all("KataConfig").values()), None)


def kata_nodes(config: Object | None, topology: Topology) -> frozenset[str]:
    """The workers that a KataConfig selects. A null or empty selector means all of them."""
    if config is None:
        return frozenset()
    wanted = {NODE_ROLE + "worker": ""}
    if dig(config, "spec", "checkNodeEligibility"):
        wanted[KATA_ELIGIBLE] = "true"
    selector = dig(config, "spec", "kataConfigPoolSelector")
    return frozenset(
        node
        for node, given in topology.nodes.items()
        if wanted.items() <= given.items() and selectors.selects(selector, given)
    )


def selection(selector: Any) -> Object:
    """A selector without its empty parts, which mean nothing."""
    found = {key: part for key, part in mapping(selector).items() if part}
    if terms := mappings(found, "matchExpressions"):
        found["matchExpressions"] = [{key: part for key, part in term.items() if part} for term in terms]
    return found


def node_choice(obj: Object | None) -> object:
    """All by which a KataConfig chooses its nodes."""
    spec = mapping(obj, "spec")
    return obj and (selection(spec.get("kataConfigPoolSelector")), bool(spec.get("checkNodeEligibility")))


def is_stalled(config: Object | None, topology: Topology) -> bool:
    """With the eligibility check on and no eligible node, the operator waits and moves nothing."""
    checks = dig(config, "spec", "checkNodeEligibility") and not dig(config, "spec", "enablePeerPods")
    return bool(checks) and not any(given.get(KATA_ELIGIBLE) == "true" for given in topology.nodes.values())
