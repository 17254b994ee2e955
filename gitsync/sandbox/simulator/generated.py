"""The MachineConfigs that the Machine Config Operator generates for the kubelet and for CRI-O."""

from typing import Any

from gitsync.model.objects import Object, mapping
from gitsync.sandbox.simulator import quantities
from gitsync.sandbox.simulator.ignition import InvalidConfig
from gitsync.sandbox.simulator.machine_config import GENERATED, files_spec, machine_config
from gitsync.sandbox.simulator.statuses import MCO

QUANTITIES = ("logSizeMax", "overlaySize")
_KUBELET_CONF = "/etc/kubernetes/kubelet.conf"
_LOG_LEVEL = "/etc/systemd/system/kubelet.service.d/20-logging.conf"
_SIZING = "/etc/node-sizing-enabled.env"
_RESERVED = {"memory": "1Gi", "cpu": "500m", "ephemeral-storage": "1Gi"}
_KUBELET_DEFAULTS = {
    "containerLogMaxSize": "50Mi",
    "maxPods": 250,
    "kubeAPIQPS": 50,
    "kubeAPIBurst": 100,
    "podPidsLimit": 4096,
    "protectKernelDefaults": True,
    "serializeImagePulls": False,
    "nodeStatusUpdateFrequency": "10s",
    "nodeStatusReportFrequency": "300s",
}
_LATENCY = {"MediumUpdateAverageReaction": "20s", "LowUpdateSlowReaction": "60s"}
_FORBIDDEN = ("cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "memorySwap", "staticPodPath")
# For most settings, zero is the same as unset. These are among the ones for which it is a value.
_ZERO_COUNTS = ("protectKernelDefaults", "cpuCFSQuota", "podPidsLimit", "imageGCLowThresholdPercent")
_CGROUP = {
    "v1": ["systemd.unified_cgroup_hierarchy=0", "systemd.legacy_systemd_cgroup_controller=1"],
    "v2": ["systemd.unified_cgroup_hierarchy=1", 'cgroup_no_v1="all"'],
}
_CRIO_LOG_LEVELS = ("fatal", "panic", "error", "warn", "info", "debug", "trace")


def for_pool(name: str, pool: str, spec: Object) -> Object:
    return machine_config(name, {f"{MCO}role": pool}, spec, annotations=GENERATED)


def templates() -> list[Object]:
    """What every master and worker starts from."""
    return [
        for_pool(f"00-{role}", role, files_spec({_SIZING: [role == "worker", _RESERVED], _LOG_LEVEL: 2}))
        for role in ("master", "worker")
    ]


def from_node_config(pool: str, node_config: Object) -> list[Object]:
    """A pool's `97-` and `98-` configs, from the spec of the Node config."""
    spec = files_spec({_KUBELET_CONF: _kubelet_defaults(pool, node_config)})
    arguments = _CGROUP[node_config.get("cgroupMode") or "v2"]
    cgroup = {"kernelArguments": arguments} if pool in ("master", "worker") else {}
    return [
        for_pool(f"97-{pool}-generated-kubelet", pool, spec | cgroup),
        for_pool(f"98-{pool}-generated-kubelet", pool, spec),
    ]


def kubelet(spec: Object, pool: str, node_config: Object) -> Object:
    """The MachineConfig spec for a KubeletConfig's spec."""
    stated = dict(mapping(spec, "kubeletConfig"))
    if forbidden := [key for key in _FORBIDDEN if stated.get(key)]:
        raise InvalidConfig(f"{forbidden[0]} is not allowed to be set")
    reserved = mapping(stated, "systemReserved")
    if reserved and spec.get("autoSizingReserved"):
        raise InvalidConfig("autoSizingReserved and systemReserved cannot be set together")
    stated["systemReserved"] = {key: value for key, value in reserved.items() if key not in _RESERVED}
    settings = {
        key: _spelt(value)
        for key, value in stated.items()
        if key not in ("apiVersion", "kind")
        and (_spelt(value) or (key in _ZERO_COUNTS and value is not None))
    }
    if spec.get("tlsSecurityProfile", {}).get("type", "Intermediate") != "Intermediate":
        settings["tls"] = spec["tlsSecurityProfile"]
    files: Object = {}
    if sizes := {key: value for key, value in reserved.items() if key in _RESERVED}:
        files[_SIZING] = [False, _RESERVED | sizes]
    elif spec.get("autoSizingReserved") is not None:
        files[_SIZING] = [spec["autoSizingReserved"], _RESERVED]
    if spec.get("logLevel") is not None:
        files[_LOG_LEVEL] = {"level": spec["logLevel"]}
    conf = _kubelet_defaults(pool, node_config)
    # The decoder takes a key in any case.
    spelling = {key.lower(): key for key in conf}
    conf |= {spelling.get(key.lower(), key): value for key, value in settings.items()}
    return files_spec(files | {_KUBELET_CONF: conf})


def container_runtime(spec: Object) -> Object:
    """The MachineConfig spec for a ContainerRuntimeConfig's spec: a file for each setting."""
    stated = mapping(spec, "containerRuntimeConfig")
    try:
        sizes = {key: quantities.amount(stated.get(key) or 0) for key in QUANTITIES}
    except ValueError as error:
        raise InvalidConfig(str(error)) from error
    pids = stated.get("pidsLimit")
    if (pids and pids < 20) or 0 < sizes["logSizeMax"] <= 8192 or sizes["overlaySize"] < 0:
        raise InvalidConfig("pidsLimit, logSizeMax or overlaySize is too small")
    if (stated.get("logLevel") or "info") not in _CRIO_LOG_LEVELS:
        raise InvalidConfig(f"invalid logLevel {stated['logLevel']}")
    settings = {key: stated.get(key) or None for key in ("logLevel", "defaultRuntime")}
    settings |= {"pidsLimit": pids, "logSizeMax": sizes["logSizeMax"] or None}
    files = {f"/etc/crio/crio.conf.d/01-ctrcfg-{key}": x for key, x in settings.items() if x is not None}
    if sizes["overlaySize"]:
        files["/etc/containers/storage.conf"] = quantities.canonical(stated["overlaySize"])
    return files_spec(files)


def _kubelet_defaults(pool: str, node_config: Object) -> Object:
    period = _LATENCY.get(node_config.get("workerLatencyProfile", "")) if pool == "worker" else None
    return _KUBELET_DEFAULTS | ({"nodeStatusUpdateFrequency": period} if period else {})


def _spelt(value: Any) -> Any:
    period = quantities.duration(value) if isinstance(value, str) else None
    return value if period is None else "" if period == "0s" else period
