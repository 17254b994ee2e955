"""The inside of a hosted cluster, written to a store of its own: Nodes, Tuneds and Profiles."""

import contextlib
from collections.abc import Sequence

from gitsync.model.errors import ClusterError
from gitsync.sandbox.simulator import recommend, statuses
from gitsync.sandbox.simulator.node_pools import NodePool
from gitsync.sandbox.simulator.statuses import NTO_NAMESPACE
from gitsync.sandbox.simulator.view import View, name_of


def publish(view: View, pools: Sequence[NodePool]) -> None:
    """Any other Node, Tuned or Profile in the store is deleted."""
    if view.named("Namespace", NTO_NAMESPACE) is None:
        view.put({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NTO_NAMESPACE}})
    tuneds = [recommend.default_tuned(), *(tuned for pool in pools for tuned in pool.tuning.tuneds)]
    for tuned in tuneds:
        # The operator only logs it when the hosted cluster refuses a Tuned.
        with contextlib.suppress(ClusterError):
            view.put(tuned)
    nodes = set()
    for pool in pools:
        for machine in pool.machines.all:
            nodes.add(machine.name)
            metadata = {"name": machine.name, "labels": machine.labels}
            if pool.machines.in_place:
                current, desired = (
                    statuses.config_hash(list(x)) for x in (machine.running, machine.next or machine.running)
                )
                state = "Working" if machine.next else "Degraded" if machine.broken else "Done"
                reason = "simulated failure" if state == "Degraded" else ""
                metadata["annotations"] = statuses.node_annotations(current, desired, state, reason)
            node = view.put({"apiVersion": "v1", "kind": "Node", "metadata": metadata})
            ready = not (pool.down or machine.broken)
            view.set_status(node, statuses.node(machine.boot_id, machine.labels["kubernetes.io/arch"], ready))
            if machine.operand:
                machine.operand.publish(view, node)
    for kind, kept in (("CoreNode", nodes), ("Profile", nodes), ("Tuned", set(map(name_of, tuneds)))):
        for obj in view.all(kind):
            if name_of(obj) not in kept:
                view.delete(obj)
