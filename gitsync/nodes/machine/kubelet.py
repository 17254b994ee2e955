"""The files that a KubeletConfig becomes. See pkg/controller/kubelet-config/helpers.go of the operator."""

from typing import Any

from gitsync.model.durations import parse_duration
from gitsync.model.objects import Object, mapping
from gitsync.model.quantities import canonical
from gitsync.nodes.machine.config import Generated, Unknown

KUBELET_CONF = "/etc/kubernetes/kubelet.conf"
FREQUENCY = "nodeStatusUpdateFrequency"
_LOG_LEVEL = "/etc/systemd/system/kubelet.service.d/20-logging.conf"
SIZING = "/etc/node-sizing-enabled.env"
_RESERVED = {"memory": "1Gi", "cpu": "500m", "ephemeral-storage": "1Gi"}
# What every pool starts from. Durations are in seconds.
_DEFAULTS: Object = {
    "authentication": {"anonymous": {"enabled": False}},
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
_WORKER_DEFAULTS: Object = {
    "enforceNodeAllocatable": ["pods", "system-reserved-compressible"],
    "systemReservedCgroup": "/system.slice",
}
# The fields of KubeletConfiguration. Go keeps a zero only in a pointer, and a duration as a number.
_POINTERS = """cgroupsPerQOS containerLogMaxFiles containerLogMaxWorkers containerLogMonitorInterval
cpuCFSQuota cpuCFSQuotaPeriod enableControllerAttachDetach enableDebugFlagsHandler enableDebuggingHandlers
enableProfilingHandler enableServer enableSystemLogHandler enableSystemLogQuery eventRecordQPS failCgroupV1
failSwapOn healthzPort imageGCHighThresholdPercent imageGCLowThresholdPercent iptablesDropBit
iptablesMasqueradeBit kubeAPIQPS localStorageCapacityIsolation makeIPTablesUtilChains maxParallelImagePulls
memoryThrottlingFactor mergeDefaultEvictionSettings nodeStatusMaxImages oomScoreAdj podPidsLimit registerNode
registryPullQPS resolvConf seccompDefault serializeImagePulls singleProcessOOMKill tracing userNamespaces"""
_DURATIONS = """containerLogMonitorInterval cpuCFSQuotaPeriod cpuManagerReconcilePeriod
evictionPressureTransitionPeriod fileCheckFrequency httpCheckFrequency imageMaximumGCAge imageMinimumGCAge
nodeStatusReportFrequency nodeStatusUpdateFrequency runtimeRequestTimeout shutdownGracePeriod
shutdownGracePeriodCriticalPods streamingConnectionIdleTimeout syncFrequency volumeStatsAggPeriod"""
_OTHERS = """address allowedUnsafeSysctls authentication authorization cgroupDriver cgroupRoot clusterDNS
clusterDomain configMapAndSecretChangeDetectionStrategy containerLogMaxSize containerRuntimeEndpoint
contentType cpuManagerPolicy cpuManagerPolicyOptions crashLoopBackOff enableContentionProfiling
enforceNodeAllocatable eventBurst evictionHard evictionMaxPodGracePeriod evictionMinimumReclaim evictionSoft
evictionSoftGracePeriod hairpinMode healthzBindAddress imagePullCredentialsVerificationPolicy
imageServiceEndpoint kernelMemcgNotification kubeAPIBurst kubeReserved kubeReservedCgroup kubeletCgroups
logging maxOpenFiles maxPods memoryManagerPolicy memoryReservationPolicy memorySwap nodeLeaseDurationSeconds
podCIDR podLogsDir podsPerCore port preloadedImagesVerificationAllowlist protectKernelDefaults providerID
qosReserved readOnlyPort registerWithTaints registryBurst reservedMemory reservedSystemCPUs rotateCertificates
runOnce serverTLSBootstrap showHiddenMetricsForVersion shutdownGracePeriodByPodPriority staticPodPath
staticPodURL staticPodURLHeader systemCgroups systemReserved systemReservedCgroup tlsCertFile tlsCipherSuites
tlsCurvePreferences tlsMinVersion tlsPrivateKeyFile topologyManagerPolicy topologyManagerPolicyOptions
topologyManagerScope volumePluginDir"""
_FIELDS = {name.lower(): name for name in f"{_POINTERS} {_DURATIONS} {_OTHERS}".split()}
_KEEPS_ZERO, _IS_DURATION = frozenset(_POINTERS.split()), frozenset(_DURATIONS.split())


def seconds(value: Any) -> Any:
    """A duration as a number. What is none stays as it is."""
    try:
        return parse_duration(value).total_seconds() if isinstance(value, str) else value
    except ValueError:
        return value


def _reservation(entry: Any) -> Any:
    limits = {name: canonical(size) or size for name, size in mapping(entry, "limits").items()}
    return {"numaNode": entry.get("numaNode") or 0, "limits": limits} if isinstance(entry, dict) else entry


def decoded(stated: Object) -> Object:
    """Kubelet settings as Go holds them: names match in any case, and unknown ones and zeros are gone."""
    found = {}
    for key, value in stated.items():
        name = _FIELDS.get(key.lower())
        value = seconds(value) if name in _IS_DURATION else value
        if name == "reservedMemory" and isinstance(value, list):
            value = [_reservation(entry) for entry in value]
        if name and (value or (name in _KEEPS_ZERO and value is not None)):
            found[name] = value
    return found


def base_settings(pool: str, frequency: float | Unknown) -> Generated:
    return Generated({**_DEFAULTS, **({} if pool == "master" else _WORKER_DEFAULTS), FREQUENCY: frequency})


def _overlaid(base: Any, stated: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(stated, dict)):
        return stated
    return base | {key: _overlaid(base.get(key), item) for key, item in stated.items()}


def kubelet_files(spec: Object, pool: str, frequency: float | Unknown) -> Object:
    """By path. `frequency` is what the worker latency profile gives this pool."""
    stated = decoded(mapping(spec, "kubeletConfig"))
    reserved = mapping(stated, "systemReserved")
    stated["systemReserved"] = {name: size for name, size in reserved.items() if name not in _RESERVED}
    settings = Generated(
        _overlaid(base_settings(pool, frequency), {k: v for k, v in stated.items() if v != {}})
    )
    # Only the exact spelling switches this one off, as the operator looks for it in the text.
    if mapping(spec, "kubeletConfig").get("protectKernelDefaults") is False:
        settings["protectKernelDefaults"] = False
    tls = mapping(spec, "tlsSecurityProfile")
    if tls.get("type") not in (None, "", "Intermediate"):
        settings["tlsSecurityProfile"] = tls.get("custom") if tls["type"] == "Custom" else tls["type"]
    enforced = [str(name) for name in settings.get("enforceNodeAllocatable") or ()]
    others = [name for name in enforced if not name.startswith("system-reserved")]
    if settings.get("reservedSystemCPUs"):
        settings.pop("systemReservedCgroup", None)
        settings["enforceNodeAllocatable"] = others if "pods" in others else ["pods", *others]
    elif "enforceNodeAllocatable" in stated and others == enforced and "systemReservedCgroup" not in stated:
        settings.pop("systemReservedCgroup", None)

    files: Object = {KUBELET_CONF: settings}
    if spec.get("logLevel") is not None:
        files[_LOG_LEVEL] = Generated(logLevel=spec["logLevel"])
    sized = not reserved.keys().isdisjoint(_RESERVED)
    if sized or spec.get("autoSizingReserved") is not None:
        sizes = {f"systemReserved.{name}": reserved.get(name) or size for name, size in _RESERVED.items()}
        files[SIZING] = Generated(sizes, autoSizingReserved=not sized and spec["autoSizingReserved"])
    return files
