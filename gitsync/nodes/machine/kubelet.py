"""The files that a KubeletConfig becomes. See pkg/controller/kubelet-config/helpers.go of the operator."""

from typing import Any

from gitsync.model.objects import Object, mapping
from gitsync.nodes.machine.config import Generated, Unknown
from gitsync.nodes.machine.kubelet_fields import decoded
from gitsync.nodes.releases import RESERVATION_IS_ENFORCED, Release

KUBELET_CONF = "/etc/kubernetes/kubelet.conf"
FREQUENCY = "nodeStatusUpdateFrequency"
_LOG_LEVEL = "/etc/systemd/system/kubelet.service.d/20-logging.conf"
SIZING = "/etc/node-sizing-enabled.env"
_RESERVED = {"memory": "1Gi", "cpu": "500m", "ephemeral-storage": "1Gi"}
# What every pool starts from. Durations are in seconds.
_DEFAULTS: Object = {
    "authentication": {
        "anonymous": {"enabled": False},
        "x509": {"clientCAFile": "/etc/kubernetes/kubelet-ca.crt"},
    },
    "cgroupRoot": "/",
    "containerLogMaxSize": "50Mi",
    "enableSystemLogQuery": True,
    "kubeAPIBurst": 100,
    "kubeAPIQPS": 50,
    "maxPods": 250,
    "nodeStatusReportFrequency": 300.0,
    "podPidsLimit": 4096,
    "protectKernelDefaults": True,
    "rotateCertificates": True,
    "serializeImagePulls": False,
    "serverTLSBootstrap": True,
    "systemCgroups": "/system.slice",
    "tlsMinVersion": "VersionTLS12",
}
_LEVELS, _CGROUP = "enforceNodeAllocatable", "systemReservedCgroup"
_ENFORCED: Object = {_LEVELS: ["pods", "system-reserved-compressible"], _CGROUP: "/system.slice"}


def base_settings(frequency: float | Unknown) -> Generated:
    return Generated({**_DEFAULTS, FREQUENCY: frequency})


def _overlaid(base: Any, stated: Any) -> Any:
    """The operator's merge takes a zero for unset, so it cannot switch a default off."""
    if not (isinstance(base, dict) and isinstance(stated, dict)):
        return stated if stated or base is None else base
    return base | {key: _overlaid(base.get(key), item) for key, item in stated.items()}


def _enforcement(stated: Object, usual: Object, *, reserves_cpus: bool) -> Object:
    """What enforces the system's reservation, as far as it is not `usual`."""

    def merged(own: Object) -> Object:
        found = usual | own
        levels = [str(name) for name in found[_LEVELS]] if isinstance(found.get(_LEVELS), list) else []
        others = [name for name in levels if not name.startswith("system-reserved")]
        if reserves_cpus:
            return {_LEVELS: others if "pods" in others else ["pods", *others]}
        return own if _LEVELS in own and others == levels else found

    found, otherwise = merged(stated), merged({})
    return {name: found.get(name, "") for name in _ENFORCED if found.get(name) != otherwise.get(name)}


def kubelet_files(spec: Object, pool: str, frequency: float | Unknown, release: Release) -> Object:
    """By path. `frequency` is what the worker latency profile gives this pool."""
    stated = decoded(mapping(spec, "kubeletConfig"))
    reserved = mapping(stated, "systemReserved")
    stated.pop("systemReserved", None)
    if others := {name: size for name, size in reserved.items() if name not in _RESERVED}:
        stated["systemReserved"] = others
    if not stated.keys().isdisjoint(_ENFORCED) and release.has(RESERVATION_IS_ENFORCED):
        own = {name: stated.pop(name) for name in _ENFORCED if name in stated}
        usual = {} if pool == "master" else _ENFORCED
        stated |= _enforcement(own, usual, reserves_cpus="reservedSystemCPUs" in stated)
    settings = Generated(_overlaid(base_settings(frequency), stated))
    # Only the exact spelling switches this one off, as the operator looks for it in the text.
    if mapping(spec, "kubeletConfig").get("protectKernelDefaults") is False:
        settings["protectKernelDefaults"] = False
    tls = mapping(spec, "tlsSecurityProfile")
    if tls.get("type") not in (None, "", "Intermediate"):
        settings["tlsSecurityProfile"] = tls.get("custom") if tls["type"] == "Custom" else tls["type"]
        settings["tlsMinVersion"] = stated.get("tlsMinVersion")

    files: Object = {KUBELET_CONF: settings}
    if spec.get("logLevel") is not None:
        files[_LOG_LEVEL] = Generated(logLevel=spec["logLevel"])
    sized = not reserved.keys().isdisjoint(_RESERVED)
    if sized or spec.get("autoSizingReserved") is not None:
        sizes = {f"systemReserved.{name}": reserved.get(name) or size for name, size in _RESERVED.items()}
        files[SIZING] = Generated(sizes, autoSizingReserved=not sized and spec["autoSizingReserved"])
    return files
