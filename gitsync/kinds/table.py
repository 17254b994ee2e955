"""The table of kinds that Git can hold, and of those that are only read."""

from collections.abc import Callable

from gitsync.kinds import kata, node_config, pool
from gitsync.kinds.hypershift import configmap, nodepool
from gitsync.kinds.kind import Kind, Resource
from gitsync.kinds.kubelet import kind as kubelet
from gitsync.kinds.machineconfig import kind as machineconfig
from gitsync.kinds.performance import kind as performance
from gitsync.kinds.tuned import kind as tuned
from gitsync.kinds.watched import WATCHED
from gitsync.model.objects import Object, annotations, conditions, dig, labels, mapping, mappings

KINDS: dict[str, Kind] = {
    kind.name: kind
    for kind in (
        configmap.KIND,
        nodepool.KIND,
        tuned.KIND,
        performance.KIND,
        machineconfig.KIND,
        kubelet.KUBELET,
        kubelet.CONTAINER_RUNTIME,
        kata.KIND,
        node_config.KIND,
        pool.KIND,
    )
}
# Those that gitsync writes without being told to.
DEFAULT_KINDS = {name: kind for name, kind in KINDS.items() if not kind.opt_in}


def _only(*paths: str) -> Callable[[Object], Object]:
    """A `trim` that keeps an object's name and labels, and the fields at these dotted paths."""

    def trim(obj: Object) -> Object:
        names = {key: value for key, value in obj["metadata"].items() if key in ("name", "namespace")}
        kept: Object = {"metadata": {**names, "labels": labels(obj)}}
        for *parents, field in (path.split(".") for path in paths):
            if field in (source := mapping(obj, *parents)):
                target = kept
                for parent in parents:
                    target = target.setdefault(parent, {})
                target[field] = source[field]
        return kept

    return trim


_OPERATOR = "operator.openshift.io/v1"
_NODE_FIELDS = (
    "status.capacity.cpu",
    "status.capacity.memory",
    "status.nodeInfo.architecture",
    "status.nodeInfo.bootID",
)


def _trim_node(node: Object) -> Object:
    """Of a provider ID such as aws:///us-east-1a/i-0, only the cloud matters."""
    provider, found, _ = str(dig(node, "spec", "providerID")).partition("://")
    kept = {**_only(*_NODE_FIELDS)(node), "spec": {"provider": provider if found else ""}}
    update = {
        key: annotations(node).get(f"machineconfiguration.openshift.io/{key}") for key in ("state", "reason")
    }
    if update["state"] not in (None, "Done"):
        kept.setdefault("status", {})["update"] = update
    if dig(conditions(node).get("Ready"), "status") in ("False", "Unknown"):
        kept.setdefault("status", {})["notReady"] = True
    return kept


def _trim_version(version: Object) -> Object:
    history = [
        {key: each.get(key) for key in ("state", "version")}
        for each in mappings(version, "status", "history")
    ]
    kept = _only("status.desired.version")(version)
    return {**kept, "status": {**kept.get("status", {}), "history": history[:2]}}


RESOURCES: dict[str, Resource] = {
    resource.name: resource
    for resource in (
        *KINDS.values(),
        *WATCHED,
        Resource("CoreNode", "v1", "nodes", trim=_trim_node),
        Resource(
            "Profile",
            tuned.KIND.api_version,
            "profiles",
            namespaced=True,
            home=tuned.KIND.home,
            trim=tuned.trim_profile,
        ),
        Resource(
            "MachineConfiguration",
            _OPERATOR,
            "machineconfigurations",
            trim=_only("status.nodeDisruptionPolicyStatus", "spec.irreconcilableValidationOverrides"),
        ),
        Resource("ClusterVersion", node_config.KIND.api_version, "clusterversions", trim=_trim_version),
        Resource(
            "MachineOSConfig",
            machineconfig.KIND.api_version,
            "machineosconfigs",
            trim=_only("spec.machineConfigPool"),
        ),
        Resource("KubeAPIServer", _OPERATOR, "kubeapiservers", trim=_only("status.conditions")),
        Resource(
            "KubeControllerManager", _OPERATOR, "kubecontrollermanagers", trim=_only("status.conditions")
        ),
        Resource(
            "KataFeatureGates",
            "v1",
            "configmaps",
            namespaced=True,
            home="openshift-sandboxed-containers-operator",
            trim=_only("data.deploymentMode"),
        ),
        # What the Node Tuning Operator generated for hosted pools, in their control planes' namespaces.
        Resource(
            "GeneratedConfig",
            "v1",
            "configmaps",
            selector="hypershift.openshift.io/nto-generated-machine-config=true",
            trim=nodepool.trim_generated,
        ),
    )
}
