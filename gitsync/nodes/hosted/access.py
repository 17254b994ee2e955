"""What can be seen inside the hosted cluster of a NodePool.

A hosted node's Profile compares with the model as a standalone one's does, but for the following. See the
Node Tuning Operator's pkg/operator/hypershift.go, and calculateProfileHyperShift in profilecalculator.go.

- The Tuneds of all pools lie in one namespace, each renamed NAME-HASH after its pool. But only those of a
  node's own pool compete for it, with `default`, and only their profiles are in its Profile's
  `spec.profile`. TuneD profiles keep their names and their text.
- A node is in the pool that its label names. One that has no such label yet gets `default` alone.
- A rule without `match` takes the whole pool, and `machineConfigLabels` are ignored.
- Nothing is deferred: the annotation does not reach the Profile.
- A Tuned that the hosted cluster refuses is only logged, and the Profiles stay as they were.
- The Tuned of a PerformanceProfile is not read, so the model has a stand-in for its text.
"""

from gitsync.model.live import HostedView
from gitsync.model.objects import Object, Ref, dig, labels
from gitsync.nodes.state import ClusterState

NODE_POOL_LABEL = "hypershift.openshift.io/nodePool"


def hosted_cluster(ref: Ref, pool: Object | None) -> str:
    """The "namespace/name" of a NodePool's HostedCluster, or "" if that is not known."""
    name = dig(pool, "spec", "clusterName")
    return f"{ref.namespace}/{name}" if name else ""


def view_of(ref: Ref, state: ClusterState) -> HostedView | None:
    """None where gitsync was given no access to the pool's hosted cluster."""
    return state.hosted.get(hosted_cluster(ref, state.root.get(ref)))


def hosted_nodes(state: ClusterState) -> dict[Ref, Ref]:
    """Each node that can be seen, and its NodePool. A node's namespace here is its hosted cluster."""
    return {
        Ref("CoreNode", hosted_cluster(ref, pool), name): ref
        for ref, pool in state.all("NodePool").items()
        for name in nodes_of(ref, state) or ()
    }


def _members(state: ClusterState) -> dict[tuple[str, str], dict[str, Object]]:
    found: dict[tuple[str, str], dict[str, Object]] = {}
    for cluster, view in state.hosted.items():
        for ref in sorted(ref for ref in view.objects if ref.kind == "CoreNode"):
            node = view.objects[ref]
            found.setdefault((cluster, labels(node).get(NODE_POOL_LABEL, "")), {})[ref.name] = node
    return found


def nodes_of(ref: Ref, state: ClusterState) -> dict[str, Object] | None:
    """The pool's Nodes by name. None without access, or if the hosted cluster could not be read."""
    if (view := view_of(ref, state)) is None or view.problem:
        return None
    return state.root.derived(_members).get((hosted_cluster(ref, state.root.get(ref)), ref.name), {})
