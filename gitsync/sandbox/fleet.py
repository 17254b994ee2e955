"""The fleet that a sandbox starts with: a standalone cluster's nodes and pools, and four NodePools."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from gitsync.model.objects import Object, labels
from gitsync.sandbox.admin import Admin, identify
from gitsync.sandbox.simulator import statuses
from gitsync.sandbox.simulator.pools import installed_name
from gitsync.sandbox.simulator.recommend import default_tuned
from gitsync.sandbox.simulator.statuses import HOSTED_VERSION, MCO, NTO_NAMESPACE, POOL_LABEL_PREFIX, ROLE

MANAGER = "installer"
_POOLS = {"master": 3, "worker": 6, "worker-rt": 2}
VERSION = "4.19.0"
HOSTED_CLUSTER = "clusters/hosted"
_HOSTED_IMAGE = f"registry.example.com/release:{HOSTED_VERSION}"
_KUBECONFIG_SECRET = "hosted-admin-kubeconfig"


def objects() -> list[Object]:
    """Everything seeded, status included, in an order in which it can be created."""
    nodes = [
        *(_node(f"master-{n}", "master", ("master", "control-plane")) for n in range(3)),
        *(_node(f"worker-{n}", "worker", ("worker",), zone="a" if n < 3 else "b") for n in range(6)),
        *(_node(f"rt-{n}", "worker-rt", ("worker", "worker-rt")) for n in range(2)),
    ]
    batch = node_pool("batch", replicas=4)
    del batch["spec"]["replicas"]
    batch["spec"]["autoScaling"] = {"min": 1, "max": 10}
    return [
        *(_object("v1", "Namespace", {"name": name}) for name in ("gitsync", "clusters", NTO_NAMESPACE)),
        *nodes,
        *(_seeded_pool(name, size) for name, size in _POOLS.items()),
        default_tuned(),
        *map(_profile, nodes),
        _object("config.openshift.io/v1", "Node", {"name": "cluster"}, spec={}),
        *(
            _object(
                "operator.openshift.io/v1",
                kind,
                {"name": "cluster"},
                spec={"managementState": "Managed"},
                status=statuses.latency("ProfileEmpty"),
            )
            for kind in statuses.LATENCY_OPERATORS
        ),
        _cluster_version(),
        _hosted_cluster(),
        node_pool("canary", replicas=2, labels={"tier": "canary"}),
        node_pool("web", replicas=12),
        node_pool("db", replicas=3, upgrade="InPlace"),
        batch,
    ]


def node_pool(
    name: str,
    replicas: int = 2,
    labels: Mapping[str, str] | None = None,
    upgrade: str = "Replace",
    namespace: str = "clusters",
) -> Object:
    """A valid NodePool with no tuning, and the status of a healthy one."""
    metadata = {
        "name": name,
        "namespace": namespace,
        "annotations": statuses.node_pool_annotations(statuses.config_hash()),
        **({"labels": dict(labels)} if labels else {}),
    }
    spec = {
        "clusterName": "hosted",
        "replicas": replicas,
        "management": {"upgradeType": upgrade},
        "platform": {"type": "Agent"},
        "release": {"image": _HOSTED_IMAGE},
    }
    return _object(
        "hypershift.openshift.io/v1beta1",
        "NodePool",
        metadata,
        spec=spec,
        status={**statuses.node_pool(replicas, 1), "version": HOSTED_VERSION},
    )


def machine_config_pool(name: str) -> Object:
    """A MachineConfigPool for the nodes with the role `name`. A custom one takes worker's configs too."""
    role = f"{MCO}role"
    selector: Object
    if name in ("master", "worker"):
        mark, selector = {f"{MCO}mco-built-in": ""}, {"matchLabels": {role: name}}
    else:
        mark, selector = (
            {role: name},
            {"matchExpressions": [{"key": role, "operator": "In", "values": ["worker", name]}]},
        )
    spec = {"machineConfigSelector": selector, "nodeSelector": {"matchLabels": {ROLE + name: ""}}}
    metadata = {"name": name, "labels": {POOL_LABEL_PREFIX + name: "", **mark}}
    return _object(f"{MCO}v1", "MachineConfigPool", metadata, spec=spec)


def attach(management: Admin, hosted: Admin, token: str) -> dict[str, Admin]:
    """Make a second server the fleet's hosted cluster, and return the value for `Simulator`'s `hosted`.

    The HostedCluster's Secret gets a kubeconfig that reaches the server with `token`.
    """
    metadata = {"name": _KUBECONFIG_SECRET, "namespace": HOSTED_CLUSTER.split("/")[0]}
    add(management, _object("v1", "Secret", metadata, stringData={"kubeconfig": hosted.kubeconfig(token)}))
    return {HOSTED_CLUSTER: hosted}


def add(admin: Admin, obj: Object) -> Object:
    """Create an object together with its status, which the server would otherwise drop."""
    stored = admin.apply({key: value for key, value in obj.items() if key != "status"}, MANAGER, force=True)
    return admin.patch_status(*identify(obj), obj["status"]) if "status" in obj else stored


def _object(api_version: str, kind: str, metadata: Object, **parts: Any) -> Object:
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **parts}


def _node(name: str, pool: str, roles: tuple[str, ...], zone: str = "") -> Object:
    node_labels = {
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        **{ROLE + role: "" for role in roles},
        **({"topology.kubernetes.io/zone": zone} if zone else {}),
    }
    config = _installed_config(pool)
    metadata = {"name": name, "labels": node_labels, "annotations": statuses.node_annotations(config, config)}
    return _object("v1", "Node", metadata, status=statuses.node(statuses.boot_id(name)))


@cache
def _installed_config(name: str) -> str:
    return installed_name(machine_config_pool(name), list(map(machine_config_pool, _POOLS)))


def _seeded_pool(name: str, size: int) -> Object:
    pool, config = machine_config_pool(name), _installed_config(name)
    pool["spec"] |= {"configuration": {"name": config}, "paused": False}
    return pool | {"status": statuses.machine_config_pool(config, 1, size)}


def _cluster_version() -> Object:
    release = {"version": VERSION, "image": f"registry.example.com/release:{VERSION}"}
    times = dict.fromkeys(("startedTime", "completionTime"), "2020-01-01T00:00:00Z")
    status = {
        "desired": release,
        "history": [{**release, **times, "state": "Completed", "verified": True}],
        "availableUpdates": [],
        "observedGeneration": 1,
        "versionHash": statuses.config_hash([VERSION]),
        "conditions": [statuses.condition("Available", True), statuses.condition("Progressing", False)],
    }
    spec = {"clusterID": "00000000-0000-4000-8000-000000000000"}
    return _object("config.openshift.io/v1", "ClusterVersion", {"name": "version"}, spec=spec, status=status)


def _hosted_cluster() -> Object:
    namespace, name = HOSTED_CLUSTER.split("/")
    return _object(
        "hypershift.openshift.io/v1beta1",
        "HostedCluster",
        {"name": name, "namespace": namespace},
        spec={"platform": {"type": "Agent"}, "release": {"image": _HOSTED_IMAGE}},
        status={"kubeconfig": {"name": _KUBECONFIG_SECRET}},
    )


def _profile(node: Object) -> Object:
    name = "openshift-control-plane" if f"{ROLE}control-plane" in labels(node) else "openshift-node"
    return _object(
        "tuned.openshift.io/v1",
        "Profile",
        {"name": node["metadata"]["name"], "namespace": NTO_NAMESPACE},
        spec={"config": {"tunedProfile": name}, "profile": default_tuned()["spec"]["profile"]},
        status={**statuses.profile(name), "observedGeneration": 1},
    )
