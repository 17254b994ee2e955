"""The labels, annotations and statuses that the operators publish, for the seeded fleet and for later."""

import uuid
from collections.abc import Sequence
from typing import Any

from gitsync.model.objects import Object, fingerprint

NTO_NAMESPACE = "openshift-cluster-node-tuning-operator"
ROLE = "node-role.kubernetes.io/"
MCO = "machineconfiguration.openshift.io/"
POOL_LABEL_PREFIX = "pools.operator.machineconfiguration.openshift.io/"
HYPERSHIFT = "hypershift.openshift.io/"
NODE_POOL = f"{HYPERSHIFT}nodePool"
CURRENT_CONFIG = f"{NODE_POOL}CurrentConfig"
BOOT_CMDLINE = "tuned.openshift.io/bootcmdline"
CPUS = 64
HOSTED_VERSION = "4.20.0"
LATENCY_OPERATORS = ("KubeAPIServer", "KubeControllerManager")
_LONG_AGO = "2020-01-01T00:00:00Z"


def condition(name: str, holds: bool, reason: str = "AsExpected", message: str = "") -> Object:
    return {
        "type": name,
        "status": str(holds),
        "reason": reason,
        "message": message,
        "lastTransitionTime": _LONG_AGO,
    }


def config_hash(content: Sequence[Any] = ()) -> str:
    """The name of a machine configuration. It depends on content alone, so a revert gives the old name."""
    return fingerprint(content)[:8]


def node_pool_annotations(config: str, version: str = HOSTED_VERSION) -> Object:
    return {CURRENT_CONFIG: config, f"{CURRENT_CONFIG}Version": config_hash([config, version])}


def boot_id(before: str) -> str:
    """A new boot ID, from the one before it or, for a first boot, from the node's name."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, before))


def node(boot: str, architecture: str = "amd64", ready: bool = True) -> Object:
    return {
        "capacity": {"cpu": str(CPUS), "memory": "256Gi"},
        "nodeInfo": {"architecture": architecture, "operatingSystem": "linux", "bootID": boot},
        "conditions": [condition("Ready", ready, "KubeletReady" if ready else "KubeletNotReady")],
    }


def node_pool(replicas: int, generation: int, *exceptions: Object) -> Object:
    """A healthy, idle NodePool, but for the conditions given."""
    healthy = (
        "Ready",
        "AllMachinesReady",
        "AllNodesHealthy",
        "ValidGeneratedPayload",
        "ValidMachineConfig",
        "ValidTuningConfig",
        "ReconciliationActive",
    )
    usual = [
        *(condition(name, True) for name in healthy),
        condition("UpdatingConfig", False),
        condition("UpdatingVersion", False),
    ]
    by_type = {item["type"]: {**item, "observedGeneration": generation} for item in (*usual, *exceptions)}
    return {"replicas": replicas, "conditions": list(by_type.values())}


def node_annotations(current: str, desired: str, state: str = "Done", reason: str = "") -> Object:
    return {
        f"{MCO}currentConfig": current,
        f"{MCO}desiredConfig": desired,
        f"{MCO}state": state,
        f"{MCO}reason": reason,
    }


def machine_config_pool(
    config: str,
    generation: int,
    nodes: int,
    *,
    behind: int = 0,
    busy: int = 0,
    degraded: int = 0,
    paused: bool = False,
    failure: str = "",
    render_error: str = "",
) -> Object:
    return {
        "observedGeneration": generation,
        "configuration": {"name": config},
        "machineCount": nodes,
        "updatedMachineCount": nodes - behind,
        "readyMachineCount": nodes - behind,
        "unavailableMachineCount": busy + degraded,
        "degradedMachineCount": degraded,
        "conditions": [
            condition("Updated", not behind, ""),
            condition("Updating", bool(behind) and not paused, ""),
            condition("NodeDegraded", bool(degraded), "", failure),
            condition("RenderDegraded", bool(render_error), "", render_error),
            condition("Degraded", bool(degraded or render_error), "", failure or render_error),
        ],
    }


def profile(
    name: str, applied: str = "AsExpected", degraded: str = "AsExpected", message: str = ""
) -> Object:
    """A Profile's status, from the reasons of its two conditions."""
    return {
        "tunedProfile": name,
        "conditions": [
            condition("Applied", applied == "AsExpected", applied),
            condition("Degraded", degraded != "AsExpected", degraded, message),
        ],
    }


def performance_profile(reason: str = "", message: str = "") -> Object:
    """A PerformanceProfile's status: Degraded if there is a reason, unless that only says to wait."""
    state = "Available" if not reason else "Progressing" if reason == "DeploymentStarting" else "Degraded"
    holding = {state, "Upgradeable"} if state == "Available" else {state}
    return {
        "conditions": [
            condition(name, True, reason, message) if name in holding else condition(name, False, "")
            for name in ("Available", "Upgradeable", "Progressing", "Degraded")
        ]
    }


def latency(reason: str) -> Object:
    """The status of the kube-apiserver or kube-controller-manager operator."""
    return {
        "conditions": [
            condition("WorkerLatencyProfileProgressing", reason == "ProfileUpdateTriggered", reason),
            condition("WorkerLatencyProfileComplete", reason in ("ProfileUpdated", "ProfileEmpty"), reason),
        ]
    }
