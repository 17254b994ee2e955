"""The objects that are read only to see how far a rollout has come."""

from gitsync.kinds.kind import Resource
from gitsync.model.objects import Object, annotations, dig, labels, mapping
from gitsync.nodes.hosted.access import NODE_POOL_LABEL
from gitsync.nodes.hosted.documents import manifests
from gitsync.nodes.standalone.rendered import trim_rendered

_CLUSTER_API = "cluster.x-k8s.io/v1beta1"


def _names(obj: Object) -> Object:
    return {key: obj["metadata"].get(key) for key in ("name", "namespace", "generation")}


def _trim_machines(obj: Object) -> Object:
    counts = ("replicas", "updatedReplicas", "observedGeneration")
    return {
        "metadata": {**_names(obj), "annotations": annotations(obj)},
        "spec": {"replicas": dig(obj, "spec", "replicas")},
        "status": {key: value for key, value in mapping(obj, "status").items() if key in counts},
    }


def _trim_profile_status(config_map: Object) -> Object:
    status = next(iter(manifests(str(dig(config_map, "data", "status"))) or ()), {})
    return {"metadata": _names(config_map), "pool": labels(config_map).get(NODE_POOL_LABEL), "status": status}


WATCHED = (
    # Only the one that a pool is on is read, by its name.
    Resource("RenderedConfig", "machineconfiguration.openshift.io/v1", "machineconfigs", trim=trim_rendered),
    Resource("MachineDeployment", _CLUSTER_API, "machinedeployments", namespaced=True, trim=_trim_machines),
    Resource("MachineSet", _CLUSTER_API, "machinesets", namespaced=True, trim=_trim_machines),
    Resource(
        "ProfileStatus",
        "v1",
        "configmaps",
        selector="hypershift.openshift.io/nto-generated-performance-profile-status=true",
        trim=_trim_profile_status,
    ),
)
